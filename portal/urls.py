from django.urls import path

from portal.views import bridge, bridge_list, dashboard

urlpatterns = [
    path("", dashboard.page, name="dashboard"),
    path("map/", dashboard.map_points, name="map-points"),
    path("bridges/", bridge_list.page, name="bridges"),
    path("bridges/export/", bridge_list.export, name="export-bridges"),
    path("bridges/<int:pk>/", bridge.page, name="bridge"),
]

from core.routes import VIEWER, route
from portal.views import bridge, bridge_list, dashboard

urlpatterns = [
    route("", dashboard.page, "dashboard", VIEWER),
    route("map/", dashboard.map_points, "map-points", VIEWER),
    route("bridges/", bridge_list.page, "bridges", VIEWER),
    route("bridges/export/", bridge_list.export, "export-bridges", VIEWER),
    route("bridges/<int:pk>/", bridge.page, "bridge", VIEWER),
]

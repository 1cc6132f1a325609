from django.urls import include, path

urlpatterns = [
    path("", include(f"{app}.urls"))
    for app in ("portal", "planning", "forecasting", "inspections", "assets", "core")
]

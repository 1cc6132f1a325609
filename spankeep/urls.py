from django.urls import include, path

urlpatterns = [
    path("", include(f"{app}.urls"))
    for app in (
        "api",
        "accounts",
        "portal",
        "planning",
        "forecasting",
        "fieldwork",
        "inspections",
        "assets",
        "core",
    )
]

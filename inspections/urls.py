from core.routes import ADMINISTRATOR, NETWORK_ENGINEER, VIEWER, route
from inspections import views

urlpatterns = [
    route("import/", views.upload, "upload", NETWORK_ENGINEER),
    route("import/<int:pk>/confirm/", views.confirm, "import-confirm", NETWORK_ENGINEER),
    route("import/<int:pk>/log/", views.import_log, "import-log", NETWORK_ENGINEER),
    route("import/export/", views.export, "export-inspections", VIEWER),
    route("demo/add/", views.add_demo, "add-demo", ADMINISTRATOR),
    route("demo/remove/", views.remove_demo, "remove-demo", ADMINISTRATOR),
]

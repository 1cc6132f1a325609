from django.urls import path

from inspections import views

urlpatterns = [
    path("import/", views.upload, name="upload"),
    path("import/<int:pk>/confirm/", views.confirm, name="import-confirm"),
    path("import/<int:pk>/log/", views.import_log, name="import-log"),
    path("import/export/", views.export, name="export-inspections"),
    path("demo/add/", views.add_demo, name="add-demo"),
    path("demo/remove/", views.remove_demo, name="remove-demo"),
]

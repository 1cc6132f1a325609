from django.urls import path

from assets import views

urlpatterns = [path("settings/scales/", views.Scales.as_view(), name="scales")]

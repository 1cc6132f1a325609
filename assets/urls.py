from assets import views
from core.routes import ADMINISTRATOR, VIEWER, route

urlpatterns = [route("settings/scales/", views.Scales.as_view(), "scales", VIEWER, ADMINISTRATOR)]

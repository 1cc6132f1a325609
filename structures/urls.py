from core.routes import ENGINEER, NETWORK_ENGINEER, VIEWER, route
from structures.views import asking, calculations, measurements, structures

urlpatterns = [
    route("structures/", structures.listing, "structures", VIEWER),
    route("structures/new/", structures.new, "new-structure", ENGINEER),
    route("structures/<int:pk>/", structures.page, "structure", VIEWER),
    route("structures/<int:pk>/edit/", structures.edit, "edit-structure", ENGINEER),
    route("structures/<int:pk>/file/", structures.file, "structure-file", VIEWER),
    route("structures/<int:pk>/delete/", structures.delete, "delete-structure", ENGINEER),
    route("structures/<int:pk>/run/<slug:name>/", asking.on_structure, "calculate", ENGINEER),
    route("bridges/<int:pk>/engineering/", measurements.of_bridge, "engineering", VIEWER),
    route("bridges/<int:pk>/measurements/new/", measurements.new, "new-measurement", ENGINEER),
    route("measurements/<int:pk>/", measurements.page, "measurement", VIEWER),
    route("measurements/<int:pk>/file/", measurements.file, "measurement-file", VIEWER),
    route("measurements/<int:pk>/compare/", asking.compare, "compare-measurement", ENGINEER),
    route("measurements/<int:pk>/delete/", measurements.delete, "delete-measurement", ENGINEER),
    route("calculations/", calculations.listing, "calculations", VIEWER),
    route("calculations/of-job/<int:pk>/", asking.awaited, "awaited", VIEWER),
    route("calculations/<int:pk>/", calculations.page, "calculation", VIEWER, ENGINEER),
    route("calculations/<int:pk>/sheet/", calculations.sheet, "calculation-sheet", VIEWER),
    route("calculations/<int:pk>/file/", calculations.file, "calculation-file", VIEWER),
    route("calculations/<int:pk>/readings/", asking.update_twin, "update-twin", ENGINEER),
    route("calculations/<int:pk>/keep/", calculations.keep, "keep-calculation", ENGINEER),
    route("calculations/<int:pk>/delete/", calculations.delete, "delete-calculation", ENGINEER),
    route("bracing/", asking.bracing, "bracing", VIEWER, ENGINEER),
    route("bracing/study/", asking.bracing_study, "bracing-study", NETWORK_ENGINEER),
]

"""A bridge's engineering page, and its measurements."""

from django.core.files.storage import default_storage
from django.http import FileResponse, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from assets.models import Bridge
from core.views import activity
from core.web.requests import UserRequest, page_of, posted
from structures import services
from structures.engine.quantities import LENGTH, SMALL_LENGTH
from structures.forms import MeasurementForm, show_refusal
from structures.models import Calculation, Measurement, Structure
from structures.views.lookups import get_visible

CALCULATIONS_SHOWN = 15


def bridge_overview(request: UserRequest, pk: int) -> HttpResponse:
    bridge, user = get_visible(request, Bridge, pk), request.user
    calculations = Calculation.objects.visible_to(user).filter(bridge=bridge).exclude(method="examine")
    context = {
        "bridge": bridge,
        "structures": Structure.objects.visible_to(user).filter(bridge=bridge).defer("definition"),
        "page": page_of(request, Measurement.objects.visible_to(user).filter(bridge=bridge)),
        "calculations": calculations.summaries()[:CALCULATIONS_SHOWN],
    }
    return render(request, "structures/bridge.html", activity(user) | context)


def create(request: UserRequest, pk: int) -> HttpResponse:
    bridge = get_visible(request, Bridge, pk)
    form = MeasurementForm(posted(request), request.FILES or None, bridge=bridge)
    if form.is_valid():
        with show_refusal(form):
            return redirect(
                "awaited", services.add_measurement(bridge, by=request.user, **form.cleaned_data).pk
            )
    columns = {"position_column": LENGTH.key("position_m"), "deflection_column": SMALL_LENGTH.label("D1")}
    return render(request, "structures/measurement_form.html", {"bridge": bridge, "form": form} | columns)


def detail(request: UserRequest, pk: int) -> HttpResponse:
    measurement = get_visible(request, Measurement, pk)
    used = Calculation.objects.visible_to(request.user).filter(measurements=measurement).summaries()
    context = {"measurement": measurement, "page": page_of(request, used.order_by("pk"))}
    return render(request, "structures/measurement.html", context)


def download(request: UserRequest, pk: int) -> FileResponse:
    measurement = get_visible(request, Measurement, pk)
    name = "SIMULATED-" * measurement.simulated + measurement.name
    stored = default_storage.open(measurement.path)
    return FileResponse(stored, as_attachment=True, filename=name, content_type="application/octet-stream")


@require_POST
def delete(request: UserRequest, pk: int) -> HttpResponse:
    measurement = get_visible(request, Measurement, pk)
    services.delete_measurement(measurement, request.user)
    return (
        redirect("engineering", measurement.bridge_id) if measurement.bridge_id else redirect("calculations")
    )

"""Pages for runs, accuracy, schedules and service lives."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.db.models import Count, F, Max, Min
from django.db.models.functions import Abs
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from core import changes, jobs
from core.access import limit_of, visible
from core.downloads import download
from core.middleware import back
from core.views import activity, keys, page_of, posted
from forecasting import accuracy, ratings_file, services
from forecasting.engine.lives import BASIS
from forecasting.forms import BacktestForm, ForecastForm, ScheduleForm, ServiceLivesForm
from forecasting.listing import latest_forecast
from forecasting.models import (
    BridgeForecast,
    ElementCourse,
    Factor,
    Fit,
    GeneratedHistory,
    Run,
    Schedule,
    SeriesForecast,
    Surprise,
)
from forecasting.services import start_forecast

CHANGES_SHOWN = 15


def runs(request: HttpRequest) -> HttpResponse:
    form = ForecastForm(posted(request))
    if form.is_valid():
        return redirect(start_forecast(form.cleaned_data, request.user))
    rows = visible(Run, request.user).finished().select_related("job__created_by").defer("network")
    factors = visible(Factor, request.user).values("name").order_by("name")
    context = {
        "form": form,
        "page": page_of(request, rows),
        "run": latest_forecast(request.user),
        "factors": factors.annotate(
            regions=Count("region", distinct=True), first=Min("year"), last=Max("year")
        ),
        "surprises": visible(Surprise, request.user)
        .filter(reviewed_at=None)
        .exclude(run__finished_at=None)
        .count(),
    }
    return render(request, "forecasting/runs.html", activity(request.user) | context)


@require_POST
def forecast_now(request: HttpRequest) -> HttpResponse:
    start_forecast({"model": "best"}, request.user)
    return back(request)


def run_page(request: HttpRequest, pk: int) -> HttpResponse:
    run = get_object_or_404(visible(Run, request.user).finished(), pk=pk)
    moved = (
        visible(BridgeForecast, request.user)
        .filter(run=run)
        .alias(size=Abs("change"))
        .filter(size__gte=0.005)
    )
    generated = visible(GeneratedHistory, request.user).filter(run=run)
    context = {
        "run": run,
        "fits": visible(Fit, request.user).filter(run=run),
        "limited": bool(limit_of(request.user)),
        "changes": moved.select_related("bridge").order_by("-size", "pk")[:CHANGES_SHOWN],
        "surprises": visible(Surprise, request.user).filter(run=run).count(),
        "generated": generated.count(),
        "withheld": generated.filter(passed=False).count(),
    }
    return render(request, "forecasting/run.html", context)


def run_file(request: HttpRequest, pk: int, content: str) -> FileResponse:
    run = get_object_or_404(visible(Run, request.user).finished(), pk=pk)
    if content == "generated":
        parts = ratings_file.generated_table(run, visible(GeneratedHistory, request.user))
    elif content == "elements":
        parts = ratings_file.elements_table(run, visible(ElementCourse, request.user), "upkeep", run.through)
    else:
        parts = ratings_file.forecast_table(run, visible(SeriesForecast, request.user), content, run.through)
    return download(request, f"run-{pk}-{content}", parts)


def surprises(request: HttpRequest) -> HttpResponse:
    rows = visible(Surprise, request.user).exclude(run__finished_at=None)
    if request.method == "POST":
        services.mark_reviewed(rows.filter(pk__in=keys(request.POST, "reviewed")), request.user)
        return redirect("surprises")
    rows = rows.select_related("bridge", "reviewed_by").order_by(
        F("reviewed_at").desc(nulls_first=True), "-run", "pk"
    )
    return render(request, "forecasting/surprises.html", {"page": page_of(request, rows)})


def accuracy_page(request: HttpRequest) -> HttpResponse:
    form = BacktestForm(posted(request))
    if form.is_valid():
        jobs.submit("backtest", form.cleaned_data, request.user)
        return redirect("accuracy")
    tested = visible(Run, request.user).finished().filter(fits__backtest__isnull=False)
    run = tested.filter(pk__in=keys(request.GET, "run")).first() or tested.first()
    context = {
        "form": form,
        "run": run,
        "tests": accuracy.tests_of(run) if run else [],
        "figures": accuracy.FIGURES,
    }
    return render(request, "forecasting/accuracy.html", activity(request.user) | context)


def schedules(request: HttpRequest, pk: int | None = None) -> HttpResponse:
    rows = visible(Schedule, request.user)
    form = ScheduleForm(posted(request), instance=pk and get_object_or_404(rows, pk=pk))
    if form.is_valid():
        owner: Any = request.user
        form.instance.owner = owner
        messages.success(request, f"Saved: {changes.save_form(form, owner, 'schedule')}.")
        return redirect("schedules")
    context = {
        "form": form,
        "schedules": rows.select_related("owner", "last_job"),
        "limited": bool(limit_of(request.user)),
        "zone": settings.TIME_ZONE,
    }
    return render(request, "forecasting/schedules.html", context)


@require_POST
def delete_schedule(request: HttpRequest, pk: int) -> HttpResponse:
    services.delete_schedule(get_object_or_404(visible(Schedule, request.user), pk=pk), request.user)
    return redirect("schedules")


def lives(request: HttpRequest) -> HttpResponse:
    form = ServiceLivesForm(posted(request))
    if form.is_valid():
        form.save(request.user)
        messages.success(request, "Saved. The next forecast will use these lives.")
        return redirect("lives")
    return render(request, "forecasting/lives.html", {"form": form, "basis": BASIS})

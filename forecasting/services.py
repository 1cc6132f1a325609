"""Starting and removing runs."""

from functools import partial
from typing import Any

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Q, QuerySet

from assets.models import Bridge
from core import jobs
from core.models import Job, Revision
from forecasting.models import Run, ServiceLife

HORIZON = 30
MAX_HORIZON = 100


def service_lives() -> dict[tuple[str, str], float]:
    """Those that the agency has set."""
    return {(life.component, life.material): life.years for life in ServiceLife.objects.all()}


@transaction.atomic
def start_forecast(params: dict[str, Any], by: Any = None) -> Job:
    """Queue a forecast, unless the same one is waiting already."""
    waiting = Job.objects.filter(kind="forecast", state=Job.State.QUEUED, attended=False)
    return next((job for job in waiting if job.params == params), None) or jobs.submit("forecast", params, by)


@transaction.atomic
def refresh_forecast(model: str = "best", by: Any = None) -> Job | None:
    """Queue a forecast of the latest data, unless one has been made or tried, or is on its way."""
    data = Revision.latest()
    if not data or not Bridge.objects.live().exists() or Run.objects.forecasts().filter(data=data).exists():
        return None
    since = Q(state=Job.State.QUEUED) | Q(created_at__gte=data.landed_at) | Q(started_at__gte=data.landed_at)
    stopped_command = Q(attended=True) & ~Q(state__in=Job.OPEN)
    if Job.objects.filter(since, kind="forecast").exclude(stopped_command).exists():
        return None
    return start_forecast({"model": model}, by)


def delete_runs(runs: QuerySet[Any]) -> None:
    for run in runs:
        transaction.on_commit(partial(_delete_folder, run.folder))
        run.delete()


def _delete_folder(folder: str) -> None:
    try:
        folders, files = default_storage.listdir(folder)
    except FileNotFoundError:
        return
    for name in folders:
        _delete_folder(f"{folder}/{name}")
    for name in files:
        default_storage.delete(f"{folder}/{name}")
    default_storage.delete(folder)

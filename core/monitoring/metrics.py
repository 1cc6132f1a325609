"""Prometheus metrics. Those of jobs and processes are read from the database, so any web process has them."""

import os
from collections.abc import Iterable, Iterator

from django.db.models import Count, Max, Min
from django.utils import timezone
from prometheus_client import CollectorRegistry, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from core.models import Job
from core.monitoring import readiness

REQUESTS = Histogram(
    "spankeep_request_seconds",
    "Time to answer a request.",
    ["view", "status"],
    buckets=(0.05, 0.1, 0.3, 1, 3, 10, 60),
    registry=None,
)


def _gauge(name: str, about: str, labels: list[str], rows: Iterable[tuple]) -> GaugeMetricFamily:
    family = GaugeMetricFamily(f"spankeep_{name}", about, labels=labels)
    for *values, number in rows:
        family.add_metric(values, float(number))
    return family


class _State(Collector):
    def collect(self) -> Iterator[GaugeMetricFamily]:
        checks, jobs = readiness.checks(), Job.objects.order_by()
        yield _gauge("ready", "1 if this part of the readiness check passes.", ["check"], checks.items())
        if not checks["database"]:
            return
        alive = dict.fromkeys(readiness.ROLES, 0) | dict(
            readiness.processes().values_list("role").annotate(Count("pk"))
        )
        yield _gauge("processes", "Live workers and schedulers.", ["role"], alive.items())
        counts = jobs.values_list("kind", "state").annotate(Count("pk"))
        yield _gauge("jobs", "Jobs on record.", ["kind", "state"], counts)
        oldest = jobs.filter(state=Job.State.QUEUED).aggregate(at=Min("created_at"))["at"]
        waited = (timezone.now() - oldest).total_seconds() if oldest else 0
        yield _gauge("oldest_waiting_job_seconds", "Age of the oldest job that waits.", [], [(waited,)])
        last = jobs.filter(state=Job.State.DONE).values_list("kind").annotate(Max("finished_at"))
        times = [(kind, at.timestamp()) for kind, at in last]
        yield _gauge("last_success_timestamp_seconds", "When such a job last succeeded.", ["kind"], times)


def exposition() -> bytes:
    registry = CollectorRegistry()
    registry.register(_State())
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
        MultiProcessCollector(registry)
    else:
        registry.register(REQUESTS)
    return generate_latest(registry)

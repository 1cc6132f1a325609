"""Putting jobs in the queue, and back into it when their process has died."""

import socket
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import psutil
from celery import current_app
from django.db import transaction
from django.db.models import F, QuerySet
from django.dispatch import Signal
from django.utils import timezone

from core.models import Job

MAX_ATTEMPTS = 3
SILENCE = timedelta(minutes=2)

ended = Signal()
"""Sent with `job`, inside the transaction that marks it done or failed."""
ticked = Signal()
"""Sent a few times a minute while the scheduler runs."""


@dataclass(frozen=True)
class Kind:
    """`handler` is the dotted path of a function from a Context to a JSON result, imported only to run."""

    title: str
    handler: str
    lock: str
    queue: str = "short"
    template: str = ""
    """Shows a finished job's result on its page."""


KINDS: dict[str, Kind] = {}


def register(name: str, kind: Kind) -> None:
    KINDS[name] = kind


def create(kind: str, params: dict[str, Any], **fields: Any) -> Job:
    return Job.objects.create(
        kind=kind, title=KINDS[kind].title, lock=KINDS[kind].lock, params=params, **fields
    )


def submit(kind: str, params: dict[str, Any], by: Any = None) -> Job:
    """Queue a job for the workers."""
    job = create(kind, params, created_by=by)
    announce(job)
    return job


def announce(job: Job) -> None:
    """Tell the workers. A lost message is sent again by `recover`, and a repeated one does nothing."""

    def send() -> None:
        current_app.send_task("core.tasks.run_job", [job.pk], queue=KINDS[job.kind].queue)

    transaction.on_commit(send, robust=True)


def announce_waiting() -> None:
    for job in Job.objects.filter(state=Job.State.QUEUED, attended=False).order_by("pk"):
        announce(job)


def this_attempt(job: Job) -> QuerySet[Job]:
    """The job's row, unless it has ended or been handed to another process since `job` was read."""
    return Job.objects.filter(pk=job.pk, state=job.state, started_at=job.started_at)


def finish(job: Job, state: str, **fields: Any) -> None:
    with transaction.atomic():
        if this_attempt(job).update(state=state, finished_at=timezone.now(), step="", **fields):
            job.refresh_from_db()
            if state != Job.State.CANCELLED:
                ended.send(job.kind, job=job)


def cancel(job: Job) -> None:
    """Drop a waiting job, or ask a running one to stop at its next step."""
    row = Job.objects.filter(pk=job.pk)
    row.filter(state=Job.State.QUEUED).update(state=Job.State.CANCELLED, finished_at=timezone.now())
    row.filter(state=Job.State.RUNNING).update(cancel_requested=True)


def recover() -> None:
    """Queue again the jobs whose process has died, and remind the workers of all that wait."""
    for job in Job.objects.filter(state__in=Job.OPEN).exclude(pid=None):
        if _is_alive(job):
            continue
        if job.cancel_requested:
            finish(job, Job.State.CANCELLED)
        elif job.attended:
            finish(job, Job.State.FAILED, error="The command was stopped before it finished.")
        elif job.attempts >= MAX_ATTEMPTS:
            finish(
                job, Job.State.FAILED, error=f"Its worker died {job.attempts} times. It may need more memory."
            )
        else:
            _requeue(this_attempt(job))
    announce_waiting()


def release(pids: Iterable[int]) -> None:
    """Queue again the jobs of workers that were stopped on purpose, without counting the attempt."""
    running = Job.objects.filter(state=Job.State.RUNNING, host=socket.gethostname(), pid__in=list(pids))
    _requeue(running, attempts=F("attempts") - 1)


def _requeue(rows: QuerySet[Job], **fields: Any) -> None:
    rows.update(
        state=Job.State.QUEUED, pid=None, progress=0, step="Interrupted; it will start again", **fields
    )


def _is_alive(job: Job) -> bool:
    last_seen = job.heartbeat_at or job.created_at
    if job.host != socket.gethostname():
        return timezone.now() - last_seen < SILENCE
    try:
        process = psutil.Process(job.pid)
        reused_pid = process.create_time() > last_seen.timestamp() + 2
        return process.status() != psutil.STATUS_ZOMBIE and not reused_pid
    except psutil.Error:
        return False

"""Claiming and running a job, on a worker or inside a command."""

import logging
import os
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from django.db import DatabaseError, IntegrityError, connection, transaction
from django.db.models import F
from django.utils import timezone
from django.utils.module_loading import import_string

from core.errors import Refused
from core.jobs import queue
from core.jobs.context import Cancelled, Context
from core.models import Job
from core.progress import Progress

logger = logging.getLogger(__name__)
HEARTBEAT_SECONDS = 10


def execute(job_id: int) -> None:
    """Run a waiting job. Does nothing if another process has it, or holds its lock."""
    if job := _claim(job_id):
        _run(job, None)


def run_here(kind: str, params: dict[str, Any], watcher: Progress | None = None) -> Job:
    """Run a job in this process, after any that holds its lock. Raises Refused if it does not succeed."""
    job = queue.create(kind, params, attended=True, host=socket.gethostname(), pid=os.getpid())
    while not (claimed := _claim(job.pk)):
        if not queue.this_attempt(job).update(heartbeat_at=timezone.now()):
            raise Refused("The job was cancelled.")
        if watcher:
            watcher(0, "Waiting for another job to finish")
        queue.recover()
        time.sleep(1)
    _run(claimed, watcher)
    claimed.refresh_from_db()
    if claimed.state != Job.State.DONE:
        raise Refused(claimed.error or "The job was cancelled.")
    return claimed


def _claim(job_id: int) -> Job | None:
    now = timezone.now()
    try:
        with transaction.atomic():
            claimed = Job.objects.filter(pk=job_id, state=Job.State.QUEUED).update(
                state=Job.State.RUNNING,
                attempts=F("attempts") + 1,
                host=socket.gethostname(),
                pid=os.getpid(),
                started_at=now,
                heartbeat_at=now,
                step="Starting",
            )
    except IntegrityError:
        return None
    return Job.objects.get(pk=job_id) if claimed else None


def _run(job: Job, watcher: Progress | None) -> None:
    try:
        with _heartbeat(job):
            result = import_string(queue.KINDS[job.kind].handler)(Context(job, watcher))
        queue.finish(job, Job.State.DONE, result=result, progress=1)
    except Refused as error:
        queue.finish(job, Job.State.FAILED, error=str(error))
    except Cancelled:
        queue.finish(job, Job.State.CANCELLED)
    except KeyboardInterrupt:
        if job.attended:
            queue.finish(job, Job.State.CANCELLED)
        raise
    except Exception as error:
        logger.exception("%s failed", job)
        queue.finish(job, Job.State.FAILED, error=f"Unexpected {type(error).__name__}: {error}")
    queue.announce_waiting()


@contextmanager
def _heartbeat(job: Job) -> Iterator[None]:
    """Show other machines that the job lives, even during a step that reports no progress."""
    stop = threading.Event()

    def beat() -> None:
        while not stop.wait(HEARTBEAT_SECONDS):
            with suppress(DatabaseError):
                queue.this_attempt(job).update(heartbeat_at=timezone.now())
            connection.close()

    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        stop.set()

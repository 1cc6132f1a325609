import socket
import subprocess
import sys
from datetime import timedelta

import pytest
from django.utils import timezone

from core import jobs
from core.errors import Refused
from core.jobs.queue import MAX_ATTEMPTS
from core.models import Job

pytestmark = pytest.mark.django_db
calls = []


class Script(jobs.JobData):
    cancel: bool = False
    error: str = ""


class Answer(jobs.JobData):
    answer: int


TEST = jobs.JobType(
    name="test", title="Test", params=Script, result=Answer, handler=f"{__name__}.handler", lock="test"
)


def handler(context):
    calls.append(context.job.pk)
    context.log("began")
    if context.params.cancel:
        jobs.cancel(context.job)
    context.progress(0.5, "Half way")
    if error := context.params.error:
        raise {"refused": Refused, "bug": ZeroDivisionError}[error]("no good")
    return Answer(answer=42)


@pytest.fixture(autouse=True)
def no_calls():
    calls.clear()


def executed(params):
    job = jobs.submit(TEST, Script(**params))
    jobs.execute(job.pk)
    return Job.objects.get(pk=job.pk)


def running(**fields):
    job = jobs.submit(TEST, Script())
    now = timezone.now()
    Job.objects.filter(pk=job.pk).update(
        **{"state": "running", "attempts": 1, "started_at": now, "heartbeat_at": now} | fields
    )
    return job


@pytest.fixture
def dead():
    with subprocess.Popen([sys.executable, "-c", ""]) as process:
        return {"host": socket.gethostname(), "pid": process.pid}


def test_a_job_delivered_twice_runs_once():
    job = executed({})
    jobs.execute(job.pk)
    assert (job.state, job.result, job.log, calls) == ("done", {"answer": 42}, "began\n", [job.pk])


def test_a_failure_keeps_its_cause():
    assert executed({"error": "refused"}).error == "no good"
    assert executed({"error": "bug"}).error == "Unexpected ZeroDivisionError: no good"
    with pytest.raises(Refused, match="no good"):
        jobs.run_here(TEST, Script(error="refused"))


def test_a_cancelled_job_stops_at_its_next_step():
    job = executed({"cancel": True})
    assert (job.state, job.result) == ("cancelled", {})


def test_jobs_that_share_a_lock_never_overlap():
    running(host="elsewhere", pid=1)
    assert executed({}).state == "queued"
    assert calls == []


def test_a_job_whose_process_died_is_queued_again(dead):
    job = running(**dead)
    jobs.recover()
    jobs.execute(job.pk)
    assert Job.objects.values_list("state", "attempts").get() == ("done", 2)


def test_a_job_that_keeps_killing_its_worker_fails(dead):
    running(attempts=MAX_ATTEMPTS, **dead)
    jobs.recover()
    assert "died 3 times" in Job.objects.get(state="failed").error


def test_a_job_on_another_machine_is_lost_only_when_its_heart_stops():
    running(host="elsewhere", pid=1)
    jobs.recover()
    assert Job.objects.get().state == "running"
    Job.objects.update(heartbeat_at=timezone.now() - timedelta(minutes=5))
    jobs.recover()
    assert Job.objects.get().state == "queued"


def test_stopping_on_purpose_costs_no_attempt(dead):
    running(**dead)
    jobs.release([dead["pid"]])
    assert Job.objects.values_list("state", "attempts").get() == ("queued", 0)

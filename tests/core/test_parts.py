"""Parts of a job. Here the other worker is played by a call in the middle of the job's own part."""

from unittest.mock import Mock

import pytest
from django.db import OperationalError

from core import jobs
from core.jobs import parts
from core.jobs.queue import KINDS
from core.models import Change, Job, Part
from core.progress import silent

pytestmark = pytest.mark.django_db
script = {}


def worker(name):
    def compute(number):
        script.pop((name, number), lambda: None)()

        def store():
            Change.objects.create(by=name, subject=str(number))
            return {"square": number**2}

        return store

    return compute


def opener(shared):
    return worker("helper")


def handler(context):
    found = parts.spread(
        context, worker("job"), f"{__name__}.opener", {"run": 1}, list(range(6)), silent, "Squaring"
    )
    return {"squares": [each["square"] for each in found]}


@pytest.fixture(autouse=True)
def kind(monkeypatch):
    script.clear()
    monkeypatch.setitem(KINDS, "test", jobs.Kind("Test", f"{__name__}.handler", "test"))


def helped():
    parts.help_with(Job.objects.get().pk)


def stored_by():
    assert jobs.run_here("test", {}).result == {"squares": [0, 1, 4, 9, 16, 25]}
    assert not Part.objects.exists()
    return [each.by[0] for each in Change.objects.order_by("subject")]


def test_a_job_needs_no_other_worker():
    assert stored_by() == list("jjjjjj")


def test_other_workers_take_what_waits_and_the_results_keep_their_order():
    script["job", 1] = helped
    assert stored_by() == list("jjhhhh")


def test_the_job_takes_over_a_part_that_fails_on_another_worker():
    script["job", 0], script["helper", 2] = helped, lambda: 1 / 0
    assert stored_by() == list("jhjjjj")


def test_the_job_takes_over_from_a_silent_worker_whose_late_result_is_dropped():
    def taken_over():
        Part.objects.filter(params=1).update(host="elsewhere", heartbeat_at="2020-01-01T00:00Z")
        parts._recover(Part.objects.all())
        assert parts._take_one(Part.objects.all(), worker("job"))

    script["job", 0], script["helper", 1] = helped, taken_over
    assert stored_by() == list("jjhhhh")


def test_a_job_that_loses_the_database_starts_again_and_one_that_fills_the_disk_says_so():
    def fail(error):
        script["job", 0] = Mock(side_effect=error)
        jobs.execute(job.pk)
        job.refresh_from_db()

    job = jobs.submit("test", {})
    fail(OperationalError("the connection is closed"))
    assert (job.state, Part.objects.count()) == ("queued", 0)
    fail(OSError(28, "No space left on device"))
    assert (job.state, job.error[:17]) == ("failed", "The disk is full,")

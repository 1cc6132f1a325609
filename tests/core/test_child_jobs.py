"""Child jobs. The other worker is played by a call in the middle of the parent's own child."""

from unittest.mock import Mock

import pytest
from django.db import OperationalError, transaction

from core import jobs
from core.models import Change, Job
from core.progress import silent

pytestmark = pytest.mark.django_db
script, loaded = {}, []


class Number(jobs.JobData):
    value: int = 0


class Squares(jobs.JobData):
    squares: list[int]


def squarer(name):
    def square(context):
        script.pop((name, context.params.value), lambda: None)()
        with transaction.atomic():
            Change.objects.create(by=name, subject=str(context.params.value))
            return context.finish(Number(value=context.params.value**2))

    return square


def load_squarer(params):
    loaded.append(params)
    return squarer("worker")


def square_all(context):
    numbers = [Number(value=value) for value in range(6)]
    found = jobs.run_children(context, CHILD, numbers, squarer("parent"), progress=silent, step="Squaring")
    return Squares(squares=[each.value for each in found])


PARENT = jobs.JobType(
    name="squares", title="Squares", params=Number, result=Squares, handler=f"{__name__}.square_all"
)
CHILD = jobs.JobType(
    name="square", title="Square", params=Number, result=Number, handler=f"{__name__}.load_squarer"
)


@pytest.fixture(autouse=True)
def no_script():
    script.clear()
    loaded.clear()


def other_worker():
    assert Job.objects.get().kind == "squares"
    jobs.execute(Job.with_children.filter(state="queued").earliest("pk").pk)


def stored_by():
    assert jobs.run_here(PARENT, Number()).result == {"squares": [0, 1, 4, 9, 16, 25]}
    assert Job.with_children.count() == 1
    return "".join(each.by[0] for each in Change.objects.order_by("subject"))


def test_a_job_needs_no_other_worker():
    assert stored_by() == "pppppp"


def test_another_worker_loads_once_and_takes_what_waits_and_the_results_keep_their_order():
    script["parent", 1] = other_worker
    assert (stored_by(), len(loaded)) == ("ppwwww", 1)


def test_the_parent_takes_over_a_child_that_fails_on_another_worker():
    script["parent", 0], script["worker", 2] = other_worker, lambda: 1 / 0
    assert stored_by() == "pwpppp"


def test_the_parent_takes_over_from_a_silent_worker():
    def claimed_long_ago():
        silent_since = {"started_at": "2020-01-01T00:00Z", "heartbeat_at": "2020-01-01T00:00Z"}
        Job.with_children.filter(params__value=3).update(state="running", host="elsewhere", **silent_since)

    script["parent", 0] = claimed_long_ago
    assert stored_by() == "pppppp"


def test_the_late_result_of_a_worker_that_was_given_up_is_dropped():
    def given_up():
        Job.with_children.filter(params__value=1).update(state="queued", started_at=None)

    script["parent", 0], script["worker", 1] = other_worker, given_up
    assert stored_by() == "pppppp"


def test_a_job_that_loses_the_database_starts_again_and_one_that_fills_the_disk_says_so():
    def fail(error):
        script["parent", 0] = Mock(side_effect=error)
        jobs.execute(job.pk)
        job.refresh_from_db()

    job = jobs.submit(PARENT, Number())
    fail(OperationalError("the connection is closed"))
    assert (job.state, Job.with_children.count()) == ("queued", 1)
    fail(OSError(28, "No space left on device"))
    assert (job.state, job.error[:17]) == ("failed", "The disk is full,")

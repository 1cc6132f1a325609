"""What can be done with plans."""

from dataclasses import asdict, replace
from datetime import date
from typing import Any

from django.db import transaction
from django.db.models import Q
from django.dispatch import receiver
from django.utils import timezone

from core import jobs
from core.errors import Refused
from core.models import Job
from forecasting.models import Run
from inspections.editing import save_work, work_replaced
from inspections.models import Work
from inspections.services import demo_removed
from inspections.work import EFFECT
from planning.models import Plan, Project, Treatment
from planning.request import Request


def start_plan(request: Request, by: Any = None) -> Job:
    return jobs.submit("plan", asdict(request), by)


@transaction.atomic
def refresh_plan() -> None:
    """Until someone makes a plan of their own, each new forecast gets an automatic one."""
    run = Run.objects.forecasts().first()
    if not run or Plan.objects.finished().filter(Q(automatic=False) | Q(run=run)).exists():
        return
    since = (
        Q(state=Job.State.QUEUED) | Q(created_at__gte=run.finished_at) | Q(started_at__gte=run.finished_at)
    )
    if not Job.objects.filter(since, kind="plan", attended=False).exists():
        start_plan(Request(name="First plan"))


def solve_again(plan: Plan, by: Any) -> Job:
    """A new plan from the same request and its pins, on the latest forecast and policy."""
    request = Request(**plan.request)
    pins = [pin for pin in request.pins if not any(_replaces(change, pin) for change in plan.pins)]
    pins += [pin for pin in plan.pins if pin["kind"] != "free"]
    name = request.name and request.name.removesuffix(", revised")[:100] + ", revised"
    return start_plan(replace(request, name=name, pins=pins, question="plan"), by)


@transaction.atomic
def pin(project: Project, kind: str, year: int | None) -> None:
    """Note a change for the next solve: 'forced' into a year, 'forbidden', or 'free' of an earlier pin."""
    plan = _changeable(project.plan)
    if kind == "forced" and year not in plan.years:
        raise Refused(f"Choose a year from {plan.years[0]} to {plan.years[-1]}.")
    change = {"kind": kind, "bridge": project.bridge_id, "action": project.action, "was": project.year}
    change |= {
        "year": year if kind == "forced" else None,
        "number": project.bridge.number,
        "name": project.name,
    }
    plan.pins = [*(each for each in plan.pins if not _replaces(change, each, "was")), change]
    plan.save(update_fields=["pins"])


def _replaces(change: dict[str, Any], pin: dict[str, Any], year: str = "year") -> bool:
    """A ban is on a treatment for the whole bridge; any other pin is on one project."""
    same_work = (change["bridge"], change["action"]) == (pin["bridge"], pin["action"])
    return same_work and ("forbidden" in (change["kind"], pin["kind"]) or change["was"] == pin[year])


def discard_pins(plan: Plan) -> None:
    Plan.objects.filter(pk=plan.pk).update(pins=[])


@transaction.atomic
def approve(plan: Plan, by: Any) -> None:
    plan = _changeable(plan)
    if plan.pins:
        raise Refused("This plan has changes that are not solved. Solve again or discard them, then approve.")
    Plan.objects.filter(pk=plan.pk).update(approved_at=timezone.now(), approved_by=by)


@transaction.atomic
def withdraw(plan: Plan) -> None:
    """End an approval that was a mistake."""
    if plan.projects.exclude(work=None).exists():
        raise Refused("Some of its projects are done, so its approval stands. Approve a newer plan instead.")
    Plan.objects.filter(pk=plan.pk).update(approved_at=None, approved_by=None)


@transaction.atomic
def delete(plan: Plan) -> None:
    _changeable(plan).delete()


@transaction.atomic
def mark_done(project: Project, finished: date, cost: float | None, by: Any) -> None:
    """Add the project to its bridge's work history, with the effect that the plan gave it."""
    project = Project.objects.select_for_update().get(pk=project.pk)
    if not project.plan.approved_at:
        raise Refused("Approve the plan before you mark its projects done.")
    if project.work_id:
        raise Refused("That project is marked done already.")
    treatment = Treatment(
        **next(each for each in project.plan.policy["treatments"] if each["code"] == project.action)
    )
    values = _effect(treatment) | {
        "date": finished.isoformat(),
        "cost": None if cost is None else round(cost),
    }
    project.work = save_work(project.bridge, values, by)
    project.save(update_fields=["work"])


def mark_not_done(project: Project, by: Any) -> None:
    if project.work:
        save_work(project.work.bridge, None, by, project.work)


def kinds_of_work() -> list[dict[str, Any]]:
    return [_effect(treatment) for treatment in Treatment.objects.all()]


def _effect(treatment: Treatment) -> dict[str, Any]:
    engine = asdict(treatment.for_engine())
    return {name: engine[name] for name in EFFECT} | {"components": list(treatment.components)}


def _changeable(plan: Plan) -> Plan:
    plan = Plan.objects.select_for_update().get(pk=plan.pk)
    if plan.approved_at:
        raise Refused(
            "This plan is approved, and so frozen. Solve it again to get a copy that you can change."
        )
    if plan.twin_of_id:
        raise Refused("This plan only shows the effect of faster decay. Use the plan that it belongs to.")
    return plan


@receiver(jobs.ticked)
@receiver(jobs.ended)
def plan_after_forecast(job: Job | None = None, **_: Any) -> None:
    if job is None or (job.kind == "forecast" and not job.attended):
        refresh_plan()


@receiver(work_replaced)
def follow_work(old: Work, new: Work | None, **_: Any) -> None:
    Project.objects.filter(work=old).update(work=new)


@receiver(demo_removed)
def cancel_demo_plans(**_: Any) -> None:
    for job in Job.objects.filter(kind="plan", state__in=Job.OPEN):
        jobs.cancel(job)

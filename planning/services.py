"""What can be done with plans."""

from dataclasses import asdict, replace
from datetime import date
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Q
from django.dispatch import receiver
from django.utils import timezone

from assets.models import Bridge, merges
from core import changes, jobs
from core.access import limit_of, narrowed, visible
from core.errors import Refused
from core.models import Job
from forecasting import pruning
from forecasting.models import Run
from inspections.editing import save_work, work_replaced
from inspections.models import Work
from inspections.services import demo_removed
from inspections.work import EFFECT
from planning.limits import may_change
from planning.models import Plan, Project, Rule, Treatment
from planning.request import Request

QUICK_BRIDGES = 30_000


def start_plan(request: Request, by: Any = None) -> Job:
    """A limited user's plan covers only their bridges, whatever the request says."""
    if by and (limit := limit_of(by)):
        pinned = visible(Bridge, by).filter(pk__in=[pin["bridge"] for pin in request.pins])
        own = set(pinned.values_list("pk", flat=True))
        pins = [pin for pin in request.pins if pin["bridge"] in own]
        request = replace(request, limit=narrowed(request.limit, limit), pins=pins)
    return jobs.submit("plan", asdict(request), by)


@transaction.atomic
def refresh_plan() -> None:
    """Until someone with no limit makes a plan of their own, each new forecast gets an automatic one."""
    run = Run.objects.forecasts().first()
    if not run or Plan.objects.finished().filter(Q(automatic=False) | Q(run=run), limited=False).exists():
        return
    since = (
        Q(state=Job.State.QUEUED) | Q(created_at__gte=run.finished_at) | Q(started_at__gte=run.finished_at)
    )
    if all(job.params.get("limit") for job in Job.objects.filter(since, kind="plan", attended=False)):
        start_plan(Request(name="First plan"))


def solve_again(plan: Plan, by: Any) -> Job:
    """A new plan from the same request and its pins, on the latest forecast and policy."""
    request = Request(**plan.request)
    pins = [pin for pin in request.pins if not any(_replaces(change, pin) for change in plan.pins)]
    pins += [pin for pin in plan.pins if pin["kind"] != "free"]
    name = request.name and request.name.removesuffix(", revised")[:100] + ", revised"
    return start_plan(replace(request, name=name, pins=pins, question="plan"), by)


@transaction.atomic
def pin(project: Project, kind: str, year: int | None, by: Any) -> None:
    """Note a change for the next solve: 'forced' into a year, 'forbidden', or 'free' of an earlier pin."""
    plan = _changeable(project.plan, by)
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
    changes.record(
        by,
        {"forced": "pinned", "forbidden": "forbade", "free": "unpinned"}[kind],
        "project",
        f"{project} on {project.bridge}, in plan {plan.pk}",
        bridge=project.bridge_id,
        before={"Year": project.year} if kind == "forced" else {},
        after={"Year": year} if kind == "forced" else {},
        url=plan.get_absolute_url(),
    )


def _replaces(change: dict[str, Any], pin: dict[str, Any], year: str = "year") -> bool:
    """A ban is on a treatment for the whole bridge; any other pin is on one project."""
    same_work = (change["bridge"], change["action"]) == (pin["bridge"], pin["action"])
    return same_work and ("forbidden" in (change["kind"], pin["kind"]) or change["was"] == pin[year])


@transaction.atomic
def discard_pins(plan: Plan, by: Any) -> None:
    if (plan := _changeable(plan, by)).pins:
        Plan.objects.filter(pk=plan.pk).update(pins=[])
        changes.record(by, "discarded the pins of", "plan", plan)


@transaction.atomic
def approve(plan: Plan, by: Any) -> None:
    plan = _changeable(plan, by)
    if plan.pins:
        raise Refused("This plan has changes that are not solved. Solve again or discard them, then approve.")
    Plan.objects.filter(pk=plan.pk).update(approved_at=timezone.now(), approved_by=by)
    changes.record(by, "approved", "plan", plan)


@transaction.atomic
def withdraw(plan: Plan, by: Any) -> None:
    """End an approval that was a mistake."""
    if plan.projects.exclude(work=None).exists():
        raise Refused("Some of its projects are done, so its approval stands. Approve a newer plan instead.")
    if Plan.objects.approved().filter(pk=plan.pk).update(approved_at=None, approved_by=None):
        changes.record(by, "withdrew the approval of", "plan", plan)


@transaction.atomic
def delete(plan: Plan, by: Any) -> None:
    _changeable(plan, by).delete()
    changes.record(by, "deleted", "plan", str(plan))


@transaction.atomic
def delete_rule(rule: Rule, by: Any) -> None:
    before = {"Bridge number": rule.bridge.number, "Cost ($)": rule.cost}
    changes.record(by, "deleted", "commitment", rule, bridge=rule.bridge_id, before=before)
    rule.delete()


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
    project.work = save_work(
        Bridge.objects.get(pk=merges().get(project.bridge_id, project.bridge_id)), values, by
    )
    project.save(update_fields=["work"])


def mark_not_done(project: Project, by: Any) -> None:
    if project.work:
        save_work(project.work.bridge, None, by, project.work)


def kinds_of_work() -> list[dict[str, Any]]:
    return [_effect(treatment) for treatment in Treatment.objects.all()]


def _effect(treatment: Treatment) -> dict[str, Any]:
    engine = asdict(treatment.for_engine())
    return {name: engine[name] for name in EFFECT} | {"components": list(treatment.components)}


def _changeable(plan: Plan, by: Any) -> Plan:
    plan = Plan.objects.select_for_update().get(pk=plan.pk)
    if not may_change(plan, by):
        raise PermissionDenied("Only an engineer with no limit may change this plan.")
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


def queue_for_plans() -> str:
    """A plan for a large network takes minutes, which imports should not have to wait."""
    run = Run.objects.forecasts().only("pk").first()
    return "long" if run and sum(run.fits.values_list("bridges", flat=True)) > QUICK_BRIDGES else "short"


def runs_in_use() -> list[int]:
    """Those of every plan that a person made or approved, that is in force, or that is being made."""
    in_force = Plan.objects.in_force()
    kept = (
        Q(automatic=False)
        | Q(approved_at__isnull=False)
        | Q(finished_at=None)
        | Q(pk=in_force.pk if in_force else 0)
    )
    return list(Plan.objects.filter(kept).values_list("run", flat=True))


@receiver(pruning.hide)
def hide_automatic_plans(runs: Any, **_: Any) -> None:
    Plan.objects.filter(run__in=runs).update(finished_at=None)


@receiver(work_replaced)
def follow_work(old: Work, new: Work | None, **_: Any) -> None:
    Project.objects.filter(work=old).update(work=new)


@receiver(demo_removed)
def cancel_demo_plans(**_: Any) -> None:
    for job in Job.objects.filter(kind="plan", state__in=Job.OPEN):
        jobs.cancel(job)

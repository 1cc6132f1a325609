"""What a limited user sees of plans.

They see a plan whole if all its bridges are theirs. Of the network's plan in force, and of its approved
plans, they see an excerpt: the rows of their own bridges.
"""

from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from assets.models import Bridge, Merge
from core import access
from planning.models import Assumptions, BridgePlan, Plan, Project, Treatment


def readable(user: Any) -> Any:
    """The plans that the user sees whole or in part. Pass each through `as_seen` before showing it."""
    whole = access.visible(Plan, user).finished()
    if not access.limit_of(user):
        return whole
    network = Plan.objects.filter(limited=False)
    official = network.approved() if network.approved().exists() else network.scenarios()[:1]
    keys = [*whole.values_list("pk", flat=True), *official.values_list("pk", flat=True)]
    return Plan.objects.finished().filter(pk__in=keys)


def as_seen(plan: Plan, user: Any) -> Plan:
    whole = not access.limit_of(user) or access.visible(Plan, user).filter(pk=plan.pk).exists()
    return plan if whole else plan.excerpt()


def may_change(plan: Plan, user: Any) -> bool:
    """Whether the limit lets the user pin the plan's projects, or delete it."""
    if user is None or not access.limit_of(user):
        return True
    return plan.limited and access.visible(Plan, user).filter(pk=plan.pk).exists()


def _plans(rows: QuerySet[Any], user: Any) -> QuerySet[Any]:
    own = access.visible(Bridge, user)
    former = Merge.objects.live().filter(bridge__in=own).values("former")
    outside = BridgePlan.objects.filter(plan=OuterRef("pk")).exclude(Q(bridge__in=own) | Q(bridge__in=former))
    covered = rows.exclude(finished_at=None).exclude(Exists(outside))

    def pinned_inside(pins: list[dict[str, Any]]) -> bool:
        """A request may carry the pins of an earlier plan that covered more."""
        keys = {pin["bridge"] for pin in pins}
        return Bridge.objects.filter(Q(pk__in=own) | Q(pk__in=former), pk__in=keys).count() == len(keys)

    found = covered.values_list("pk", "request__pins")
    return rows.filter(pk__in=[pk for pk, pins in found if not pins or pinned_inside(pins)])


def _parts(rows: QuerySet[Any], user: Any) -> QuerySet[Any]:
    return rows.filter(bridge__in=access.visible(Bridge, user), plan__in=readable(user))


def register() -> None:
    access.share(Assumptions, Treatment)
    access.limit(Plan, _plans)
    access.limit(Project, _parts)
    access.limit(BridgePlan, _parts)

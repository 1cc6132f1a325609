"""Reviewing the damage that measurements show. None of it changes a rating."""

from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from core import changes
from core.access import visible
from core.errors import Conflict, Refused
from fieldwork import content, drafts
from structures.models import Calculation, Review

NEXT = {
    Review.OPEN: [Review.CONFIRMED, Review.DISMISSED],
    Review.CONFIRMED: [Review.RESOLVED, Review.DISMISSED],
    Review.DISMISSED: [Review.OPEN],
    Review.RESOLVED: [Review.OPEN],
}
VERBS = {
    Review.OPEN: "Reopen",
    Review.CONFIRMED: "Confirm the damage",
    Review.DISMISSED: "Dismiss",
    Review.RESOLVED: "Mark as repaired",
}


def standing(user: Any) -> Any:
    """The findings on bridges that wait for review, or are confirmed and not yet repaired."""
    return visible(Calculation, user).filter(review__in=[Review.OPEN, Review.CONFIRMED]).exclude(bridge=None)


def confirmed_bridges() -> QuerySet[Any, int | None]:
    return Calculation.objects.filter(review=Review.CONFIRMED).values_list("bridge", flat=True)


def obstacle(finding: Calculation) -> str:
    """Why it cannot be confirmed, if so."""
    if not finding.bridge:
        return "Keep it with a bridge before confirming it."
    if finding.simulated and not finding.bridge.simulated:
        return "It rests on simulated measurements, so it cannot be confirmed on a real bridge."
    return ""


@transaction.atomic
def review(finding: Calculation, state: str, note: str, by: Any) -> None:
    """Confirming opens a special inspection, and plans weigh the bridge more until it is resolved."""
    finding = Calculation.objects.select_for_update().defer(*Calculation.HEAVY).get(pk=finding.pk)
    if not finding.review:
        raise Refused("This calculation shows no damage to review.")
    before, note = Review(finding.review), content.checked_text(note).strip()
    if state not in NEXT[before]:
        raise Conflict(f"This finding is {before.label.lower()}. It can become: {', '.join(NEXT[before])}.")
    if state != Review.CONFIRMED and not note:
        raise Refused("Write a note that says why.")
    if state == Review.CONFIRMED:
        if cause := obstacle(finding):
            raise Refused(cause)
        if finding.bridge and not (finding.inspection and finding.inspection.editable):
            reason = (
                f"Opened because measurements indicate damage (calculation {finding.pk}). {finding.alarm}"
            )
            finding.inspection = drafts.open_special(finding.bridge, reason, by)
    finding.review = state
    finding.reviews.append({"day": str(timezone.localdate()), "by": str(by), "state": state, "note": note})
    finding.save(update_fields=["review", "reviews", "inspection"])
    after = {"Review": Review(state).label, "Note": note}
    changes.record(
        by,
        "reviewed",
        "damage finding",
        finding,
        bridge=finding.bridge_id,
        before={"Review": before.label},
        after=after,
    )

"""What was known of a bridge before an inspection."""

from itertools import groupby
from typing import Any

from assets.models import Bridge
from assets.scale import COMPONENTS
from fieldwork import content
from fieldwork.models import FieldInspection, Kind, State
from inspections.editing import profile_of
from inspections.formats.reading import ABSENT
from inspections.models import Element, Inspection


def known(bridge: Bridge) -> dict[str, Any]:
    return {"ratings": _ratings(bridge), "elements": _elements(bridge)}


def _ratings(bridge: Bridge) -> dict[str, dict[str, str]]:
    """Each rating that stands, with the date on which it was given."""
    profile, found = profile_of(bridge), {}
    inspections = list(Inspection.objects.live().filter(bridge=bridge).order_by("-date"))
    for name in COMPONENTS:
        last = next((each for each in inspections if getattr(each, name)), None)
        if last and (getattr(profile, name) is not None or getattr(last, name) == ABSENT):
            found[name] = {"value": getattr(last, name), "date": last.date}
    return found


def _elements(bridge: Bridge) -> dict[str, dict[str, Any]]:
    """Those of the last whole element inspection, brought up to date by the partial ones since."""
    approved = list(FieldInspection.objects.filter(bridge=bridge, state=State.APPROVED))
    routine = {each.date for each in approved if each.kind == Kind.ROUTINE and content.rows(each.values)}
    partial = {each.date for each in approved if content.rows(each.values)} - routine
    found: dict[str, dict[str, Any]] = {}
    stored = Element.objects.live().filter(bridge=bridge).order_by("date")
    for day, group in groupby(stored, lambda each: each.date):
        own = list(group)
        seen = {(each.element, each.parent) for each in own}
        found = {
            key: entry
            for key, entry in found.items()
            if day in partial and content.numbers_of(key)[:2] not in seen
        }
        for each in own:
            key = f"{each.element}-{each.parent}-{each.environment}-{each.defect}"
            found[key] = {"states": each.quantities, "date": day}
    for record in approved:
        absent = content.gone(record.values)
        found = {
            key: entry
            for key, entry in found.items()
            if entry["date"] >= record.date or not {key, content.whole_of(key)} & absent
        }
    return found

"""Putting approved field inspections into a bridge's record, which has one inspection a day.

A day is always recorded whole, from all of its approved field inspections, after the revision that recorded
it before has been undone. So an amendment leaves nothing of the old values behind, elements included, and
what a file said of that day comes back where no field inspection speaks.
"""

from collections import defaultdict
from typing import Any

from django.db.models import QuerySet

from assets.models import Bridge
from core import changes
from core.models import Revision
from fieldwork import content
from fieldwork.models import FieldInspection, Kind, State
from inspections import editing
from inspections.elements.catalogue import STATES, health_index
from inspections.formats.reading import ABSENT
from inspections.models import Element, Inspection, Report

Rows = list[dict[str, Any]]


def approved_on(bridge: Bridge, day: str) -> QuerySet[FieldInspection]:
    return FieldInspection.objects.filter(bridge=bridge, date=day, state=State.APPROVED).order_by("pk")


def shares_with(bridge: Bridge, day: str) -> str:
    """The date of the recorded inspection that one of `day` becomes part of: that day, its month or year."""
    found = Inspection.objects.live().filter(bridge=bridge, date__in=[day, day[:7], day[:4]])
    return max(found.values_list("date", flat=True), default="")


def record(approved: FieldInspection, by: Any) -> None:
    """Call it in the transaction that approved it, and replaced the one that it amends."""
    bridge, old = approved.bridge, approved.amends
    moved = old if old and old.date != approved.date else None
    moved_from = moved.date if moved and _edited_since(moved) else ""
    days = [moved.date, approved.date] if moved else [approved.date]
    earlier = FieldInspection.objects.filter(bridge=bridge, date__in=days).exclude(revision=None)
    if revisions := list(earlier.values_list("revision", flat=True)):
        with editing.editing(bridge) as revision:
            Revision.objects.filter(pk__in=revisions).update(undone_in=revision)
        earlier.update(revision=None)
    if moved:
        url = moved.get_absolute_url()
        before, after = {"Date": moved.date}, {"Date": approved.date}
        changes.record(
            by, "moved", "inspection", moved, bridge=bridge.pk, url=url, before=before, after=after
        )
        if approved_on(bridge, moved.date).exists():
            moved_from = ""
            _record_day(bridge, moved.date, by)
    _record_day(bridge, approved.date, by, moved_from)


def _edited_since(old: FieldInspection) -> bool:
    """Whether a person has corrected its day elsewhere. Their copy of the inspection has to move too."""
    later = Report.objects.live().filter(bridge=old.bridge, date=old.date, source=None)
    return bool(old.revision and later.filter(added_in__number__gt=old.revision.number).exists())


def _record_day(bridge: Bridge, day: str, by: Any, moved_from: str = "") -> None:
    records, shared = approved_on(bridge, day), shares_with(bridge, day)
    moved_from = moved_from or shared
    ratings, elements = _ratings(bridge, list(records)), _elements(bridge, [day, moved_from], list(records))
    records.exclude(kind=Kind.ROUTINE).update(routine_date=shared)
    records.filter(kind=Kind.ROUTINE).update(routine_date=day)
    if ratings or elements:
        editing.record_inspection(bridge, day, ratings, by, elements=elements, moved_from=moved_from)
        records.update(revision=Revision.latest())


def _ratings(bridge: Bridge, records: list[FieldInspection]) -> dict[str, str]:
    """Where two rate one component, the worse stands."""
    scale, given = bridge.scale.numbers, defaultdict(list)
    for each in records:
        for name, value in editing.checked_ratings(bridge, content.ratings(each.values)).items():
            if value:
                given[name].append(value)
    return {
        name: min(values, key=lambda value: scale.size if value == ABSENT else float(scale.position(value)))
        for name, values in given.items()
    }


def _elements(bridge: Bridge, days: list[str], records: list[FieldInspection]) -> Rows:
    """An element comes with its environments and defects from one record: that which found it worst.

    Elements that no record speaks of are kept, from the first of `days` that has any.
    """
    found: dict[tuple[int, ...], Rows] = {}
    for each in records:
        own = defaultdict(list)
        for row in content.rows(each.values):
            own[row.element, row.parent].append(row.record())
        for key, rows in own.items():
            found[key] = min(found.get(key, rows), rows, key=_health)
    if not found:
        return []
    absent = {
        content.numbers_of(key)[:2]
        for each in records
        for key in content.gone(each.values)
        if key == content.whole_of(key)
    }
    settled = found.keys() | absent
    known = Element.objects.live().filter(bridge=bridge).values(*editing.ELEMENT_KEY, *STATES)
    stored: Rows = next(filter(None, (list(known.filter(date=day)) for day in days)), [])
    kept = [
        row
        for row in stored
        if (row["element"], row["parent"]) not in settled and (row["parent"], 0) not in absent
    ]
    return kept + [row for rows in found.values() for row in rows]


def _health(rows: Rows) -> float:
    return float(health_index([sum(row[state] for row in rows if not row["defect"]) for state in STATES]))

"""Recording, correcting and removing inspections."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

import pandas as pd
from django.db import transaction

from assets.models import Bridge, merges
from core import changes
from core.errors import Refused
from core.models import Revision
from inspections.editing.revisions import editing
from inspections.elements.catalogue import STATES, UNKNOWN
from inspections.elements.checks import faults
from inspections.formats.columns import parse_ratings
from inspections.formats.reading import ABSENT
from inspections.models import Element, ElementKind, ElementReport, Inspection, Report
from inspections.reconcile import BY_PERSON, CLEARED, RATINGS

ELEMENT_KEY = ["element", "parent", "environment", "defect"]
REMOVED = dict.fromkeys(RATINGS, CLEARED)
NO_ELEMENTS = dict.fromkeys([*ELEMENT_KEY, *STATES], 0)


def checked_ratings(bridge: Bridge, ratings: Mapping[str, Any]) -> dict[str, str]:
    """Every component as it is stored: a number on the bridge's scale, 'N' or ''. Raises Refused."""
    given = pd.Series(
        {name: "" if (value := ratings.get(name)) is None else str(value).strip() for name in RATINGS}
    )
    parsed, causes = parse_ratings(given, bridge.scale.numbers, "")
    for name, cause in causes[causes != ""].items():
        raise Refused(f"{name.title()}: {cause}")
    return parsed.to_dict()


def checked_elements(elements: Sequence[Mapping[str, Any]]) -> pd.DataFrame:
    """Rows of ELEMENT_KEY and cs1 to cs4, in which what is left out is 0. Raises Refused."""
    if not elements:
        return pd.DataFrame(columns=[*ELEMENT_KEY, *STATES])
    rows = pd.DataFrame(list(elements), columns=[*ELEMENT_KEY, *STATES]).astype(float).fillna(0)
    rows, kinds = rows.astype(dict.fromkeys(ELEMENT_KEY, "int64")), ElementKind.catalogue()
    causes = faults(rows, [], [number for number, kind in kinds.items() if kind.protective])
    causes[rows.duplicated(ELEMENT_KEY)] = "It is listed twice."
    causes[(rows[STATES] < 0).any(axis=1) | (rows[STATES].sum(axis=1) <= 0)] = "It needs a quantity above 0."
    for index, cause in causes[causes != ""].items():
        number = rows["element"][index]
        raise Refused(f"Element {number} {kinds.get(number, UNKNOWN).name}: {cause}")
    return rows


def ratings_on(bridge: Bridge, day: str) -> dict[str, str] | None:
    return Inspection.objects.live().filter(bridge=bridge, date=day).values(*RATINGS).first()


@transaction.atomic
def record_inspection(
    bridge: Bridge,
    day: str,
    ratings: Mapping[str, Any],
    by: Any,
    *,
    elements: Sequence[Mapping[str, Any]] = (),
    moved_from: str = "",
) -> None:
    """Make this the bridge's inspection of `day` ('2021', '2021-03' or '2021-03-05'), and log it.

    A component left out of `ratings` keeps the rating that it has on that day, and no `elements` leaves
    that day's as they are. `moved_from` is the date that the inspection had, if that was wrong.
    """
    if day > date.today().isoformat():
        raise Refused(f"{day} is in the future.")
    with editing(bridge) as revision:
        before = ratings_on(bridge, moved_from or day)
        after, rows = checked_ratings(bridge, {**(before or {}), **ratings}), checked_elements(elements)
        stored = _elements_on(bridge, moved_from or day)
        rated = any(value not in ("", ABSENT) for value in after.values())
        if not rated and (rows.empty or before):
            raise Refused("An inspection needs at least one rating.")
        if moved_from and moved_from != day:
            if ratings_on(bridge, day):
                raise Refused(f"The bridge has an inspection of {day} already.")
            if not day.startswith(moved_from):
                _remove(revision, bridge, moved_from)
            if stored:
                _report_elements(revision, bridge, moved_from, [NO_ELEMENTS])
                rows = pd.DataFrame(stored) if rows.empty else rows
        if rated:
            cleared = {name: CLEARED for name, value in (before or {}).items() if value and not after[name]}
            own = (
                after
                if moved_from not in ("", day)
                else {name: after[name] for name in RATINGS if name in ratings}
            )
            _report(revision, bridge, day, own | cleared)
        _report_elements(revision, bridge, day, rows.to_dict("records"))
    if rated and not ratings_on(bridge, day):
        raise Refused(
            f"The bridge has had an inspection with a more exact date in {day}. Give the whole date."
        )
    changes.record(
        by,
        "changed" if before else "added",
        "inspection",
        f"{bridge}, {day}",
        bridge=bridge.pk,
        url=bridge.get_absolute_url(),
        before=_titled(before or {}) | {"Date": moved_from or day} | _in_words(stored if len(rows) else []),
        after=_titled(after) | {"Date": day} | _in_words(rows.to_dict("records")),
    )


def remove_inspection(bridge: Bridge, day: str, by: Any) -> None:
    """Say that there was no such inspection. Files that repeat it will not bring it back."""
    with editing(bridge) as revision:
        if not (before := ratings_on(bridge, day)):
            raise Refused(f"The bridge has no inspection of {day}.")
        _remove(revision, bridge, day)
        if _elements_on(bridge, day):
            _report_elements(revision, bridge, day, [NO_ELEMENTS])
        subject, url = f"{bridge}, {day}", bridge.get_absolute_url()
        changes.record(
            by, "removed", "inspection", subject, bridge=bridge.pk, url=url, before=_titled(before)
        )


def _remove(revision: Revision, bridge: Bridge, day: str) -> None:
    formers = [former for former, into in merges().items() if into == bridge.pk]
    for each in bridge, *Bridge.objects.filter(pk__in=formers):
        _report(revision, each, day, REMOVED)


def _report(revision: Revision, bridge: Bridge, day: str, ratings: dict[str, str]) -> None:
    Report.objects.create(
        added_in=revision, bridge=bridge, date=day, source_year=BY_PERSON, line=0, **ratings
    )


def _report_elements(revision: Revision, bridge: Bridge, day: str, rows: list[dict[str, Any]]) -> None:
    ElementReport.objects.bulk_create(
        ElementReport(added_in=revision, bridge=bridge, date=day, source_year=BY_PERSON, **row)
        for row in rows
    )


def _elements_on(bridge: Bridge, day: str) -> list[dict[str, Any]]:
    return list(Element.objects.live().filter(bridge=bridge, date=day).values(*ELEMENT_KEY, *STATES))


def _titled(ratings: Mapping[str, str]) -> dict[str, str]:
    return {name.title(): value for name, value in ratings.items()}


def _in_words(elements: Any) -> dict[str, str]:
    return {
        ", ".join(f"{name} {row[name]}" for name in ELEMENT_KEY if row[name]).capitalize(): " / ".join(
            f"{row[state]:.10g}" for state in STATES
        )
        for row in elements
    }

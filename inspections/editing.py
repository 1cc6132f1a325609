"""What people change by hand. Each change is a revision of its own, outranks every file, and is logged.

The callers check that the user may make it.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date
from typing import Any

import pandas as pd
from django.db import IntegrityError, transaction
from django.dispatch import Signal

from assets.facts import CUSTOM, FACTS, in_words, label
from assets.models import Bridge, BridgeYear, Correction, RatingScale, is_simulated, merges
from assets.states import region_code
from core import changes
from core.access import limit_of, visible
from core.errors import Conflict, Refused
from core.models import Revision
from inspections.deriving import derive, mark_outdated, reported
from inspections.elements.catalogue import STATES, UNKNOWN
from inspections.elements.checks import faults
from inspections.formats.columns import parse_ratings
from inspections.formats.reading import ABSENT
from inspections.models import Element, ElementKind, ElementReport, Inspection, Profile, Report, Work
from inspections.reconcile import BY_PERSON, CLEARED, RATINGS

work_replaced = Signal()
"""Sent with `old` and `new`, which is None if the work was removed."""
ELEMENT_KEY = ["element", "parent", "environment", "defect"]
REMOVED = dict.fromkeys(RATINGS, CLEARED)
NO_ELEMENTS = dict.fromkeys([*ELEMENT_KEY, *STATES], 0)


@contextmanager
def editing(*bridges: Bridge, derived: bool = True) -> Iterator[Revision]:
    """A revision that lands, if the block raises nothing. Work is all that nothing is `derived` from."""
    keys = [bridge.pk for bridge in bridges]
    with transaction.atomic():
        Revision.lock()
        if Bridge.objects.live().filter(pk__in=keys).count() < len(set(keys)):
            raise Refused("This bridge has been merged into another, or removed.")
        revision = Revision.objects.create(edited=keys)
        yield revision
        if derived:
            derive(revision, Bridge.objects.filter(pk__in=revision.edited or []))
        revision.land()
        mark_outdated(bridge__in=revision.edited)


def profile_of(bridge: Bridge) -> Profile:
    return Profile.objects.live().get(bridge=bridge)


def facts_of(profile: Profile) -> dict[str, Any]:
    """Each fact and custom field, with None for unknown."""
    found = {name: getattr(profile, name) for name in FACTS}
    found |= {CUSTOM + title: value for title, value in profile.custom.items()}
    return {name: None if value == "" else value for name, value in found.items()}


@transaction.atomic
def add_bridge(agency: str, number: str, scale: RatingScale, facts: Mapping[str, Any], by: Any) -> Bridge:
    if is_simulated():
        raise Refused("Remove the simulated network first: it never mixes with real bridges.")
    agency, number = region_code(agency.strip()), number.strip()
    with editing() as revision:
        agency = (
            Bridge.objects.live().filter(agency__iexact=agency).values_list("agency", flat=True).first()
            or agency
        )
        taken = Refused(
            f"There is a bridge {f'{agency} {number}'.strip()} already, or one is being imported."
        )
        if Bridge.objects.filter(pk__in=list(merges()), agency=agency, number=number).exists():
            raise taken
        try:
            bridge = Bridge.objects.create(added_in=revision, agency=agency, number=number, scale=scale)
        except IntegrityError as error:
            raise taken from error
        revision.edited = [bridge.pk]
        note_existence(revision, bridge)
        given = {name: value for name, value in facts.items() if value not in (None, "")}
        _correct(revision, bridge, {}, given, by, "added")
    _stays_visible(bridge, by)
    return bridge


@transaction.atomic
def edit_bridge(
    bridge: Bridge, facts: Mapping[str, Any], by: Any, seen: Mapping[str, Any] | None = None
) -> None:
    """Change some facts. `seen` has the values that the user saw: one that has changed raises Conflict."""
    Revision.lock()
    stored = facts_of(profile_of(bridge))
    facts = {name: None if value == "" else value for name, value in facts.items()}
    facts = {name: value for name, value in facts.items() if value != stored.get(name)}
    if stale := [name for name in facts if seen and name in seen and seen[name] != stored.get(name)]:
        theirs = "; ".join(
            f"{label(name)} to {in_words(name, stored.get(name)) or 'blank'}" for name in stale
        )
        raise Conflict(f"While you were editing, someone else changed {theirs}.")
    if facts:
        with editing(bridge) as revision:
            _correct(revision, bridge, stored, facts, by, "changed")
        _stays_visible(bridge, by)


def note_existence(revision: Revision, bridge: Bridge) -> None:
    """Every bridge needs a year of facts, if only a blank one."""
    year = date.today().year
    BridgeYear.objects.create(added_in=revision, bridge=bridge, year=year, source_year=year, federal=False)


def _correct(
    revision: Revision, bridge: Bridge, stored: dict[str, Any], facts: dict[str, Any], by: Any, action: str
) -> None:
    after = stored | facts
    if (after.get("latitude") is None) != (after.get("longitude") is None):
        raise Refused("Give both the latitude and the longitude, or neither.")
    for later in "year_rebuilt", "year_retired":
        if facts.keys() & {later, "year_built"} and (after.get(later) or 9999) < (
            after.get("year_built") or 0
        ):
            raise Refused(f"It cannot have been {label(later).lower()} before it was built.")
    if facts.keys() & {"length_m", "width_m"} and after.get("length_m") and after.get("width_m"):
        facts = {"deck_area_m2": round(after["length_m"] * after["width_m"], 2)} | facts
    Correction.objects.bulk_create(
        Correction(
            added_in=revision, bridge=bridge, year=date.today().year, fact=name, value=value, by=str(by)
        )
        for name, value in facts.items()
    )
    before, now = (
        {label(name): in_words(name, side.get(name)) for name in facts} for side in (stored, facts)
    )
    changes.record(by, action, "bridge", bridge, bridge=bridge.pk, before=before, after=now)


def _stays_visible(bridge: Bridge, by: Any) -> None:
    if limit_of(by) and not visible(Bridge, by).filter(pk=bridge.pk).exists():
        raise Refused("Its agency, owner and district must be among those to which your role is limited.")


def corrections_of(bridge: Bridge) -> Any:
    return reported(Correction, Bridge.objects.filter(pk=bridge.pk), None)[0].order_by("pk")


@transaction.atomic
def release_fact(bridge: Bridge, name: str, by: Any) -> None:
    """Let the files decide a fact again."""
    with editing(bridge) as revision:
        before = facts_of(profile_of(bridge)).get(name)
        if not corrections_of(bridge).filter(fact=name).update(replaced_in=revision):
            raise Refused("That fact comes from the files already.")
    _stays_visible(bridge, by)
    was, now = (
        {label(name): in_words(name, each)} for each in (before, facts_of(profile_of(bridge)).get(name))
    )
    changes.record(
        by, "went back to the files for", "bridge", bridge, bridge=bridge.pk, before=was, after=now
    )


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


def save_work(
    bridge: Bridge, values: Mapping[str, Any] | None, by: Any, old: Work | None = None
) -> Work | None:
    """Add work to the history, put it in the place of `old`, or with no `values` remove `old`."""
    with editing(bridge, derived=False) as revision:
        if old and not Work.objects.live().filter(pk=old.pk).update(replaced_in=revision):
            raise Conflict("Someone else has changed or removed this work meanwhile.")
        new = values and Work.objects.create(added_in=revision, bridge=bridge, recorded_by=str(by), **values)
        before, after = (
            {"Work": each.name, "Date": each.date, "Cost": each.cost} if each else {} for each in (old, new)
        )
        action, url = "removed" if not new else "changed" if old else "added", bridge.get_absolute_url()
        changes.record(by, action, "work", new or old, bridge=bridge.pk, url=url, before=before, after=after)
        if old:
            work_replaced.send(None, old=old, new=new or None)
    return new or None

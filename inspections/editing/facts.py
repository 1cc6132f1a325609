"""Adding a bridge, and changing its facts."""

from collections.abc import Mapping
from datetime import date
from typing import Any

from django.db import IntegrityError, transaction

from assets.facts import CUSTOM, FACTS, in_words, label
from assets.models import Bridge, BridgeYear, Correction, RatingScale, is_simulated, merges
from assets.states import region_code
from core import changes
from core.access import limit_of, visible
from core.errors import Conflict, Refused
from core.models import Revision
from inspections.deriving import reported
from inspections.editing.revisions import editing
from inspections.models import Profile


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

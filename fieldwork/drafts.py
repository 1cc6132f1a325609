"""Starting and writing field inspections. The callers check that the user may see the bridge."""

from typing import Any

from django.db import transaction

from assets.models import Bridge
from core import changes
from core.errors import Conflict, Refused
from fieldwork import content, previous, sheet
from fieldwork.models import UNDECIDED, FieldInspection, Kind, Photo, State


def locked(record: FieldInspection) -> FieldInspection:
    """The record as it now stands, which nobody else can change until this transaction ends."""
    return FieldInspection.objects.select_for_update().get(pk=record.pk)


def require_editable(record: FieldInspection) -> None:
    if not record.editable:
        raise Conflict(f"This inspection has been {record.state}, so it cannot be changed.")


def written(record: FieldInspection, by: Any) -> None:
    """Save a new version that `by` wrote."""
    kind = record.values.get("kind")
    record.date, record.kind = content.day_of(record.values), kind if kind in Kind.values else ""
    record.version += 1
    record.save()
    record.writers.add(by)


def step(record: FieldInspection, state: State, action: str, by: Any, comment: str = "") -> None:
    """Move it to a state. The change log gets the content that has changed since the last step."""
    before, record.logged = record.logged, sheet.in_words(record)
    record.state, record.version = state, record.version + 1
    record.save()
    record.steps.create(by=str(by), action=action, text=comment)
    after = record.logged | {"Comment": comment}
    changes.record(
        by, action, "field inspection", record, bridge=record.bridge_id, before=before, after=after
    )


@transaction.atomic
def start(bridge: Bridge, by: Any) -> FieldInspection:
    """A new draft, or the one that `by` started and has not touched."""
    known = previous.known(bridge)
    untouched = FieldInspection.objects.filter(
        bridge=bridge, state=State.DRAFT, version=1, amends=None, writers=by
    )
    if (record := untouched.first()) and record.previous == known:
        return record
    record = FieldInspection.objects.create(
        bridge=bridge, values={"kind": Kind.ROUTINE.value}, kind=Kind.ROUTINE.value, previous=known
    )
    record.writers.add(by)
    step(record, State.DRAFT, "started", by)
    return record


@transaction.atomic
def open_special(bridge: Bridge, reason: str, by: Any) -> FieldInspection:
    """A special inspection that `by` asks for. It has no writer until an inspector takes it up."""
    values = {"kind": Kind.SPECIAL.value, "note": reason[: content.MAX_TEXT]}
    record = FieldInspection.objects.create(
        bridge=bridge, values=values, kind=Kind.SPECIAL.value, previous=previous.known(bridge)
    )
    step(record, State.DRAFT, "requested", by)
    return record


@transaction.atomic
def save(record: FieldInspection, edits: Any, by: Any) -> list[str]:
    """Merge a writer's changes, as `content.merged` takes them. Returns the fields that clash."""
    record = locked(record)
    require_editable(record)
    values, clashes = content.merged(record.values, edits)
    if values != record.values:
        record.values = values
        written(record, by)
    return clashes


def open_amendment(record: FieldInspection) -> FieldInspection | None:
    return record.amendments.filter(state__in=UNDECIDED).first()


@transaction.atomic
def amend(record: FieldInspection, by: Any) -> FieldInspection:
    """The draft that will take an approved record's place. There is one at a time."""
    record = locked(record)
    if record.state != State.APPROVED:
        raise Refused("Only an approved inspection can be amended.")
    if draft := open_amendment(record):
        return draft
    copied = ("bridge", "values", "previous", "logged", "date", "kind")
    draft = FieldInspection.objects.create(amends=record, **{name: getattr(record, name) for name in copied})
    Photo.objects.bulk_create(
        Photo(record=draft, **each)
        for each in record.photos.values("key", "digest", "original", "large", "small")
    )
    draft.writers.add(by)
    step(draft, State.DRAFT, "started", by, "An amendment of an approved inspection.")
    return draft


@transaction.atomic
def discard(record: FieldInspection, by: Any) -> None:
    """Set a draft aside. It can be reopened, so work that another device still holds is never stranded."""
    record = locked(record)
    require_editable(record)
    step(record, State.DISCARDED, "discarded", by)


@transaction.atomic
def reopen(record: FieldInspection, by: Any) -> None:
    """Make a submitted or discarded inspection a draft again."""
    original = locked(record.amends) if record.amends else None
    record = locked(record)
    if record.state not in (State.SUBMITTED, State.DISCARDED):
        raise Conflict("Only a submitted or a discarded inspection can be reopened.")
    if original and (original.state != State.APPROVED or open_amendment(original) not in (None, record)):
        raise Refused("Another amendment has been started since. Continue with that one.")
    step(record, State.DRAFT, "reopened", by)

"""Recording work that was done."""

from collections.abc import Mapping
from typing import Any

from django.dispatch import Signal

from assets.models import Bridge
from core import changes
from core.errors import Conflict
from inspections.editing.revisions import editing
from inspections.models import Work

work_replaced = Signal()
"""Sent with `old` and `new`, which is None if the work was removed."""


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

"""What the portal and the commands ask of the store."""

import hashlib
from typing import Any

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Count, QuerySet, Sum
from django.dispatch import Signal

from assets.models import Bridge
from assets.scale import CLASSES
from core.errors import Refused
from core.models import Change
from core.tables.reading import MAX_BYTES

demo_removed = Signal()


def keep_file(file: File, name: str, folder: str = "imports") -> dict[str, str]:
    """Put a file into storage under the hash of its content, and describe it for a job."""
    if file.size > MAX_BYTES:
        raise Refused(f"{name} is larger than the limit of 1 GB.")
    digest = hashlib.sha256()
    for chunk in file.chunks():
        digest.update(chunk)
    path = f"{folder}/{digest.hexdigest()}"
    if default_storage.exists(path) and default_storage.size(path) != file.size:
        default_storage.delete(path)  # Damaged.
    if not default_storage.exists(path):
        path = default_storage.save(path, file)
    return {"name": name, "path": path}


def summary(profiles: QuerySet[Any]) -> dict[str, Any]:
    """The latest observed condition of the bridges in service, by count and by deck area."""
    groups = profiles.order_by().values("condition", "year_retired")
    rows = list(
        groups.annotate(count=Count("*"), area=Sum("deck_area_m2", default=0), seen=Sum("inspections"))
    )
    by_class = {row["condition"]: row for row in rows if row["year_retired"] is None}
    count = {name: by_class.get(name, {}).get("count", 0) for name in (*CLASSES, "")}
    area = {name: by_class.get(name, {}).get("area", 0.0) for name in CLASSES}
    rated_area = sum(area.values())
    totals = {
        "inspections": sum(row["seen"] for row in rows),
        "retired": sum(row["count"] for row in rows if row["year_retired"] is not None),
    }
    return {
        "bridges": sum(count.values()),
        **totals,
        **{name: count[name] for name in CLASSES},
        "unrated": count[""],
        "deck_area_m2": round(rated_area, 2),
        **{
            f"{name}_deck_area_pct": round(100 * area[name] / rated_area, 3) if rated_area else None
            for name in CLASSES
        },
    }


@transaction.atomic
def remove_demo() -> None:
    """Delete the simulated network, with every forecast and plan that was made from it."""
    if first := Bridge.objects.live().filter(simulated=True).first():
        demo_removed.send(None)
        Change.objects.filter(bridge__in=Bridge.objects.filter(simulated=True).values("pk")).delete()
        first.added_in.delete()

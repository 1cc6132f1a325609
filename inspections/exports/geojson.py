"""Bridges as a GeoJSON feature collection (RFC 7946)."""

import json
from typing import IO, Any

from django.db.models import QuerySet

from assets.facts import FACTS
from assets.scale import COMPONENTS
from core.gradually import BATCH
from inspections.models import Profile

IDENTITY = {"bridge_id": "bridge__number", "agency": "bridge__agency", "scale": "bridge__scale__name"}
PROPERTIES = ["title", *FACTS, "inspected", *COMPONENTS, "lowest", "condition", "custom"]


def write(profiles: QuerySet[Profile], file: IO[bytes]) -> int:
    """A point for each bridge, or no geometry if its position is unknown. Returns their number."""
    rows = profiles.order_by("bridge__agency", "bridge__number").values(
        "bridge", "bridge__simulated", *IDENTITY.values(), *PROPERTIES
    )
    file.write(b'{"type": "FeatureCollection", "features": [')
    count = 0
    for count, row in enumerate(rows.iterator(chunk_size=BATCH), 1):
        file.write(b",\n" if count > 1 else b"\n")
        file.write(json.dumps(_feature(row), ensure_ascii=False, allow_nan=False).encode())
    file.write(b"\n]}\n")
    return count


def _feature(row: dict[str, Any]) -> dict[str, Any]:
    fields = IDENTITY | {name: name for name in PROPERTIES}
    properties = {name: None if row[field] == "" else row[field] for name, field in fields.items()}
    position = [properties.pop("longitude"), properties.pop("latitude")]
    return {
        "type": "Feature",
        "id": row["bridge"],
        "geometry": None if None in position else {"type": "Point", "coordinates": position},
        "properties": properties | ({"simulated": True} if row["bridge__simulated"] else {}),
    }

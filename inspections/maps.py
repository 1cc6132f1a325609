"""Bridges as points for the map."""

import json
from typing import Any

from django.db.models import Case, Q, QuerySet, When
from django.http import HttpRequest, HttpResponse

from inspections.remembering import remembered

MOST_POINTS = 10_000


def points(request: HttpRequest, profiles: QuerySet[Any], classes: str | None = None) -> HttpResponse:
    """Those inside `?box=west,south,east,north`. `classes` names an annotation to use for the condition."""
    placed = profiles.exclude(latitude=None)
    missing = remembered("unplaced", profiles, profiles.filter(latitude=None).count)
    try:
        west, south, east, north = map(float, request.GET.get("box", "").split(","))
    except ValueError:
        text = remembered(
            f"map {request.path} {MOST_POINTS}", profiles, lambda: _json(placed, classes, missing)
        )
    else:
        text = _json(
            placed.filter(latitude__range=(south, north), longitude__range=(west, east)), classes, missing
        )
    return HttpResponse(text, content_type="application/json")


def _json(placed: QuerySet[Any], classes: str | None, missing: int) -> str:
    poor_first = placed.order_by(Case(When(Q(condition="poor"), then=0), default=1), "-deck_area_m2")
    columns = "latitude", "longitude", "bridge", "bridge__number", "title", classes or "condition"
    rows = list(poor_first.values_list(*columns)[: MOST_POINTS + 1])
    partial = len(rows) > MOST_POINTS
    notes = [f"{missing:,} with no position are not shown."] * bool(missing)
    notes += [f"Showing {MOST_POINTS:,}, poor and large ones first; zoom in for all."] * partial
    found = [[*row[:5], row[5] if classes else row[5][:1] or "n"] for row in rows[:MOST_POINTS]]
    return json.dumps({"points": found, "partial": partial, "note": " ".join(notes)}, separators=(",", ":"))

"""Bridges as points for the map."""

from typing import Any

from django.db.models import Case, Q, QuerySet, When
from django.http import HttpRequest, JsonResponse

MOST_POINTS = 10_000


def points(request: HttpRequest, profiles: QuerySet[Any], classes: str | None = None) -> JsonResponse:
    """Those inside `?box=west,south,east,north`. `classes` names an annotation to use for the condition."""
    placed = profiles.exclude(latitude=None)
    missing = profiles.count() - placed.count()
    try:
        west, south, east, north = map(float, request.GET.get("box", "").split(","))
        placed = placed.filter(latitude__range=(south, north), longitude__range=(west, east))
    except ValueError:
        pass
    poor_first = placed.order_by(Case(When(Q(condition="poor"), then=0), default=1), "-deck_area_m2")
    rows = list(
        poor_first.values_list(
            "latitude", "longitude", "bridge", "bridge__number", "title", classes or "condition"
        )[: MOST_POINTS + 1]
    )
    partial = len(rows) > MOST_POINTS
    notes = [f"{missing:,} with no position are not shown."] * bool(missing)
    notes += [f"Showing {MOST_POINTS:,}, poor and large ones first; zoom in for all."] * partial
    found = [[*row[:5], row[5] if classes else row[5][:1] or "n"] for row in rows[:MOST_POINTS]]
    return JsonResponse({"points": found, "partial": partial, "note": " ".join(notes)})

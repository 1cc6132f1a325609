"""A bridge's elements: their latest quantities, and each one's charts."""

from itertools import groupby
from typing import Any

from django.db.models import QuerySet

from core import charts
from forecasting.distributions import unpack_figures
from forecasting.models import ElementCourse, Run
from inspections.elements.catalogue import NATIONAL, UNKNOWN, health_index
from inspections.models import Element

STATE_COLOURS = {
    "1 Good": charts.CONDITION["good"],
    "2 Fair": charts.CONDITION["fair"],
    "3 Poor": "#dd7a3a",
    "4 Severe": "#8f1f1f",
}


def element_rows(
    records: QuerySet[Any], courses: list[ElementCourse], run: Run | None
) -> list[dict[str, Any]]:
    """A row for each element of the latest element inspection."""
    found = {(course.element, course.parent, course.kind): course for course in courses}
    ordered = records.order_by("element", "parent", "date")
    histories = [list(own) for _, own in groupby(ordered, lambda record: (record.element, record.parent))]
    last_year = max((own[-1].date[:4] for own in histories), default="")
    rows = []
    for own in (own for own in histories if own[-1].date[:4] == last_year):
        last = own[-1]
        name, unit, *_ = NATIONAL.get(last.element, UNKNOWN)
        kinds = {
            kind: found.get((last.element, last.parent, kind)) for kind in ("generated", "upkeep", "no-work")
        }
        upkeep = kinds["upkeep"]
        health = (
            dict(zip(upkeep.years, health_index(unpack_figures(upkeep.figures)[:, :4]), strict=True))
            if upkeep
            else {}
        )
        rows.append(
            {
                "record": last,
                "key": f"e{last.element}-{last.parent}",
                "name": f"{last.element} {name}" + (f", on {last.parent}" if last.parent else ""),
                "unit": unit,
                "health": float(health_index(last.quantities)),
                "forecast": health.get(run.risk_year) if run else None,
                "health_chart": _health_chart(own, kinds),
                "shares_chart": _shares_chart(own, kinds),
            }
        )
    return rows


def _health_chart(records: list[Element], kinds: dict[str, Any]) -> dict[str, Any]:
    traces = []
    for kind, course in kinds.items():
        if not course:
            continue
        figures = unpack_figures(course.figures)
        health = health_index(figures[:, :4]).round(1).tolist()
        if kind == "generated":
            name = "Generated past" + ("" if course.passed else " (failed its check)")
            traces.append(charts.points(name, course.years, health, charts.GENERATED, "diamond-open", 7))
        elif kind == "upkeep":
            traces.append(
                charts.band(
                    "90% band", course.years, figures[:, 4].tolist(), figures[:, 5].tolist(), charts.ACCENT
                )
            )
            traces.append(charts.line("Usual upkeep", course.years, health, charts.ACCENT))
        else:
            traces.append(charts.line("No work", course.years, health, charts.NO_WORK, "dash"))
    inspected = health_index([each.quantities for each in records]).round(1).tolist()
    traces.append(
        charts.points("Inspection", [int(each.date[:4]) for each in records], inspected, charts.INK, size=9)
    )
    return charts.figure(traces, y={"range": [0, 104], "title": {"text": "Health index"}})


def _shares_chart(records: list[Element], kinds: dict[str, Any]) -> dict[str, Any]:
    seen = {int(each.date[:4]): [part / sum(each.quantities) for part in each.quantities] for each in records}
    upkeep = kinds["upkeep"]
    ahead = dict(zip(upkeep.years, unpack_figures(upkeep.figures).tolist(), strict=True)) if upkeep else {}
    shares = ahead | seen
    traces = [
        charts.bars(name, list(shares), [round(100 * row[index], 1) for row in shares.values()], colour)
        for index, (name, colour) in enumerate(STATE_COLOURS.items())
    ]
    for trace in traces:
        trace["marker"]["opacity"] = [1 if year in seen else 0.62 for year in shares]
    shapes = [charts.marker_at(max(seen) + 0.5, " Forecast, with usual upkeep")] if ahead else []
    return charts.figure(
        traces[::-1],
        y=charts.PERCENT | {"range": [0, 108], "title": {"text": "Share of quantity"}},
        shapes=shapes,
    )

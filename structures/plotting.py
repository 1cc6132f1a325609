"""A sheet's plots for the page, as Plotly figures."""

from html import escape
from typing import Any

from core import charts

COLOURS = {
    "accent": charts.ACCENT,
    "second": charts.PLANNED,
    "third": "#d9821b",
    "alarm": charts.CONDITION["poor"],
    "ink": charts.INK,
    "faint": "#a9b4c0",
}


def figure(plot: dict[str, Any]) -> dict[str, Any]:
    """`plot` is a stored `structures.engine.sheet.Plot`."""

    def axis(name: str) -> dict[str, Any]:
        scale: dict[str, Any] = {"tickformat": ""}
        if plot[f"log_{name}"]:
            values = [value for series in plot["series"] for value in series[name] if value]
            scale = {"type": "log", "tickformat": "~g"}
            if values and max(values) > 100 * min(values):
                scale["dtick"] = 1
        title = {"text": escape(plot[name], quote=False), "standoff": 8}
        return scale | {
            "title": title,
            "visible": bool(plot[name]),
            "hoverformat": ".4~g",
            "rangemode": "normal",
        }

    x, y = axis("x"), axis("y")
    if plot["to_scale"]:
        y |= {"scaleanchor": "x", "fixedrange": False}
        x |= {"fixedrange": False}
    traces = [_trace(series) for series in plot["series"]]
    return charts.figure(traces, x=x, y=y, hovermode="closest", barmode="group", dragmode=False)


def _trace(series: dict[str, Any]) -> charts.Trace:
    style, colour = series["style"], COLOURS[series["tone"]]
    data = series["name"], series["x"], series["y"], colour
    if style == "band":
        trace = charts.band(series["name"], series["x"], series["lower"], series["upper"], colour)
    elif style == "bars":
        trace = charts.bars(*data)
    elif style in ("points", "supports", "hover"):
        shape = ("triangle-up", 12) if style == "supports" else ("circle", 7)
        trace = charts.points(*data, *shape, opacity=int(style != "hover"))
    elif style == "text":
        trace = charts.points(
            *data,
            mode="text",
            cliponaxis=False,
            textposition="top center",
            textfont={"color": colour, "size": 10},
        )
    else:
        trace = charts.line(*data, "dash" if style == "dashed" else "solid")
        trace["line"]["width"] = 5 if style == "thick" else 1.8
    if style != "band" and series["lower"] is not None and series["upper"] is not None:
        above, below = (
            [
                None if None in pair else abs(pair[0] - pair[1])
                for pair in zip(series[end], series["y"], strict=True)
            ]
            for end in ("upper", "lower")
        )
        trace["error_y"] = {
            "array": above,
            "arrayminus": below,
            "color": charts.INK,
            "thickness": 1,
            "width": 2,
        }
    if series["labels"]:
        trace |= {"text": [escape(each, quote=False) for each in series["labels"]], "hoverinfo": "text"}
        trace.setdefault("textposition", "none" if style == "bars" else "top center")
    return trace | {"showlegend": bool(series["name"])}

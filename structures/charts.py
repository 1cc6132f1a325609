"""A sheet's plots for the page, as Plotly figures."""

from html import escape

from core.web import charts
from structures.engine.documents import Document

COLOURS = {
    "accent": charts.ACCENT,
    "second": charts.PLANNED,
    "third": "#d9821b",
    "alarm": charts.CONDITION["poor"],
    "ink": charts.INK,
    "faint": "#a9b4c0",
}


def figure(plot: Document) -> Document:
    """Convert a stored `structures.engine.sheet.Plot`."""

    def axis(name: str) -> Document:
        scale: Document = {"tickformat": "", "exponentformat": "none"}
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


def _trace(series: Document) -> charts.Trace:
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
        font = {"color": colour, "size": 10}
        trace = charts.points(*data, mode="text", cliponaxis=False, textposition="top center", textfont=font)
    else:
        trace = charts.line(*data, "dash" if style == "dashed" else "solid")
        trace["line"]["width"] = 5 if style == "thick" else 1.8
    if style != "band" and series["lower"] is not None and series["upper"] is not None:
        above, below = (_distances(series[end], series["y"]) for end in ("upper", "lower"))
        look = {"color": charts.INK, "thickness": 1, "width": 2}
        trace["error_y"] = {"array": above, "arrayminus": below} | look
    if series["labels"]:
        trace |= {"text": [escape(each, quote=False) for each in series["labels"]], "hoverinfo": "text"}
        trace.setdefault("textposition", "none" if style == "bars" else "top center")
    return trace | {"showlegend": bool(series["name"])}


def _distances(ends: list[float | None], values: list[float | None]) -> list[float | None]:
    return [None if a is None or b is None else abs(a - b) for a, b in zip(ends, values, strict=True)]

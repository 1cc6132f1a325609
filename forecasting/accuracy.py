"""A backtest as the tables and charts of the accuracy page."""

from typing import Any

from core import charts
from forecasting.models import Run
from forecasting.models.runs import MODEL_NAMES

COLOURS = dict(zip(MODEL_NAMES, [charts.INK, *charts.PALETTE], strict=False))
FIGURES = {"crps": "CRPS", "mae": "Mean error", "cover90": "Band coverage"}


def tests_of(run: Run) -> list[dict[str, Any]]:
    parts: list[tuple[Any, ...]] = [(str(fit.scale), fit.choice, fit.backtest) for fit in run.fits.all()]
    parts.append(("Elements' health index", run.elements.get("choice", ""), run.elements.get("backtest")))
    return [_presented(*part) for part in parts if part[-1]]


def _presented(title: str, choice: str, backtest: dict[str, Any]) -> dict[str, Any]:
    models = {name: backtest["models"][name] for name in MODEL_NAMES if name in backtest["models"]}
    shown: dict[str, Any] = {"title": title, "choice": choice, "backtest": backtest}
    if not models:
        return shown
    markov = models["markov"]["overall"]["crps"]
    components = [row["component"] for row in models["best"]["by_component"]]
    return shown | {
        "overall": [
            model["overall"]
            | {"name": MODEL_NAMES[name], "against_markov": _change(model["overall"]["crps"], markov)}
            for name, model in models.items()
        ],
        "bpm_effect": _change(models["tdnn"]["overall"]["crps"], models["tdnn_no_bpm"]["overall"]["crps"]),
        "components": [
            (component, [(MODEL_NAMES[name], model["by_component"][index]) for name, model in models.items()])
            for index, component in enumerate(components)
        ],
        "by_horizon": {figure: _by_horizon(models, figure) for figure in FIGURES},
        "poor": _by_horizon(models, "poor_pct"),
        "calibration": _calibration(models),
    }


def _change(value: float, reference: float) -> str:
    return f"{value / reference - 1:+.1%}".replace("-", "−") if reference and value != reference else "–"


def _by_horizon(models: dict[str, Any], figure: str) -> dict[str, Any]:
    def column(model: dict[str, Any], name: str) -> list[float]:
        return [row[name] for row in model["by_horizon"]]

    traces = [
        charts.line(
            MODEL_NAMES[name],
            column(model, "horizon"),
            column(model, figure),
            COLOURS[name],
            mode="lines+markers",
        )
        for name, model in models.items()
    ]
    axis: dict[str, Any] = {"hoverformat": ".3f"}
    if figure == "cover90":
        axis = {"tickformat": ".0%", "rangemode": "normal"}
    elif figure == "poor_pct":
        best, axis = models["best"], charts.PERCENT
        traces.append(
            charts.points(
                "Observed",
                column(best, "horizon"),
                column(best, "poor_pct_true"),
                charts.CONDITION["poor"],
                "x",
                11,
            )
        )
    return charts.figure(traces, x={"title": {"text": "Years after the last inspection"}, "dtick": 1}, y=axis)


def _calibration(models: dict[str, Any]) -> dict[str, Any]:
    traces = [charts.line("Perfect", [0, 1], [0, 1], charts.MUTED, "dot", hoverinfo="skip")]
    for name, model in models.items():
        predicted, observed, cases = (
            [row[key] for row in model["calibration"]] for key in ("predicted", "observed", "cases")
        )
        hover: dict[str, Any] = {"text": cases, "hovertemplate": "Said %{x}, saw %{y} in %{text} cases"}
        traces.append(
            charts.line(MODEL_NAMES[name], predicted, observed, COLOURS[name], mode="lines+markers", **hover)
        )
    titles = {
        axis: {"title": {"text": text}, "tickformat": ".0%"}
        for axis, text in [("x", "Forecast chance of poor"), ("y", "Share that was poor")]
    }
    return charts.figure(traces, x=titles["x"], y=titles["y"], hovermode="closest")

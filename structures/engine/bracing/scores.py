"""How close the network comes to the finite-element model, and the sheet that shows it."""

import numpy as np

from structures.engine.bracing.model import Forces
from structures.engine.bracing.options import section_name
from structures.engine.bracing.pair import KN, KNM
from structures.engine.bracing.surrogate import Surrogate, range_label
from structures.engine.documents import Document
from structures.engine.quantities import FORCE, MOMENT, Quantity
from structures.engine.sheet import Block, KeyFigure, Plot, Series, Sheet, Table
from structures.engine.wording import sig_figs

NAMES = dict(zip(Forces._fields, ("Greatest brace moment", "Least brace moment", "Brace force"), strict=True))
UNITS = (MOMENT, KNM), (MOMENT, KNM), (FORCE, KN)
"""The quantity of each of the three forces, and its metric unit in newtons and millimeters."""
POINTS_DRAWN = 500
OWN_MODEL = (
    "The network's scores are against Spankeep's own finite-element model, on simulated cases, not against "
    "tests of real girders."
)

Scores = dict[str, dict[str, float]]


def score(predicted: np.ndarray, computed: np.ndarray, units: np.ndarray) -> Scores:
    """Score the three forces. The largest girders rule `r2`; `r2_of_ratio` is that of force over `units`,
    in which all count alike. Errors are shares of the computed force."""
    errors = predicted / computed - 1
    columns = {
        "r2": _r2(predicted, computed),
        "r2_of_ratio": _r2(predicted / units, computed / units),
        "mean_error": np.abs(errors).mean(axis=0),
        "error_95": np.quantile(np.abs(errors), 0.95, axis=0),
        "worst_under": np.maximum(-errors.min(axis=0), 0),
        "worst_over": np.maximum(errors.max(axis=0), 0),
    }
    return {
        name: {key: round(float(values[index]), 6) for key, values in columns.items()}
        for index, name in enumerate(NAMES)
    }


def worst(scores: Scores, key: str) -> float:
    return max(each[key] for each in scores.values())


def training_sheet(network: Surrogate, predicted: np.ndarray, computed: np.ndarray) -> Sheet:
    """Return a training's sheet. `predicted` and `computed` are the held-out cases' forces."""
    scores = network.scores
    held_out, size, counts = scores["held_out"], scores["network"], scores["cases"]
    blocks: list[Block] = [_scores_table("Held-out cases", held_out)]
    if "left_out" in scores:
        blocks += [_scores_table("Sections left out of training", scores["left_out"]), _by_section(scores)]
    if "comparison" in scores:
        blocks.append(_comparison(scores))
    blocks += [
        _errors_plot(name, unit, predicted[:POINTS_DRAWN, index], computed[:POINTS_DRAWN, index])
        for index, (name, unit) in enumerate(zip(NAMES.values(), UNITS, strict=True))
    ]
    ranges = [
        [range_label(name).capitalize(), *(sig_figs(end, 3) for end in ends)]
        for name, ends in network.ranges.items()
    ]
    blocks.append(Table("Trained range", ["", "Least", "Most"], ranges))
    return Sheet(
        f"On {counts['held_out']:,} held-out cases the network is on average within "
        f"{worst(held_out, 'mean_error'):.1%} of the finite-element model for each of the three forces.",
        [
            *(KeyFigure(f"R², {name.lower()}", f"{held_out[key]['r2']:.4f}") for key, name in NAMES.items()),
            KeyFigure(
                "Worst under-prediction", f"{worst(held_out, 'worst_under'):.1%}", "of any held-out force"
            ),
        ],
        blocks=blocks,
        method=[
            f"The network has {size['layers']} hidden layers of {size['neurons']} ReLU neurons. Adam fitted "
            f"it for {size['epochs']} epochs to {counts['training']:,} cases, with seed "
            f"{scores['options']['seed']}.",
            "It sees ratios without units that closed forms give from the study's inputs, and learns the "
            "logarithm of each force over the girder's moment.",
            "The held-out cases played no part in fitting it or in choosing its size.",
            OWN_MODEL,
        ],
    )


def _r2(predicted: np.ndarray, computed: np.ndarray) -> np.ndarray:
    return 1 - np.square(predicted - computed).mean(axis=0) / computed.var(axis=0)


def _scores_table(title: str, scores: Scores) -> Table:
    errors = "mean_error", "error_95", "worst_under", "worst_over"
    rows = [
        [NAMES[key], f"{each['r2']:.4f}", f"{each['r2_of_ratio']:.4f}", *(f"{each[e]:.1%}" for e in errors)]
        for key, each in scores.items()
    ]
    headings = ["", "R²", "R² of the ratio", "Mean error", "95% within", "Worst under", "Worst over"]
    note = "The largest girders rule R². In that of the ratio to the girder's moment, all count alike."
    return Table(title, headings, rows, note, wide=True)


def _by_section(scores: Document) -> Table:
    return Table(
        "Each section, when left out",
        ["Section", "R², greatest", "R², least", "R², force", "Worst under"],
        [
            [
                section_name(name),
                *(f"{each[key]['r2']:.4f}" for key in NAMES),
                f"{worst(each, 'worst_under'):.1%}",
            ]
            for name, each in scores["left_out_by_section"].items()
        ],
        "Three are left out at a time, those of like proportions together.",
    )


def _comparison(scores: Document) -> Table:
    chosen = scores["network"]
    rows = []
    for each in scores["comparison"]:
        size = f"{each['layers']} × {each['neurons']}{' (chosen)' if chosen.items() <= each.items() else ''}"
        fits = [f"{each['r2'][key]:.4f}" for key in NAMES]
        rows.append([size, str(each["epochs"]), *fits, f"{each['error']:.2%}"])
    headings = ["Layers × neurons", "Epochs", "R², greatest", "R², least", "R², force", "RMS error"]
    note = f"On {scores['cases']['validation']:,} validation cases. The least relative error decides."
    return Table("Depths, widths and epochs", headings, rows, note)


def _errors_plot(
    name: str, unit: tuple[Quantity, float], predicted: np.ndarray, computed: np.ndarray
) -> Plot:
    quantity, size = unit
    errors = Series(
        "", quantity.convert(computed / size), np.round(100 * (predicted / computed - 1), 2), "points"
    )
    note = f"{len(computed):,} of the held-out cases. Below zero, the network is unsafe."
    return Plot(
        name, [errors], quantity.label("Finite-element model"), "Network's error (%)", note, log_x=True
    )

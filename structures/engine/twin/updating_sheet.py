"""The sheet of a twin after new readings."""

from collections import Counter
from typing import Any

import numpy as np

from structures.engine.sheet import Block, Figure, Plot, Series, Sheet, Style, Table, figure, listed
from structures.engine.twin import components
from structures.engine.twin.course import Set
from structures.engine.twin.fitting import MODEL_ERROR
from structures.engine.twin.storage import Twin
from structures.engine.twin.wording import (
    CLASSIFIERS,
    NO_BASELINE,
    TONES,
    look_alikes,
    named,
    percent,
)

SETS_DRAWN = 300
SETS_LISTED = 50
USUAL_LOAD = 0.1
STYLES: list[Style] = ["line", "dashed", "thick"]


def losses_in_words(twin: Twin, losses: dict[int, float]) -> str:
    """For losses by index among the varied components."""
    parts = [
        f"{percent(loss)} in {_placed(twin, twin.varied[index] + 1)}"
        for index, loss in sorted(losses.items(), key=lambda each: -each[1])
    ]
    return f"a stiffness loss of about {listed(parts, most=3)}"


def explained(twin: Twin, given: Set) -> str:
    """A set that was not classified, in sentences."""
    suspects = listed([_placed(twin, each) for each in given["suspects"]], "or", 3)
    if given["status"] == "sensor fault":
        also = (
            f" If the sensor proves sound, inspect {suspects}: a loss there reads the same."
            if suspects
            else ""
        )
        return f"Sensor {given['sensors'][0]} looks faulty. {given['reason']}{also}"
    if given["status"] == "unusable":
        return f"The readings cannot be used. {given['reason']}"
    text = f"The readings point to unknown damage. {given['reason']}"
    text += f" A loss in {suspects} would explain them." if suspects else ""
    return text + (f" Check sensor {listed(given['sensors'], 'or')} too." if given["sensors"] else "")


def _placed(twin: Twin, number: int) -> str:
    return f"component {number} ({components.place(twin.model, twin.owners, number - 1)})"


def updating_sheet(twin: Twin, result: dict[str, Any], past: list[Set]) -> Sheet:
    sets, every = result["sets"], past + result["sets"]
    latest, state = sets[-1], [each["loss"] for each in result["state"]]
    lost = {index: loss for index, loss in enumerate(state) if loss}
    basis = next((each for each in reversed(every) if each["status"] == "classified"), None)
    if latest["status"] != "classified":
        headline = explained(twin, latest)
    elif lost:
        headline = f"The twin shows {losses_in_words(twin, lost)}."
    elif any(latest["fitted"]):
        headline = f"The twin shows a slight loss, below its first level of {percent(twin.levels[1])}."
    elif seen := [each + 1 for each, loss in zip(twin.varied, latest["losses"], strict=True) if loss == 0]:
        headline = f"No loss is detectable in {named(seen)}."
    else:
        headline = "These readings cannot see any of the varied components."
    flagged = sum(each["status"] != "classified" for each in sets)
    figures = [
        Figure("Latest readings", latest["status"].capitalize(), latest["label"]),
        Figure(
            "Largest loss",
            percent(max(lost.values(), default=0) if basis else None),
            f"As of {basis['label']}" if basis else "No readings have been classified",
        ),
        Figure("Sets of readings", f"{len(sets):,}", f"{flagged:,} flagged; {len(past):,} before these"),
    ]
    suspects = [each - 1 for each in latest["suspects"]]
    marked = (suspects, "Suspected") if suspects else ([twin.varied[each] for each in lost], "Loss found")
    blocks: list[Block] = [components.numbered(twin.model, twin.owners, *marked)]
    if basis:
        blocks += [_state(twin, result, basis), _course(twin, every)]
    blocks += [_misfits(every), *(_responses(result["responses"]) if basis else []), _sets(twin, sets)]
    alike = [look_alikes(each["component"], each["alike"]) for each in result["state"] if each["alike"]]
    return Sheet(headline, figures, _warnings(twin, sets, basis) + alike, blocks, _method(twin))


def _warnings(twin: Twin, sets: list[Set], basis: Set | None) -> list[str]:
    latest, found = sets[-1], [] if twin.has_baseline else [NO_BASELINE]
    if basis and basis is not latest:
        found.append(f"Flagged readings are not classified. The state below is that of {basis['label']}.")
    flags = Counter(explained(twin, each) for each in sets[:-1] if each["status"] != "classified")
    found += [f"In {count:,} of the sets before the latest: {text}" for text, count in flags.most_common(3)]
    if latest["missing"]:
        found.append(f"Readings are missing from {listed(latest['missing'])}.")
    if latest["status"] != "classified":
        return found
    entries = list(zip(twin.varied, latest["losses"], latest["fitted"], latest["lowest"], strict=True))
    if unseen := [each + 1 for each, loss, _, _ in entries if loss is None]:
        found.append(f"These readings cannot see {named(unseen)}. Any loss shown there is from earlier ones.")
    if slight := [each + 1 for each, loss, fitted, _ in entries if fitted and not loss]:
        found.append(f"There is a loss below the first level in {named(slight)}: see the best fit.")
    if open_ := [each + 1 for each, loss, _, lowest in entries if loss and not lowest]:
        found.append(
            f"The loss shown in {named(open_)} may be smaller, or lie in a component that reads alike."
        )
    loads = [each for each in latest["loads"] if each is not None]
    if loads and min(loads) > 1 + USUAL_LOAD:
        found.append(
            f"All readings are at least {min(loads) - 1:.0%} larger than when intact. That was taken "
            "as load or temperature. If neither has changed, the whole structure has lost stiffness."
        )
    return found


def _state(twin: Twin, result: dict[str, Any], basis: Set) -> Table:
    rows = [
        [
            str(each["component"]),
            each["place"],
            "not seen" if each["loss"] is None else percent(each["loss"]),
            " to ".join(dict.fromkeys(percent(basis[end][index]) for end in ("lowest", "highest"))),
            *(percent(basis[name][index]) for name in ("trees", "linear", "fitted")),
        ]
        for index, each in enumerate(result["state"])
    ]
    headings = ["Component", "Place", "Loss", "Levels that fit", "Trees", "Linear model", "Best fit"]
    note = (
        f"The loss is the answer of {CLASSIFIERS[twin.better]}, which did better on validation states, held "
        "to the levels that fit. It is 0 unless the readings need it."
    )
    return Table(f"State as of {basis['label']}", headings, rows, note, words=2, wide=True)


def _drawn(every: list[Set]) -> tuple[list[Set], np.ndarray, list[str]]:
    sets = every[-SETS_DRAWN:]
    return sets, np.arange(len(every))[-SETS_DRAWN:] + 1, [each["label"][:60] for each in sets]


def _course(twin: Twin, every: list[Set]) -> Plot:
    sets, x, labels = _drawn(every)
    losses = 100 * np.array([each["losses"] or [None] * len(twin.varied) for each in sets], float)
    series = []
    for index, component in enumerate(twin.varied):
        style, tone = STYLES[index // len(TONES)], TONES[index % len(TONES)]
        series.append(Series(f"Component {component + 1}", x, losses[:, index], style, tone))
        series.append(Series("", x, losses[:, index], "points", tone, labels=labels))
    return Plot("Loss over time", series, "Set of readings", "Stiffness loss (%)", "Flagged sets leave gaps.")


def _misfits(every: list[Set]) -> Plot:
    sets, x, labels = _drawn(every)
    ratios = np.array(
        [max(each["misfit"] / each["limit"], 0.01) if each["limit"] else np.nan for each in sets]
    )
    series = [Series("Limit", [x[0] - 0.5, x[-1] + 0.5], [1, 1], "dashed", "faint")]
    for status, tone in [("classified", TONES[0]), ("sensor fault", TONES[1]), ("unknown damage", None)]:
        if at := [index for index, each in enumerate(sets) if each["status"] == status]:
            texts = [labels[each] for each in at]
            series.append(
                Series(status.capitalize(), x[at], ratios[at], "points", tone or "alarm", labels=texts)
            )
    note = "Above 1, noise does not explain the difference between the readings and the model."
    return Plot("Misfit over time", series, "Set of readings", "Misfit over its limit", note, log_y=True)


def _responses(responses: dict[str, Any]) -> list[Block]:
    line = responses["line"]
    blocks: list[Block] = [
        Plot(
            f"{title} of girder {line['girder']} under {line['load_case']}",
            [
                Series("Intact", line["position_m"], line[f"intact_{name}"], "dashed", "faint"),
                Series("The twin's state", line["position_m"], line[name]),
            ],
            "Position (m)",
            axis,
            "Computed from the model, not measured.",
        )
        for name, title, axis in [
            ("deflection_mm", "Deflection", "Deflection (mm, positive down)"),
            ("strain_microstrain", "Soffit strain", "Strain (µε, tension positive)"),
        ]
        if name in line
    ]
    rows = [
        [
            each["load_case"],
            *(figure(each[name]) for name in ("girder", "position_m", "intact_mm", "deflection_mm")),
        ]
        for each in responses["largest"]
    ]
    headings = ["Load case", "Girder", "Position (m)", "Intact (mm)", "Now (mm)"]
    return [
        *blocks,
        Table("Largest deflections", headings, rows, "Computed at the model's nodes.", wide=True),
    ]


def _sets(twin: Twin, sets: list[Set]) -> Table:
    def row(given: Set) -> list[str]:
        losses = zip(twin.varied, given["losses"], strict=False)
        found = "; ".join(f"{percent(loss)} in {component + 1}" for component, loss in losses if loss)
        loads = [each for each in given["loads"] if each is not None]
        return [
            given["label"][:60],
            given["status"].capitalize(),
            given["reason"] or found or "No loss",
            f"{np.mean(loads):.2f}" if loads else "–",
            f"{figure(given['misfit'], 3)} of {figure(given['limit'], 3)}" if given["limit"] else "–",
        ]

    note = (
        "Load is the mean size of the loads against the intact test's, with any uniform change of stiffness."
    )
    note += f" These are the last {SETS_LISTED} sets." if sets[SETS_LISTED:] else ""
    rows = [row(each) for each in sets[-SETS_LISTED:]]
    return Table(
        "These readings", ["Set", "Verdict", "Found", "Load", "Misfit"], rows, note, words=3, wide=True
    )


def _method(twin: Twin) -> list[str]:
    return [
        "Each set is first fitted by the condensed model, with any losses in the varied components"
        + (", and any size of load." if twin.sensing.scaled.size else ", under loads taken as exact."),
        f"The misfit is χ², for the twin's noise and an error of {MODEL_ERROR:.0%} in each predicted change. "
        "Noise alone passes its limit, or shows a loss, in about one update in a thousand.",
        "A set past the limit is a sensor fault if leaving out one sensor explains it, and no other sensor "
        "or component does so better. Otherwise it is unknown damage, as is a loss beyond the highest level.",
        "Other sets go to the trees and the linear model. The fitted model stands in for missing readings.",
        "A loss is spread evenly over its component. A short crack is a larger loss over a shorter length.",
    ]

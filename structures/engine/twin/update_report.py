"""The sheet of a twin after new readings."""

from collections import Counter
from typing import Literal

import numpy as np

from structures.engine.documents import Document
from structures.engine.quantities import LENGTH, SMALL_LENGTH, STRAIN
from structures.engine.sheet import TONES, Block, KeyFigure, Plot, Series, Sheet, Table
from structures.engine.twin import components
from structures.engine.twin.fitter import MODEL_ERROR
from structures.engine.twin.history import ReadingSet
from structures.engine.twin.labels import CLASSIFIERS, NO_BASELINE, alike_warning, name_components, percent
from structures.engine.twin.storage import Twin
from structures.engine.wording import join_names, sig_figs

SETS_DRAWN = 300
SETS_LISTED = 50
USUAL_LOAD = 0.1
STYLES: list[Literal["line", "dashed", "thick"]] = ["line", "dashed", "thick"]


def describe_losses(twin: Twin, losses: dict[int, float]) -> str:
    """Put into words the losses, which are keyed by index among the varied components."""
    parts = [
        f"{percent(loss)} in {_component_label(twin, twin.varied[index] + 1)}"
        for index, loss in sorted(losses.items(), key=lambda each: -each[1])
    ]
    return f"a stiffness loss of about {join_names(parts, most=3)}"


def explain(twin: Twin, given: ReadingSet) -> str:
    """Explain in sentences a set that was not classified."""
    suspects = join_names([_component_label(twin, each) for each in given["suspects"]], "or", 3)
    if given["status"] == "sensor fault":
        advice = f" If the sensor proves sound, inspect {suspects}: a loss there reads the same."
        also = advice if suspects else ""
        return f"Sensor {given['sensors'][0]} looks faulty. {given['reason']}{also}"
    if given["status"] == "unusable":
        return f"The readings cannot be used. {given['reason']}"
    text = f"The readings point to unknown damage. {given['reason']}"
    text += f" A loss in {suspects} would explain them." if suspects else ""
    return text + (f" Check sensor {join_names(given['sensors'], 'or')} too." if given["sensors"] else "")


def _component_label(twin: Twin, number: int) -> str:
    return f"component {number} ({components.place(twin.model, twin.owners, number - 1)})"


def update_sheet(twin: Twin, result: Document, past: list[ReadingSet]) -> Sheet:
    sets, every = result["sets"], past + result["sets"]
    latest, state = sets[-1], [each["loss"] for each in result["state"]]
    lost = {index: loss for index, loss in enumerate(state) if loss}
    basis = next((each for each in reversed(every) if each["status"] == "classified"), None)
    if latest["status"] != "classified":
        headline = explain(twin, latest)
    elif lost:
        headline = f"The twin shows {describe_losses(twin, lost)}."
    elif any(latest["fitted"]):
        headline = f"The twin shows a slight loss, below its first level of {percent(twin.levels[1])}."
    elif seen := [each + 1 for each, loss in zip(twin.varied, latest["losses"], strict=True) if loss == 0]:
        headline = f"No loss is detectable in {name_components(seen)}."
    else:
        headline = "These readings cannot see any of the varied components."
    flagged = sum(each["status"] != "classified" for each in sets)
    as_of = f"As of {basis['label']}" if basis else "No readings have been classified"
    figures = [
        KeyFigure("Latest readings", latest["status"].capitalize(), latest["label"]),
        KeyFigure("Largest loss", percent(max(lost.values(), default=0) if basis else None), as_of),
        KeyFigure("Sets of readings", f"{len(sets):,}", f"{flagged:,} flagged; {len(past):,} before these"),
    ]
    suspects = [each - 1 for each in latest["suspects"]]
    marked = (suspects, "Suspected") if suspects else ([twin.varied[each] for each in lost], "Loss found")
    blocks: list[Block] = [components.numbered(twin.model, twin.owners, *marked)]
    if basis:
        blocks += [_state(twin, result, basis), _history_plot(twin, every)]
    blocks += [_misfits(every), *(_responses(result["responses"]) if basis else []), _sets(twin, sets)]
    alike = [alike_warning(each["component"], each["alike"]) for each in result["state"] if each["alike"]]
    return Sheet(headline, figures, _warnings(twin, sets, basis) + alike, blocks, _method(twin))


def _warnings(twin: Twin, sets: list[ReadingSet], basis: ReadingSet | None) -> list[str]:
    latest, found = sets[-1], [] if twin.has_baseline else [NO_BASELINE]
    if basis and basis is not latest:
        found.append(f"Flagged readings are not classified. The state below is that of {basis['label']}.")
    flags = Counter(explain(twin, each) for each in sets[:-1] if each["status"] != "classified")
    found += [f"In {count:,} of the sets before the latest: {text}" for text, count in flags.most_common(3)]
    if latest["missing"]:
        found.append(f"Readings are missing from {join_names(latest['missing'])}.")
    if latest["status"] != "classified":
        return found
    entries = list(zip(twin.varied, latest["losses"], latest["fitted"], latest["lowest"], strict=True))
    if unseen := [each + 1 for each, loss, _, _ in entries if loss is None]:
        found.append(
            f"These readings cannot see {name_components(unseen)}. Any loss shown there is from earlier ones."
        )
    if slight := [each + 1 for each, loss, fitted, _ in entries if fitted and not loss]:
        found.append(f"There is a loss below the first level in {name_components(slight)}: see the best fit.")
    if open_ := [each + 1 for each, loss, _, lowest in entries if loss and not lowest]:
        doubtful = name_components(open_)
        found.append(f"The loss shown in {doubtful} may be smaller, or lie in a component that reads alike.")
    loads = [each for each in latest["loads"] if each is not None]
    if loads and min(loads) > 1 + USUAL_LOAD:
        found.append(
            f"All readings are at least {min(loads) - 1:.0%} larger than when intact. That was taken "
            "as load or temperature. If neither has changed, the whole structure has lost stiffness."
        )
    return found


def _state(twin: Twin, result: Document, basis: ReadingSet) -> Table:
    rows = []
    for index, each in enumerate(result["state"]):
        loss = "not seen" if each["loss"] is None else percent(each["loss"])
        levels = " to ".join(dict.fromkeys(percent(basis[end][index]) for end in ("lowest", "highest")))
        answers = [percent(basis[name][index]) for name in ("trees", "linear", "fitted")]
        rows.append([str(each["component"]), each["place"], loss, levels, *answers])
    headings = ["Component", "Place", "Loss", "Levels that fit", "Trees", "Linear model", "Best fit"]
    note = (
        f"The loss is the answer of {CLASSIFIERS[twin.better]}, which did better on validation states, held "
        "to the levels that fit. It is 0 unless the readings need it."
    )
    return Table(f"State as of {basis['label']}", headings, rows, note, words=2, wide=True)


def _drawn(every: list[ReadingSet]) -> tuple[list[ReadingSet], np.ndarray, list[str]]:
    sets = every[-SETS_DRAWN:]
    return sets, np.arange(len(every))[-SETS_DRAWN:] + 1, [each["label"][:60] for each in sets]


def _history_plot(twin: Twin, every: list[ReadingSet]) -> Plot:
    sets, x, labels = _drawn(every)
    losses = 100 * np.array([each["losses"] or [None] * len(twin.varied) for each in sets], float)
    series = []
    for index, component in enumerate(twin.varied):
        style, tone = STYLES[index // len(TONES)], TONES[index % len(TONES)]
        series.append(Series(f"Component {component + 1}", x, losses[:, index], style, tone))
        series.append(Series("", x, losses[:, index], "points", tone, labels=labels))
    return Plot("Loss over time", series, "Set of readings", "Stiffness loss (%)", "Flagged sets leave gaps.")


def _misfits(every: list[ReadingSet]) -> Plot:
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


def _responses(responses: Document) -> list[Block]:
    line = responses["line"]
    blocks: list[Block] = []
    for name, quantity, what, axis in [
        ("deflection_mm", SMALL_LENGTH, "Deflection", f"Deflection ({SMALL_LENGTH.symbol}, positive down)"),
        ("strain_microstrain", STRAIN, "Soffit strain", "Strain (µε, tension positive)"),
    ]:
        if name in line:
            intact = Series("Intact", line["position_m"], line[f"intact_{name}"], "dashed", "faint")
            now = Series("The twin's state", line["position_m"], line[name])
            series = [each.converted(LENGTH, quantity) for each in (intact, now)]
            title = f"{what} of girder {line['girder']} under {line['load_case']}"
            note = "Computed from the model, not measured."
            blocks.append(Plot(title, series, LENGTH.label("Position"), axis, note))
    rows = [
        [
            each["load_case"],
            str(each["girder"]),
            LENGTH.number(each["position_m"]),
            SMALL_LENGTH.number(each["intact_mm"]),
            SMALL_LENGTH.number(each["deflection_mm"]),
        ]
        for each in responses["largest"]
    ]
    headings = ["Load case", "Girder", LENGTH.label("Position"), *map(SMALL_LENGTH.label, ["Intact", "Now"])]
    return [
        *blocks,
        Table("Largest deflections", headings, rows, "Computed at the model's nodes.", wide=True),
    ]


def _sets(twin: Twin, sets: list[ReadingSet]) -> Table:
    def row(given: ReadingSet) -> list[str]:
        losses = zip(twin.varied, given["losses"], strict=False)
        found = "; ".join(f"{percent(loss)} in {component + 1}" for component, loss in losses if loss)
        loads = [each for each in given["loads"] if each is not None]
        return [
            given["label"][:60],
            given["status"].capitalize(),
            given["reason"] or found or "No loss",
            f"{np.mean(loads):.2f}" if loads else "–",
            f"{sig_figs(given['misfit'], 3)} of {sig_figs(given['limit'], 3)}" if given["limit"] else "–",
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

"""The sheet of a newly built twin."""

import numpy as np

from structures.engine.documents import Document
from structures.engine.sheet import Block, KeyFigure, Sheet, Table, Tree
from structures.engine.twin import components, optimal_trees, sensor_model, tree_trainer, trees
from structures.engine.twin.labels import CLASSIFIERS, NO_BASELINE, alike_warning, name_components, percent
from structures.engine.twin.options import TwinOptions
from structures.engine.twin.storage import Twin
from structures.engine.twin.tree_trainer import Candidate, TrainedTrees
from structures.engine.wording import join_names

SCORES = {
    "tree": "Tuned tree",
    "cart": "CART, as deep",
    "exact_tree": "Exact tree",
    "cart_as_exact": "CART, as deep as that",
    "forest": "Random forest",
    "linear": "Linear model",
    "chance": "Chance",
}
ALLOWED = {
    "load and temperature": "The size of each load, a uniform change of stiffness and a strain common to all "
    "gauges are found from each set of readings and taken out.",
    "load": "The size of each load and a uniform change of stiffness are found from each set of readings and "
    "taken out. Strains must be free of temperature.",
    "nothing": "Loads are taken as exactly known, and readings as free of temperature.",
}


def build_sheet(
    twin: Twin, options: TwinOptions, result: Document, trained: list[TrainedTrees], warnings: list[str]
) -> Sheet:
    scores, varied = result["accuracy"], result["varied"]
    best = scores["tree" if twin.better == "trees" else "linear"]
    followed = name_components([each["component"] for each in varied])
    headline = (
        f"The twin follows {followed} of {result['components']}. On simulated states that it never saw, it "
        f"names the right level of loss {best:.0%} of the time, by {CLASSIFIERS[twin.better]}."
    )
    figures = [
        KeyFigure("Tuned trees", f"{scores['tree']:.1%}", f"CART of equal depth: {scores['cart']:.1%}"),
        KeyFigure("Linear model", f"{scores['linear']:.1%}", f"Chance: {scores['chance']:.0%}"),
        KeyFigure(
            "Library", f"{options.states:,} states", f"{options.copies} noisy copies of each, simulated"
        ),
        KeyFigure("Levels of loss", f"{len(twin.levels)}", ", ".join(map(percent, twin.levels))),
    ]
    drawing = components.numbered(twin.model, twin.owners, twin.varied, "Varied")
    blocks: list[Block] = [drawing, _seen(twin, result), _accuracy(result), _tuning(trained)]
    readings = sensor_model.names(twin.model, twin.sensing.used)
    sizes = sensor_model.unit_sizes(twin.model, twin.sensing.used)
    levels = [f"Loss of {percent(each)}" if each else "No loss" for each in twin.levels]
    for entry, each in zip(varied, trained, strict=True):
        shown = {"tuned tree": each.chosen} | (
            {} if each.chosen == each.exact else {"exact tree": each.exact}
        )
        for kind, candidate in shown.items():
            title = f"Component {entry['component']} ({entry['place']}): {kind}"
            root = trees.to_branch(trees.normalise(trees.in_units(candidate.tree, sizes)), readings, levels)
            blocks.append(
                Tree(title, root, _optimality_note(candidate), wide=trees.terms(candidate.tree) > 1)
            )
    return Sheet(
        headline, figures, warnings + _warnings(twin, result), blocks, _method(twin, options, result)
    )


def _warnings(twin: Twin, result: Document) -> list[str]:
    found = [] if twin.has_baseline else [NO_BASELINE]
    top, varied = twin.levels[-1], result["varied"]
    if unseen := [each["component"] for each in varied if each["smallest_loss"] > top]:
        found.append(f"One test may miss even a loss of {percent(top)} in {name_components(unseen)}.")
    found += [alike_warning(each["component"], each["alike"]) for each in varied if each["alike"]]
    if result["rank"] < len(varied):
        found.append(
            f"The sensors resolve only {result['rank']} independent patterns of loss in {len(varied)} varied "
            "components. Where several states fit, the twin shows the one with the fewest losses."
        )
    return found


def _seen(twin: Twin, result: Document) -> Table:
    rows = []
    for each in result["varied"]:
        smallest = percent(each["smallest_loss"], 2) if each["smallest_loss"] < 0.95 else "not seen"
        rows.append([str(each["component"]), each["place"], join_names(each["alike"]) or "none", smallest])
    note = "The smallest loss is one that nine tests in ten would show, if it were the only one."
    if unseen := result["unseen_components"]:
        note += f" Even a loss of {percent(twin.levels[-1])} may go unnoticed in {name_components(unseen)}."
    headings = ["Component", "Place", "Cannot be told from", "Smallest loss seen"]
    return Table("What the sensors see", headings, rows, note, words=3, wide=True)


def _accuracy(result: Document) -> Table:
    scored = [(str(each["component"]), each["accuracy"]) for each in result["varied"]]
    rows = [
        [name, *(f"{scores[each]:.1%}" for each in SCORES)]
        for name, scores in [*scored, ("All", result["accuracy"])]
    ]
    validation = result["validation_accuracy"]
    note = (
        f"The share of right levels in {result['states']['test']:,} simulated states, kept out of training "
        f"and tuning. On validation states the trees scored {validation['trees']:.1%} and the linear model "
        f"{validation['linear']:.1%}, so the twin's state comes from {CLASSIFIERS[result['classifier']]}."
    )
    return Table("Accuracy on unseen states", ["Component", *SCORES.values()], rows, note, wide=True)


def _tuning(trained: list[TrainedTrees]) -> Table:
    depths, terms = (sorted(set(each)) for each in zip(*trained[0].tuning, strict=True))
    rows = [
        [str(depth), *(f"{np.mean([each.tuning[depth, count] for each in trained]):.1%}" for count in terms)]
        for depth in depths
    ]
    headings = ["Depth", *(f"{count} reading{'s' * (count > 1)}" for count in terms)]
    note = (
        "Accuracy on validation states, by the limits on depth and on readings in a question: the mean over "
        "the components, at the better leaf size. A larger tree must gain enough to pay for its size."
    )
    return Table("Tuning", headings, rows, note, wide=True)


def _optimality_note(candidate: Candidate) -> str:
    reading = "A sensor's name stands for its change from intact."
    if candidate.proved:
        return (
            f"Proved optimal by pycontree among trees of depth {trees.depth(candidate.tree)} with one "
            f"reading to a question, for its training sample, readings and thresholds. {reading}"
        )
    if not candidate.leaf:
        return f"Not proved optimal: pycontree ran out of time. {reading}"
    return (
        f"From a local search, not proved optimal. Each leaf holds at least {percent(candidate.leaf)} of the "
        f"training rows. {reading}"
    )


def _method(twin: Twin, options: TwinOptions, result: Document) -> list[str]:
    states, condensation = result["states"], result["condensation"]
    crowded = len(twin.levels) ** len(twin.varied) < options.states
    varied = (
        "were chosen by the user"
        if options.varied.strip(",; ")
        else "are those of the girders that the sensors see best"
    )
    spread = " The levels have fewer combinations than that, so losses were spread around them."
    baseline = " Readings are judged by their change from the intact ones, whose noise is added."
    return [
        f"A loss lowers the stiffness of a whole component evenly. The varied components {varied}.",
        f"Static condensation leaves {condensation['ports']:,} of {condensation['unknowns']:,} unknowns. "
        "In the states checked, its displacements differ from the full model's by "
        f"{condensation['difference']:.0e} of the largest.",
        f"The states come from a Latin hypercube (seed {options.seed}): {states['training']:,} for training, "
        f"{states['validation']:,} for tuning and {states['test']:,} for the test, each with all its copies."
        + (spread if crowded else ""),
        f"Noise is Gaussian and independent, at {options.noise_pct:g}% of a sensor's largest intact reading."
        + (baseline if twin.has_baseline else ""),
        ALLOWED[options.allow_for],
        "An exact tree has the fewest errors, with a small charge for each question, on up to "
        f"{optimal_trees.ROWS:,} training rows, the {optimal_trees.READINGS} most telling readings and a "
        f"grid of thresholds. It is at most {optimal_trees.DEPTH} deep.",
        "A tuned tree is the best on validation states among the exact trees and those of a local search "
        "over the whole tree, which varies depth, leaf size and the readings in a question.",
        f"CART and a forest of {tree_trainer.FOREST_TREES} trees learn from the same training states. The "
        "linear model is least squares on the sensitivity matrix, rounded to a level.",
    ]

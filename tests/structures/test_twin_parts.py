from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.errors import Refused
from structures.engine.girders.definition import GirderDefinition
from structures.engine.girders.model import GirderModel
from structures.engine.twin import components, library, observability, optimal_trees, tree_search, trees
from structures.engine.twin.condensation import CondensedModel
from structures.engine.twin.options import TwinOptions, check
from structures.engine.twin.trees import Leaf, Split

pytestmark = pytest.mark.usefixtures("metric_units")

BEAM = {
    "spans_m": [12, 8],
    "elements": [6, 4],
    "youngs_modulus_pa": 3.25e10,
    "density_kg_m3": 2500,
    "section": {"width_m": 0.8, "depth_m": 1.2},
    "sensors": [
        {"id": f"{kind}{x}", "kind": kind, "position_m": x}
        for kind, x in product(("strain", "deflection"), (1, 5.3, 15))
    ],
    "load_cases": [
        {"id": "axle", "loads": [{"position_m": 5, "force_n": 2e5}]},
        {"id": "lane", "loads": [{"from_m": 0, "to_m": 20, "force_n_m": 1e4}]},
    ],
}
CROSS = {"width_m": 0.3, "depth_m": 0.8}
GRILLAGE = {"girders": 3, "spacing_m": 2.5, "cross_beams": CROSS | {"positions_m": [0, 6, 12, 16]}}
SHAPES = [
    {},
    {"spans_m": [20], "elements": 10},
    {"supports": [{"position_m": 12, "kind": "spring", "stiffness_n_m": 1e8}]},
    {"supports": [{"position_m": 0, "kind": "fixed"}, {"position_m": 20, "kind": "free"}]},
    GRILLAGE,
    GRILLAGE | {"cross_beams": CROSS},
]


def model(**changes):
    return GirderModel(GirderDefinition.from_document(BEAM | changes))


def close(found, exact):
    return abs(found - exact).max() <= 1e-8 * abs(exact).max()


@settings(max_examples=25)
@given(st.sampled_from(SHAPES), st.sampled_from([1, 2, 3, 10]), st.integers(0, 1000))
def test_condensed_and_full_solutions_agree_before_and_after_a_swap(shape, pieces, seed):
    structure, random = model(**shape), np.random.default_rng(seed)
    owners = components.split(structure, pieces)
    count, factors = owners.max() + 1, random.uniform(0.5, 1.5, len(owners))
    varied = random.permutation(count)[: random.integers(1, 5)].tolist()
    losses, left = random.uniform(0, 0.9, len(varied)), np.ones(count)
    left[varied] -= losses
    first, changed, swapped = CondensedModel(structure, owners, varied, factors), factors.copy(), seed % count
    changed[owners == swapped] *= random.uniform(0.2, 2, np.sum(owners == swapped))
    second = first.with_component(swapped, changed[owners == swapped])
    for condensed, members in [(first, factors), (second, changed)]:
        assert close(condensed.displacements(losses), structure.displacements(members * left[owners]))
        assert close(condensed.readings(losses[None])[0], structure.readings(members * left[owners]))
    assert [each for each in range(count) if second.parts[each] is not first.parts[each]] == [swapped]
    assert (second.rest is first.rest) == (swapped in varied)


def test_sensitivities_are_the_slopes_of_the_readings():
    structure = model(**GRILLAGE)
    owners = components.split(structure, 2)
    factors = np.random.default_rng(0).uniform(0.5, 1.5, len(owners))
    for component, slopes in enumerate(observability.sensitivities(structure, owners, factors)):
        up, down = (structure.readings(factors / (1 + q * (owners == component))) for q in (1e-3, -1e-3))
        assert slopes == pytest.approx((up - down) / 2e-3, abs=1e-4)


def test_components_end_at_supports_and_are_numbered_on_the_drawing():
    structure = model(**GRILLAGE)
    owners = components.split(structure, 2)
    assert [components.place(structure, owners, each) for each in (1, 6, 19)] == [
        "girder 1, 6 to 12 m",
        "girder 2, 12 to 16 m",
        "cross beams of girders 2 and 3, at 16 m",
    ]
    series = components.plot(structure, 2, [1]).series
    assert series[-1].labels == [str(each) for each in range(1, 21)]
    marked = next(each.x for each in series if each.name == "Varied")
    assert (np.nanmin(marked), np.nanmax(marked)) == (6, 12)


def test_options_are_read_from_text():
    options = TwinOptions(varied="7; 3,12 – 14 3", levels="20%, 5 .5")
    assert options.chosen(20) == [2, 6, 11, 12, 13]
    assert options.losses().tolist() == [0, 0.005, 0.05, 0.2]


@settings(max_examples=60)
@given(st.text("0123456789-–,;. %e²x", max_size=12))
def test_any_text_is_read_or_refused(text):
    options = TwinOptions(varied=text, levels=text)
    for read, low, high in [(lambda: options.chosen(30), 0, 29), (options.losses, 0, 0.9)]:
        try:
            found = list(read())
        except Refused:
            continue
        assert found == sorted(set(found))
        assert all(low <= each <= high for each in found)


@pytest.mark.parametrize(
    ("changes", "options", "words"),
    [
        ({"sensors": []}, {}, "strain or deflection sensors"),
        ({"sensors": BEAM["sensors"][:1]}, {}, "One sensor"),
        ({"load_cases": []}, {}, "needs a load case"),
        ({}, {"varied": "3-10"}, "no component 10: they run from 1 to 9"),
        ({}, {"varied": "0"}, "no component 0"),
        ({}, {"varied": "three"}, "not a component's number"),
        (GRILLAGE, {"varied": "1-13"}, "At most 12"),
        ({}, {"levels": "0"}, "besides 0"),
        ({}, {"levels": "100"}, "to 90%"),
        ({}, {"levels": "-5"}, "not a percentage"),
        ({"sensors": [BEAM["sensors"][0] | {"id": at} for at in range(99)]}, {"copies": 200}, "fewer states"),
        (GRILLAGE | {"cross_beams": CROSS, "elements": 400}, {"pieces": 1, "varied": "1"}, "limit of 600"),
    ],
)
def test_what_cannot_be_built_is_refused_early(changes, options, words):
    with pytest.raises(Refused, match=words):
        check(model(**changes), TwinOptions(**options))


@pytest.mark.parametrize(("varied", "count"), [(6, 1200), (3, 125), (1, 100)])
def test_states_are_distinct_and_cover_the_levels_evenly(varied, count):
    levels = np.array([0, 0.1, 0.2, 0.3, 0.4])
    classes, losses = library.states(levels, varied, count, np.random.default_rng(0))
    assert len(np.unique(losses, axis=0)) == count
    assert abs(losses - levels[classes]).max() <= 0.025
    assert losses.min() >= 0
    for each in classes.T:
        assert np.bincount(each) == pytest.approx([count / 5] * 5, rel=0.05)
    assert np.concatenate(library.split(count)).tolist() == list(range(count))


@pytest.mark.parametrize("depth", [1, 2, 3])
def test_the_exact_tree_is_as_good_as_any_on_its_grid(depth):
    random = np.random.default_rng(depth)
    x = random.normal(size=(2, 300)) * 1e-9
    y = (x[0] * x[1] > 0) + (x[0] + random.normal(size=300) * 1e-9 > 0).astype(int)
    grid = {each: np.array([-0.7, 0, 0.8]) * 1e-9 for each in range(2)}

    def least(rows, depth):
        costs = [(rows.sum() - np.bincount(y[rows], minlength=1).max()) / len(y)]
        for asked in (x[each] <= cut for each in grid for cut in grid[each] if depth):
            costs.append(
                tree_search.QUESTION_COST + least(rows & asked, depth - 1) + least(rows & ~asked, depth - 1)
            )
        return min(costs)

    tree, proved = optimal_trees.optimal(x, y, grid, depth)
    found = 1 - trees.accuracy(tree, x, y) + tree_search.QUESTION_COST * len(trees.splits(tree))
    assert proved
    assert found == pytest.approx(least(np.ones(len(y), bool), depth))


def test_a_search_that_runs_out_of_time_is_not_called_a_proof(monkeypatch):
    monkeypatch.setattr(optimal_trees, "SECONDS", 0.001)
    random = np.random.default_rng(0)
    x, y = random.normal(size=(6, 2000)), random.integers(5, size=2000)
    assert not optimal_trees.optimal(x, y, optimal_trees.thresholds(x, y, Leaf(0)), 3)[1]


def test_the_search_mends_a_root_for_the_sake_of_the_whole_tree():
    x = np.random.default_rng(0).uniform(-1, 1, (4, 1000))
    y = (x[0] * x[1] > 0).astype(int)
    sides = [Split((1,), (1.0,), 0.3, Leaf(each), Leaf(1 - each)) for each in (1, 0)]
    found = tree_search.improve(Split((3,), (1.0,), 0.5, *sides), x, y, tree_search.TreeLimits(2, 1, 0.01))
    assert trees.accuracy(found, x, y) > 0.99


def test_a_hyperplane_takes_only_the_readings_that_matter_and_reads_as_it_runs():
    x = np.random.default_rng(0).normal(size=(5, 3000))
    y = (2 * x[1] - 4 * x[3] > 1).astype(int)
    tree = trees.normalise(tree_search.improve(Leaf(0), x, y, tree_search.TreeLimits(1, 4, 0.01)))
    assert tree.readings == (3, 1)
    assert (*tree.weights, tree.threshold) == pytest.approx((1, -0.5, -0.25), abs=0.02)
    words = trees.to_branch(tree, list("abcde"), ["sound", "lost"])
    assert (words.text, words.yes.text) == (f"d − {-tree.weights[1]} × b ≤ {tree.threshold}", "lost")


@settings(max_examples=10)
@given(st.integers(1, 4), st.integers(1, 3), st.sampled_from([0.01, 0.1]), st.integers(0, 99))
def test_the_search_keeps_to_its_limits(depth, terms, leaf, seed):
    random = np.random.default_rng(seed)
    y = random.integers(5, size=200)
    x, limits = random.normal(y, size=(4, 200)), tree_search.TreeLimits(depth, terms, leaf)
    tree = tree_search.improve(tree_search.ordinal(x, y, limits), x, y, limits)

    def smallest(node, x):
        if isinstance(node, Leaf):
            return x.shape[1]
        return min(smallest(node.yes, x[:, node.goes_left(x)]), smallest(node.no, x[:, ~node.goes_left(x)]))

    assert 1 <= trees.depth(tree) <= depth
    assert trees.terms(tree) <= terms
    assert smallest(tree, x) >= leaf * 200

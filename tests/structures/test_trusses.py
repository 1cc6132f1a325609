import copy
import json
import subprocess
import sys
from dataclasses import asdict, replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.trusses import varied
from core import preferences
from core.errors import Refused
from structures.engine.documents import parse
from structures.engine.truss.analysis import analyse
from structures.engine.truss.capacity import capacity
from structures.engine.truss.definition import TrussDefinition
from structures.engine.truss.drawing import drawing
from structures.engine.truss.limits import Limits
from structures.engine.truss.losses import parse_losses, propose
from structures.engine.truss.mechanics import Bars, State
from structures.engine.truss.model import Truss
from structures.engine.truss.options import AnalysisOptions, CapacityOptions, CriticalOptions, SizingOptions
from structures.engine.truss.sizing import size
from structures.engine.truss.sizing_problem import SizingProblem
from structures.engine.truss.stability import critical
from structures.engine.truss.standard import StandardTruss

E, AREA, SPAN = 2e11, 2e-3, 3
SOLVERS = ["fem", "network"]
BOUNDS = {"min_area": 1e-6, "max_area": 0.1}
quick = settings(max_examples=25, derandomize=True, deadline=None, database=None)


def roof(rise=0.2, load=1e4, group=None, material=None, **changes):
    """Two bars from the supports to a loaded apex. SPAN is the half-span."""
    return {
        "format": "spankeep-truss/1",
        "dimensions": 2,
        "units": {"length": "m", "force": "N"},
        "materials": [{"id": "steel", "E": E, "unit_weight": 77e3} | (material or {})],
        "groups": [{"id": 1, "material": "steel", "area": AREA} | (group or {})],
        "nodes": [
            {"id": "a", "x": -SPAN, "y": 0},
            {"id": "top", "x": 0, "y": rise},
            {"id": "b", "x": SPAN, "y": 0},
        ],
        "supports": [{"node": node, "fixed": ["x", "y"]} for node in "ab"],
        "members": [
            {"id": 1, "nodes": ["a", "top"], "group": 1},
            {"id": 2, "nodes": ["top", "b"], "group": 1},
        ],
        "load_cases": [{"id": "down", "loads": [{"node": "top", "fy": -load}]}],
    } | changes


def roof_load(rise, length):
    """The closed form: the load at which the roof's bars have this length."""
    return 2 * E * AREA * np.sqrt(length**2 - SPAN**2) * (1 / length - 1 / np.hypot(SPAN, rise))


def limit_load(rise):
    return roof_load(rise, np.cbrt(SPAN**2 * np.hypot(SPAN, rise)))


def pyramid(**material):
    """A space truss with two redundants, two load cases and every kind of limit."""
    feet = [(2, 0), (1, 2), (-2, 1), (-1, -2), (1, -3)]
    buckling = [{"buckling_coefficient": 0.5}, {"radius_of_gyration": 0.03}, {"second_moment": 3e-6}, {}, {}]
    return roof(material={"yield_stress": 3e8} | material) | {
        "dimensions": 3,
        "groups": [
            {"id": i, "material": "steel", "area": AREA, "min_area": 2e-4, "max_area": 0.1} | each
            for i, each in enumerate(buckling)
        ],
        "nodes": [{"id": "top", "x": 0, "y": 0, "z": 2}]
        + [{"id": i, "x": x, "y": y, "z": 0} for i, (x, y) in enumerate(feet)],
        "supports": [{"node": i, "fixed": ["x", "y", "z"]} for i in range(5)],
        "members": [{"id": i, "nodes": [i, "top"], "group": i} for i in range(5)],
        "load_cases": [
            {"id": "down", "loads": [{"node": "top", "fz": -5e5}]},
            {"id": "side", "loads": [{"node": "top", "fx": 3e5, "fy": 1e5}]},
        ],
        "limits": {
            "tension": 2e8,
            "compression": 1.5e8,
            "displacement": [{"nodes": ["top"], "directions": ["x", "z"], "max": 0.003}],
        },
    }


def built(document):
    return Truss(TrussDefinition.from_document(document))


def bridge(**changes):
    with preferences.using_units("metric"):
        return built(StandardTruss(**{"panels": 4, "span_m": 20, "depth_m": 4} | changes).definition())


def changed(document, path, value):
    document = here = copy.deepcopy(document)
    for step in path[:-1]:
        here = here[step]
    here[path[-1]] = value
    return document


def answer(calculation, truss, options):
    """The result, from the solver that was asked, with a sheet that can be stored."""
    outcome = calculation(truss, options)
    json.dumps(outcome.result, allow_nan=False)
    json.dumps(asdict(outcome.sheet), default=np.ndarray.tolist)
    tables = [each for each in outcome.sheet.blocks if each.kind == "table"]
    assert all(len(row) == len(each.headings) for each in tables for row in each.rows)
    assert outcome.result["solver"] == options.solver
    return outcome.result


@pytest.mark.parametrize(
    ("path", "value", "words"),
    [
        (["members", 1, "nodes"], ["top", 9], "Member 2 names the node 9"),
        (["members", 1, "nodes"], ["b", "b"], "Member 2 has zero length"),
        (["members", 1, "id"], "1", "member 1 appears twice"),
        (["members", 0, "group"], 5, "Member 1 names the group 5"),
        (["nodes", 1, "z"], 2, "Node top has a z"),
        (["nodes", 1, "x"], "left", "nodes, id top, x"),
        (["dimensions"], 3, "Node a has no z"),
        (["load_cases", 0, "loads", 0, "fz"], 1, "fz at node top"),
        (["load_cases", 0, "loads", 0, "fv"], 1, "no such key"),
        (["groups", 0, "area"], 0, "groups, id 1, area"),
        (
            ["materials", 0, "stress_strain"],
            [[0, 0], [0.1, 5], [0.1, 6]],
            "steel: the strain must rise at point 3",
        ),
        (["materials", 0, "stress_strain"], [[0, 0], [0.1, 5], [0.2, 4]], "may not fall at point 3"),
        (["nodes", 1, "y"], 0, "mechanism: node top can move in y"),
        (["supports", 1, "fixed"], ["y"], "mechanism: node (top|b)"),
    ],
)
def test_a_bad_file_names_its_fault(path, value, words):
    with pytest.raises(Refused, match=words):
        built(changed(roof(), path, value)).require_stable()


def places(value, path=()):
    if isinstance(value, dict | list):
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield (*path, key)
            yield from places(each, (*path, key))


@settings(quick, max_examples=60)
@given(
    st.sampled_from(list(places(pyramid()))),
    st.sampled_from([None, True, "", "top", [], {}, 0, -1, 1e-19, 1e19, 1e308, float("nan")]),
)
def test_a_spoilt_file_is_answered_or_refused(path, value):
    try:
        result = answer(analyse, built(changed(pyramid(), path, value)), AnalysisOptions())
    except Refused:
        return
    assert result["residual"] < 1e-6


def test_a_definition_round_trips_without_expected():
    definition = TrussDefinition.from_document(pyramid() | {"Expected": {"weight": "anything"}})
    document = definition.model_dump(mode="json", exclude_defaults=True)
    assert "anything" not in json.dumps(document)
    assert TrussDefinition.from_document(parse(json.dumps(document).encode())) == definition


def test_a_drawing_marks_members():
    marked = next(
        each for each in drawing(built(roof()), ["2"], "Corroded").series if each.name == "Corroded"
    )
    assert list(marked.x[:2]) == [0, SPAN]


@pytest.mark.lengthy
def test_the_conventional_solver_loads_no_torch():
    modules = "from structures.engine.truss import analysis, capacity, sizing, stability"
    code = f"import sys; {modules}; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize("kind", ["Pratt", "Warren", "Howe"])
@pytest.mark.parametrize("panels", [2, 5, 6])
def test_standard_trusses_obey_statics(kind, panels):
    truss = bridge(kind=kind, panels=panels)
    result = answer(analyse, truss, AnalysisOptions(response="linear"))
    assert [each[1] for each in result["reactions"]["dead + live"].values()] == pytest.approx([500, 500])
    forces = result["forces"]["dead + live"]
    for group in truss.group_ids:
        mirrored = [forces[each.id] for each in truss.definition.members if each.group == group]
        assert mirrored[0] == pytest.approx(mirrored[-1], abs=1e-6)
    if panels == 6:
        assert max(map(abs, forces.values())) == pytest.approx(50 * 20**2 / 8 / 4)
        assert forces["L1-U2"] < 0 if kind == "Howe" else forces["U1-L2" if kind == "Pratt" else "U1-L1"] > 0


@pytest.mark.parametrize("solver", SOLVERS)
def test_large_displacements_match_the_closed_form(solver):
    load = roof_load(0.2, np.hypot(SPAN, 0.13))
    result = answer(analyse, built(roof(load=load)), AnalysisOptions(solver=solver))
    assert result["displacements"]["down"]["top"] == pytest.approx([0, -0.07], abs=1e-7)
    assert result["reactions"]["down"]["a"][1] == pytest.approx(load / 2)


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_bar_follows_its_stress_strain_curve(solver):
    curve = {"stress_strain": [[0, 0], [0.001, 2e8], [0.011, 3e8]]}
    length = 1.021 * np.hypot(SPAN, 4)
    height = np.sqrt(length**2 - SPAN**2)
    truss = built(roof(4, -2 * 4e8 * AREA * height / length, material=curve))
    result = answer(analyse, truss, AnalysisOptions(solver=solver))
    assert result["displacements"]["down"]["top"][1] == pytest.approx(height - 4)


@pytest.mark.parametrize("times", [1.001, 3, 1e4])
def test_a_load_past_the_limit_is_refused(times):
    truss = built(roof(load=times * limit_load(0.2)))
    with pytest.raises(Refused, match=r"load case down.*limit point where node top gives way in y"):
        analyse(truss, AnalysisOptions())
    assert "loses its stability" in analyse(truss, AnalysisOptions(response="linear")).sheet.warnings[0]


@quick
@given(st.floats(0.002, 4), st.floats(-6, 9))
def test_the_limit_load_matches_the_closed_form_at_any_scale(rise, power):
    result = critical(built(roof(rise, 10**power)), CriticalOptions()).result
    assert (result["kind"], result["load_factor"] * 10**power) == ("limit", pytest.approx(limit_load(rise)))


@pytest.mark.parametrize("solver", SOLVERS)
def test_critical_points_and_their_modes(solver):
    shallow = answer(critical, built(roof(load=1)), CriticalOptions(solver=solver, losses="all: 20%"))
    assert (shallow["kind"], shallow["load_factor"]) == ("limit", pytest.approx(0.8 * limit_load(0.2), 1e-5))
    whole = np.hypot(SPAN, 20)
    length = np.roots([1, -whole, 0, whole * SPAN**2]).real.max()
    steep = answer(critical, built(roof(20, 1)), CriticalOptions(solver=solver))
    assert (steep["kind"], steep["load_factor"]) == (
        "bifurcation",
        pytest.approx(roof_load(20, length), 1e-5),
    )
    assert steep["mode"]["top"] == pytest.approx([1, 0], abs=1e-4)


@pytest.mark.parametrize("solver", SOLVERS)
def test_yielding_can_be_the_limit_point(solver):
    truss = built(roof(4, 1, material={"stress_strain": [[0, 0], [0.001, 2e8], [1, 2e8]]}))
    result = answer(critical, truss, CriticalOptions(solver=solver))
    assert result["load_factor"] == pytest.approx(roof_load(4, 0.999 * 5), 2e-4)


def test_the_lowest_load_case_governs_and_some_have_no_critical_point():
    cases = [
        {"id": name, "loads": [{"node": "top", "fy": fy}]} for name, fy in [("up", 9), ("a", -1), ("b", -2)]
    ]
    truss = built(roof(load_cases=cases))
    assert answer(critical, truss, CriticalOptions())["load_case"] == "b"
    result = answer(critical, truss, CriticalOptions(load_case="UP"))
    assert (result["load_factor"], "no critical point" in result["message"]) == (None, True)
    with pytest.raises(Refused, match="It has up, a and b"):
        critical(truss, CriticalOptions(load_case="c"))


def test_a_network_on_another_branch_is_turned_down(monkeypatch):
    def snapped(bars, load, *_, **__):
        state = State(bars, np.array([0, -0.45]), 1)
        for _ in range(20):
            state = State(bars, state.u + state.solve(load - state.internal_forces), 1)
        return state

    monkeypatch.setattr("structures.engine.truss.networks.energy.displacements", snapped)
    outcome = analyse(built(roof()), AnalysisOptions(solver="network"))
    assert outcome.result["solver"] == "fem"
    assert outcome.result["displacements"]["down"]["top"][1] > -0.05
    assert "off the load path" in outcome.sheet.warnings[0]


def test_an_untrained_network_is_turned_down(monkeypatch):
    monkeypatch.setattr("structures.engine.truss.networks.mlp.Mlp.lbfgs", lambda *_: None)
    truss = built(roof(limits={"compression": 1e8}))
    for calculation, kind in [
        (analyse, AnalysisOptions),
        (critical, CriticalOptions),
        (capacity, CapacityOptions),
    ]:
        outcome = calculation(truss, kind(solver="network"))
        assert (outcome.result["solver"], "turned down" in outcome.sheet.warnings[0]) == ("fem", True)


@pytest.mark.parametrize(("area", "words"), [(0.999e-3, "broke a limit"), (1.1e-3, "10.0% heavier")])
def test_a_poor_design_is_turned_down(monkeypatch, area, words):
    monkeypatch.setattr("structures.engine.truss.networks.energy_force.size", lambda *_: np.array([area]))
    truss = built(roof(4, 1.6e5, BOUNDS, limits={"compression": 1e8}))
    result = size(truss, SizingOptions(solver="network", network="energy-force", starts=1)).result
    assert (result["solver"], result["areas"]) == ("fem", pytest.approx([1e-3]))
    assert words in result["network_failure"]


@pytest.mark.parametrize(
    ("document", "linear"),
    [
        (pyramid(), True),
        (pyramid(), False),
        (pyramid(stress_strain=[[0, 0], [3e-4, 6e7], [0.01, 5e8]]), False),
        (roof(load=1.2 * limit_load(0.2), group=BOUNDS, limits={"compression": 1e8}), False),
        (roof(20, 1.2e7, BOUNDS), False),
    ],
)
def test_sizing_gradients_match_differences(document, linear):
    problem = SizingProblem(built(document), linear)
    step = problem.start * np.random.default_rng(0).uniform(1e-3, 2e-3, len(problem.start))
    difference = (problem.utilisations(problem.start + step) - problem.utilisations(problem.start - step)) / 2
    assert problem.respond(problem.start)[1] @ step == pytest.approx(difference, rel=0.01, abs=1e-7)


def test_stiffness_and_its_gradient_match_differences():
    bars = replace(Bars.of(built(pyramid(stress_strain=[[0, 0], [0.01, 2e9], [1, 9e9]]))), rounding=0.5)
    u, mode, step = np.random.default_rng(0).normal(size=(3, 3)) * [[0.05], [1], [1e-7]]
    here, after, before = State(bars, u), State(bars, u + step), State(bars, u - step)
    assert 2 * here.times(step) == pytest.approx(after.internal_forces - before.internal_forces)
    assert 2 * here.softening(mode) @ step == pytest.approx(mode @ (after.times(mode) - before.times(mode)))


@pytest.mark.parametrize(
    ("group", "material", "stress"),
    [
        ({"second_moment": 1e-6}, {}, np.pi**2 * E * 1e-6 / AREA / 25),
        (
            {"buckling_coefficient": 0.25, "effective_length_factor": 0.5},
            {},
            np.pi**2 * E * 0.25 * AREA / 6.25,
        ),
        ({"radius_of_gyration": 0.025}, {"yield_stress": 3.45e8}, 0.877 * 4.935e7),
        ({"radius_of_gyration": 0.1}, {"yield_stress": 3.45e8}, 3.45e8 * 0.658 ** (345 / 789.6)),
    ],
)
def test_buckling_stresses(group, material, stress):
    truss = built(roof(4, 1, group, material, limits={"buckling_safety": 2}))
    limits = Limits(truss)
    assert limits.allowed(truss.areas)[0][limits.buckling] == pytest.approx(-stress / 2, 1e-4)


def test_sizing_for_buckling_gives_a_file_that_just_carries_its_load():
    outcome = size(built(roof(4, 1.6e5, BOUNDS | {"second_moment": 2 * AREA**2})), SizingOptions(starts=2))
    assert outcome.result["areas"] == pytest.approx([np.sqrt(1e5 * 25 / (np.pi**2 * E * 2))])
    again = analyse(built(parse(outcome.stored)), AnalysisOptions(response="linear"))
    assert again.result["utilisation"] == pytest.approx(1)


def test_nonlinear_sizing_keeps_the_truss_stable():
    truss = built(roof(load=limit_load(0.2), group=BOUNDS, limits={"compression": 1e9}))
    result = answer(size, truss, SizingOptions(response="nonlinear", starts=1, least_critical_factor=1.5))
    assert result["areas"] == pytest.approx([1.5 * AREA], 1e-5)
    assert any("loses its stability" in each for each in size(truss, SizingOptions(starts=1)).sheet.warnings)


@pytest.mark.parametrize(
    ("document", "words"),
    [
        (roof(4, 1.6e5, BOUNDS, limits={"compression": 5e5}), "compression in member . is at 2 times"),
        (roof(limits={"compression": 1}), "needs min_area and max_area"),
        (roof(group={"min_area": 1}, limits={"compression": 1}), "Group 1 needs both"),
        (roof(group=BOUNDS), "needs limits"),
    ],
)
def test_sizing_refuses_what_cannot_be_done(document, words):
    with pytest.raises(Refused, match=words):
        size(built(document), SizingOptions(starts=2))


def test_sizing_does_not_depend_on_units_or_order():
    document = pyramid(yield_stress=None) | {
        "groups": [roof(group=BOUNDS | {"id": i})["groups"][0] for i in range(5)]
    }
    weights = [
        size(built(each), SizingOptions(starts=4)).result["weight"]
        for each in (document, varied(document, 1e3, 1e-3, 1))
    ]
    assert weights[1] == pytest.approx(1e-3 * weights[0], 1e-5)


def test_the_energy_force_network_sizes_with_no_stiffness_matrix(monkeypatch):
    from structures.engine.truss.networks import energy_force

    truss = built(pyramid())
    best, problem = size(truss, SizingOptions(starts=4)).result["weight"], SizingProblem(truss)
    with monkeypatch.context() as patch:
        patch.setattr(energy_force, "STARTS", 1)
        patch.delattr(Truss, "assemble")
        areas = energy_force.size(problem, 0, lambda *_: None)
    assert problem.weights @ areas == pytest.approx(best, 1e-3)
    assert problem.utilisations(areas).max() < 1 + 1e-4


@pytest.mark.lengthy
@pytest.mark.parametrize("response", ["linear", "nonlinear"])
def test_the_tuned_network_sizes_and_repeats(response):
    options = SizingOptions(solver="network", trials=3, starts=4, response=response)
    first, second = (answer(size, built(pyramid()), options) for _ in range(2))
    assert first["areas"] == second["areas"]
    assert first["weight"] == pytest.approx(first["weight_fem"], 1e-3)


def test_losses_by_member_override_those_by_group_and_role():
    losses = parse_losses("l0-l1: 25%\n Bottom  Chord = 5 %; group bottom chord 2: 12,5%\nL3-L4: 0", bridge())
    assert losses == {"L0-L1": 0.25, "L1-L2": 0.125, "L2-L3": 0.125}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("1: 25%", "write “member 1” or “group 1”"),
        ("2: 0.25", "percent sign"),
        ("2: 101%", "exceed 100%"),
        ("2: -5%", "a percentage"),
        ("2: 5%, member 1: 5%", "no member, group or role"),
        ("2: 5%\nmember 2: 6%", "already has a line"),
        ("2: 100%", "Without member 2, the truss is a mechanism: node top"),
    ],
)
def test_doubtful_losses_are_refused(text, words):
    with pytest.raises(Refused, match=words):
        capacity(built(roof()), CapacityOptions(losses=text))


@quick
@given(st.lists(st.sampled_from(["member ", "all", "1", "2", ":", "5", "%", ",", ".", "\n", ";", "²", "-"])))
def test_any_text_gives_fractions_or_is_refused(parts):
    try:
        losses = parse_losses("".join(parts), built(roof()))
    except Refused:
        return
    assert all(name in "12" and 0 < each <= 1 for name, each in losses.items())


@pytest.mark.parametrize("truss", [bridge(), built(roof())])
def test_a_proposal_gives_every_member_the_worst_state(truss):
    text, assumption = propose(truss, [90, 0, 10, 0])
    assert parse_losses(text, truss) == dict.fromkeys(truss.member_ids, 0.15)
    assert "state is 3, on 10%" in assumption
    assert propose(truss, [5, 0, 0, 0])[0] == ""
    with pytest.raises(Refused):
        propose(truss, [0, 0, 0, 0])


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_corroded_hanger_comes_to_govern(solver):
    options = CapacityOptions(solver=solver, losses="L1-U1: 90%")
    result = answer(capacity, bridge(live_load_kn_m=0), options)
    assert (result["governing_member"], result["governing_limit"]) == ("L1-U1", "tension")
    assert result["load_factor"] == pytest.approx(345e3 / 1.67 * 6e-4 / (30 * 5), 5e-3)
    assert result["load_factor_before"] > 3
    assert not result["buckling_unchecked"]


def test_capacity_says_what_it_could_not_check():
    outcome = capacity(built(roof()), CapacityOptions(losses="member 1: 50%"))
    assert (outcome.result["governing_limit"], outcome.result["buckling_unchecked"]) == (
        "overall instability",
        ["1", "2"],
    )
    assert [each[:22] for each in outcome.sheet.warnings] == [
        "Stress was not checked",
        "Member buckling was no",
    ]


def test_a_lost_member_carries_nothing_and_governs_nothing():
    truss = built(pyramid())
    result = answer(analyse, truss, AnalysisOptions(losses="0: 100%"))
    assert result["forces"]["side"]["0"] == result["stresses"]["side"]["0"] == 0
    assert answer(capacity, truss, CapacityOptions(losses="0: 100%"))["governing_member"] != "0"


def test_the_reference_results(shared):
    paths = sorted((shared / "structural" / "trusses").glob("*.json"))
    assert paths
    for path in paths:
        document = parse(path.read_bytes())
        truss, expected = built(document), document["expected"]
        for response in ("linear", "nonlinear"):
            for each in expected.get(response, []):
                stresses = analyse(truss, AnalysisOptions(response=response)).result["stresses"][
                    each["load_case"]
                ]
                assert min(stresses.values()) == pytest.approx(each["min_stress"], 1e-5)
        if point := expected.get("critical_point"):
            assert critical(truss, CriticalOptions()).result["load_factor"] == pytest.approx(
                point["load_factor"], 1e-5
            )
        if sizing := expected.get("sizing"):
            assert size(truss, SizingOptions(starts=2)).result["weight"] == pytest.approx(
                sizing["weight"], 1e-3
            )


def test_the_yield_stress_is_the_limit_where_none_is_stated():
    document = roof(rise=4, load=-1.6e6, material={"yield_stress": 2.5e8}, group=BOUNDS)
    truss = Truss(TrussDefinition.from_document(document))
    assert analyse(truss, AnalysisOptions(response="linear")).result["utilisation"] == pytest.approx(2)
    assert size(truss, SizingOptions(starts=1)).result["areas"] == pytest.approx([4e-3])


def test_linear_sizing_says_what_the_nonlinear_response_makes_of_it():
    outcome = size(
        Truss(TrussDefinition.from_document(StandardTruss(panels=4).definition())), SizingOptions(starts=1)
    )
    used = analyse(Truss(TrussDefinition.from_document(parse(outcome.stored))), AnalysisOptions()).result[
        "utilisation"
    ]
    assert used > 1.001
    assert f"is at {used:.1%}" in outcome.sheet.warnings[0]

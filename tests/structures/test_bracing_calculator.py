import json
from dataclasses import asdict, replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.numpy import save

from core.errors import Refused
from structures.engine.bracing import equations, plots, study, surrogate
from structures.engine.bracing.calculator import calculate
from structures.engine.bracing.options import SECTIONS, BracingCase
from structures.engine.bracing.pair import GirderPair
from structures.engine.bracing.solution import solve

pytestmark = pytest.mark.usefixtures("metric_units")

WORKED = SECTIONS["W920×201"] | {
    "span_m": 22.55,
    "spacing_m": 1.804,
    "braces": 3,
    "diagonal_area_mm2": 50,
    "strut_area_mm2": 50,
    "loading": "uniform-moment",
}


@pytest.fixture
def no_sweeps(monkeypatch):
    monkeypatch.setattr(plots, "_curves", lambda *_: [])


def test_the_example_is_answered_by_the_network_and_checked():
    outcome = calculate(BracingCase(load_height="centroid"))
    result, sheet = outcome.result, outcome.sheet
    assert (result["source"], result["network_withheld"], sheet.warnings) == ("network", "", [])
    assert result["one_girder_imperfect"] == result["network"] != result["finite_element"]
    assert result["network"] == pytest.approx(result["finite_element"], rel=0.03)
    assert result["moment_knm"] == result["design_strength_knm"] < 0.75 * result["buckling_moment_knm"]
    assert all(result["both_girders_imperfect"][key] > value for key, value in result["network"].items())
    text = json.dumps(asdict(sheet), default=np.ndarray.tolist)
    for words in "own finite-element model", "AISC 360-22", "AASHTO LRFD, 9th edition":
        assert words in text
    plot = next(each for each in sheet.blocks if each.title.endswith("girders' moment"))
    assert np.all(np.diff(plot.series[0].y[np.isfinite(plot.series[0].y)]) > 0)


@pytest.mark.usefixtures("no_sweeps")
def test_a_stiffness_stands_for_three_equal_bars():
    by_area = calculate(BracingCase(**WORKED)).result
    typed = {"diagonal_area_mm2": 9, "brace_stiffness_knm_per_rad": by_area["brace_stiffness_knm_per_rad"]}
    assert calculate(BracingCase(**WORKED | typed)).result["bar_forces_kn"] == pytest.approx(
        by_area["bar_forces_kn"]
    )
    assert by_area["buckling_moment_knm"] == pytest.approx(1453, abs=1)


@pytest.mark.usefixtures("no_sweeps")
@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"span_m": 36}, "span over the depth is 39.9"),
        ({"braces": 14}, "number of braces is 14, and it was trained on 1 to 13"),
        ({"strut_area_mm2": 100}, "diagonal's area over a strut's is 0.5"),
        (
            {"depth_mm": 1000, "flange_width_mm": 400, "flange_thickness_mm": 33, "web_thickness_mm": 16}
            | {"braces": 1, "span_m": 16, "spacing_m": 1, "diagonal_area_mm2": 2000, "strut_area_mm2": 2000},
            "no training case",
        ),
        ({"web_thickness_mm": 9}, "web's thickness"),
        ({"moment_knm": 1150}, "moment over the design strength"),
        ({"loading": "distributed", "load_height": "top-flange"}, "loads at the centroid"),
        ({"braces": 13, "span_m": 14, "diagonal_area_mm2": 1, "strut_area_mm2": 1}, "full bracing"),
    ],
)
def test_outside_the_trained_range_the_model_answers(change, words):
    outcome = calculate(BracingCase(**WORKED | change))
    result = outcome.result
    assert words in result["network_withheld"]
    assert (result["source"], result["network"]) == ("finite-element", None)
    assert result["one_girder_imperfect"] == result["finite_element"]
    assert words in outcome.sheet.blocks[0].note


@pytest.mark.usefixtures("no_sweeps")
def test_a_network_that_the_check_contradicts_is_not_the_result():
    shipped = surrogate.default_network()
    wrong = replace(shipped, outputs=replace(shipped.outputs, mean=shipped.outputs.mean - [0, 0, 0.1]))
    outcome = calculate(BracingCase(load_height="centroid"), weights=wrong.stored())
    assert outcome.result["source"] == "finite-element"
    assert outcome.result["one_girder_imperfect"] == outcome.result["finite_element"]
    assert "rejected" in outcome.sheet.blocks[0].rows[0][0]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"moment_knm": 1300}, "89% of the buckling moment, 1,453 kN·m.*too flexible"),
        ({"moment_knm": 2500, "brace_stiffness_knm_per_rad": 1e5}, "buckle together"),
        ({"moment_knm": 900, "brace_stiffness_knm_per_rad": 1e5, "braces": 1, "spacing_m": 4}, "add braces"),
        ({"moment_knm": 700, "brace_stiffness_knm_per_rad": 1e5, "braces": 1, "spacing_m": 0.9}, "unstable"),
        ({"moment_knm": 2600, "brace_stiffness_knm_per_rad": 1e5, "braces": 7, "span_m": 12}, "first yield"),
        (
            {
                "moment_knm": 295,
                "brace_stiffness_knm_per_rad": 1e5,
                "braces": 1,
                "span_m": 44,
                "spacing_m": 5,
            },
            "twists",
        ),
        ({"web_thickness_mm": 5}, "web's depth over its thickness is 172.2"),
        ({"span_m": 6}, "span over the depth"),
        ({"braces": 30}, "length between braces"),
        ({"flange_thickness_mm": 200}, "thin-walled"),
        ({"spacing_m": 0.5, "flange_width_mm": 520, "flange_thickness_mm": 30}, "flanges overlap"),
        ({"braces": 0}, "braces"),
    ],
)
def test_beyond_the_model_s_range_is_refused_with_the_cause(change, words):
    with pytest.raises(Refused, match=words):
        calculate(BracingCase.from_document(WORKED | change))


@pytest.mark.usefixtures("no_sweeps")
def test_warnings():
    warnings = " ".join(
        calculate(BracingCase(**WORKED, moment_knm=1200, yield_strength_mpa=235)).sheet.warnings
    )
    for words in "above the design strength", "flange tips", "No brace can make that up", "bars stay elastic":
        assert words in warnings


@pytest.mark.parametrize(
    ("stored", "words"),
    [
        (b"", "not a trained"),
        (b"weights" * 9, "not a trained"),
        (save({"a": np.zeros(1)}), "not a trained"),
        (save({}, {"spankeep": '{"format": "spankeep-bracing/0"}'}), "another version"),
    ],
    ids=["empty", "text", "foreign", "old"],
)
def test_other_files_are_not_taken_for_a_network(stored, words):
    with pytest.raises(Refused, match=words):
        calculate(BracingCase(), weights=stored)


@settings(max_examples=30)
@given(
    st.sampled_from(list(SECTIONS.values())),
    st.floats(14, 35),
    st.floats(1, 5),
    st.integers(1, 13),
    st.floats(0, 4.5),
    st.sampled_from(study.LOADINGS),
    st.sampled_from(["centroid", "top-flange"]),
)
def test_the_design_strength_is_within_the_model_s_range(
    section, span, spacing, braces, area, loading, height
):
    sizes = {"span_m": span * section["depth_mm"] / 1000, "spacing_m": spacing * section["depth_mm"] / 1000}
    bars = {"diagonal_area_mm2": 10**area, "strut_area_mm2": 10**area}
    pair = GirderPair.from_case(
        BracingCase(**section, **sizes, **bars, braces=braces, loading=loading, load_height=height)
    )
    found = solve(pair, equations.design_strength(pair), surrogate.default_network())
    assert found.forces == pytest.approx(found.response.one_imperfect, rel=0.03)
    assert found.forces.greatest_moment >= 0.94 * found.forces.least_moment > 0

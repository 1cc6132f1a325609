import json
import re
from dataclasses import asdict, replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.errors import Refused
from structures.engine.damage.flexibility import Flexibility
from structures.engine.damage.identification import identify
from structures.engine.damage.least_squares import compare_surveys
from structures.engine.damage.mode_matcher import ModeMatcher
from structures.engine.damage.options import DamageOptions
from structures.engine.damage.surveys import average_survey, shared_points
from structures.engine.girders.definition import GirderDefinition
from structures.engine.girders.model import GirderModel
from structures.engine.measurements.reader import read
from tests.structures.simulation import exact, noisy

pytestmark = pytest.mark.usefixtures("metric_units")

DEFINITION = {
    "spans_m": [20],
    "elements": 20,
    "youngs_modulus_pa": 3.25e10,
    "density_kg_m3": 2500,
    "section": {"width_m": 0.8, "depth_m": 1.7},
}
GRILLAGE = {
    "elements": 8,
    "girders": 3,
    "spacing_m": 2.5,
    "cross_beams": {"width_m": 0.3, "depth_m": 0.8, "positions_m": [5, 10, 15]},
}
UNCOUPLED = GRILLAGE | {
    "cross_beams": {"area_m2": 1e-3, "inertia_m4": 1e-5, "torsion_m4": 1e-4, "positions_m": [10]}
}
CONTINUOUS = {
    "spans_m": [18, 24, 18],
    "elements": 30,
    "sections": [{"from_m": 14, "to_m": 22, "width_m": 0.8, "depth_m": 2.2}],
}


def model(**changes):
    return GirderModel(GirderDefinition.from_document(DEFINITION | changes))


BEAM = model()
INTACT = exact(BEAM, 4)


def losses(of, damage):
    """`damage` has fractions by member, from 1."""
    return np.array([damage.get(member + 1, 0.0) for member in range(len(of.nodes))])


def damaged(damage, uniform=1.0):
    return exact(BEAM, 4, uniform * (1 - losses(BEAM, damage)))


def found(intact, current, of=BEAM, **options):
    surveys = [each if isinstance(each, list) else [each] for each in (intact, current)]
    return identify(of, *surveys, DamageOptions(**options))


def only(modes, kept):
    return replace(modes, frequencies=modes.frequencies[kept], shapes=modes.shapes[kept])


@settings(max_examples=5, deadline=None, derandomize=True)
@given(
    st.dictionaries(st.integers(1, 20), st.floats(0.02, 0.7), max_size=3),
    st.floats(0.8, 1.2),
    st.floats(0.92, 1.08),
    st.integers(1, 2),
)
def test_exact_modes_give_the_losses_whatever_the_modulus_temperature_and_scale(
    damage, modulus, warmth, step
):
    random, truth = np.random.default_rng(0), losses(BEAM, damage)
    intact, current = (
        noisy(exact(BEAM, 3, modulus * each, BEAM.stations[::step]), 0, 0, 1, random)
        for each in (1, warmth * (1 - truth))
    )
    outcome = found(intact, current)
    assert outcome.result["stiffness_loss"] == pytest.approx(truth, abs=2e-4)
    assert outcome.result["uniform_change"] == pytest.approx(warmth - 1, abs=2e-4)
    assert bool(outcome.alarm) == bool(damage)


@pytest.mark.parametrize(
    ("changes", "modes", "damage", "words"),
    [
        (CONTINUOUS, 4, {9: 0.2, 22: 0.1}, "20.0% in element 9 (16 to 18 m) and 10.0% in element 22"),
        (GRILLAGE, 5, {12: 0.25}, "25.0% in element 12 (girder 2, 7.5 to 10 m)"),
        (GRILLAGE, 5, {26: 0.4}, "40.0% in the cross beam at 10 m between girders 1 and 2"),
        (UNCOUPLED, 6, {12: 0.2}, "20.0% in element 12"),
        ({"elements": 60}, 4, dict.fromkeys(range(12, 25), 0.1), "10.0% in elements 12 to 24 (3.667 to 8 m)"),
    ],
)
def test_other_structures(changes, modes, damage, words):
    of = model(**changes)
    truth = losses(of, damage)
    outcome = found(exact(of, modes), exact(of, modes, 0.97 * (1 - truth)), of)
    assert [*outcome.result["stiffness_loss"], *outcome.result["cross_beam_loss"]] == pytest.approx(
        truth, abs=1e-3
    )
    assert words in outcome.alarm
    assert len(json.dumps(asdict(outcome.sheet), default=np.ndarray.tolist)) < 100_000


def test_close_modes_that_were_measured_as_other_mixtures_are_no_damage():
    of = model(**UNCOUPLED)
    intact = exact(of, 3)
    turn = np.array([[0.8, 0.6, 0], [-0.6, 0.8, 0], [0, 0, 1]])
    mixed = replace(intact, shapes=turn @ intact.shapes, frequencies=turn**2 @ intact.frequencies)
    assert not found(intact, mixed, of).alarm


@pytest.mark.parametrize("changes", [CONTINUOUS, GRILLAGE])
def test_the_derivatives_agree_with_differences(changes):
    of = model(**changes)
    modes = [exact(of, 3)]
    matcher = ModeMatcher(of, average_survey(modes, shared_points(of, modes)))
    here, there = (matcher.misfit(matcher.survey, np.exp(losses(of, {4: step}))) for step in (0, 1e-4))
    assert -1e4 * there.frequency == pytest.approx(here.by_frequency[:, 3], rel=1e-3)
    assert -1e4 * there.shape == pytest.approx(here.by_shape[:, :, 3], abs=0.002 * abs(here.by_shape).max())


def test_repeats_give_the_noise_and_an_interval_about_the_loss():
    random = np.random.default_rng(1)
    result = found(
        *(noisy(each, 0.01, 0.001, 20, random) for each in (INTACT, damaged({7: 0.15}, 0.96)))
    ).result
    assert np.flatnonzero(result["stiffness_loss"]).tolist() == [6]
    assert 0.12 < result["lower"][6] < result["stiffness_loss"][6] < result["upper"][6] < 0.18
    assert result["upper"][6] - result["lower"][6] > 0.01
    assert result["noise"]["source"] == "repeated measurements"
    assert result["noise"]["shape"] == pytest.approx([0.01] * 4, rel=0.2)
    assert result["noise"]["frequency"] == pytest.approx([0.001] * 4, rel=0.4)


@pytest.mark.parametrize(("shape", "frequency"), [(0.01, 0.001), (0.001, 0.001), (0.003, 0), (0, 0.002)])
def test_single_noisy_files_and_temperature_raise_no_alarm(shape, frequency):
    random = np.random.default_rng(2)
    for warmth in (0.94, 1.05):
        outcome = found(*(noisy(each, shape, frequency, 1, random) for each in (INTACT, damaged({}, warmth))))
        assert not outcome.alarm
        assert not outcome.result["stiffness_loss"].any()
        assert outcome.sheet.headline.startswith("No damage detectable: the smallest loss")


def test_more_stated_noise_raises_the_detectable_loss_most_of_all_at_the_supports():
    low, high = (
        found(INTACT, INTACT, shape_noise_pct=each, frequency_noise_pct=each / 10).result["detectable_loss"]
        for each in (0.2, 1)
    )
    assert (high > 2 * low).all()
    assert low[0] > 3 * low[9]


def test_errors_of_the_model_and_the_sensors_are_no_damage():
    random = np.random.default_rng(3)
    truth = model(elements=40, supports=[{"position_m": 0, "kind": "spring", "stiffness_n_m": 2e10}])
    rough, gains = np.exp(0.08 * random.normal(size=40)), 1 + 0.02 * random.normal(size=21)
    states = [
        exact(truth, 4, rough * each, BEAM.stations)
        for each in (1, 1.05, 1 - losses(truth, {13: 0.2, 14: 0.2}))
    ]
    intact, cold, current = (replace(each, shapes=each.shapes * gains) for each in states)
    assert not found(intact, cold).alarm
    assert found(intact, current).result["stiffness_loss"] == pytest.approx(losses(BEAM, {7: 0.2}), abs=0.03)


def test_modes_and_points_that_one_survey_lacks_are_left_out():
    current = exact(BEAM, 5, 1 - losses(BEAM, {13: 0.1}), BEAM.stations[::2])
    outcome = found([INTACT, only(INTACT, [0, 2, 3])], only(current, [0, 1, 3, 4]))
    assert outcome.result["modes"].tolist() == [1, 2, 4]
    assert outcome.result["stiffness_loss"] == pytest.approx(losses(BEAM, {13: 0.1}), abs=1e-4)
    assert "62.54 Hz has no match in the current survey" in outcome.sheet.warnings[0]


def test_surveys_the_wrong_way_round_give_a_warning_and_no_loss():
    outcome = found(damaged({10: 0.2}), exact(BEAM, 3, 1, BEAM.stations[::2]))
    assert not outcome.alarm
    assert re.search(r"risen by 25\.\d% in element 10 ", outcome.sheet.warnings[0])


@pytest.mark.parametrize(
    ("intact", "current", "words"),
    [
        (exact(model(spans_m=[30]), 4), INTACT, "lies off the structure"),
        (exact(model(spans_m=[10, 10]), 4), INTACT, "do not belong to this model"),
        (replace(INTACT, frequencies=2 * np.pi * INTACT.frequencies), INTACT, "do not belong to this model"),
        (INTACT, replace(INTACT, shapes=INTACT.shapes[::-1]), "not of the same structure"),
        (INTACT, replace(INTACT, frequencies=INTACT.frequencies / 2), "does not belong|not of the same"),
        (INTACT, replace(INTACT, shapes=0 * INTACT.shapes), "No mode that moves"),
        (INTACT, exact(BEAM, 4, 1, [0, 2.5, 7.5]), "two points in common"),
        (exact(BEAM, 1, 1, [5, 8, 10]), INTACT, "too few"),
        ([], INTACT, "at least one measurement"),
    ],
)
def test_measurements_that_cannot_be_used_are_refused(intact, current, words):
    with pytest.raises(Refused, match=words):
        found(intact, current)


def test_flexibility_matches_the_closed_form_and_its_curvature_peaks_at_the_damage():
    comparison = compare_surveys(BEAM, [INTACT], [damaged({10: 0.12})])
    flexibility = Flexibility(comparison)
    before, after = (
        flexibility.matrix(each.frequencies, each.shapes) for each in (comparison.intact, comparison.current)
    )
    assert before[10, 10] == pytest.approx(20**3 / (48 * BEAM.bending[0]), rel=0.003)
    bent = abs(flexibility.curvature(flexibility.change(before, after)))
    assert set(flexibility.positions[flexibility.inner][np.argsort(bent)[-2:]]) == {9, 10}


def test_the_network_meets_the_published_error(monkeypatch):
    monkeypatch.setattr("structures.engine.damage.curvature_method.STATES", 80)
    monkeypatch.setattr("structures.engine.damage.pso_bp.STEPS", 500)
    shares = []
    options = DamageOptions(method="pso-bp")
    outcome = identify(
        BEAM, [INTACT], [damaged({5: 0.07, 8: 0.18})], options, lambda at, _: shares.append(at)
    )
    truth = losses(BEAM, {5: 0.07, 8: 0.18})
    assert outcome.result["stiffness_loss"] == pytest.approx(truth, rel=0.0622)
    assert (outcome.result["lower"] <= truth).all()
    assert (truth <= outcome.result["upper"]).all()
    assert shares == sorted(shares)


@pytest.mark.lengthy
def test_plain_training_under_noise_repeats_with_its_seed():
    random = np.random.default_rng(4)
    surveys = [noisy(each, 0.01, 0.001, 20, random) for each in (INTACT, damaged({14: 0.15}))]
    first, second = (found(*surveys, method="bp", seed=3).result["stiffness_loss"] for _ in range(2))
    assert first.tolist() == second.tolist() == pytest.approx(losses(BEAM, {14: 0.15}), abs=0.02)


def test_the_sample_files(shared):
    intact, current = (
        read((shared / f"structural/beam/beam-modes-{name}.csv").read_bytes())
        for name in ("intact", "elements-5-8-at-7-and-18")
    )
    assert found(intact, current).result["stiffness_loss"] == pytest.approx(
        losses(BEAM, {5: 0.07, 8: 0.18}), abs=1e-4
    )


@pytest.mark.parametrize(("size", "warmth", "noise"), [(0.2, 1, 0), (0.08, 1.05, 0.01)])
def test_a_loss_over_most_of_the_structure_is_measured_against_the_rest(size, warmth, noise):
    of, random = model(spans_m=[20, 30, 20], elements=[4, 6, 4]), np.random.default_rng(5)
    truth = losses(of, dict.fromkeys(range(1, 11), size))
    states = [exact(of, 4, each) for each in (1, warmth * (1 - truth))]
    outcome = found(*(noisy(each, noise, noise / 10, 20, random) for each in states), of, method="bp")
    assert outcome.result["stiffness_loss"] == pytest.approx(truth, abs=0.005)
    assert outcome.result["uniform_change"] == pytest.approx(warmth - 1, abs=0.005)
    assert outcome.result["method"] == "least-squares"
    assert "in elements 1 to 10 (0 to 50 m)" in outcome.alarm


@pytest.mark.parametrize(("factor", "alarm"), [(0.45, True), (0.83, True), (0.85, False), (1.3, False)])
def test_a_uniform_fall_beyond_temperature_is_an_alarm_with_no_local_loss(factor, alarm):
    outcome = found(INTACT, damaged({}, factor))
    assert not outcome.result["stiffness_loss"].any()
    assert outcome.result["damage_detected"] == bool(outcome.alarm) == alarm
    assert (f"fallen by {1 - factor:.0%} throughout" in outcome.sheet.headline) == alarm


def test_a_small_repair_in_warm_weather_is_no_loss_in_the_rest():
    outcome = found(INTACT, damaged({10: -0.2}, 0.9))
    assert not outcome.alarm
    assert "risen against the rest by 20.0% in element 10" in outcome.sheet.headline


def test_a_model_longer_than_the_structure_is_refused_or_doubted():
    for spans in ([40], [20, 20]):
        with pytest.raises(Refused, match="A shorter structure would give the same"):
            found(INTACT, INTACT, model(spans_m=spans))
    assert (
        "check its spans: the survey is still at 20 m"
        in found(INTACT, INTACT, model(spans_m=[21])).sheet.headline
    )


def test_a_survey_may_lack_the_first_mode_or_half_of_the_length():
    half = [exact(BEAM, 4, each, BEAM.stations[:11]) for each in (1, 1 - losses(BEAM, {7: 0.12}))]
    for surveys in (half, [only(each, [1, 2, 3]) for each in (INTACT, damaged({7: 0.12}))]):
        assert found(*surveys).alarm == "Stiffness has been lost: 12.0% in element 7 (6 to 7 m)."


def test_sensors_on_the_centre_line_cannot_tell_the_sides_apart():
    of = model(**GRILLAGE)
    states = [exact(of, 5, each) for each in (1, 1 - losses(of, {3: 0.1}))]
    on = states[0].girders == 2
    moving = abs(states[0].shapes[:, on]).max(axis=1) > 1e-8
    surveys = [
        only(
            replace(each, positions=each.positions[on], girders=each.girders[on], shapes=each.shapes[:, on]),
            moving,
        )
        for each in states
    ]
    alarm = found(*surveys, of).alarm
    assert all(each in alarm for each in ("mirror image", "10.0% in element 3 ", "10.0% in element 19 "))


def test_a_fine_mesh_gives_the_loss_over_its_true_length_and_a_finer_one_is_refused():
    random, fine = np.random.default_rng(6), model(elements=200)
    surveys = [noisy(each, 0.01, 0.001, 20, random) for each in (INTACT, damaged({8: 0.18}))]
    loss = found(*surveys, fine).result["stiffness_loss"]
    assert loss[75] == loss.max() == pytest.approx(0.18, abs=0.07)
    with pytest.raises(Refused, match="at most 1,000 elements along a girder"):
        found(INTACT, INTACT, model(elements=1001))


def test_soft_bearings_that_the_model_lacks_are_no_damage_when_the_temperature_changes():
    truth = model(supports=[{"position_m": end, "kind": "spring", "stiffness_n_m": 2e9} for end in (0, 20)])
    for warmth in (0.86, 1.14):
        assert not found(exact(truth, 4), exact(truth, 4, warmth)).alarm

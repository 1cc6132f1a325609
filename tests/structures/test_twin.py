import json
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest

from core.errors import Refused
from structures.engine.girders.definition import GirderDefinition
from structures.engine.girders.model import GirderModel
from structures.engine.twin import components
from structures.engine.twin.builder import build
from structures.engine.twin.options import TwinOptions
from structures.engine.twin.storage import load
from structures.engine.twin.updater import simulate, update

pytestmark = pytest.mark.usefixtures("metric_units")

BEAM = {
    "spans_m": [16, 16],
    "elements": 24,
    "youngs_modulus_pa": 3.25e10,
    "density_kg_m3": 2500,
    "section": {"width_m": 0.8, "depth_m": 1.2},
    "supports": [{"position_m": 16, "kind": "spring", "stiffness_n_m": 2e8}],
    "sensors": [{"id": f"S{x}", "kind": "strain", "position_m": x} for x in (2, 6, 14, 22, 26)]
    + [{"id": f"D{x}", "kind": "deflection", "position_m": x} for x in (4, 8, 12, 20, 24, 28)],
    "load_cases": [{"id": f"at {x}", "loads": [{"position_m": x, "force_n": 3e5}]} for x in (6, 11, 24)],
}
MODEL = GirderModel(GirderDefinition.from_document(BEAM))
OWNERS = components.split(MODEL, 4)
SMALL = {"pieces": 4, "states": 150, "copies": 4, "depth": 3, "terms": 2, "noise_pct": 0.5}
TINY = SMALL | {"varied": "2", "states": 100, "copies": 1, "depth": 2, "terms": 1, "levels": "20"}
ACTUAL = np.random.default_rng(0).uniform(0.85, 1.15, 24)
"""The bridge is not quite its model."""
S6, D8 = 1, 6


def read(losses=None, seed=0, members=1.0, noise=0.005):
    left = np.array([1 - (losses or {}).get(each + 1, 0) for each in OWNERS])
    values = MODEL.readings(ACTUAL * left * members)
    return np.random.default_rng(seed).normal(values, noise * abs(values).max(axis=1, keepdims=True))


def intact(count, **changes):
    return np.array([read(seed=100 + each, **changes) for each in range(count)])


def updated(built, *sets, earlier=()):
    results = [json.loads(json.dumps(each.result, allow_nan=False)) for each in earlier]
    return update(built.stored, np.array(sets), [""] * len(sets), results)


def losses(outcome):
    return [each["loss"] for each in outcome.result["state"]]


@pytest.fixture(scope="module")
def built():
    return build(MODEL, TwinOptions(**SMALL, varied="2-3, 7"), intact(8))


def test_trees_beat_cart_on_unseen_states_and_say_how_they_were_found(built):
    scores = built.result["accuracy"]
    assert scores["tree"] > scores["cart"] > 2 * scores["chance"]
    assert scores["linear"] > 0.9
    validation = built.result["validation_accuracy"]
    assert built.result["classifier"] == max(validation, key=validation.get)
    assert built.result["condensation"]["difference"] < 1e-8
    drawn = [each for each in built.sheet.blocks if each.kind == "tree"]
    assert sum(each.note.startswith("Proved optimal") for each in drawn) == 3
    planes = [each for each in drawn if "×" in each.root.text]
    assert planes
    assert all("not proved optimal" in each.note for each in planes)
    assert load(built.stored).model.definition == MODEL.definition


def test_a_seed_fixes_the_twin_and_progress_only_advances():
    shares = []
    first = build(MODEL, TwinOptions(**TINY), None, lambda share, step: shares.append(share), ACTUAL)
    assert first.stored == build(MODEL, TwinOptions(**TINY), factors=ACTUAL).stored
    assert shares == sorted(shares)
    assert 0.9 < shares[-1] <= 1
    assert losses(updated(first, read({2: 0.2}))) == [0.2]


def test_the_state_follows_the_readings_and_only_news_raises_an_alarm(built):
    steps = [({}, False), ({3: 0.2}, True), ({3: 0.2}, False), ({3: 0.4}, True), ({3: 0.3}, False)]
    steps += [({3: 0.4, 7: 0.1}, True), ({}, False), ({3: 0.2}, True)]
    earlier = []
    for seed, (state, news) in enumerate(steps):
        earlier.append(outcome := updated(built, read(state, seed), earlier=earlier))
        assert losses(outcome) == [state.get(each, 0) for each in (2, 3, 7)]
        assert bool(outcome.alarm) == news
        assert len(outcome.result["sets"]) == 1
    assert "10% in component 7 (24 to 28 m)." in earlier[5].alarm
    assert "component 3" not in earlier[5].alarm
    course = next(each for each in outcome.sheet.blocks if each.title == "Loss over time")
    assert course.series[2].y == pytest.approx([0, 20, 20, 40, 30, 40, 0, 20])
    assert len(json.dumps(asdict(outcome.sheet), default=np.ndarray.tolist)) < 100_000


@pytest.mark.parametrize("state", [{}, {2: 0.3}])
def test_load_and_temperature_do_not_read_as_damage(built, state):
    warm = read(state, 1, members=0.85) * [0.6, 1.0, 1.5]
    warm[:5] += [40, 55, -20]
    outcome = updated(built, read(state) * 1.3, warm)
    assert [each["losses"] for each in outcome.result["sets"]] == [[state.get(2, 0), 0, 0]] * 2
    assert outcome.result["sets"][0]["loads"] == pytest.approx([1.3] * 3, rel=0.02)


@pytest.mark.parametrize(("gauge", "gain", "offset"), [(D8, 1.2, 0), (S6, 0, 0), (3, -1, 0), (S6, 1, 1e6)])
def test_a_faulty_sensor_is_named_and_changes_nothing(built, gauge, gain, offset):
    before, values = updated(built, read({2: 0.2})), read({2: 0.2}, 1)
    values[gauge] = values[gauge] * gain + offset
    outcome = updated(built, values, earlier=[before])
    [found] = outcome.result["sets"]
    assert (found["status"], found["sensors"]) == ("sensor fault", [MODEL.gauges[gauge].id])
    assert "point to a loss in component 2" in outcome.sheet.headline
    assert (found["losses"], losses(outcome), outcome.alarm) == ([], [0.2, 0, 0], "")


@pytest.mark.parametrize(
    ("changes", "suspect"),
    [
        ({"losses": {6: 0.4}}, 6),
        ({"losses": {2: 0.7}}, 2),
        ({"members": 1 - 0.6 * (np.arange(24) == 5)}, 2),
    ],
)
def test_damage_outside_the_library_is_flagged_once(built, changes, suspect):
    first = updated(built, read(**changes))
    [found] = first.result["sets"]
    assert (found["status"], found["losses"], found["suspects"][0]) == ("unknown damage", [], suspect)
    assert "unknown damage" in first.alarm
    assert not updated(built, read(seed=1, **changes), earlier=[first]).alarm
    assert updated(built, read({4: 0.6}), earlier=[first]).alarm


def test_missing_sensors_and_load_cases_are_worked_around(built):
    values = read({2: 0.3})
    values[S6], values[:, 2] = np.nan, np.nan
    [found] = updated(built, values).result["sets"]
    assert found["losses"][:2] == [0.3, 0]
    assert "S6" in found["missing"]
    assert found["loads"][2] is None


def test_readings_that_cannot_be_right_are_neither_classified_nor_damage(built):
    lone = np.full((11, 3), np.nan)
    lone[D8] = read()[D8]
    upward = read() * np.where(np.arange(11) < 5, 1, -1)[:, None]
    outcome = updated(built, read() * 0, read() * 1000, read() / 1000, -read(), upward, lone, lone * np.nan)
    assert [each["status"] for each in outcome.result["sets"]] == ["unusable"] * 7
    assert (outcome.alarm, losses(outcome)) == ("", [None] * 3)
    for readings, words in [(lone * np.nan, "None of"), (lone[1:], "do not fit")]:
        with pytest.raises(Refused, match=words):
            updated(built, readings)


def test_responses_are_those_of_the_state(built):
    line = updated(built, read({7: 0.4})).result["responses"]["line"]
    exact = MODEL.readings(np.where(OWNERS == 6, 0.6, 1))[:, 2]
    assert line["load_case"] == "at 24"
    assert np.interp(24, line["position_m"], line["deflection_mm"]) == pytest.approx(exact[9])
    assert np.interp(26, line["position_m"], line["strain_microstrain"]) == pytest.approx(exact[4], rel=1e-2)


def test_simulated_readings_are_recognised(built):
    table = simulate(built.stored, {7: 0.3}, 1)
    units = {"strain": "µε", "deflection": "mm"}
    assert list(table) == ["load_case", *(f"{each.id} ({units[each.kind]})" for each in MODEL.gauges)]
    assert losses(updated(built, table.iloc[:, 1:].to_numpy().T)) == [0, 0, 0.3]
    for state, words in [({9: 0.1}, "no component 9"), ({1: 1.0}, "0 to 99%")]:
        with pytest.raises(Refused, match=words):
            simulate(built.stored, state, 0)


def test_a_baseline_sets_the_noise_and_leaves_out_what_it_lacks():
    baseline = intact(10, noise=0.02)
    baseline[:, D8], baseline[::2, 0] = np.nan, np.nan
    twin = build(MODEL, TwinOptions(**TINY), baseline)
    assert "D8" in twin.sheet.warnings[0]
    assert "scatter" in twin.sheet.warnings[1]
    outcome = updated(twin, *(read(seed=each, noise=0.02) for each in range(10)))
    assert [each["losses"] for each in outcome.result["sets"]] == [[0]] * 10
    with pytest.raises(Refused, match="times the model's"):
        build(MODEL, TwinOptions(**TINY), baseline / 1000)


def test_components_that_read_alike_are_named_and_an_intact_beam_stays_intact():
    sensors = [{"id": x, "kind": "deflection", "position_m": x} for x in (8, 16)]
    beam = GirderModel(
        GirderDefinition.from_document(BEAM | {"spans_m": [32], "supports": [], "sensors": sensors})
    )
    twin = build(beam, TwinOptions(**TINY | {"pieces": 8, "varied": "7-8", "allow_for": "nothing"}))
    assert 8 in twin.result["varied"][0]["alike"]
    assert twin.result["rank"] == 1
    outcome = updated(twin, beam.readings())
    assert not any(losses(outcome))
    assert not outcome.alarm
    damaged = updated(twin, beam.readings(np.where(components.split(beam, 8) == 6, 0.8, 1)))
    assert losses(damaged)[0] == 0.2
    assert "cannot tell a loss in component 7 from one in" in damaged.alarm


def test_a_strain_gauge_of_a_determinate_beam_sees_only_its_own_component():
    sensors = BEAM["sensors"][1:4]
    beam = GirderModel(
        GirderDefinition.from_document(BEAM | {"spans_m": [32], "supports": [], "sensors": sensors})
    )
    options = TINY | {"pieces": 8, "allow_for": "nothing"}
    twin = build(beam, TwinOptions(**options | {"varied": ""}))
    assert [each["component"] for each in twin.result["varied"]] == [2, 4, 6]
    with pytest.raises(Refused, match="cannot see"):
        build(beam, TwinOptions(**options | {"varied": "3"}))


def test_a_twin_stored_in_the_first_format_is_still_read():
    beam = BEAM | {"spans_m": [12], "elements": 2, "supports": [], "load_cases": BEAM["load_cases"][:1]}
    tree = {"readings": [0], "weights": [1], "threshold": 18, "yes": {"level": 0}, "no": {"level": 1}}
    document = {
        "format": 1,
        "model": beam | {"sensors": BEAM["sensors"][:1]},
        "owners": [0, 1],
        "factors": [1, 1],
        "varied": [0],
        "levels": [0, 0.5],
        "sensing": {"used": [0], "modelled": [48.08], "intact": [48.08], "gains": [1]}
        | {"noise": [1], "spread": [1], "scaled": [[]], "drifts": [[]]},
        "linear": {"weights": [[0.0208]], "offsets": [0], "effects": []},
        "trees": [tree],
        "better": "trees",
        "has_baseline": False,
    }
    assert losses(update(json.dumps(document).encode(), np.array([[[96.0]]]), ["x"], [])) == [0.5]
    for stored, words in [(json.dumps(document | {"format": 99}), "later version"), ("[", "cannot be read")]:
        with pytest.raises(Refused, match=words):
            load(stored.encode())


@pytest.mark.lengthy
def test_the_modules_that_pages_use_load_no_heavy_library():
    script = (
        "import sys; from structures.engine.twin import components, options, storage, updater;"
        "sys.exit(bool({'sklearn', 'pycontree'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parents[2]).returncode == 0

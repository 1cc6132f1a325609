"""The structural tools in feet, inches and kips."""

import json
import re

import numpy as np
import pytest
from bs4 import BeautifulSoup
from django.urls import reverse
from hypothesis import given
from hypothesis import strategies as st

from assets.models import Bridge
from core import preferences
from core.errors import Refused
from core.models import AgencySettings
from structures import services
from structures.engine import definitions, quantities
from structures.engine.bracing.calculator import calculate
from structures.engine.bracing.options import SECTIONS, BracingCase
from structures.engine.girders.definition import GirderPart
from structures.engine.girders.standard import StandardGirders
from structures.engine.measurements import reader
from structures.engine.measurements.examination import examine
from structures.engine.measurements.options import ExamineOptions
from structures.engine.sheet import as_stored
from structures.engine.truss.standard import StandardTruss
from structures.engine.twin import trees
from structures.forms import OptionsForm
from structures.models import Calculation, Structure
from tests.helpers import METRIC, submitted, work_off
from tests.structures.cases import BEAM, modes_file, monitored

GRILLAGE = {
    "spans_ft": [80, 100.25],
    "elements": [10, 12],
    "youngs_modulus_ksi": 29000,
    "density_lb_ft3": 490,
    "added_mass_lb_ft": 850.5,
    "section": {"area_in2": 62.1, "inertia_in4": 15500, "torsion_in4": 30.4, "fiber_in": 19.6875},
    "sections": [{"width_in": 6, "depth_in": 40, "from_ft": 70, "to_ft": 90}],
    "girders": 2,
    "spacing_ft": 8.75,
    "cross_beams": {"width_in": 96, "depth_in": 3.5, "positions_ft": [40, 130]},
    "supports": [{"position_ft": 80, "kind": "spring", "stiffness_kip_in": 12000}],
    "sensors": [{"id": "D1", "kind": "deflection", "position_ft": 40}],
    "load_cases": [
        {
            "id": "truck",
            "loads": [
                {"position_ft": 40, "force_kip": 72},
                {"from_ft": 0, "to_ft": 80, "force_kip_ft": 0.64},
            ],
        }
    ],
}


def edit_form(response):
    return submitted(response) | {"text": BeautifulSoup(response.text, "html.parser").main.textarea.text}


def text_of(response):
    return " ".join(BeautifulSoup(response.text, "html.parser").main.get_text(" ").split())


@pytest.mark.parametrize(
    ("name", "size"),
    [
        ("FORCE", 4.448222),
        ("LINE_LOAD", 14.59390),
        ("MOMENT", 1.355818),
        ("ROTATIONAL_STIFFNESS", 0.1129848),
        ("STRESS", 6.894757),
        ("MODULUS", 0.006894757),
        ("MODULUS_PA", 6894757),
        ("DENSITY", 16.01846),
        ("LINE_MASS", 1.488164),
        ("SECTION_INERTIA", 4.162314e-7),
        ("STIFFNESS_N", 175126.8),
        ("FLEXIBILITY", 5.710147),
    ],
)
def test_the_us_units_have_their_usual_sizes(name, size):
    assert getattr(quantities, name).us.size == pytest.approx(size, rel=1e-6)


@given(st.decimals("0.001", "99999", places=4), st.sampled_from(sorted(GirderPart.QUANTITIES)))
def test_any_typed_value_comes_back_as_typed(typed, key):
    quantity = GirderPart.QUANTITIES[key]
    assert float(quantity.typed(quantity.us.stored(float(typed))).replace(",", "")) == float(typed)


def test_a_beam_in_us_units_deflects_as_by_hand():
    beam = {key: GRILLAGE[key] for key in ("youngs_modulus_ksi", "density_lb_ft3", "section", "sensors")}
    beam |= {"spans_ft": [80], "elements": 4}
    beam["load_cases"] = [{"id": "truck", "loads": [{"position_ft": 40, "force_kip": 72}]}]
    drawing, *tables = definitions.blocks(definitions.plausible_model(beam))
    inches = 72 * 960**3 / (48 * 29000 * 15500)
    assert {table.title: table.rows for table in tables}["Sensors"] == [
        ["D1", "deflection", "1", "40", f"{inches:.2f} in"]
    ]
    assert (drawing.x, np.nanmax(drawing.series[0].x)) == ("Position (ft)", pytest.approx(80))


def test_a_file_is_stored_in_metric_keys_and_is_edited_in_the_units_that_it_was_typed_in(staff):
    from_a_calculator = GRILLAGE | {"spacing_ft": 8.333333333333, "added_mass_lb_ft": 65.3333333}
    mixed = GRILLAGE | {"cross_beams": {"width_m": 2.5, "depth_in": 3.5}}
    for typed in GRILLAGE, from_a_calculator, mixed, BEAM | {"elements": [10]}:
        structure = services.add_structure(typed, "", None, staff.user)
        stored, address = structure.definition, reverse("edit-structure", args=[structure.pk])
        assert "spans_m" in stored
        form = edit_form(staff.get(address))
        assert json.loads(form["text"]) == typed
        assert staff.post(address, form).status_code == 302
        structure.refresh_from_db()
        assert structure.definition == stored


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"spans_m": [20]}, "given twice, in two units, as spans_ft and spans_m"),
        ({"spans_ft": [80, "long"]}, "In spans_ft, entry 2: it should be a valid number"),
        ({"spans_ft": [80, 10**400]}, "In spans_ft, entry 2"),
        ({"density_lb_ft3": 0.15}, "In density_lb_ft3: it should be at least 3.1214 lb/ft³."),
        ({"section": {"width_in": 20}}, "give width_in and depth_in, or area_in2 and inertia_in4"),
        ({"section": {"span_in": 20}}, "In section, span_in: there is no such key"),
        ({"section": {"position_ft": 20}}, "In section, position_ft: there is no such key"),
        ({"sensors": [{"id": "D", "kind": "strain"}]}, "In sensors, id D, position_ft: it is missing"),
        ({"supports": [{"position_ft": 81}]}, "support at 81 ft is not at the end of a span"),
        ({"youngs_modulus_ksi": 29}, "The modulus is 29 ksi"),
    ],
)
def test_a_refusal_has_the_keys_and_units_of_the_file(change, words):
    with pytest.raises(Refused, match=re.escape(words)):
        definitions.plausible_model(GRILLAGE | change)


def test_a_metric_file_is_refused_in_meters_whatever_the_agency_uses():
    with pytest.raises(Refused, match="support at 7 m is not"):
        definitions.plausible_model(BEAM | {"supports": [{"position_m": 7}]})


@pytest.mark.parametrize("model", [BracingCase, StandardGirders, StandardTruss])
def test_a_form_starts_with_round_figures_and_takes_the_limits_that_it_states(model):
    blank = OptionsForm(None, model)
    assert not METRIC.search(str(blank))
    required = {name for name in model.QUANTITIES if model.model_fields[name].default is not None}
    assert {model.us_keys()[key] for key in model.US_DEFAULTS} == required
    untouched = {field.name: field.value() for field in blank}
    assert OptionsForm(untouched, model).is_valid()
    for key in model.us_keys():
        for extreme in "-1", "1e12":
            errors = OptionsForm(untouched | {key: extreme}, model).errors.get(key, [""])
            if stated := re.match(r"It should be at (?:least|most) ([\d,.e-]+) ", errors[0]):
                assert key not in OptionsForm(untouched | {key: stated[1].replace(",", "")}, model).errors
            else:
                assert extreme == "1e12" or errors[0].startswith("It should be more than 0 ")


def test_a_grillage_from_the_form_comes_back_as_typed(staff):
    address = reverse("new-structure")
    typed = {"spans_ft": "62.5; 81.333", "depth_in": "54.125", "girders": "3", "load_kip": "71.9"}
    page = staff.post(address, submitted(staff.get(address)) | typed, follow=True)
    for words in "Spans (ft) 62.5; 81.333", "30 × 54.125 in", "3, 8 ft apart", "71.9 kip", "(ksi) 4,700":
        assert words in text_of(page)
    assert not METRIC.search(text_of(page))
    edited = json.loads(edit_form(staff.get(f"{page.wsgi_request.path}edit/"))["text"])
    assert (edited["spans_ft"], edited["section"]["depth_in"]) == ([62.5, 81.333], 54.125)
    assert (
        "one number or two" in staff.post(address, submitted(staff.get(address)) | {"spans_ft": "40,5"}).text
    )


def test_a_standard_truss_is_the_same_in_both_units(run):
    results, same = [], ["--depth-m", 6, "--chord-area-mm2", 9000, "--web-area-mm2", 5000]
    same += ["--dead-load-kn-m", 30, "--live-load-kn-m", 20]
    for span in ["--span-ft", 125], ["--span-m", 38.1]:
        run("truss", "make", *span, *same, "--out", path := run.folder / "truss.json")
        results.append(run.json("truss", "analyse", path, "--response", "linear"))
    us, metric = results
    assert (us["units"], metric["units"]) == (
        {"length": "in", "force": "kip"},
        {"length": "m", "force": "kN"},
    )
    assert " in, " in us["headline"]
    for key, size, member in ("forces", 4.448222, "L3-L4"), ("stresses", 6894.757, "U1-L2"):
        assert us[key]["dead + live"][member] * size == pytest.approx(metric[key]["dead + live"][member])
    sags = [each["displacements"]["dead + live"]["L4"][1] for each in results]
    assert sags[0] * 0.0254 == pytest.approx(sags[1], rel=5e-4)


def test_the_bracing_sheet_changes_its_units_and_the_result_does_not():
    case = BracingCase.from_document(BracingCase.US_DEFAULTS | {"moment_kip_ft": 600})
    us = calculate(case)
    with preferences.using_units("metric"):
        metric = calculate(case)
    assert us.result == metric.result
    assert us.result["moment_knm"] == pytest.approx(813.49, abs=0.01)
    assert us.sheet.headline.startswith("At 600 kip·ft")
    assert not METRIC.search(json.dumps(as_stored(us.sheet), ensure_ascii=False))
    sizes = {"ft": 0.3048, "kip": 4.448222, "kip·ft": 1.355818, "kip·in/rad": 0.1129848, "Braces": 1}
    plots = [
        pair for pair in zip(us.sheet.blocks, metric.sheet.blocks, strict=True) if pair[0].kind == "plot"
    ]
    assert len(plots) == 7
    for ours, theirs in plots:
        for axis in "xy":
            size = sizes[getattr(ours, axis).rpartition("(")[2].rstrip(")")]
            for one, other in zip(ours.series, theirs.series, strict=True):
                np.testing.assert_allclose(getattr(one, axis) * size, getattr(other, axis), rtol=1e-6)


def test_a_saved_address_of_the_calculator_keeps_its_units(staff):
    metric = staff.get("/bracing/?span_m=24").context["form"]
    assert (metric["span_m"].label, metric.options["span_m"]) == ("Span (m)", 24)
    AgencySettings.objects.create(pk=1, units="metric")
    us = staff.get("/bracing/?span_ft=80").context["form"]
    assert (us["span_ft"].label, us.options["span_m"]) == ("Span (ft)", 24.384)


@pytest.mark.parametrize("name", SECTIONS)
def test_a_section_in_inches_is_the_study_s_own(staff, name):
    address = staff.get("/bracing/", {"depth_mm": "900", "section": name}).url
    query = dict(part.split("=") for part in address.partition("?")[2].split("&"))
    case = BracingCase.from_document(query)
    assert "depth_in" in query
    assert {key: getattr(case, key) for key in SECTIONS[name]} == pytest.approx(SECTIONS[name], rel=1e-3)


def test_a_calculation_keeps_the_units_that_it_was_made_in(run, staff):
    run.load("bridge_id,year,deck\nA,2020,6\n")
    page = monitored(Bridge.objects.get(), "Beam", staff.user)["calculation"].get_absolute_url()
    before = text_of(staff.get(page))
    assert "Spans (ft) 65.62" in before
    assert not METRIC.search(json.dumps(list(Calculation.objects.values_list("sheet")), ensure_ascii=False))
    AgencySettings.objects.create(pk=1, units="metric")
    assert text_of(staff.get(page)) == before
    address = reverse("calculate", args=[Structure.objects.get().pk, "damage"])
    waiting = staff.post(address, submitted(staff.get(address))).url
    work_off()
    assert "element 4 (6 to 8 m)" in text_of(staff.get(waiting, follow=True))


def test_a_tree_asks_the_same_question_in_inches():
    tree = trees.Split((0, 1), (1.0, -0.02), 2.54, trees.Leaf(0), trees.Leaf(1))
    sizes = np.array([25.4, 1])
    shown = trees.normalise(trees.in_units(tree, sizes))
    assert (
        trees.to_branch(shown, ["D [in]", "S [µε]"], ["No", "Yes"]).text
        == "D [in] − 0.0007874 × S [µε] ≤ 0.1"
    )
    readings = np.random.default_rng(0).normal(size=(2, 200)) * [[5], [200]]
    assert (trees.predict(shown, readings / sizes[:, None]) == trees.predict(tree, readings)).all()


@pytest.mark.parametrize(
    ("title", "meters"),
    [("position_ft", 0.3048), ("Position (feet)", 0.3048), ("xft", 0.3048), ("x (in)", 0.0254), ("x", 1)],
)
def test_positions_take_the_unit_in_their_title(title, meters):
    (modes,) = reader.read(modes_file().replace("position_m", title).encode())
    assert modes.positions[-1] == pytest.approx(20 * meters)


def test_one_option_in_us_units_brings_their_defaults():
    case = BracingCase.from_document({"Span_ft": 80, "depth_mm": 900})
    assert (case.span_m, case.depth_mm, case.spacing_m) == (24.384, 900, 3.048)
    assert BracingCase.from_document({"span_m": 24}).spacing_m == 3


def test_a_structure_s_page_has_what_was_typed(staff):
    page = text_of(staff.get(services.add_structure(GRILLAGE, "", None, staff.user).get_absolute_url()))
    for words in "A = 62.1 in²; I = 15,500 in⁴", "spring, 12,000 kip/in", "0.64 kip/ft", "(lb/ft) 850.5":
        assert words in page
    address = reverse("new-structure") + "?from=truss"
    form = submitted(staff.get(address)) | {"span_ft": "100.5", "chord_area_in2": "21.25"}
    AgencySettings.objects.create(pk=1, units="metric")
    page = staff.post(address, form, follow=True)
    for words in "Pratt truss, 100.5 ft", "20 ft deep", "21.25", "Yield (ksi)":
        assert words in text_of(page)
    drawing = page.context["blocks"][0]
    assert (drawing["x"], max(filter(None, drawing["series"][0]["x"]))) == ("x (ft)", 100.5)


def examined(readings, reference=None):
    return examine(
        reader.read(readings.encode()), reference and reader.read(reference.encode()), None, ExamineOptions()
    )


@pytest.mark.parametrize(
    ("title", "value", "reference"),
    [
        ("D1 (mils)", 2000, "D1 (in)\n2"),
        ("D1 (in)", 2, "D1 (mm)\n50.8"),
        ("S1 (µin/in)", 80, "S1 (microstrain)\n80"),
        ("Load (kips)", 10, "Load (kN)\n44.48222"),
        ("Flange (ksi)", 10, "Flange (MPa)\n68.94757"),
    ],
)
def test_readings_are_compared_across_units(title, value, reference):
    (row,) = examined(f"{title}\n{value}\n", reference).result["readings"]
    assert row["change"] == pytest.approx(0, abs=1e-5)


def test_a_column_with_no_unit_is_not_taken_for_millimeters_beside_inches():
    for pair in ("D1\n0.17\n", "D1 (in)\n0.17\n"), ("D1 (in)\n0.17\n", "D1\n0.17\n"):
        with pytest.raises(Refused, match="only one has a unit"):
            examined(*pair)
    assert not examined(modes_file()).sheet.warnings
    assert "read as meters" in examined(modes_file().replace("position_m", "position")).sheet.warnings[0]

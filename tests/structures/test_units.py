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
    for typed in GRILLAGE, BEAM | {"elements": [10]}:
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
        ({"youngs_modulus_ksi": 29}, "The Young's modulus is 29 ksi"),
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
    results = []
    for span in ["--span-ft", 125], ["--span-m", 38.1]:
        run("truss", "make", *span, "--out", path := run.folder / "truss.json")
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

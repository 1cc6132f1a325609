import pytest
from django.urls import reverse
from django.utils import timezone

from assets.models import Bridge
from inspections import services as record_services
from structures import charts, pdf, services
from structures.engine.sheet import Plot, Series, Sheet, as_stored
from structures.engine.truss.standard import StandardTruss
from structures.forms import OptionsForm
from structures.methods import METHODS
from structures.models import Calculation, Structure
from tests.helpers import submitted, work_off


@pytest.fixture
def bridge(run):
    run.load("bridge_id,year,deck,district\nA,2020,6,North\nB,2020,6,South\n")
    return Bridge.objects.get(number="A")


@pytest.mark.parametrize("name", METHODS)
def test_an_untouched_form_gives_the_defaults(name, metric_units):
    record = METHODS[name].options_model
    form = OptionsForm({field.name: field.initial for field in OptionsForm(None, record)}, record)
    assert form.is_valid()
    assert form.options == record().model_dump()


def test_plots_keep_text_as_text():
    series = Series("<a>", [1], [2], "points", lower=[1], upper=[4], labels=["<b>"])
    figure = charts.figure(as_stored(Plot("", [series], x="<i>")))
    assert "<" not in str(figure)
    assert (figure["data"][0]["error_y"]["array"], figure["data"][0]["error_y"]["arrayminus"]) == ([2], [1])


def test_any_text_can_be_printed():
    odd = "#x $\\frac{$ \uffff\x01"
    sheet = Sheet(odd, blocks=[Plot(odd, [Series(odd, [1], [2], "text", labels=[odd])], odd, odd)])
    inputs = {"structure": odd, "files": {}, "options": {}}
    made = Calculation(
        name=odd, method="damage", created_at=timezone.now(), inputs=inputs, sheet=as_stored(sheet)
    )
    assert pdf.render(made).startswith(b"%PDF")


def test_element_inspections_propose_a_trusss_losses(bridge, staff):
    truss = services.add_structure(StandardTruss(panels=4).definition(), "", bridge, staff.user)
    address = reverse("calculate", args=[truss.pk, "truss-capacity"])
    assert "Propose" not in staff.get(address).text
    record_services.record_inspection(
        bridge, "2021", {}, staff.user, elements=[{"element": 120, "cs1": 80, "cs3": 20}]
    )
    page = staff.get(f"{address}?propose")
    losses = page.context["form"]["losses"].value()
    assert "%" in losses
    form = staff.post(address, {"propose": "", "seed": "7", "losses": "top chord: 3%"}).context["form"]
    assert (form["seed"].value(), form["losses"].value()) == ("7", f"{losses}\ntop chord: 3%")
    assert "no member" in staff.post(address, {"losses": "member 999: 5%"}).text.lower()
    waiting = staff.post(address, submitted(page) | {"losses": losses}).url
    work_off()
    assert losses in dict(staff.get(waiting, follow=True).context["inputs"]).values()


def test_the_bracing_calculator_answers_refuses_and_keeps(bridge, staff):
    assert "assist a licensed engineer" in staff.get("/bracing/").text
    assert staff.get("/bracing/?moment_knm=900000").context["refusal"]
    assert "braces" in staff.get("/bracing/?braces=-1").context["form"].errors
    assert "span_m" in staff.get("/bracing/?span_m=").context["form"].errors
    assert not Calculation.objects.exists()
    staff.post("/bracing/?braces=7", {"bridge_number": "A"})
    work_off()
    assert Calculation.objects.get(bridge=bridge).inputs["options"]["braces"] == 7


def test_taking_a_section_changes_only_the_plates(staff, metric):
    typed = {"span_m": "41", "spacing_m": "3.3", "braces": "5"}
    form = staff.get("/bracing/", typed | {"depth_mm": "900", "section": "BT-1"}, follow=True).context["form"]
    assert {name: form[name].value() for name in typed} == typed
    assert form["depth_mm"].value() == "2000"


def test_what_has_no_bridge_is_hidden_from_other_limited_users(bridge, login):
    owner, other = (login("engineer", districts=["North"]) for _ in range(2))
    address = reverse("new-structure") + "?from=truss"
    form = submitted(owner.get(address))
    assert "no such bridge" in owner.post(address, form | {"bridge_number": "B"}).text
    page = owner.post(address, form).url
    waiting = owner.post(reverse("calculate", args=[Structure.objects.get().pk, "truss-analyse"])).url
    work_off()
    result = owner.get(waiting).url
    assert [other.get(each).status_code for each in (page, waiting, result)] == [404] * 3
    owner.post(f"{result}keep/", {"bridge_number": "A"})
    assert other.get(result).status_code == 200

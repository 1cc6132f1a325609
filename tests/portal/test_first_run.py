from bs4 import BeautifulSoup
from django.core.files.uploadedfile import SimpleUploadedFile

from assets.models import Bridge
from core.models import AgencySettings, Change
from core.models.agency import UNIT_SYSTEMS
from forecasting.models import Schedule
from inspections.models import BridgeSummary
from planning.models import Plan, Treatment
from tests.helpers import METRIC, THIS_YEAR, network_table, submitted, work_off
from tests.portal.test_pages import every_page
from tests.world import make_plan

WITH_METERS = ("/columns/", "/settings/agency")


def upload(client, content):
    page = client.post("/import/", {"uploads": SimpleUploadedFile("a.csv", content.encode())}).url
    work_off()
    client.post(f"/import/{page.strip('/').split('/')[-1]}/confirm/")
    work_off()


def test_the_first_plan_has_the_budget_that_was_given(run, staff):
    Schedule.objects.update(model="markov")
    assert "Three questions" in staff.get("/").text
    assert "not an amount" in staff.post("/start/", {"name": "Hardin", "budget": "x", "units": "us"}).text
    staff.post("/start/", {"name": "Hardin County", "budget": "$1,200,000", "units": "us"})
    assert "bridges of Hardin County" in staff.get("/").text
    upload(staff, network_table(12))
    plan = Plan.objects.get()
    assert (plan.request["budget"], "assumed" in str(plan)) == (1_200_000, False)
    assert [step.is_done for step in staff.get("/").context["checklist"]] == [True, True, False, False]


def test_a_plan_on_a_budget_that_nobody_gave_says_so_in_its_title(run, staff):
    Schedule.objects.update(model="markov")
    upload(staff, network_table(12))
    plan = Plan.objects.get()
    staff.post(f"/plans/{plan.pk}/name/", {"name": "Ours"})
    heading = BeautifulSoup(staff.get(plan.get_absolute_url()).text, "html.parser").h1
    assert "Ours (assumed budget)" in heading.text


def test_a_logo_that_is_no_picture_is_refused(db, staff):
    answer = staff.post(
        "/settings/agency/",
        submitted(staff.get("/settings/agency/"))
        | {"name": "A", "picture": SimpleUploadedFile("a.png", b"<svg/>")},
    )
    assert "not a whole PNG or JPEG" in answer.text
    assert not AgencySettings.objects.exists()


def test_feet_come_back_as_typed_and_a_form_that_is_only_saved_changes_nothing(run, staff):
    run.load("bridge_id,year,deck,length_m,width_m\nc,2020,7,20,10.5\n")
    address = f"/bridges/{Bridge.objects.get().pk}/edit/"
    changes = Change.objects.count()
    assert submitted(staff.get(address))["length_m"] == "65.6"
    staff.post(address, submitted(staff.get(address)))
    assert (Change.objects.count(), BridgeSummary.objects.get().length_m) == (changes, 20)
    staff.post(address, submitted(staff.get(address)) | {"length_m": "84.25"})
    assert (submitted(staff.get(address))["length_m"], BridgeSummary.objects.get().length_m) == (
        "84.25",
        25.6794,
    )
    assert "84.25 ft" in staff.get(Bridge.objects.get().get_absolute_url()).text

    address = Treatment.objects.get(code="deck").get_absolute_url()
    staff.post(address, submitted(staff.get(address)) | {"unit_cost": "42.75"})
    assert submitted(staff.get(address))["unit_cost"] == "42.75"
    assert round(Treatment.objects.get(code="deck").unit_cost, 2) == 460.16


def test_no_page_shows_meters_to_a_us_agency(world, staff):
    found = {}
    for address, response in every_page(staff, world).items():
        text = " ".join(BeautifulSoup(response.text, "html.parser").main.get_text(" ").split())
        text = text.replace(UNIT_SYSTEMS[1][1], "")
        if not any(part in address for part in WITH_METERS) and (match := METRIC.search(text)):
            found[address] = text[max(match.start() - 40, 0) : match.end() + 20]
    assert found == {}


def test_a_bridge_dearer_than_the_budget_is_saved_for_or_listed_for_a_grant(run):
    rows = [f"small{n},{THIS_YEAR - 1},7,7,7,60,1990,200" for n in range(5)]
    rows += [f"dear,{THIS_YEAR - 1},4,4,4,200,1950,900", f"huge,{THIS_YEAR - 1},4,4,4,9000,1950,900"]
    run.load(
        "\n".join(["bridge_id,year,deck,superstructure,substructure,deck_area_m2,year_built,adt", *rows])
    )
    run("forecast", "--model", "markov", "--no-bpm")
    plan = make_plan(budget=300_000, years=20, strategy="optimal")
    built = {each.bridge.number for each in plan.projects.filter(kind__in=["rehabilitation", "replacement"])}
    listed = {each["number"] for each in plan.result["too_dear"]}
    assert "huge" in listed
    assert "dear" in built | listed

import io
import re

import pandas as pd
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import URLResolver, get_resolver

from core import jobs
from core.models import Job
from forecasting.models import Run, Schedule
from inspections import maps
from inspections.models import Profile
from planning.models import Plan, Project, Treatment
from tests.helpers import fhwa_file, network_table, work_off

PUBLIC = {"healthz", "login/"}
MARKUP = "<b>=1+1</b>"


def routes(patterns=None):
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        yield from (
            routes(pattern.url_patterns) if isinstance(pattern, URLResolver) else [str(pattern.pattern)]
        )


def addresses():
    """An address for every route, with the key of something that exists."""
    keys = {
        "plans/projects": Project.objects.first().pk,
        "plans": Plan.objects.first().pk,
        "runs": Run.objects.first().pk,
        "bridges": Profile.objects.live().first().bridge_id,
        "treatments": Treatment.objects.first().pk,
        "schedules": Schedule.objects.first().pk,
        "": Job.objects.last().pk,
    }
    for route in routes():
        yield "/" + route.replace(
            "<int:pk>", str(next(key for start, key in keys.items() if route.startswith(start)))
        )


def pages(client):
    for address in addresses():
        response = client.get(address, follow=True)
        assert response.status_code in (200, 405), address
        if response.status_code == 200 and b"<main" in getattr(response, "content", b""):
            yield address, response.text


@pytest.mark.parametrize("route", sorted(set(routes()) - PUBLIC))
def test_every_address_needs_a_login(client, db, route):
    address = "/" + route.replace("<int:pk>", "1")
    for response in client.get(address), client.post(address):
        assert response.status_code == 302
        assert response.url.startswith("/login/")


def test_every_page_keeps_users_text_as_text_and_needs_no_outside_host(run, staff):
    run.load(
        network_table().replace("Bridge ", MARKUP).replace("North", MARKUP).replace("B00", MARKUP),
        "--agency",
        MARKUP,
    )
    run("plan", "--budget", "1M", "--name", MARKUP)
    seen = dict(pages(staff))
    assert len(seen) > 20
    for address, text in seen.items():
        assert MARKUP not in text, address
        assert not re.search(r'(src|href)="(https?:)?//', text), address
        assert not re.search(r'"name": "[^"]*\\u003C', text), address  # Plotly would read it as HTML.
    assert "&lt;b&gt;=1+1" in seen["/bridges/"]


def test_every_page_of_the_demonstration_says_that_it_is_simulated(run, staff):
    jobs.run_here("demo", {})
    run("forecast", "--model", "markov", "--no-bpm", "--through", 2030)
    assert set(
        run.table("plan", "--budget", "5M", "--years", 3, "--strategy", "worst-first")["simulated"]
    ) == {"yes"}
    for address, text in pages(staff):
        assert "simulated data" in text.lower(), address
    staff.post("/demo/remove/")
    assert (Run.objects.count(), Plan.objects.count(), Profile.objects.count()) == (0, 0, 0)
    assert "Import your bridges" in staff.get("/").text


def test_pages_work_with_no_data_and_with_no_forecast(run, staff):
    plain = ["/" + route for route in routes() if "<" not in route]
    for _ in range(2):
        for address in plain:
            assert staff.get(address, follow=True).status_code in (200, 405), address
        run.load("bridge_id,year,deck\na,2020,7\nb,2020,\n")
    assert "There is no forecast yet" in staff.get("/").text
    for profile in Profile.objects.live():
        assert staff.get(profile.bridge.get_absolute_url()).status_code == 200


def test_an_upload_can_be_checked_first_and_leads_to_a_forecast_and_a_plan(run, staff):
    Schedule.objects.update(model="markov")
    content = fhwa_file({"id": "0042"}, {"id": "bad", "deck": "X"})
    page = staff.post(
        "/import/", {"uploads": SimpleUploadedFile("de.txt", content.encode()), "check": ""}
    ).url
    work_off()
    assert "DECK_COND_058" in staff.get(page).text
    assert not Profile.objects.exists()
    staff.post(f"/import/{Job.objects.get().pk}/confirm/")
    work_off()
    assert "is an assumption" in staff.get("/").text
    text = staff.get(Profile.objects.get().bridge.get_absolute_url()).text
    for words in (
        "MILL ROAD over MILL CREEK",
        "State highway agency",
        "<dd>Steel</dd>",
        "Generated past",
        "90% band",
    ):
        assert words in text


def test_the_list_searches_filters_sorts_and_exports(network, staff):
    def listed(query):
        return [
            row.record.bridge.number
            for row in staff.get(f"/bridges/?{query}").context["table"].page.object_list
        ]

    assert listed("q=bridge+17") == ["B017"]
    assert listed("condition=poor&owner=02&nhs=no&district=South")[0] == "B000"
    assert listed("sort=-traffic")[:2] == ["B039", "B038"]
    assert listed("sort=nonsense&page=99")[0] == "B000"
    assert listed("owner=nobody") == []
    response = staff.get("/bridges/export/?owner=02&sort=-built")
    exported = pd.read_csv(io.BytesIO(response.getvalue()))
    assert (
        exported["bridge_id"].tolist()
        == listed("owner=02&sort=-built")
        == [f"B{n:03}" for n in range(36, -1, -4)]
    )
    assert set(exported["owner"]) == {"County highway agency"}


@pytest.mark.parametrize("address", ["/", "/bridges/", "/map/"])
def test_queries_do_not_grow_with_the_rows(network, staff, address, django_assert_max_num_queries):
    network("plan", "--budget", "1M", "--strategy", "worst-first")
    with django_assert_max_num_queries(30):
        staff.get(address)


def test_the_dashboards_past_is_what_was_recorded(network, staff):
    context, summary = staff.get("/").context, network.json("summary")
    inspected = next(trace for trace in context["charts"][0]["poor"]["data"] if trace["name"] == "Inspected")
    assert len(inspected["x"]) == 5
    assert inspected["y"][-1] == pytest.approx(summary["poor_deck_area_pct"], abs=0.01)
    chances = [profile.poor_chance for profile in context["at_risk"]]
    assert chances == sorted(chances, reverse=True)
    assert all(profile.condition != "poor" for profile in context["at_risk"])


def test_a_crowded_map_sends_poor_bridges_first_and_then_what_is_in_view(network, staff, monkeypatch):
    monkeypatch.setattr(maps, "MOST_POINTS", 2)
    answer = staff.get("/map/").json()
    assert (answer["partial"], [point[5] for point in answer["points"]]) == (True, ["p", "p"])
    assert [point[3] for point in staff.get("/map/?box=-81,40.385,-79,41").json()["points"]] == ["B039"]


def test_guessing_passwords_locks_the_account_for_a_while(client, db):
    codes = [
        client.post("/login/", {"username": "admin", "password": "guess"}).status_code for _ in range(10)
    ]
    assert codes == [200] * 9 + [429]

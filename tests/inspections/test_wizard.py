import io

import pandas as pd
from django.core.files.uploadedfile import SimpleUploadedFile

from core.models import Job
from forecasting.models import Schedule
from inspections.models import ColumnMapping, Profile
from tests.helpers import submitted, work_off

OWN = """\
County bridges;as of spring
Ref;Visited;Slab cond;Year;Crew
007;25.03.2019;7;1961;North
008;26.03.2019;=1+1;1970;South
"""


def step(client, address, data=None):
    """Post, let the workers finish, and return the job's page."""
    Schedule.objects.update(enabled=False)
    page = client.post(address, data).url
    work_off()
    return client.get(page)


def upload(client, text):
    return step(client, "/import/", {"uploads": SimpleUploadedFile("own.csv", text.encode())})


def test_unknown_columns_are_mapped_once_then_previewed_confirmed_and_undone(run, staff):
    assert "Map the columns" in upload(staff, OWN).text
    address = f"/import/{Job.objects.first().pk}/columns/"
    page = staff.get(address)
    assert [(field.label, samples[0]) for field, samples in page.context["form"].rows()][:2] == [
        ("Ref", "007"),
        ("Visited", "25.03.2019"),
    ]
    assert "Choose the column that holds" in staff.post(address, submitted(page)).text
    meanings = dict(
        zip([f"column{n}" for n in range(5)], ["bridge_id", "date", "deck", "year_built", ""], strict=True)
    )
    preview = step(staff, address, submitted(page) | meanings).context["job"]
    assert (preview.result["bridges_created"], preview.result["rejected"], Profile.objects.count()) == (
        1,
        1,
        0,
    )

    rejected = staff.get(f"/import/{preview.pk}/rejected/").getvalue()
    row = pd.read_csv(io.BytesIO(rejected), dtype=str).iloc[0]
    assert row[["Ref", "Slab cond", "rejected_line"]].tolist() == ["008", "'=1+1", "4"]
    assert "is not a number" in row["rejected_cause"]

    done = step(staff, f"/import/{preview.pk}/confirm/").context["job"]
    profile = Profile.objects.live().get()
    assert (profile.inspected, profile.year_built, profile.custom) == ("2019-03-25", 1961, {"Crew": "North"})
    run.load(rejected.replace(b"'=1+1", b"6"))  # The mended rows go in by the saved mapping.
    assert Profile.objects.live().get(bridge__number="008").custom == {"Crew": "South"}
    assert "Bridges removed: 1" in step(staff, f"/import/{done.pk}/undo/").text
    assert "Undone" in staff.get("/import/").text
    assert ColumnMapping.objects.count() == 1


def test_a_preview_says_what_would_be_added_and_changed(run, staff):
    run.load("bridge_id,year,deck,adt\na,2020,7,100\nb,2020,7,\n")
    result = (
        upload(staff, "bridge_id,year,deck,adt\na,2020,6,200\nb,2022,5,\nc,2022,5,\n").context["job"].result
    )
    assert [result[f"{what}_changed"] for what in ("bridges", "inspections")] == [1, 1]
    assert [(line["kind"], line["number"], line["words"]) for line in result["preview"]] == [
        ("Added", "c", ""),
        ("Changed", "a", "Traffic 100 vehicles a day → 200 vehicles a day"),
        ("Changed", "a", "Inspection of 2020: deck 7 → 6"),
        ("Added", "b", "Inspection of 2022: deck 5"),
    ]
    assert run.json("summary")["inspections"] == 2


def test_doubtful_dates_can_be_settled_without_uploading_again(run, staff):
    assert "could be day/month or month/day" in upload(staff, "bridge_id,date,deck\na,03/05/2021,7\n").text
    address = f"/import/{Job.objects.first().pk}/columns/"
    preview = step(staff, address, submitted(staff.get(address)) | {"date_order": "dmy"}).context["job"]
    step(staff, f"/import/{preview.pk}/confirm/")
    assert Profile.objects.get().inspected == "2021-05-03"


def test_sizes_in_us_units_are_made_metric(run):
    run.load("bridge_id;Length (ft);Width (ft);Detour (mi)\na;100;32,8;-1\n")
    assert Profile.objects.values_list("length_m", "deck_area_m2", "detour_km", "custom").get() == (
        30.48,
        304.8,
        None,
        {},
    )

"""Which measurements a calculation uses: their dates, and their structure when a bridge has several."""

import json
from datetime import date

import pytest
from django.core.management import CommandError
from django.urls import reverse

from assets.models import Bridge
from structures import services
from structures.engine.girders.standard import StandardGirders
from structures.engine.truss import standard as trusses
from structures.models import Calculation, Structure
from tests.helpers import submitted, work_off
from tests.structures.cases import BEAM, modes_file, uploaded


@pytest.fixture
def bridge(run):
    run.load("bridge_id,year,deck\nA,2020,6\n")
    return Bridge.objects.get()


def calculated(client, address, **fields):
    waiting = client.post(address, submitted(client.get(address)) | fields).url
    work_off()
    return client.get(waiting, follow=True)


def dated(table, day):
    header, *rows = table.splitlines()
    return "\n".join([f"{header},date", *(f"{row},{day}" for row in rows)])


def test_the_latest_survey_is_proposed_and_never_averaged_with_an_old_one(bridge, staff, run, metric):
    address = reverse("calculate", args=[services.add_structure(BEAM, "", bridge, staff.user).pk, "damage"])
    uploaded(bridge, modes_file(), staff.user, intact=True, date=date(2020, 5, 1))
    new = uploaded(bridge, dated(modes_file({4: 0.2}), "2024-05-01"), staff.user)
    old = uploaded(bridge, modes_file(), staff.user, date=date(2023, 5, 1))
    undated = uploaded(bridge, modes_file(), staff.user)
    page = calculated(staff, address)
    assert page.context["calculation"].result["stiffness_loss"][3] == pytest.approx(0.2, abs=0.002)
    inputs = dict(page.context["inputs"])
    assert inputs["Young's modulus (GPa)"] == "32.5"
    assert inputs["Section"] == "0.8 × 1.7 m; A = 1.36 m²; I = 0.3275 m⁴"
    for other, words in (old, "2023-05-01 and 2024-05-01"), (undated, "has no date"):
        with pytest.raises(AssertionError, match=words):
            calculated(staff, address, slot_current=[new.pk, other.pk])

    both = dated(modes_file(), "2023-05-01") + "\n" + dated(modes_file(), "2024-05-01").split("\n", 1)[1]
    with pytest.raises(CommandError, match="days apart"):
        run("identify_damage", *map(run.file, (json.dumps(BEAM), modes_file(), both)))


def test_a_second_beam_leaves_the_first_ones_measurements_alone(bridge, staff):
    first = services.add_structure(BEAM, "Main", bridge, staff.user)
    intact = uploaded(bridge, modes_file(), staff.user, "intact.csv", intact=True)
    services.add_structure(BEAM | {"spans_m": [12]}, "Approach", bridge, staff.user)
    current = uploaded(bridge, modes_file({4: 0.2}), staff.user)
    assert current.structure == first
    assert not any("structure" in each for each in Calculation.objects.first().sheet["warnings"])

    second = services.add_structure(BEAM, "Alike", bridge, staff.user)
    for is_intact in True, False:
        uploaded(bridge, modes_file(), staff.user, intact=is_intact, structure=second)
    page = calculated(staff, reverse("compare-measurement", args=[current.pk]))
    assert (page.context["structure"], dict(page.context["inputs"])["Reference"]) == (first, "intact.csv")
    form = staff.get(reverse("calculate", args=[first.pk, "damage"])).context["form"]
    assert (form["slot_intact"].value(), form["slot_current"].value()) == ([intact.pk], [current.pk])
    assert uploaded(bridge, modes_file(), staff.user).structure is None


def test_a_twin_goes_by_dates_and_repeats_a_dismissed_finding(bridge, staff, run):
    beam = run.file(json.dumps(StandardGirders(elements=10).definition()))
    quick = "--states", 100, "--copies", 3, "--depth", 2, "--terms", 1, "--noise-pct", 0.2
    twin = run.json("twin", "build", beam, "--varied", "3", "--bridge", "A", *quick)["calculation"]
    address = reverse("update-twin", args=[twin])

    def readings(loss, day=None):
        run("twin", "simulate", twin, "--loss", f"3:{loss}%", "--out", path := run.folder / "readings.csv")
        table = path.read_text("utf-8-sig")
        return uploaded(bridge, dated(table, day) if day else table, staff.user).pk

    damaged, sound, undated = readings(20, "2024-05-01"), readings(0, "2023-05-01"), readings(0)
    with pytest.raises(AssertionError, match="has no date"):
        calculated(staff, address, slot_readings=[damaged, undated])
    finding = calculated(staff, address, slot_readings=[damaged, sound]).context["calculation"]
    assert "about 20%" in finding.headline
    assert not calculated(staff, address).context["calculation"].alarm
    staff.post(finding.get_absolute_url(), {"state": "dismissed", "note": "A loose gauge."})
    assert "about 20%" in calculated(staff, address).context["calculation"].alarm


@pytest.mark.parametrize(
    ("field", "value"),
    [("depth_m", 1700), ("width_m", 800), ("spans_m", 2000), ("depth_m", 0.017), ("density_kg_m3", 156)],
)
def test_a_size_in_the_wrong_unit_is_refused(staff, field, value):
    address = reverse("new-structure")
    assert "Check the units" in staff.post(address, submitted(staff.get(address)) | {field: value}).text
    assert not Structure.objects.exists()


def test_files_with_wrong_units_are_refused_and_stored_ones_still_open(staff, run):
    beam = BEAM | {"section": {"width_m": 800, "depth_m": 1700}}
    with pytest.raises(CommandError, match="Check the units"):
        run("measurement", "calibrate", run.file(json.dumps(beam)), run.file(modes_file()))
    truss = trusses.StandardTruss().definition()
    truss["groups"][0]["area"] *= 1e6
    with pytest.raises(CommandError, match="Check the units"):
        run("truss", "analyse", run.file(json.dumps(truss)))
    stored = Structure.objects.create(name="Old", kind="girders", definition=beam)
    for name in "structure", "edit-structure":
        assert staff.get(reverse(name, args=[stored.pk])).status_code == 200

"""From a measurement to a special inspection and a plan."""

from importlib import import_module

import pytest
from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from assets.models import Bridge
from core.errors import Conflict, Refused
from core.models import Change, Job
from exchange.services import remove_demo
from fieldwork.models import DamageFinding, FieldInspection
from forecasting.models import Run
from inspections import services as record_services
from inspections.models import Inspection
from planning.inputs.problem import build
from planning.job_types import PlanParams
from structures import services
from structures.models import Calculation, Measurement, Structure
from tests.helpers import THIS_YEAR, submitted, work_off
from tests.structures.cases import BEAM, modes_file, monitored, uploaded


@pytest.fixture
def bridge(network):
    return Bridge.objects.get(number="B002")


def is_damaged_in_plans(bridge):
    setup = build(PlanParams(budget=1e6), Run.objects.get())
    return setup.problem.bridges["is_damaged"][setup.profiles["bridge"] == bridge.pk].item()


def finished(client, response):
    """The page that a form which starts a job ends on."""
    assert response.status_code == 302, response.context["form"].errors
    assert "Waiting for a worker" in client.get(response.url).text
    work_off()
    return client.get(response.url, follow=True)


def test_an_engineer_finds_damage_and_confirms_it(bridge, login):
    client = login("engineer", districts=["North"])
    address = f"{reverse('new-structure')}?bridge={bridge.pk}"
    client.post(address, submitted(client.get(address)) | {"elements": "10", "spans_ft": "65.6168"})
    structure = Structure.objects.get(bridge=bridge)
    for name, losses in ("intact", {}), ("now", {4: 0.2}):
        form = {"file": SimpleUploadedFile(f"{name}.csv", modes_file(losses).encode()), "intact": not losses}
        page = finished(client, client.post(reverse("new-measurement", args=[bridge.pk]), form))
    assert dict(page.context["inputs"])["Reference"] == "intact.csv"

    address = reverse("calculate", args=[structure.pk, "damage"])
    page = finished(client, client.post(address, submitted(client.get(address))))
    finding = page.context["calculation"]
    assert finding.result["stiffness_loss"] == pytest.approx([0, 0, 0, 0.2, 0, 0, 0, 0, 0, 0], abs=0.002)
    for shown in client.get("/"), client.get(bridge.get_absolute_url()):
        assert "element 4 (19.69 to 26.25 ft)" in shown.text.lower()
        assert "To be reviewed" in shown.text

    ratings = list(Inspection.objects.values_list())
    assert not is_damaged_in_plans(bridge)
    client.post(finding.get_absolute_url(), {"state": "confirmed"})
    finding.refresh_from_db()
    assert (finding.inspection.kind, finding.inspection.state) == ("special", "draft")
    assert is_damaged_in_plans(bridge)
    assert list(Inspection.objects.values_list()) == ratings
    assert login("inspector").get(reverse("field-inspections")).context["show"] == "requested"
    assert Change.objects.filter(bridge=bridge.pk, kind="damage finding").count() == 1

    client.post(finding.get_absolute_url(), {"state": "resolved", "note": "Strengthened."})
    assert not is_damaged_in_plans(bridge)
    assert "Damage found" not in client.get("/").text
    assert b"".join(client.get(reverse("calculation-sheet", args=[finding.pk]))).startswith(b"%PDF")


def test_a_finding_is_decided_once_and_never_deleted(bridge, staff):
    finding = monitored(bridge, "Beam", staff.user)["calculation"]
    with pytest.raises(Refused, match="says why"):
        services.review_finding(finding, "dismissed", " ", staff.user)
    services.review_finding(finding, "confirmed", "", staff.user)
    with pytest.raises(Conflict):
        services.review_finding(finding, "confirmed", "", staff.user)
    with pytest.raises(Refused, match="part of its record"):
        services.delete_calculation(finding, staff.user)
    with pytest.raises(Refused, match="rests on"):
        services.delete_measurement(Measurement.objects.first(), staff.user)
    second = monitored(bridge, "Again", staff.user)["calculation"]
    services.review_finding(second, "confirmed", "", staff.user)
    assert FieldInspection.objects.get().steps.count() == 2

    other = Bridge.objects.get(number="B005")
    record_services.merge_bridges(bridge, other, staff.user)
    assert set(DamageFinding.objects.values_list("bridge", flat=True)) == {other.pk}
    assert Calculation.objects.standing_findings().count() == 2
    record_services.edit_bridge(other, {"year_retired": THIS_YEAR}, staff.user)
    assert not Calculation.objects.standing_findings().exists()


def test_work_on_a_simulated_bridge_outlives_it(bridge, staff):
    Bridge.objects.update(simulated=True)
    found = monitored(Bridge.objects.get(pk=bridge.pk), "Beam", staff.user)
    remove_demo()
    assert not Bridge.history.exists()
    for record in found.values():
        assert "Kept with no bridge" in staff.get(record.get_absolute_url()).text


def test_keeping_a_twin_with_a_simulated_bridge_leaves_real_updates_real(bridge, staff):
    def made(method, **more):
        return Calculation.objects.create(
            method=method, simulated=False, inputs={}, result={}, sheet={}, **more
        )

    twin = made("twin")
    loose, placed = made("twin-update", parent=twin), made("twin-update", parent=twin, bridge=bridge)
    Bridge.objects.filter(number="B005").update(simulated=True)
    simulated = Bridge.objects.get(number="B005")
    services.attach_to_bridge(twin, simulated, staff.user)
    assert set(Calculation.objects.values_list("pk", "bridge", "simulated")) == {
        (twin.pk, simulated.pk, True),
        (loose.pk, simulated.pk, True),
        (placed.pk, bridge.pk, False),
    }


def test_simulated_measurements_never_reach_a_real_bridges_record(bridge, staff):
    finding = monitored(bridge, "Beam", staff.user, simulated=True)["calculation"]
    assert "SIMULATED DATA" in staff.get(finding.get_absolute_url()).text
    with pytest.raises(Refused, match="simulated"):
        services.review_finding(finding, "confirmed", "", staff.user)

    marked = modes_file().replace("amplitude", "amplitude,Simulated").replace("\n", ",yes\n")
    assert uploaded(bridge, marked.replace("Simulated,yes", "Simulated"), staff.user).simulated


def test_a_bad_file_fails_its_job_and_leaves_nothing(bridge, staff):
    file = SimpleUploadedFile("bad.csv", modes_file().replace("\n2,", "\n2,x", 1).encode())
    response = staff.post(reverse("new-measurement", args=[bridge.pk]), {"file": file})
    with pytest.raises(AssertionError, match=r"bad\.csv: .*[Ll]ine 13"):
        work_off()
    assert Job.objects.first().error in staff.get(response.url).text.replace("&#x27;", "'")
    assert not Measurement.objects.exists()
    assert not Calculation.objects.exists()


def test_a_file_of_other_sensors_is_kept_uncompared(bridge, staff):
    uploaded(bridge, "load_case,D1 (mm)\na,1\nb,2\n", staff.user, intact=True)
    assert uploaded(bridge, "load_case,D9 (mm)\na,1\nb,2\n", staff.user).kind == "readings"
    assert "cannot be compared" in Calculation.objects.first().sheet["warnings"][0]


def test_an_edit_leaves_calculations_alone_and_overwrites_nobody(bridge, staff):
    found = monitored(bridge, "Beam", staff.user)
    address = reverse("edit-structure", args=[found["structure"].pk])
    page = staff.get(address)
    form = submitted(page) | {"text": page.context["form"]["text"].value().replace("1.7", "1.9")}
    assert staff.post(address, form).status_code == 302
    assert "Someone else saved" in staff.post(address, form | {"name": "Mine"}).text
    assert "In elements" in staff.post(address, form | {"version": 2, "text": '{"spans_m": [9]}'}).text
    structure = Structure.objects.get()
    assert (structure.name, structure.definition["section"]["depth_m"]) == ("Beam", 1.9)
    assert Calculation.objects.first().inputs["definition"]["section"] == BEAM["section"]


def test_dismissing_the_last_finding_withdraws_an_inspection_that_nobody_has_begun(bridge, staff):
    def decide(finding, state):
        staff.post(finding.get_absolute_url(), {"state": state, "note": "Checked."})
        return list(FieldInspection.objects.order_by("pk").values_list("state", flat=True))

    first, second = (monitored(bridge, name, staff.user)["calculation"] for name in "AB")
    assert decide(first, "confirmed") == decide(second, "confirmed") == ["draft"]
    assert decide(first, "dismissed") == ["draft"]
    assert decide(second, "dismissed") == decide(second, "open") == ["discarded"]
    assert decide(second, "confirmed") == ["discarded", "draft"]
    FieldInspection.objects.get(state="draft").writers.add(staff.user)
    assert decide(second, "dismissed") == ["discarded", "draft"]


def test_damage_that_an_earlier_version_confirmed_still_weighs_in_plans(bridge):
    assert not is_damaged_in_plans(bridge)
    empty = {"simulated": False, "inputs": {}, "result": {}, "sheet": {}}
    for review, owner in ("confirmed", bridge), ("dismissed", bridge), ("confirmed", None):
        Calculation.objects.create(method="damage", review=review, bridge=owner, **empty)
    import_module("structures.migrations.0004_record_confirmed_damage").record_confirmed_damage(apps, None)
    assert DamageFinding.objects.count() == 1
    assert is_damaged_in_plans(bridge)

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.helpers import work_off
from tests.structures.cases import BEAM, modes_file


def test_from_an_upload_to_a_confirmed_finding(store, api, script):
    limited, bridge, outside = script("engineer", districts=["North"]), api.bridge("0102"), api.bridge("0215")

    def result(job):
        work_off()
        return limited.get(f"jobs/{job['id']}/")["result"]

    def upload(losses):
        form = {"bridge": bridge, "file": SimpleUploadedFile("modes.csv", modes_file(losses).encode())}
        return result(limited.client.post("/api/v1/measurements/", form | {"intact": not losses}).json())

    structure = limited.post("structures/", {"bridge": bridge, "definition": BEAM}, 201)["id"]
    slots = {"intact": [upload({})["measurement"]], "current": [upload({2: 0.3})["measurement"]]}
    asked = {"method": "damage", "structure": structure, "measurements": slots}
    address = f"calculations/{result(limited.post('calculations/', asked, 202))['calculation']}/"
    assert limited.get(address)["result"]["stiffness_loss"][1] == pytest.approx(0.3, abs=0.005)
    assert limited.post(f"{address}review/", {"state": "confirmed"}, 200)["inspection"]
    limited.post(f"{address}review/", {"state": "confirmed"}, 409)

    elsewhere = api.post("structures/", {"bridge": outside, "definition": BEAM}, 201)["id"]
    for client, change, words in (
        (limited, {"structure": elsewhere}, "no structure"),
        (api, {"structure": elsewhere}, "same bridge"),
        (api, {"measurements": {"intact": slots["intact"]}}, "current"),
        (api, {"options": {"sead": 1}}, "sead"),
        (api, {"method": "truss-size", "measurements": {}}, "needs a truss"),
    ):
        assert words in client.post("calculations/", asked | change, 400)["detail"]
    limited.post("calculations/", {"method": "bracing-study"}, 403)
    limited.patch(f"structures/{structure}/", {"version": 9, "name": "Old"}, 409)

import json
import math
import re
from pathlib import Path

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import CommandError
from django.urls import reverse

from assets.models import Bridge
from core.models import Job
from structures import services
from structures.engine import definitions
from structures.engine.bracing import study
from structures.engine.girders.standard import StandardGirders
from structures.jobs.handler import RUNNERS
from structures.methods import METHODS
from structures.models import Calculation, Measurement
from tests.helpers import METRIC, work_off
from tests.structures.cases import BEAM, modes_file


def test_every_method_has_a_runner():
    assert set(RUNNERS) == set(METHODS)


def test_the_manuals_structures_stand():
    page = (Path(__file__).parents[2] / "docs" / "engineering.md").read_text("utf-8")
    examples = [definitions.model_of(json.loads(text)) for text in re.findall(r"(?s)```json\n(.*?)```", page)]
    assert [each.elements for each in examples] == [20, 20, 66]


def test_identify_damage_gives_a_loss_for_each_element(run):
    files = [run.file(each) for each in (json.dumps(BEAM), modes_file(), modes_file({7: 0.12}))]
    result = run.json("identify_damage", *files)
    assert result["stiffness_loss"] == pytest.approx([0] * 6 + [0.12] + [0] * 3, abs=0.002)
    twice = run("identify_damage", *files[:2], files[1])
    assert "No damage detectable" in twice
    assert "both intact and current" in twice
    with pytest.raises(CommandError, match=r"file-2\.txt: This is not valid JSON"):
        run("identify_damage", files[1], *files[1:])
    with pytest.raises(CommandError, match=r"Cannot read nowhere\.csv"):
        run("identify_damage", *files[:2], "nowhere.csv")


def test_a_measurement_is_kept_with_a_bridge_and_calibrates_its_model(run):
    run.load("bridge_id,year,deck\n0102,2020,6\n")
    intact = run.file(modes_file())
    run("measurement", "read", intact, "--bridge", "0102", "--intact", "--date", "2020-05-01")
    assert Measurement.objects.values_list("kind", "intact", "bridge__number").get() == (
        "modes",
        True,
        "0102",
    )
    stiffer = run.file(json.dumps(BEAM | {"youngs_modulus_pa": 3.25e10 / 0.9}))
    assert run.json("measurement", "calibrate", stiffer, intact)["factors"] == pytest.approx(
        [0.9] * 10, rel=2e-3
    )


def test_a_twin_follows_simulated_readings_and_labels_them(run, staff):
    beam = run.file(json.dumps(StandardGirders(elements=10).definition()))
    quick = "--states", 100, "--copies", 3, "--depth", 3, "--terms", 1, "--noise-pct", 0.2
    twin = run.json("twin", "build", beam, "--varied", "3", *quick)["calculation"]
    run("twin", "simulate", twin, "--loss", "3:20%", "--out", readings := run.folder / "readings.csv")
    assert "D1 (in)" in readings.read_text("utf-8")
    first, second = (run.json("twin", "update", twin, readings) for _ in range(2))
    assert [each["loss"] for each in first["state"]] == [0.2]
    assert first["simulated"]
    assert not METRIC.search(json.dumps(list(Calculation.objects.values_list("sheet")), ensure_ascii=False))
    assert [bool(Calculation.objects.get(pk=each["calculation"]).alarm) for each in (first, second)] == [
        True,
        False,
    ]
    with pytest.raises(CommandError, match="builds on a digital twin"):
        run("twin", "update", first["calculation"], readings)

    def alarms(*options):
        key = run.json("twin", "update", twin, readings, *options)["calculation"]
        return bool(Calculation.objects.get(pk=key).alarm)

    run.load("bridge_id,year,deck\nA,2020,6\nB,2020,6\n")
    assert alarms("--bridge", "A")
    assert alarms("--bridge", "B", "--date", "2021-05-01")
    with pytest.raises(CommandError, match="2019-01-01 come after those of 2021-05-01"):
        alarms("--bridge", "B", "--date", "2019-01-01")
    Calculation.objects.filter(bridge__number="B").update(review="confirmed")
    services.review_finding(Calculation.objects.get(bridge__number="B"), "resolved", "Repaired.", staff.user)
    assert [alarms("--bridge", "B", "--date", "2021-06-01") for _ in range(2)] == [True, False]
    with pytest.raises(CommandError, match="no date"):
        alarms("--bridge", "B")


def test_a_standard_truss_is_checked_sized_and_printed(run):
    truss, sized, sheet = (run.folder / name for name in ("truss.json", "sized.json", "sheet.pdf"))
    run("truss", "make", "--kind", "warren", "--panels", 4, "--out", truss)
    analysis = run.json("truss", "analyse", truss)
    assert list(analysis["displacements"]) == list(analysis["forces"]) != []
    result = run.json("truss", "size", truss, "--starts", 1, "--out", sized, "--sheet", sheet)
    assert result["max_violation"] <= 1e-4
    assert [group["area"] for group in json.loads(sized.read_text())["groups"]] == pytest.approx(
        result["areas"]
    )
    assert sheet.read_bytes().startswith(b"%PDF")
    with pytest.raises(CommandError, match="nowhere"):
        run("truss", "capacity", truss, "--losses", "member nowhere: 5%")
    with pytest.raises(CommandError, match="needs a truss"):
        run("truss", "critical", run.file(json.dumps(BEAM)))


def test_the_default_load_bears_on_the_top_flange(run):
    default, top, centroid = (
        run.json("bracing", "check", *options)["buckling_moment_knm"]
        for options in ([], ["--load-height", "top-flange"], ["--load-height", "centroid"])
    )
    assert default == top < centroid


def test_global_buckling_limits_the_design_strength_of_a_narrow_pair(run):
    narrow = "bracing", "check", "--spacing-m", 1, "--braces", 7, "--load-height", "centroid"
    inertia_x = (305 * 902**3 - 289.1 * 860.8**3) / 12
    inertia_y = (2 * 20.6 * 305**3 + 860.8 * 15.9**3) / 12
    both_knm = math.pi**2 * 1000 * 205_000 * math.sqrt(inertia_x * inertia_y) / 22_500**2 / 1e6
    limit = 0.7 * 1.1 * both_knm / 2
    assert run.json(*narrow)["design_strength_knm"] == pytest.approx(limit)
    assert "set by global buckling" in run.json(*narrow, "--moment-knm", 1.02 * limit)["warnings"][0]
    rigid = run.json(*narrow, "--loading", "uniform-moment", "--brace-stiffness-knm-per-rad", 1e7)
    assert both_knm < 2 * rigid["buckling_moment_knm"] < 1.05 * both_knm


def test_an_interrupted_study_solves_only_what_is_missing(run, monkeypatch):
    monkeypatch.setattr("structures.jobs.study.STRIDE", 97)
    monkeypatch.setattr("structures.jobs.study.CASES_PER_PART", 60)
    solve, solved = study.solve_part, []

    def flaky(start, stop, every):
        solved.append(start)
        if solved == [0, 60]:
            raise OSError("The worker is lost.")
        return solve(start, stop, every)

    monkeypatch.setattr(study, "solve_part", flaky)
    command = "bracing", "study", "--no-compare", "--no-leave-sections-out", "--epochs", 2, "--neurons", 8
    with pytest.raises(CommandError):
        run(*command)
    made = run.json(*command, "--out", run.folder / "network.safetensors")["calculation"]
    assert solved[:4] == [0, 60, 60, 120]
    assert Job.objects.first().log.startswith("1 of ")
    assert default_storage.exists(f"bracing-study/{study.VERSION}-97/0.csv")
    checked = run.json("bracing", "check", "--study", made)["calculation"]
    assert Calculation.objects.get(pk=checked).parent_id == made


def test_a_job_that_an_earlier_version_queued_runs_with_the_options_that_it_stored(run, staff):
    run.load("bridge_id,year,deck\nA,2020,6\n")
    empty = {"name": "", "bridge": None, "structure": None, "definition": None, "parent": None, "limit": {}}
    path = default_storage.save("measurements/old", ContentFile(modes_file().encode()))
    file = {"name": "old.csv", "path": path, "kind": "", "simulated": False, "date": "", "intact": True}
    upload = {
        "options": {},
        "bridge": Bridge.objects.get().pk,
        "files": {"measurement": [file], "reference": []},
    }
    Job.objects.create(kind="examine", lock="a", params=empty | upload)
    bracing = {"options": {"load_height": "centroid"}, "files": {}}
    job = Job.objects.create(kind="bracing", lock="b", params=empty | bracing)
    work_off()
    assert Measurement.objects.values_list("name", "intact").get() == ("old.csv", True)
    page = staff.get(reverse("awaited", args=[job.pk]), follow=True)
    assert dict(page.context["inputs"])["Load height"] == "centroid"
    assert page.context["calculation"].result["source"] == "network"

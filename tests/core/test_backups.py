import json
import os
import shutil
import socket
import zipfile

import pytest
from django.core.management import CommandError
from django.db import connection
from django.urls import reverse
from django.utils import timezone

from assets.models import Bridge
from core.models import Job


@pytest.fixture
def saved(run):
    run.load("bridge_id,year,deck\na,2020,7\n")
    run("backup", run.folder / "saved.zip")
    run.load("bridge_id,year,deck\nb,2020,7\n")
    return run.folder / "saved.zip"


def rewritten(path, change):
    with zipfile.ZipFile(path) as old:
        members = {name: old.read(name) for name in old.namelist()}
    change(members)
    with zipfile.ZipFile(path, "w") as new:
        for name, content in members.items():
            new.writestr(name, content)


def from_the_future(members):
    manifest = json.loads(members["manifest.json"])
    manifest["migrations"].append(["core", "9999_later"])
    members["manifest.json"] = json.dumps(manifest)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:-100]), "not a whole Spankeep backup"),
        (lambda path: path.unlink(), "No such file"),
        (lambda path: rewritten(path, lambda members: members.pop("manifest.json")), "not a whole"),
        (
            lambda path: rewritten(path, lambda members: members.update({"files/../out": "x"})),
            "names the file",
        ),
        (lambda path: rewritten(path, from_the_future), "core.9999_later"),
        (
            lambda path: Job.objects.create(
                state="running", host=socket.gethostname(), pid=os.getpid(), heartbeat_at=timezone.now()
            ),
            "is running",
        ),
    ],
)
def test_a_restore_that_cannot_be_whole_changes_nothing(run, saved, spoil, cause):
    spoil(saved)
    with pytest.raises(CommandError, match=cause):
        run("restore", saved, "--overwrite")
    assert run.json("summary")["bridges"] == 2


def test_a_backup_replaces_only_an_earlier_backup(run, saved):
    assert run.json("backup", saved)["files"] == 2
    with pytest.raises(CommandError, match="is no backup"):
        run("backup", run.file("mine"))


def test_an_empty_installation_is_taken_for_a_wrong_setting(run):
    with pytest.raises(CommandError, match=r"no user or record in the .* database"):
        run("backup", run.folder / "empty.zip")
    assert not (run.folder / "empty.zip").exists()


def test_every_kind_of_record_comes_back_with_its_photos(run, world, login, settings):
    def stored():
        client, side = login("viewer"), world.inside
        addresses = (
            reverse("field-photo", args=[side.photo.pk]),
            f"/plans/{side.plan.pk}/plan.csv",
            "/export/file/",
        )
        return [client.get(address).getvalue() for address in addresses]

    before = stored()
    run("backup", run.folder / "saved.zip")
    shutil.rmtree(settings.MEDIA_ROOT)
    Bridge.objects.all().delete()
    connection.check_constraints()  # As a commit would.
    run("restore", run.folder / "saved.zip", "--overwrite")
    assert stored() == before
    assert before[0].startswith(b"\xff\xd8")

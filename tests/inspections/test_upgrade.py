"""What version 0.1.0 stored opens whole."""

import io
import re

import pytest
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from inspections.models import Element, Profile

RELEASED = [("core", "0001_initial"), ("assets", "0002_standard_scales"), ("inspections", "0001_initial")]


@pytest.mark.django_db(transaction=True, serialized_rollback=True)
def test_elements_that_were_stored_without_reports_outlast_the_next_import(run):
    executor = MigrationExecutor(connection)
    for target in RELEASED:
        MigrationExecutor(connection).migrate([target])
    model = executor.loader.project_state(RELEASED).apps.get_model
    first, second = (
        model("core.Revision").objects.create(number=n, landed_at="2026-01-01T00:00Z") for n in (1, 2)
    )
    own = {"added_in": first}
    own["bridge"] = model("assets.Bridge").objects.create(number="a", scale_id="nbi", **own)
    model("assets.BridgeYear").objects.create(year=2020, source_year=2020, federal=False, adt=5, **own)
    element = own | {
        "date": "2020",
        "element": 12,
        "parent": 0,
        "cs2": 0,
        "cs3": 0,
        "cs4": 0,
        "source_year": 2020,
    }
    model("inspections.Element").objects.create(cs1=1, replaced_in=second, **element)
    model("inspections.Element").objects.create(cs1=2, **element | {"added_in": second})

    call_command("migrate", verbosity=0, stderr=(said := io.StringIO()))
    for restored in False, True:
        if restored:  # What the upgrade backed up has the old tables.
            run("restore", re.search(r"The backup is (.*)\.$", said.getvalue())[1], "--overwrite")
        assert run.load("bridge_id,year,deck\na,2021,7\n")["inspections_created"] == 1
        assert list(Element.objects.live().values_list("element", "cs1")) == [(12, 2)]
        assert list(Profile.objects.live().values_list("adt", "deck")) == [(5, 7)]

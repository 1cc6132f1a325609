import io
from dataclasses import asdict
from types import SimpleNamespace

import pandas as pd
import pytest
from django.contrib.auth.models import User

from assets.models import Bridge, Merge
from core import jobs
from core.models import Job
from forecasting.models import Run, Schedule
from inspections import editing, merging
from inspections.models import ColumnMapping, SavedFilter
from inspections.work import NO_EFFECT
from planning import services
from planning.models import Rule, Treatment
from planning.request import Request
from tests.helpers import THIS_YEAR, network_table, work_off

QUICK = {"years": 4, "strategy": "benefit-cost", "from_approved": False}


def marked_table():
    """Every third bridge lies outside the district North, and all its text says SECRET."""
    table = pd.read_csv(io.StringIO(network_table(12)), dtype=str).assign(agency="MD", county="Kent")
    outside = table["district"] == "South"
    for column in "bridge_id", "name", "district", "county", "owner", "agency":
        table.loc[outside, column] = "SECRET" + table.loc[outside, column]
    return table.to_csv(index=False)


def make_plan(**request):
    job = jobs.submit("plan", asdict(Request(**QUICK | request)))
    work_off()
    return job.plans.get()


@pytest.fixture
def world(run):
    """`inside` has records that a user limited to North sees, and `outside` the like that they do not."""
    run.load(marked_table())
    Schedule.objects.update(enabled=False)
    run("forecast", "--model", "markov", "--no-bpm")
    run.load(f"bridge_id,year,deck\nB002,{THIS_YEAR},2\nSECRETB003,{THIS_YEAR},2\n")
    run("forecast", "--model", "markov")
    in_force = make_plan(budget=7_654_321)
    services.approve(in_force, None)
    common = {
        "run": Run.objects.forecasts().first(),
        "treatment": Treatment.objects.first(),
        "schedule": Schedule.objects.get(),
        "import_job": Job.objects.filter(kind="import").first(),
        "user": User.objects.create_user("someone"),
        "mapping": ColumnMapping.objects.create(name="Old system", columns={"ref": "bridge_id"}),
    }

    def side(number, plan):
        bridge = Bridge.objects.get(number=number)
        rule = Rule.objects.create(kind="forbidden", bridge=bridge, year=THIS_YEAR + 30)
        project = plan.projects.filter(bridge=bridge).first()
        user, facts = common["user"], {"district": editing.profile_of(bridge).district}
        merging.merge(
            editing.add_bridge(bridge.agency, f"{number}-old", bridge.scale, facts, user), bridge, user
        )
        editing.record_inspection(bridge, "2001", {}, user, elements=[{"element": 12, "cs1": 5}])
        own = {
            "work": editing.save_work(bridge, NO_EFFECT | {"name": f"Paint {number}", "date": "2001"}, user),
            "merge": Merge.objects.get(bridge=bridge),
            "saved_filter": SavedFilter.objects.create(user=user, name=number, query=""),
        }
        return SimpleNamespace(
            **common, **own, bridge=bridge, plan=plan, project=project, job=plan.job, rule=rule
        )

    return SimpleNamespace(
        inside=side("B002", make_plan(budget=5e6, limit={"district": ["North"]})),
        outside=side("SECRETB003", make_plan(budget=7_654_321, name="SECRET draft")),
        in_force=in_force,
        make_plan=make_plan,
    )

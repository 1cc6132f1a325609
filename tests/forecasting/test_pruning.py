from datetime import timedelta

from django.core.files.storage import default_storage
from django.utils import timezone

from forecasting.models import Run, SeriesForecast
from planning.models import Plan
from tests.helpers import THIS_YEAR, network_table


def test_old_runs_go_unless_a_plan_a_review_or_their_year_keeps_them(
    run, settings, django_capture_on_commit_callbacks
):
    settings.KEEP_RUNS = 1

    def forecast(planned=None):
        with django_capture_on_commit_callbacks(execute=True):
            run("forecast", "--model", "markov", "--no-bpm")
        if planned:
            run("plan", "--budget", "1M", "--years", 2, "--strategy", "worst-first", "--name", planned)
            Plan.objects.filter(name="automatic").update(automatic=True)
        return Run.objects.forecasts().first()

    run.load(network_table(6))
    last_of_its_year = forecast()
    Run.objects.update(finished_at=timezone.now() - timedelta(days=400))
    dropped, planned = forecast("automatic"), forecast("mine")
    run.load(f"bridge_id,year,deck\nB002,{THIS_YEAR},1\n")
    surprised, also_dropped, kept, newest = (forecast() for _ in range(4))
    assert set(Run.objects.all()) == {last_of_its_year, planned, surprised, kept, newest}
    assert [plan.name for plan in Plan.objects.all()] == ["mine"]
    assert not SeriesForecast.objects.filter(run__in=[dropped.pk, also_dropped.pk]).exists()
    assert [default_storage.exists(each.folder) for each in (dropped, planned)] == [False, True]

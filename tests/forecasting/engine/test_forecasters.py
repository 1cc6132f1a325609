"""The contract that every registered method keeps."""

from dataclasses import replace

import numpy as np
import pytest

from assets.scale import BCI
from core.progress import silent
from forecasting.engine import storage
from forecasting.engine.ensemble import Effort
from forecasting.engine.forecaster import Evidence
from forecasting.engine.panel import Panel
from forecasting.engine.registry import FORECASTERS, LABELS
from forecasting.engine.results import MODELS
from tests.forecasting.engine.networks import ONE_IS_BEST, assert_distributions, mean_position, simulate

NETWORKS = {
    "nbi": {"bridges": 40},
    "one is best": {"bridges": 40, "scale": ONE_IS_BEST},
    "index": {"bridges": 40, "scale": BCI, "components": ["overall"]},
}


@pytest.fixture(scope="module", params=NETWORKS)
def evidence(request):
    return Evidence.gather(Panel.of(simulate(**NETWORKS[request.param])), True, 0, Effort(2, 60), silent)


@pytest.fixture(scope="module", params=FORECASTERS)
def name(request):
    return request.param


@pytest.fixture(scope="module")
def model(name, evidence):
    return FORECASTERS[name].fit(evidence, silent)


def test_every_model_on_offer_is_registered():
    assert set(FORECASTERS) == set(LABELS) == set(MODELS) - {"best"}


def test_it_gives_distributions_on_the_scale_under_its_own_name(name, model, evidence):
    panel = evidence.panel
    forecast = model.predict(evidence, panel.latest, 40)

    assert forecast.chances.shape == (len(panel.latest), 40, panel.scale.size)
    assert_distributions(forecast.chances)
    assert all(method.startswith(name) for method in forecast.method)


def test_next_year_is_close_to_the_last_rating(model, evidence):
    panel = evidence.panel
    means = mean_position(model.predict(evidence, panel.latest, 1).chances[:, 0])

    assert np.abs(means - panel.position[panel.latest]).mean() < 0.05 * panel.scale.size


def test_a_longer_forecast_starts_with_the_shorter_one(model, evidence):
    short, long = (model.predict(evidence, evidence.panel.latest, steps).chances for steps in (3, 30))

    np.testing.assert_allclose(long[:, :3], short, atol=1e-6)


def test_a_series_alone_gets_the_forecast_that_it_gets_among_others(model, evidence):
    records = evidence.panel.latest

    alone = model.predict(evidence, records[7:8], 10).chances
    np.testing.assert_allclose(alone, model.predict(evidence, records, 10).chances[7:8], atol=1e-5)


def test_it_does_not_look_past_the_record_that_it_starts_from(model, evidence):
    panel = evidence.panel
    records = panel.timeline.at_or_before(panel.series[panel.latest], 2014)
    altered = replace(panel, position=np.where(panel.year > 2014, 0.0, panel.position))

    np.testing.assert_array_equal(
        model.predict(replace(evidence, panel=altered), records, 6).chances,
        model.predict(evidence, records, 6).chances,
    )


def test_it_is_the_same_after_saving_and_loading(model, evidence, tmp_path):
    storage.save(model, tmp_path)
    before, after = (
        each.predict(evidence, evidence.panel.latest, 10) for each in (model, storage.load(tmp_path))
    )

    np.testing.assert_array_equal(after.chances, before.chances)

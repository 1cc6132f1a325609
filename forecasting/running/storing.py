"""Writing a run's models and results, a few thousand bridges at a time."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from django.core.files import File
from django.core.files.storage import default_storage
from numpy.typing import NDArray

from assets.scale import COMPONENTS
from core.frames import insert_frame
from core.progress import Progress
from core.tables.values import as_json
from forecasting.distributions import pack
from forecasting.engine.history import SERIES
from forecasting.engine.pipeline import Trained
from forecasting.engine.results import Outlooks, Past
from forecasting.engine.work import assume
from forecasting.loading import CURVES_FILE, SERIES_COLUMNS, Network
from forecasting.models import BridgeForecast, Fit, GeneratedHistory, Run, SeriesForecast
from forecasting.network import NetworkTotals, bridge_shares, in_years, past_shares, select
from forecasting.running.comparing import compare

CHUNK = 2000


def save_models(target: str, trained: Trained) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        trained.save(folder)
        np.savez_compressed(folder / CURVES_FILE, curves=trained.curves)
        for path in filter(Path.is_file, folder.rglob("*")):
            with path.open("rb") as file:
                default_storage.save(f"{target}/{path.relative_to(folder).as_posix()}", File(file))


def save_results(
    fit: Fit, trained: Trained, network: Network, past_years: range, totals: NetworkTotals, progress: Progress
) -> None:
    run, history = fit.run, network.history
    in_service = np.flatnonzero(network.profiles["year_retired"].isna())
    for start in range(0, len(in_service), CHUNK):
        progress(start / len(in_service), f"Forecasting bridge {start + 1:,} of {len(in_service):,}")
        bridges = in_service[start : start + CHUNK]
        outlooks = _standing(trained.outlooks(bridges, run.through), network)
        works = network.works[network.works["bridge"].isin(bridges)]
        assume(outlooks, works, history.scale, trained.usual_matrices, trained.curves)
        _save_series(run, network, outlooks, trained.drivers(bridges))
        past = trained.past(bridges, past_years.start)
        save_past(run, network, past)

        outlooks = select(outlooks, outlooks.series["current"].to_numpy())
        ratings = history.ratings[history.ratings["bridge"].isin(bridges)]
        owners = outlooks.series["bridge"]
        area_m2 = network.profiles["deck_area_m2"].to_numpy()[owners.unique()]
        years = range(past_years.stop - 1, run.through + 1)
        shares = {}
        for name in "upkeep", "no_work":
            components = history.scale.shares(in_years(outlooks, getattr(outlooks, name), years))
            shares[name] = bridge_shares(components, owners, fit.dependence)
            totals.add(name, years, shares[name], area_m2)
        if run.bpm:
            generated = past_shares(outlooks, past, ratings, history.scale, past_years, fit.dependence)
            totals.add("generated", past_years, generated, area_m2)
        figures = network.stored(_bridge_figures(owners.unique(), shares, years, run.risk_year))
        insert_frame(BridgeForecast, compare(fit, figures, network.stored(ratings)), run=run.pk)


def save_past(run: Run, network: Network, past: Past) -> None:
    if past.rows.empty:
        return
    starts = np.flatnonzero(~past.rows.duplicated(SERIES))
    rows = network.stored(past.rows.iloc[starts][[*SERIES, "passed"]])
    rows["years"] = [str(years.tolist()) for years in np.split(past.rows["year"].to_numpy(int), starts[1:])]
    rows["chances"] = [pack(chances) for chances in np.split(past.chances, starts[1:])]
    insert_frame(GeneratedHistory, rows, run=run.pk)


def _standing(outlooks: Outlooks, network: Network) -> Outlooks:
    """Drop the components that are gone, and mark those that count towards the bridge's condition."""
    series = outlooks.series
    standing = network.profiles[list(COMPONENTS)].notna().to_numpy()[series["bridge"]]
    rated = standing[np.arange(len(series)), series["component"].map(COMPONENTS.index).to_numpy(int)]
    counted = pd.Series(rated).groupby(series["bridge"].to_numpy()).transform("any").to_numpy()
    series["current"] = rated | ~counted
    return select(outlooks, (series["current"] | ~series["absent"]).to_numpy())


def _save_series(run: Run, network: Network, outlooks: Outlooks, drivers: pd.DataFrame) -> None:
    rows = outlooks.series[SERIES_COLUMNS].copy()
    effects: dict[tuple[int, str], dict[str, float]] = {}
    for bridge, component, driver, effect in drivers[[*SERIES, "driver", "effect"]].itertuples(index=False):
        effects.setdefault((bridge, component), {})[driver] = round(float(effect), 2)
    rows["drivers"] = [
        as_json(effects.get(key, {})) for key in rows[SERIES].itertuples(index=False, name=None)
    ]
    starts = rows["last_year"] - outlooks.first_year
    for name in "upkeep", "no_work":
        rows[name] = [
            pack(years[start:]) for years, start in zip(getattr(outlooks, name), starts, strict=True)
        ]
    insert_frame(SeriesForecast, network.stored(rows), run=run.pk)


def _bridge_figures(
    bridges: NDArray, shares: dict[str, NDArray], years: range, risk_year: int
) -> pd.DataFrame:
    likely_poor = shares["no_work"][..., 2] >= 0.5
    return pd.DataFrame(
        {
            "bridge": bridges,
            "poor_chance": shares["upkeep"][:, years.index(risk_year), 2].astype(float).round(4),
            "poor_year": np.where(likely_poor.any(1), years.start + likely_poor.argmax(1), np.nan),
        }
    )

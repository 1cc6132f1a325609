"""Refit everything on the records up to a cut-off, and score it on the inspections that followed."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from core.progress import Progress, stage
from forecasting.engine import scores, wording
from forecasting.engine.blend import Blend
from forecasting.engine.ensemble import QUICK
from forecasting.engine.forecaster import Evidence
from forecasting.engine.history import SERIES, History
from forecasting.engine.panel import Panel, series_numbers
from forecasting.engine.registry import FORECASTERS
from forecasting.engine.results import Options
from forecasting.engine.timeline import batches

MOST_BRIDGES = 6_000
MOST_CASES = 60_000
FEWEST_CASES = 30
LONGEST_HORIZON = 30
CUTOFF_SHARES = (0.4, 0.75)
"""The cut-offs fall where about these shares of all repeat inspections had been made."""


@dataclass(frozen=True)
class Trial:
    """The cases of one cut-off (bridge, component, horizon, position), and each model's [case, state]."""

    cases: pd.DataFrame
    chances: dict[str, NDArray]
    bpm_check: dict | None


def run(history: History, options: Options, cutoff: int | None, progress: Progress) -> tuple[Blend, dict]:
    """The blend that the backtest favours, and its report."""
    history = _sample(history, options.seed)
    cutoffs = choose_cutoffs(history) if cutoff is None else [cutoff]
    cutoffs = [year for year in cutoffs if len(_cases(history, year)) >= FEWEST_CASES]
    if not cutoffs:
        blend = Blend() if options.bpm else Blend(bpm_share=0)
        return blend, _report([], 0, 0, wording.untested(cutoff), blend, None, {})
    trials = [
        trial(history, year, options, stage(progress, index / len(cutoffs), (index + 1) / len(cutoffs)))
        for index, year in enumerate(cutoffs)
    ]
    progress(1, "Scoring the backtest")
    cases = pd.concat([each.cases for each in trials], ignore_index=True)
    chances = {name: np.concatenate([each.chances[name] for each in trials]) for name in trials[0].chances}

    def choose(rows: NDArray) -> Blend:
        subset = {name: values[rows] for name, values in chances.items()}
        blend = Blend.choose(subset, cases["position"].to_numpy()[rows], cases["bridge"][rows].nunique())
        return blend if options.bpm else replace(blend, bpm_share=0)

    # Each half of the bridges is scored with the weights that the other half chose.
    half = np.unique(cases["bridge"], return_inverse=True)[1] % 2 == 0
    best = np.where(half[:, None], choose(~half).mix(chances), choose(half).mix(chances))
    models = {
        name: scores.report(history.scale, values, cases)
        for name, values in (chances | {"best": best}).items()
    }
    counts = cases["horizon"].value_counts()
    horizon = int(counts.index[counts >= min(counts.max(), max(FEWEST_CASES, len(cases) / 200))].max())
    blend = choose(np.ones(len(cases), bool))
    trust = wording.trust(models, horizon)
    return blend, _report(cutoffs, len(cases), horizon, trust, blend, trials[-1].bpm_check, models)


def choose_cutoffs(history: History) -> list[int]:
    ratings = history.ratings.sort_values("year")
    repeats = ratings["year"][ratings.duplicated(SERIES)].to_numpy(np.int64)
    if not len(repeats):
        return []
    years = np.arange(repeats[0] - 1, repeats[-1])
    made = np.searchsorted(repeats, years, side="right") / len(repeats)
    # A cut-off with next to nothing after it tests nothing; the year before the first repeat always serves.
    years, made = years[made <= 0.9], made[made <= 0.9]
    return sorted({int(years[np.abs(made - share).argmin()]) for share in CUTOFF_SHARES})


def trial(history: History, cutoff: int, options: Options, progress: Progress) -> Trial:
    def labelled(share: float, step: str) -> None:
        progress(share, f"Backtest from {cutoff}: {step[0].lower()}{step[1:]}")

    panel = Panel.of(history.until(cutoff))
    evidence = Evidence.gather(panel, options.bpm, options.seed, QUICK, stage(labelled, 0, 0.35))
    cases = _cases(history, cutoff)
    cases = cases.sample(min(len(cases), MOST_CASES), random_state=0).sort_index()
    records, index = np.unique(
        panel.timeline.last(series_numbers(panel.inventory, cases)), return_inverse=True
    )
    horizon = cases["horizon"].to_numpy()
    entries = {name: (forecaster, evidence) for name, forecaster in FORECASTERS.items()}
    if options.bpm:
        entries["tdnn_no_bpm"] = FORECASTERS["tdnn"], replace(evidence, bpm_weight=0.0)
    chances = {}
    for number, (name, (forecaster, given)) in enumerate(entries.items()):
        own = stage(labelled, 0.35 + 0.65 * number / len(entries), 0.35 + 0.65 * (number + 1) / len(entries))
        model = forecaster.fit(given, stage(own, 0, 0.9))
        chances[name] = np.empty((len(cases), panel.scale.size), np.float32)
        for part in batches(len(records), 4_000):
            own(0.9, "Forecasting")
            inside = (index >= part.start) & (index < part.stop)
            forecast = model.predict(given, records[part], int(horizon[inside].max()))
            chances[name][inside] = forecast.chances[index[inside] - part.start, horizon[inside] - 1]
    chances.setdefault("tdnn_no_bpm", chances["tdnn"])
    return Trial(cases, chances, evidence.generated.report() if evidence.generated else None)


def _cases(history: History, cutoff: int) -> pd.DataFrame:
    """Later inspections of the series that had been rated by the cut-off."""
    ratings = history.ratings.dropna(subset="rating")
    last = ratings[ratings["year"] <= cutoff].groupby(SERIES, as_index=False, observed=True)["year"].max()
    later = ratings[ratings["year"] > cutoff].merge(last, on=SERIES, suffixes=("", "_last"))
    later["horizon"] = (later["year"] - later["year_last"]).astype(np.int64)
    later["position"] = history.scale.position(later["rating"]).clip(0, history.scale.size - 1)
    later = later[later["horizon"] <= LONGEST_HORIZON].sort_values([*SERIES, "year"], ignore_index=True)
    return later[[*SERIES, "horizon", "position"]]


def _sample(history: History, seed: int) -> History:
    """At most MOST_BRIDGES, those inspected more than once first."""
    repeated = history.ratings.groupby("bridge")["year"].nunique() > 1
    if len(repeated) <= MOST_BRIDGES:
        return history
    shuffled = repeated.sample(frac=1, random_state=np.random.default_rng(seed))
    return history.only(shuffled.sort_values(ascending=False, kind="stable").index[:MOST_BRIDGES].to_numpy())


def _report(
    cutoffs: list[int],
    cases: int,
    horizon: int,
    trust: str,
    blend: Blend,
    bpm_check: dict | None,
    models: dict,
) -> dict:
    return {
        "cutoffs": cutoffs,
        "cases": cases,
        "tested_horizon": horizon,
        "trust": trust,
        "weights": blend.weights,
        "bpm_weight": blend.bpm_weight,
        "bpm_check": bpm_check
        or {"series": 0, "withheld": 0, "summary": "No generated history was checked."},
        "models": models,
    }

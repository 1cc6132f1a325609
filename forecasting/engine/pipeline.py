"""The engine's entry points: train a run, fill the past, and backtest."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from core.progress import Progress, stage
from forecasting.engine import backtesting, no_work, past, wording
from forecasting.engine.blend import Blend
from forecasting.engine.dependence import fit_dependence
from forecasting.engine.ensemble import FULL
from forecasting.engine.forecaster import Evidence, Mixture
from forecasting.engine.history import History
from forecasting.engine.lives import FAMILIES
from forecasting.engine.panel import WIDTH, Panel
from forecasting.engine.registry import FORECASTERS
from forecasting.engine.results import MODELS, Options, Past
from forecasting.engine.roster import Absences, roster
from forecasting.engine.tdnn import Tdnn
from forecasting.engine.timeline import batches
from forecasting.engine.trained import PACE_YEARS, Fitted, Trained, decline

__all__ = ["Trained", "backfill", "backtest", "train"]

MOST_PEERS = 30_000


def train(history: History, options: Options, progress: Progress) -> Trained:
    """Fit the model that `options` names; for "best", the blend that a backtest favours."""
    if options.model not in MODELS:
        raise ValueError(f"There is no model {options.model!r}; choose one of {', '.join(MODELS)}.")
    blend, report, done = Blend({options.model: 1.0}), None, 0.0
    if options.model == "best":
        blend, report = backtesting.run(history, options, None, stage(progress, 0, 0.5))
        done = 0.5 if report["cutoffs"] else 0.0
    progress = stage(progress, done, 1)
    panel = Panel.of(history)
    evidence = Evidence.gather(panel, options.bpm, options.seed, FULL, stage(progress, 0, 0.35))
    evidence = replace(evidence, bpm_weight=blend.bpm_weight if evidence.bpm else 0.0)
    if report is not None and evidence.generated:
        report["bpm_check"] = evidence.generated.report()

    weights, choice = blend.weights, wording.choice(blend.weights, report)
    models = {}
    for name in weights:
        share = stage(progress, 0.35, 0.9) if name == "tdnn" else stage(progress, 0.9, 0.9)
        models[name] = FORECASTERS[name].fit(evidence, share)
    network = models.get("tdnn")
    if isinstance(network, Tdnn) and network.network is None and set(weights) <= {"tdnn", "markov"}:
        weights, choice = {"markov": 1.0}, wording.stand_in(report)
        models = {"markov": FORECASTERS["markov"].fit(evidence, progress)}

    rows = roster(panel, Absences(history, panel))
    components = np.unique(rows["series"].to_numpy() % WIDTH)
    mixture = Mixture(models, weights)
    peer_decline = _peer_decline(mixture, evidence, rows, stage(progress, 0.9, 1))
    fitted = Fitted(
        choice, report, fit_dependence(mixture, evidence), options.seed, evidence.chain,
        evidence.ages, evidence.bpm, evidence.bpm_weight, mixture, components,
        no_work.curves(panel.scale, evidence.chain, components, options.service_lives), peer_decline,
    )  # fmt: skip
    progress(1, "Models are trained")
    return Trained(fitted, history, evidence)


def backfill(history: History, from_year: int, seed: int, progress: Progress) -> Past:
    """Every unobserved year from `from_year` on that lies between a series' last build and latest record."""
    panel = Panel.of(history)
    evidence = Evidence.gather(panel, True, seed, FULL, stage(progress, 0, 0.8))
    if evidence.bpm is None or evidence.generated is None:
        return past.nothing(panel)
    failed = evidence.generated.covering(panel, panel.latest, evidence.bpm, stage(progress, 0.8, 0.9)).failed
    absences = Absences(history, panel)
    return past.generate(
        panel, evidence.bpm, failed, absences, panel.latest, from_year, stage(progress, 0.9, 1)
    )


def backtest(history: History, options: Options, cutoff: int | None, progress: Progress) -> dict:
    """Score every model at `cutoff`, or at rolling cut-offs. docs/forecasting.md describes the report."""
    return backtesting.run(history, options, cutoff, progress)[1]


def _peer_decline(
    mixture: Mixture,
    evidence: Evidence,
    rows: pd.DataFrame,
    progress: Progress,
) -> NDArray[np.float64]:
    """Mean expected loss by [component, material family, state]; NaN where there are no such series."""
    panel, rated = evidence.panel, rows[rows["record"] >= 0]
    rated = rated.sample(min(len(rated), MOST_PEERS), random_state=0).sort_index()
    sums, counts = np.zeros((2, WIDTH, len(FAMILIES), panel.scale.size))
    for part in batches(len(rated), 5_000):
        progress(part.start / len(rated), "Calibrating the no-work outlook")
        records, family = (rated[name].to_numpy()[part] for name in ("record", "family"))
        chances = mixture.predict(evidence, records, PACE_YEARS).chances[:, -1]
        cells = panel.component[records], family, panel.state[records]
        np.add.at(sums, cells, decline(panel, records, chances))
        np.add.at(counts, cells, 1)
    return sums / np.where(counts > 0, counts, np.nan)

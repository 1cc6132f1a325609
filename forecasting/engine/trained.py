"""A finished run: its fitted models, and the forecasts, pasts and drivers that they give."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from core.progress import silent
from forecasting.engine import no_work, past, storage
from forecasting.engine.bpm import Bpm
from forecasting.engine.chain import Chain, roll
from forecasting.engine.forecaster import Evidence, Mixture
from forecasting.engine.generated import Generated
from forecasting.engine.history import History
from forecasting.engine.level import AgeTable
from forecasting.engine.panel import WIDTH, Panel, notch, series_names
from forecasting.engine.results import Outlooks, Past
from forecasting.engine.roster import Absences, roster, starting_chances
from forecasting.engine.tdnn import Tdnn
from forecasting.engine.timeline import take

PACE_YEARS = 10
PACE_TRUST = 0.5
"""The pace is this power of the ten-year ratio to peers, as only part of it lasts a lifetime."""


@storage.stored
@dataclass(frozen=True)
class Fitted:
    """All that is saved. With the history that it was fitted on, it reproduces a run."""

    choice: str
    backtest: dict | None
    dependence: float
    seed: int
    chain: Chain
    ages: AgeTable
    bpm: Bpm | None
    bpm_weight: float
    mixture: Mixture
    components: NDArray[np.int64]
    curves: NDArray[np.float32]
    peer_decline: NDArray[np.float64]
    """The mean of `decline` by [component, material family, state]."""


def decline(panel: Panel, records: NDArray, chances: NDArray) -> NDArray[np.float64]:
    """The points that each series is expected to lose by the year of `chances`, not counting gains."""
    return (chances * (panel.state[records, None] - np.arange(panel.scale.size)).clip(0)).sum(
        1, dtype=np.float64
    )


class Trained:
    def __init__(self, fitted: Fitted, history: History, evidence: Evidence) -> None:
        self.choice, self.weights, self.backtest = fitted.choice, fitted.mixture.weights, fitted.backtest
        self.dependence, self.curves = fitted.dependence, fitted.curves
        self.usual_matrices = fitted.chain.matrices
        self._fitted, self._history, self._evidence, self._panel = fitted, history, evidence, evidence.panel

    def save(self, folder: Path) -> None:
        storage.save(self._fitted, folder)

    @classmethod
    def load(cls, folder: Path, history: History) -> "Trained":
        """`history` is the one that the run was trained on."""
        fitted: Fitted = storage.load(folder)
        panel, bpm = Panel.of(history), fitted.bpm
        generated = Generated.of(panel, bpm, fitted.seed, silent) if bpm else None
        evidence = Evidence(
            panel,
            fitted.chain,
            fitted.ages,
            fitted.seed,
            bpm=bpm,
            generated=generated,
            bpm_weight=fitted.bpm_weight,
        )
        return cls(fitted, history, evidence)

    def outlooks(self, bridges: NDArray, through: int) -> Outlooks:
        """Both outlooks of the bridges' series. The first year is the same for any choice of bridges."""
        fitted, panel, rows = self._fitted, self._panel, self._rows(bridges)
        first_year = int(self._roster["last_year"].to_numpy().min(initial=through))
        record, last_year, family = (rows[name].to_numpy() for name in ("record", "last_year", "family"))
        component = rows["series"].to_numpy() % WIDTH
        start = starting_chances(panel, fitted.ages, rows)
        as_rated = (record >= 0) & rows["work_year"].isna().to_numpy()
        new_curve = no_work.curve_index(fitted.components, component, family, no_work.USUAL_PACE)
        curve, method = new_curve.copy(), np.full(len(rows), "markov", object)
        upkeep, neglect = np.zeros((2, len(rows), through - first_year + 1, panel.scale.size), np.float32)
        for year in np.unique(last_year):
            group, steps = np.flatnonzero(last_year == year), max(0, through - year)
            rated, estimated = group[as_rated[group]], group[~as_rated[group]]
            after = slice(year + 1 - first_year, None)
            if len(rated):
                forecast = fitted.mixture.predict(self._evidence, record[rated], max(steps, PACE_YEARS))
                upkeep[rated, after], method[rated] = forecast.chances[:, :steps], forecast.method
                curve[rated] += self._pace(record[rated], family[rated], forecast.chances[:, PACE_YEARS - 1])
            upkeep[estimated, after] = fitted.chain.roll(component[estimated], start[estimated], steps)
            neglect[group, after] = roll(fitted.curves, curve[group], start[group], steps)
            if year <= through:
                upkeep[group, year - first_year] = neglect[group, year - first_year] = start[group]
        series = series_names(panel.inventory, rows["series"].to_numpy()).assign(
            last_year=last_year,
            last_rating=panel.scale.rating(take(panel.position, record)),
            method=method.astype(str),
            curve=curve,
            new_curve=new_curve,
            work_year=rows["work_year"].to_numpy(),
            absent=rows["absent"].to_numpy(),
        )
        return Outlooks(series, first_year, upkeep, neglect)

    def past(self, bridges: NDArray, from_year: int) -> Past:
        bpm, generated = self._evidence.bpm, self._evidence.generated
        if bpm is None or generated is None:
            return past.nothing(self._panel)
        record = self._rows(bridges)["record"].to_numpy()
        records = record[record >= 0]
        failed = generated.covering(self._panel, records, bpm).failed
        return past.generate(self._panel, bpm, failed, self._absences, records, from_year, silent)

    def drivers(self, bridges: NDArray) -> pd.DataFrame:
        """Rows of bridge, component, driver and effect: `Tdnn.drivers` times the network's weight."""
        rows = self._rows(bridges)
        rows = rows[(rows["record"] >= 0) & rows["work_year"].isna()]
        network = self._fitted.mixture.models.get("tdnn")
        effects = network.drivers(self._panel, rows["record"].to_numpy()) if isinstance(network, Tdnn) else {}
        return series_names(self._panel.inventory, rows["series"].to_numpy().repeat(len(effects))).assign(
            driver=np.tile(np.array(list(effects), str), len(rows)),
            effect=self.weights.get("tdnn", 0.0) * np.array(list(effects.values())).T.ravel(),
        )

    @cached_property
    def _absences(self) -> Absences:
        return Absences(self._history, self._panel)

    @cached_property
    def _roster(self) -> pd.DataFrame:
        return roster(self._panel, self._absences)

    def _rows(self, bridges: NDArray) -> pd.DataFrame:
        return self._roster[np.isin(self._roster["series"] // WIDTH, self._panel.inventory.index(bridges))]

    def _pace(self, records: NDArray, family: NDArray, chances: NDArray) -> NDArray[np.int64]:
        """Steps from the usual pace: how much more a series is expected to lose than its peers."""
        panel = self._panel
        peers = self._fitted.peer_decline[panel.component[records], family, panel.state[records]]
        cushion = 0.1 * notch(panel.scale)
        ratio = np.nan_to_num((decline(panel, records, chances) + cushion) / (peers + cushion), nan=1)
        return (
            np.abs(PACE_TRUST * np.log(ratio[:, None]) - np.log(no_work.PACES)).argmin(1) - no_work.USUAL_PACE
        )

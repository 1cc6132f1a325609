"""Generated history in the form that is stored and shown."""

import numpy as np
from numpy.typing import NDArray

from core.progress import Progress
from forecasting.engine.bpm import Bpm, current_life, unobserved
from forecasting.engine.generated import CHUNK
from forecasting.engine.panel import Panel, series_names
from forecasting.engine.results import Past
from forecasting.engine.roster import Absences
from forecasting.engine.timeline import batches


def generate(
    panel: Panel,
    bpm: Bpm,
    failed: NDArray,
    absences: Absences,
    records: NDArray,
    from_year: int,
    progress: Progress,
) -> Past:
    """The unobserved years of the series whose latest `records` are given. `failed` lists series."""
    life = current_life(panel.around(records)[0])
    series, year = unobserved(life, panel.series[records], from_year)
    present = ~absences.cover(series, year)
    series, year = series[present], year[present]
    chances = np.empty((len(series), panel.scale.size), np.float32)
    for part in batches(len(series), 10 * CHUNK):
        progress(part.start / len(series), "Generating past ratings")
        chances[part] = bpm.chances(life, series[part], year[part])
    rows = series_names(panel.inventory, series).assign(year=year, passed=~np.isin(series, failed))
    rows = rows.sort_values(["bridge", "component", "year"])
    return Past(rows.reset_index(drop=True), chances[rows.index])


def nothing(panel: Panel) -> Past:
    none = np.empty(0, np.int64)
    rows = series_names(panel.inventory, none).assign(year=none, passed=none.astype(bool))
    return Past(rows, np.empty((0, panel.scale.size), np.float32))

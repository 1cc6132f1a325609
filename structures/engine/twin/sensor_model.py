"""What the sensors read on the intact structure, how noisy they are, and what moves them besides damage.

A reading is one gauge under one load case. Arrays here are flat, over the readings in use.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import stats

from core.errors import Refused
from structures.engine.girders.model import READINGS, GirderModel
from structures.engine.quantities import BARE_COLUMNS
from structures.engine.twin.options import Allowance
from structures.engine.wording import join_names

SMALLEST_RANGE = 0.25
"""No sensor is quieter than one that reads this share of the largest reading of its kind."""
NOTHING = 1e-6
GAUGES_FOR_DRIFT_BY_CASE = 3
LOADS = (0.25, 4.0)
"""The sizes of load, against the intact one, that a test may have."""


@dataclass(frozen=True)
class SensorModel:
    """How the sensors respond, and how noisy they are.

    used:     the readings in use, as gauge × load cases + load case.
    modeled: what the intact model reads.
    intact:   what the intact structure reads: the baseline, or else the model.
    gains:    a sensor's change over the model's.
    noise:    the standard deviation of one reading.
    spread:   that of its difference from `intact`, which has noise of its own.
    scaled:   (readings, load cases) which readings grow with each load. No columns if loads are known.
    drifts:   (readings, any) what one standard unit of each effect of temperature adds.
    """

    used: np.ndarray
    modelled: np.ndarray
    intact: np.ndarray
    gains: np.ndarray
    noise: np.ndarray
    spread: np.ndarray
    scaled: np.ndarray
    drifts: np.ndarray

    def flat(self, readings: np.ndarray) -> np.ndarray:
        """Flatten (…, gauges, load cases) to (…, readings)."""
        return readings.reshape(*readings.shape[:-2], -1)[..., self.used]

    def expected(self, modelled: np.ndarray) -> np.ndarray:
        """Return the noise-free readings where the model reads (…, gauges, load cases)."""
        return self.intact + self.gains * (self.flat(modelled) - self.modelled)

    def effects(self, expected: np.ndarray) -> np.ndarray:
        """Return the matrix (readings, effects): the loads' columns, and then the drifts'."""
        return np.hstack([self.scaled * expected[:, None], self.drifts])

    def without(self, readings: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """Take effects of (…, effects) out of readings of (…, readings)."""
        loads, drifts = np.split(sizes, [self.scaled.shape[1]], axis=-1)
        return (readings - drifts @ self.drifts.T) / np.maximum(1 + loads @ self.scaled.T, LOADS[0] / 2)


def names(model: GirderModel, used: np.ndarray) -> list[str]:
    """Name the readings, as 'S3 [truck, µε]'. A sole load case goes unnamed."""
    cases = [f"{each.id}, " for each in model.definition.load_cases]
    every = [
        f"{gauge.id} [{case if cases[1:] else ''}{READINGS[gauge.kind].symbol}]"
        for gauge in model.gauges
        for case in cases
    ]
    return [every[each] for each in used]


def unit_sizes(model: GirderModel, used: np.ndarray) -> np.ndarray:
    """Return for each reading the size of the agency's unit, in mm or microstrain."""
    sizes = np.array([READINGS[gauge.kind].unit.size for gauge in model.gauges])
    return sizes[used // len(model.definition.load_cases)]


def validate_readings(model: GirderModel, readings: np.ndarray) -> np.ndarray:
    """Check the shape (sets, gauges, load cases), and put NaN for all that is no number."""
    shape = (len(model.gauges), len(model.definition.load_cases))
    readings = np.asarray(readings, float)
    if readings.shape[1:] != shape:
        raise Refused(
            f"The readings do not fit the structure's {shape[0]} sensors and {shape[1]} load cases."
        )
    if not np.isfinite(readings).any():
        raise Refused("None of the structure's sensors was read under any of its load cases.")
    return np.where(np.isfinite(readings), np.clip(readings, -1e12, 1e12), np.nan)


def from_model(
    model: GirderModel, modelled: np.ndarray, uniform: np.ndarray, noise: float, allow_for: Allowance
) -> SensorModel:
    """Build it from readings (gauges, load cases), and their growth for a `uniform` loss in all members."""
    if abs(modelled).max() < NOTHING:
        raise Refused("The load cases move none of the sensors. Are the loads or the sensors on supports?")
    cases = modelled.shape[1]
    strain = np.array([each.kind == "strain" for each in model.gauges])
    ranges = abs(modelled).max(axis=1)
    for kind in (strain, ~strain):
        ranges[kind] = np.maximum(ranges[kind], max(SMALLEST_RANGE * ranges[kind].max(initial=0), NOTHING))
    scaled = np.tile(np.eye(cases), (len(modelled), 1))
    drifts = [np.zeros((modelled.size, 0))]
    if allow_for != "nothing" and model.springs.any():
        # Springs keep their stiffness, so a softer deck is not quite a heavier load.
        drifts.append((uniform - modelled).reshape(-1, 1) / 4)
    if allow_for == "load and temperature" and strain.sum() * cases > 1:
        common = scaled * strain.repeat(cases)[:, None] * 1e3
        drifts.append(common if strain.sum() >= GAUGES_FOR_DRIFT_BY_CASE else common.sum(1, keepdims=True))
    flat, deviations = modelled.ravel(), noise * ranges.repeat(cases)
    scaled = scaled[:, :0] if allow_for == "nothing" else scaled
    used, gains = np.arange(flat.size), np.ones(flat.size)
    return SensorModel(used, flat, flat, gains, deviations, deviations, scaled, np.hstack(drifts))


def with_baseline(
    sensing: SensorModel, model: GirderModel, baseline: np.ndarray
) -> tuple[SensorModel, list[str]]:
    """Return the sensors judged by their change from intact readings, and warnings about those."""
    values = sensing.flat(validate_readings(model, baseline))
    counts = np.isfinite(values).sum(axis=0)
    kept, warnings = counts > 0, []
    if not kept.all():
        unread = names(model, sensing.used[~kept])
        warnings.append(f"The twin leaves out what has no intact reading: {join_names(unread)}.")
    sensing = SensorModel(**{name: value[kept] for name, value in vars(sensing).items()})
    intact, scatter, freedom = _average(sensing, values[:, kept])

    large = abs(sensing.modelled) >= np.median(abs(sensing.modelled))
    large &= abs(sensing.modelled) > NOTHING
    ratio = float(np.median(intact[large] / sensing.modelled[large])) if large.any() else 1.0
    if not LOADS[0] <= abs(ratio) <= LOADS[1]:
        raise Refused(
            f"The intact readings are {ratio:.3g} times the model's. Check the loads. {BARE_COLUMNS}"
        )
    # A reading near zero says little of its gain, and takes that of the others.
    doubt = (0.1 * np.maximum(abs(sensing.modelled), _ranges(sensing, model))) ** 2 + NOTHING**2
    gains = (intact * sensing.modelled + doubt * ratio) / (sensing.modelled**2 + doubt)
    odd = (abs(gains / ratio - 1) > 0.5) & (abs(sensing.modelled) > 10 * sensing.noise)
    if odd.any():
        far = join_names(names(model, sensing.used[odd]))
        warnings.append(f"Check these sensors, whose intact readings are far from the model's: {far}.")

    growth = abs(ratio)
    if freedom > 0 and scatter / growth**2 > stats.chi2.isf(0.01, freedom):
        times = np.sqrt(scatter / freedom) / growth
        growth *= times
        warnings.append(
            f"The intact readings scatter {times:.1f} times as much as the stated noise. "
            "The twin uses their scatter."
        )
    noise = sensing.noise * growth
    spread = noise * np.sqrt(1 + 1 / counts[kept])
    return replace(sensing, intact=intact, gains=gains, noise=noise, spread=spread), warnings


def _ranges(sensing: SensorModel, model: GirderModel) -> np.ndarray:
    gauges = sensing.used // len(model.definition.load_cases)
    largest = np.zeros(len(model.gauges))
    np.maximum.at(largest, gauges, abs(sensing.modelled))
    return largest[gauges]


def _average(sensing: SensorModel, values: np.ndarray) -> tuple[np.ndarray, float, int]:
    """Return the mean of sets brought to one load and temperature, their χ² and its degrees of freedom."""
    values = values[np.isfinite(values).any(axis=1)]
    mean, read = np.nanmean(values, axis=0), np.isfinite(values)
    for _ in range(4):
        effects = sensing.effects(mean) / sensing.noise[:, None]
        fits = [
            np.linalg.lstsq(effects[known], ((row - mean) / sensing.noise)[known])
            for row, known in zip(values, read, strict=True)
        ]
        levelled = sensing.without(values, np.array([each[0] for each in fits]))
        mean = np.nanmean(levelled, axis=0)
    ranks = [int(each[2]) for each in fits]
    freedom = int(read.sum()) - len(mean) - sum(ranks) + max(ranks)
    return mean, float(np.nansum(((levelled - mean) / sensing.noise) ** 2)), freedom

"""What one set of readings says: a state of the library, a sensor fault or unknown damage."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np
from scipy import special

from structures.engine.quantities import BARE_COLUMNS
from structures.engine.twin import observability, trees
from structures.engine.twin.fitter import Fit, Fitter, nonnegative_fit
from structures.engine.twin.labels import name_components
from structures.engine.twin.observability import loss_of, softening
from structures.engine.twin.sensor_model import LOADS
from structures.engine.twin.storage import Twin

RIVALS = 3
BETTER = 4.0
"""The fall in χ² by which one explanation beats another."""
CRACKED = (0.5, 10.0)
"""What a strain gauge beside or over a crack may read, against its intact reading."""

Status = Literal["classified", "sensor fault", "unknown damage", "unusable"]


@dataclass(frozen=True)
class Diagnosis:
    """Lists of losses have a fraction for each varied component, and are empty unless the set is classified.

    losses:   the twin's state, with None for a component that these readings cannot see.
    trees, linear: each classifier's own answer.
    fitted:   the losses of the best fit, between levels too.
    lowest, highest: the range of levels that the readings allow.
    misfit, limit: χ² of the best fit, and the most that noise explains.
    loads:    each load case's size against the intact test's; None if it was not read.
    sensors:  the faulty one, or those whose fault would also explain unknown damage.
    suspects: components, from 1, in which a loss would explain flagged readings.
    missing:  sensors that were not read under some load case.
    """

    status: Status
    reason: str = ""
    losses: list[float | None] = field(default_factory=list)
    trees: list[float] = field(default_factory=list)
    linear: list[float] = field(default_factory=list)
    fitted: list[float] = field(default_factory=list)
    lowest: list[float] = field(default_factory=list)
    highest: list[float] = field(default_factory=list)
    misfit: float | None = None
    limit: float | None = None
    loads: list[float | None] = field(default_factory=list)
    sensors: list[str] = field(default_factory=list)
    suspects: list[int] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)


class Diagnoser:
    """Diagnoses sets of readings. `chance` is how often noise alone may flag one, or show a loss."""

    def __init__(self, twin: Twin, chance: float) -> None:
        self.twin, self.chance, self.fitter = twin, chance, Fitter(twin)
        self.gauges, self.cases = np.divmod(twin.sensing.used, len(twin.model.definition.load_cases))
        self.clear = float(special.chdtri(1, min(2 * chance / len(twin.varied), chance)))
        self.beyond = float(softening(min(1.5 * twin.levels[-1] - 0.5 * twin.levels[-2], 0.95)))

    def diagnose(self, readings: np.ndarray) -> Diagnosis:
        """Diagnose one set of readings (gauges, load cases)."""
        values = self.twin.sensing.flat(readings)
        read = np.isfinite(values)
        return replace(self._verdict(np.nan_to_num(values), read), missing=self._ids(self.gauges[~read]))

    def _verdict(self, values: np.ndarray, read: np.ndarray) -> Diagnosis:
        fit = self.fitter.fit(values, read) if read.any() else None
        if fit is None or fit.freedom < 1:
            return Diagnosis(
                "unusable", "Too few sensors were read to tell damage from load and temperature."
            )
        if self._fits(fit):
            found = self._odd_load(fit, read) or self._classified(values, read, fit)
        else:
            found = self._reversed(values, read) or self._flagged(values, read, fit)
        return replace(found, misfit=fit.misfit, limit=self._limit(fit.freedom))

    def _limit(self, freedom: int) -> float:
        return float(special.chdtri(freedom, self.chance))

    def _fits(self, fit: Fit) -> bool:
        return fit.freedom > 0 and fit.misfit <= self._limit(fit.freedom)

    def _ids(self, gauges: np.ndarray | list[int]) -> list[str]:
        return [self.twin.model.gauges[each].id for each in dict.fromkeys(gauges)]

    def _loads(self, fit: Fit, read: np.ndarray) -> list[float | None]:
        count = self.twin.sensing.scaled.shape[1]
        return [float(1 + fit.sizes[case]) if case in self.cases[read] else None for case in range(count)]

    def _odd_load(self, fit: Fit, read: np.ndarray) -> Diagnosis | None:
        for case, load in zip(self.twin.model.definition.load_cases, self._loads(fit, read), strict=False):
            if load is not None and not LOADS[0] <= load <= LOADS[1]:
                return Diagnosis(
                    "unusable",
                    f"The readings under {case.id} are {round(load, 2) + 0.0:,.3g} times the intact ones. "
                    f"Check the load, the signs and the units. {BARE_COLUMNS}",
                )
        return None

    def _reversed(self, values: np.ndarray, read: np.ndarray) -> Diagnosis | None:
        sensing = self.twin.sensing
        down = np.array([each.kind == "deflection" for each in self.twin.model.gauges])[self.gauges]
        down &= read & (abs(sensing.intact) > 5 * sensing.spread)
        if len(set(self.gauges[down])) > 1 and (values * sensing.intact < 0)[down].all():
            return Diagnosis("unusable", "Every deflection has the wrong sign. Check which way is positive.")
        return None

    def _classified(self, values: np.ndarray, read: np.ndarray, fit: Fit) -> Diagnosis:
        """Return the better classifier's answer, held to the losses needed and the levels that fit."""
        twin, levels = self.twin, self.twin.levels
        slopes, target = fit.near.system(read)
        every, needed = list(range(len(twin.varied))), self._needed(slopes, target)
        lean = self.fitter.fit(values, read, needed)
        near = lean.near.system(read)
        if beyond := [
            twin.varied[each] + 1
            for each in needed
            if lean.softened[each] > self.beyond and _profile(*near, needed, each, [self.beyond])[0] > BETTER
        ]:
            return Diagnosis(
                "unknown damage", "The loss is beyond the library's highest level.", suspects=beyond
            )

        filled = twin.sensing.without(np.where(read, values, lean.expected), lean.sizes)
        changes = twin.linear.changes(twin.sensing, filled[None]).T
        answers = {
            "trees": np.array([trees.predict(each, changes)[0] for each in twin.trees]),
            "linear": twin.linear.predict(changes, levels)[:, 0],
        }
        ranges = np.array([self._allowed(slopes, target, every, each, fit) for each in every])
        shown = np.zeros(len(every), int)
        for each in needed:
            shown[each] = np.clip(answers[twin.better][each], *self._allowed(*near, needed, each, lean))
        seen = np.sum(slopes**2, axis=0) * softening(levels[-1]) ** 2 > self.clear
        return Diagnosis(
            "classified",
            losses=[
                float(levels[at]) if clear or at else None for at, clear in zip(shown, seen, strict=True)
            ],
            trees=levels[answers["trees"]].tolist(),
            linear=levels[answers["linear"]].tolist(),
            fitted=loss_of(lean.softened).tolist(),
            lowest=levels[np.minimum(ranges[:, 0], shown)].tolist(),
            highest=levels[np.maximum(ranges[:, 1], shown)].tolist(),
            loads=self._loads(lean, read),
        )

    def _needed(self, slopes: np.ndarray, target: np.ndarray) -> list[int]:
        """Drop losses in turn until each that is left is more than noise.

        The first to go is the least missed. Among equals, it is the one that leaves the others smallest.
        """
        needed, misfit = list(range(slopes.shape[1])), nonnegative_fit(slopes, target)[1]
        while True:
            choices = []
            for each in needed:
                fewer = [other for other in needed if other != each]
                softened, worse = nonnegative_fit(slopes[:, fewer], target)
                if worse - misfit <= self.clear:
                    choices.append((worse + np.sum((softened / self.beyond) ** 2), worse, fewer))
            if not choices:
                return needed
            _, misfit, needed = min(choices)

    def _allowed(
        self, slopes: np.ndarray, target: np.ndarray, free: list[int], index: int, fit: Fit
    ) -> tuple[int, int]:
        """Return the lowest and highest level that fit; if none does, those either side of the best fit."""
        levels = softening(self.twin.levels)
        fitting = np.flatnonzero(_profile(slopes, target, free, index, levels.tolist()) <= self.clear)
        if len(fitting):
            return int(fitting[0]), int(fitting[-1])
        above = int(np.searchsorted(levels, fit.softened[index]))
        return max(above - 1, 0), min(above, len(levels) - 1)

    def _flagged(self, values: np.ndarray, read: np.ndarray, fit: Fit) -> Diagnosis:
        faults = self._faults(values, read, fit)
        suspects, misfit = self._suspects(values, read, faults[0][1] if faults else fit)
        if not faults:
            unknown = Diagnosis("unknown damage", "No state of the library fits.", suspects=suspects)
            return self._odd_load(fit, read) or unknown
        gauge, without = faults[0]
        rivals = [each for each, other in faults if other.misfit < without.misfit + BETTER]
        if rivals[1:] or (suspects and misfit < without.misfit - BETTER):
            reason, sensors = "No state of the library fits.", self._ids(rivals)
            return Diagnosis("unknown damage", reason, sensors=sensors, suspects=suspects)
        others = read & (self.gauges != gauge)
        return self._odd_load(without, others) or self._faulty(values, read, gauge, without, suspects)

    def _faulty(
        self, values: np.ndarray, read: np.ndarray, gauge: int, without: Fit, suspects: list[int]
    ) -> Diagnosis:
        """Blame a gauge, unless it is a sound strain gauge that disagrees because of a crack beneath it."""
        twin, own, sensors = self.twin, read & (self.gauges == gauge), self._ids([gauge])
        lost = [twin.varied[each] + 1 for each in self._needed(*without.near.system(read & ~own))]
        if twin.model.gauges[gauge].kind == "strain":
            beneath = int(twin.owners[twin.model.gauge_operator[2][gauge]]) + 1
            measured = twin.sensing.without(values, without.sizes)[own]
            intact = twin.sensing.intact[own]
            ratio = measured @ intact / max(intact @ intact, 1e-300)
            in_step = np.linalg.norm(measured - ratio * intact) < np.linalg.norm(measured) / 4
            if in_step and beneath in lost and CRACKED[0] < ratio < CRACKED[1]:
                reason = "A loss seems uneven within its component, as at a crack."
                return Diagnosis("unknown damage", reason, sensors=sensors, suspects=[beneath])
            if in_step and 1 < ratio < CRACKED[1]:
                suspects = list(dict.fromkeys([beneath, *suspects]))
        reason = f"The readings fit once {sensors[0]} is left out."
        if lost:
            reason += (
                f" The others point to a loss in {name_components(lost)}: update without it to classify that."
            )
        return Diagnosis("sensor fault", reason, sensors=sensors, suspects=suspects)

    def _faults(self, values: np.ndarray, read: np.ndarray, fit: Fit) -> list[tuple[int, Fit]]:
        """Return the gauges without which the others fit, the best first. Linear fits choose which to try.

        A wild reading drags the fit far off, so those are made near the intact state too.
        """
        gauges, tried = np.unique(self.gauges[read]), set()
        for near in (fit.near, self.fitter.linearised(values, np.zeros(self.fitter.count), 1.0)):
            misfits = [nonnegative_fit(*near.system(read & (self.gauges != each)))[1] for each in gauges]
            tried |= set(gauges[np.argsort(misfits)[:RIVALS]].tolist())
        fits = [(each, self.fitter.fit(values, read & (self.gauges != each))) for each in sorted(tried)]
        return sorted((each for each in fits if self._fits(each[1])), key=lambda each: each[1].misfit)

    @cached_property
    def _outside(self) -> tuple[np.ndarray, np.ndarray]:
        """Losses that the library lacks: in a component that does not vary, or in one element of any.

        Returns their slopes when intact, (readings, losses), and the number of each one's component.
        """
        twin, owners, elements = self.twin, self.twin.owners, self.twin.model.elements
        whole, single = (
            observability.sensitivities(twin.model, each, twin.factors)
            for each in (owners, np.arange(len(owners)))
        )
        others = np.setdiff1d(owners, twin.varied)
        slopes = twin.sensing.flat(np.concatenate([whole[others], single[:elements]])) * twin.sensing.gains
        return slopes.T, np.concatenate([others, owners[:elements]]) + 1

    def _suspects(self, values: np.ndarray, read: np.ndarray, fit: Fit) -> tuple[list[int], float]:
        """Return the components where a loss outside the library explains the readings, and its misfit."""
        outside, numbers = self._outside
        slopes, target = fit.near.system(read)
        columns = fit.near.reduced(read, outside * np.clip(self.fitter.loads(fit.sizes), *LOADS)[:, None])[0]
        order = np.argsort(
            [nonnegative_fit(np.column_stack([slopes, each]), target)[1] for each in columns.T]
        )
        misfits: dict[int, float] = {}
        for each in order[np.sort(np.unique(numbers[order], return_index=True)[1])][: 2 * RIVALS]:
            trial = self.fitter.fit(values, read, extra=outside[:, each])
            if 0 < trial.softened[-1] <= softening(0.95):
                misfits[int(numbers[each])] = trial.misfit
        best = min(misfits.values(), default=np.inf)
        limit = min(best + self.clear, self._limit(fit.freedom))
        return sorted((each for each in misfits if misfits[each] <= limit), key=misfits.__getitem__), best


def _profile(
    slopes: np.ndarray, target: np.ndarray, free: list[int], index: int, softenings: list[float]
) -> np.ndarray:
    """Return the rise in misfit with one component held at each softening, and the other free ones refit."""
    others = slopes[:, [each for each in free if each != index]]
    held = [nonnegative_fit(others, target - each * slopes[:, index])[1] for each in softenings]
    return np.array(held) - nonnegative_fit(slopes[:, free], target)[1]

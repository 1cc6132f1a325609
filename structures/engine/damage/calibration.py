"""Fitting a model's stiffness to measurements of the intact structure.

Each member's factor is an overall one times a local one. The local ones have a Gaussian prior about 1, whose
width is the one under which the measurements are likeliest. So they stay at 1 if the misfit looks like noise.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from core.errors import Refused
from core.progress import Progress, silent
from structures.engine.damage.coverage import model_doubt
from structures.engine.damage.mode_matcher import Misfit, ModeMatcher
from structures.engine.damage.surveys import average_survey, shared_points
from structures.engine.girders.drawing import drawing
from structures.engine.girders.model import READINGS, GirderModel
from structures.engine.measurements.records import Modes
from structures.engine.quantities import BARE_COLUMNS
from structures.engine.sheet import Block, KeyFigure, Outcome, Plot, Series, Sheet, Table
from structures.engine.wording import sig_figs

ERRORS = {"frequency": 0.002, "shape": 0.01, "reading": 0.01}
"""The relative weights: shares of a frequency, of a mode's peak and of the largest reading of a kind."""
OVERALL = (0.4, 2.5)
WIDEST_PRIOR = 0.15
MAX_STEPS = 12
MAX_DERIVATIVES = 4_000_000
ROWS_SHOWN = 200


@dataclass(frozen=True)
class Calibration:
    """The factors on stiffness that fit the intact structure.

    factors: (members,) the overall factor included.
    errors:  (members,) the standard error of the logarithm of each local factor.
    doubt:   a sentence for the headline, if the model may not be of this structure.
    """

    factors: np.ndarray
    overall: float
    errors: np.ndarray
    doubt: str = ""


def calibrate(
    model: GirderModel, modes: list[Modes], readings: np.ndarray | None = None, progress: Progress = silent
) -> Outcome:
    """Calibrate a model. `readings` is (sets, gauges, load cases) in mm and µε, with NaN where unread."""
    means = _means(model, readings)
    if not modes and means is None:
        raise Refused("Calibration needs the modes or the static readings of the intact structure.")
    progress(0, "Pairing the modes")
    matcher = ModeMatcher(model, average_survey(modes, shared_points(model, modes))) if modes else None
    return _outcome(model, matcher, means, fit_stiffness(model, matcher, means, progress))


def fit_stiffness(
    model: GirderModel, matcher: ModeMatcher | None, readings: np.ndarray | None, progress: Progress = silent
) -> Calibration:
    """Fit the factors by Gauss-Newton steps. `readings` is (gauges, load cases)."""
    values = 0 if readings is None else np.isfinite(readings).sum()
    values += matcher.survey.shapes.size if matcher else 0
    if values * len(model.nodes) > MAX_DERIVATIVES:
        raise Refused(
            f"{values:,} measured values times {len(model.nodes):,} members is more than the limit of "
            f"{MAX_DERIVATIVES:,}. Use fewer elements, modes or points."
        )
    starts = {"modes": matcher.overall} if matcher else {}
    if readings is not None:
        starts["readings"] = _static_factor(model, readings)
    for source, factor in starts.items():
        if not OVERALL[0] <= factor <= OVERALL[1]:
            raise Refused(
                f"These {source} do not belong to this model: they need {factor:.3g} times its stiffness. "
                "Check the units, the section and the modulus."
                + (f" {BARE_COLUMNS}" if source == "readings" else "")
            )
    doubt, patterns = model_doubt(matcher) if matcher else "", _patterns(model)
    overall, local = np.log(list(starts.values())).mean(), np.zeros(len(model.nodes))
    for step in range(MAX_STEPS):
        progress(step / MAX_STEPS, "Calibrating the model")
        factors = np.exp(overall + local)
        misfit = matcher.misfit(matcher.survey, factors) if matcher else None
        parts = [_modal_rows(misfit, matcher.survey.peaks)] if matcher and misfit else []
        if readings is not None:
            parts.append(_static_rows(model, readings, factors))
        residuals, matrices, freedoms = zip(*parts, strict=True)
        matrix = np.vstack(matrices)
        shift, wanted, errors = _step(
            matrix, np.concatenate(residuals) + matrix @ local, patterns, sum(freedoms)
        )
        size = max(abs(wanted - local).max(), abs(shift))
        share = min(1, 0.4 / max(size, 1e-9))
        overall, local = overall + share * shift, np.clip(local + share * (wanted - local), -1.5, 1.5)
        if size < 2e-3:
            break
    if matcher and misfit:
        fit = (misfit.macs > 0.9) & (abs(misfit.frequency) < 0.1)
        if 2 * fit.sum() <= len(fit) + len(matcher.left_out):
            raise Refused(
                f"These modes do not belong to this model: even when it is calibrated, only {fit.sum()} of "
                f"{len(fit) + len(matcher.left_out)} have a MAC over 0.9 and a frequency within 10%. "
                "Check the spans, the supports and the positions."
            )
    return Calibration(np.exp(overall + local), float(np.exp(overall)), errors, doubt)


def _patterns(model: GirderModel) -> sparse.csr_array:
    """Return where stiffness may be off (members, patterns): a member, stretch, girder or all cross beams."""
    members, ends = len(model.nodes), model.definition.ends
    quarters = np.interp(model.middles, ends, 4 * np.arange(len(ends)))
    knots = 4 * len(ends) - 3
    elements, left, share = np.arange(model.elements), quarters.astype(int), quarters % 1
    first = (model.girders - 1) * knots + left
    stretches = sparse.coo_array(
        (np.append(1 - share, share), (np.tile(elements, 2), np.append(first, first + 1))),
        (members, knots * model.definition.girders),
    )
    kinds = np.append(model.girders, np.zeros(members - model.elements, int))
    wholes = sparse.coo_array((np.where(kinds, 1.0, 3.0), (np.arange(members), kinds)))
    return sparse.hstack([sparse.eye_array(members), stretches, wholes]).tocsr()


def _step(
    matrix: np.ndarray, target: np.ndarray, patterns: sparse.csr_array, freedom: int
) -> tuple[float, np.ndarray, np.ndarray]:
    """Return, by ridge regression, the change of the overall log, the local logs and their errors."""
    uniform = matrix.sum(axis=1)
    along = uniform / (uniform @ uniform)
    basis = matrix @ patterns
    left, singular, right = np.linalg.svd(basis - np.outer(uniform, along @ basis), full_matrices=False)
    rest = target - uniform * (along @ target)
    seen = left.T @ rest
    # Two imagined values with slight noise keep a few readings from being fitted exactly.
    unexplained, freedom = max(rest @ rest - seen @ seen, 0) + 2 * 0.02**2, freedom + 1
    ratios = np.append(0, np.geomspace(1e-3, 1e2, 41))
    gains = 1 + (ratios[:, None] * singular) ** 2
    variances = (unexplained + (seen**2 / gains).sum(axis=1)) / freedom
    widths = ratios * np.sqrt(variances)
    # Local factors must be some twenty times as likely as none.
    costs = freedom * np.log(variances) + np.log(gains).sum(axis=1) + 6 * (ratios > 0)
    best = np.argmin(np.where(widths <= WIDEST_PRIOR, costs, np.inf))
    mean = patterns.mean(axis=0)
    directions = patterns @ right.T - right @ mean
    local = directions @ (ratios[best] ** 2 * singular * seen / gains[best])
    prior = (patterns**2).sum(axis=1) - 2 * patterns @ mean + mean @ mean
    unknown = prior - directions**2 @ (1 - 1 / gains[best])
    return float(along @ (target - matrix @ local)), local, widths[best] * np.sqrt(np.maximum(unknown, 0))


def _modal_rows(misfit: Misfit, peaks: np.ndarray) -> tuple[np.ndarray, np.ndarray, int]:
    """Return the weighted residual, its derivatives by the factors' logs, and its degrees of freedom."""
    errors = np.append(
        np.full(len(peaks), ERRORS["frequency"]), (ERRORS["shape"] * peaks).repeat(misfit.shape.shape[1])
    )
    matrix = np.vstack([misfit.by_frequency, *misfit.by_shape]) / errors[:, None]
    return np.append(misfit.frequency, misfit.shape) / errors, matrix, int((misfit.freedom + 1).sum())


def _static_rows(
    model: GirderModel, readings: np.ndarray, factors: np.ndarray
) -> tuple[np.ndarray, np.ndarray, int]:
    """Do as `_modal_rows` for readings. A gauge B reads BK⁻¹f, whose derivative is −(K⁻¹Bᵀ)ᵀKₑu."""
    gauging, local, elements = model.gauge_operator
    solve = splu(model.stiffness(factors)).solve
    moved, influence = solve(model.loads), solve(gauging.T.toarray())
    gauges, cases = np.nonzero(np.isfinite(readings))
    moves, influences = (np.pad(each, [(0, 1), (0, 0)])[model.dofs] for each in (moved, influence))
    forces = model.blocks * factors[:, None, None] @ moves
    matrix = -np.einsum("eir,eir->re", influences[:, :, gauges], forces[:, :, cases])
    matrix[np.arange(len(gauges)), elements[gauges]] -= local[gauges, cases] / factors[elements[gauges]]
    errors = ERRORS["reading"] * _largest(model, readings)[gauges]
    residual = (readings - model.readings(factors, moved))[gauges, cases]
    return residual / errors, matrix / errors[:, None], len(gauges)


def _largest(model: GirderModel, readings: np.ndarray) -> np.ndarray:
    """Return for each gauge the largest reading of its kind, measured or modeled."""
    kinds = np.array([each.kind for each in model.gauges])
    sizes = np.where(np.isfinite(readings), np.fmax(abs(readings), abs(model.readings())), 0).max(axis=1)
    return np.array([max(sizes[kinds == kind].max(), 1e-6) for kind in kinds])


def _static_factor(model: GirderModel, readings: np.ndarray) -> float:
    read, scale = np.isfinite(readings), _largest(model, readings)[:, None]
    measured, modelled = (readings / scale)[read], (model.readings() / scale)[read]
    if measured @ modelled <= 0.8 * np.linalg.norm(measured) * np.linalg.norm(modelled) + 1e-12:
        raise Refused(
            "These readings do not belong to this model: they do not follow the pattern that its load cases "
            f"give. Deflections are positive down, and strains are positive in tension. {BARE_COLUMNS}"
        )
    return float(modelled @ modelled / (measured @ modelled))


def _means(model: GirderModel, readings: np.ndarray | None) -> np.ndarray | None:
    if readings is None or not np.isfinite(readings).any():
        return None
    if readings.shape[1:] != (len(model.gauges), len(model.definition.load_cases)):
        raise Refused("The readings are not those of this model's gauges and load cases.")
    read = np.isfinite(readings)
    return np.where(read, readings, 0).sum(axis=0) / np.where(read.any(axis=0), read.sum(axis=0), np.nan)


def _outcome(
    model: GirderModel, matcher: ModeMatcher | None, readings: np.ndarray | None, found: Calibration
) -> Outcome:
    states = np.ones(len(model.nodes)), found.factors
    misfits: dict[str, list[float]] = {}
    tables: list[Block] = []
    warnings = []
    if matcher:
        survey = matcher.survey
        before, after = both = [matcher.misfit(survey, factors) for factors in states]
        misfits["frequencies"] = [_rms(each.frequency) for each in both]
        misfits["shapes"] = [_rms(each.shape / survey.peaks[:, None]) for each in both]
        columns = survey.frequencies, before.frequencies, after.frequencies, before.macs, after.macs
        rows = [
            [str(number + 1), *(sig_figs(each, 5) for each in row[:3]), *(f"{each:.4f}" for each in row[3:])]
            for number, *row in zip(after.numbers, *columns, strict=True)
        ]
        headings = ["Model's mode", "Measured (Hz)", "Before (Hz)", "After (Hz)", "MAC before", "MAC after"]
        tables.append(Table("Modes", headings, rows, wide=True))
        warnings += [
            f"The mode at {each:.4g} Hz has no match in the model, and was left out."
            for each in matcher.left_out
        ]
    if readings is not None:
        read, modelled = np.isfinite(readings), [model.readings(factors) for factors in states]
        scale = _largest(model, readings)[:, None]
        misfits["readings"] = [_rms(((readings - each) / scale)[read]) for each in modelled]
        rows = []
        for gauge, case in np.argwhere(read)[:ROWS_SHOWN]:
            sensor, load_case = model.gauges[gauge], model.definition.load_cases[case]
            quantity = READINGS[sensor.kind]
            values = [quantity.number(each[gauge, case]) for each in (readings, *modelled)]
            rows.append([quantity.label(sensor.id), load_case.id, *values])
        note = f"The first {ROWS_SHOWN} of {read.sum():,}." if read.sum() > ROWS_SHOWN else ""
        headings = ["Gauge", "Load case", "Measured", "Before", "After"]
        tables.append(Table("Static readings", headings, rows, note, words=2, wide=True))
    warnings += [
        f"The {name} are still {after:.1%} off. Stiffness alone does not explain them: check the mass, the "
        "supports and the sensors."
        for name, (_, after) in misfits.items()
        if after > (0.02 if name == "frequencies" else 0.05)
    ]
    result = {
        "factors": found.factors,
        "overall_factor": found.overall,
        "misfit": {name: {"before": before, "after": after} for name, (before, after) in misfits.items()},
    }
    return Outcome(result, _sheet(model, found, misfits, tables, warnings))


def _sheet(
    model: GirderModel,
    found: Calibration,
    misfits: dict[str, list[float]],
    tables: list[Block],
    warnings: list[str],
) -> Sheet:
    local = found.factors / found.overall
    far = np.flatnonzero(abs(local - 1) > 0.1)
    locally = "and the measurements call for no local factors"
    if np.ptp(local) > 0.005:
        locally = f"with local factors from {local.min():.2f} to {local.max():.2f}"
    numbers = np.arange(1, len(local) + 1)
    lower, upper = found.factors * np.exp(np.outer([-1.96, 1.96], found.errors))
    series = [
        Series("95% interval", numbers, found.factors, "band", "faint", lower, upper),
        Series("Factor", numbers, found.factors, "points"),
        Series("Overall", numbers[[0, -1]], [found.overall] * 2, "dashed", "ink"),
    ]
    note = f"Members past {model.elements} are cross beams." if len(local) > model.elements else ""
    axis = "Member" if note else "Element"
    factors = Plot("Stiffness factors", series, axis, "Factor on stiffness", note, wide=True)
    return Sheet(
        f"The structure is {found.overall:.3f} times as stiff as its model, {locally}. {found.doubt}".strip(),
        [
            KeyFigure("Overall factor", f"{found.overall:.3f}"),
            *(
                KeyFigure(f"Misfit of the {name}", f"{after:.2%}", f"{before:.2%} before")
                for name, (before, after) in misfits.items()
            ),
        ],
        warnings,
        [drawing(model, far.tolist(), "Over 10% from the overall factor"), factors, *tables],
        [
            "Each member's stiffness is multiplied by an overall factor and a local one. Mass and supports "
            "are taken as given, so an error in them shows as stiffness.",
            "The factors are fitted by weighted least squares: "
            f"{ERRORS['frequency']:.1%} of a frequency counts as much as {ERRORS['shape']:.0%} of a mode's "
            f"peak or {ERRORS['reading']:.0%} of the largest reading. Repeats are averaged first.",
            "Local factors are drawn towards 1 by a prior whose width makes the measurements likeliest. They "
            "stay at 1 unless the misfit is clearly more like stiffness than like noise.",
            "Misfits are root mean squares, as shares of each frequency, of each mode's peak and of the "
            "largest reading of a kind.",
        ],
    )


def _rms(values: np.ndarray) -> float:
    return float(np.sqrt(np.mean(values**2)))

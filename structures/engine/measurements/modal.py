"""Modes from ambient vibration, at a model's acceleration sensors."""

from dataclasses import dataclass

import numpy as np

from core.errors import Refused
from core.progress import Progress, silent, stage
from core.spreadsheets.reader import key
from structures.engine.girders.definition import Sensor
from structures.engine.girders.model import GirderModel
from structures.engine.girders.shapes import mac
from structures.engine.measurements import mode_pairs
from structures.engine.measurements.columns import column_of
from structures.engine.measurements.mode_pairs import FREQUENCY_FACTOR, align, pair_modes, scale_to_peak
from structures.engine.measurements.options import ModalOptions
from structures.engine.measurements.records import Accelerations, Modes
from structures.engine.measurements.ssi import LEAST_SAMPLES, ORDERS, Band, Pole, bands, overlap
from structures.engine.wording import join_names

WINDOW_CYCLES = 200
LEAST_WINDOWS, MOST_WINDOWS, MAX_WINDOWS = 3, 20, 200
FOUND_IN = 0.75


@dataclass(frozen=True)
class IdentifiedModes:
    """The modes found in a record of accelerations.

    measurements: one for each window, or one of the whole record, when `window_s` is its length.
    dampings:     (modes,) shares of critical.
    left_out:     frequencies in Hz of the modes that match none of the model's, or that too few windows show.
    unplaced:     the channels that are no sensor of the model.
    """

    measurements: list[Modes]
    dampings: np.ndarray
    window_s: float
    left_out: list[float]
    unplaced: list[str]


def sensor_channels(accelerations: Accelerations, model: GirderModel) -> list[tuple[Sensor, int]]:
    """Return the acceleration sensors that have a channel, each with its index, by girder and position."""
    ids = {key(each.id) for each in model.definition.sensors}
    found = [
        (sensor, column[0])
        for sensor in model.definition.sensors
        if sensor.kind == "acceleration" and (column := column_of(sensor.id, accelerations.channels, ids))
    ]
    return sorted(found, key=lambda each: (each[0].girder, each[0].position_m))


def identify(
    accelerations: Accelerations, model: GirderModel, options: ModalOptions, progress: Progress = silent
) -> IdentifiedModes:
    """Find the modes, repeatedly if the record is long enough. Raises Refused if none is like the model's."""
    sensors = sensor_channels(accelerations, model)
    if len(sensors) < 2:
        ids = [each.id for each in model.definition.sensors if each.kind == "acceleration"]
        raise Refused(
            "Mode shapes need two or more channels named as the structure's acceleration sensors. The file "
            f"has {join_names(accelerations.channels)}, and the structure has {join_names(ids) or 'none'}."
        )
    positions = np.array([sensor.position_m for sensor, _ in sensors], float)
    girders, columns = np.array([sensor.girder for sensor, _ in sensors]), [index for _, index in sensors]
    # Modes above those sought take part in the pairing, so that none of them passes for a lower one.
    expected, shapes = mode_pairs.model_modes(model, 2 * options.modes + 4, positions, girders)
    values, seconds = accelerations.values[:, columns], len(accelerations.values) / accelerations.rate_hz
    _check([sensor for sensor, _ in sensors], values, shapes)

    highest = expected[: options.modes][-1] * FREQUENCY_FACTOR
    found: list[tuple[Pole, Band]] = []
    for count, band in enumerate(
        bands(values, accelerations.rate_hz, expected[0] / FREQUENCY_FACTOR, highest)
    ):
        progress(0.4 - 0.4 / (count + 1), f"Finding modes below {band.top_hz:.3g} Hz")
        found += [(each, band) for each in band.modes() if not any(_same(each, pole) for pole, _ in found)]
    found.sort(key=lambda each: each[0].frequency)
    frequencies = np.array([pole.frequency for pole, _ in found])
    seen = np.reshape([pole.shape for pole, _ in found], (-1, len(sensors)))
    matched = pair_modes(frequencies, seen, expected, shapes, options.least_mac)
    modes = [found[each.one] for each in matched if each.other < options.modes]
    if not modes or 2 * len(modes) < np.sum(frequencies <= modes[-1][0].frequency):
        raise Refused(_no_modes_message(frequencies, expected[0], accelerations.rate_hz, seconds))

    windows = _windows(modes, seconds, options)
    kept, repeats = _repeats(modes, windows, stage(progress, 0.4, 1))
    if not repeats:
        kept, repeats, windows = [pole for pole, _ in modes], [[pole for pole, _ in modes]], 1
    like, measurements = scale_to_peak(np.array([each.shape for each in kept])), []
    for poles in repeats:
        own = np.array([each.frequency for each in poles])
        scaled = align(np.array([each.shape for each in poles]), like)
        measurements.append(Modes(np.sort(own), positions, girders, scaled[own.argsort()]))
    left = {each.frequency for each in kept} | {
        frequencies[each.one] for each in matched if each.other >= options.modes
    }
    return IdentifiedModes(
        measurements,
        np.array([each.damping for each in kept]),
        seconds / windows,
        [float(each) for each in frequencies if each not in left and each < highest / FREQUENCY_FACTOR],
        [name for index, name in enumerate(accelerations.channels) if index not in columns],
    )


def _check(sensors: list[Sensor], values: np.ndarray, shapes: np.ndarray) -> None:
    moving, spread = abs(shapes).max(axis=0) > 1e-6 * abs(shapes).max(), np.ptp(values, axis=0)
    for index, sensor in enumerate(sensors):
        if not spread[index] and (moving[index] or not spread.any()):
            raise Refused(f"The channel of sensor {sensor.id} never changes. Remove its column.")
        last = sensors[index - 1]
        if index and (last.girder, last.position_m) == (sensor.girder, sensor.position_m):
            raise Refused(
                f"Sensors {last.id} and {sensor.id} are at the same point. Remove the column of one."
            )


def _same(one: Pole, other: Pole) -> bool:
    return overlap(one, other) and mac(one.shape[None], other.shape[None])[0, 0] > 0.9


def _no_modes_message(frequencies: np.ndarray, first_hz: float, rate_hz: float, seconds: float) -> str:
    if len(frequencies):
        return (
            f"The record has modes at {join_names([f'{each:.3g}' for each in frequencies])} Hz, but few or "
            f"none are like those of the model, which begin at {first_hz:.3g} Hz. Check the model, and each "
            "sensor's place and sign."
        )
    return (
        f"No mode stands out from the noise in {seconds:,.0f} s at {rate_hz:.4g} Hz. The model's first mode, "
        f"at {first_hz:.3g} Hz, needs at least {WINDOW_CYCLES / first_hz:,.0f} s at {2.5 * first_hz:.3g} Hz "
        "or faster."
    )


def _windows(modes: list[tuple[Pole, Band]], seconds: float, options: ModalOptions) -> int:
    if not options.window_s:
        return min(int(seconds * modes[0][0].frequency / WINDOW_CYCLES), MOST_WINDOWS)
    if options.window_s < (least := np.ceil(LEAST_SAMPLES / min(band.rate_hz for _, band in modes))):
        raise Refused(
            f"A window must be at least {least:,.0f} s long for the mode at {modes[0][0].frequency:.3g} Hz."
        )
    return min(int(seconds / options.window_s + 1e-9), MAX_WINDOWS)


def _repeats(
    modes: list[tuple[Pole, Band]], windows: int, progress: Progress
) -> tuple[list[Pole], list[list[Pole]]]:
    """Return the modes that most windows show, and their poles in each window that shows them all."""
    if windows < LEAST_WINDOWS:
        return [], []
    tracked: list[dict[int, Pole]] = []
    for window in range(windows):
        tracked.append({})
        for band in {band.rate_hz: band for _, band in modes}.values():
            progress(window / windows, f"Window {window + 1} of {windows}")
            poles = band.poles(window / windows, (window + 1) / windows)
            for index, (pole, own) in enumerate(modes):
                if own is band and 3 * len(close := poles.near(pole, 0.03 + pole.damping, 0.8)) >= ORDERS:
                    tracked[-1][index] = poles.median(close)
    kept = [
        index for index in range(len(modes)) if sum(index in each for each in tracked) >= FOUND_IN * windows
    ]
    repeats = [[each[index] for index in kept] for each in tracked if kept and each.keys() >= set(kept)]
    return [modes[index][0] for index in kept], repeats if len(repeats) >= LEAST_WINDOWS else []

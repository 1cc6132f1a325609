"""The part of a sheet on a record's spectrum and its peaks."""

from core.progress import Progress, stage
from structures.engine.measurements import report
from structures.engine.measurements.columns import UNITS
from structures.engine.measurements.estimates import CHANGE_HEADINGS, CHANGE_NOTE, Estimate
from structures.engine.measurements.mode_report import average_modes
from structures.engine.measurements.options import ExamineOptions
from structures.engine.measurements.records import Accelerations, Modes
from structures.engine.measurements.report import Report, frequency_result, percent_change, rounded
from structures.engine.measurements.spectra import Spectrum, same_peaks, spectrum
from structures.engine.sheet import KeyFigure, Plot, Series, Table, Tone
from structures.engine.wording import join_names, pluralise, sig_figs

PLOTTED = 2100
REFERENCE_PEAKS = 60


def spectrum_report(
    record: Accelerations,
    reference: Accelerations | list[Modes] | None,
    options: ExamineOptions,
    progress: Progress,
) -> Report:
    found = spectrum(record, options.resolution_hz, stage(progress, 0, 0.5))
    peaks, step = found.peaks(options.peaks), found.frequencies[1]
    now = [each.centre for each in peaks]
    part = Report()
    series = [_curve("This record", found, 1, "accent")]
    before: list[Estimate] = []
    if isinstance(reference, Accelerations):
        earlier = spectrum(reference, step, stage(progress, 0.5, 1))
        before = [each.centre for each in earlier.peaks(REFERENCE_PEAKS)]
        factors = {each.name: each.factor for each in UNITS.values()}
        known = {reference.unit, record.unit} <= set(factors)
        scale = factors[reference.unit] / factors[record.unit] if known else 1
        series.insert(0, _curve("Reference", earlier, scale**2, "faint"))
    elif reference:
        before = average_modes(reference)[0]
    paired = same_peaks(now, before)
    partners = [before[paired[index]] if index in paired else None for index in range(len(now))]

    rows = []
    for peak, partner in zip(peaks, partners, strict=True):
        centre = sig_figs(peak.centre.value), sig_figs(peak.centre.error, 2)
        rows.append([sig_figs(peak.frequency), f"{peak.density:.2e}", *centre])
        if reference:
            rows[-1] += (
                [sig_figs(partner.value), *percent_change(peak.centre, partner).cells(2)]
                if partner
                else ["–"] * 4
            )
    part.result["resolution_hz"] = step
    part.result["peaks"] = [
        frequency_result(peak.centre, partner)
        | {"frequency_hz": peak.frequency, "centre_hz": peak.centre.value, "density": peak.density}
        for peak, partner in zip(peaks, partners, strict=True)
    ]
    unit = f"({record.unit})²/Hz" if "/" in record.unit else f"{record.unit or 'unit'}²/Hz"
    part.headline = "No peak of the spectrum stands out from its noise."
    if peaks:
        highest, *rest = (f"{each.frequency:.3g}" for each in peaks[:4])
        others = f", followed by {join_names(rest)} Hz" if rest else ""
        part.headline = f"The spectrum's highest peak is at {highest} Hz{others}."
        part.figures.append(
            KeyFigure("Highest peak", f"{sig_figs(peaks[0].frequency)} Hz", f"of {len(peaks)} listed")
        )
        x = [each.frequency for each in peaks]
        y = [each.density for each in peaks]
        labels = [f"{row[0]} Hz" for row in rows]
        series.append(Series("Peaks", x, y, "points", "ink", labels=labels))
        headings = ["Frequency (Hz)", f"Density ({unit})", "Center (Hz)", "Standard error (Hz)"]
        headings += ["Reference (Hz)", "Change (%)", *CHANGE_HEADINGS] if reference else []
        part.blocks.append(
            Table("Peaks, highest first", headings, rows, CHANGE_NOTE if reference else "", 0, wide=True)
        )
    part.blocks.insert(
        0, Plot("Spectrum", series, "Frequency (Hz)", f"Density ({unit})", log_y=True, wide=True)
    )
    part.method.append(
        f"The spectrum is Welch's, the mean of {pluralise(len(record.channels), 'channel')}, "
        "from Hann segments of "
        f"{2 * len(found.frequencies) - 2:,} samples ({step:.3g} Hz apart), worth {found.averages:.0f} equal "
        "averages. A peak must rise further above its surroundings than noise would. "
        "Changes are those of its center, whose error comes from leaving out each stretch of the record."
    )
    if reference:
        report.add_summary(part, [(now[one], before[other]) for one, other in paired.items()], "peak")
        part.method.append("A peak is paired with the reference's nearest, if that is within 5%.")
        lost = [f"{each.value:.3g}" for each in before[:3] if not same_peaks([each], now)]
        if lost:
            part.warnings.append(f"No listed peak is near the reference's at {join_names(lost)} Hz.")
    return part


def _curve(name: str, found: Spectrum, scale: float, tone: Tone) -> Series:
    shown = 1 + report.downsample(found.density[1:], PLOTTED)
    return Series(
        name, rounded(found.frequencies[shown]), rounded(found.density[shown] * scale, 3), tone=tone
    )

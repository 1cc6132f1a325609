"""Means with their standard errors, and the change from one to another."""

from typing import NamedTuple

import numpy as np
from scipy import signal, special

from structures.engine.wording import sig_figs

SERIES_FROM = 20


class Estimate(NamedTuple):
    """A mean, its standard error or NaN, and that error's degrees of freedom."""

    value: float
    error: float
    freedom: float


class Change(NamedTuple):
    """A difference, its standard error, and half of its 95% interval."""

    value: float
    error: float
    margin: float

    @property
    def clear(self) -> bool:
        return bool(abs(self.value) > self.margin)

    def cells(self, digits: int = 4) -> list[str]:
        """Return the change, its standard error, and whether it lies outside the margin."""
        verdict = "–" if np.isnan(self.margin) else "yes" if self.clear else "no"
        return [signed(self.value, digits), sig_figs(self.error, 2), verdict]


CHANGE_HEADINGS = ["Standard error", "Beyond scatter"]
CHANGE_NOTE = "A change is beyond scatter if its 95% interval leaves out zero. By chance, one in twenty is."


def signed(value: float, digits: int = 4) -> str:
    return ("+" if value > 0 else "") + sig_figs(value, digits)


def mean_of(values: np.ndarray) -> Estimate:
    """Return a mean. Readings in a series resemble their neighbors, so n count as n / (1 + 2·Σρ).

    The autocorrelations ρ are summed up to the first that is negative.
    """
    count, mean = len(values), float(values.mean())
    if count < 2:
        return Estimate(mean, np.nan, np.nan)
    independent = float(count)
    if count >= SERIES_FROM and np.ptp(values):
        products = signal.correlate(values - mean, values - mean, method="fft")[count - 1 :]
        summed = products[1 : np.argmax(products < 0)].sum() / products[0]
        independent = max(2, count / (1 + 2 * summed))
    return Estimate(mean, float(np.sqrt(values.var() / (independent - 1))), independent - 1)


def change(now: Estimate, before: Estimate) -> Change:
    """Compare two means by Welch's t interval. Values with no scatter say nothing of their error."""
    difference, error = now.value - before.value, float(np.hypot(now.error, before.error))
    if not error > 1e-12 * max(abs(now.value), abs(before.value)):
        return Change(difference, np.nan, np.nan)
    freedom = 1 / sum((each.error / error) ** 4 / each.freedom for each in (now, before))
    return Change(difference, error, float(special.stdtrit(freedom, 0.975)) * error)

"""The agency's units, currency and fiscal year, for whatever writes or reads figures.

A request, a job and a command each activate the stored ones. This module knows nothing of Django, so that the
planner's sentences can use it too.
"""

import calendar
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from datetime import date
from functools import cache


@dataclass(frozen=True)
class Preferences:
    units: str = "us"
    """'us' or 'metric'."""
    currency: str = "$"
    fiscal_start_month: int = 1

    def fiscal_year(self, year: int, month: int) -> int:
        """Return the fiscal year of a month. A fiscal year has the number of the year in which it ends."""
        return year + (1 < self.fiscal_start_month <= month)

    def this_fiscal_year(self, today: date) -> int:
        return self.fiscal_year(today.year, today.month)


def fiscal_year_in_words(year: int, start_month: int) -> str:
    """Return 'Fiscal year 2028 runs from July 2027 to June 2028.', or '' for calendar years."""
    if start_month == 1:
        return ""
    first, last = calendar.month_name[start_month], calendar.month_name[start_month - 1]
    return f"Fiscal year {year} runs from {first} {year - 1} to {last} {year}."


_load: ContextVar[Callable[[], Preferences]] = ContextVar("preferences", default=Preferences)


def activate(load: Callable[[], Preferences]) -> None:
    """Use the preferences that `load` returns. It is called once, when they are first needed."""
    _load.set(cache(load))


def active() -> Preferences:
    return _load.get()()


@contextmanager
def using_units(units: str) -> Iterator[None]:
    """Use 'us' or 'metric' units in the block, whatever the agency's are."""
    load = _load.get()
    token = _load.set(cache(lambda: replace(load(), units=units)))
    try:
        yield
    finally:
        _load.reset(token)

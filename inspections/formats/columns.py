"""Columns that every bridge format has: ids, ratings and facts."""

from datetime import date
from functools import partial

import numpy as np
import pandas as pd

from assets import codes
from assets.facts import FACTS, MAX_ID, MAX_TEXT, TEXT_FACTS
from assets.scale import Scale
from assets.states import region_code
from core.tables import values
from inspections.formats.reading import ABSENT, Reading, because

OLDEST_BRIDGE = 1000


def read_id(reading: Reading, column: str, ids: pd.Series, name: str = "number") -> None:
    reading.rows[name] = ids[reading.rows.index]
    if name == "number":
        reading.reject(column, because(ids == "", "The bridge has no id."))
        rounded = ids.str.fullmatch(r"\d[.,]\d+[eE]\+\d+")
        reading.reject(column, because(rounded, "“" + ids + "” is an id that a spreadsheet has rounded."))
    reading.reject(column, because(ids.str.len() > MAX_ID, f"It is longer than {MAX_ID} characters."))


def parse_ratings(cells: pd.Series, scale: Scale, mark: str) -> tuple[pd.Series, pd.Series]:
    low, high = sorted((scale.worst, scale.best))

    def rating(text: str) -> str:
        if text.upper() == ABSENT:
            return ABSENT
        value = values.number(text, mark or ("," if "," in text else "."))
        if not low <= value <= high or not (scale.fractional or value.is_integer()):
            kind = "numbers" if scale.fractional else "whole numbers"
            raise ValueError(f"is not on the {scale.name} scale ({kind} from {low} to {high})")
        return f"{value + 0:.10g}"

    ratings, causes = values.parse_each(cells, rating, "")
    return ratings.astype(str), causes


def read_facts(reading: Reading, cells: pd.DataFrame, columns: dict[str, str], mark: str) -> None:
    """Read the facts in `columns` (fact: column). A bad one is left out, and the row is kept."""
    for name in FACTS:
        blank = "" if name in TEXT_FACTS else np.nan
        if columns.get(name) not in cells:
            reading.rows[name] = blank
            continue
        parsed, causes = values.parse_each(cells[columns[name]], partial(_fact, name, mark), blank)
        reading.rows[name] = parsed.astype(type(blank))
        reading.note(columns[name], causes, "The value was left out.")
    reading.rows["custom"] = ""


def _fact(name: str, mark: str, text: str) -> str | float:
    fact = FACTS[name]
    if name in TEXT_FACTS:
        if len(text) > MAX_TEXT:
            raise ValueError(f"is longer than {MAX_TEXT} characters")
        return (
            codes.code_of(name, text)
            if fact.kind == "code"
            else region_code(text)
            if name == "region"
            else text
        )
    if fact.kind == "flag":
        return values.flag(text)
    if fact.kind == "degrees":  # Never in thousands.
        mark = "," if "," in text else "."
    value = values.number(text.removesuffix(fact.unit).rstrip(), mark, whole=fact.kind in ("year", "count"))
    if value == 0 and fact.kind in ("year", "measure"):
        return np.nan
    least, most = -fact.most if fact.kind == "degrees" else 0, fact.most
    if fact.kind == "year":
        least, most = OLDEST_BRIDGE, date.today().year
    if not least <= value <= most:
        raise ValueError(f"is not between {least:g} and {most:.0f}")
    return value

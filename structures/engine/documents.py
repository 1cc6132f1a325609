"""Reading JSON documents into checked records."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, ClassVar, Final, Literal, Self, Union, get_args, get_origin

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    ValidationError,
    model_validator,
)
from pydantic.fields import FieldInfo
from pydantic_core import ErrorDetails, PydanticCustomError

from core import preferences, units
from core.errors import Refused
from core.spreadsheets.reader import decode
from core.units import Unit
from structures.engine.quantities import Quantity

MAX_BYTES = 5_000_000
ERRORS_SHOWN = 3
TWO_UNITS: Final = "two_units"
"""The type of the error that quotes a metric key and a US key as they were typed."""
LIMIT_DIGITS = 5
LIMITS = {"gt": "more than", "ge": "at least", "lt": "less than", "le": "at most"}

Document = dict[str, Any]
"""A JSON object whose keys its reader checks: a file's content, a stored sheet or a result."""
Lowercase = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
Id = Annotated[
    str,
    BeforeValidator(lambda value: str(value) if type(value) is int else value),
    Field(min_length=1, max_length=60, pattern=r"^[^\x00-\x1f]*$"),
]
Text = Annotated[str, Field(max_length=2000, pattern=r"^[^\x00]*$")]


class StrictModel(BaseModel):
    """Keys may be in any letter case. An unknown key is refused: a misspelt load must not vanish.

    A field in QUANTITIES is metric. It may be given in US units under its US key: `span_ft` for `span_m`.
    """

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, str_strip_whitespace=True)
    QUANTITIES: ClassVar[dict[str, Quantity]] = {}

    @classmethod
    @cache
    def us_keys(cls) -> dict[str, str]:
        """Return the name of the field for each US key."""
        return {quantity.us_key(name): name for name, quantity in cls.QUANTITIES.items()}

    @classmethod
    def units_of(cls, document: Document) -> str:
        """Return 'us' for a document that has US keys, and otherwise 'metric'."""
        return "us" if cls.us_keys().keys() & map(folded, document) else "metric"

    @model_validator(mode="before")
    @classmethod
    def _standard_keys(cls, given: JsonValue) -> JsonValue:
        if not isinstance(given, dict):
            return given
        known = {name.casefold(): name for name in cls.model_fields}
        require_distinct((known.get(folded(key), key) for key in given), "key")
        values: Document = {}
        keys: dict[str, str] = {}
        for key, value in given.items():
            name = known.get(folded(key), key)
            if (metric := cls.us_keys().get(folded(key))) in known:
                name, value = metric, _to_metric(value, cls.QUANTITIES[metric].us)
            if name in values:
                words = "the same value is given twice, in two units, as {first} and {second}"
                raise PydanticCustomError(TWO_UNITS, words, {"first": keys[name], "second": key})
            values[name], keys[name] = value, key
        return values

    @classmethod
    def from_document(cls, document: Document) -> Self:
        """Validate a document. Raises Refused, naming the places that are wrong in the document's units."""
        with preferences.using_units(cls.units_of(document)):
            try:
                return cls.model_validate(document)
            except ValidationError as error:
                faults = error.errors(include_url=False)[:ERRORS_SHOWN]
                raise Refused(" ".join(cls._describe_error(each, document) for each in faults)) from None

    @classmethod
    def _describe_error(cls, fault: ErrorDetails, document: JsonValue) -> str:
        """Say where an error lies, as 'members, id 7, nodes: …', or 'entry 7' for an entry with no id."""
        place, here, unit = [], document, None
        us_keys = {name: key for key, name in cls.us_keys().items()}
        for step in fault["loc"]:
            if isinstance(step, int) and isinstance(here, list) and step < len(here):
                here = here[step]
                place.append(
                    f"id {here['id']}" if isinstance(here, dict) and "id" in here else f"entry {step + 1}"
                )
            elif isinstance(here, dict):
                key, entries = str(step), {folded(name): value for name, value in here.items()}
                if key in us_keys and key not in entries and (us_keys[key] in entries or units.is_us()):
                    key, unit = us_keys[key], cls.QUANTITIES[key].us
                here = entries.get(folded(key))
                place.append(key)
        words = error_words(fault, unit)
        if units.is_us() and fault["type"] != TWO_UNITS:
            words = re.sub(r"\w+", lambda word: us_keys.get(word[0], word[0]), words)
        where = ", ".join(each[:60] for each in place)
        return f"In {where}: {words}." if where else f"{words[0].upper()}{words[1:]}."

    def to_document(self) -> Document:
        """Return the values that differ from their defaults, in the standard spelling and order of keys."""
        return self.model_dump(mode="json", exclude_defaults=True)


class Options(StrictModel):
    """What a user fills in. A field's title is its label, and its docstring is its help text."""

    model_config = ConfigDict(use_attribute_docstrings=True)
    US_DEFAULTS: ClassVar[Document] = {}
    """Round figures by US key. They take the place of the defaults in a form or a document in US units."""

    @classmethod
    def from_document(cls, document: Document) -> Self:
        if cls.units_of(document) == "us":
            given = {cls.us_keys().get(folded(key), folded(key)) for key in document}
            document = document | {
                key: value for key, value in cls.US_DEFAULTS.items() if cls.us_keys()[key] not in given
            }
        return super().from_document(document)

    @classmethod
    def key(cls, name: str) -> str:
        """Return a field's key in the agency's units."""
        return cls.QUANTITIES[name].key(name) if name in cls.QUANTITIES else name

    @classmethod
    def label(cls, name: str) -> str:
        """Return a field's title, with the agency's unit if it is a quantity."""
        title = cls.model_fields[name].title or name
        return cls.QUANTITIES[name].label(title) if name in cls.QUANTITIES else title

    @classmethod
    def field_types(cls) -> Iterator[tuple[str, FieldInfo, type | tuple[str, ...]]]:
        """Yield each field's name, its pydantic field, and its type or the tuple of its choices."""
        for name, field in cls.model_fields.items():
            kind: Any = field.annotation
            if get_origin(kind) in (Union, UnionType):
                (kind,) = set(get_args(kind)) - {NoneType}
            yield name, field, get_args(kind) if get_origin(kind) is Literal else kind


def require_distinct(names: Iterable[str], kind: str) -> None:
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f"the {kind} {twice[0][:60]} appears twice")


def parse(raw: bytes) -> Document:
    """Return the one JSON object in a file."""

    def unique(pairs: list[tuple[str, JsonValue]]) -> Document:
        require_distinct((name for name, _ in pairs), "key")
        return dict(pairs)

    if len(raw) > MAX_BYTES:
        raise Refused(f"The file is larger than the limit of {MAX_BYTES // 10**6} MB.")
    try:
        document = json.loads(decode(raw), object_pairs_hook=unique)
    except RecursionError:
        raise Refused("The JSON is nested too deeply.") from None
    except ValueError as error:
        raise Refused(f"This is not valid JSON: {error}.") from None
    if not isinstance(document, dict):
        raise Refused("The JSON must be one object, in braces.")
    return document


def error_words(fault: ErrorDetails, unit: Unit | None = None) -> str:
    """Say what is wrong with a value. A limit is given in `unit`, if the value was typed in that."""
    for kind, limit in fault.get("ctx", {}).items():
        if unit and kind in LIMITS:
            # Rounded toward the allowed side, so that the limit as it is stated can be typed.
            rounding = Context(LIMIT_DIGITS, ROUND_CEILING if kind in ("gt", "ge") else ROUND_FLOOR)
            stated = float(rounding.create_decimal(repr(limit / unit.size)))
            return f"it should be {LIMITS[kind]} {stated:,.15g} {unit.symbol}"
    words = {"missing": "it is missing", "extra_forbidden": "there is no such key"}.get(fault["type"])
    return words or fault["msg"].removeprefix("Value error, ").replace("Input should", "it should")


def folded(key: object) -> str:
    """Return a key as it is compared, in any letter case and with any spaces around it."""
    return str(key).strip().casefold()


def _to_metric(value: JsonValue, unit: Unit) -> JsonValue:
    """Convert a number, or a list of them. Anything else is left for its field to refuse."""

    def convert(each: JsonValue) -> JsonValue:
        try:
            return unit.stored(float(each)) if isinstance(each, int | float | str) else each
        except (ValueError, OverflowError):
            return each

    return list(map(convert, value)) if isinstance(value, list) else convert(value)

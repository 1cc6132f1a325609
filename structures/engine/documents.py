"""Reading JSON documents into checked records."""

import json
from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from core.errors import Refused
from core.tables.reading import decode

MAX_BYTES = 5_000_000
ERRORS_SHOWN = 3

Positive = Annotated[float, Field(gt=0)]
Id = Annotated[
    str,
    BeforeValidator(lambda value: str(value) if type(value) is int else value),
    Field(min_length=1, max_length=60, pattern=r"^[^\x00-\x1f]*$"),
]
Text = Annotated[str, Field(max_length=2000, pattern=r"^[^\x00]*$")]


class Record(BaseModel):
    """Keys may be in any letter case. An unknown key is refused: a misspelt load must not vanish."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, str_strip_whitespace=True)

    @model_validator(mode="before")
    @classmethod
    def _any_case(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        known = {name.casefold(): name for name in cls.model_fields}
        names = [known.get(str(name).strip().casefold(), name) for name in given]
        require_distinct(names, "key")
        return dict(zip(names, given.values(), strict=True))

    @classmethod
    def checked(cls, document: Any) -> Self:
        """Raises Refused, naming the places that are wrong."""
        try:
            return cls.model_validate(document)
        except ValidationError as error:
            faults = error.errors(include_url=False)
            raise Refused(" ".join(_in_words(each, document) for each in faults[:ERRORS_SHOWN])) from None


def require_distinct(names: Iterable[Any], kind: str) -> None:
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f"the {kind} {str(twice[0])[:60]} appears twice")


def parse(raw: bytes) -> dict[str, Any]:
    """The one JSON object in a file."""

    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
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


def _in_words(fault: Any, document: Any) -> str:
    """'members, id 7, nodes: …' for a list's entry that has an id, and 'entry 7' for one that has none."""
    place, here = [], document
    for step in fault["loc"]:
        if isinstance(step, int) and isinstance(here, list) and step < len(here):
            here = here[step]
            place.append(
                f"id {here['id']}" if isinstance(here, dict) and "id" in here else f"entry {step + 1}"
            )
        elif isinstance(here, dict):
            here = here.get(step)
            place.append(str(step))
    words = {"missing": "it is missing", "extra_forbidden": "there is no such key"}.get(fault["type"])
    words = words or fault["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    where = ", ".join(each[:60] for each in place)
    return f"In {where}: {words}." if where else f"{words[0].upper()}{words[1:]}."

"""What a calculation has to show. One sheet makes both its page and its printed calculation sheet.

Sheets are stored as JSON, so fields may be added but never renamed. All their text is plain.
"""

import math
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from structures.engine.documents import Document
from structures.engine.quantities import Quantity

Style = Literal["line", "dashed", "thick", "points", "supports", "bars", "band", "text", "hover"]
Tone = Literal["accent", "second", "third", "alarm", "ink", "faint"]
TONES: list[Tone] = ["accent", "second", "third", "ink"]
"""The colors that tell series apart."""
STORED_DIGITS = 7


@dataclass(frozen=True)
class Series:
    """A NaN breaks a line. A band is filled between `lower` and `upper`; other styles draw them as whiskers.

    A series with no name is left out of the legend. `labels` gives each point's text: written beside it in
    the style `text`, and shown under the pointer in the others. The style `hover` draws nothing else.
    """

    name: str
    x: ArrayLike
    y: ArrayLike
    style: Style = "line"
    tone: Tone = "accent"
    lower: ArrayLike | None = None
    upper: ArrayLike | None = None
    labels: list[str] | None = None

    def converted(self, x: Quantity | None = None, y: Quantity | None = None) -> "Series":
        """Return a series that has no bounds in the agency's units. `x` and `y` say what its axes hold."""
        return replace(
            self,
            x=x.convert(np.asarray(self.x, float)) if x else self.x,
            y=y.convert(np.asarray(self.y, float)) if y else self.y,
        )


@dataclass(frozen=True)
class Plot:
    """The axes' titles state the units. An axis with no title is hidden, as in a drawing."""

    title: str
    series: list[Series]
    x: str = ""
    y: str = ""
    note: str = ""
    log_x: bool = False
    log_y: bool = False
    to_scale: bool = False
    """Whether a unit is as long on one axis as on the other."""
    wide: bool = False
    """Whether it takes a whole row of the page."""
    kind: Literal["plot"] = "plot"


@dataclass(frozen=True)
class Table:
    """Cells are text, already rounded. The first `words` columns are set left, and the rest right."""

    title: str
    headings: list[str]
    rows: list[list[str]]
    note: str = ""
    words: int = 1
    wide: bool = False
    kind: Literal["table"] = "table"


@dataclass(frozen=True)
class Branch:
    """A question with the branches for yes and no, or a leaf's answer."""

    text: str
    yes: "Branch | None" = None
    no: "Branch | None" = None


@dataclass(frozen=True)
class Tree:
    title: str
    root: Branch
    note: str = ""
    wide: bool = False
    kind: Literal["tree"] = "tree"


Block = Plot | Table | Tree


@dataclass(frozen=True)
class KeyFigure:
    """One of up to four large numbers at the top. `value` includes its unit."""

    label: str
    value: str
    remark: str = ""


@dataclass(frozen=True)
class Sheet:
    """What a calculation shows on its page and in its PDF.

    headline: the answer in one sentence.
    warnings: what the reader must not miss.
    method:   sentences on how it was computed and checked, and what was assumed.
    """

    headline: str
    figures: list[KeyFigure] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)
    method: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Outcome:
    """What an engine returns.

    result: what `--json` prints and the API gives. Arrays may stand for lists, and NaN becomes null.
    alarm:  a sentence, if measurements show damage that an engineer should confirm or dismiss.
    stored: what a later calculation builds on, such as a twin's trees. Never a pickle.
    """

    result: Document
    sheet: Sheet
    alarm: str = ""
    stored: bytes = b""


def to_json(value: Any, digits: int = 17) -> Any:
    """Convert arrays to lists and NaN to None, at any depth, so that JSON can hold the value."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(name): to_json(each, digits) for name, each in value.items()}
    if isinstance(value, list | tuple | range):
        return [to_json(each, digits) for each in value]
    if isinstance(value, float):
        return float(f"{value:.{digits}g}") if math.isfinite(value) else None
    return value


def as_stored(part: Sheet | Block) -> Document:
    return to_json(asdict(part), STORED_DIGITS)

"""What a calculation has to show. One sheet makes both its page and its printed calculation sheet.

Sheets are stored as JSON, so fields may be added but never renamed. All their text is plain.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from numpy.typing import ArrayLike

Style = Literal["line", "dashed", "thick", "points", "supports", "bars", "band", "text", "hover"]
Tone = Literal["accent", "second", "third", "alarm", "ink", "faint"]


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
class Figure:
    """One of up to four large numbers at the top. `value` includes its unit."""

    label: str
    value: str
    remark: str = ""


@dataclass(frozen=True)
class Sheet:
    """headline: the answer in one sentence.
    warnings: what the reader must not miss.
    method:   sentences on how it was computed and checked, and what was assumed.
    """

    headline: str
    figures: list[Figure] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)
    method: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Outcome:
    """result: what `--json` prints and the API gives. Arrays may stand for lists, and NaN becomes null.
    alarm:  a sentence, if measurements show damage that an engineer should confirm or dismiss.
    stored: what a later calculation builds on, such as a twin's trees. Never a pickle.
    """

    result: dict[str, Any]
    sheet: Sheet
    alarm: str = ""
    stored: bytes = b""


def figure(value: float, digits: int = 4) -> str:
    """A number to so many significant digits, with thousands marks and no needless exponent."""
    if value != value:
        return "–"
    if value and not 1e-4 <= abs(value) < 1e9:
        return f"{value:.{digits - 1}e}"
    return f"{value:,.0f}" if abs(value) >= 10 ** (digits - 1) else f"{value + 0.0:,.{digits}g}"


def listed(items: Sequence[object], joint: str = "and", most: int = 6) -> str:
    """'3, 7 and 12', or the first few and how many more. Names from a file are cut short."""
    words = [str(each)[:100] for each in items[:most]]
    if len(items) > most:
        words.append(f"{len(items) - most:,} more")
    return f"{', '.join(words[:-1])} {joint} {words[-1]}" if words[1:] else "".join(words)

"""Numbers and lists as the structural tools write them."""

from collections.abc import Sequence


def sig_figs(value: float, digits: int = 4) -> str:
    """Format a number to significant digits, with thousands marks and no needless exponent."""
    if value != value:
        return "–"
    if value and not 1e-4 <= abs(value) < 1e9:
        return f"{value:.{digits - 1}e}"
    return f"{value:,.0f}" if abs(value) >= 10 ** (digits - 1) else f"{value + 0.0:,.{digits}g}"


def join_names(items: Sequence[object], joint: str = "and", most: int = 6) -> str:
    """Return '3, 7 and 12', or the first few and how many more. Names from a file are cut short."""
    words = [str(each)[:100] for each in items[:most]]
    if len(items) > most:
        words.append(f"{len(items) - most:,} more")
    return f"{', '.join(words[:-1])} {joint} {words[-1]}" if words[1:] else "".join(words)


def pluralise(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def name_all(noun: str, items: Sequence[object], most: int = 6) -> str:
    """Return 'member 3' or 'members 3 and 7'."""
    return f"{noun}{'s' if len(items) > 1 else ''} {join_names(items, most=most)}"

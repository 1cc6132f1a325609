"""What a column's title says: its role, its unit and its sensor."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from core.errors import Refused
from core.spreadsheets.reader import key
from core.units import FOOT
from structures.engine.quantities import GRAVITY, INCH, KIP, KSI

SECONDS = {"s": 1, "sec": 1, "secs": 1, "seconds": 1, "ms": 1e-3, "us": 1e-6, "μs": 1e-6, "ns": 1e-9}
SECONDS |= {"min": 60, "minutes": 60, "h": 3600, "hours": 3600, "days": 86400}
METRES = {
    "m": 1,
    "meters": 1,
    "metres": 1,
    "cm": 0.01,
    "mm": 0.001,
    "ft": FOOT,
    "feet": FOOT,
    "in": INCH,
    "inches": INCH,
}

_NUMBERED = r"(_(no|nr|number|id|name))?"
_CLOCK = "time|t|time_?stamp|date_?time|elapsed|elapsed_time|relative_time"
LABELS = {
    "time": rf"({_CLOCK})(_(utc|local|{'|'.join(SECONDS)}))?|seconds",
    "date": r"((test|survey|reading)_)?date|day|year",
    "case": rf"(load_?)?case{_NUMBERED}",
    "test": rf"(\w+_)?(test|step|survey|stage){_NUMBERED}|(measurement|set){_NUMBERED}",
    "repeat": rf"(repeat|repetition|run){_NUMBERED}",
}
MODES = {
    "mode": rf"mode{_NUMBERED}",
    "frequency_hz": r"(natural_)?(frequency|freq|f)(_?hz)?",
    "position_m": rf"(position|x|chainage)(_?({'|'.join(METRES)}))?",
    "amplitude": r"(amplitude|shape|mode_shape|ordinate)(_\w+)?",
}
LONG = {"sensor": rf"(sensor|gauge|gage|channel){_NUMBERED}", "value": r"(value|reading)(_(?!date)\w+)?"}
ROLES = {
    "modes": MODES | {"girder": rf"girder{_NUMBERED}"} | LABELS,
    "long": LONG | {"unit": "units?"} | LABELS,
    "wide": LABELS
    | {"aside": rf"(notes?|comments?|remarks?|index|row|sample|record|bridge){_NUMBERED}|id|no|simulated"},
}


class Unit(NamedTuple):
    """A unit of a column. `factor` converts it to mm, microstrain, m/s², kN or MPa."""

    kind: str
    name: str
    factor: float


_SPELLINGS = {
    Unit("deflection", "mm", 1): "mm",
    Unit("deflection", "cm", 10): "cm",
    Unit("deflection", "m", 1000): "m",
    Unit("deflection", "µm", 0.001): "um μm microns",
    Unit("deflection", "in", 25.4): "in inch inches",
    Unit("deflection", "ft", 304.8): "ft feet",
    Unit("deflection", "mil", 0.0254): "mil mils",
    Unit("strain", "µε", 1): "με μe ue microstrain microstrains ustrain μstrain um_m μm_m uin_in μin_in",
    Unit("strain", "mm/m", 1000): "mm_m millistrain",
    Unit("strain", "m/m", 1e6): "m_m mm_mm in_in ε",
    Unit("acceleration", "m/s²", 1): "m_s2 m_s_2 ms2 ms_2 mps2 m_s_s",
    Unit("acceleration", "cm/s²", 0.01): "cm_s2 cm_s_2 gal",
    Unit("acceleration", "mm/s²", 0.001): "mm_s2 mm_s_2",
    Unit("acceleration", "ft/s²", FOOT): "ft_s2 ft_s_2",
    Unit("acceleration", "in/s²", INCH): "in_s2 in_s_2",
    Unit("acceleration", "g", GRAVITY): "g",
    Unit("acceleration", "mg", GRAVITY / 1e3): "mg",
    Unit("acceleration", "µg", GRAVITY / 1e6): "ug μg",
    Unit("force", "kN", 1): "kn",
    Unit("force", "kip", KIP): "kip kips",
    Unit("force", "lbf", KIP / 1000): "lbf",
    Unit("stress", "MPa", 1): "mpa",
    Unit("stress", "ksi", KSI): "ksi",
    Unit("stress", "psi", KSI / 1000): "psi",
}
US_UNITS = {"in", "ft", "mil", "kip", "lbf", "ksi", "psi"}
UNITS = {spelling: unit for unit, spellings in _SPELLINGS.items() for spelling in spellings.split()}
_BRACKETED = re.compile(r"(.*\S)\s*[(\[]([^()\[\]]+)[)\]]")


def role(name: str, layout: str) -> str:
    """Return the role of the column with this key in a layout of ROLES, or ''."""
    return next((role for role, pattern in ROLES[layout].items() if re.fullmatch(pattern, name)), "")


def position_unit(title: str) -> str:
    """Return the key in METRES of the unit of a column of positions, or '' if it states none."""
    ending = re.sub("^(position|x|chainage)", "", key(title)).rpartition("_")[2]
    return ending if ending in METRES else ""


def split_unit(title: str) -> tuple[str, Unit | None]:
    """Split a title into key and unit: 'D1 (mm)' and 'd1_mm' both give 'd1' and millimeters."""
    if bracketed := _BRACKETED.fullmatch(title[:200]):
        unit = UNITS.get(key(bracketed[2]))
        return key(bracketed[1] if unit else title), unit
    words = key(title).split("_")
    for start in range(max(1, len(words) - 3), len(words)):
        if unit := UNITS.get("_".join(words[start:])):
            return "_".join(words[:start]), unit
    return key(title), None


def is_temperature(title: str) -> bool:
    named = re.search(r"temperat|(^|_)(air_?)?temp(\d|_|$)|celsius|(^|_)deg_?[cf]$|^t_c$", key(title))
    return bool(named or re.search(r"[°º] ?[CF]\b|℃|[(\[]C[)\]]", title))


def kind_from_title(title: str) -> str:
    """Return 'accelerations' or 'readings' if a sensor's unit or name tells which, or else ''."""
    name, unit = split_unit(title)
    if unit:
        return "accelerations" if unit.kind == "acceleration" else "readings"
    if re.search(r"(^|_)acc(el|\d|_|$|[xyz])", name):
        return "accelerations"
    return "readings" if re.search("strain|defl|displ|force|settle|tilt|crack|stress|lvdt", name) else ""


def column_of(sensor: str, titles: Sequence[str], sensors: Collection[str]) -> tuple[int, Unit | None] | None:
    """Return the index and unit of the title that is a sensor's id. `sensors` has every sensor's key."""
    name, found = key(sensor), list[tuple[int, Unit | None]]()
    for index, title in enumerate(titles):
        if (written := key(title)) == name:
            found.append((index, None))
        elif written.startswith(f"{name}_") and written not in sensors and not is_temperature(title):
            bracketed = _BRACKETED.fullmatch(title[:200])
            if bracketed and key(bracketed[1]) != name:
                continue
            unit = UNITS.get(written.removeprefix(f"{name}_"))
            if bracketed and not unit:
                raise Refused(
                    f"The unit of the column “{title}” is not known. Use in, mm, µε, g, ft/s² or m/s²."
                )
            if unit and (split_unit(title)[0] == name or split_unit(title)[0] not in sensors):
                found.append((index, unit))
    if len(found) > 1:
        one, other = (titles[index] for index, _ in found[:2])
        raise Refused(f"The columns “{one}” and “{other}” are both sensor {sensor}. Remove one.")
    return found[0] if found else None

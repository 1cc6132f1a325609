"""The national elements, and the health index. No Django."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

STATES = ["cs1", "cs2", "cs3", "cs4"]
STATE_WEIGHTS = np.array([1, 2 / 3, 1 / 3, 0])
PROTECTIVE_SYSTEMS = (510, 515, 521)

_BY_UNIT = {
    "ft²": {
        12: "Concrete deck", 13: "Prestressed deck", 15: "Prestressed top flange", 16: "Concrete top flange",
        28: "Open steel grid deck", 29: "Filled steel grid deck", 30: "Corrugated steel deck",
        31: "Timber deck", 38: "Concrete slab", 54: "Timber slab", 60: "Other deck", 65: "Other slab",
        320: "Prestressed approach slab", 321: "Concrete approach slab", 510: "Wearing surface",
        515: "Steel protective coating", 521: "Concrete protective coating",
    },
    "ft": {
        102: "Steel box girder", 104: "Prestressed box girder", 105: "Concrete box girder",
        107: "Steel girder", 109: "Prestressed girder", 110: "Concrete girder", 111: "Timber girder",
        113: "Steel stringer", 115: "Prestressed stringer", 116: "Concrete stringer", 117: "Timber stringer",
        120: "Steel truss", 135: "Timber truss", 141: "Steel arch", 143: "Prestressed arch",
        144: "Concrete arch", 145: "Masonry arch", 146: "Timber arch", 147: "Steel main cable",
        152: "Steel floor beam", 154: "Prestressed floor beam", 155: "Concrete floor beam",
        156: "Timber floor beam", 210: "Concrete pier wall", 215: "Concrete abutment", 216: "Timber abutment",
        217: "Masonry abutment", 218: "Other abutment", 219: "Steel abutment", 220: "Concrete pile cap",
        231: "Steel pier cap", 233: "Prestressed pier cap", 234: "Concrete pier cap", 235: "Timber pier cap",
        240: "Steel culvert", 241: "Concrete culvert", 242: "Timber culvert", 243: "Other culvert",
        244: "Masonry culvert", 245: "Prestressed culvert", 300: "Strip seal joint",
        301: "Pourable joint seal", 302: "Compression joint seal", 303: "Assembly joint with seal",
        304: "Open joint", 305: "Assembly joint without seal", 306: "Other joint", 330: "Metal railing",
        331: "Concrete railing", 332: "Timber railing", 333: "Other railing", 334: "Masonry railing",
    },
    "each": {
        148: "Steel secondary cable", 161: "Steel pin and hanger", 162: "Steel gusset plate",
        202: "Steel column", 203: "Other column", 204: "Prestressed column", 205: "Concrete column",
        206: "Timber column", 225: "Steel pile", 226: "Prestressed pile", 227: "Concrete pile",
        228: "Timber pile", 310: "Elastomeric bearing", 311: "Movable bearing", 312: "Enclosed bearing",
        313: "Fixed bearing", 314: "Pot bearing", 315: "Disk bearing", 316: "Other bearing",
    },
}  # fmt: skip
_ELEMENTS = {number: (name, unit) for unit, names in _BY_UNIT.items() for number, name in names.items()}


def name_and_unit(number: int) -> tuple[str, str]:
    return _ELEMENTS.get(number, ("Agency element", ""))


def health_index(quantities: ArrayLike) -> NDArray:
    """0 to 100, from quantities or shares, [..., 4]."""
    quantities = np.asarray(quantities, float)
    return 100 * (quantities @ STATE_WEIGHTS) / quantities.sum(-1)

"""The trained network: what it sees, where it may be trusted, and its file. NumPy only.

It sees ratios without units, all from closed forms, and gives the logarithms of M_br,max/M, M_br,min/M and
F_br·h_o/M. One network therefore serves girders of any size.
"""

import json
from dataclasses import dataclass
from functools import cache
from math import log
from pathlib import Path
from typing import Self

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from core.errors import Refused
from structures.engine.bracing import equations
from structures.engine.bracing.model import Forces
from structures.engine.bracing.pair import GirderPair
from structures.engine.documents import Document
from structures.engine.wording import sig_figs

FORMAT = "spankeep-bracing/1"
DEFAULT_PATH = Path(__file__).with_name("network.safetensors")
MARGIN = 1.01
"""The cases fall just short of the ends of the study's ranges."""

Layers = list[tuple[np.ndarray, np.ndarray]]
"""Each layer's weights (inputs, outputs) and biases."""


def features(pair: GirderPair, moment: float) -> list[float]:
    section, warping = pair.section, pair.modulus * pair.section.cw
    return [
        log(pair.braces + 1),
        pair.braces % 2,
        pair.loading == "uniform-moment",
        pair.loading == "distributed",
        pair.peak,
        pair.critical_brace / (pair.braces + 1),
        pair.cb_segment,
        log(pair.spacing / section.flange_distance),
        log(pair.shear_modulus * section.j * pair.span**2 / warping),
        log(pair.brace_stiffness * pair.unbraced_length**3 / warping),
        log(pair.girder_stiffness * pair.span**3 / warping),
        log(pair.brace_stiffness / equations.ideal_stiffness(pair, moment)),
        log(moment / equations.unbraced_moment(pair, pair.span)),
        *(moment / estimate for estimate in equations.buckling(pair)),
    ]


def units(pair: GirderPair, moment: float) -> list[float]:
    """Return the divisors that make the three forces dimensionless."""
    return [moment, moment, moment / pair.section.flange_distance]


def proportions(pair: GirderPair, moment: float) -> dict[str, float]:
    """Return what the study varied, by the names that an engineer reads when a case is outside it."""
    section = pair.section
    return {
        "number of braces": pair.braces,
        "span over the depth": pair.span / section.depth,
        "girder spacing over the depth": pair.spacing / section.depth,
        "flange width over the depth": section.width / section.depth,
        "flange's width over its thickness": section.width / section.flange,
        "depth over the web's thickness": section.depth / section.web,
        "diagonal's area over a strut's": pair.diagonal / pair.strut,
        "diagonal's area over a flange's": pair.diagonal / (section.width * section.flange),
        "brace stiffness over that of full bracing": pair.brace_stiffness / equations.full_stiffness(pair),
        "moment over the design strength": moment / equations.study_strength(pair),
    }


def range_label(name: str) -> str:
    """Return the words for one of the `proportions`, whose names are fixed by the network's file format."""
    return name.replace("design strength", "design strength without global buckling")


def forward(layers: Layers, values: np.ndarray) -> np.ndarray:
    for weights, biases in layers[:-1]:
        values = np.maximum(values @ weights + biases, 0)
    return values @ layers[-1][0] + layers[-1][1]


@dataclass(frozen=True)
class Scaling:
    mean: np.ndarray
    spread: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray) -> Self:
        spread = values.std(axis=0)
        return cls(values.mean(axis=0), np.where(spread > 1e-9, spread, 1))

    def scaled(self, values: np.ndarray) -> np.ndarray:
        return (values - self.mean) / self.spread

    def restored(self, values: np.ndarray) -> np.ndarray:
        return values * self.spread + self.mean


@dataclass(frozen=True)
class Surrogate:
    """The trained network, and the range in which it can be trusted.

    seen:   the training cases' scaled features
    reach:  the distance from the nearest of them within which 99% of the validation cases lie
    ranges: the least and most of each of the `proportions` in training
    """

    layers: Layers
    inputs: Scaling
    outputs: Scaling
    seen: np.ndarray
    reach: float
    ranges: dict[str, list[float]]
    scores: Document

    def predict(self, pair: GirderPair, moment: float) -> Forces:
        logs = self.outputs.restored(forward(self.layers, self._scaled(pair, moment)))
        return Forces(*(np.exp(logs) * units(pair, moment)).tolist())

    def range_violation(self, pair: GirderPair, moment: float) -> str:
        """Say why the case is outside the trained range, or return ''. Each input can be in range and their
        combination still unlike any case, so the distance to the nearest case counts too."""
        if pair.load_on_top:
            return "it was trained on loads at the centroid"
        for name, value in proportions(pair, moment).items():
            least, most = self.ranges[name]
            if not least / MARGIN <= value <= most * MARGIN:
                ends = " to ".join(dict.fromkeys(sig_figs(each, 3) for each in (least, most)))
                return f"the {range_label(name)} is {sig_figs(value, 3)}, and it was trained on {ends}"
        if np.square(self.seen - self._scaled(pair, moment)).sum(axis=1).min() > self.reach**2:
            return "no training case combines a like stiffness, loading and moment"
        return ""

    def stored(self) -> bytes:
        arrays = {"seen": self.seen.astype(np.float16)}
        for index, (weights, biases) in enumerate(self.layers):
            arrays |= {f"weights.{index}": weights, f"biases.{index}": biases}
        about = {
            "format": FORMAT,
            "inputs": [self.inputs.mean.tolist(), self.inputs.spread.tolist()],
            "outputs": [self.outputs.mean.tolist(), self.outputs.spread.tolist()],
            "reach": self.reach,
            "ranges": self.ranges,
            "scores": self.scores,
        }
        # One key: safetensors writes several in an order that changes between runs.
        return save(arrays, {"spankeep": json.dumps(about, allow_nan=False)})

    @classmethod
    def read(cls, stored: bytes) -> Self:
        try:
            arrays = load(stored)
            header = json.loads(stored[8 : 8 + int.from_bytes(stored[:8], "little")])
            about = json.loads(header["__metadata__"]["spankeep"])
            if about["format"] != FORMAT:
                raise Refused("The network was stored by another version of Spankeep. Run the study again.")
            layers = [(arrays[f"weights.{n}"], arrays[f"biases.{n}"]) for n in range(len(arrays) // 2)]
            inputs, outputs = (Scaling(*np.array(about[name])) for name in ("inputs", "outputs"))
            seen = arrays["seen"].astype(float)
            return cls(layers, inputs, outputs, seen, about["reach"], about["ranges"], about["scores"])
        except (SafetensorError, KeyError, TypeError, ValueError):
            raise Refused("This file is not a trained bracing network.") from None

    def _scaled(self, pair: GirderPair, moment: float) -> np.ndarray:
        return self.inputs.scaled(np.array(features(pair, moment)))


@cache
def default_network() -> Surrogate:
    return Surrogate.read(DEFAULT_PATH.read_bytes())

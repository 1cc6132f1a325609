"""Classification trees. Their input `x` is (readings, rows), and their answer is a level by its index."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from structures.engine.documents import Document
from structures.engine.sheet import Branch
from structures.engine.wording import sig_figs

DIGITS = 4


@dataclass(frozen=True)
class Leaf:
    level: int


@dataclass(frozen=True)
class Split:
    """Asks whether Σ weights·x[readings] ≤ threshold."""

    readings: tuple[int, ...]
    weights: tuple[float, ...]
    threshold: float
    yes: "Node"
    no: "Node"

    def values(self, x: np.ndarray) -> np.ndarray:
        return np.array(self.weights) @ x[list(self.readings)]

    def goes_left(self, x: np.ndarray) -> np.ndarray:
        return self.values(x) <= self.threshold


Node = Leaf | Split


def predict(node: Node, x: np.ndarray) -> np.ndarray:
    if isinstance(node, Leaf):
        return np.full(x.shape[1], node.level, np.int8)
    return np.where(node.goes_left(x), predict(node.yes, x), predict(node.no, x))


def accuracy(node: Node, x: np.ndarray, y: np.ndarray) -> float:
    return float(np.mean(predict(node, x) == y))


def splits(node: Node) -> list[Split]:
    return [] if isinstance(node, Leaf) else [node, *splits(node.yes), *splits(node.no)]


def depth(node: Node) -> int:
    return 0 if isinstance(node, Leaf) else 1 + max(depth(node.yes), depth(node.no))


def terms(node: Node) -> int:
    """Return the most readings in one question."""
    return max((len(each.readings) for each in splits(node)), default=0)


def renumber(node: Node, numbers: Sequence[int] | dict[int, int]) -> Node:
    if isinstance(node, Leaf):
        return node
    readings = tuple(int(numbers[each]) for each in node.readings)
    return replace(node, readings=readings, yes=renumber(node.yes, numbers), no=renumber(node.no, numbers))


def rounded(value: float) -> float:
    return float(f"{value:.{DIGITS}g}")


def normalise(node: Node) -> Node:
    """Make first weights 1 and round the numbers, so that the tree that is drawn is the tree that runs."""
    if isinstance(node, Leaf):
        return node
    first, yes, no = node.weights[0], normalise(node.yes), normalise(node.no)
    if yes == no:
        return yes
    weights = tuple(rounded(each / first) for each in node.weights)
    return Split(
        node.readings, weights, rounded(node.threshold / first), *((yes, no) if first > 0 else (no, yes))
    )


def in_units(node: Node, sizes: np.ndarray) -> Node:
    """Return the same tree for readings that are measured in units of these sizes."""
    if isinstance(node, Leaf):
        return node
    weights = tuple((sizes[list(node.readings)] * node.weights).tolist())
    return replace(node, weights=weights, yes=in_units(node.yes, sizes), no=in_units(node.no, sizes))


def to_branch(node: Node, readings: list[str], levels: list[str]) -> Branch:
    """Put a normalized tree into words, from the names of the readings and the levels."""
    if isinstance(node, Leaf):
        return Branch(levels[node.level])
    text = readings[node.readings[0]]
    for reading, weight in zip(node.readings[1:], node.weights[1:], strict=True):
        text += f" {'−' if weight < 0 else '+'} {sig_figs(abs(weight), DIGITS)} × {readings[reading]}"
    yes, no = (to_branch(each, readings, levels) for each in (node.yes, node.no))
    return Branch(f"{text} ≤ {sig_figs(node.threshold, DIGITS)}", yes, no)


def from_document(document: Document) -> Node:
    """Rebuild a tree that `dataclasses.asdict` stored."""
    if "level" in document:
        return Leaf(document["level"])
    yes, no = from_document(document["yes"]), from_document(document["no"])
    return Split(tuple(document["readings"]), tuple(document["weights"]), document["threshold"], yes, no)

"""The four calculations. Each takes a truss, its options and progress, and returns an Outcome."""

from structures.engine.truss.analysis import analyse
from structures.engine.truss.remaining import capacity
from structures.engine.truss.sizing import size
from structures.engine.truss.stability import critical

__all__ = ["analyse", "capacity", "critical", "size"]

"""The bracing study. Workers share its parts, and a study that was interrupted finds those that were done."""

from collections.abc import Callable
from typing import Any

import pandas as pd
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from core import storage
from core.jobs.parts import Worker, spread
from core.progress import stage
from structures.engine.bracing import study
from structures.engine.sheet import Outcome
from structures.inputs import Inputs

PART = 250
EVERY = 1
"""Tests thin the study."""


def _name(every: int, start: int) -> str:
    return f"bracing-study/{study.VERSION}-{every}/{start}.csv"


def open_worker(shared: dict[str, Any]) -> Worker:
    def solve(start: int) -> Callable[[], dict[str, Any]]:
        table = study.solve_part(start, start + PART, shared["every"]).to_csv(index=False)
        storage.put(_name(shared["every"], start), ContentFile(table.encode()))
        return dict

    return solve


def run(given: Inputs) -> Outcome:
    from structures.engine.bracing.training import train

    context, starts = given.context, range(0, len(study.cases(EVERY)), PART)
    missing = [start for start in starts if not default_storage.exists(_name(EVERY, start))]
    context.log(f"{len(starts) - len(missing)} of {len(starts)} parts had been solved already.")
    shared = {"every": EVERY, "attempt": str(context.job.started_at)}
    solving = stage(given.progress, 0, 0.5)
    spread(context, open_worker(shared), f"{__name__}.open_worker", shared, missing, solving, "Solving cases")
    parts = []
    for start in starts:
        with default_storage.open(_name(EVERY, start)) as file:
            parts.append(pd.read_csv(file))
    return train(pd.concat(parts, ignore_index=True), given.options, stage(given.progress, 0.5, 1))

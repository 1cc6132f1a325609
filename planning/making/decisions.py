"""What was decided or done before a plan is made: rules, the approved plan, pins and work history."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from core.errors import Refused
from forecasting.models import Run
from inspections.models import Work
from planning import models
from planning.engine.dynamics import treat
from planning.engine.problem import Rule, Stock, Treatment
from planning.request import Request


class Decisions:
    def __init__(
        self,
        request: Request,
        run: Run,
        profiles: pd.DataFrame,
        treatments: list[Treatment],
        notes: list[str],
    ) -> None:
        self._request, self._treatments = request, treatments
        self._numbers = dict(zip(profiles["bridge"].tolist(), profiles.index.tolist(), strict=True))
        self._codes = {treatment.code: index for index, treatment in enumerate(treatments)}
        self._past: list[tuple[int, int, int]] = []
        self._assumed: list[tuple[int, Any, bool]] = []
        """(bridge, work, whether the forecast shows it), for work that no inspection has seen."""
        self.rules: list[Rule] = []

        done = self._add_work_history(run, profiles)
        decided = [
            (rule.kind, rule.bridge_id, rule.treatment and rule.treatment.code, rule.year, rule.payments)
            for rule in models.Rule.objects.select_related("treatment")
        ]
        # A pin speaks for its bridge in this scenario, as a rule does in all: neither is overruled by approval.
        pins = [(pin["kind"], pin["bridge"], pin["action"], pin["year"], []) for pin in request.pins]
        spoken_for = {(bridge, action) for _, bridge, action, *_ in [*decided, *pins]}
        approved = [each for each in self._approved() if spoken_for.isdisjoint([each[1:3], (each[1], None)])]
        overdue = sum(self._add(*each, done) for each in [*decided, *approved, *pins])
        self.rules = list(dict.fromkeys(self.rules))
        if overdue:
            notes.append(
                f"{overdue:,} committed projects fall before {request.start} and are not marked done; they are assumed to be."
            )

    @property
    def past_work(self) -> pd.DataFrame:
        return pd.DataFrame(self._past, columns=["bridge", "treatment", "year"])

    def after_work(self, stock: Stock) -> Stock:
        """The stock as the assumed work left it."""
        series, chances, scale = stock.series.copy(), stock.chances.copy(), stock.scale
        for bridge, work, forecast_shows_it in self._assumed:
            rows = np.arange(*series["bridge"].searchsorted([bridge, bridge + 1]))
            rows = rows[series["component"].iloc[rows].isin(work.components)]
            lifted = np.fmax(scale.position(series["observed"].iloc[rows]), scale.state_like(work.raises_to))
            if work.raises_to:
                series.loc[rows, "observed"] = scale.rating(lifted)
            if not forecast_shows_it:
                chances[rows] = treat(chances[rows], work, stock)
            if work.renews:
                series.loc[rows, "curve"] = series.loc[rows, "new_curve"]
        return replace(stock, series=series, chances=chances)

    def _add_work_history(self, run: Run, profiles: pd.DataFrame) -> set[tuple[int, str]]:
        """Returns the (bridge key, action) of work that is recent enough to have met a commitment."""
        known_to_run = set(Work.objects.live(run.data).values_list("pk", flat=True))
        self._inspected = profiles["inspected"].tolist()
        done = set()
        for work in Work.objects.live().order_by("date"):
            if (bridge := self._numbers.get(work.bridge_id)) is None:
                continue
            year = int(work.date[:4])
            if work.code in self._codes:
                self._past.append((bridge, self._codes[work.code], year - self._request.start))
                if year + self._treatments[self._codes[work.code]].repeat_years > self._request.start:
                    done.add((work.bridge_id, work.code))
            if work.date > self._inspected[bridge]:
                self._assumed.append((bridge, work, work.pk in known_to_run and year < self._request.start))
        return done

    def _approved(self) -> list[tuple[Any, ...]]:
        """The early projects of the approved plans. Of two that cover a bridge, the later approval counts."""
        found: dict[int, list[tuple[Any, ...]]] = {}
        for plan in models.Plan.objects.approved() if self._request.from_approved else []:
            until = plan.years[0] + plan.policy["assumptions"]["committed_years"]
            covered = models.BridgePlan.objects.filter(plan=plan).values_list("bridge", flat=True)
            own: dict[int, list[tuple[Any, ...]]] = {bridge: [] for bridge in covered if bridge not in found}
            for project in plan.projects.filter(work=None):
                if project.first_year < until and project.bridge_id in own:
                    own[project.bridge_id].append(
                        ("committed", project.bridge_id, project.action, project.year, project.payments)
                    )
            found |= own
        return [each for projects in found.values() for each in projects]

    def _add(
        self, kind: Any, key: int, action: str | None, year: int | None, payments: list[float], done: set
    ) -> bool:
        """Returns whether it is a committed project that is assumed to be done."""
        bridge, start, years = self._numbers.get(key), self._request.start, self._request.years
        if bridge is None or (kind != "forbidden" and (key, action) in done):
            return False
        if action and action not in self._codes:
            raise Refused(
                f"A committed or pinned project uses the treatment “{action}”, which no longer exists."
            )
        treatment = self._codes[action] if action else None
        if year is None or start <= year < start + years:
            self.rules.append(
                Rule(kind, bridge, treatment, None if year is None else year - start, tuple(payments))
            )
        elif kind == "committed" and treatment is not None and year < start:
            self._past.append((bridge, treatment, year - start))
            if year >= int(self._inspected[bridge][:4] or 0):
                self._assumed.append((bridge, self._treatments[treatment], False))
                return True
        elif kind != "forbidden" and year >= start + years:
            if year - len(payments) + 1 < start + years:
                raise Refused(
                    f"A committed project is paid for from within the plan's years until {year}. Plan through {year}."
                )
            self.rules.append(Rule("forbidden", bridge, treatment))  # It is kept for its own year.
        return False

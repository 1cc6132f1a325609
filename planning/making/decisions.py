"""What was decided or done before a plan is made: rules, the approved plan, pins and work history."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from assets.models import merges
from core.errors import Refused
from forecasting.models import Run
from inspections.models import Work
from planning import models
from planning.engine.dynamics import treat
from planning.engine.problem import Rule, Stock, Treatment
from planning.request import Request

DONE_WITHIN_YEARS = 2
AFRESH = "The approved plan's early projects count as committed; to drop them, plan afresh (--afresh)."


class Decision(NamedTuple):
    """A rule in the store's terms: a bridge's key, a treatment's code and a calendar year."""

    kind: Any
    bridge: int
    action: str | None
    year: int | None
    payments: Sequence[float] = ()

    def overrules(self, approved: "Decision") -> bool:
        if self.kind == "forbidden":
            return self.action in (None, approved.action) and self.year in (None, approved.year)
        return self.action == approved.action


class Decisions:
    def __init__(
        self,
        request: Request,
        run: Run,
        profiles: pd.DataFrame,
        treatments: list[Treatment],
        notes: list[str],
    ) -> None:
        self._start, self._end, self._treatments = request.start, request.start + request.years, treatments
        self._numbers = dict(zip(profiles["bridge"].tolist(), profiles.index.tolist(), strict=True))
        self._numbers |= {
            former: self._numbers[key] for former, key in merges().items() if key in self._numbers
        }
        self._inspected = profiles["inspected"].tolist()
        self._codes = {treatment.code: index for index, treatment in enumerate(treatments)}
        self._past: list[tuple[int, int, int]] = []
        self._assumed: list[tuple[int, Any, int, bool]] = []
        """(bridge, work, its year, whether the forecast shows it), for work that no inspection has seen."""
        self._labels = profiles["bridge__number"].tolist()
        self._set_aside: dict[str, list[str]] = defaultdict(list)
        self.rules: list[Rule] = []

        self._add_work_history(run)
        self._done = {(bridge, treatment): year + self._start for bridge, treatment, year in self._past}
        own: dict[int, list[Decision]] = defaultdict(list)
        for row in models.Rule.objects.values_list("kind", "bridge", "treatment__code", "year", "payments"):
            own[row[1]].append(Decision(*row))
        for pin in request.pins:
            own[pin["bridge"]].append(Decision(pin["kind"], pin["bridge"], pin["action"], pin["year"]))
        for project in _approved_projects() if request.from_approved else []:
            if not any(decision.overrules(project) for decision in own.get(project.bridge, [])):
                self._add(project)
        self.keeps_approved = bool(self.rules)
        for decisions in own.values():
            for decision in decisions:
                self._add(decision)
        self.rules = list(dict.fromkeys(self.rules))
        for outcome, labels in self._set_aside.items():
            more = f" and {len(labels) - 5:,} more" if len(labels) > 5 else ""
            notes.append(f"Projects due before {self._start} on {', '.join(labels[:5])}{more} {outcome}.")

    @property
    def past_work(self) -> pd.DataFrame:
        return pd.DataFrame(self._past, columns=["bridge", "treatment", "year"])

    def after_work(self, stock: Stock) -> Stock:
        """The stock as the assumed work left it."""
        series, chances, scale = stock.series.copy(), stock.chances.copy(), stock.scale
        for bridge, work, year, forecast_shows_it in self._assumed:
            rows = np.arange(*series["bridge"].searchsorted([bridge, bridge + 1]))
            rows = rows[series["component"].iloc[rows].isin(work.components)]
            if work.raises_to:
                seen = scale.position(series["observed"].iloc[rows])
                series.loc[rows, "observed"] = scale.rating(np.fmax(seen, scale.state_like(work.raises_to)))
            if not forecast_shows_it:
                chances[rows] = treat(chances[rows], work, stock)
            series.loc[rows, ["slows", "slowed_until"]] = work.slows, year - self._start + work.slows_years
            if work.renews:
                series.loc[rows, "curve"] = series.loc[rows, "new_curve"]
        return replace(stock, series=series, chances=chances)

    def _add_work_history(self, run: Run) -> None:
        known_to_run = set(Work.objects.live(run.data).values_list("pk", flat=True))
        for work in Work.objects.live().order_by("date"):
            if (bridge := self._numbers.get(work.bridge_id)) is None:
                continue
            year = int(work.date[:4])
            if work.code in self._codes:
                self._past.append((bridge, self._codes[work.code], year - self._start))
            if work.date > self._inspected[bridge]:
                self._assumed.append((bridge, work, year, work.pk in known_to_run and year < self._start))

    def _add(self, decision: Decision) -> None:
        kind, key, action, year, payments = decision
        if (bridge := self._numbers.get(key)) is None:
            return
        if action and action not in self._codes:
            raise Refused(f"A pinned project uses the treatment “{action}”, which does not exist.")
        treatment = self._codes[action] if action else None
        done = None if kind == "forbidden" or treatment is None else self._done.get((bridge, treatment))
        if done and done + DONE_WITHIN_YEARS >= (year or self._start) >= done - DONE_WITHIN_YEARS:
            return  # The work history has it.

        if year is None or self._start <= year < self._end:
            self.rules.append(Rule(kind, bridge, treatment, year and year - self._start, tuple(payments)))
        elif kind == "forbidden" or treatment is None:
            return
        elif year >= self._end:
            if year - len(payments) + 1 < self._end:
                raise Refused(
                    f"The committed project on bridge {self._labels[bridge]} is paid for until {year}, after "
                    f"the plan's end. Plan through {year}. {AFRESH}"
                )
            self.rules.append(Rule("forbidden", bridge, treatment))  # It is kept for its own year.
        elif kind == "committed" and str(year) >= self._inspected[bridge][:4]:
            self._past.append((bridge, treatment, year - self._start))
            self._assumed.append((bridge, self._treatments[treatment], year, False))
            self._set_aside["are not marked done, but are assumed to be"].append(self._labels[bridge])
        else:
            self._set_aside["are set aside, and the inspections count instead"].append(self._labels[bridge])


def _approved_projects() -> list[Decision]:
    """The early projects of approved plans. Of two plans that cover a bridge, the later approval counts."""
    found: list[Decision] = []
    covered: set[int] = set()
    for plan in models.Plan.objects.approved():
        until = plan.years[0] + plan.policy["assumptions"]["committed_years"]
        found += [
            Decision("committed", project.bridge_id, project.action, project.year, project.payments)
            for project in plan.projects.filter(work=None).defer("reason").iterator()
            if project.first_year < until and project.bridge_id not in covered
        ]
        covered.update(models.BridgePlan.objects.filter(plan=plan).values_list("bridge", flat=True))
    return found

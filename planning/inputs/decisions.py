"""What was decided or done before a plan is made: rules, the approved plan, pins and work history."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import MAXYEAR, MINYEAR, date
from typing import Any, NamedTuple

import pandas as pd
from django.db.models import F, Q

from assets.models import merges
from core import preferences, units
from core.dates import PartialDate
from core.errors import Refused
from core.models import Revision
from inspections.models import Work
from planning import models
from planning.engine.funding import Grant
from planning.engine.problem import PastWork, Rule
from planning.engine.treatments import Treatment
from planning.job_types import Pin, PlanParams
from planning.links import FIXED_BASES, is_same_work

AFRESH = (
    "The approved plan's early projects count as committed. To drop them, choose “Solve afresh” on a plan's "
    "page, clear “Keep the approved plan's early projects” on New plan, or give the command --afresh."
)
FUNDING = ("grant", "local_match_pct", "bundle", "bundle_saving_pct")


class Decision(NamedTuple):
    """A rule in the store's terms: a bridge's key, a treatment's code and a calendar year."""

    kind: Any
    bridge: int
    action: str | None
    year: int | None
    payments: Sequence[float] = ()
    grant: float | None = None
    local_match_pct: float = 20
    bundle: str = ""
    bundle_saving_pct: float = 0
    contract: str = ""
    """That of an approved project. Unlike a bundle, it does not tie the project to the others."""

    def overrules(self, other: "Decision") -> bool:
        """Whether the two cannot both hold: one bans the other, moves it, or takes its place."""
        if self.kind == other.kind == "forbidden":
            return False
        if "forbidden" in (self.kind, other.kind):
            ban, project = (self, other) if self.kind == "forbidden" else (other, self)
            return ban.action in (None, project.action) and ban.year in (None, project.year)
        return self.action == other.action or self.year in (None, other.year)

    def is_met_by(self, other: "Decision") -> bool:
        """Whether this forces work that `other` provides."""
        is_same = self.action == other.action and self.year in (None, other.year)
        return is_same and self.kind == "forced" and other.kind != "forbidden"


class Decisions:
    def __init__(
        self,
        request: PlanParams,
        profiles: pd.DataFrame,
        treatments: list[Treatment],
        notes: list[str],
        made_at: Revision | None = None,
    ) -> None:
        """With `made_at`, it finds only the work that was done by then, for a plan that is restated."""
        self._start, self._end, self._treatments = request.start, request.start + request.years, treatments
        self._numbers = dict(zip(profiles["bridge"].tolist(), profiles.index.tolist(), strict=True))
        self._numbers |= {
            former: self._numbers[key] for former, key in merges().items() if key in self._numbers
        }
        self._notes = notes
        self._inspected = profiles["inspected"].tolist()
        self._codes = {treatment.code: index for index, treatment in enumerate(treatments)}
        self.past_work: list[PastWork] = []
        self.assumed_work: list[PastWork] = []
        """The committed projects of earlier years that are taken as done. `past_work` holds them too."""
        self._labels = profiles["bridge__number"].tolist()
        self._set_aside: dict[str, list[str]] = defaultdict(list)
        self.contracts: dict[tuple[int, int], str] = {}
        """By bridge and year of the plan, the contracts of approved projects."""
        self.rules: list[Rule] = []
        self.owed: list[tuple[int, int, int]] = []
        """(bridge, year of the plan, dollars), for work that is done and takes the plan's money."""

        self.pins: list[Pin] = []
        self.keeps_approved = False
        self._add_work_history(made_at)
        if not made_at:
            self._add_rules(request)

    def _add_rules(self, request: PlanParams) -> None:
        own: dict[int, list[Decision]] = defaultdict(list)
        rules = models.Rule.objects.filter(work=None)
        for row in rules.values_list("kind", "bridge", "treatment__code", "year", "payments", *FUNDING):
            if row[1] in self._numbers:
                own[self._numbers[row[1]]].append(Decision(*row))
        self.pins = self._add_pins(request, own)
        for project in _approved_projects() if request.from_approved else []:
            if (bridge := self._numbers.get(project.bridge)) is None:
                continue
            # An approved project is under way, so it needs no more time to prepare, as a forced one would.
            others = [decision for decision in own[bridge] if not decision.is_met_by(project)]
            if not any(decision.overrules(project) for decision in others):
                own[bridge] = others
                self._add(project)
        self.keeps_approved = bool(self.rules)
        for decisions in own.values():
            for decision in decisions:
                self._add(decision)
        self.rules = list(dict.fromkeys(self.rules))
        for outcome, labels in self._set_aside.items():
            self._notes.append(f"Projects due before {self._start} on {_some(labels)} {outcome}.")

    def _add_work_history(self, at: Revision | None) -> None:
        programmed, charged = _programmed_payments(), []
        for work in Work.history.as_of(at).order_by("date", "pk"):
            if (bridge := self._numbers.get(work.bridge_id)) is None:
                continue
            year, is_seen = PartialDate(work.date).year - self._start, work.date <= self._inspected[bridge]
            if work.code in self._codes or not is_seen:
                self.past_work.append(PastWork(bridge, year, self._as_treatment(work), is_seen))
            if work.code in self._codes and (
                payments := self._payments_within(work, programmed.get(work.pk, {}))
            ):
                self.owed += [(bridge, due - self._start, dollars) for due, dollars in payments]
                charged.append(self._labels[bridge])
        if charged:
            total = sum(dollars for _, _, dollars in self.owed)
            self._notes.append(
                f"Work that is done on {_some(charged)} takes {units.amount(total)} of the budget."
            )

    def _as_treatment(self, work: Work) -> Treatment:
        """Return the work's treatment, or one with the effect recorded for it if the library's differs."""
        if work.code in self._codes:
            treatment = self._treatments[self._codes[work.code]]
            if (treatment.usual_rating, list(treatment.components)) == (work.reset_rating, work.components):
                return treatment
        return Treatment(
            code=work.code,
            name=work.name or "Work",
            work_type="replacement" if work.renews and len(work.components) > 2 else "rehabilitation",
            components=tuple(work.components),
            effect="renews" if work.renews else "repairs" if work.reset_rating else "none",
            outcomes={work.reset_rating: 1} if work.reset_rating else {},
            deterioration_reduction=work.deterioration_reduction,
            protection_years=work.reduction_years,
            restores_capacity=work.renews,
            unit_cost=0,
            minimum_cost=0,
            repeat_years=self._treatments[self._codes[work.code]].repeat_years
            if work.code in self._codes
            else 0,
        )

    def _payments_within(self, work: Work, programmed: dict[int, float]) -> list[tuple[int, int]]:
        """Return (calendar year, dollars) for what the work takes from the plan's years.

        It is paid for as it was programmed, scaled to its actual cost. If it was done within the plan's
        years, nothing is paid later than that.
        """
        done_in, planned = _fiscal_year(work), sum(programmed.values())
        if not planned:
            programmed = {max(programmed, default=done_in): work.cost or 0}
        elif work.cost is not None:
            programmed = {year: dollars * work.cost / planned for year, dollars in programmed.items()}
        payments = [
            (min(year, done_in) if done_in >= self._start else year, round(dollars))
            for year, dollars in programmed.items()
        ]
        return [(year, dollars) for year, dollars in payments if dollars and self._start <= year < self._end]

    def _add_pins(self, request: PlanParams, own: dict[int, list[Decision]]) -> list[Pin]:
        """Add the request's pins to each bridge's rules. Return those that are not done or overruled."""
        kept, overruled = [], []
        rules = {bridge: list(decisions) for bridge, decisions in own.items()}
        for pin in request.pins:
            decision = Decision(pin["kind"], pin["bridge"], pin["action"], pin["year"])
            decision = decision._replace(**{key: value for key, value in pin.items() if key in FUNDING})  # type: ignore[arg-type]
            if (bridge := self._numbers.get(decision.bridge)) is None:
                kept.append(pin)
            elif self._is_done(bridge, decision):
                continue
            elif any(self._displaces(rule, decision) for rule in rules.get(bridge, [])):
                overruled.append(self._labels[bridge])
            else:
                own[bridge] = [*(each for each in own[bridge] if not each.is_met_by(decision)), decision]
                kept.append(pin)
        if overruled:
            self._notes.append(f"Pins on {_some(overruled)} give way to commitments.")
        return kept

    def _displaces(self, rule: Decision, pin: Decision) -> bool:
        if rule.year and pin.year and rule.action == pin.action and pin.action in self._codes:
            repeat_years = self._treatments[self._codes[pin.action]].repeat_years
            if abs(rule.year - pin.year) >= repeat_years:
                return False
        return rule.overrules(pin) and not rule.is_met_by(pin)

    def _is_done(self, bridge: int, pin: Decision) -> bool:
        if pin.kind == "forbidden" or pin.action not in self._codes:
            return False
        index = self._codes[pin.action]
        years = [
            work.year + self._start
            for work in self.past_work
            if (work.bridge, work.treatment.code) == (bridge, pin.action)
        ]
        terms = {"decided_in": date.today().year, "repeat_years": self._treatments[index].repeat_years}
        projects = models.Project.objects.filter(
            bridge=pin.bridge, action=pin.action, year=pin.year or 0, basis__in=FIXED_BASES
        )
        return any(is_same_work(year, pin.year, **terms) for year in years) or (
            projects.exclude(work=None).exists()
        )

    def _add(self, decision: Decision) -> None:
        kind, key, action, year, payments = decision[:5]
        if (bridge := self._numbers.get(key)) is None:
            return
        if action and action not in self._codes:
            raise Refused(f"A pinned project uses the treatment “{action}”, which does not exist.")
        treatment = self._codes[action] if action else None
        if year is None or self._start <= year < self._end:
            if year and decision.contract:
                self.contracts[bridge, year - self._start] = decision.contract
            grant = Grant(decision.grant, decision.local_match_pct) if decision.grant else None
            self.rules.append(
                Rule(
                    kind,
                    bridge,
                    treatment,
                    year and year - self._start,
                    tuple(payments),
                    grant,
                    decision.bundle,
                    decision.bundle_saving_pct,
                )
            )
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
            self.assumed_work.append(
                PastWork(bridge, year - self._start, self._treatments[treatment], seen=False)
            )
            self.past_work.append(self.assumed_work[-1])
            self._set_aside["are not marked done, but are assumed to be"].append(self._labels[bridge])
        else:
            self._set_aside["are set aside, and the inspections count instead"].append(self._labels[bridge])


def _fiscal_year(work: Work) -> int:
    """Work of which only the year is known counts in the fiscal year of that number."""
    year, month, *_ = [*work.date.split("-"), "1"]
    return preferences.active().fiscal_year(int(year), int(month))


def _some(labels: list[str]) -> str:
    labels = list(dict.fromkeys(labels))
    return ", ".join(labels[:5]) + (f" and {len(labels) - 5:,} more" if len(labels) > 5 else "")


def _approved_projects() -> list[Decision]:
    """Return the early projects of approved plans that are not done.

    Of two plans that cover a bridge, the later approval counts from its first year on. The earlier one
    still counts for the years before that, unless the later was made afresh.
    """
    found: list[Decision] = []
    into = merges()
    superseded_from: dict[int, int] = {}
    for plan in models.Plan.objects.approved():
        until = plan.years[0] + plan.policy["assumptions"]["committed_years"]
        found += [
            _as_committed(project)
            for project in plan.projects.filter(work=None).defer("reason").iterator()
            if project.first_year < until
            and project.year < superseded_from.get(into.get(project.bridge_id, project.bridge_id), MAXYEAR)
        ]
        start = plan.years[0] if plan.request["from_approved"] else MINYEAR
        for key in models.BridgePlan.objects.filter(plan=plan).values_list("bridge", flat=True):
            bridge = into.get(key, key)
            superseded_from[bridge] = min(start, superseded_from.get(bridge, MAXYEAR))
    return found


def _as_committed(project: models.Project) -> Decision:
    """Return an approved project as a commitment, whose payments are its whole cost and so hold its grant."""
    decision = Decision("committed", project.bridge_id, project.action, project.year, project.payments)
    if project.grant:
        count = len(project.payments)
        whole = [
            dollars + project.grant * (dollars / project.cost if project.cost else 1 / count)
            for dollars in project.payments
        ]
        decision = decision._replace(payments=whole, grant=project.grant, local_match_pct=0)
    return decision._replace(contract=project.contract)


def _programmed_payments() -> dict[int, dict[int, float]]:
    """Return, for each piece of work that was committed, pinned or approved, its dollars by year.

    A commitment's own figures come first, then those of the plan approved last. A plan that began while
    the work was under way holds only its later payments, so the longest list counts.
    """
    projects = (
        models.Project.objects.filter(Q(plan__approved_at__isnull=False) | Q(basis__in=FIXED_BASES))
        .exclude(work=None)
        .order_by(F("plan__approved_at").desc(nulls_last=True), "-plan")
    )
    found: dict[int, dict[int, float]] = {}
    longest: dict[int, int] = {}
    for rows in models.Rule.objects.exclude(work=None).exclude(year=None), projects:
        for work, year, payments in rows.values_list("work", "year", "payments"):
            if work and year and len(payments) > longest.get(work, -1):
                longest[work] = len(payments)
                found[work] = dict(enumerate(payments, year - len(payments) + 1)) or {year: 0}
    return found

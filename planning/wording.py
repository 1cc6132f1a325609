"""Plans, treatments and replays in words, shared by pages, reports and commands."""

from collections.abc import Mapping
from itertools import groupby
from typing import NamedTuple, TypeVar, cast

from django.db.models import Field
from django.forms import model_to_dict
from django.utils.text import capfirst, get_text_list

from assets import codes, facts
from core import units
from core.templatetags.display import compact, money, percent
from planning.engine.funding import SpendingLimit
from planning.engine.replay_result import Replay
from planning.engine.treatments import ELEMENT_FACT
from planning.job_types import ConditionTarget
from planning.models import Assumptions, Plan, Treatment
from planning.models.treatments import StoredRequirement

MEASURES = {"area": "deck area", "nhs": "NHS deck area", "count": "bridges"}
AIMS = {"cost": "Least life-cycle cost", "condition": "Best condition, or targets"}
BENEFIT_PARTS = {
    "agency": ("Agency cost avoided", "Emergency repairs, and dearer projects later"),
    "asset_value": ("Asset value", "Service life that is kept or added"),
    "road_users": ("Road users", "Detours avoided, less the delay from work zones"),
    "risk": ("Risk", "Expected loss from scour, damage and failure"),
}
FORMER_WEIGHTS = ("traffic", "detour", "scour", "posting", "fracture", "damage")
"""The assumptions behind the points of benefit in plans of 0.3.1 and earlier."""
POINT_OF_BENEFIT = (
    "One point of benefit is one m² of deck kept as new rather than failed for one year, discounted, and "
    "weighted for traffic and risk."
)
DERIVED_FACTS = {"age": "Age in years", "is_scour_critical": "Scour-critical", "is_posted": "Posted for load"}
TESTS = {"in": "is", "not in": "is not", "at least": "is at least", "at most": "is at most"}
Value = TypeVar("Value", str, float)


class BenefitPart(NamedTuple):
    name: str
    meaning: str
    dollars: float
    width_pct: int
    """The length of its bar, beside the largest part."""


def headline(plan: Plan) -> str:
    result, area = plan.result, plan.result["condition"]["area"]
    poor, lower, upper, neglected = (
        percent(area[name][-1][2]) for name in ("plan", "lower", "upper", "no_work")
    )
    seen = f" and {percent(area['observed'][2])} when last inspected" if any(area["observed"]) else ""
    projects = f"carries out {result['projects']:,} projects"
    if plan.programme_years != plan.years:
        projects = (
            f"names {result['projects']:,} projects up to {plan.programme_years[-1]}, and after that acts on "
            "what inspections find"
        )
    return (
        f"For {money(result['spent'])} over {len(plan.years)} years, the plan {projects}. "
        f"It leaves {poor} of deck area poor in {plan.years[-1]} "
        f"(likely range {lower} to {upper}), against {neglected} with no work{seen}."
    )


def benefit(plan: Plan) -> str:
    """Return the plan's benefit with its unit."""
    value = plan.result["benefit"]
    return money(value) if plan.benefit_is_money else f"{compact(value)} points"


def benefit_parts(parts: Mapping[str, float]) -> list[BenefitPart]:
    largest = max(map(abs, parts.values()), default=0) or 1
    return [
        BenefitPart(*words, parts[name], round(100 * max(parts[name], 0) / largest))
        for name, words in BENEFIT_PARTS.items()
        if name in parts
    ]


def return_on_cost(plan: Plan) -> str:
    """Return a sentence that sets the benefit beside the cost, or "" if the two cannot be compared."""
    cost = plan.result.get("discounted_cost")
    if not cost:
        return ""
    return (
        f"The plan avoids {benefit(plan)} of cost for {money(cost)} of spending, or "
        f"{units.amount(plan.result['benefit'] / cost, 2)} for each {units.amount(1)}. "
        f"Both are discounted to {plan.years[0]}."
    )


def answers(plan: Plan) -> list[str]:
    """Return the answer to each target, and the answer if decay is faster."""
    faster = getattr(plan, "faster", None)
    if "target" in plan.result:
        return [_target(plan), *([f"If decay is 50% faster: {_target(faster)}"] if faster else [])]
    targets = [
        f"The target of {_goal(each)} is {'met' if each['met'] else 'not met'}: "
        f"its worst year has {percent(each['reached'])}."
        for each in plan.result.get("targets", [])
    ]
    if not faster:
        return targets
    poor = percent(faster.last["poor_deck_area_pct"])
    return [*targets, f"If decay is 50% faster, the same budget, planned for that, leaves {poor} poor."]


def other_money(plan: Plan) -> str:
    """Return the budgets of single years and the funding sources in words, or "" if the plan has none."""
    parts = []
    by_year = sorted((int(year), dollars) for year, dollars in plan.request["year_budgets"].items())
    for (_, dollars), rows in groupby(enumerate(by_year), lambda row: (row[1][0] - row[0], row[1][1])):
        first, *later = (year for _, (year, _) in rows)
        parts.append(f"{money(dollars)} " + (f"a year in {first}–{later[-1]}" if later else f"in {first}"))
    parts += [f"{money(pot['amount'])} a year more for {pot['name']}" for pot in plan.request["pots"]]
    return ", ".join(parts)


def terms(plan: Plan) -> list[str]:
    """Return phrases for what the plan was asked, beyond its general budget."""
    other, request = other_money(plan), plan.request
    return [
        plan.period,
        plan.result["scope"],
        plan.get_strategy_display(),
        *(["Aims at condition"] if request.get("aim") == "condition" else []),
        *([f"With {other}"] if other else []),
        *budget_rules(plan),
    ]


def budget_rules(plan: Plan) -> list[str]:
    """Return a phrase for each spending limit of the plan, and for its reserve and carry-over."""
    limits = [capfirst(str(SpendingLimit(**each))) for each in plan.request.get("limits", [])]
    options = {
        "reserve": "A reserve is kept for bridges found poor",
        "carry_over": "Unspent money is carried over",
    }
    return [*limits, *(words for name, words in options.items() if plan.request.get(name))]


def _goal(target: ConditionTarget) -> str:
    side = "at most" if target["condition"] == "poor" else "at least"
    measure = MEASURES[target["measure"]]
    return f"{side} {target['pct']:g}% of {measure} {target['condition']} from {target['year']}"


def _target(plan: Plan) -> str:
    target = plan.result["target"]
    goal = _goal(target | {"condition": "poor"})
    if target["met"]:
        beside = f", with {others}," if (others := other_money(plan)) else ""
        return f"{money(plan.request['budget'])} a year{beside} is the least budget whose plan keeps {goal}."
    return f"No budget's plan keeps {goal}: with money to spare, {percent(target['reached'])} is poor."


def replay_findings(replay: Replay) -> list[str]:
    """Return a sentence on the model's largest misses, and one on what the work cost."""
    years = replay.years
    poor = max(abs(row.poor_pct - row.poor_pct_seen) for row in years)
    good = max(abs(row.good_pct - row.good_pct_seen) for row in years)
    return [
        f"Given the inspections up to {replay.cutoff} and the projects since, the model misses the poor deck "
        f"area that inspectors found by {poor:.1f} points at most, and the good by {good:.1f}.",
        f"At your treatments' costs, the projects that followed come to "
        f"{money(sum(row.spent for row in years) / (years[-1].year - replay.cutoff))} a year. "
        f"Without them, the model has {percent(years[-1].poor_pct_no_work)} poor in {years[-1].year}, where "
        f"{percent(years[-1].poor_pct_seen)} was seen.",
    ]


def requirement(stored: StoredRequirement) -> str:
    fact, test = stored["fact"], TESTS[stored["test"]]
    shown = list(stored["values"])
    if fact.startswith(ELEMENT_FACT):
        numbers = fact.removeprefix(ELEMENT_FACT).replace(",", ", ")
        subject, shown = f"The share of elements {numbers} in states 3 and 4", [f"{each}%" for each in shown]
    else:
        subject = DERIVED_FACTS.get(fact) or facts.label(fact)
    if fact in facts.FACTS and facts.FACTS[fact].unit in units.US_UNITS:
        shown = [facts.in_words(fact, float(each)) for each in shown]
    if fact in codes.CODES and stored["test"] in ("in", "not in"):
        shown = [codes.words(fact, each).lower().replace(", continuous", " (continuous)") for each in shown]
    if stored["test"] == "not in":
        unknown = "" if stored["if_unknown"] else ", and is known"
    else:
        unknown = ", or is unknown" if stored["if_unknown"] else ""
    verb = ":" if shown in (["yes"], ["no"]) and stored["test"] == "in" else f" {test}"
    return f"{subject}{verb} {get_text_list(list(dict.fromkeys(shown)))}{unknown}"


def eligibility(treatment: Treatment) -> list[str]:
    """Return the treatment's range of ratings, and then each of its other conditions."""
    parts = [name for name in treatment.components if name != "overall"] or treatment.components
    subject = "Lowest rating" if len(parts) > 2 else capfirst(get_text_list(parts))
    others = f", the rest {treatment.min_other_rating} or more" if treatment.min_other_rating else ""
    return [
        f"{subject} {treatment.min_rating} to {treatment.max_rating}{others}",
        *([] if treatment.applies_to == "any" else [treatment.get_applies_to_display()]),
        *map(requirement, treatment.requirements),
    ]


def effects(treatment: Treatment) -> list[str]:
    """Return a phrase for each thing that the treatment does."""
    found = []
    if treatment.effect != Treatment.Effect.NONE:
        verb = "Makes new" if treatment.effect == Treatment.Effect.RENEWS else "Repairs"
        found.append(f"{verb}, to {_outcomes(treatment) or 'the ratings that your records show'}")
    if treatment.effect == Treatment.Effect.REPAIRS and treatment.max_rise < 9:
        found.append(f"A rise of {treatment.max_rise} at most")
    if treatment.deterioration_reduction_pct and treatment.reduction_years:
        found.append(
            f"Decay {treatment.deterioration_reduction_pct}% slower for {treatment.reduction_years} years"
        )
    if treatment.removes_scour_risk:
        found.append("Removes the risk from scour")
    if treatment.restores_capacity:
        found.append("Ends a posting or closure")
    return found


def _outcomes(treatment: Treatment) -> str:
    outcomes = sorted(treatment.outcomes.items())
    return get_text_list(
        [rating if len(outcomes) == 1 else f"{rating} ({pct:g}%)" for rating, pct in outcomes]
    )


def treatment_figures(treatment: Treatment) -> dict[str, str | float | bool]:
    """Return each of the treatment's fields by its label, for the change log and the workbook."""
    values = model_to_dict(treatment, exclude=["id"]) | {
        "components": ", ".join(treatment.components),
        "outcomes": _outcomes(treatment),
        "requirements": "; ".join(map(requirement, treatment.requirements)),
    }
    return dict(labeled(Treatment, name, value) for name, value in values.items())


def labeled(model: type[Treatment | Assumptions], name: str, value: Value) -> tuple[str, Value | float]:
    """Return a field's label and its value, in the agency's units and currency."""
    label = capfirst(str(cast(Field, model._meta.get_field(name)).verbose_name))
    if unit := model.quantities().get(name):
        return unit.relabel(label), unit.shown(float(value))
    return units.with_currency(label), value

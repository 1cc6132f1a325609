"""The chapter as a whole, and its sections on what the plan achieves."""

from itertools import cycle

import numpy as np

from assets.letterhead import record_in_words
from core.documents.blocks import Block, Document, Facts, Heading, Paragraph, Prompt, Table
from core.documents.charts import chart_picture
from core.errors import Refused
from core.progress import Progress
from core.templatetags.display import UNKNOWN, money, percent
from core.web import charts
from planning import wording
from planning.charts import condition as condition_chart
from planning.engine.problem import Problem
from planning.engine.solving import solve
from planning.engine.spending import spending
from planning.federal import FederalMeasure, federal_measure
from planning.inputs.problem import Setup
from planning.models import Plan
from planning.reports import federal, sections
from planning.reports.chapter import condition, finance
from planning.reports.extract import Extract, plan_document
from planning.reports.summary import about

STRATEGIES = {
    "optimal": "Least life-cycle cost",
    "benefit-cost": "Best benefit for the cost, year by year",
    "worst-first": "Worst first",
    "none": "No work",
}


def chapter(extract: Extract, setup: Setup, progress: Progress) -> Document:
    """`extract` is the whole plan, and `setup` its problem."""
    plan = extract.plan
    summaries = federal.in_agencies_of(plan, extract.visible)
    measure = federal_measure(summaries, plan, plan.run)
    scope = f"The plan covers {plan.result['bridges']:,} bridges ({plan.result['scope']})."
    limit = " This chapter holds only the bridges within its author's limit." if extract.visible.scope else ""
    blocks: list[Block] = [
        Heading("Summary and objectives"),
        Paragraph(f"{scope}{limit} {wording.headline(plan)}"),
        *map(Paragraph, filter(None, [*wording.answers(plan), plan.notes])),
        Prompt("State the agency's objectives for its bridges, and what it means by a state of good repair."),
        *condition.inventory(summaries),
        *condition.history(summaries),
        Heading("Measures and targets"),
        *federal.blocks(measure, plan.years[: finance.FINANCIAL_YEARS][-1]),
        *_target_prompts(measure),
        Heading("Performance gap"),
        *_gap(extract, measure),
        Heading("Life-cycle planning"),
        *_strategies(plan, setup.problem, progress),
        sections.treatment_table(plan),
        Heading("Risks"),
        *_risks_to_the_plan(plan),
        *condition.risks(extract, setup.problem, setup.profiles["bridge"]),
        *finance.asset_value(plan, setup.problem),
        *finance.financial_plan(plan),
        *finance.investment_strategies(extract),
        Heading("Data and assumptions"),
        Facts([*about(plan).items(), ("Inventory and history", record_in_words())]),
        sections.basis(extract),
    ]
    title = f"Bridges, {plan.period}{' (assumed budget)' if plan.budget_is_assumed else ''}"
    return plan_document(plan, "Transportation asset management plan", title, blocks)


def _target_prompts(measure: FederalMeasure) -> list[Block]:
    if measure.poor_pct is None or measure.targets:
        return []
    return [
        Prompt("Give the 2- and 4-year targets. Once they are on the Federal measure page, they appear here.")
    ]


def _gap(extract: Extract, measure: FederalMeasure) -> list[Block]:
    plan, shares = extract.plan, extract.plan.result["condition"]["area"]
    first, last, (good, _, poor) = plan.result["years"][0], plan.last, shares["observed"]
    sentences = [
        f"On the plan's bridges, good deck area goes from {percent(good)} as last inspected to "
        f"{percent(last['good_deck_area_pct'])} in {plan.year_label(last['year'])}, and poor from "
        f"{percent(poor)} to {percent(last['poor_deck_area_pct'])}. The backlog, which is the cost of "
        f"restoring every poor bridge, goes from {money(first['backlog'])} after the first year to "
        f"{money(last['backlog'])}."
    ]
    for target in measure.targets:
        if target.pct is not None:
            short = (target.target_pct - target.pct) * (1 if target.condition == "good" else -1)
            verb = "is forecast to be" if target.is_forecast else "was"
            sentences.append(
                f"The {target.span_years}-year target for {target.condition} {verb} "
                + (
                    f"missed by {short:.1f} points."
                    if short > 0
                    else f"met, with {abs(short):.1f} points to spare."
                )
            )
    return [
        Paragraph(" ".join(sentences)),
        chart_picture(
            "Condition of the plan's bridges by deck area, with its likely range",
            condition_chart(plan, "area"),
        ),
        *_other_budgets(plan),
        *sections.grant_needs(extract),
        Prompt("Describe other gaps that affect the NHS, such as clearance, load capacity or width."),
    ]


def _other_budgets(plan: Plan) -> list[Block]:
    points, own = plan.result["slider"], plan.request["budget"]
    if len(points) < 2:
        return []
    rows = [
        [
            money(point["budget"]) + (" (this plan)" if point["budget"] == round(own, 2) else ""),
            percent(point["good_pct"][-1]),
            percent(point["poor_pct"][-1]),
            money(point["backlog"][-1]),
        ]
        for point in points
    ]
    caption = f"Estimated condition by deck area in {plan.year_label(plan.years[-1])}, on other budgets"
    today, budgets = plan.result["condition"]["area"]["observed"][2], [point["budget"] for point in points]
    poor = np.minimum.accumulate([point["poor_pct"][-1] for point in points])
    text = (
        f"No budget up to {money(budgets[-1])} a year is estimated to hold poor deck area at today's share."
    )
    if poor[-1] <= today:
        needed = float(f"{np.interp(today, poor[::-1], budgets[::-1]):.2g}")
        gap = f"{money(needed - own)} more than" if needed > own else "within"
        text = (
            f"Ending the period with no more poor deck area than today is estimated to take "
            f"{'no more than ' if poor[0] <= today else ''}{money(needed)} a year, which is {gap} the budget."
        )
    return [Paragraph(text), Table(caption, ["Budget a year", "Good", "Poor", "Backlog"], rows)]


def _strategies(plan: Plan, problem: Problem, progress: Progress) -> list[Block]:
    """Solve the plan's problem by the other strategies, and set the results side by side."""
    shares, result = plan.result["condition"]["area"], plan.result
    own = f"{'Best condition' if result['aim'] == 'condition' else STRATEGIES[plan.strategy]} (this plan)"
    found = {own: (np.array(shares["plan"]), result["spent"], result["benefit"])}
    others = [name for name in STRATEGIES if name not in (plan.strategy, "none")]
    for index, name in enumerate(others):
        progress(0.2 + 0.6 * index / len(others), "Comparing strategies")
        try:
            solution = solve(problem, name)
        except Refused:  # A ranking may be unable to keep the plan's limits.
            continue
        found[STRATEGIES[name]] = solution.shares("area"), spending(solution).by_type.sum(), solution.benefit
    if plan.strategy != "none":
        found[STRATEGIES["none"]] = np.array(shares["no_work"]), 0, 0
    rows = [
        [
            name,
            money(spent),
            money(benefit) if spent else UNKNOWN,
            percent(by_year[-1, 0]),
            percent(by_year[-1, 2]),
        ]
        for name, (by_year, spent, benefit) in found.items()
    ]
    styles = zip(cycle(charts.PALETTE), ["solid", "dot", "dash", "dash"])
    traces = [
        charts.line(name, plan.years, by_year[:, 2].tolist(), *style)
        for (name, (by_year, *_)), style in zip(found.items(), styles, strict=False)
    ]
    text = (
        "Each component's chance of falling to a lower rating is learned from the inspection record. Every "
        "strategy below has the same budget, treatments and commitments. Its benefit is the cost that it "
        "avoids over the bridges' lives, for the agency and for road users, against doing no work."
    )
    if worst_first := found.get(STRATEGIES["worst-first"]):
        gain = result["benefit"] - worst_first[2]
        side = "more" if gain >= 0 else "less"
        text += f" This plan avoids {money(abs(gain))} {side} than repairing the worst first"
        extra = result["spent"] - worst_first[1]
        text += f", and spends {money(extra)} more of the budget." if extra > 0.02 * result["spent"] else "."
    year = plan.year_label(plan.years[-1])
    return [
        Paragraph(text),
        Table(
            "Life-cycle strategies compared",
            ["Strategy", "Spent", "Benefit", f"Good in {year}", f"Poor in {year}"],
            rows,
        ),
        chart_picture("Poor deck area under each strategy", charts.figure(traces, y=charts.PERCENT)),
    ]


def _risks_to_the_plan(plan: Plan) -> list[Block]:
    shares, result = plan.result["condition"]["area"], plan.result
    text = (
        "The plan weighs each bridge's expected loss from scour, damage and failure, and avoids "
        f"{money(result['benefit_parts']['risk'])} of such losses. If decay is faster than forecast, poor "
        f"deck area could reach {percent(shares['upper'][-1][2])} by {plan.year_label(plan.years[-1])}."
    )
    if unfunded := result["unfunded"]:
        text += f" The budget cannot serve {len(unfunded):,} of the bridges in critical condition."
    return [Paragraph(text)]

"""Why each project is in a programme, and why each other bridge is not, in plain words."""

from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd

from planning.engine.ledger import Ledger
from planning.engine.menu import Menu, begins, join
from planning.engine.outcome import Outcome
from planning.engine.problem import Problem
from planning.engine.solving import Programme

OBLIGED = {
    "committed": "It is committed, so its work and year were not open to choice.",
    "forced": "The plan was told to include it.",
    "safety": "Its rating is critical, so the safety rule gives it the earliest cure that the budget allows.",
}


def for_projects(problem: Problem, menu: Menu, programme: Programme, untouched: Outcome) -> list[str]:
    """One for each of the programme's works."""
    works = programme.works
    is_first = ~works["bridge"].duplicated()
    firsts, chosen = works[is_first], works[["bridge", "treatment", "year"]]
    repeated = firsts[firsts["bridge"].isin(works.loc[~is_first, "bridge"])]

    def options(exempt: bool) -> dict[tuple[int, bool], dict[tuple[int, int], Any]]:
        found: dict[tuple[int, bool], dict[tuple[int, int], Any]] = defaultdict(dict)
        rows = join(
            [menu.firsts(firsts["bridge"].to_numpy(), exempt=exempt), menu.seconds(repeated, exempt=exempt)]
        )
        if exempt:
            rows = rows.merge(pd.concat([chosen, chosen.assign(year=chosen["year"] + 1)]).drop_duplicates())
        for row in rows.itertuples():
            found[row.bridge, row.parent < 0][row.year, row.treatment] = row
        return found

    eligible, possible = options(False), options(True)
    traffic = problem.bridges["adt"].to_numpy()
    reasons, last_year = [], problem.start + problem.years - 1
    for work, first in zip(works.itertuples(), is_first, strict=True):
        own, timings = eligible[work.bridge, first], possible[work.bridge, first]
        # As its alternatives are measured: on top of the work before it, whatever is fixed after it.
        work = work._replace(benefit=timings[work.year, work.treatment].benefit)
        poor = untouched.shares[work.bridge, -1, 2]
        used = (
            f"it carries {traffic[work.bridge]:,.0f} vehicles a day, and " if traffic[work.bridge] > 0 else ""
        )
        sentences = [
            f"Its worst component is expected to be near NBI {work.lowest:.0f} by then; {used}"
            f"with no work its chance of being poor in {last_year} is {min(poor, 0.99):.0%}.",
            OBLIGED.get(work.basis)
            or f"{_why_this_work(problem, work, own)} {_why_this_year(programme, work, own)}",
            _delay(problem, work, timings.get((work.year + 1, work.treatment)), own),
        ]
        reasons.append(" ".join(filter(None, sentences)))
    return reasons


def _why_this_work(problem: Problem, work: Any, options: dict[tuple[int, int], Any]) -> str:
    others = [
        each
        for (year, treatment), each in options.items()
        if year == work.year and treatment != work.treatment
    ]
    if not others:
        return "No other treatment is open to it that year."
    other = max(others, key=lambda each: each.benefit / each.cost)
    name = problem.treatments[other.treatment].name
    return (
        f"{name} would give {other.benefit / work.benefit:.0%} of the benefit "
        f"for {other.cost / work.cost:.0%} of the cost."
    )


def _why_this_year(programme: Programme, work: Any, options: dict[tuple[int, int], Any]) -> str:
    earlier = [
        each
        for (year, treatment), each in options.items()
        if year < work.year and treatment == work.treatment
    ]
    if not earlier:
        return "This is the first year in which it is eligible and can be ready."
    if max(each.benefit for each in earlier) <= work.benefit:
        return "Done sooner, it would gain less."
    if programme.strategy == "optimal":
        return "Done sooner, it would take money that buys more elsewhere, or fit less well with later work."
    return "Earlier years' money went to bridges that ranked higher."


def _delay(problem: Problem, work: Any, later: Any, options: dict[tuple[int, int], Any]) -> str:
    if later is None or work.benefit <= 0:
        return ""
    change = later.benefit / work.benefit - 1
    extra = work.cost * (problem.inflation[later.year] - problem.inflation[work.year])
    effect = f"{'loses' if change < 0 else 'gains'} {abs(change):.1%} of the benefit"
    if abs(change) < 0.001:
        effect = "hardly changes the benefit"
    effect += f" and adds ${extra:,.0f}" if extra > 0 else ""
    too_late = work.basis == "chosen" and (later.year, later.treatment) not in options
    return f"A year's delay {effect}" + (
        ", and the treatment would no longer be open to it." if too_late else "."
    )


def for_bridges_left_out(problem: Problem, menu: Menu, programme: Programme) -> tuple[pd.Series, list[int]]:
    """By bridge ('' if it has work), and the bridges whose every option costs more than the budget."""
    bridges = problem.bridges
    reasons = pd.Series(
        "No treatment is expected to be eligible, and ready, within the plan's years.", bridges.index
    )
    left_out = bridges.index.difference(programme.works["bridge"])
    options, ledger = menu.firsts(left_out.to_numpy()), Ledger(problem)
    room = (ledger.access @ ledger.amounts)[ledger.group[options["bridge"]], options["year"]]
    price = options["cost"] * problem.inflation[options["year"]]
    options = options.assign(
        price=price, value=options["benefit"] / price, fits=price / options["instalments"] <= room
    )
    if programme.prices is not None:
        options["going"] = programme.prices[options["bridge"], begins(options)]
        options["value"] /= options["going"].clip(lower=1e-12)
    best = options.sort_values(["fits", "value"]).drop_duplicates("bridge", keep="last")
    reasons[best["bridge"]] = [_fell_short(problem, option) for option in best.itertuples()]

    bans = [rule for rule in problem.rules if rule.kind == "forbidden"]
    for bridge in {rule.bridge for rule in bans}:
        reasons[bridge] += " Some work on it is forbidden."
    banned = {rule.bridge for rule in bans if rule.treatment is None and rule.year is None}
    reasons[bridges["unrated"]] = "It has no rating. Inspect it, or force a project."
    reasons[programme.unfunded] = (
        "Its rating is critical, but it is unfunded: no cure can be ready and paid for."
    )
    reasons[sorted(banned)] = "Work on it is forbidden."
    reasons[bridges["closed"]] = "It is closed, and waits for a decision: force a project to reopen it."
    if programme.strategy == "none":
        reasons[:] = "This scenario does no work."
    reasons[programme.works["bridge"].unique()] = ""
    too_dear = best.loc[~best["fits"] & bool(np.any(ledger.amounts)), "bridge"]
    return reasons, sorted(too_dear.tolist())


def _fell_short(problem: Problem, option: Any) -> str:
    name = problem.treatments[option.treatment].name.lower()
    what = f"Its best option is {name} in {problem.start + option.year}, for ${option.price:,.0f}."
    if not option.fits:
        return f"{what} That is more than the budget allows, even in instalments."
    if not hasattr(option, "going"):
        return f"{what} The money went to bridges that ranked higher."
    if option.value < 0.995:
        return (
            f"{what} A dollar buys {option.value:.0%} as much there as on the last project that was funded."
        )
    return f"{what} It is worth its cost, but does not fit beside the projects that were chosen."

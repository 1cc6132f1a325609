"""Why each project is in a programme, and why each other bridge is not, in plain words."""

import math
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from planning.engine.ledger import Ledger
from planning.engine.menu import Grid, Menu, batches, begins
from planning.engine.problem import Problem
from planning.engine.segments import segment_best, segment_starts
from planning.engine.solving import Programme

OBLIGED = {
    "committed": "It is committed, so its work and year were not open to choice.",
    "forced": "The plan was told to include it.",
    "safety": "Its rating is critical, so the safety rule gives it the earliest cure that the budget allows.",
}


def for_projects(menu: Menu, strategy: str, works: pd.DataFrame, poor_untouched: NDArray) -> list[str]:
    """One for each of `works`, which are in order of year and hold all those of their bridges.

    `poor_untouched` is each bridge's chance of being poor in the last year with no work.
    """
    problem = menu.problem
    traffic, last_year = problem.bridges["adt"].to_numpy(), problem.start + problem.years - 1
    works = works.reset_index(drop=True)
    works = works.assign(adt=traffic[works["bridge"]], poor=poor_untouched[works["bridge"]].clip(max=0.99))
    reasons = []
    work: Any
    for work in works.join(_alternatives(menu, works)).itertuples():
        used = f"it carries {work.adt:,.0f} vehicles a day, and " if work.adt > 0 else ""
        sentences = [
            f"Its worst component is expected to be near NBI {work.lowest:.0f} by then; {used}"
            f"with no work its chance of being poor in {last_year} is {work.poor:.0%}.",
            OBLIGED.get(work.basis) or f"{_why_this_work(problem, work)} {_why_this_year(strategy, work)}",
            _delay(problem, work),
        ]
        reasons.append(" ".join(filter(None, sentences)))
    return reasons


def _alternatives(menu: Menu, works: pd.DataFrame) -> pd.DataFrame:
    """By work, what `_compare` finds."""
    is_first = ~works["bridge"].duplicated()
    firsts, seconds = works[is_first], works[~is_first]
    before = firsts.set_index("bridge", drop=False).loc[seconds["bridge"]]
    found = [_compare(menu, grid, firsts) for grid in menu.first_grids(firsts["bridge"].to_numpy())]
    found += [_compare(menu, grid, seconds) for grid in menu.second_grids(before)]
    return pd.concat(found or [pd.DataFrame()])


def _compare(menu: Menu, grid: Grid, works: pd.DataFrame) -> pd.DataFrame:
    """Benefits on top of the work before, whatever is fixed after; NaN where there is no such work.

    gain: the work's own. sooner: its most in an earlier year. delayed: a year later, perhaps `still_open`.
    other: the best value of the other treatments in its year, with `other_gain` and `other_cost`.
    """
    own, row = np.arange(len(grid.bridges)), works["year"].to_numpy(int)[grid.places] - grid.first_year
    treatment, costs = works["treatment"].to_numpy(int)[grid.places], menu.problem.costs[grid.bridges]
    gains, is_open = grid.benefit[:, treatment, own], grid.open[:, treatment, own]
    earlier = is_open & (np.arange(len(gains))[:, None] < row)
    later = (row + 1).clip(max=len(gains) - 1)

    rivals = grid.open[row, :, own]
    rivals[own, treatment] = False
    other = np.divide(grid.benefit[row, :, own], costs, out=np.full(costs.shape, -1.0), where=rivals).argmax(
        1
    )
    columns = {
        "gain": gains[row, own],
        "sooner": np.fmax.reduce(np.where(earlier, gains, np.nan)),
        "delayed": np.where(later > row, gains[later, own], np.nan),
        "still_open": is_open[later, own],
        "other": other,
        "other_gain": np.where(rivals.any(1), grid.benefit[row, other, own], np.nan),
        "other_cost": costs[own, other],
    }
    return pd.DataFrame(columns, works.index[grid.places])


def _why_this_work(problem: Problem, work: Any) -> str:
    if math.isnan(work.other_gain):
        return "No other treatment is open to it that year."
    return (
        f"{problem.treatments[work.other].name} would give {work.other_gain / work.gain:.0%} of the benefit "
        f"for {work.other_cost / work.cost:.0%} of the cost."
    )


def _why_this_year(strategy: str, work: Any) -> str:
    if math.isnan(work.sooner):
        return "This is the first year in which it is eligible and can be ready."
    if work.sooner <= work.gain:
        return "Done sooner, it would gain less."
    if strategy == "optimal":
        return "Done sooner, it would take money that buys more elsewhere, or fit less well with later work."
    return "Earlier years' money went to bridges that ranked higher."


def _delay(problem: Problem, work: Any) -> str:
    if math.isnan(work.delayed) or work.gain <= 0:
        return ""
    change = work.delayed / work.gain - 1
    extra = work.cost * (problem.inflation[work.year + 1] - problem.inflation[work.year])
    effect = f"{'loses' if change < 0 else 'gains'} {abs(change):.1%} of the benefit"
    if abs(change) < 0.001:
        effect = "hardly changes the benefit"
    effect += f" and adds ${extra:,.0f}" if extra > 0 else ""
    too_late = work.basis == "chosen" and not work.still_open
    return f"A year's delay {effect}" + (
        ", and the treatment would no longer be open to it." if too_late else "."
    )


def for_bridges_left_out(menu: Menu, programme: Programme) -> tuple[pd.Series, list[int]]:
    """By bridge ('' if it has work), and the bridges whose every option costs more than the budget."""
    problem, bridges = menu.problem, menu.problem.bridges
    reasons = pd.Series(
        "No treatment is expected to be eligible, and ready, within the plan's years.", bridges.index, object
    )
    ledger, too_dear = Ledger(problem), []
    for some in batches(bridges.index.difference(programme.works["bridge"]).to_numpy()):
        best = _best_options(menu.firsts(some), ledger, programme.prices)
        reasons[best["bridge"]] = [_fell_short(problem, option) for option in best.itertuples()]
        too_dear += best.loc[~best["fits"] & bool(np.any(ledger.amounts)), "bridge"].tolist()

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
    return reasons, sorted(too_dear)


def _best_options(options: pd.DataFrame, ledger: Ledger, prices: NDArray | None) -> pd.DataFrame:
    """Each bridge's best value for money, among those that fit if any does."""
    room = (ledger.access @ ledger.amounts)[ledger.group[options["bridge"]], options["year"]]
    price = options["cost"] * ledger.problem.inflation[options["year"]]
    options = options.assign(
        price=price, value=options["benefit"] / price, fits=price / options["instalments"] <= room
    )
    if prices is not None:
        options["going"] = prices[options["bridge"], begins(options)]
        options["value"] /= options["going"].clip(lower=1e-12)
    options = options[options["fits"] | ~options.groupby("bridge")["fits"].transform("any")]
    return options.iloc[
        segment_best(options["value"].to_numpy(), segment_starts(options["bridge"].to_numpy()))
    ]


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

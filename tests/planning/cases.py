"""Small random planning problems, and a plain account of the rules that shares no code with the solver."""

import itertools
import math

import numpy as np
import pandas as pd

from assets.scale import NBI
from planning.engine.problem import Pot, Problem, Stock, Treatment

PARTS = ("deck", "superstructure")
UTILITY = np.array([0.0, 0.03, 0.1, 0.22, 0.42, 0.68, 0.83, 0.93, 0.98, 1.0])
EDGE = 0.5 + 1e-5  # Ratings round to the nearest, and the solver holds them in single precision.
TREATMENTS = [
    Treatment("seal", "Seal", "preservation", "any", PARTS, 6, 8, 0, 0, False, 0.5, 4, 100, 20_000, 0, 3),
    Treatment("deck", "Deck", "deck", "span", ("deck",), 0, 6, 5, 7, False, 0.2, 2, 600, 100_000, 0, 2),
    Treatment(
        "rehab", "Rehab", "rehabilitation", "any", PARTS, 3, 5, 0, 7, False, 0, 0, 1500, 300_000, 1, 15
    ),
    Treatment("new", "New", "replacement", "any", PARTS, 0, 5, 0, 9, True, 0, 0, 3000, 500_000, 2, 40),
]


def random_problem(seed, bridges=4, years=4, budget=600_000, lowest=4, **changes):
    random = np.random.default_rng(seed)
    falls = random.uniform(0.05, 0.3, (3, 9))
    curves = np.array([np.diag(np.r_[1, 1 - each]) + np.diag(each, -1) for each in falls])
    ratings = random.integers(lowest, 9, 2 * bridges)
    series = pd.DataFrame(
        {"bridge": np.arange(bridges).repeat(2), "component": PARTS * bridges, "observed": ratings}
    )
    series = series.assign(curve=random.integers(0, 3, len(series)), new_curve=0, slows=0.4)
    series["slowed_until"] = np.where(series.index % 3 == 2, 1, -1)
    frame = pd.DataFrame(
        {"label": [f"B{index}" for index in range(bridges)], "area_m2": random.uniform(50, 600, bridges)}
    )
    frame = frame.assign(
        adt=1000,
        importance=random.uniform(1, 3, bridges),
        culvert=False,
        closed=False,
        unrated=False,
        nhs=frame.index % 2 == 0,
    )
    usual = {
        "bridges": frame,
        "stocks": [Stock(NBI, series, np.eye(10)[ratings], curves, 1.5)],
        "treatments": TREATMENTS,
        "start": 2030,
        "inflation": 1.03 ** np.arange(years),
        "discount_rate": 0.08,
        "pots": [Pot("General", np.full(years, budget), np.ones(bridges, bool))],
        "large_share": 0.8,
    }
    return Problem(**usual | changes)


def life(problem, bridge, plan, years_after=300):
    """The worth of a bridge under [(year, treatment)], and its expected ratings just before each work."""
    stock, worth, before = problem.stocks[0], 0.0, {year: {} for year, _ in plan}
    own = stock.series[stock.series["bridge"] == bridge]
    for part in own.itertuples():
        chances, curve, slows, left = stock.chances[part.Index], part.curve, part.slows, part.slowed_until + 1
        for year in range(problem.years + years_after):
            held = slows if left > 0 else 0
            chances, left = held * chances + (1 - held) * chances @ stock.curves[curve], left - 1
            for treatment in (problem.treatments[index] for when, index in plan if when == year):
                before[year][part.component] = chances @ np.arange(10)
                if part.component in treatment.components:
                    landing = (
                        np.full(10, treatment.raises_to)
                        if treatment.renews
                        else np.maximum(np.arange(10), treatment.raises_to)
                    )
                    chances = np.bincount(landing, chances, 10)
                    curve, slows, left = (
                        part.new_curve if treatment.renews else curve,
                        treatment.slows,
                        treatment.slows_years,
                    )
            worth += chances @ UTILITY / (1 + problem.discount_rate) ** year / len(own)
    return worth * problem.bridges["area_m2"][bridge] * problem.bridges["importance"][bridge], before


def payments(problem, bridge, year, index):
    treatment = problem.treatments[index]
    cost = max(treatment.minimum_cost, treatment.unit_cost * problem.bridges["area_m2"][bridge])
    count = min(math.ceil(cost / (problem.large_share * sum(pot.amounts.mean() for pot in problem.pots))), 5)
    return {
        when: math.ceil(cost * problem.inflation[when] / count - 1e-4)
        for when in range(year - count + 1, year + 1)
    }


def is_timely(problem, bridge, plan):
    previous = None
    for year, index in plan:
        begins = min(payments(problem, bridge, year, index))
        unsuited = "span" if problem.bridges["culvert"][bridge] else "culvert"
        if begins < problem.treatments[index].lead_years or problem.treatments[index].applies_to == unsuited:
            return False
        if previous:
            repeat = problem.treatments[previous[1]].repeat_years
            if begins - previous[0] < (repeat if previous[1] == index else min(repeat, 5)):
                return False
        previous = year, index
    return len(plan) <= 2


def is_eligible(problem, plan, before):
    for year, index in plan:
        treatment = problem.treatments[index]
        treated = min(rating for name, rating in before[year].items() if name in treatment.components)
        others = min(
            (rating for name, rating in before[year].items() if name not in treatment.components), default=9
        )
        if (
            not treatment.lowest_from - EDGE <= treated < treatment.lowest_to + EDGE
            or others < treatment.others_from - EDGE
        ):
            return False
    return True


def spending(problem, plans):
    """[bridge, year] for {bridge: plan}."""
    spent = np.zeros((len(problem.bridges), problem.years))
    for bridge, plan in plans.items():
        for work in plan:
            for year, amount in payments(problem, bridge, *work).items():
                spent[bridge, year] += amount
    return spent


def is_affordable(problem, spent):
    """Hall's condition: bridges that can use only some of the pots spend no more than those hold."""
    for chosen in itertools.product([False, True], repeat=len(problem.pots)):
        others = [pot.eligible for pot, inside in zip(problem.pots, chosen, strict=True) if not inside]
        confined = ~np.any(others, axis=0) if others else slice(None)
        if (
            spent[confined].sum(0) > sum(pot.amounts for pot in itertools.compress(problem.pots, chosen))
        ).any():
            return False
    return True


def plans_of(programme):
    return {
        bridge: list(zip(own["year"].tolist(), own["treatment"].tolist(), strict=True))
        for bridge, own in programme.works.groupby("bridge")
    }


def check_rules(problem, programme):
    """Asserts that no pot is overspent and no rule is broken."""
    plans = plans_of(programme)
    assert is_affordable(problem, spending(problem, plans))
    chosen = set(programme.works.query("basis == 'chosen'")[["bridge", "year"]].itertuples(index=False))
    for bridge, plan in plans.items():
        assert is_timely(problem, bridge, plan)
        assert not problem.bridges["closed"][bridge]
        before = life(problem, bridge, plan, years_after=0)[1]
        assert is_eligible(problem, [work for work in plan if (bridge, work[0]) in chosen], before)
    series = problem.stocks[0].series
    critical = {
        bridge
        for bridge in series["bridge"][series["observed"] <= 3]
        if not problem.bridges["closed"][bridge]
    }
    cured = {
        bridge
        for bridge, plan in plans.items()
        if any(problem.treatments[index].raises_to > 3 for _, index in plan)
    }
    assert critical <= cured | set(programme.unfunded)


def checked_benefit(problem, programme):
    check_rules(problem, programme)
    plans = plans_of(programme)
    return sum(
        life(problem, bridge, plan)[0] - life(problem, bridge, [])[0] for bridge, plan in plans.items()
    )


def exhaustive_best(problem):
    works = list(itertools.product(range(problem.years), range(len(problem.treatments))))
    candidates = [[], *([work] for work in works), *map(list, itertools.combinations(works, 2))]
    menus = []
    for bridge in problem.bridges.index:
        lives = [
            (plan, *life(problem, bridge, plan)) for plan in candidates if is_timely(problem, bridge, plan)
        ]
        menus.append(
            [
                (worth - lives[0][1], spending(problem, {bridge: plan}))
                for plan, worth, before in lives
                if is_eligible(problem, plan, before)
            ]
        )
    best = 0.0
    for choice in itertools.product(*menus):
        if (benefit := sum(gain for gain, _ in choice)) > best and is_affordable(
            problem, sum(spent for _, spent in choice)
        ):
            best = benefit
    return best

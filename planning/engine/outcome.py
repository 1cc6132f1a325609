"""The condition of the network under a programme, by rolling every component through its works."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from forecasting.network import bridge_shares
from planning.engine.dynamics import decay, treat
from planning.engine.problem import Problem, Stock

FASTER, SLOWER = 1.5, 1 / 1.5
Z90 = 1.645


@dataclass(frozen=True)
class Outcome:
    """shares: chances of good, fair and poor, [bridge, year, 3], after that year's work.
    ratings: each component's expected rating, indexed by bridge and component, with a column a year.
    """

    shares: NDArray
    ratings: pd.DataFrame


def simulate(problem: Problem, works: pd.DataFrame) -> Outcome:
    shares = np.zeros((len(problem.bridges), problem.years, 3), np.float32)
    ratings = []
    for stock in problem.stocks:
        classes, means = _roll(problem, stock, works)
        owners = stock.series["bridge"]
        shares[owners.unique()] = bridge_shares(classes, owners, stock.dependence)
        ratings.append(pd.DataFrame(means, pd.MultiIndex.from_frame(stock.series[["bridge", "component"]])))
    return Outcome(shares, pd.concat(ratings))


def _roll(problem: Problem, stock: Stock, works: pd.DataFrame) -> tuple[NDArray, NDArray]:
    series = stock.series
    chances, curves = stock.chances.astype(float), series["curve"].to_numpy(int, copy=True)
    slows, slowed_until = (series[name].to_numpy(copy=True) for name in ("slows", "slowed_until"))
    classes, means = [], []
    for year in range(problem.years):
        chances = decay(chances, curves, stock, slows * (year <= slowed_until))
        for index, own in works[works["year"] == year].groupby("treatment"):
            treatment = problem.treatments[index]
            rows = (
                series["bridge"].isin(own["bridge"]) & series["component"].isin(treatment.components)
            ).to_numpy()
            chances[rows] = treat(chances[rows], treatment, stock)
            slows[rows], slowed_until[rows] = treatment.slows, year + treatment.slows_years
            if treatment.renews:
                curves[rows] = series["new_curve"].to_numpy()[rows]
        classes.append(stock.scale.shares(chances).astype(np.float32))
        means.append((chances @ stock.scale.grid).astype(np.float32))
    return np.stack(classes, axis=1), np.stack(means, axis=1)


def measures(problem: Problem) -> dict[str, NDArray]:
    """The weight of each bridge, summing to 100, in each way of adding them up that has any."""
    area = problem.bridges["area_m2"].to_numpy()
    weights = {"count": np.ones(len(area)), "area": area, "nhs": area * problem.bridges["nhs"].to_numpy()}
    return {name: 100 * weight / weight.sum() for name, weight in weights.items() if weight.any()}


def percentages(problem: Problem, outcome: Outcome) -> dict[str, NDArray]:
    """By measure, [year, 3]."""
    return {name: np.tensordot(weight, outcome.shares, 1) for name, weight in measures(problem).items()}


def bands(
    problem: Problem, works: pd.DataFrame, outcome: Outcome, tested_error_pct: float
) -> dict[str, NDArray]:
    """By measure, the lower and upper percentages, [2, year, 3].

    Three errors are added in quadrature: luck, at 90%, with bridges independent; decay 1.5 times faster
    or slower than forecast; and the error in the network's share of poor that the backtest found.
    """
    central = percentages(problem, outcome)
    paced = [percentages(problem, simulate(problem.at_pace(pace), works)) for pace in (FASTER, SLOWER)]
    result = {}
    for name, weight in measures(problem).items():
        shared = (
            Z90**2 * np.tensordot(weight**2, outcome.shares * (1 - outcome.shares), 1).clip(0)
            + tested_error_pct**2
        )
        shifts = np.stack([each[name] - central[name] for each in paced])
        below, above = (
            np.sqrt(shared + shift**2) for shift in (shifts.min(0).clip(max=0), shifts.max(0).clip(0))
        )
        result[name] = np.stack([central[name] - below, central[name] + above]).clip(0, 100)
    return result


def backlog(problem: Problem, outcome: Outcome) -> NDArray:
    """By year, the expected cost, before inflation, of restoring every poor bridge by its cheapest means."""
    cheapest = np.full(len(problem.bridges), np.inf)
    series = pd.concat(stock.series[["bridge", "component"]] for stock in problem.stocks)
    for index, treatment in enumerate(problem.treatments):
        covers = (
            series["component"]
            .isin(treatment.components)
            .groupby(series["bridge"].to_numpy())
            .all()
            .to_numpy()
        )
        able = covers & (treatment.raises_to >= 5) & problem.suits(treatment)
        cheapest[able] = np.minimum(cheapest, problem.costs[:, index])[able]
    return np.where(np.isfinite(cheapest), cheapest, 0) @ outcome.shares[..., 2]

"""The condition of the network under a programme, by rolling every component through its works."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from forecasting.network import bridge_shares
from planning.engine.dynamics import decay, treat
from planning.engine.menu import batches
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
    done = np.full(shares.shape[:2], -1, np.int8)
    done[works["bridge"], works["year"]] = works["treatment"]
    ratings = []
    for stock in problem.stocks:
        owners = stock.series["bridge"]
        means = np.empty((len(owners), problem.years), np.float32)
        for bridges in batches(owners.unique()):
            rows = slice(*owners.searchsorted([bridges[0], bridges[-1] + 1]))
            part = replace(stock, series=stock.series.iloc[rows], chances=stock.chances[rows])
            classes, means[rows] = _roll(problem, part, done)
            shares[bridges] = bridge_shares(classes, owners.iloc[rows], stock.dependence)
        index = pd.MultiIndex.from_frame(stock.series[["bridge", "component"]])
        ratings.append(pd.DataFrame(means, index, copy=False))
    return Outcome(shares, pd.concat(ratings))


def _roll(problem: Problem, stock: Stock, done: NDArray) -> tuple[NDArray, NDArray]:
    """Classes, [series, year, 3], and expected ratings. `done` [bridge, year] is a treatment or -1."""
    series, scale = stock.series, stock.scale
    chances, curves = stock.chances.astype(float), series["curve"].to_numpy(int, copy=True)
    slows, slowed_until = (series[name].to_numpy(copy=True) for name in ("slows", "slowed_until"))
    treated = [series["component"].isin(each.components).to_numpy() for each in problem.treatments]
    figures = np.c_[scale.shares(np.eye(scale.size)), scale.grid]
    found = np.empty((len(series), problem.years, 4), np.float32)
    for year, works in enumerate(done[series["bridge"]].T.copy()):
        chances = decay(chances, curves, stock, slows * (year <= slowed_until))
        for index, treatment in enumerate(problem.treatments):
            rows = np.flatnonzero((works == index) & treated[index])
            chances[rows] = treat(chances[rows], treatment, stock)
            slows[rows], slowed_until[rows] = treatment.slows, year + treatment.slows_years
            if treatment.renews:
                curves[rows] = series["new_curve"].to_numpy()[rows]
        found[:, year] = chances @ figures
    return found[..., :3], found[..., 3]


def measures(problem: Problem) -> dict[str, NDArray]:
    """The weight of each bridge, summing to 100, in each way of adding them up that has any."""
    area = problem.bridges["area_m2"].to_numpy()
    weights = {"count": np.ones(len(area)), "area": area, "nhs": area * problem.bridges["nhs"].to_numpy()}
    return {name: 100 * weight / weight.sum() for name, weight in weights.items() if weight.any()}


def percentages(problem: Problem, outcome: Outcome) -> dict[str, NDArray]:
    """By measure, [year, 3]."""
    return {name: _total(weight, outcome.shares) for name, weight in measures(problem).items()}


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
            Z90**2 * _total(weight**2, outcome.shares * (1 - outcome.shares)).clip(0) + tested_error_pct**2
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
    return _total(np.where(np.isfinite(cheapest), cheapest, 0), outcome.shares[..., 2])


def _total(weight: NDArray, by_bridge: NDArray) -> NDArray:
    """In double precision, without a copy in it."""
    return np.einsum("i,i...", weight, by_bridge)

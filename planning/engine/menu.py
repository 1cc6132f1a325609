"""The works that each bridge may get. Every strategy chooses from this one menu.

A bridge's whole-life plan is at most two works. A frame of *works* has:
    bridge, treatment, year (of completion), instalments, cost (before inflation),
    benefit (on top of the work before it), parent (the label of that work, or -1),
    lowest (the bridge's expected lowest rating just before), fixes (whether it raises that component),
    and for a committed project perhaps stated (its payments).
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from planning.engine.dynamics import Dynamics
from planning.engine.problem import REST_YEARS, Problem
from planning.engine.segments import segment_starts

BRIDGES_AT_ONCE = 10_000
COLUMNS = {
    "bridge": np.int32, "treatment": np.int8, "year": np.int8, "instalments": np.int8, "cost": np.float64,
    "benefit": np.float64, "parent": np.int32, "lowest": np.float32, "fixes": np.bool_,
}  # fmt: skip


def join(parts: list[pd.DataFrame]) -> pd.DataFrame:
    """Frames of works as one, which has its columns even if there are none."""
    empty = pd.DataFrame({name: np.empty(0, kind) for name, kind in COLUMNS.items()})
    return pd.concat([part for part in parts if len(part)] or [empty], ignore_index=True)


def begins(works: pd.DataFrame) -> pd.Series:
    """The year of each work's first payment."""
    return works["year"] - works["instalments"] + 1


def batches(bridges: NDArray) -> list[NDArray]:
    return [bridges[start : start + BRIDGES_AT_ONCE] for start in range(0, len(bridges), BRIDGES_AT_ONCE)]


class Grid(NamedTuple):
    """Every work from `first_year` on, by [years later, treatment, bridge], for the bridges at `places`
    among those that were asked for. A work is `suitable` whatever the rules, and `open` within them.
    """

    places: NDArray
    bridges: NDArray
    first_year: int
    benefit: NDArray
    suitable: NDArray
    open: NDArray
    treated_lowest: NDArray
    others_lowest: NDArray


class Menu:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.dynamics = [Dynamics(problem, stock) for stock in problem.stocks]
        bridges, treatments = problem.bridges, problem.treatments
        self._weight = (bridges["area_m2"] * bridges["importance"]).to_numpy()
        self._limits = {
            name: np.array([getattr(each, name) for each in treatments])
            for name in ("lowest_from", "lowest_to", "others_from", "raises_to", "lead_years")
        }
        self._suits = np.stack([problem.suits(each) for each in treatments], 1)

        self._waits = np.array(
            [[min(each.repeat_years, REST_YEARS)] * len(treatments) for each in treatments]
        )
        np.fill_diagonal(self._waits, [each.repeat_years for each in treatments])
        self._waits = self._waits.clip(1)
        earliest = np.tile(self._limits["lead_years"], (len(bridges), 1))
        for bridge, treatment, year in problem.past_work[["bridge", "treatment", "year"]].itertuples(
            index=False
        ):
            earliest[bridge] = np.maximum(earliest[bridge], year + self._waits[treatment])

        self.allowed = np.arange(problem.years)[:, None] >= (earliest + problem.instalments - 1)[:, None]
        """[bridge, year, treatment]: prepared in time, not too soon after past work, and not forbidden."""
        self.allowed &= np.array([each.enabled for each in treatments])
        for rule in problem.rules:
            if rule.kind == "forbidden":
                years, works = (slice(None) if each is None else each for each in (rule.year, rule.treatment))
                self.allowed[rule.bridge, years, works] = False

    def firsts(self, bridges: NDArray, *, exempt: bool = False) -> pd.DataFrame:
        """The first works of these bridges. `exempt` lists all that suit them, whatever the rules."""
        parents = np.full(len(bridges), -1)
        return join([self._works(grid, parents, exempt) for grid in self.first_grids(bridges)])

    def seconds(self, firsts: pd.DataFrame, *, exempt: bool = False) -> pd.DataFrame:
        """The works that may follow these. Those of one parent are adjacent."""
        return join(
            [self._works(grid, firsts.index.to_numpy(), exempt) for grid in self.second_grids(firsts)]
        )

    def first_grids(self, bridges: NDArray) -> Iterator[Grid]:
        return self._grids(bridges, np.arange(len(bridges)), -1, None)

    def second_grids(self, firsts: pd.DataFrame) -> Iterator[Grid]:
        bridges, treatments = firsts["bridge"].to_numpy(), len(self.problem.treatments)
        keys = firsts["year"].to_numpy(np.int16) * treatments + firsts["treatment"].to_numpy(np.int16)
        order = np.argsort(keys, kind="stable")
        for places in np.split(order, segment_starts(keys[order]))[1:]:
            year, done = divmod(int(keys[places[0]]), treatments)
            if year < self.problem.years - 1:
                yield from self._grids(bridges, places, year, done)

    def befores(self, fixed: pd.DataFrame, *, exempt: bool = False) -> pd.DataFrame:
        """The works that may come before these, each bridge's only one.

        The fixed work keeps its own benefit, so what it loses by coming second is taken off theirs.
        Their `parent` is 0: nothing more may follow.
        """
        firsts = self.firsts(fixed.loc[begins(fixed) > 0, "bridge"].to_numpy(), exempt=exempt)
        later = fixed.set_index("bridge").loc[firsts["bridge"]].set_axis(firsts.index)
        firsts = firsts[self.are_spaced(firsts, later)]
        key = ["bridge", "year", "treatment"]
        second = self.seconds(firsts, exempt=True).merge(
            fixed[[*key, "benefit"]], on=key, suffixes=("", "_alone")
        )
        change = (second["benefit"] - second["benefit_alone"]).set_axis(second["parent"])
        firsts = firsts.assign(benefit=firsts["benefit"] + change.reindex(firsts.index), parent=np.int32(0))
        return join([firsts if exempt else firsts[firsts["benefit"] > 0]])

    def beside(self, fixed: pd.DataFrame) -> pd.DataFrame:
        """The other work that is open to each bridge with one fixed work. None precedes a safety cure."""
        once = fixed.drop_duplicates("bridge", keep=False)
        ruled = once[once["basis"] != "safety"] if len(once) else once
        return join([self.seconds(once), self.befores(ruled)])

    def are_spaced(self, earlier: Any, later: Any) -> Any:
        """Whether enough years lie between the works of two frames, row by row."""
        return begins(later) >= earlier["year"] + self._waits[earlier["treatment"], later["treatment"]]

    def _grids(self, bridges: NDArray, places: NDArray, year: int, done: int | None) -> Iterator[Grid]:
        low, high, others_from = (
            self._limits[name][:, None].astype(np.float32)
            for name in ("lowest_from", "lowest_to", "others_from")
        )
        years = np.arange(year + 1, self.problem.years, dtype=np.int16)[:, None, None]
        for dynamics in self.dynamics:
            for some in batches(places[dynamics.counts[bridges[places]] > 0]):
                which = bridges[some]
                gain, treated, others = dynamics.prospects(which, year, done)
                suitable = np.isfinite(treated) & np.ascontiguousarray(self._suits[which].T)
                open_to = suitable & (gain > 1e-9) & (others >= others_from - 0.5)
                open_to &= (treated >= low - 0.5) & (treated < high + 0.5)
                open_to &= self.allowed[which, year + 1 :].transpose(1, 2, 0)
                if done is not None:
                    soonest = year + self._waits[done] + self.problem.instalments[which] - 1
                    open_to &= years >= soonest.T.astype(np.int16, order="C")
                gain *= self._weight[which]
                yield Grid(some, which, year + 1, gain, suitable, open_to, treated, others)

    def _works(self, grid: Grid, parents: NDArray, exempt: bool) -> pd.DataFrame:
        row, later, treatment = np.nonzero((grid.suitable if exempt else grid.open).transpose(2, 0, 1))
        cells = np.ravel_multi_index((later, treatment, row), grid.benefit.shape)
        bridge, treated, others = (
            grid.bridges[row],
            grid.treated_lowest.take(cells),
            grid.others_lowest.take(cells),
        )
        columns = {
            "bridge": bridge,
            "treatment": treatment,
            "year": grid.first_year + later,
            "instalments": self.problem.instalments[bridge, treatment],
            "cost": self.problem.costs[bridge, treatment],
            "benefit": grid.benefit.take(cells),
            "parent": parents[grid.places][row],
            "lowest": np.minimum(treated, others),
            "fixes": (treated <= others) & (treated < self._limits["raises_to"][treatment]),
        }
        return pd.DataFrame({name: columns[name].astype(kind) for name, kind in COLUMNS.items()}, copy=False)

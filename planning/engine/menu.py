"""The works that each bridge may get. Every strategy chooses from this one menu.

A bridge's whole-life plan is at most two works. A frame of *works* has:
    bridge, treatment, year (of completion), instalments, cost (before inflation),
    benefit (on top of the work before it), parent (the label of that work, or -1),
    lowest (the bridge's expected lowest rating just before), fixes (whether it raises that component),
    and for a committed project perhaps stated (its payments).
"""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from planning.engine.dynamics import Dynamics
from planning.engine.problem import REST_YEARS, Problem

BRIDGES_AT_ONCE = 5000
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

        self.allowed = self._begin_years(np.arange(len(bridges)), 0) >= earliest[:, None]
        """[bridge, year, treatment]: prepared in time, not too soon after past work, and not forbidden."""
        self.allowed &= np.array([each.enabled for each in treatments])
        for rule in problem.rules:
            if rule.kind == "forbidden":
                years, works = (slice(None) if each is None else each for each in (rule.year, rule.treatment))
                self.allowed[rule.bridge, years, works] = False

    def firsts(self, bridges: NDArray, *, exempt: bool = False) -> pd.DataFrame:
        """The first works of these bridges. `exempt` lists all that suit them, whatever the rules."""
        return join(self._options(bridges, np.full(len(bridges), -1), -1, None, exempt))

    def seconds(self, firsts: pd.DataFrame, *, exempt: bool = False) -> pd.DataFrame:
        """The works that may follow these. Those of one parent are adjacent."""
        parts = []
        for (year, treatment), group in firsts[firsts["year"] < self.problem.years - 1].groupby(
            ["year", "treatment"]
        ):
            parts += self._options(
                group["bridge"].to_numpy(), group.index.to_numpy(), int(year), treatment, exempt
            )
        return join(parts)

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
        """Whether enough years lie between works: frames row by row, or a frame and one row."""
        return begins(later) >= earlier["year"] + self._waits[earlier["treatment"], later["treatment"]]

    def _begin_years(self, bridges: NDArray, first_year: int) -> NDArray:
        return (
            np.arange(first_year, self.problem.years)[:, None] - self.problem.instalments[bridges, None] + 1
        )

    def _options(
        self, bridges: NDArray, parents: NDArray, year: int, done: int | None, exempt: bool
    ) -> list[pd.DataFrame]:
        parts, limits = [], self._limits
        for dynamics in self.dynamics:
            own = np.flatnonzero(dynamics.counts[bridges])
            for start in range(0, len(own), BRIDGES_AT_ONCE):
                some = own[start : start + BRIDGES_AT_ONCE]
                which = bridges[some]
                gain, treated, others = dynamics.prospects(which, year, done)
                open_to = self._suits[which, None] & np.isfinite(treated)
                if not exempt:
                    open_to &= self.allowed[which, year + 1 :] & (gain > 1e-9)
                    open_to &= (treated >= limits["lowest_from"] - 0.5) & (
                        treated < limits["lowest_to"] + 0.5
                    )
                    open_to &= others >= limits["others_from"] - 0.5
                    if done is not None:
                        open_to &= self._begin_years(which, year + 1) >= year + self._waits[done]
                row, later, treatment = np.nonzero(open_to)
                bridge, treated, others = which[row], treated[open_to], others[open_to]
                columns = {
                    "bridge": bridge,
                    "treatment": treatment,
                    "year": year + 1 + later,
                    "instalments": self.problem.instalments[bridge, treatment],
                    "cost": self.problem.costs[bridge, treatment],
                    "benefit": gain[open_to] * self._weight[bridge],
                    "parent": parents[some][row],
                    "lowest": np.minimum(treated, others),
                    "fixes": (treated <= others) & (treated < limits["raises_to"][treatment]),
                }
                parts.append(
                    pd.DataFrame({name: columns[name].astype(kind) for name, kind in COLUMNS.items()})
                )
        return parts

"""Choosing whole projects for the program's years: one option for each bridge, within the constraints."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from planning.engine.constraints import Constraints
from planning.engine.master import Master, Mix, generate_columns
from planning.engine.options import Options
from planning.engine.segments import ranges, segment_best, segment_starts

CORE_BRIDGES = 400
"""This many bridges are weighed one by one. The others take their best option at the prices."""
BLOCKS, DEAREST_ALONE = 24, 24
SMALL_SHARE = 0.0005
"""A split project that costs less than this share of a year's money is simply left out."""
MAX_FIXINGS, DIVES = 150, 3
MAX_WHOLE_COLUMNS, WHOLE_GAP = 500, 0.01
TOLERANCE = 1e-6


class Selection:
    def __init__(
        self,
        options: Options,
        candidates: NDArray,
        values: NDArray,
        constraints: Constraints,
        room: NDArray,
        penalties: NDArray,
    ) -> None:
        """`candidates` are options in rising order, with `values`. Each bridge's first must cost nothing."""
        self.options, self.candidates = options, candidates
        self.constraints, self.room, self.penalties = constraints, room, penalties
        self.starts = segment_starts(options.bridge[candidates])
        self.counts = np.diff(self.starts, append=len(candidates))
        self.values = values - values[self.starts].repeat(self.counts)
        self.cost = options.cost[candidates]

    def choose(self, duals: NDArray, *, roughly: bool = False) -> NDArray[np.intp]:
        """Return the option of each bridge. `duals` are a first guess of the rows' prices."""
        has_choice = np.flatnonzero(self.counts > 1)
        picks = self.starts.copy()
        if len(has_choice) <= CORE_BRIDGES:
            core, net = has_choice, self._net(self.constraints.prices(duals))
        else:
            picks, core, net = self._at_prices(duals.clip(max=self.penalties), 0.01 if roughly else 0.0005)
            if roughly:
                return self.candidates[picks]
        if len(core):
            picks[core] = self.starts[core]
            use = self.options.use(self.candidates[picks], np.zeros(len(picks), int), 1)[0]
            picks[core] = self._settle(core, net, self.room - self.constraints.use_matrix @ use, roughly)
        return self.candidates[picks]

    def _net(self, prices: NDArray) -> NDArray[np.float64]:
        return self.values - self.options.priced_costs(prices, self.candidates)

    def _at_prices(self, duals: NDArray, tolerance: float) -> tuple[NDArray, NDArray, NDArray]:
        """Return a pick for each bridge, the bridges whose pick is most in doubt, and options' net values."""
        dearest = np.maximum.reduceat(self.cost, self.starts)
        rank = np.argsort(np.argsort(-dearest, kind="stable"))
        block = np.where(rank < DEAREST_ALONE, rank, DEAREST_ALONE + rank % BLOCKS)
        master = Master(self.constraints, DEAREST_ALONE + BLOCKS, self.room, self.penalties)
        master.add(np.zeros(master.blocks), np.zeros((master.blocks, self.constraints.accounts.size)))
        tried = [np.zeros(len(rank), np.int16)]  # Each bridge's pick, counted from its first candidate.

        def respond(prices: NDArray) -> tuple[NDArray, NDArray]:
            picks = segment_best(self._net(prices), self.starts)
            tried.append((picks - self.starts).astype(np.int16))
            values = np.bincount(block, self.values[picks], master.blocks)
            return values, self.options.use(self.candidates[picks], block, master.blocks)

        duals, mix = generate_columns(master, respond, duals, tolerance=tolerance, rounds=60)

        # Share each block's bridges out among its columns, in proportion to their weights.
        weights = mix.weights.reshape(len(tried), master.blocks)
        draws = (rank // BLOCKS * (np.sqrt(5) - 1) / 2) % 1
        picks, is_split = self.starts.copy(), np.zeros(len(rank), bool)
        for number in range(master.blocks):
            own, used = np.flatnonzero(block == number), np.flatnonzero(weights[:, number] > TOLERANCE)
            choices = self.starts[own] + np.stack([tried[column][own] for column in used])
            drawn = np.searchsorted(weights[used, number].cumsum(), draws[own]).clip(max=len(used) - 1)
            picks[own], is_split[own] = choices[drawn, np.arange(len(own))], (choices != choices[0]).any(0)

        net = self._net(self.constraints.prices(duals))
        others = net.copy()
        others[picks] = -np.inf
        runners_up = segment_best(others, self.starts)
        at_stake = np.maximum(self.cost[picks], self.cost[runners_up]).clip(1)
        doubt = (others[runners_up] - net[picks]) / at_stake
        by_doubt = np.argsort(-doubt, kind="stable")
        split = np.flatnonzero(is_split)
        split = split[np.argsort(-at_stake[split], kind="stable")]
        core = np.concatenate(
            [
                split[: 2 * CORE_BRIDGES],
                by_doubt[: CORE_BRIDGES // 2],
                np.argsort(-at_stake)[: CORE_BRIDGES // 8],
            ]
        )
        core = np.unique(core)
        net[picks] = np.inf
        return picks, core[self.counts[core] > 1], net

    def _settle(self, core: NDArray, net: NDArray, room: NDArray, roughly: bool) -> NDArray[np.intp]:
        """Return the picks of the `core` bridges, weighed together as an integer program."""
        columns, block = (
            ranges(self.starts[core], self.counts[core]),
            np.arange(len(core)).repeat(self.counts[core]),
        )
        if len(columns) > 5 * CORE_BRIDGES:  # Keep each bridge's best few options, and that of no project.
            order = np.lexsort([-net[columns], block])
            place = np.empty(len(columns), int)
            place[order] = ranges(np.zeros(len(core), int), self.counts[core])
            kept = (place < 6) | (self.cost[columns] == 0)
            columns, block = columns[kept], block[kept]
        values, use = self.values[columns], self._use(self.candidates[columns])
        is_binding = self.constraints.are("limit", "mix") & (self.penalties == self.constraints.penalties)
        master = Master(
            self.constraints, len(core), room + self.constraints.margins * is_binding, self.penalties
        )
        master.add(values, use, block)

        # Dropping the last split projects can break a floor. Then that limit is drawn in, for another dive.
        tighter, found = room, []
        for _ in range(1 if roughly else DIVES):
            diver = Master(self.constraints, len(core), tighter, self.penalties)
            diver.add(values, use, block)
            relaxed = diver.solve()
            taken = _dive(diver, relaxed, block, self.cost[columns])
            mix = _with_weights(master, taken)
            found.append((mix.value, relaxed.value, taken))
            if not (mix.excess - relaxed.excess > 1)[is_binding].any():
                break
            tighter = tighter - (2 * mix.excess + self.constraints.margins) * is_binding

        value, _, taken = max(found, key=lambda each: each[0])
        best_possible = found[0][1]
        may_gain = best_possible - value > WHOLE_GAP * abs(best_possible)
        if may_gain and len(columns) <= MAX_WHOLE_COLUMNS and not roughly:
            weights = master.solve_whole(taken).weights
            taken = weights > 0.5 if np.count_nonzero(weights > 0.5) == len(core) else taken
        return columns[taken]

    def _use(self, chosen: NDArray) -> sparse.csr_array:
        """Return [option, use] in whole dollars."""
        options, years = self.options, self.constraints.problem.years
        dollars = np.ceil(options.cost[chosen, None] * options.schedule[options.slot[chosen]] - 1e-4)
        rows, year = np.nonzero(dollars)
        places = options.account[chosen][rows] * years + year
        return sparse.csr_array(
            (dollars[rows, year], (rows, places)), (len(chosen), self.constraints.accounts.size)
        )


def _dive(master: Master, mix: Mix, block: NDArray, cost: NDArray) -> NDArray[np.bool_]:
    """Return whole weights, by settling the dearest split project again and again.

    It is taken or dropped, whichever loses less. Dearer projects that are not split then stay as they are.
    """
    small = SMALL_SHARE * master.constraints.unit
    is_open = cost > 0
    for _ in range(MAX_FIXINGS):
        split = np.flatnonzero((mix.weights > TOLERANCE) & (mix.weights < 1 - TOLERANCE) & is_open)
        if not len(split) or cost[split].max() < small:
            break
        dearest = cost[split].max()
        settled = is_open & (cost > 2 * dearest)
        for weight in 0, 1:
            master.bound_weights(np.flatnonzero(settled & (np.rint(mix.weights) == weight)), weight, weight)
        is_open &= ~settled

        rivals = split[cost[split] == dearest]
        column = rivals[[mix.weights[rivals].argmax()]]
        likelier = int(mix.weights[column[0]] >= 0.5)
        master.bound_weights(column, likelier, likelier)
        before, mix = mix, master.solve()
        if before.value - mix.value > 0.02 * dearest:
            master.bound_weights(column, 1 - likelier, 1 - likelier)
            if (other := master.solve()).value > mix.value:
                mix = other
            else:
                master.bound_weights(column, likelier, likelier)
        is_open[column] = False
    taken = (mix.weights >= 1 - TOLERANCE) & (cost > 0)
    starts = segment_starts(block)
    taken[starts] = ~np.logical_or.reduceat(taken, starts)
    return taken


def _with_weights(master: Master, taken: NDArray) -> Mix:
    master.bound_weights(np.flatnonzero(taken), 1, 1)
    master.bound_weights(np.flatnonzero(~taken), 0, 0)
    return master.solve()

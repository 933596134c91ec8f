"""Importance sampling for a Bayesian network with findings, with the error of every estimate."""

import math
import time
from collections.abc import Callable
from functools import reduce
from typing import NamedTuple

import numpy as np

from priorly import threads
from priorly.engine.counting import Families, count, look_up
from priorly.engine.factors import Factor
from priorly.engine.inference import NO_VARIABLES, Conditioned
from priorly.engine.proposal import forward_marginals, propose, without_zeros
from priorly.engine.sampling import Sampler
from priorly.jit import Floats

CHUNK = 2048  # rows
BUCKET_CELLS = (2**8, 2**11, 2**14, 2**17)  # tried in turn while the weights are uneven
MOST_PROPOSAL_CELLS = 2**25
EVEN_ENOUGH = 0.25  # effective rows for each row drawn
FEWEST_EFFECTIVE_ROWS = 1000  # with fewer, the errors are themselves unreliable
MOST_SHARE_OF_SQUARES = 0.1  # for one row; if it has more, rarer and heavier rows are likely
UNSEEN = 1.5  # two errors of this many rows make the "rule of three" for a state never drawn


class Tally(NamedTuple):
    """Sums over weighted rows. The weights are relative to the largest, `exp(log_scale)`."""

    rows: int
    log_scale: float
    total: float
    total_squares: float
    weights: Floats  # [state]
    squares: Floats  # [state]

    def merged(self, other: "Tally") -> "Tally":
        high, low = (self, other) if self.log_scale >= other.log_scale else (other, self)
        ratio = math.exp(low.log_scale - high.log_scale) if low.total else 0.0
        return Tally(
            high.rows + low.rows,
            high.log_scale,
            high.total + ratio * low.total,
            high.total_squares + ratio**2 * low.total_squares,
            high.weights + ratio * low.weights,
            high.squares + ratio**2 * low.squares,
        )

    @property
    def effective_rows(self) -> float:
        return self.total**2 / self.total_squares if self.total else 0.0

    @property
    def marginals(self) -> Floats:
        return np.minimum(self.weights / self.total, 1)

    @property
    def errors(self) -> Floats:
        """The delta method's standard error of a ratio of sums, with a floor for rare states."""
        p = self.marginals
        spread = self.squares * (1 - p) ** 2 + (self.total_squares - self.squares) * p**2
        return np.sqrt(np.maximum(spread, 0) / self.total**2 + (UNSEEN / self.effective_rows) ** 2)

    @property
    def log_evidence(self) -> float:
        return self.log_scale + math.log(self.total / self.rows)

    def is_within(self, error: float) -> bool:
        return (
            self.effective_rows >= FEWEST_EFFECTIVE_ROWS
            and 1 / self.total_squares <= MOST_SHARE_OF_SQUARES
            and self.errors.max() <= error
        )


class ImportanceSampler:
    def __init__(self, case: Conditioned, seed: int) -> None:
        self.graph, self._seed, self._rows_drawn = case.graph, seed, 0
        self.states = case.restrict(NO_VARIABLES).states(case.graph)
        conditionals = [t for t in case.graph.conditionals() if len(self.states[t.scope[-1]])]
        with np.errstate(divide="ignore"):
            logs = [self._restricted(Factor(t.scope, np.log(t.values), True)) for t in conditionals]
            logs += [
                self._restricted(Factor(t.scope, np.log(t.values))) for t in case.graph.potentials()
            ]
        start, weights = case.graph.factors.state_start, case.log_weights
        findings = [
            self._restricted(Factor([v], weights[start[v] : start[v + 1]]))
            for v in range(case.graph.variable_count)
            if weights[start[v] : start[v + 1]].any()
        ]
        self._log_constant = sum(float(t.values) for t in [*logs, *findings] if not t.scope)
        self._logs = [table for table in [*logs, *findings] if table.scope]
        self._marginals = forward_marginals([table for table in logs if table.conditional])
        self._singles = Families.of(
            self.graph.cardinalities, [[v] for v in range(len(self.states))]
        )

    def _restricted(self, table: Factor) -> Factor:
        """Over the possible states, and without the variables that have only one."""
        values = table.values[np.ix_(*(self.states[v] for v in table.scope))]
        scope = [v for v in table.scope if len(self.states[v]) > 1]
        return Factor(scope, values.squeeze(), table.conditional and table.scope[-1] in scope)

    def run(self, error: float, seconds: float, report: Callable[[Tally], None]) -> Tally:
        """Sample until every standard error is within `error`, or the time is up."""
        pilot, weigh = self._adapt(seconds / 2)
        deadline = time.monotonic() + seconds - pilot
        # The pilots chose the proposal, so their rows would bias the estimate.
        tally = self._tally(weigh, 2)
        while not tally.is_within(error) and time.monotonic() < deadline:
            report(tally)
            tally = tally.merged(self._tally(weigh, min(tally.rows // (2 * CHUNK), 16) + 1))
        return tally

    def _adapt(self, seconds: float) -> tuple[float, Callable[[int], Tally]]:
        """Try ever larger buckets. Returns the time taken, and the most even proposal's sampler."""
        began, trials, marginals = None, [], self._marginals
        for most_cells in BUCKET_CELLS:
            weigh, cells = self._weigher(marginals, most_cells)
            tally = self._tally(weigh, 2)
            trials.append((tally.effective_rows, most_cells, weigh))
            began = began or time.monotonic()  # after the first, which may have had to compile
            if (
                tally.effective_rows > EVEN_ENOUGH * tally.rows
                or time.monotonic() - began > seconds / 4
                or 8 * cells > MOST_PROPOSAL_CELLS
            ):
                break
            marginals = self._blended(tally)
        return time.monotonic() - (began or 0), max(trials)[2]

    def _blended(self, tally: Tally) -> dict[int, Floats]:
        """The first guess at the marginals, moved towards what the rows so far say."""
        start = self.graph.factors.state_start
        seen = tally.weights * (tally.effective_rows / tally.total if tally.total else 0)
        return {
            v: without_zeros(10 * guess + seen[start[v] + self.states[v]])
            for v, guess in self._marginals.items()
        }

    def _weigher(
        self, marginals: dict[int, Floats], most_cells: int
    ) -> tuple[Callable[[int], Tally], int]:
        """A function that draws and weighs the chunk of rows from a given row on; and its cells."""
        with np.errstate(invalid="ignore"):
            chain = propose(list(marginals), self._logs, marginals, most_cells)
        sampler = Sampler(self.graph, self.states, [Factor(s, np.exp(q)) for s, q, _ in chain])
        terms = [*self._logs, *(Factor(scope, -logs) for scope, logs, _ in chain)]
        families = Families.of([len(own) for own in self.states], [t.scope for t in terms])
        cells = np.concatenate([np.empty(0), *(term.values.ravel() for term in terms)])

        def weigh(first_row: int) -> Tally:
            codes = sampler.start(self._seed, first_row, CHUNK)
            logs = look_up(families, cells, codes) + self._log_constant
            peak = float(logs.max())
            weights = np.exp(logs - peak) if peak > -np.inf else np.zeros(CHUNK)
            sampler.finish(self._seed, first_row, codes)
            sums = (count(self._singles, codes, each) for each in (weights, weights**2))
            return Tally(CHUNK, peak, float(weights.sum()), float((weights**2).sum()), *sums)

        return weigh, len(cells)

    def _tally(self, weigh: Callable[[int], Tally], chunks: int) -> Tally:
        first, self._rows_drawn = self._rows_drawn, self._rows_drawn + chunks * CHUNK
        return reduce(
            Tally.merged, threads.ordered_map(weigh, range(first, self._rows_drawn, CHUNK))
        )

"""Noisy-MAX factors some of whose causes have been given states: bounds on what they may become.

P(node = y) is F(y) - F(y - 1), where F(y), the chance that no cause passes level y, is a product
over the causes. If those still open bring A to the first product and r * A to the second, it is
A * (F(y) - r * F(y - 1)). That is linear in r, so the least and greatest r cover all futures.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from priorly.engine.factors import NONE
from priorly.jit import Floats, Ints


class Maximum(NamedTuple):
    """The factor P(node | causes), where the node has the highest level that any cause brings."""

    node: int
    levels: Sequence[int]  # the node's states, the lowest first
    leak: Floats  # [state of the node]
    effects: Mapping[int, Floats]  # [cause][its state, state of the node]


class Maxima:
    """Several such factors side by side, in logarithms, for causes that are settled in `order`.

    Arrays over levels begin with the one below the lowest, and are padded to the same length.
    """

    def __init__(
        self, maxima: Sequence[Maximum], states: Mapping[int, Ints], order: Sequence[int]
    ) -> None:
        width, step = (
            1 + max(len(each.levels) for each in maxima),
            {v: i for i, v in enumerate(order)},
        )
        self.leaks = np.array([_log_cumulative(each.leak, each.levels, width) for each in maxima])
        self.ranks = [np.argsort(each.levels)[states[each.node]] for each in maxima]
        self.nodes = [each.node for each in maxima]
        self.effects = {v: np.zeros((len(states[v]), len(maxima), width)) for v in order}
        self.closing = [0] * len(maxima)  # the step at which each has its last cause
        for j, each in enumerate(maxima):
            for v, effect in each.effects.items():
                self.effects[v][:, j] = _log_cumulative(effect[states[v]], each.levels, width)
                self.closing[j] = max(self.closing[j], step[v])
        ranges = np.array([_ranges(self.effects[v]) for v in order])
        self._ahead = np.concatenate(
            [np.cumsum(ranges[::-1], 0)[-2::-1], np.zeros_like(ranges[:1])]
        )
        self._possible = np.array([np.isin(range(width - 1), ranks) for ranks in self.ranks])

    def extremes(self, cumulative: Floats, level: Ints, step: int) -> tuple[Floats, Floats]:
        """The most that each factor can come to, and its values at the two ends of r.

        `cumulative[..., factor, level]` is F after `step`, and `level[..., factor]` the node's, or
        NONE. The values are `[..., factor, end, level]`; a settled node's are the same throughout.
        """
        most, ratios = self._ahead[step, :, :1], self._ahead[step, :, 1:]
        upper, lower = cumulative[..., None, 1:], cumulative[..., None, :-1]
        ends = upper + np.log(-np.expm1(np.fmin(ratios + lower - upper, 0)))
        ends = np.where(self._possible[:, None], ends, -np.inf)
        level = level[..., None, None]
        bounds = ends[..., :1, :] + most
        bound = np.where(level == NONE, bounds, np.take_along_axis(bounds, level, -1))
        ends = np.where(level == NONE, ends, np.take_along_axis(ends, level, -1))
        return bound.max(axis=(-2, -1)), ends


def _log_cumulative(rows: Floats, levels: Sequence[int], width: int) -> Floats:
    """From whichever end is smaller, so that neither a weak cause nor a strong one is lost."""
    ranked = np.zeros((*rows.shape[:-1], width))
    ranked[..., 1 : len(levels) + 1] = rows[..., list(levels)]
    below, above = np.cumsum(ranked, axis=-1), np.zeros_like(ranked)
    above[..., :-1] = np.cumsum(ranked[..., :0:-1], axis=-1)[..., ::-1]
    return np.where(below < above, np.log(below), np.log1p(-above))


def _ranges(effect: Floats) -> Floats:
    """Over the states of one cause: the greatest A, the least r and the greatest r."""
    upper, lower = effect[..., 1:], effect[..., :-1]
    ratios = lower - upper  # NaN for a state that rules the level out, whose r means nothing
    ratios[..., 0] = 0  # nothing is below the lowest level, and that shows in F itself
    least, greatest = np.fmin.reduce(ratios), np.fmax.reduce(ratios)
    ranges = np.stack([upper.max(axis=0), least, greatest], axis=1)
    return np.where(np.isnan(ranges), 0, ranges)

"""Noisy-MAX (Díez, 1993), of which noisy-OR is the case of two states.

Each cause, and the leak, pushes the node to some level on its own. The highest level wins.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from priorly.engine import Factor
from priorly.jit import Flags
from priorly.network.table import Key, ParentStates, Rows, Table, count_rows
from priorly.probability.checks import Array


@dataclass(frozen=True, eq=False)
class NoisyMax:
    """Columns are in the order of the node's states, and `levels` ranks them, the lowest first."""

    levels: tuple[int, ...]
    leak: Array
    effects: tuple[Rows | Table, ...]  # [parent]: what each of its states does when acting alone

    def aligned(self, parents: Key, parent_states: ParentStates) -> "NoisyMax":
        """With a row for every state of each parent; one that is not mentioned does nothing."""
        nothing = np.zeros(len(self.levels))
        nothing[self.levels[0]] = 1
        effects = (
            Rows(effect.keys, effect.array, nothing).aligned((parent,), (states,))
            for effect, parent, states in zip(self.effects, parents, parent_states, strict=True)
        )
        return replace(self, effects=tuple(effects))

    @property
    def parent_states(self) -> ParentStates:
        return tuple(tuple(state for (state,) in effect.keys) for effect in self.effects)

    @property
    def keys(self) -> Sequence[Key]:
        return self.expanded().keys

    @property
    def array(self) -> Array:
        return self.expanded().array

    @property
    def numbers(self) -> Array:
        """Its own rows: the leak, and then what each state of each cause does alone."""
        return np.concatenate([self.leak[None], *(effect.array for effect in self.effects)])

    def causes(self, parents: Key) -> list[Key]:
        """What each row of `numbers` is given: nothing, or a cause and its state."""
        pairs = zip(parents, self.effects, strict=True)
        return [(), *((parent, *key) for parent, effect in pairs for key in effect.keys)]

    def by_effect(self, step: Array) -> Array:
        """Add up a link's entries [before, state, after] by the effect that would lead there."""
        ranks = np.argsort(self.levels)
        after = np.array(self.levels)[np.maximum.outer(ranks, ranks)]  # [before, effect]
        totals: Array = np.take_along_axis(step, after[:, None, :], axis=2).sum(axis=0)
        return totals

    @property
    def rises(self) -> Flags:
        """Which entries [before, any state, after] of a link are not zero by definition."""
        ranks = np.argsort(self.levels)
        return np.less_equal.outer(ranks, ranks)[:, None, :]

    def content(self) -> object:
        """Equal for equal parameters."""
        return self.levels, self.leak.tolist(), [effect.content() for effect in self.effects]

    def expanded(self) -> Table:
        """The full table."""
        count_rows(self.parent_states, len(self.levels))
        array = self.leak[None, :]
        for step in self._steps():
            array = np.einsum("rb,bxa->rxa", array, step).reshape(-1, len(self.levels))
        return Table(self.parent_states, array)

    def factors(
        self, parents: Sequence[int], node: int, sizes: list[int], places: Sequence[int] | None
    ) -> list[Factor]:
        """A chain of small factors through hidden running maxima: the leak, then each cause.

        Those maxima are added to the `sizes` of the variables. `places` reorder the causes.
        """
        chain = [*range(len(sizes), len(sizes) + len(parents)), node]
        sizes += [len(self.levels)] * len(parents)
        steps = list(zip(parents, self._steps(), strict=True))
        if places:
            steps.sort(key=lambda pair: places[pair[0]])
        links = (
            Factor([chain[i], u, chain[i + 1]], step, True) for i, (u, step) in enumerate(steps)
        )
        return [Factor([chain[0]], self.leak, conditional=True), *links]

    def _steps(self) -> Iterator[Array]:
        """For each cause, P(maximum after it | maximum before it, its state), as [b, x, a]."""
        count = len(self.levels)
        for effect in self.effects:
            step = np.zeros((count, len(effect.array), count))
            for rank, before in enumerate(self.levels):
                higher, others = list(self.levels[rank + 1 :]), list(self.levels[: rank + 1])
                step[before][:, higher] = effect.array[:, higher]
                step[before][:, before] = effect.array[:, others].sum(axis=1)
            yield step

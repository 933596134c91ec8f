"""Share the largest cliques of a pass among threads.

A pass is a row of steps. One that sweeps a large clique is split along one of its variables, so no
two threads write the same cell of an output that has it. Any other output, which only a merged
bucket has, is summed in a copy for each thread.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from priorly import threads
from priorly.engine.buckets import BLOCK, Buckets
from priorly.engine.factors import NONE
from priorly.engine.messages import ALL, Steps
from priorly.jit import Ints

LARGE_CELLS = 2**18  # a smaller clique is done before another thread has woken


class Sharing(NamedTuple):
    large: tuple[int, ...] = ()  # buckets
    parts: int = 1
    copied_cells: int = 0  # the room for the threads' copies

    @staticmethod
    def of(buckets: Buckets, size: Ints) -> "Sharing":
        if (parts := threads.count()) == 1:
            return ALONE
        large, cells, copied = _large_buckets(buckets, size), np.diff(buckets.cell_start), 0
        for bucket in large:
            if buckets.below[bucket] != NONE:
                v = buckets.order[bucket]
                lacking = [t for t in buckets.tables(bucket) if v not in buckets.variables(t)]
                copied = max(copied, int((min(parts, size[v]) - 1) * cells[lacking].sum()))
        return Sharing(large, parts, copied)

    def run(self, kernel: Callable[[Steps], float | None], shared: list[int]) -> float:
        """Do a pass whose `shared` steps rise, and add up its results while they are finite."""
        from concurrent.futures import ThreadPoolExecutor

        total, alone = 0.0, ALL._replace(parts=self.parts)
        with ThreadPoolExecutor(self.parts - 1) as pool:
            for step in shared:
                if not math.isfinite(total := total + (kernel(alone._replace(end=step)) or 0)):
                    return total
                own, *rest = (Steps(step, step + 1, i, self.parts) for i in range(self.parts))
                others = [pool.submit(kernel, part) for part in rest]
                results = [kernel(own), *(job.result() for job in others)]
                if not math.isfinite(total := total + sum(result or 0 for result in results)):
                    return total
                alone = alone._replace(first=step + 1)
        return total + (kernel(alone) or 0)


ALONE = Sharing()


def _large_buckets(buckets: Buckets, size: Ints) -> tuple[int, ...]:
    """Those whose message still fills a block when its slowest variable is fixed."""
    messages = len(buckets.following) - len(buckets.first) + np.arange(len(buckets.order))
    cells, eliminated = np.diff(buckets.cell_start)[messages], size[buckets.order]
    for bucket in np.flatnonzero(buckets.below != NONE).tolist():
        eliminated[bucket] *= eliminated[buckets.below[bucket]]
    large = np.flatnonzero((cells >= LARGE_CELLS / eliminated) & (cells > 1))
    slowest = buckets.scope[buckets.scope_start[messages[large]]]
    return tuple(large[cells[large] >= BLOCK * size[slowest]].tolist())

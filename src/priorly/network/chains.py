"""The order in which noisy nodes take their causes.

A noisy node's chain links each cause to the next. In an arbitrary order, those links would tie
distant parts of the network together. Along a depth-first tour of its bucket tree, a chain crosses
each separator at most twice, and so adds only a few variables to any clique.
"""

from collections.abc import Mapping

import numpy as np

from priorly.engine import Factor, FactorGraph
from priorly.network.node import Node
from priorly.network.noisy import NoisyMax

FEW_CAUSES = 3  # their order hardly matters


def tour(nodes: Mapping[str, Node], index: Mapping[str, int]) -> list[int]:
    """For each variable, its place in the tour."""
    long = {
        name
        for name, node in nodes.items()
        if isinstance(node.conditional, NoisyMax) and len(node.parents) > FEW_CAUSES
    }
    sizes = [len(node.states) for node in nodes.values()]
    families = [
        [index[name] for name in (*node.parents, node.name)]
        for node in (nodes.values() if long else ())
        if node.parents and node.name not in long
    ]
    if not families:
        return list(range(len(nodes)))
    factors = [Factor(scope, np.ones([sizes[v] for v in scope])) for scope in families]
    visited = FactorGraph(sizes, factors).depth_first()
    return [int(place) for place in np.argsort(visited)]

"""The order in which noisy nodes take their causes.

A noisy node's chain links each cause to the next. In an unlucky order, those links tie distant
parts of the network together. The causes may then all be taken along one tour of it instead.
"""

from collections.abc import Mapping

import numpy as np

from priorly.engine import Factor, FactorGraph
from priorly.engine.planning import HOPELESS_CELLS
from priorly.engine.tour import tour
from priorly.network.node import Node
from priorly.network.noisy import NoisyMax

FEW_CAUSES = 3  # their order hardly matters
CHEAP_CELLS = 1000  # for each variable; another order would save less than finding it takes


def _is_long(node: Node) -> bool:
    return isinstance(node.conditional, NoisyMax) and len(node.parents) > FEW_CAUSES


def cells(graph: FactorGraph) -> float:
    """Roughly, for all marginals; infinite if that is hopeless."""
    estimate = graph.estimate(np.array(graph.cardinalities))
    return estimate if estimate <= HOPELESS_CELLS else np.inf


def may_gain(nodes: Mapping[str, Node], graph: FactorGraph) -> bool:
    """Whether another order is worth trying."""
    return any(map(_is_long, nodes.values())) and cells(graph) > CHEAP_CELLS * graph.variable_count


def places(nodes: Mapping[str, Node], index: Mapping[str, int]) -> list[int]:
    """Each variable's place in a tour of the network, in which a long chain counts as its node."""
    sizes, scopes = [len(node.states) for node in nodes.values()], []
    for node in nodes.values():
        parents, v = [index[parent] for parent in node.parents], index[node.name]
        scopes += [[u, v] for u in parents] if _is_long(node) else [[*parents, v]]
    graph = FactorGraph(
        sizes, [Factor(scope, np.ones([sizes[v] for v in scope])) for scope in scopes]
    )
    return [int(place) for place in np.argsort(tour(graph))]

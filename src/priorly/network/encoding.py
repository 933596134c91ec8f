"""A network as the engine sees it: labels become integers here, and only here."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import accumulate, pairwise

import numpy as np

from priorly import labels
from priorly.engine import Conditioned, Factor, FactorGraph
from priorly.jit import Floats
from priorly.network import chains
from priorly.network.findings import Finding, log_weights
from priorly.network.node import Node
from priorly.network.noisy import NoisyMax
from priorly.probability import Distribution


class Encoding:
    """Variables are numbered in the network's order, and states on through all of them."""

    def __init__(self, nodes: Mapping[str, Node], factors: list[Factor] | None = None) -> None:
        """`factors` take the place of the nodes' own tables."""
        self.nodes = nodes
        self.index = labels.positions(nodes)
        self.everything = np.arange(len(nodes))
        self._cardinalities = [len(node.states) for node in nodes.values()]
        self.state_counts = np.array(self._cardinalities)
        bounds = pairwise(accumulate(self._cardinalities, initial=0))
        self.span = {name: slice(*bound) for name, bound in zip(nodes, bounds, strict=True)}
        self.state_index = {name: labels.positions(node.states) for name, node in nodes.items()}
        self._layout = {name: (name, self.state_index[name], self.span[name]) for name in nodes}
        if factors is None:
            self.tour = chains.tour(nodes, self.index)
            factors = [f for node in nodes.values() for f in self.factors(node, self._new_variable)]
        self.graph = FactorGraph(self._cardinalities, factors)

    def factors(self, node: Node, new_variable: Callable[[int], int]) -> Iterator[Factor]:
        """A node's table or, with hidden variables of the sizes it asks for, its chain."""
        parents, v = [self.index[parent] for parent in node.parents], self.index[node.name]
        if isinstance(node.conditional, NoisyMax):
            yield from node.conditional.factors(parents, v, new_variable, self.tour)
        else:
            yield Factor([*parents, v], node.conditional.array, conditional=True)

    def chain(self, node: Node) -> list[int]:
        """Where a noisy node's factors are in the graph: the leak's, then each parent's."""
        definition, links = self.graph.factors.definition, {}
        f = int(definition[self.index[node.name]])
        for _ in node.parents:
            before, parent, _after = self.graph.factor(f).scope
            links[parent], f = f, int(definition[before])
        return [f, *(links[self.index[parent]] for parent in node.parents)]

    def _new_variable(self, cardinality: int) -> int:
        self._cardinalities.append(cardinality)
        return len(self._cardinalities) - 1

    def condition(self, findings: Mapping[str, Finding], memory_limit: float | None) -> Conditioned:
        """The engine's view of a case."""
        observed, weights = [], self.graph.no_weights
        for name, finding in findings.items():
            if isinstance(finding, str):
                observed.append(self.span[name].start + self.state_index[name][finding])
                continue
            if weights is self.graph.no_weights:
                weights = weights.copy()
            weights[self.span[name]] = log_weights(self.nodes[name], finding)
        return Conditioned(self.graph, np.array(observed, np.int64), weights, memory_limit)

    def beliefs(self, names: Iterable[str], marginals: Floats) -> dict[str, Distribution]:
        """Label the engine's marginals."""
        layout = (
            self._layout.values() if names is self.index else map(self._layout.__getitem__, names)
        )
        return Distribution.several(layout, tuple(marginals.tolist()))

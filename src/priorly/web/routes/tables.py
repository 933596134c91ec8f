"""A node's table, a page at a time. A noisy node shows its own numbers, not their expansion."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from priorly.errors import InvalidInput
from priorly.network import Network, Node
from priorly.network.noisy import NoisyMax
from priorly.network.table import Key, key_at
from priorly.web.context import Bench, Body
from priorly.web.replies import reply

PAGE_CELLS = 1500

router = APIRouter(prefix="/models/{model}")


class Edit(Body):
    variable: str
    rows: dict[int, list[float]]


@router.get("/table")
def table(
    bench: Bench, model: str, variable: str, offset: Annotated[int, Query(ge=0)] = 0
) -> Response:
    """The rows from `offset` on, each with what it is given."""
    network = bench.shelf[model].network
    node = network[variable]
    page = slice(offset, offset + max(PAGE_CELLS // len(node.states), 1))
    total, numbers = len(node.numbers), node.numbers[page].tolist()
    if isinstance(node.conditional, NoisyMax):
        keys = node.conditional.causes(node.parents)[page]
    else:
        keys = [_key(network, node, row) for row in range(total)[page]]
    return reply(
        {
            "variable": node.name,
            "kind": "noisy" if isinstance(node.conditional, NoisyMax) else "table",
            "states": node.states,
            "parents": node.parents,
            "total": total,
            "offset": offset,
            "rows": [{"given": k, "probabilities": n} for k, n in zip(keys, numbers, strict=True)],
        }
    )


@router.post("/table")
def edit(bench: Bench, model: str, body: Edit) -> Response:
    """A new model with these rows, keyed by their numbers from 0. The old one stays as it is."""
    held = bench.shelf[model]
    network, node = held.network, held.network[body.variable]
    noisy = node.conditional if isinstance(node.conditional, NoisyMax) else None
    total = len(node.numbers)
    for row, numbers in body.rows.items():
        if not (0 <= row < total and len(numbers) == len(node.states)):
            raise InvalidInput(
                f"{node.name!r} has rows 0 to {total - 1}, each of {len(node.states)} numbers"
            )
    if noisy:
        network = network.with_nodes(_edited_noisy(node, noisy, body.rows))
    elif body.rows:
        rows = {
            _key(network, node, row): dict(zip(node.states, numbers, strict=True))
            for row, numbers in body.rows.items()
        }
        network = network.with_rows(node.name, rows)
    return reply({"model": bench.shelf.add(network, held.name).id})


def _key(network: Network, node: Node, row: int) -> Key:
    return key_at(tuple(network[parent].states for parent in node.parents), row)


def _edited_noisy(node: Node, noisy: NoisyMax, edits: dict[int, list[float]]) -> Node:
    keys = noisy.causes(node.parents)
    rows = {
        key: dict(zip(node.states, edits.get(row, numbers), strict=True))
        for row, (key, numbers) in enumerate(zip(keys, noisy.numbers.tolist(), strict=True))
    }
    leak = rows.pop(())
    causes: dict[str, dict[str, dict[str, float]]] = {parent: {} for parent in node.parents}
    for (parent, state), row in rows.items():
        causes[parent][state] = row
    levels = [node.states[level] for level in noisy.levels]
    return Node.noisy_max(node.name, levels, causes, leak=leak, states=node.states, **node.details)

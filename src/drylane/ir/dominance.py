"""The order and the dominator tree of a region's blocks."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from drylane.ir.core import Block, Region


def reverse_postorder(region: Region) -> list[Block]:
    """The blocks that can be reached, each after those that dominate it."""
    if len(region.blocks) < 2:
        return list(region.blocks)
    entry = region.blocks[0]
    seen, finished = {entry}, []
    # Successors are taken last to first, so that the result keeps a branch's own order.
    path = [(entry, reversed(entry.successors))]
    while path:
        block, successors = path[-1]
        unseen = next((successor for successor in successors if successor not in seen), None)
        if unseen is None:
            finished.append(block)
            path.pop()
        else:
            seen.add(unseen)
            path.append((unseen, reversed(unseen.successors)))
    return finished[::-1]


def dominator_tree(region: Region) -> dict[Block, list[Block]]:
    """For each reachable block, those that it immediately dominates, in reverse postorder.

    The method is that of Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm".
    """
    order = reverse_postorder(region)
    number = {block: i for i, block in enumerate(order)}
    predecessors: list[list[int]] = [[] for _ in order]
    for i, block in enumerate(order):
        for successor in block.successors:
            predecessors[number[successor]].append(i)
    parent = {0: 0}
    changed = True
    while changed:
        changed = False
        for i in range(1, len(order)):
            # Latest first: in a chain of early exits each is then one step from the next.
            common, *others = (p for p in reversed(predecessors[i]) if p in parent)
            for other in others:
                while common != other:
                    if common > other:
                        common = parent[common]
                    else:
                        other = parent[other]
            changed |= parent.get(i) != common
            parent[i] = common
    children: dict[Block, list[Block]] = {block: [] for block in order}
    for i in range(1, len(order)):
        children[order[parent[i]]].append(order[i])
    return children


def in_dominator_scopes(region: Region, *tables: dict[Any, Any]) -> Iterator[Block]:
    """Each reachable block, at a time when `tables` hold only what its dominators added to them."""
    if not region.blocks:
        return
    children = dominator_tree(region)
    pending: list[Block | list[int]] = [region.blocks[0]]
    while pending:
        step = pending.pop()
        if isinstance(step, list):
            for table, size in zip(tables, step, strict=True):
                shrink(table, size)
        else:
            pending.append([len(table) for table in tables])
            yield step
            pending += reversed(children[step])


def shrink(table: dict[Any, Any], size: int) -> None:
    """Drop the entries that were added since `table` had `size`."""
    for _ in range(len(table) - size):
        table.popitem()

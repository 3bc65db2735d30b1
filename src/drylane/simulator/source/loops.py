"""An order of blocks in which lanes that part ways meet again as soon as they can.

Every block comes after those that lead to it, back edges aside, and each loop's blocks come
together. Always running the lanes that are furthest behind then reconverges any control flow.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator

from drylane.ir.core import Block


class Loop:
    """In the order it stands for the end of its body, where lanes gather for the next turn."""

    def __init__(self, header: Block, parent: Loop | None) -> None:
        self.header = header
        self.parent = parent


def enclosing(loop: Loop | None) -> Iterator[Loop]:
    """The loop and those around it, innermost first."""
    while loop:
        yield loop
        loop = loop.parent


def block_order(entry: Block) -> list[tuple[Block | Loop, Loop | None]]:
    """The reachable blocks and the ends of the loops, each with the innermost loop that has it."""
    order: list[tuple[Block | Loop, Loop | None]] = []
    pending: list[tuple[Loop | None, list[list[Block]]]] = [(None, _components(entry, None))]
    while pending:
        loop, components = pending[-1]
        if not components:
            pending.pop()
            if loop:
                order.append((loop, loop))
            continue
        blocks = components.pop()
        head = blocks[0]
        if len(blocks) == 1 and (head not in head.successors or (loop and loop.header is head)):
            order.append((head, loop))
        else:
            pending.append((Loop(head, loop), _components(head, set(blocks[1:]))))
    return order


def _components(start: Block, others: Collection[Block] | None) -> list[list[Block]]:
    """Tarjan's strongly connected components, last first, each led by the block met first."""
    found: list[list[Block]] = []
    path: list[Block] = [start]
    position, low = {start: 0}, {start: 0}
    walk = [(start, reversed(start.successors))]
    while walk:
        block, successors = walk[-1]
        for successor in successors:
            if others is not None and successor not in others:
                continue
            if successor not in position:
                position[successor] = low[successor] = len(path)
                path.append(successor)
                walk.append((successor, reversed(successor.successors)))
                break
            if successor in low:
                low[block] = min(low[block], position[successor])
        else:
            walk.pop()
            if low[block] < position[block]:
                low[walk[-1][0]] = min(low[walk[-1][0]], low[block])
                continue
            found.append(path[position[block] :])
            del path[position[block] :]
            for member in found[-1]:
                del low[member]
    return found

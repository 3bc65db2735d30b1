"""Makes a kernel smaller while it keeps its fault."""

from dataclasses import replace

from .program import constant, load, stored_type
from .values import FIELD


def _nodes(results):
    """Each after its operands."""
    seen = {}

    def visit(node):
        if node not in seen:
            for operand in node.operands:
                visit(operand)
            seen[node] = None

    for node in results:
        visit(node)
    return list(seen)


def _with(results, old, new):
    made = {old: new}
    for node in _nodes(results):
        operands = tuple(made.get(each, each) for each in node.operands)
        if node is not old and operands != node.operands:
            made[node] = replace(
                node, operands=operands, carried=made.get(node.carried, node.carried)
            )
    return [made.get(node, node) for node in results]


def _smaller(results, tried):
    """Candidates, the boldest first, each with a key under which it is tried only once."""
    if len(results) > 1:
        yield from (((node, "alone"), [node]) for node in results)
        yield from (((node, "gone"), [n for n in results if n is not node]) for node in results)
    for place, node in enumerate(reversed(_nodes(results))):
        for operand in node.operands if node in results else ():
            if operand.operands and stored_type(operand.type).total_bits <= 8 * FIELD:
                yield (operand, "alone"), [operand if each is node else each for each in results]
        if node.operands and node not in results:
            leaf = load(node.type, place) or constant(node.type, 1)
            for key, other in (
                (None, leaf),
                *((o, o) for o in node.operands if o.type == node.type),
            ):
                yield (node.text, node.type, place, key and key.text), _with(results, node, other)


def reduce(results, is_faulty):
    tried = set()
    while True:
        for key, candidate in _smaller(results, tried):
            if key not in tried:
                if is_faulty(candidate):
                    results = candidate
                    break
                tried.add(key)
        else:
            return results

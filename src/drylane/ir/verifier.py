"""Checks each op against its declaration, and the whole for terminators, symbols and dominance."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from drylane.ir.core import types_of
from drylane.ir.dominance import in_dominator_scopes
from drylane.ir.props import REQUIRED
from drylane.ir.registry import SPECS, find_spec, owner_of
from drylane.ir.runtime import building_ir
from drylane.ir.spec import SEGMENTS, UNDECLARED
from drylane.ir.symbols import symbol_table
from drylane.ir.types import Type, spell
from drylane.support.diagnostics import DrylaneError, Location, listed

if TYPE_CHECKING:
    from drylane.ir.core import Operation, Region, Value
    from drylane.ir.declaration import OpSpec, Slot
    from drylane.ir.props import Prop


@building_ir()
def verify(root: Operation) -> None:
    """Raise a `DrylaneError` for the first thing wrong in `root`."""
    for op in root.walk():
        if op.spec is not UNDECLARED:
            verify_op(op, op.spec)
    verify_structure(root)


# One op by itself


def verify_op(op: Operation, spec: OpSpec) -> None:
    problem = (
        _properties_problem(spec, op.props)
        or _counts_problem(op, spec)
        or _types_problem(op, spec)
        or (_regions_problem(op, spec) if op.regions or spec.regions else None)
        or (spec.verify(op) if spec.verify else None)
    )
    if problem:
        raise op.error(problem)
    for name in op.attrs:
        if (owner := owner_of(name) or op.name) != op.name:
            note = f"only '{owner}' takes it"
            raise DrylaneError(f"'{op.name}' op cannot carry '{name}'", op.loc, [note])


def verify_spelled(
    spec: OpSpec, types: Mapping[str, Sequence[Type]], props: Mapping[str, Any], at: Location
) -> None:
    """Check what an op's syntax gave, before the other types are derived from it."""
    problem = _properties_problem(spec, {**props, SEGMENTS: ()} if spec.is_segmented else props)
    if problem := problem or _constraints_problem(spec, types):
        raise DrylaneError(f"'{spec.name}' op {problem}", at)


def wrong_property(name: str, kind: Prop, found: str) -> str:
    return f"needs '{name}' to be {kind.description}, not {found[:80]}"


def mismatch(what: str, expected: Iterable[Type], found: Iterable[Type]) -> str | None:
    """The problem, if the two lists of types differ."""
    expected, found = list(expected), list(found)
    if expected == found:
        return None
    return f"{what} must be ({spell(expected)}), but got ({spell(found)})"


def first_problem(problems: Iterable[str | None]) -> str | None:
    return next(filter(None, problems), None)


def _properties_problem(spec: OpSpec, props: Mapping[str, Any]) -> str | None:
    for name, kind in spec.props.items():
        if name not in props:
            if kind.default is REQUIRED:
                return f"lacks its '{name}'"
        elif not kind.allows(props[name]):
            return wrong_property(name, kind, str(props[name]))
    return None


def _counts_problem(op: Operation, spec: OpSpec) -> str | None:
    if spec.is_segmented:
        sizes = op.props[SEGMENTS]
        fits = len(sizes) == len(spec.operands) and sum(sizes) == len(op.operands)
        if not fits or not all(map(_fits, spec.operands, sizes)):
            return f"has {len(op.operands)} operands, which '{SEGMENTS}' does not divide rightly"
    elif problem := _count_problem("operands", spec.operands, len(op.operands)):
        return problem
    if (op.successors or spec.successors) and (problem := _successors_problem(op, spec)):
        return problem
    return _count_problem("results", spec.results, len(op.results))


def _successors_problem(op: Operation, spec: OpSpec) -> str | None:
    expected = 0
    for operands, *split_by in spec.successors.values():
        if not split_by:
            expected += 1
            continue
        sizes = op.props.get(split_by[0], ())
        expected += len(sizes)
        if sum(sizes) != len(spec.group(op)[operands]) or min(sizes, default=0) < 0:
            return f"has operands that '{split_by[0]}' does not divide rightly"
    if len(op.successors) != expected:
        return f"requires {expected} successors, but has {len(op.successors)}"
    return None


def _count_problem(what: str, slots: list[Slot], count: int) -> str | None:
    fixed, arity = len(slots), ""
    for slot in slots:
        if slot.arity:
            fixed, arity = fixed - 1, slot.arity
    if count == fixed or (count > fixed and (arity == "*" or (arity and count == fixed + 1))):
        return None
    bound = {"": "", "?": f" or {fixed + 1}", "*": " or more"}[arity]
    return f"requires {fixed}{bound} {what}, but has {count}"


def _fits(slot: Slot, size: int) -> bool:
    return size == 1 or (size == 0 and slot.arity != "") or (size > 1 and slot.arity == "*")


def _constraints_problem(spec: OpSpec, types: Mapping[str, Sequence[Type]]) -> str | None:
    slots = spec.slots
    for name, found in types.items():
        allowed = slots[name].constraint
        for type in found:
            if not allowed.accepts(type):
                side = "result" if slots[name] in spec.results else "operand"
                return f"{side} '{name}' must be {allowed.description}, but got '{type}'"
    return None


def _types_problem(op: Operation, spec: OpSpec) -> str | None:
    types = {name: [value.type for value in values] for name, values in spec.group(op).items()}
    if problem := _constraints_problem(spec, types):
        return problem
    for names in spec.same:
        if len({type for name in names for type in types[name]}) > 1:
            found = ", ".join(f"{name} is {spell(types[name])}" for name in names if types[name])
            return f"needs one type for {listed(names)}, but {found}"
    if spec.derive:
        known = spec.known(types, op.props)
        for name, derive in spec.derive.items():
            derived = derive(known)
            expected = [derived] * len(types[name]) if isinstance(derived, Type) else derived
            if problem := mismatch(f"the type of '{name}'", expected, types[name]):
                return problem
    return None


def _regions_problem(op: Operation, spec: OpSpec) -> str | None:
    fixed = sum("*" not in name for name in spec.regions)
    if len(op.regions) < fixed or (len(op.regions) > fixed == len(spec.regions)):
        return f"requires {fixed} regions, but has {len(op.regions)}"
    for region in op.regions:
        if "single_block" in spec.traits and len(region.blocks) > 1:
            return f"expects a region of one block, but has {len(region.blocks)}"
        for block in region.blocks if "no_terminator" not in spec.traits else ():
            if not block.ops:
                return "has an empty block: it needs at least a terminator"
            last = block.ops[-1]
            if last.spec is not UNDECLARED and "terminator" not in last.spec.traits:
                raise last.error("ends its block, but is no terminator")
            if spec.ends_with and last.name != spec.ends_with and not last.successors:
                return f"expects its blocks to end with '{spec.ends_with}', found '{last.name}'"
    return None


# Ops in their surroundings


class Scope:
    """The ops around the one that is being checked, outermost first."""

    def __init__(self) -> None:
        self.ancestors: list[Operation] = []
        self._tables: dict[Operation, dict[str, Operation]] = {}

    @property
    def parent(self) -> Operation | None:
        return self.ancestors[-1] if self.ancestors else None

    def enclosing(self, *names: str) -> Operation | None:
        return next((op for op in reversed(self.ancestors) if op.name in names), None)

    def symbol(self, *path: str) -> Operation | None:
        """What `@a::@b` names, from the nearest symbol table."""

        def holds(op: Operation) -> bool:
            """An op without a declaration may be a symbol table too."""
            is_unknown = op.spec is UNDECLARED
            return path[0] in self.table(op) if is_unknown else "symbol_table" in op.spec.traits

        found = next(filter(holds, reversed(self.ancestors)), None)
        for name in path:
            found = self.table(found).get(name) if found else None
        return found

    def table(self, owner: Operation) -> dict[str, Operation]:
        if owner not in self._tables:
            self._tables[owner] = symbol_table(owner)
        return self._tables[owner]


def verify_structure(root: Operation, dominance: bool = True) -> None:
    """Check what involves more than one op. Each op must be right by itself."""
    _verify_inside(root, Scope())
    if dominance:
        _verify_dominance(root, {})


def _verify_inside(parent: Operation, scope: Scope) -> None:
    scope.ancestors.append(parent)
    if "symbol_table" in parent.spec.traits:
        scope.table(parent)
    for region in parent.regions:
        own_blocks = set(region.blocks[1:])
        for block in region.blocks:
            for op in block.ops:
                spec = SPECS.get(op.name) or find_spec(op.name)
                if spec.traits and "terminator" in spec.traits and op is not block.ops[-1]:
                    raise op.error("is a terminator, but more ops follow it")
                if op.successors and not own_blocks.issuperset(op.successors):
                    raise op.error("branches to an entry block, or out of its region")
                if spec.needs_scope and (problem := _scope_problem(op, spec, scope)):
                    raise op.error(problem)
                if op.regions:
                    _verify_inside(op, scope)
    scope.ancestors.pop()


def _scope_problem(op: Operation, spec: OpSpec, scope: Scope) -> str | None:
    if spec.parents and scope.ancestors[-1].name not in spec.parents:
        return f"belongs directly inside {listed([repr(name) for name in spec.parents], 'or')}"
    for i, (block, values) in enumerate(op.edges()):
        what = f"the operands for successor #{i}"
        if problem := mismatch(what, types_of(block.arguments), types_of(values)):
            return problem
    return spec.verify_in(op, scope) if spec.verify_in else None


def _verify_dominance(parent: Operation, visible: dict[Value, None]) -> None:
    traits = parent.spec.traits
    if "isolated" in traits:
        visible = {}
    for region in parent.regions:
        for block in in_dominator_scopes(region, visible):
            visible.update(dict.fromkeys(block.arguments))
            if _is_graph(parent, region):
                visible.update({result: None for op in block.ops for result in op.results})
            for op in block.ops:
                for i, operand in enumerate(op.operands):
                    if operand not in visible:
                        notes = [f"it is defined at {operand.op.loc}"] if operand.op else []
                        raise DrylaneError(
                            f"operand #{i} is not defined on every path to here", op.loc, notes
                        )
                if op.regions:
                    _verify_dominance(op, visible)
                for result in op.results:
                    visible[result] = None


def _is_graph(parent: Operation, region: Region) -> bool:
    """Whether the order of the region's ops means nothing, as in a module."""
    unordered = parent.spec is UNDECLARED or "no_terminator" in parent.spec.traits
    return unordered and len(region.blocks) == 1

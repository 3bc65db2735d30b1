"""What a declaration says about an op, once its strings are read. `spec.declare` makes one."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from itertools import accumulate, pairwise
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from drylane.ir.constraints import constraint, split_outside_parentheses
from drylane.ir.literals.parser import parse_type
from drylane.ir.props import Ints
from drylane.ir.syntax import SEGMENTS, Syntax
from drylane.ir.types import I32, Type

if TYPE_CHECKING:
    from drylane.ir.core import Block, Operation, Value
    from drylane.ir.parsing.repeats import Shortcut
    from drylane.ir.props import Prop
    from drylane.ir.verifier import Scope

EMPTY: Mapping[str, Any] = MappingProxyType({})


class Slot:
    """A named operand or result. `arity` is empty, `?` or `*`."""

    __slots__ = ("arity", "constraint", "name")

    def __init__(self, declaration: str) -> None:
        name, _, allowed = declaration.partition(":")
        name = name.strip()
        self.name = name.rstrip("?*")
        self.arity = name[len(self.name) :]
        self.constraint = constraint(allowed.strip() or "any")

    def pick(self, items: Sequence[Any]) -> Any:
        """One item, None or all of them, as the arity has it."""
        return items if self.arity == "*" else items[0] if items else None


class OpSpec:
    """What `declare` takes.

    same        Operands and results of one type; `;` separates groups: `"lhs rhs result"`.
    derive      The type (or list of types, if variadic) of an operand or result, from a dictionary
                of the properties and the other types. It is inferred where the syntax leaves it
                out, and checked everywhere. Entries apply in order.
    verify      Says what is wrong with the op, or returns None. It may look at types, attributes
                and its regions, but not at which values the operands are.
    verify_in   The same for what depends on the surroundings, which the `Scope` gives.
    effect      `none`: equal ops may merge and unused ones go. `read`: unused ones may go.
    regions     Their names; `name*` is variadic.
    successors  `name(operands)`, or `names(operands / sizes)` where a property splits a variadic
                operand among many successors.
    traits      Any of `terminator`, `isolated`, `symbol_table`, `single_block`, `no_terminator`,
                and `downstream` for an op that mlir-opt does not know.
    parents     The ops that this one may stand in directly.
    ends_with   The terminator of its blocks. A leading `~` lets the syntax omit a bare one.
    dialect     The dialect whose prefix may be left out in its regions.
    loose       Properties that upstream's generic form has among the other attributes.
    names       What its result prints as, such as `alloc`, or a function that gives a name and a
                count for each group of its results. Several results go by their declared names.
    shortcut    For an op whose lines seldom repeat: see `repeats.Shortcut`.
    summary     What it does, for the op reference.
    """

    def __init__(
        self,
        name: str,
        signature: str = "",
        syntax: str | None = None,
        *,
        props: Mapping[str, Prop] = EMPTY,
        same: str = "",
        derive: Mapping[str, Callable[[dict[str, Any]], Any]] = EMPTY,
        verify: Callable[[Operation], str | None] | None = None,
        verify_in: Callable[[Operation, Scope], str | None] | None = None,
        effect: str = "any",
        regions: str = "",
        successors: str = "",
        traits: str = "",
        parents: str = "",
        ends_with: str = "",
        dialect: str = "",
        loose: str = "",
        summary: str = "",
        shortcut: Shortcut | None = None,
        names: str | Callable[[Operation], list[tuple[str, int]]] = "",
    ) -> None:
        self.name = name
        self.signature = signature
        self.syntax_text = syntax
        operands, _, results = signature.partition("->")
        self.operands = _slots(operands)
        self.results = _slots(results)
        self.slots = {slot.name: slot for slot in self.operands + self.results}
        self.is_segmented = len([slot for slot in self.operands if slot.arity]) > 1
        """Whether the count of operands leaves open which are which, so a property must say."""
        self.props = {**props, SEGMENTS: Ints(I32)} if self.is_segmented else props
        self.defaults = {name: kind.default for name, kind in self.props.items()}
        self.same = [group.split() for group in same.split(";") if group]
        self.derive = derive
        self.verify = verify
        self.verify_in = verify_in
        self.effect = effect
        self.regions = regions.split()
        self.successors = _successors(successors) if successors else {}
        """For each name, its operands and, if it stands for many, the property that splits them."""
        self.traits = traits.split()
        self.parents = parents.split()
        self.needs_scope = bool(verify_in or parents or successors)
        """Whether anything about the op is checked against its surroundings."""
        self.ends_with = ends_with.lstrip("~")
        self.end_is_implicit = ends_with.startswith("~")
        self.dialect = dialect
        self.loose = loose.split()
        self.summary = summary
        self.shortcut = shortcut
        self.names = names
        self._syntax: Syntax | None = None
        self._places: dict[tuple[Any, ...], dict[str, tuple[int, slice]]] = {}

    @property
    def syntax(self) -> Syntax | None:
        """None if the op has only the generic form."""
        if self._syntax is None and self.syntax_text is not None:
            self._syntax = Syntax(self, self.syntax_text)
        return self._syntax

    def without_defaults(self, props: Mapping[str, Any]) -> dict[str, Any]:
        defaults = self.defaults
        return {name: value for name, value in props.items() if value != defaults[name]}

    def group(self, op: Operation) -> dict[str, Sequence[Value]]:
        """The operands and results by name. The counts must be right."""
        operands, results = op.operands, op.results
        layout = len(operands), len(results), op.props.get(SEGMENTS)
        places = self._places.get(layout) or self._place(*layout)
        return {
            name: (results if side else operands)[part] for name, (side, part) in places.items()
        }

    def _place(
        self, operand_count: int, result_count: int, segments: tuple[int, ...] | None
    ) -> dict[str, tuple[int, slice]]:
        """For each slot, whether it is a result, and which of them or of the operands it is."""
        places = self._places[operand_count, result_count, segments] = {}
        sides = (
            (self.operands, segments or slot_sizes(self.operands, operand_count)),
            (self.results, slot_sizes(self.results, result_count)),
        )
        for side, (slots, sizes) in enumerate(sides):
            bounds = pairwise([0, *accumulate(sizes)])
            places |= {s.name: (side, slice(*b)) for s, b in zip(slots, bounds, strict=True)}
        return places

    def lookup(self, op: Operation, name: str) -> Any:
        if name in self.defaults:
            return self.defaults[name]
        layout = len(op.operands), len(op.results), op.props.get(SEGMENTS)
        side, part = (self._places.get(layout) or self._place(*layout))[name]
        return self.slots[name].pick((op.results if side else op.operands)[part])

    def edges(self, op: Operation) -> list[tuple[Block, Sequence[Value]]]:
        if not self.successors:
            return [(block, ()) for block in op.successors]
        groups = self.group(op)
        passed: list[Sequence[Value]] = []
        for operands, *sizes in self.successors.values():
            values = groups[operands]
            bounds = [0, *accumulate(op[sizes[0]])] if sizes else [0, len(values)]
            passed += [values[start:end] for start, end in pairwise(bounds)]
        return list(zip(op.successors, passed, strict=True))

    def known(
        self, types: Mapping[str, Sequence[Type]], props: Mapping[str, Any]
    ) -> dict[str, Any]:
        """What a `derive` function is given."""
        slots = self.slots
        return {**self.defaults, **props, **{n: slots[n].pick(ts) for n, ts in types.items()}}

    def infer(
        self, types: dict[str, Sequence[Type]], counts: Mapping[str, int], props: Mapping[str, Any]
    ) -> None:
        """Add to `types` all that follows from it. `counts` has the number of each operand."""
        slots = self.slots
        if len(types) == len(slots):
            return
        for name, slot in slots.items():
            if name not in types and name not in self.derive:
                count = counts.get(name, 0 if slot.arity else 1)
                if not count:
                    types[name] = ()
                elif slot.constraint.exact:
                    types[name] = [parse_type(slot.constraint.exact)] * count
        self._spread(types, counts)
        for name, derive in self.derive.items():
            if name not in types:
                found = derive(self.known(types, props))
                types[name] = [found] * counts.get(name, 1) if isinstance(found, Type) else found
                self._spread(types, counts)

    def _spread(self, types: dict[str, Sequence[Type]], counts: Mapping[str, int]) -> None:
        for names in self.same:
            for source in names:
                if types.get(source):
                    for name in names:
                        if name not in types:
                            types[name] = [types[source][0]] * counts.get(name, 1)
                    break


def slot_sizes(slots: list[Slot], total: int) -> list[int]:
    """How many of `total` values each slot has, where at most one is optional or variadic."""
    return [total - len(slots) + 1 if slot.arity else 1 for slot in slots]


def _slots(text: str) -> list[Slot]:
    return [Slot(piece) for piece in split_outside_parentheses(text, ",") if piece.strip()]


def _successors(text: str) -> dict[str, list[str]]:
    parts = [item.strip(" )").partition("(") for item in text.split(",")]
    return {name: inside.replace("/", " ").split() for name, _, inside in parts}


UNDECLARED = OpSpec("", "operands* -> results*")

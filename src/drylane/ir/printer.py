"""Writes IR as MLIR 22 text."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from drylane.ir.affine import AffineMap, IntegerSet
from drylane.ir.annotations import GENERIC, RESOURCES, VERBATIM
from drylane.ir.attributes import quoted, spell_entries
from drylane.ir.declaration import UNDECLARED
from drylane.ir.numbering import Numbering
from drylane.ir.runtime import building_ir
from drylane.ir.types import function, spell, types_of

if TYPE_CHECKING:
    from drylane.ir.attributes import Attribute
    from drylane.ir.core import Block, Operation, Region, Value

_ALIAS_STEMS = {AffineMap: "#map", IntegerSet: "#set"}


@building_ir()
def print_ir(
    op: Operation, *, generic: bool = False, locations: bool = False, aliases: bool = True
) -> str:
    printer = Printer(generic, locations, aliases)
    text = printer.operation(op)
    definitions = [f"{name} = {value}\n" for value, name in printer.aliases.items()]
    resources = (op.annotation(RESOURCES) or "") if "dense_resource<" in text else ""
    return "".join([*definitions, text, "\n", resources and f"\n{resources}\n"])


class Printer:
    """Its public methods spell the pieces of an op."""

    def __init__(
        self, generic: bool = False, locations: bool = False, aliases: bool = True
    ) -> None:
        self._uses_aliases = aliases
        self.aliases: dict[str, str] = {}
        self._alias_counts = dict.fromkeys(_ALIAS_STEMS.values(), 0)
        self._generic = generic
        self._locations = locations
        self._numbering = Numbering(generic)
        self._names = self._numbering.names
        self._block_names: dict[Block, str] = {}
        self._indent = ""
        self._dialect = "builtin"

    @property
    def newline(self) -> str:
        return "\n" + self._indent

    def value(self, value: Value) -> str:
        if value not in self._names:  # it is defined outside what is being printed
            self._names[value] = f"%outside{len(self._names)}"
        return self._names[value]

    def values(self, values: Iterable[Value]) -> str:
        return ", ".join([self.value(value) for value in values])

    def typed_values(self, values: Sequence[Value]) -> str:
        """`%a, %b : i32, f32`, or nothing."""
        return f"{self.values(values)} : {spell(types_of(values))}" if values else ""

    def arguments(self, values: Iterable[Value]) -> str:
        return ", ".join([f"{self.value(value)}: {value.type}" for value in values])

    def successor(self, block: Block, values: Sequence[Value] = ()) -> str:
        name = self._block_names.get(block, "^outside")
        return f"{name}({self.typed_values(values)})" if values else name

    def alias(self, value: object) -> str:
        """The alias of a map or a set, which are defined at the top; otherwise nothing."""
        stem = _ALIAS_STEMS.get(type(value))  # type: ignore[arg-type]
        if stem is None:
            return ""
        text = str(value)
        if not self._uses_aliases:
            return text
        if text not in self.aliases:
            self.aliases[text] = f"{stem}{self._alias_counts[stem] or ''}"
            self._alias_counts[stem] += 1
        return self.aliases[text]

    def dictionary(self, entries: Mapping[str, Attribute]) -> str:
        spelled = {name: self.alias(value) or value.text for name, value in entries.items()}
        return spell_entries(spelled) if spelled else ""

    def attributes(self, op: Operation, hide: Iterable[str] = ()) -> str:
        """The dictionary of what the op's syntax does not spell elsewhere, or nothing."""
        spec = op.spec
        hidden = {*hide, *(spec.syntax.spelled if spec.syntax else ())}
        entries = {n: spec.props[n].write(v) for n, v in op.props.items() if n not in hidden}
        return self.dictionary(entries | {n: v for n, v in op.attrs.items() if n not in hidden})

    def region(self, owner: Operation, region: Region, entry_arguments: bool = True) -> str:
        """Pass `entry_arguments=False` where the op's syntax has declared them already."""
        spec = owner.spec
        generic = self._generic or spec.syntax is None or owner.annotation(GENERIC)
        outer_indent, outer_dialect = self._indent, self._dialect
        self._dialect = "" if generic else spec.dialect
        self._block_names.update({block: f"^bb{i}" for i, block in enumerate(region.blocks)})
        lines = ["{"]
        for i, block in enumerate(region.blocks):
            self._indent = outer_indent
            if i or (entry_arguments and block.arguments) or (generic and not block.ops):
                lines.append(self._indent + self._block_header(block))
            self._indent += "  "
            ops = block.ops
            if spec.end_is_implicit and not generic and ops and _is_bare(ops[-1], spec.ends_with):
                ops = ops[:-1]
            lines += [self._indent + self.operation(op) for op in ops]
        self._indent, self._dialect = outer_indent, outer_dialect
        return "\n".join([*lines, self._indent + "}"])

    def operation(self, op: Operation) -> str:
        spec = op.spec
        if not self._indent:
            self._numbering.add(op)
        head = f"{self._numbering.heads[op]} = " if op.results else ""
        if self._generic or spec.syntax is None or op.annotation(GENERIC):
            text = self._generic_form(op)
        else:
            dialect, _, short = op.name.partition(".")
            name = short if dialect == self._dialect and "." not in short else op.name
            text = name + spec.syntax.spell(self, op)
        return f"{head}{text} loc({self._location(op)})" if self._locations else head + text

    def _block_header(self, block: Block) -> str:
        name, arguments = self._block_names[block], self.arguments(block.arguments)
        return f"{name}({arguments}):" if arguments else f"{name}:"

    def _generic_form(self, op: Operation) -> str:
        if pieces := op.annotation(VERBATIM):  # it has no other form than the one it came in
            names = [*map(self.value, op.operands), ""]
            return op.name + "".join(map("{}{}".format, pieces, names))
        spec = op.spec
        text = f"{quoted(op.name)}({self.values(op.operands)})"
        if op.successors:
            text += f"[{', '.join([self.successor(block) for block in op.successors])}]"
        props = op.props
        if spec is not UNDECLARED:
            # Upstream requires some properties even at their default, so write those out.
            given = {n: v for n, v in spec.defaults.items() if v is not None} | dict(props)
            props = {n: spec.props[n].write(v) for n, v in given.items() if spec.props[n].shows(v)}
        attrs = {**op.attrs, **{name: props[name] for name in spec.loose if name in props}}
        if props := {name: value for name, value in props.items() if name not in spec.loose}:
            text += f" <{self.dictionary(props)}>"
        if op.regions:
            text += f" ({', '.join([self.region(op, region) for region in op.regions])})"
        if attrs:
            text += f" {self.dictionary(attrs)}"
        return f"{text} : {function(types_of(op.operands), types_of(op.results))}"

    def _location(self, op: Operation) -> str:
        loc = op.loc
        if loc.origin:
            return str(loc.origin)
        return f"{quoted(loc.file)}:{loc.line}:{loc.column}" if loc.source.text else "unknown"


def _is_bare(op: Operation, name: str) -> bool:
    return op.name == name and not op.operands and not op.attrs

"""What the translation of one module keeps: names, declarations, attribute groups and metadata."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable

from drylane.dialects.signatures import signature_of
from drylane.ir.attributes import IntegerAttr
from drylane.ir.core import Block, Operation, Value
from drylane.llvmir.debug import LineTables
from drylane.llvmir.spelling import TYPES, Tree, constant, filler, flatten, global_name
from drylane.support.diagnostics import DrylaneError
from drylane.target import Target

CONSTANT_OPS = frozenset(
    f"llvm.mlir.{name}" for name in ("constant", "undef", "poison", "zero", "addressof")
)
"""These are no instructions. Each is spelled where it is used, and need not stand in a block."""


def constant_tree(op: Operation, splats: bool = False) -> Tree:
    type = op.results[0].type
    if op.name == "llvm.mlir.constant":
        return constant(op.props["value"], type, splats)
    if op.name == "llvm.mlir.addressof":
        return global_name(op.props["global_name"])
    return filler(op.name.replace(".mlir", ""), type)


class Names(dict[Value | Block, str]):
    """The spelling of each value and block of a function. Constants are added as they are met."""

    def __init__(self, splats: bool) -> None:
        self._splats = splats

    def __missing__(self, value: Value) -> str:
        if value.op is None or value.op.name not in CONSTANT_OPS:
            raise DrylaneError("an operand is not defined where this op can see it")
        number = value.op.props.get("value")
        if number.__class__ is IntegerAttr and number.type is value.type and value.type.width > 1:
            # The commonest case, made short.
            text = self[value] = str(number.value)
            return text
        text = self[value] = flatten(constant_tree(value.op, self._splats), value.type)
        return text


class Writer:
    def __init__(self, llvm_version: int, target: Target | None) -> None:
        self.is_current = llvm_version == 22
        """Whether the IR is for today's LLVM, and not for release 18."""
        self.target = target
        self.signature_of: Callable[[str], tuple[str, str]] = signature_of
        self.line_tables: LineTables | None = None
        self.lines: list[str] = []
        self.names = Names(self.is_current)
        self.labels: dict[Operation, list[str]] = {}
        """For each branch, where it goes."""
        self.declarations: dict[str, str] = {}
        """The functions that are called without being in the module, by their spelled names."""
        self.call_starts: dict[Hashable, str] = {}
        """By an op and its types, the call up to its arguments, where nothing else shapes it."""
        self.groups: dict[str, str] = {}
        """The name of each group of function attributes, by its text."""
        self.nodes: list[str] = []
        """The lines that define metadata."""
        self._blocks: list[Block] = []
        self._numerals: list[str] = []
        """`%0`, `%1` and so on, which all functions share."""
        self._used: set[Value] | None = None
        self._node_names: dict[Hashable, str] = {}

    def enter(self, blocks: list[Block]) -> None:
        """Start a function. LLVM wants its values and blocks numbered in the order of the text."""
        order: list[Value | Block] = []
        for block in blocks:
            order += [block, *block.arguments] if order else [*block.arguments, block]
            order += [
                op.results[0] for op in block.ops if op.results and op.name not in CONSTANT_OPS
            ]
        self._numerals += [f"%{number}" for number in range(len(self._numerals), len(order))]
        self.names = Names(self.is_current)
        self.names.update(zip(order, self._numerals, strict=False))
        self._blocks, self._used = blocks, None

    def used_values(self) -> set[Value]:
        if self._used is None:
            self._used = {v for block in self._blocks for op in block.ops for v in op.operands}
        return self._used

    def typed(self, value: Value) -> str:
        return f"{TYPES[value.type]} {self.names[value]}"

    def listed(self, values: Iterable[Value]) -> str:
        names = self.names
        return ", ".join([f"{TYPES[value.type]} {names[value]}" for value in values])

    def before(self, op: Operation, text: str) -> None:
        """Add an instruction that comes before the op's last."""
        self.lines.append(f"  {text}{self.line_tables.at(op) if self.line_tables else ''}")

    def temporary(self, op: Operation, text: str, value: Value) -> Value:
        """The same, for an instruction that computes `value`."""
        self.before(op, f"{self.name_temporary(value)} = {text}")
        return value

    def name_temporary(self, value: Value) -> str:
        name = self.names[value] = f"%t{len(self.lines)}"
        return name

    def declare(self, name: str, result: str, inputs: Iterable[str]) -> None:
        if name not in self.declarations:
            self.declarations[name] = f"declare {result} {name}({', '.join(inputs)})"

    def group(self, attributes: list[str]) -> str:
        """A reference to the group of these function attributes, with a space before it."""
        if not attributes:
            return ""
        return " " + self.groups.setdefault(" ".join(attributes), f"#{len(self.groups)}")

    def node(self, *items: str) -> str:
        """The name of the metadata tuple of these items."""
        return self.special_node(f"!{{{', '.join(items)}}}")

    def special_node(self, text: str, identity: Hashable = None) -> str:
        """A node with an `identity` is distinct from all others, and `!self` in it is itself."""
        key = text if identity is None else (identity,)
        name = self._node_names.get(key)
        if name is None:
            name = self._node_names[key] = f"!{len(self.nodes)}"
            if identity is not None:
                text = "distinct " + text.replace("!{!self", "!{" + name, 1)
            self.nodes.append(f"{name} = {text}")
        return name

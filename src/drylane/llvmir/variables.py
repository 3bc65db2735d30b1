"""Global variables, and the constants that their initializer regions compute."""

from __future__ import annotations

from collections.abc import Sequence

from drylane.dialects.intrinsics import integer_of
from drylane.dialects.llvm.memory import gep_indices
from drylane.dialects.llvm.values import FILLERS, constant_problem, member_type
from drylane.dialects.llvm_types import ArrayType, StructType
from drylane.ir.attributes import StringAttr, quoted, string_bytes
from drylane.ir.core import Block, Operation, Value
from drylane.ir.types import I8, Type
from drylane.llvmir.functions import comdat_of, symbol_marks
from drylane.llvmir.spelling import TYPES, Tree, check_size, constant, flatten, global_name, number
from drylane.llvmir.writer import CONSTANT_OPS, constant_tree
from drylane.support.diagnostics import DrylaneError

_CASTS = ("trunc", "ptrtoint", "inttoptr", "bitcast", "addrspacecast")


def spell_variable(op: Operation) -> str:
    type, linkage = op["global_type"], op["linkage"]
    value: Tree = ""
    if op["value"]:
        if problem := constant_problem(op["value"], type):
            raise op.error(problem)
        value = constant(op["value"], type)
    elif op.regions[0].blocks:
        value = _Initializer(op.body).value
    if linkage == "extern_weak":
        value = ""
    elif not value and linkage != "external":
        value = "undef"
    text = "external " * (not value and linkage == "external") + symbol_marks(op)
    text += "thread_local " * op["thread_local_"]
    text += f"{op['unnamed_addr']} " * (op["unnamed_addr"] != "none")
    text += f"addrspace({op['addr_space']}) " * (op["addr_space"] != 0)
    text += "externally_initialized " * op["externally_initialized"]
    text += f"{'constant' if op['constant'] else 'global'} {TYPES[type]} {flatten(value, type)}"
    text = text.rstrip()
    if op["section"]:
        text += f", section {quoted(op['section'])}"
    if op["comdat"]:
        text += f", {comdat_of(op)}"
    if op["alignment"]:
        text += f", align {op['alignment']}"
    return f"{global_name(op['sym_name'])} = {text}"


class _Initializer:
    """Evaluates a block to the constant that it returns."""

    def __init__(self, block: Block) -> None:
        self._trees: dict[Value, Tree] = {}
        self._uses: dict[Value, int] = {}
        for value in (value for op in block.ops for value in op.operands):
            self._uses[value] = self._uses.get(value, 0) + 1
        for op in block.ops[:-1]:
            try:
                tree = self._evaluate(op)
            except DrylaneError as error:
                raise error.located(op.loc) from None
            self._trees[op.result] = tree
        self.value = self._take(block.ops[-1].operands[0])

    def _evaluate(self, op: Operation) -> Tree:
        opcode = op.name.removeprefix("llvm.")
        if op.name in CONSTANT_OPS:
            return ""  # `_take` spells it at each use
        if opcode == "insertvalue":
            return self._insert(op, op["position"])
        if opcode == "insertelement":
            index = integer_of(op.operands[2])
            if index is not None and 0 <= index < op.result.type.count:
                return self._insert(op, (index,))
        if opcode in _CASTS:
            return f"{opcode} ({self._typed(op.operands[0])} to {TYPES[op.result.type]})"
        if opcode in ("add", "sub", "xor"):
            return f"{opcode} ({', '.join(map(self._typed, op.operands))})"
        if opcode == "getelementptr":
            indices = [
                f"i32 {i}" if isinstance(i, int) else self._typed(i) for i in gep_indices(op)
            ]
            parts = ", ".join([TYPES[op["elem_type"]], self._typed(op.operands[0]), *indices])
            return f"getelementptr {'inbounds ' * ('inbounds' in op['noWrapFlags'])}({parts})"
        raise op.error("cannot be part of a global's initial value: LLVM has no such constant")

    def _take(self, value: Value) -> Tree:
        """A tree that the caller may change. Its last user gets the original."""
        if value.op and value.op.name in CONSTANT_OPS:
            text = value.op.props.get("value")
            if isinstance(text, StringAttr):
                return [number(byte, I8) for byte in string_bytes(text.value)]
            return constant_tree(value.op)
        self._uses[value] -= 1
        return _copy(self._trees[value]) if self._uses[value] else self._trees.pop(value)

    def _typed(self, value: Value) -> str:
        return f"{TYPES[value.type]} {flatten(self._take(value), value.type)}"

    def _insert(self, op: Operation, position: Sequence[int]) -> Tree:
        type = op.result.type
        whole = inner = _opened(self._take(op.operands[0]), type)
        for index in position[:-1]:
            type = member_type(type, (index,))
            member = inner[index] = _opened(inner[index], type)
            inner = member
        inner[position[-1]] = self._take(op.operands[1])
        return whole


def _opened(tree: Tree, type: Type) -> list[Tree]:
    """The constant as a list of its members, one of which is about to be replaced."""
    if isinstance(tree, list):
        return tree
    if tree not in FILLERS.values():
        raise DrylaneError("a part of this constant cannot be replaced")
    length = type.length if isinstance(type, ArrayType) else type.count
    length = len(type.fields) if isinstance(type, StructType) else length
    check_size(length)
    return [tree] * length


def _copy(tree: Tree) -> Tree:
    return tree if isinstance(tree, str) else [_copy(item) for item in tree]

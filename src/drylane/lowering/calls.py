"""Calls, and the functions and globals that rules add to the module for them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from drylane.dialects.llvm_types import VOID, llvm_function, pointer
from drylane.ir.core import Block, Operation, Region, Value, types_of
from drylane.ir.spec import build
from drylane.ir.types import Type
from drylane.lowering.builder import Builder
from drylane.support.diagnostics import DrylaneError


def call(
    b: Builder, name: str, arguments: Sequence[Value], result: Type, **props: Any
) -> Operation:
    """`result` may be `VOID`."""
    to = () if result is VOID else result
    b.ops.append(build("llvm.call", arguments, to=to, loc=b.loc, callee=name, **props))
    return b.ops[-1]


def declare(b: Builder, name: str, type: Type) -> None:
    """Declare an external function, unless the module has it."""
    found = b.symbols.source.get(name) or b.symbols.added.get(name)
    if found is None:
        declaration = build("llvm.func", regions=[Region()], sym_name=name, function_type=type)
        declaration.loc = b.loc
        b.symbols.add(declaration)
    elif found.name == "llvm.func" and found["function_type"] is not type:
        raise b.current.error(f"needs @{name} as {type}, but the module has it with another type")


def call_library(b: Builder, name: str, arguments: Sequence[Value], result: Type) -> Value:
    """Call a function of AMD's device libraries, which must be there if machine code follows."""
    require_library(b, name)
    declare(b, name, llvm_function(result, types_of(arguments)))
    return call(b, name, arguments, result).result


def require_library(b: Builder, name: str) -> None:
    if b.options.will_link:
        from drylane.codegen import device_libs

        try:
            device_libs.require(name, b.options.device_libs)
        except DrylaneError as error:
            found = error.diagnostics[0]
            raise b.refusal(f"'{b.current.name}': {found.message}", found.notes) from None


def call_helper(
    b: Builder, stem: str, arguments: Sequence[Value], result: Type, body: Callable[..., Value]
) -> Value:
    """Call an internal function, which `body` emits from its arguments when it is first needed."""
    if stem not in b.symbols.names:
        type = llvm_function(result, types_of(arguments))
        name, entry = b.symbols.fresh_name(stem), Block(type.inputs)
        helper = build(
            "llvm.func", loc=b.loc, sym_name=name, function_type=type, linkage="internal"
        )
        helper.regions = [
            b.fill(helper, entry, lambda: b.effect("llvm.return", [body(*entry.arguments)]))
        ]
        b.symbols.add(helper)
        b.symbols.names[stem] = name
    return call(b, b.symbols.names[stem], arguments, result).result


def add_global(b: Builder, stem: str, type: Type, space: int, **props: Any) -> Operation:
    """A new `llvm.mlir.global`; internal, unless `props` gives a linkage."""
    props = {"linkage": "internal", "sym_name": b.symbols.fresh_name(stem), **props}
    variable = build(
        "llvm.mlir.global",
        loc=b.loc,
        regions=[Region()],
        global_type=type,
        addr_space=space,
        **props,
    )
    b.symbols.add(variable)
    return variable


def address_of(b: Builder, name: str, space: int) -> Value:
    return b.emit("llvm.mlir.addressof", (), pointer(space), global_name=name)

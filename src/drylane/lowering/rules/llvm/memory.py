"""Memory ops of the llvm dialect, held to what an AMD GPU's address spaces and atomics allow."""

from __future__ import annotations

from drylane.dialects import llvm_types as llvm
from drylane.ir.attributes import DialectAttr
from drylane.ir.core import Operation, Value
from drylane.lowering.builder import Builder
from drylane.lowering.memory import REACHED_BY_FLAT, atomic, can_cast, space_of
from drylane.lowering.rules import lowers
from drylane.support.diagnostics import listed

_LEVELS = ("singlethread", "wavefront", "workgroup", "cluster", "agent")
_SCOPES = {"", "one-as", *_LEVELS, *(f"{level}-one-as" for level in _LEVELS)}
_WIDEST_ATOMIC = 64


@lowers("llvm.alloca")
def alloca(op: Operation, b: Builder) -> Value:
    """Upstream gives a flat pointer unless its data layout is set. The stack is private memory."""
    if space_of(op.result) not in (llvm.FLAT, llvm.PRIVATE):
        note = f"use !llvm.ptr<{llvm.PRIVATE}>, or for LDS a global with addr_space = {llvm.LDS}"
        raise op.error(f"cannot allocate in the space of {op.result.type}", [note])
    b.ops.append(op.like(b.each(op.operands), [llvm.pointer(llvm.PRIVATE)]))
    return b.cast("llvm.addrspacecast", b.ops[-1].result, op.result.type)


@lowers("llvm.fence")
def fence(op: Operation, b: Builder) -> None:
    _check_scope(op)
    b.keep(op)


@lowers("llvm.load", "llvm.store", "llvm.atomicrmw", "llvm.cmpxchg")
def access(op: Operation, b: Builder) -> None:
    address = op.operands[1 if op.name == "llvm.store" else 0]
    value = op.operands[-1] if op.name == "llvm.cmpxchg" else (op.results or op.operands)[0]
    type, space = b.type(value.type), space_of(address)
    if space not in REACHED_BY_FLAT and space != llvm.FAT_BUFFER:
        note = f"a buffer descriptor is cast to !llvm.ptr<{llvm.FAT_BUFFER}> first"
        notes = [note] if space == llvm.BUFFER_RESOURCE else []
        raise op.error(f"cannot reach memory through {address.type}", notes)
    if op.name != "llvm.load" and space in (llvm.CONSTANT, llvm.CONSTANT_32_BIT):
        raise op.error(f"writes through {address.type}, which points to constant memory")
    if op.name == "llvm.cmpxchg" or op.props.get("ordering", "not_atomic") != "not_atomic":
        _check_scope(op)
        if type.bits > _WIDEST_ATOMIC:
            raise op.error(
                f"is atomic on {type.bits} bits; an AMD GPU does {_WIDEST_ATOMIC} at most"
            )
        if 0 < 8 * (op["alignment"] or 0) < type.bits:
            raise op.error(f"is atomic, so it needs an alignment of {type.bits // 8} bytes")
    if op.name in ("llvm.atomicrmw", "llvm.cmpxchg"):
        b.bind(op.result, atomic(b, op.name, b.each(op.operands), op.result.type, **op.props))
        b.ops[-1].attrs = op.attrs
    else:
        b.keep(op)


def _check_scope(op: Operation) -> None:
    if (op["syncscope"] or "") not in _SCOPES:
        note = f"the scopes are {listed(_LEVELS)}, each also with -one-as; none means the system"
        raise op.error(f"has the syncscope '{op['syncscope']}', which AMD GPUs lack", [note])


@lowers("llvm.addrspacecast")
def cast_space(op: Operation, b: Builder) -> Value:
    source, result = op.operands[0], op.result
    if not can_cast(space_of(source), space_of(result)):
        note = "no address of the one space is an address of the other"
        if space_of(result) >= llvm.FAT_BUFFER:
            note = "rocdl.make.buffer.rsrc makes a buffer of a pointer"
        raise op.error(f"cannot cast {source.type} to {result.type}", [note])
    return b.cast(op.name, b[source], result.type)


@lowers("llvm.mlir.global")
def variable(op: Operation, b: Builder) -> None:
    space = op["addr_space"]
    if space not in (llvm.FLAT, llvm.GLOBAL, llvm.LDS, llvm.CONSTANT):
        raise op.error(f"cannot be in address space {space}", ["use 1, 3 (LDS) or 4 (constant)"])
    if op["thread_local_"]:
        raise op.error("cannot be thread_local on a GPU")
    if space == llvm.LDS and _has_initial_value(op):
        raise op.error(
            "is in LDS, which has no initial value", ["store it, and then use a barrier"]
        )
    b.keep(op)["comdat"] = None  # as for a function


def _has_initial_value(op: Operation) -> bool:
    if op.regions[0].blocks:
        source = op.body.ops[-1].operands[0].op
        return source is None or source.name not in ("llvm.mlir.undef", "llvm.mlir.poison")
    value = op["value"]
    is_undefined = isinstance(value, DialectAttr) and value.name in ("llvm.undef", "llvm.poison")
    return value is not None and not is_undefined


@lowers("llvm.mlir.addressof")
def address_of(op: Operation, b: Builder) -> Value:
    name = op["global_name"]
    symbol = b.symbols.source.get(name)
    if symbol and not symbol.regions[0].blocks and not symbol.props.get("value"):
        is_elsewhere = symbol["linkage"] in ("external", "extern_weak")
        if is_elsewhere and symbol.props.get("addr_space") != llvm.LDS:
            note = f"it is declared at {symbol.loc}; a code object is linked with nothing else"
            raise op.error(f"refers to @{name}, which is not defined", [note])
    return b.emit(op.name, (), op.result.type, global_name=name)

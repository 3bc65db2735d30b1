"""Functions, calls and returns of the func and gpu dialects, and how arguments are passed."""

from __future__ import annotations

from collections.abc import Sequence

from drylane.dialects import llvm_types as llvm
from drylane.dialects.functions import NO_ATTRIBUTES
from drylane.dialects.gpu.kernels import attributions, is_kernel, known_size
from drylane.ir.attributes import UNIT, Attribute, DenseArrayAttr, DictAttr, StringAttr
from drylane.ir.core import Block, Operation, Region, Value, types_of
from drylane.ir.spec import build
from drylane.ir.types import I32, FunctionType, MemRefType, Type, integer
from drylane.ir.verifier import wrong_property
from drylane.lowering.builder import Builder
from drylane.lowering.lds_reuse import wait_for_earlier_users
from drylane.lowering.options import Options
from drylane.lowering.representation import Lowered, MemRef, parts_of
from drylane.lowering.rules import lowers

_IN_REGISTER = DictAttr({"llvm.inreg": UNIT})


def is_one_pointer(type: Type, options: Options, in_kernel: bool) -> bool:
    """Whether a memref is passed as its base alone."""
    abi = options.memref_abi
    is_static = isinstance(type, MemRefType) and type.is_static
    return is_static and (abi == "bare" or (abi == "auto" and in_kernel))


def _widened(b: Builder, type: Type) -> Type:
    """LLVM aborts on a call that passes a vector of integers of an odd width."""
    if b.is_partial or not type.is_vector or type.width.bit_count() < 2:
        return type
    return type.with_element(integer(max(8, 1 << type.width.bit_length())))


def _packed(b: Builder, value: Value) -> Value:
    wide, lowered = _widened(b, value.type), b.lowered(value)
    if wide is not value.type:
        lowered = [b.resize(row, b.type(wide)) for row in b.rows(value)]
    return b.types.pack(wide, lowered)


def _passed_types(b: Builder, type: Type, in_kernel: bool = False) -> list[Type]:
    if not isinstance(type, MemRefType):
        return [b.types.packed_type(type if in_kernel else _widened(b, type))]
    if is_one_pointer(type, b.options, in_kernel):
        return [b.types.pointer_type(type)]
    if b.options.memref_abi == "bare":
        raise b.current.error(f"cannot pass {type} as a bare pointer: it is not static")
    return b.types.part_types(type)


def _pass(b: Builder, value: Value) -> list[Value]:
    lowered = b.lowered(value)
    if not isinstance(lowered, MemRef):
        return [_packed(b, value)]
    return [lowered.base] if len(_passed_types(b, value.type)) == 1 else parts_of(lowered)


def _receive(b: Builder, type: Type, passed: Sequence[Value]) -> Lowered:
    if len(passed) > 1:
        return b.types.from_parts(type, passed)
    if isinstance(type, MemRefType) and isinstance(passed[0].type, llvm.PointerType):
        return b.types.memref_of(type, passed[0])
    if passed[0].type is b.types.packed_type(type):
        return b.types.unpack(type, passed[0])
    rows = parts_of(b.types.unpack(_widened(b, type), passed[0]))
    return [b.resize(row, b.type(type)) for row in rows]


def _returned_type(b: Builder, types: Sequence[Type]) -> Type:
    """Each result is one llvm value, and several are a struct."""
    fields = [
        _passed_types(b, type)[0]
        if is_one_pointer(type, b.options, False)
        else b.types.packed_type(_widened(b, type))
        for type in types
    ]
    return llvm.struct(fields) if len(fields) > 1 else fields[0] if fields else llvm.VOID


def _returned(b: Builder, value: Value) -> Value:
    if is_one_pointer(value.type, b.options, in_kernel=False):
        return b.memref(value).base
    return _packed(b, value)


def _kernel_attributes(op: Operation) -> dict[str, Attribute]:
    attrs: dict[str, Attribute] = {"gpu.kernel": UNIT, "rocdl.kernel": UNIT}
    for level in ("block", "grid", "cluster"):
        if size := known_size(op, level):
            attrs[f"gpu.known_{level}_size"] = DenseArrayAttr(I32, size)
    if block := known_size(op, "block"):
        threads = block[0] * block[1] * block[2]
        attrs["rocdl.reqd_work_group_size"] = DenseArrayAttr(I32, block)
        attrs["rocdl.flat_work_group_size"] = StringAttr(f"{threads},{threads}")
    return attrs


def _argument_attributes(op: Operation, groups: list[list[Value]]) -> tuple[DictAttr, ...] | None:
    """What is said of an expanded memref holds for its second part, the pointer in use.

    Only `llvm.inreg` holds for all its parts, since preloading ends at the first without it.
    """
    if not op["arg_attrs"]:
        return None
    found: list[DictAttr] = []
    for attributes, group in zip(op["arg_attrs"], groups, strict=True):
        others = _IN_REGISTER if "llvm.inreg" in attributes.entries else NO_ATTRIBUTES
        found += (
            [attributes] if len(group) == 1 else [others, attributes, *[others] * len(group[2:])]
        )
    return tuple(found)


@lowers("func.func", "gpu.func")
def function(op: Operation, b: Builder) -> None:
    type, kernel = op["function_type"], is_kernel(op)
    if kernel and type.results:
        raise op.error("is a kernel, so it cannot return a value")
    if kernel and any(isinstance(given, FunctionType) for given in type.inputs):
        raise op.error("is a kernel, so it cannot take a function: the host has no address for one")
    groups = [[Value(part) for part in _passed_types(b, given, kernel)] for given in type.inputs]
    entry = Block()
    entry.arguments = [value for group in groups for value in group]

    def body() -> None:
        for argument, group in zip(op.body.arguments, groups, strict=False):
            b.bind(argument, _receive(b, argument.type, group))
        if len(op.body.arguments) > len(groups):
            _allocate_attributions(op, b)
        b.lower_blocks(op.regions[0])

    is_defined = bool(op.regions[0].blocks)
    lowered = build(
        "llvm.func",
        loc=op.loc,
        sym_name=op["sym_name"],
        sym_visibility=op["sym_visibility"],
        function_type=llvm.llvm_function(
            _returned_type(b, type.results), types_of(entry.arguments)
        ),
        arg_attrs=_argument_attributes(op, groups),
        no_inline=op.props.get("no_inline", False),
        # Nothing outside a code object can call into it, so LLVM may inline a function and drop it.
        linkage="internal" if is_defined and not kernel and not b.is_partial else "external",
        regions=[b.fill(op, entry, body) if is_defined else Region()],
    )
    lowered.attrs = attrs = _kernel_attributes(op) if kernel else {}
    for name, attribute in op.attrs.items():
        kind = lowered.spec.props.get(name)
        if kind is None:
            attrs[name] = attribute
        elif (value := kind.read(attribute)) is not None and kind.allows(value):
            lowered[name] = value  # as upstream does, for `passthrough` and its like
        else:
            raise op.error(wrong_property(name, kind, attribute.text))
    b.ops.append(lowered)


def _allocate_attributions(op: Operation, b: Builder) -> None:
    from drylane.lowering.rules.memref.storage import allocate

    for kind, values in attributions(op, len(op["function_type"].inputs)).items():
        given = op[f"{kind}_attrib_attrs"] or [NO_ATTRIBUTES] * len(values)
        for i, (value, attributes) in enumerate(zip(values, given, strict=False)):
            alignment = getattr(attributes.entries.get("llvm.align"), "value", None)
            space = llvm.LDS if kind == "workgroup" else llvm.PRIVATE
            label = value.name or f"{kind} attribution {i}"
            b.bind(value, allocate(b, value.type, space, label, alignment))


@lowers("func.return", "gpu.return")
def return_values(op: Operation, b: Builder) -> None:
    values = [_returned(b, value) for value in op.operands]
    if len(values) > 1:
        packed = b.poison(_returned_type(b, types_of(op.operands)))
        for i, value in enumerate(values):
            packed = b.insert_value(packed, value, (i,))
        values = [packed]
    b.effect("llvm.return", values)


@lowers("func.constant")
def function_address(op: Operation, b: Builder) -> Value:
    function = b.symbols.source.get(op["value"])
    if function and is_kernel(function):
        raise op.error(f"names the kernel @{op['value']}, which only the host can launch")
    return b[b.op("llvm.mlir.addressof", to=llvm.pointer(), global_name=op["value"]).result]


@lowers("func.call", "func.call_indirect")
def call(op: Operation, b: Builder) -> tuple[Lowered, ...]:
    """An indirect call has the function as its first operand, as `llvm.call` has."""
    name = op.props.get("callee")
    callee = b.symbols.source.get(name) if name else None
    if callee and is_kernel(callee):
        raise op.error(f"calls the kernel @{name}, which only the host can launch")
    wait_for_earlier_users(op, b)
    arguments = [b.source(part.type, part) for value in op.operands for part in _pass(b, value)]
    type = _returned_type(b, types_of(op.results))
    # As an op of the input, so that the rule of `llvm.call` sees calls to library functions.
    made = b.op("llvm.call", arguments, to=() if type is llvm.VOID else type, callee=name)
    returned = b.each(made.results)
    if len(op.results) > 1 and isinstance(type, llvm.StructType):
        returned = [
            b.extract_value(returned[0], (i,), field) for i, field in enumerate(type.fields)
        ]
    return tuple(
        _receive(b, r.type, [value]) for r, value in zip(op.results, returned, strict=True)
    )

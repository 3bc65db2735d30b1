"""The tensor data mover, which copies tiles between global memory and LDS, and its types."""

from __future__ import annotations

from drylane.dialects.address_spaces import address_space, is_global
from drylane.dialects.llvm_types import LDS
from drylane.dialects.shared import mixed_problem
from drylane.ir.constraints import CLASSES, Constraint
from drylane.ir.core import Operation
from drylane.ir.literals.parser import TYPE_PARSERS, LiteralParser
from drylane.ir.props import Ints
from drylane.ir.spec import declare
from drylane.ir.types import I16, I32, Type, opaque, spell, unique

DESCRIPTOR = opaque("!amdgpu.tdm_descriptor")
EXTENTS = (
    ("global_dynamic_sizes", "global_static_sizes"),
    ("global_dynamic_strides", "global_static_strides"),
    ("shared_dynamic_sizes", "shared_static_sizes"),
)
"""The values and the constants of the tensor's sizes, its strides, and the tile's sizes."""

_BASE, _GATHER_BASE = "!amdgpu.tdm_base", "!amdgpu.tdm_gather_base"
_WIDTHS = (8, 16, 32, 64)
_TOGETHER = ("pad_amount pad_interval", "global_increment lds_increment iteration_count")


class BaseType(Type):
    """The two addresses of a transfer of `item`s. A gather has row numbers of type `index`."""

    __slots__ = ("index", "item")

    def __init__(self, item: Type, index: Type | None) -> None:
        name, parameters = (_GATHER_BASE, [item, index]) if index else (_BASE, [item])
        super().__init__(f"{name}<{spell(parameters)}>")
        self.item = item
        self.index = index


def _parse_type(parser: LiteralParser) -> Type:
    start = parser.start
    name = parser.advance()
    if name == DESCRIPTOR.text:
        return DESCRIPTOR
    if name not in (_BASE, _GATHER_BASE):
        raise parser.error(f"unknown type '{name}'", start)
    parser.expect("<")
    item, index = parser.type(), None
    if name == _GATHER_BASE:
        parser.expect(",")
        index = parser.type()
        if problem := _width_problem(item):
            raise parser.error(problem, start)
        if index not in (I16, I32):
            raise parser.error(f"a gather's indices are i16 or i32, not '{index}'", start)
    parser.expect(">")
    return unique(BaseType(item, index))


def _width_problem(item: Type) -> str | None:
    if item.width in _WIDTHS and (item.is_integer or item.is_float):
        return None
    return f"needs numbers of 8, 16, 32 or 64 bits as elements, not '{item}'"


def _base_problem(op: Operation) -> str | None:
    tensor, tile = op["global"].type, op["lds"].type
    if tensor.element is not tile.element:
        return f"cannot move '{tensor.element}' to or from a tile of '{tile.element}'"
    if address_space(tile) != LDS:
        return "needs its tile in workgroup memory"
    if not is_global(tensor):
        return "needs its tensor in global memory"
    return _width_problem(tensor.element)


def _descriptor_problem(op: Operation) -> str | None:
    sizes, strides, tile = (op[constants] for _, constants in EXTENTS)
    barrier = op["atomic_barrier_address"]
    for values, constants in EXTENTS:
        if problem := mixed_problem(op, values, constants):
            return problem
    if not strides:
        return "needs at least one stride"
    if strides[-1] != 1:
        return "needs a last stride of 1"
    if len(sizes) > 5:
        return "describes at most 5 dimensions"
    if len(sizes) != len(strides):
        return "needs a stride for each size"
    if len(sizes) != len(tile):
        return "needs a size of the tile for each size of the tensor"
    if barrier and address_space(barrier.type) != LDS:
        return "needs its atomic barrier in workgroup memory"
    if op["early_timeout"] and not op["workgroup_mask"]:
        return "takes earlyTimeout only together with workgroupMask"
    for names in _TOGETHER:
        if len({op[name] is None for name in names.split()}) > 1:
            return f"needs all or none of {names.replace(' ', ', ')}"
    return _width_problem(op["base"].type.item)


def _gather_problem(op: Operation) -> str | None:
    if len(op["global_static_sizes"]) > 2:
        return "gathers from at most 2 dimensions"
    if op["indices"].type.element is not op["base"].type.index:
        return f"needs indices of '{op['base'].type.index}', as its base says"
    return _descriptor_problem(op)


TYPE_PARSERS["amdgpu"] = _parse_type
CLASSES["tdm_base"] = Constraint(_BASE, lambda t: isinstance(t, BaseType) and not t.index)
CLASSES["tdm_gather_base"] = Constraint(
    _GATHER_BASE, lambda t: isinstance(t, BaseType) and bool(t.index)
)
CLASSES["tdm_rows"] = Constraint(
    "vector of up to 8 i32 or 16 i16 values",
    lambda t: t.is_vector and t.rank == 1 and t.element in (I16, I32) and t.bits <= 256,
)

for _name, _type, _purpose in (
    ("make_dma_base", "tdm_base", "amdgpu.make_dma_descriptor"),
    ("make_gather_dma_base", "tdm_gather_base", "amdgpu.make_gather_dma_descriptor"),
):
    declare(
        f"amdgpu.{_name}",
        "global: memref, global_indices*: index, lds: memref, lds_indices*: index"
        f" -> base: {_type}",
        "$global[$global_indices], $lds[$lds_indices] attr-dict"
        " : type($global), type($lds) -> type($base)",
        verify=_base_problem,
        effect="none",
        summary=f"Pairs an address in global memory with one in LDS, for `{_purpose}`.",
    )

_SETTINGS = (
    "global_dynamic_sizes*: index, global_dynamic_strides*: index, shared_dynamic_sizes*: index,"
    " workgroup_mask?: vector<16xi1>, early_timeout?: i1, pad_amount?: i32, pad_interval?: i32,"
    " atomic_barrier_address?: memref, atomic_barrier_indices*: index,"
    " global_increment?: index, lds_increment?: i32, iteration_count?: index"
    f" -> desc: {DESCRIPTOR}"
)
_SETTINGS_SYNTAX = (
    "globalSize @mixed($global_dynamic_sizes, $global_static_sizes)"
    " globalStride @mixed($global_dynamic_strides, $global_static_strides)"
    " sharedSize @mixed($shared_dynamic_sizes, $shared_static_sizes)"
    " {padShared($pad_amount every $pad_interval)}?"
    " {workgroupMask $workgroup_mask {earlyTimeout $early_timeout}?}?"
    " {atomicBarrier($atomic_barrier_address[$atomic_barrier_indices]"
    " : type($atomic_barrier_address))}?"
    " {iterate $global_increment, $lds_increment, $iteration_count}? attr-dict"
)
_EXTENT_PROPS = {constants: Ints() for _, constants in EXTENTS}

declare(
    "amdgpu.make_dma_descriptor",
    f"base: tdm_base, {_SETTINGS}",
    f"$base {_SETTINGS_SYNTAX} : type($base) -> type($desc)",
    props=_EXTENT_PROPS,
    verify=_descriptor_problem,
    effect="none",
    summary="""Describes the copy of a tile (`sharedSize`) of a tensor of up to five dimensions.
    `padShared` leaves gaps in LDS, `workgroupMask` sends a load to other workgroups of the cluster,
    `atomicBarrier` signals an LDS barrier at the end, and `iterate` repeats the copy of a 2-D or
    3-D tile with steps in both memories.""",
)
declare(
    "amdgpu.make_gather_dma_descriptor",
    f"base: tdm_gather_base, indices: tdm_rows, {_SETTINGS}",
    f"$base[$indices] {_SETTINGS_SYNTAX} : type($base), type($indices) -> type($desc)",
    props=_EXTENT_PROPS,
    verify=_gather_problem,
    effect="none",
    summary="""As `amdgpu.make_dma_descriptor`, for the rows of a 2-D tensor that `indices` names:
    up to 8 by i32, or 16 by i16.""",
)
for _name, _way in (
    ("tensor_load_to_lds", "from global memory to LDS"),
    ("tensor_store_from_lds", "from LDS to global memory"),
):
    declare(
        f"amdgpu.{_name}",
        f"desc: {DESCRIPTOR}",
        "$desc attr-dict : type($desc)",
        summary=f"Starts the copy that the descriptor describes, {_way}. The `tensor` count of "
        "`amdgpu.memory_counter_wait` waits for it.",
    )

"""Access to global memory through a buffer descriptor."""

from typing import Any

from drylane.dialects.address_spaces import FAT_RAW_BUFFER, is_global
from drylane.ir.attributes import StridedLayout
from drylane.ir.core import Operation
from drylane.ir.props import Bool, Int, Unit
from drylane.ir.spec import declare
from drylane.ir.types import DYNAMIC, I32, MemRefType, memref, row_major_strides

ACCESS_PROPS = {"boundsCheck": Bool(True), "indexOffset": Int(I32, None)}
_ADDRESS = "memref: memref, indices*: i32, sgprOffset?: i32"
_PLACE = "$memref[$indices] {sgprOffset $sgprOffset}?"
_PLACE_TYPES = "type($memref){, type($indices)}?"
_WRITE = f"-> {_PLACE} : type($value) -> {_PLACE_TYPES}"

CAST_SYNTAX = (
    "$source {validBytes($validBytes)}? {cacheSwizzleStride($cacheSwizzleStride)}?"
    " {boundsCheck($boundsCheck)}? {resetOffset$resetOffset}?"
    " attr-dict : type($source) to type($result)"
)
CAST_PROPS = {"boundsCheck": Bool(True), "resetOffset": Unit()}


def fat_buffer_type(source: MemRefType, reset_offset: bool) -> MemRefType | None:
    """The result type of `fat_raw_buffer_cast`, or None if the offset cannot be reset."""
    layout = source.layout
    if reset_offset and layout:
        if not isinstance(layout, StridedLayout):
            return None
        if layout.offset:
            is_plain = DYNAMIC not in source.shape or (source.rank == 1 and layout.strides == (1,))
            is_plain = is_plain and layout.strides == row_major_strides(source.shape)
            layout = None if is_plain else StridedLayout(layout.strides)
    return memref(source.shape, source.element, layout, FAT_RAW_BUFFER)


def _cast_problem(op: Operation) -> str | None:
    source = op["source"].type
    expected = fat_buffer_type(source, op["resetOffset"])
    if expected is None:
        return f"needs a strided source for resetOffset, not '{source}'"
    if expected is not op.result.type:
        return f"gives '{expected}', not '{op.result.type}'"
    return None


def _access_problem(op: Operation) -> str | None:
    buffer = op["memref"].type
    if not is_global(buffer):
        return "needs its memref in global memory"
    if len(op["indices"]) != buffer.rank:
        return f"needs {buffer.rank} indices, but has {len(op['indices'])}"
    return None


def _same_element_problem(op: Operation) -> str | None:
    value, buffer = op["value"].type, op["memref"].type
    if value.element is not buffer.element:
        return f"cannot move '{value}' through '{buffer}': their elements differ"
    return _access_problem(op)


def _declare_access(name: str, signature: str, syntax: str, summary: str, **details: Any) -> None:
    details.setdefault("verify", _same_element_problem)
    declare(
        f"amdgpu.raw_buffer_{name}",
        signature,
        f"attr-dict {syntax}",
        props=ACCESS_PROPS,
        summary=summary,
        **details,
    )


declare(
    "amdgpu.fat_raw_buffer_cast",
    "source: memref, validBytes?: i64, cacheSwizzleStride?: i14 -> result: memref",
    CAST_SYNTAX,
    props=CAST_PROPS,
    verify=_cast_problem,
    effect="none",
    summary="""Views a memref through a buffer descriptor, so that plain loads, stores and atomics
    on the result are buffer instructions: past `validBytes` a load gives 0 and a store is dropped.
    Without `validBytes` the buffer ends where the memref does. `resetOffset` moves the memref's
    offset into the descriptor's base. `boundsCheck(false)` turns the range check off, and
    `cacheSwizzleStride` turns cache swizzling on, on the chips that can.""",
)
_declare_access(
    "load",
    f"{_ADDRESS} -> value",
    f"{_PLACE} : {_PLACE_TYPES} -> type($value)",
    """Loads up to 128 bits through a buffer descriptor that spans the memref. Out of range it gives
    0. `indexOffset` and `sgprOffset` count elements and are added to the index; `sgprOffset` must
    be the same in all lanes, and whether the range check sees it depends on the chip.""",
)
_declare_access(
    "store",
    f"value, {_ADDRESS}",
    f"$value {_WRITE}",
    "Stores up to 128 bits, addressed as by `amdgpu.raw_buffer_load`. Out of range it is dropped.",
)
_declare_access(
    "atomic_cmpswap",
    f"src, cmp, {_ADDRESS} -> value",
    f"$src, $cmp {_WRITE}",
    """Atomically stores `src` if the memory holds the bits of `cmp`, and gives what it held. The
    value has 32 or 64 bits, and is addressed as by `amdgpu.raw_buffer_load`.""",
    same="src cmp value",
)
for _name, _types, _what, _verify in (
    ("fadd", "f32|vector(f16|bf16, 2)", "adds a float, or a pair of them,", _same_element_problem),
    ("fmax", "f32|f64", "takes the maximum with a float", _same_element_problem),
    ("smax", "i32", "takes the signed maximum with an integer", _access_problem),
    ("umin", "i32", "takes the unsigned minimum with an integer", _access_problem),
):
    _declare_access(
        f"atomic_{_name}",
        f"value: {_types}, {_ADDRESS}",
        f"$value {_WRITE}",
        f"Atomically {_what} in memory, addressed as by `amdgpu.raw_buffer_load`.",
        verify=_verify,
    )

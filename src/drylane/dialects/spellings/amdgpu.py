"""Other releases' spellings of amdgpu ops."""

from drylane.dialects.address_spaces import FAT_RAW_BUFFER
from drylane.dialects.amdgpu.buffers import CAST_PROPS, CAST_SYNTAX, fat_buffer_type
from drylane.dialects.amdgpu.matrix import SHAPE
from drylane.dialects.spellings.shared import respelled
from drylane.ir.attributes import StridedLayout
from drylane.ir.core import Operation
from drylane.ir.parsing.spellings import Fields, other_spelling
from drylane.ir.props import Bool, Int
from drylane.ir.registry import find_spec, op_names
from drylane.ir.types import I32, I64, memref

# MLIR 15 had each raw buffer op say which descriptor to build.
for _name in op_names("amdgpu"):
    if _name.startswith("amdgpu.raw_buffer_"):
        _spec = find_spec(_name)
        other_spelling(
            _name,
            _spec.signature,
            _spec.syntax_text,
            props={**_spec.props, "targetIsRDNA": Bool(None)},
            same="src cmp value" if "cmp" in _spec.slots else "",
            ignored={"targetIsRDNA": "the chipset decides how the buffer is described"},
        )(respelled)


def _declare_shapeless(name: str, same: str = "", without: str = "", **shape: Int) -> None:
    """Up to MLIR 21 the shape stood in the attribute dictionary, if anywhere."""
    spec = find_spec(name)
    syntax = (spec.syntax_text or "").removeprefix(SHAPE).replace(without, "")
    props = {**spec.props, **shape}
    other_spelling(name, spec.signature, syntax, props=props, same=f"destC destD;{same}")(respelled)


_declare_shapeless("amdgpu.mfma")
_declare_shapeless("amdgpu.mfma", same="sourceA sourceB", without="type($sourceB), ")  # MLIR 16
_declare_shapeless("amdgpu.scaled_mfma")
_declare_shapeless("amdgpu.wmma", m=Int(I32, 16), n=Int(I32, 16), k=Int(I32, 16))


def _buffer_cast(op: Operation, old: Fields) -> list[Operation]:
    """Up to MLIR 21 `validBytes` was an i32, and a reset offset always left a strided layout."""
    source, valid_bytes, result = old["source"].type, old["validBytes"], op.result.type
    before, operands = [], list(op.operands)
    if valid_bytes and valid_bytes.type is I32:
        before.append(Operation("arith.extui", [valid_bytes], [I64]))
        operands[1] = before[0].result
    if old["resetOffset"] and isinstance(source.layout, StridedLayout):
        layout = StridedLayout(source.strides)
        strided = memref(source.shape, source.element, layout, FAT_RAW_BUFFER)
        today = fat_buffer_type(source, reset_offset=True)
        if today and result is strided and result is not today:
            cast = op.like(operands, [today])
            return [*before, cast, Operation("memref.cast", cast.results, [result])]
    return [*before, op.like(operands)]


for _size in ("i32", "i64"):
    other_spelling(
        "amdgpu.fat_raw_buffer_cast",
        f"source: memref, validBytes?: {_size}, cacheSwizzleStride?: i14 -> result: memref",
        CAST_SYNTAX,
        props=CAST_PROPS,
    )(_buffer_cast)

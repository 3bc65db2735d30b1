"""Matrix products by a whole wave: D = A * B + C."""

from typing import Any

from drylane.dialects.amdgpu import FP4, FP6, FP8, OCP_FP8
from drylane.ir.core import Operation
from drylane.ir.parsing.parser import Draft, Parser
from drylane.ir.printer import Printer
from drylane.ir.props import Enum, Int, Unit
from drylane.ir.spec import declare
from drylane.ir.syntax import DIRECTIVES, Directive
from drylane.ir.types import I8, I16, I32, Type, vector

LANE_PATTERNS = Enum(
    "none bcast_first_32 bcast_second_32 rotate_16_right "
    "bcast_first_16 bcast_second_16 bcast_third_16 bcast_fourth_16",
    "#amdgpu<mfma_perm_b {}>",
    "none",
)
SHAPE = "@mnk($m, $n, $k) "
_PRODUCT = "$sourceA * $sourceB + $destC"
_TYPES = "type($sourceA), type($sourceB), type($destC)"
_MFMA_LANES = 64
_SMALL = f"{OCP_FP8}|{FP6}|{FP4}"


def _parse_shape(parser: Parser, draft: Draft, *names: str) -> None:
    start = parser.start
    sizes = parser.dimensions()
    if len(sizes) != 2 or not all(map(str.isdigit, sizes)) or not parser.at_integer():
        raise parser.error("expected a shape MxNxK, as in 16x16x4", start)
    draft.props.update(zip(names, [*map(parser.to_integer, sizes), parser.integer()], strict=True))


def _spell_shape(printer: Printer, op: Operation, *names: str) -> str:
    return "x".join([str(op[name]) for name in names])


DIRECTIVES["mnk"] = Directive(_parse_shape, _spell_shape)


def unpacked(type: Type) -> Type:
    """A source of `mfma` as its elements: an i32 or an i64 stands for that many bytes."""
    return vector(type.width // 8, I8) if type.is_integer else type


def _is_small_float(type: Type) -> bool:
    return type.element.is_float and type.width <= 8


def _counts_problem(op: Operation, sources: int, blocks: int = 1) -> str | None:
    for what, found, total in (
        ("source", sources, op["m"] * op["k"]),
        ("result", op.result.type.count, op["m"] * op["n"]),
    ):
        if found != (expected := total * blocks // _MFMA_LANES):
            return f"needs {expected} {what} elements in each lane, but has {found}"
    return None


def _mfma_problem(op: Operation) -> str | None:
    a, b = op["sourceA"].type, op["sourceB"].type
    if _is_small_float(a):
        if not _is_small_float(b):
            return "can multiply a small float only by another"
        if a.count != b.count:
            return f"needs sources of one length, not '{a}' and '{b}'"
    elif a is not b:
        return f"needs sources of one type, not '{a}' and '{b}'"
    return _counts_problem(op, unpacked(a).count, op["blocks"]) or _modifiers_problem(op)


def _modifiers_problem(op: Operation) -> str | None:
    if op.result.type.width == 64:
        if op["blgp"] != "none":
            return "takes no blgp for f64"
        if op["cbsz"]:
            return "takes no cbsz for f64"
    elif op["negateA"] or op["negateB"] or op["negateC"]:
        return "takes negateA, negateB and negateC only for f64"
    if op["abid"] < 0 or op["abid"] >> (op["cbsz"] & 31):
        return "needs an abid from 0 to 2 ** cbsz - 1"
    return None


def _sparse_problem(op: Operation) -> str | None:
    a, b, indices = op["sourceA"].type, op["sourceB"].type, op["sparseIdx"].type
    if b.count != 2 * a.count:
        return "needs sourceB, the dense one, twice as long as sourceA"
    if a.element is not b.element and not (_is_small_float(a) and _is_small_float(b)):
        return f"cannot multiply '{a.element}' by '{b.element}'"
    expected = vector(2, I16) if a.width == 8 else vector(4, I8)
    if not op["cbsz"] and not 0 <= op["abid"] < expected.count:
        sets = "0 or 1" if expected.count == 2 else "between 0 and 3"
        return f"takes an abid of {sets} for {a.width}-bit sources"
    if indices is not expected:
        return (
            f"takes its sparse indices as '{expected}' for {a.width}-bit sources, not '{indices}'"
        )
    return _counts_problem(op, b.count)


def _wmma_problem(op: Operation) -> str | None:
    a, b = op["sourceA"].type, op["sourceB"].type
    is_float = op.result.type.element.is_float
    if a.count != b.count:
        return f"needs sources of one length, not '{a}' and '{b}'"
    if a.element.is_float != is_float:
        kind = "float" if is_float else "int"
        return f"needs {kind} sources for its {kind} result"
    if a.element is not b.element and not _is_small_float(a):
        return f"cannot multiply '{a}' by '{b}': only 8-bit floats mix"
    if is_float and op["clamp"]:
        return "can clamp only integers"
    if is_float and (op["unsignedA"] or op["unsignedB"]):
        return "takes unsignedA and unsignedB only for integers"
    return None


def _scaled_wmma_problem(op: Operation) -> str | None:
    m = op["m"]
    a, b, scale_a, scale_b = (op[name].type for name in ("sourceA", "sourceB", "scaleA", "scaleB"))
    if op.result.type.count != m // 2:
        return f"gives {m // 2} elements, not {op.result.type.count}"
    if m == 32 and a.width != 4 and b.width != 4:
        return "has the shape 32x16x128 only for fp4"
    for name, source, count in (("sourceA", a, 4 * m), ("sourceB", b, 64)):
        if source.count != count:
            return f"needs a {name} of length {count} at {m}x16x128, not {source.count}"
    if m == 32 and op["a_first_scale_lane"]:
        return "takes no a_first_scale_lane but 0 at 32x16x128"
    # Only fp4 may have E4M3 scales, and if both sources are fp4 their scales are of one type.
    e4m3 = [s for s, scale in ((a, scale_a), (b, scale_b)) if scale.element.text == "f8E4M3FN"]
    if any(s.width != 4 for s in e4m3) or (len(e4m3) == 1 and a.width == b.width):
        first, second = f"{a.element} by {scale_a.element}", f"{b.element} by {scale_b.element}"
        return f"has no form that scales {first} and {second}"
    return None


def _declare(
    name: str,
    sizes: tuple[tuple[int, ...], tuple[int, ...], tuple[int, ...]],
    operands: str,
    syntax: str,
    props: dict[str, Any],
    **details: Any,
) -> None:
    shape = {letter: Int(among=among) for letter, among in zip("mnk", sizes, strict=True)}
    declare(
        f"amdgpu.{name}",
        f"{operands} -> destD",
        SHAPE + syntax,
        props=shape | props,
        same="destC destD",
        effect="none",
        **details,
    )


_MFMA_SOURCE = (
    "f32|f64|i32|i64|vector<2xf32>|vector(f16, 4|8)|vector(bf16, 2|4|8)|vector(i8, 4|8|16)"
    f"|vector({FP8}, 8)|vector({_SMALL}, 32)"
)
_declare(
    "mfma",
    ((4, 16, 32), (4, 16, 32), (1, 2, 4, 8, 16, 32, 64, 128)),
    f"sourceA: {_MFMA_SOURCE}, sourceB: {_MFMA_SOURCE},"
    " destC: f64|vector(f32|i32, 4|16|32)|vector<4xf64>",
    f"{_PRODUCT} attr-dict blgp = $blgp : {_TYPES}",
    {
        "blocks": Int(I32, 1, (1, 2, 4, 16)),
        "cbsz": Int(I32, 0),
        "abid": Int(I32, 0),
        "blgp": LANE_PATTERNS,
        **dict.fromkeys(("reducePrecision", "negateA", "negateB", "negateC"), Unit()),
    },
    verify=_mfma_problem,
    summary="""CDNA's matrix product, on `blocks` independent M by N by K problems. The shape, the
    types and the chip pick the instruction. `cbsz` and `abid` broadcast one block of A to others,
    `blgp` permutes the lanes of B, `reducePrecision` asks for xf32, and the `negate` flags apply to
    f64. `drylane layout` shows which lane holds which element.""",
)
_declare(
    "sparse_mfma",
    ((16, 32), (16, 32), (16, 32, 64, 128)),
    f"sourceA: vector(f16|bf16, 4|8)|vector(i8|{FP8}, 8|16),"
    f" sourceB: vector(f16|bf16, 8|16)|vector(i8|{FP8}, 16|32),"
    " destC: vector(f32|i32, 4|16), sparseIdx: vector<4xi8>|vector<2xi16>",
    f"{_PRODUCT} sparse($sparseIdx : type($sparseIdx)) attr-dict : {_TYPES}",
    {"cbsz": Int(I32, 0), "abid": Int(I32, 0)},
    verify=_sparse_problem,
    summary="""CDNA's matrix product where A stores two of every four elements along K. `sparseIdx`
    has two bits for the place of each, and if `cbsz` is 0, `abid` picks the part of it to use.""",
)
_SCALE = "f8E8M0FNU|vector<4xf8E8M0FNU>"
_declare(
    "scaled_mfma",
    ((16, 32), (16, 32), (64, 128)),
    f"sourceA: vector({_SMALL}, 32), sourceB: vector({_SMALL}, 32), destC: vector(f32, 4|16),"
    f" scalesA: {_SCALE}, scalesB: {_SCALE}",
    "($scalesA[$scalesIdxA] * $sourceA) * ($scalesB[$scalesIdxB] * $sourceB) + $destC attr-dict"
    " : type($scalesA), type($sourceA), type($scalesB), type($sourceB), type($destC)",
    dict.fromkeys(("scalesIdxA", "scalesIdxB"), Int(among=range(4))),
    summary="""CDNA4's matrix product of 8-, 6- and 4-bit floats in any mix, where the 32 elements
    of a lane share a scale that is a power of two. The index in brackets picks one of four.""",
)
_WMMA_SOURCE = (
    "vector<2xf32>|vector(f16|bf16|i4|si4|ui4, 4|8|16)|vector(i8|si8|ui8, 4|8|16|32)"
    f"|vector({OCP_FP8}, 4|8|32|64)"
)
_declare(
    "wmma",
    ((16,), (16,), (4, 16, 32, 64, 128)),
    f"sourceA: {_WMMA_SOURCE}, sourceB: {_WMMA_SOURCE},"
    " destC: vector(f32|i32, 4|8)|vector(f16|bf16, 4|8|16)",
    f"{_PRODUCT} attr-dict : {_TYPES}",
    {
        "subwordOffset": Int(I32, 0, (0, 1)),
        **dict.fromkeys(("unsignedA", "unsignedB", "clamp"), Unit()),
    },
    verify=_wmma_problem,
    summary="""RDNA's matrix product. The length of each vector depends on the generation and the
    wave size. On RDNA3 a 16-bit result fills every other element, starting at `subwordOffset`.
    Signless integers are signed unless `unsignedA` or `unsignedB` is set, and `clamp` saturates
    the sum.""",
)
_SCALED_WMMA_SOURCE = f"vector({_SMALL}, 64)|vector({FP4}, 128)"
_WMMA_SCALE = "vector(f8E8M0FNU|f8E4M3FN, 4|8)"
_declare(
    "scaled_wmma",
    ((16, 32), (16,), (128,)),
    f"sourceA: {_SCALED_WMMA_SOURCE}, sourceB: {_SCALED_WMMA_SOURCE}, destC: vector(f32, 8|16),"
    f" scaleA: {_WMMA_SCALE}, scaleB: {_WMMA_SCALE}",
    "($scaleA * $sourceA) * ($scaleB * $sourceB) + $destC attr-dict"
    " : type($scaleA), type($sourceA), type($scaleB), type($sourceB), type($destC)",
    dict.fromkeys(("a_first_scale_lane", "b_first_scale_lane"), Int(among=(0, 16))),
    verify=_scaled_wmma_problem,
    summary="""A matrix product of 8-, 6- and 4-bit floats with a scale for every 32 elements along
    K, or for every 16 where a lane has eight scales. `a_first_scale_lane` and `b_first_scale_lane`
    say which half of the wave holds them.""",
)

"""Conversions to and from floats of 8 bits and fewer, which travel packed in registers."""

from drylane.dialects.amdgpu import FP4, FP6, FP8, OCP_FP8
from drylane.ir.core import Operation
from drylane.ir.props import Int
from drylane.ir.spec import declare

_WIDE = "f32|f16|bf16"
_FP8_WORD = f"vector({FP8}, 4)"
_SCALED_WORD = f"vector({OCP_FP8}, 4)|vector({FP4}, 8)"
_INTO = "into {$existing}:{undef}"
_INTO_TYPE = "to type($res) {into type($existing)}?"


def _existing_problem(op: Operation) -> str | None:
    if op["existing"] and op["existing"].type is not op.result.type:
        return f"needs the vector that it packs into to be a '{op.result.type}'"
    return None


def _matrix_problem(op: Operation) -> str | None:
    source = op["source"].type
    block, lane, byte = op["blockSize"], op["firstScaleLane"], op["firstScaleByte"]
    if source.shape != op.result.type.shape:
        return f"needs a result shaped like '{source}'"
    if source.width < 8:
        second = 1 if block == 16 else 2
        if byte not in (0, second):
            return f"takes firstScaleByte 0 or {second} for fp4 and fp6 in blocks of {block}"
    elif block == 16 and (lane, byte) not in ((0, 0), (16, 2)):
        return (
            "takes firstScaleLane and firstScaleByte 0 and 0, or 16 and 2, for fp8 in blocks of 16"
        )
    return None


declare(
    "amdgpu.ext_packed_fp8",
    f"source: {FP8}|vector({FP8}, 1|2|3|4) -> res: f32|vector<2xf32>",
    "attr-dict $source[$index] : type($source) to type($res)",
    props={"index": Int(among=range(4))},
    effect="none",
    summary="""Widens element `index` of up to four 8-bit floats to f32, or pair `index` to two f32.
    The type must be of the chip's own family, FNUZ or OCP.""",
)
declare(
    "amdgpu.packed_trunc_2xfp8",
    f"sourceA: f32, sourceB?: f32, existing?: {_FP8_WORD} -> res: {_FP8_WORD}",
    f"attr-dict $sourceA, {{$sourceB}}:{{undef}} {_INTO}[word $wordIndex]"
    f" : type($sourceA) {_INTO_TYPE}",
    props={"wordIndex": Int(among=range(2))},
    verify=_existing_problem,
    effect="none",
    summary="""Rounds two f32 to 8-bit floats, which become pair `wordIndex` of four. The other pair
    comes from `existing`.""",
)
declare(
    "amdgpu.packed_stoch_round_fp8",
    f"source: f32, stochiasticParam: i32, existing?: {_FP8_WORD} -> res: {_FP8_WORD}",
    f"attr-dict $source + $stochiasticParam {_INTO}[$storeIndex] : type($source) {_INTO_TYPE}",
    props={"storeIndex": Int(among=range(4))},
    verify=_existing_problem,
    effect="none",
    summary="""Rounds an f32 to an 8-bit float, up or down as the given random bits decide. It
    becomes element `storeIndex` of four, and the others come from `existing`.""",
)
declare(
    "amdgpu.scaled_ext_packed",
    f"source: vector({OCP_FP8}, 1|2|3|4)|vector({FP4}, 1|2|3|4|5|6|7|8), scale: f32"
    f" -> res: vector({_WIDE}, 2)",
    "attr-dict $source[$index], $scale : type($source) to type($res)",
    props={"index": Int(among=range(8))},
    effect="none",
    summary="""Widens pair `index` of 8-bit or 4-bit floats, and multiplies it by the power of two
    in the exponent of `scale`.""",
)
declare(
    "amdgpu.packed_scaled_trunc",
    f"source: vector({_WIDE}, 1|2), scale: f32, existing?: {_SCALED_WORD} -> res: {_SCALED_WORD}",
    f"attr-dict $source {_INTO}[$index], $scale : type($source) {_INTO_TYPE}",
    props={"index": Int(among=range(8))},
    verify=_existing_problem,
    effect="none",
    summary="""Divides two floats by the power of two in the exponent of `scale`, and rounds them to
    8-bit or 4-bit floats. They become pair `index`, and the rest comes from `existing`.""",
)
declare(
    "amdgpu.scaled_ext_packed_matrix",
    f"source: vector({FP4}|{OCP_FP8}, 8)|vector({FP6}, 16), scale: vector<4xf8E8M0FNU>"
    f" -> res: vector({_WIDE}, 8|16)",
    "attr-dict $source scale($scale) blockSize($blockSize) firstScaleLane($firstScaleLane)"
    " firstScaleByte($firstScaleByte) : type($source), type($scale) -> type($res)",
    props={
        "blockSize": Int(among=(16, 32)),
        "firstScaleLane": Int(among=(0, 16)),
        "firstScaleByte": Int(among=range(4)),
    },
    verify=_matrix_problem,
    effect="none",
    summary="""Widens and scales a matrix of small floats that is spread over the wave. Lane `i`
    takes its scale from the `scale` of lane `firstScaleLane + i % 16`, starting at byte
    `firstScaleByte`.""",
)

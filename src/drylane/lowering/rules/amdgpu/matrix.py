"""Matrix products. `matrix_choice` picks the instruction, and these rules fill in its operands."""

from __future__ import annotations

from typing import Any

from drylane.dialects.amdgpu.matrix import LANE_PATTERNS, unpacked
from drylane.ir.core import EMPTY, Operation, Value
from drylane.ir.types import F32, I32, vector
from drylane.lowering import bits
from drylane.lowering.builder import Builder
from drylane.lowering.folding import constant_of
from drylane.lowering.rules import lowers
from drylane.lowering.rules.amdgpu.matrix_choice import Choice, product
from drylane.lowering.rules.amdgpu.shared import bounded
from drylane.target.matrix import BLGP_NEGATES, MIXED_FORMATS

_HALF_REGISTER_RESULTS = "wmma-256b-insts"
_WMMA_SCALE_FORMATS = {"f8E8M0FNU": 0, "f8E4M3FN": 2}


def _prepare(
    op: Operation,
    b: Builder,
    kind: str,
    blocks: int = 1,
    scale_block: int = 0,
    reduced: bool = False,
) -> tuple[Choice, list[Value]]:
    """The instruction, and A, B and C in the types that it takes."""
    first, second, addend = op.operands[:3]
    props = op.props
    shape = props["m"], props["n"], props["k"]
    types = unpacked(first.type), unpacked(second.type), addend.type
    choice = product(kind, shape, types, blocks, scale_block, reduced).choose(b)
    operands = [b[first], b[second], b[addend]]
    for i, type in enumerate(choice.types):
        if (value := operands[i]).type is not type:
            fits = value.type.bits == type.bits
            operands[i] = b.bitcast(value, type) if fits else bits.to_integer(b, value, 32)
    return choice, operands


def _mfma(b: Builder, choice: Choice, operands: list[Value]) -> Value:
    """Much of a GEMM is these, and they have no properties, so `b.rocdl` would only cost time."""
    op = Operation(f"rocdl.{choice.op_name}", operands, choice.types[2:], EMPTY, b.loc)
    return b.admit(op).results[0]


def _formats(choice: Choice) -> tuple[int, int]:
    return MIXED_FORMATS.index(choice.row.a), MIXED_FORMATS.index(choice.row.b)


@lowers("amdgpu.mfma")
def mfma(op: Operation, b: Builder) -> Value:
    source = op.operands[0].type
    is_plain = len(op.props) == 3  # only m, n and k, as nearly always
    if source.count == 32:  # only the scaled instructions take so many, and a scale of 0 is none
        if not is_plain and (op["cbsz"] or op["blgp"] != "none"):
            raise op.error("of this shape has no cbsz, abid or blgp: those fields hold its types")
        choice, operands = _prepare(op, b, "mfma", op["blocks"], scale_block=32)
        return _mfma(b, choice, [*operands, *map(b.i32, (*_formats(choice), 0, 0, 0, 0))])
    if is_plain:
        choice, operands = _prepare(op, b, "mfma")
        return _mfma(b, choice, operands + [b.i32(0)] * 3)
    reduced = op["reducePrecision"] and source is vector(2, F32)
    choice, operands = _prepare(op, b, "mfma", op["blocks"], reduced=reduced)
    # The f64 instructions cannot permute B, and take the negations in that field.
    negations = op["negateA"] | op["negateB"] << 1 | op["negateC"] << 2
    if negations:
        b.require(BLGP_NEGATES, "with a negated operand", ["negate it with arith.negf"])
    modifiers = *_broadcast(op), negations or LANE_PATTERNS.cases[op["blgp"]]
    return _mfma(b, choice, [*operands, *map(b.i32, modifiers)])


def _broadcast(op: Operation) -> tuple[int, int]:
    return bounded(op, "cbsz", 8), bounded(op, "abid", 16)


@lowers("amdgpu.sparse_mfma")
def sparse_mfma(op: Operation, b: Builder) -> Value:
    choice, operands = _prepare(op, b, "smfmac")
    places = b.bitcast(b[op["sparseIdx"]], I32)
    return _mfma(b, choice, [*operands, places, *map(b.i32, _broadcast(op))])


@lowers("amdgpu.scaled_mfma")
def scaled_mfma(op: Operation, b: Builder) -> Value:
    choice, operands = _prepare(op, b, "mfma", scale_block=32)
    operands += map(b.i32, _formats(choice))
    byte_a, byte_b = op["scalesIdxA"], op["scalesIdxB"]
    word_a = _scale_word(b, b[op.operands[3]], byte_a)
    word_b = _scale_word(b, b[op.operands[4]], byte_b)
    if constant_of(word_a) == constant_of(word_b) == 0:  # which LLVM takes for no scales
        word_a = b.i32(1 << 8 * (byte_a ^ 1))  # in a byte that is not read
    return _mfma(b, choice, [*operands, b.i32(byte_a), word_a, b.i32(byte_b), word_b])


def _scale_word(b: Builder, scales: Value, byte: int) -> Value:
    """A lone scale goes into the byte that is asked for."""
    word = bits.to_integer(b, scales, 32)
    return word if scales.type.is_vector else b.shl(word, 8 * byte)


def _as_scale(b: Builder, word: Value) -> Value:
    """To LLVM a literal 0 means no scale, where the op means 2^-127."""
    return b.emit("llvm.freeze", (word,), word.type) if constant_of(word) == 0 else word


@lowers("amdgpu.wmma")
def wmma(op: Operation, b: Builder) -> Value:
    choice, operands = _prepare(op, b, "wmma")
    roles = choice.row.operands
    settings: dict[str, Any] = {}
    if op["subwordOffset"]:
        b.require(_HALF_REGISTER_RESULTS, "with subwordOffset", ["leave it out: results are dense"])
        if "opsel" in roles:
            settings["opsel"] = True
    if "clamp" in roles:
        settings["clamp"] = op["clamp"]
        for side in "AB":
            is_unsigned = op[f"unsigned{side}"] or op[f"source{side}"].type.element.text[0] == "u"
            settings[f"sign{side}"] = not is_unsigned
    return b.bitcast(
        b.rocdl(choice.op_name, *operands, to=choice.types[2], **settings), op.result.type
    )


@lowers("amdgpu.scaled_wmma")
def scaled_wmma(op: Operation, b: Builder) -> Value:
    count = op["scaleA"].type.count
    if count != op["scaleB"].type.count:
        raise op.error(f"has {count} scales for A, and needs as many for B")
    choice, operands = _prepare(op, b, "wmma", scale_block=op["k"] // count)
    settings: dict[str, Any] = {}
    if "a_format" in choice.row.operands:
        settings["fmtA"], settings["fmtB"] = _formats(choice)
    for side in "AB":
        scales = op[f"scale{side}"]
        operands.append(_as_scale(b, bits.to_integer(b, b[scales])))
        settings[f"scale{side}Type"] = op[f"{side.lower()}_first_scale_lane"] // 16
        settings[f"fmtScale{side}"] = _WMMA_SCALE_FORMATS[scales.type.element.text]
    return b.rocdl(choice.op_name, *operands, to=choice.types[2], **settings)

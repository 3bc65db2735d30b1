"""Conversions. Most only pass a value on, since reading and writing it convert."""

from __future__ import annotations

from functools import partial

from drylane.simulator.machine.instructions.alu.bits import next_random
from drylane.simulator.machine.instructions.alu.formats import (
    FORMATS,
    INFINITY,
    NAN,
    exponent_field,
    power_of_two,
    raw,
    with_sign,
)
from drylane.simulator.machine.instructions.alu.meanings import Lane
from drylane.simulator.machine.instructions.alu.translating import instruction
from drylane.simulator.machine.jit.values import (
    F16,
    F32,
    F64,
    I32,
    U32,
    Float,
    Int,
    Number,
    maximum,
    minimum,
    select,
)

_WIDE, _BYTE, _SMALL = "{f32,f16,bf16}", "{fp8,bf8}", "{fp8,bf8,fp6,bf6,fp4}"
_SCALE_NOTE = "v_cvt_scale picked its scales by the manual's tables, from which MLIR 22 differs"
_nearest = partial(instruction, rounds=False)
_stochastic = partial(
    _nearest, note="stochastic rounding follows the manual's outline; bits may differ"
)


@instruction("{s,v}_cvt_{f32,f64}_{i32,u32} {s,v}_cvt_{i32,u32}_{f32,f64} {s,v}_cvt_f16_f32")
@instruction("{s,v}_cvt_f32_f16 v_cvt_f32_{f64,bf16} v_cvt_f64_f32 v_cvt_{f16,f32}_{fp8,bf8}")
@instruction("v_cvt_f16_{i16,u16} v_cvt_{i16,u16}_f16")
def convert(x: Number) -> Number:
    return x


@instruction("s_cvt_hi_f32_f16")
def convert_high_half(halves: list[Float]) -> Float:
    return halves[1]


@instruction("v_cvt_f32_ubyte0", place=0)
@instruction("v_cvt_f32_ubyte1", place=1)
@instruction("v_cvt_f32_ubyte2", place=2)
@instruction("v_cvt_f32_ubyte3", place=3)
def convert_byte(word: U32, *, place: int) -> F32:
    return word.field(8 * place, 8).view(I32).to(F32)


@instruction("v_cvt_flr_i32_f32", offset=0)
@instruction("v_cvt_rpi_i32_f32", offset=0.5)
def floor_to_integer(x: F32, *, offset: float) -> Number:
    return (x.to(F64) + offset).intrinsic("floor")


@instruction("v_cvt_off_f32_i4")
def sixteenths(count: Int) -> Float:
    return count.to(F32) / 16


@_nearest("v_cvt_pk_{f16,bf16,fp8,bf8,i16,u16}_f32 v_cvt_pk_i16_i32 v_cvt_pk_u16_u32")
@_nearest("v_pack_b32_f16", types="f16", widens=False)
def pack(a: Number, b: Number) -> list[Number]:
    return [a, b]


@_nearest(f"v_cvt_pk_{{f32,f16}}_{_BYTE} v_cvt_pk_{_BYTE}_f16")
@instruction("v_sat_pk_u8_i16 v_sat_pk4_i4_i8 v_sat_pk4_u4_u8")
def convert_each(elements: list[Number]) -> list[Number]:
    return elements


@instruction("v_ashr_pk_{i8,u8}_i32")
def shift_and_pack(a: I32, b: I32, count: U32) -> list[Int]:
    return [a >> count, b >> count]


@_nearest("v_cvt_pkrtz_f16_f32 s_cvt_pk_rtz_f16_f32")
def pack_toward_zero(a: F32, b: F32) -> list[Float]:
    def truncated(x: F32) -> Float:
        near = raw(x.to(F16))
        return (near - (abs(x.to(F16).to(F32)) > abs(x)).to(type(near))).view(F16)

    return [truncated(a), truncated(b)]


@instruction("v_cvt_norm_{i16,u16}_f16")
def normalized(x: Float, *, result: str) -> Number:
    is_signed = result == "i16"
    inside = select(x > 1, 1, select(x < -1, -1, x)).to(F64)
    return (inside * (32767 if is_signed else 65535)).intrinsic("roundeven")


@instruction("v_cvt_pknorm_{i16,u16}_{f16,f32}")
def pack_normalized(a: Float, b: Float, *, result: str) -> list[Number]:
    return [normalized(each, result=result) for each in (a, b)]


@instruction("v_cvt_pk{,accum}_u8_f32")
def insert_byte(x: F32, place: U32, old: U32) -> U32:
    byte = minimum(x.intrinsic("roundeven").to(U32), 255)
    return old & ~(U32(255) << 8 * place) | byte << 8 * place


def _factor(scale: F32) -> F64:
    """Only the exponent of a scale counts."""
    exponent = exponent_field(scale).view(I32)
    return select(exponent == 255, NAN, power_of_two(exponent - 127))


@_nearest(f"v_cvt_scalef32_{{f32,f16}}_{_BYTE}")
def scale_up(x: Float, scale: F32) -> Float:
    return x.to(F64) * _factor(scale)


@_nearest(f"v_cvt_scalef32_pk{{,32}}_{_WIDE}_{_SMALL}")
def scale_each_up(elements: list[Float], scale: F32) -> list[Float]:
    factor = _factor(scale)
    return [each.to(F64) * factor for each in elements]


@_nearest(f"v_cvt_scale_pk{{8,16}}_{_WIDE}_{_SMALL}", note=_SCALE_NOTE)
def scale_block_up(
    elements: list[Float], scales: U32, lane: Lane, *, scale_sel: int, source: str
) -> list[Float]:
    """`scale_sel` picks a byte of the scales, which for fp4 and fp6 differs between the rows."""
    row, high, last = lane >> 4 & 1, scale_sel >> 1 & 1, scale_sel >> 2 & 1
    if FORMATS[source].bits == 8:
        byte = U32(2 * high + last)
    else:
        byte = 2 * row + high if last else row + 2 * high
    return scale_each_up(elements, (scales >> 8 * byte << 23).view(F32))


@_nearest(f"v_cvt_scalef32_pk{{8,16,32}}_{_SMALL}_{_WIDE} v_cvt_scalef32_pk_{_SMALL}_{{f16,bf16}}")
def scale_each_down(elements: list[Float], scale: F32) -> list[Float]:
    factor = 1 / _factor(scale)
    return [each.to(F64) * factor for each in elements]


@_nearest(f"v_cvt_scalef32_pk_{_SMALL}_f32")
def scale_two_down(a: Float, b: Float, scale: F32) -> list[Float]:
    return scale_each_down([a, b], scale)


@_nearest("v_cvt_scalef32_2xpk16_{fp6,bf6}_f32")
def interleave_and_scale_down(a: list[Float], b: list[Float], scale: F32) -> list[Float]:
    return scale_each_down([each for pair in zip(a, b, strict=True) for each in pair], scale)


@_stochastic(f"v_cvt_sr_{{f16,bf16}}_f32 v_cvt_sr_{_BYTE}_{{f32,f16}}")
def round_randomly(x: Float, seed: U32, *, result: str) -> Float:
    """The top of the seed is added to the bits of an f32 that the result lacks."""
    format, wide = FORMATS[result], x.to(F64)
    dropped = 23 - format.fraction_bits
    exponent = maximum(exponent_field(wide).to(I32) - 1023, 1 - format.bias) - format.fraction_bits
    noise = (seed >> 32 - dropped).view(I32).to(F64) * 2.0**-dropped
    steps = (abs(wide) * power_of_two(-exponent) + noise).intrinsic("floor")
    return select(abs(wide) < INFINITY, with_sign(steps * power_of_two(exponent), wide), wide)


def _round_each_randomly(elements: list[Float], seed: U32, result: str) -> list[Float]:
    rounded = []
    for each in elements:
        rounded.append(round_randomly(each, seed, result=result))
        seed = next_random(seed)
    return rounded


@_stochastic("v_cvt_sr_pk_{f16,bf16}_f32")
def pack_randomly(a: Float, b: Float, seed: U32, *, result: str) -> list[Float]:
    return _round_each_randomly([a, b], seed, result)


@_stochastic(f"v_cvt_scalef32_sr_{_BYTE}_{_WIDE}")
def scale_down_randomly(x: Float, seed: U32, scale: F32, *, result: str) -> Float:
    return round_randomly(x.to(F64) / _factor(scale), seed, result=result)


@_stochastic(f"v_cvt_scalef32_sr_pk{{,8,16,32}}_{_SMALL}_{_WIDE}")
def scale_each_down_randomly(
    elements: list[Float], seed: U32, scale: F32, *, result: str
) -> list[Float]:
    return _round_each_randomly(scale_each_down(elements, scale), seed, result)

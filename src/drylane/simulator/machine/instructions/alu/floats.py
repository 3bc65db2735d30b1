"""Float arithmetic. Narrow formats are computed in a wider one, in a way that rounds only once."""

from __future__ import annotations

from drylane.simulator.machine.instructions.alu.formats import (
    FORMATS,
    INFINITY,
    between,
    decoded,
    encoded,
    exponent_field,
    flushed,
    format_of,
    power_of_two,
    raw,
)
from drylane.simulator.machine.instructions.alu.translating import instruction
from drylane.simulator.machine.jit.values import F32, F64, I16, I32, Float, Int, select
from drylane.simulator.machine.modes import KEEPS_INPUT_SUBNORMALS, KEEPS_OUTPUT_SUBNORMALS

_ALL = "{f16,f32,f64}"
_LARGEST_F32 = (2 - 2.0**-23) * 2.0**127
_DOT_FLUSHES = "gfx90a-insts"
_DOT = {"rounds": False, "note": "a float dot product was rounded once; the chip's bits may differ"}
_BOTH = KEEPS_INPUT_SUBNORMALS | KEEPS_OUTPUT_SUBNORMALS


@instruction(f"v_add_{_ALL} s_add_{{f16,f32}} v_pk_add_{{f16,bf16,f32}}")
def add(a: Float, b: Float) -> Float:
    return a + b


@instruction("{s,v}_sub_{f16,f32}")
def subtract(a: Float, b: Float) -> Float:
    return a - b


@instruction("v_subrev_{f16,f32}")
def subtract_reversed(a: Float, b: Float) -> Float:
    return b - a


@instruction(f"v_mul_{_ALL} s_mul_{{f16,f32}} v_pk_mul_{{f16,f32}}")
def multiply(a: Float, b: Float) -> Float:
    return a * b


@instruction("v_pk_mul_bf16")
def multiply_exactly(a: Float, b: Float) -> Float:
    return a.to(F64) * b.to(F64)


@instruction("v_mul_legacy_f32")
def multiply_with_absorbing_zero(a: Float, b: Float) -> Float:
    return select((a == 0) | (b == 0), 0, a * b)


@instruction("v_mullit_f32")
def multiply_for_lighting(a: Float, b: Float, c: Float) -> Float:
    return select((b > -_LARGEST_F32) & (c > 0), multiply_with_absorbing_zero(a, b), -_LARGEST_F32)


@instruction("v_fma{,c,ak,mk}_{f32,f64} s_fma{c,ak,mk}_f32 v_pk_fma_f32 ")
@instruction("v_fma_mix_f32", mixes="f16")
@instruction("v_fma_mix_f32_bf16", mixes="bf16", types="f32")
def fused(a: Float, b: Float, c: Float) -> Float:
    return a.intrinsic("fma", b, c)


def _sum_to_odd(a: Float, b: Float) -> Float:
    """A sum that rounds to any narrower format as the exact one would."""
    total = a + b
    from_b = total - a
    error = (a - (total - from_b)) + (b - from_b)
    bits = raw(total)
    toward_zero = bits - ((bits ^ raw(error)) >> bits.bits - 1)
    return select(abs(error) > 0, (toward_zero | 1).view(type(a)), total)


@instruction("v_fma{,c,ak,mk}_f16 s_fmac_f16 v_pk_fma{,c}_f16")
def fused_narrow(a: Float, b: Float, c: Float, *, rounding: int) -> Float:
    """The product is exact. To round twice in one direction does no harm."""
    return a * b + c if rounding else _sum_to_odd(a * b, c)


@instruction("v_pk_fma_bf16")
@instruction("v_fma_mix{lo,hi}_f16", mixes="f16", types="f16 f32")
@instruction("v_fma_mix{lo,hi}_bf16", mixes="bf16", types="bf16 f32")
def fused_and_narrowed(a: Float, b: Float, c: Float, *, rounding: int) -> Float:
    return fused_narrow(a.to(F64), b.to(F64), c.to(F64), rounding=rounding)


@instruction("v_fma{,c}_legacy_f32", flushes="")
def fused_with_absorbing_zero(a: Float, b: Float, c: Float) -> Float:
    return select((a == 0) | (b == 0), c, fused(a, b, c))


@instruction("v_{mad,mac,madak,madmk}_{f16,f32}", flushes="")
@instruction("v_mad_mix_f32", mixes="f16", flushes="")
@instruction("v_mad_mix{lo,hi}_f16", mixes="f16", types="f16 f32", flushes="", result="f32")
def multiply_then_add(a: Float, b: Float, c: Float, *, result: str) -> Float:
    format = FORMATS[result]
    return decoded(flushed(encoded(a * b, format), format), format).to(F32) + c.to(F32)


@instruction("v_{mad,mac}_legacy_f32", flushes="")
def multiply_then_add_with_absorbing_zero(a: Float, b: Float, c: Float) -> Float:
    return select((a == 0) | (b == 0), c + 0, multiply_then_add(a, b, c, result="f32"))


@instruction("v_dot2{,c}_f32_{f16,bf16}", flushes=_DOT_FLUSHES, **_DOT)
@instruction("v_dot4_f32_fp8_fp8", types="f32 fp8 fp8 f32", **_DOT)
@instruction("v_dot4_f32_fp8_bf8", types="f32 fp8 bf8 f32", **_DOT)
@instruction("v_dot4_f32_bf8_fp8", types="f32 bf8 fp8 f32", **_DOT)
@instruction("v_dot4_f32_bf8_bf8", types="f32 bf8 bf8 f32", **_DOT)
def dot(a: list[Float], b: list[Float], addend: F32) -> Float:
    return sum((x.to(F64) * y.to(F64) for x, y in zip(a, b, strict=True)), addend.to(F64))


@instruction("v_dot2_f16_f16", keeps=_BOTH, **_DOT)
@instruction("v_dot2_bf16_bf16", flushes="", **_DOT)
def narrow_dot(a: list[Float], b: list[Float], addend: Float) -> Float:
    return dot(a, b, addend.view(F32))


@instruction(f"v_floor_{_ALL} s_floor_{{f16,f32}}", how="floor")
@instruction(f"v_ceil_{_ALL} s_ceil_{{f16,f32}}", how="ceil")
@instruction(f"v_trunc_{_ALL} s_trunc_{{f16,f32}}", how="trunc")
@instruction(f"v_rndne_{_ALL} s_rndne_{{f16,f32}}", how="roundeven")
def whole(x: Float, *, how: str) -> Float:
    return x.intrinsic(how)


@instruction(f"v_fract_{_ALL}")
def fraction(x: Float, *, result: str) -> Float:
    part, below_one = x - x.intrinsic("floor"), 1 - 2.0 ** (-1 - FORMATS[result].fraction_bits)
    return select(part > below_one, below_one, part)


def split(x: Float) -> tuple[Float, Int]:
    """As C's frexp, with an exponent of 0 for what is not finite."""
    format = format_of(x)
    is_subnormal, is_ordinary = exponent_field(x) == 0, (abs(x) < INFINITY) & (x != 0)
    normal = x * select(is_subnormal, x.of(2.0**64), 1)
    kept = raw(normal) & (format.sign | (1 << x.fraction_bits) - 1)
    mantissa = (kept | format.bias - 1 << x.fraction_bits).view(type(x))
    exponent = exponent_field(normal).to(I32) - (format.bias - 1) - 64 * is_subnormal.to(I32)
    return select(is_ordinary, mantissa, x), select(is_ordinary, exponent, 0)


@instruction(f"v_frexp_mant_{_ALL}")
def mantissa_of(x: Float) -> Float:
    return split(x)[0]


@instruction("v_frexp_exp_i16_f16 v_frexp_exp_i32_{f32,f64}")
def exponent_of(x: Float) -> Int:
    return split(x)[1]


@instruction("v_ldexp_{f32,f64}")
def scaled(x: Float, exponent: I32) -> Float:
    if x.bits < 64:
        return x.to(F64) * power_of_two(between(exponent, -400, 400))
    mantissa, own = split(x)
    total = between(own + between(exponent, -4096, 4096), -1100, 1100)
    return mantissa * power_of_two(total >> 1) * power_of_two(total - (total >> 1))


@instruction("v_ldexp_f16")
def scaled_narrow(x: Float, exponent: I16) -> Float:
    return scaled(x, exponent.to(I32))


@instruction("v_cubeid_f32", part=0, flushes="")
@instruction("v_cubesc_f32", part=1, flushes="")
@instruction("v_cubetc_f32", part=2, flushes="")
@instruction("v_cubema_f32", part=3, flushes="")
def on_cube(x: Float, y: Float, z: Float, *, part: int) -> Float:
    """Where a direction meets a cube: the face, its two coordinates, and twice the major axis."""

    def on_axis(axis: Float, ahead: tuple[Float, ...], behind: tuple[Float, ...]) -> Float:
        return 2 * axis if part == 3 else select(axis < 0, behind[part], ahead[part])

    on_x = on_axis(x, (F32(0), -z, -y), (F32(1), z, -y))
    on_y = on_axis(y, (F32(2), x, z), (F32(3), x, -z))
    on_z = on_axis(z, (F32(4), x, -y), (F32(5), -x, -y))
    return select(
        (abs(z) >= abs(x)) & (abs(z) >= abs(y)), on_z, select(abs(y) >= abs(x), on_y, on_x)
    )

"""Integer arithmetic."""

from __future__ import annotations

from drylane.simulator.machine.instructions.alu.formats import sign_extended
from drylane.simulator.machine.instructions.alu.meanings import Addend
from drylane.simulator.machine.instructions.alu.translating import instruction
from drylane.simulator.machine.jit.values import (
    I32,
    I64,
    U16,
    U32,
    U64,
    Bool,
    Int,
    maximum,
    minimum,
    select,
)

_ALL = "{i16,u16,i32,u32}"


@instruction(f"v_add_{_ALL} v_add_nc_u16 v_pk_add_{{i16,u16}}", saturates=True)
def add(a: Int, b: Int) -> Int:
    return a + b


@instruction(f"v_sub_{_ALL} v_sub_nc_u16 v_pk_sub_{{i16,u16}}", saturates=True)
def subtract(a: Int, b: Int) -> Int:
    return a - b


@instruction("v_subrev_{u16,u32}", saturates=True)
def subtract_reversed(a: Int, b: Int) -> Int:
    return b - a


@instruction("{s,v}_add_u64 s_add_u32 v_add_co_u32")
def add_to_carry(a: Int, b: Int, *, clamp: int) -> tuple[Int, Bool]:
    return add_with_carry(a, b, Bool(False), clamp=clamp)


@instruction("{s,v}_addc_u32")
def add_with_carry(a: Int, b: Int, carry: Bool, *, clamp: int) -> tuple[Int, Bool]:
    partial = a + b
    total = partial + carry.to(type(a))
    carries = (partial < a) | (total < partial)
    return select(carries, -1, total) if clamp else total, carries


@instruction("{s,v}_sub_u64 s_sub_u32 v_sub_co_u32")
def subtract_to_borrow(a: Int, b: Int, *, clamp: int) -> tuple[Int, Bool]:
    return subtract_with_borrow(a, b, Bool(False), clamp=clamp)


@instruction("v_subrev_co_u32")
def subtract_reversed_to_borrow(a: Int, b: Int, *, clamp: int) -> tuple[Int, Bool]:
    return subtract_to_borrow(b, a, clamp=clamp)


@instruction("{s,v}_subb_u32")
def subtract_with_borrow(a: Int, b: Int, borrow: Bool, *, clamp: int) -> tuple[Int, Bool]:
    difference, borrows = a - b - borrow.to(type(a)), (a < b) | (a == b) & borrow
    return select(borrows, 0, difference) if clamp else difference, borrows


@instruction("v_subbrev_u32")
def subtract_reversed_with_borrow(a: Int, b: Int, borrow: Bool, *, clamp: int) -> tuple[Int, Bool]:
    return subtract_with_borrow(b, a, borrow, clamp=clamp)


@instruction("s_add_i32 s_addk_i32")
def add_to_overflow(a: Int, b: Int) -> tuple[Int, Bool]:
    total = a + b
    return total, (total ^ a) & (total ^ b) < 0


@instruction("s_sub_i32")
def subtract_to_overflow(a: I32, b: I32) -> tuple[I32, Bool]:
    difference = a - b
    return difference, (a ^ b) & (difference ^ a) < 0


@instruction("s_abs_i32")
def magnitude(a: I32) -> I32:
    return abs(a)


@instruction("s_absdiff_i32")
def distance(a: I32, b: I32) -> I32:
    return abs(a - b)


@instruction("v_add3_u32")
def add_three(a: U32, b: U32, c: U32) -> U32:
    return a + b + c


@instruction("v_xad_u32")
def xor_and_add(a: U32, b: U32, addend: U32) -> U32:
    return (a ^ b) + addend


@instruction("v_lshl_add_u32")
def shift_and_add(value: U32, shift: U32, addend: U32) -> U32:
    return (value << shift) + addend


@instruction("v_lshl_add_u64")
def shift_and_add_wide(value: U64, shift: U32, addend: U64) -> U64:
    return (value << (shift & 7)) + addend


@instruction("v_add_lshl_u32")
def add_and_shift(a: U32, b: U32, shift: U32) -> U32:
    return a + b << shift


@instruction("s_lshl1_add_u32", shift=1)
@instruction("s_lshl2_add_u32", shift=2)
@instruction("s_lshl3_add_u32", shift=3)
@instruction("s_lshl4_add_u32", shift=4)
def scale_and_add(value: U32, addend: U32, *, shift: int) -> tuple[U32, Bool]:
    total = (value.to(U64) << shift) + addend.to(U64)
    return total.to(U32), total >> 32 != 0


@instruction("s_mul{,k}_i32 {s,v}_mul_u64 v_mul_lo_{u16,u32,i32} v_pk_mul_lo_u16")
@instruction("v_mul_i32_i24 v_mul_u32_u24", saturates=True)
def multiply(a: Int, b: Int) -> Int:
    return a * b


@instruction("{s,v}_mul_hi_{i32,u32} v_mul_hi_i32_i24 v_mul_hi_u32_u24")
def multiply_high(a: Int, b: Int) -> Int:
    return (a.to(I64) * b.to(I64) >> 32).to(U32)


@instruction("v_mad_u32")
@instruction("v_{,pk_}mad_{i16,u16} v_mad_i32_{i16,i24} v_mad_u32_{u16,u24}", saturates=True)
def multiply_and_add(a: Int, b: Int, addend: Addend) -> Int:
    return a.to(type(addend)) * b.to(type(addend)) + addend


@instruction("v_mad_{,nc_}u64_u32 v_mad_{,nc_}i64_i32")
def multiply_and_add_wide(a: Int, b: Int, addend: Addend, *, clamp: int) -> tuple[Int, Bool]:
    """The flag is bit 64 of the sum, which for signed numbers is its true sign."""
    product = a.to(type(addend)) * b.to(type(addend))
    if not addend.signed:
        return add_to_carry(product, addend, clamp=clamp)
    total, overflows = add_to_overflow(product, addend)
    return product.intrinsic("sadd.sat", addend) if clamp else total, (total < 0) ^ overflows


@instruction(f"v_min_{_ALL} v_min_{{i64,u64}} v_pk_min_{{i16,u16}}")
def least(a: Int, b: Int) -> Int:
    return minimum(a, b)


@instruction(f"v_max_{_ALL} v_max_{{i64,u64}} v_pk_max_{{i16,u16}}")
def greatest(a: Int, b: Int) -> Int:
    return maximum(a, b)


@instruction("s_min_{i32,u32}")
def least_and_which(a: Int, b: Int) -> tuple[Int, Bool]:
    return minimum(a, b), a < b


@instruction("s_max_{i32,u32}")
def greatest_and_which(a: Int, b: Int) -> tuple[Int, Bool]:
    return maximum(a, b), a >= b


_PICKS = {"min": least, "max": greatest}


@instruction(f"v_min3_{_ALL} v_pk_min3_{{i16,u16}}", first="min", then="min")
@instruction(f"v_max3_{_ALL} v_pk_max3_{{i16,u16}}", first="max", then="max")
@instruction("v_minmax_{i32,u32}", first="min", then="max")
@instruction("v_maxmin_{i32,u32}", first="max", then="min")
def pick_twice(a: Int, b: Int, c: Int, *, first: str, then: str) -> Int:
    return _PICKS[then](_PICKS[first](a, b), c)


@instruction(f"v_med3_{_ALL}")
def median(a: Int, b: Int, c: Int) -> Int:
    return maximum(minimum(a, b), minimum(maximum(a, b), c))


@instruction("v_add_min_{i32,u32} v_pk_add_min_{i16,u16}", then="min")
@instruction("v_add_max_{i32,u32} v_pk_add_max_{i16,u16}", then="max")
def add_and_pick(a: Int, b: Int, c: Int, *, then: str, clamp: int) -> Int:
    total = a.intrinsic("sadd.sat" if a.signed else "uadd.sat", b) if clamp else a + b
    return _PICKS[then](total, c)


def _difference(a: Int, b: Int) -> Int:
    return maximum(a, b) - minimum(a, b)


@instruction("v_sad_u32 v_sad_u16 v_sad_u8", shift=0, masks=False, saturates=True)
@instruction("v_sad_hi_u8", shift=16, masks=False, saturates=True)
@instruction("v_msad_u8", shift=0, masks=True, saturates=True)
def sum_of_differences(a: list[Int], b: list[Int], total: U32, *, shift: int, masks: bool) -> U32:
    """One that `masks` leaves out the elements where `b` is 0."""
    for x, y in zip(a, b, strict=True):
        term = select(y == 0, 0, _difference(x, y)) if masks else _difference(x, y)
        total += term.to(type(total)) << shift
    return total


def _sliding_sums(
    window: U64, pattern: U32, totals: list[Int], masks: bool, clamp: int
) -> list[Int]:
    data: list[Int] = [window.field(8 * n, 8).to(U32) for n in range(7)]
    wanted: list[Int] = [pattern.field(8 * n, 8) for n in range(4)]
    sums = [
        sum_of_differences(data[n : n + 4], wanted, U32(0), shift=0, masks=masks) for n in range(4)
    ]
    return [
        total.intrinsic("uadd.sat", each.to(type(total))) if clamp else total + each.to(type(total))
        for total, each in zip(totals, sums, strict=True)
    ]


@instruction("v_qsad_pk_u16_u8", masks=False)
@instruction("v_mqsad_pk_u16_u8", masks=True)
def sliding_sums(window: U64, pattern: U32, totals: U64, *, masks: bool, clamp: int) -> U64:
    parts: list[Int] = [(totals >> 16 * n).to(U16) for n in range(4)]
    sums = _sliding_sums(window, pattern, parts, masks, clamp)
    return sum((each.to(U64) << 16 * n for n, each in enumerate(sums)), U64(0))


@instruction("v_mqsad_u32_u8")
def wide_sliding_sums(window: U64, pattern: U32, totals: list[Addend], *, clamp: int) -> list[Int]:
    return _sliding_sums(window, pattern, totals, True, clamp)


@instruction("v_lerp_u8")
def average_bytes(a: list[Int], b: list[Int], up: list[Int]) -> U32:
    means = [(x + y + (z & 1) >> 1).view(U32) for x, y, z in zip(a, b, up, strict=True)]
    return sum((mean << 8 * n for n, mean in enumerate(means)), U32(0))


@instruction("v_dot2{,c}_i32_i16 v_dot4{,c}_i32_i8 v_dot8{,c}_i32_i4", saturates=True)
@instruction("v_dot2_u32_u16 v_dot4_u32_u8 v_dot8_u32_u4", saturates=True)
def dot(a: list[Int], b: list[Int], total: Addend) -> Int:
    for x, y in zip(a, b, strict=True):
        total += x.to(type(total)) * y.to(type(total))
    return total


@instruction("v_dot4_i32_iu8", types="i32 u8", saturates=True)
@instruction("v_dot8_i32_iu4", types="i32 u4", saturates=True)
def dot_of_either_sign(a: list[Int], b: list[Int], total: Addend, *, neg_lo: int) -> Int:
    """`neg_lo` says which sources are signed."""
    a, b = (
        [sign_extended(x, 32 // len(each)) for x in each] if neg_lo >> n & 1 else each
        for n, each in enumerate((a, b))
    )
    return dot(a, b, total)

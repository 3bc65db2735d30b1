"""Moves, choices, logic, shifts and bit fields."""

from __future__ import annotations

from collections.abc import Callable
from itertools import pairwise

from drylane.simulator.machine.instructions.alu.formats import FORMATS
from drylane.simulator.machine.instructions.alu.meanings import Lane
from drylane.simulator.machine.instructions.alu.translating import instruction
from drylane.simulator.machine.jit.values import (
    I32,
    U16,
    U32,
    U64,
    Bool,
    Int,
    maximum,
    minimum,
    select,
)
from drylane.simulator.machine.plan import Plan, translates

LOGIC: dict[str, Callable[[Int, Int], Int]] = {
    "and": lambda a, b: a & b,
    "or": lambda a, b: a | b,
    "xor": lambda a, b: a ^ b,
    "nand": lambda a, b: ~(a & b),
    "nor": lambda a, b: ~(a | b),
    "xnor": lambda a, b: ~(a ^ b),
    "andn1": lambda a, b: ~a & b,
    "andn2": lambda a, b: a & ~b,
    "orn1": lambda a, b: ~a | b,
    "orn2": lambda a, b: a | ~b,
}
_FEEDBACK = 197


@translates("v_nop v_pipeflush v_clrexcp")
def no_effect(plan: Plan) -> None:
    """Exceptions are not modelled, so there are none to clear."""


@instruction("{s,v}_mov_{b32,b64} v_mov_b16 s_movk_i32 v_accvgpr_{read,write,mov}_b32")
@instruction("v_movrels_b32", indexes=(("src0", 0, 32),))
@instruction("v_movreld_b32", indexes=(("vdst", 0, 32),))
@instruction("v_movrelsd_b32", indexes=(("src0", 0, 32), ("vdst", 0, 32)))
@instruction("v_movrelsd_2_b32", indexes=(("src0", 0, 10), ("vdst", 16, 10)))
def move(value: Int) -> Int:
    return value


@instruction("s_sext_i32_{i8,i16} v_cvt_i32_i16 v_cvt_u32_u16")
def extend(value: Int) -> Int:
    return value.to(I32)


@instruction("s_cselect_{b32,b64} s_cmov_{b32,b64} s_cmovk_i32")
def choose_first(a: Int, b: Int, condition: Bool) -> Int:
    return select(condition, a, b)


@instruction("v_cndmask_{b16,b32}")
def choose_second(a: Int, b: Int, condition: Bool) -> Int:
    return select(condition, b, a)


def logic(a: Int, b: Int, *, operation: str) -> Int:
    return LOGIC[operation](a, b)


for _name in ("and", "or", "xor", "nand", "nor", "xnor", "andn2", "orn2"):
    instruction(f"s_{_name}_{{b32,b64}} v_{_name}_{{b16,b32}}", operation=_name)(logic)


@instruction("s_not_{b32,b64} v_not_{b16,b32}")
def invert(value: Int) -> Int:
    return ~value


@instruction("v_and_or_b32", first="and", then="or")
@instruction("v_or3_b32", first="or", then="or")
@instruction("v_xor3_b32", first="xor", then="xor")
def logic_twice(a: Int, b: Int, c: Int, *, first: str, then: str) -> Int:
    return LOGIC[then](LOGIC[first](a, b), c)


@instruction("v_bfi_b32")
def blend(mask: Int, ones: Int, zeros: Int) -> Int:
    return mask & ones | ~mask & zeros


@instruction("v_bitop3_{b16,b32}")
def truth_table(a: Int, b: Int, c: Int, *, bitop3: int) -> Int:
    rows = [a.of(-(bitop3 >> n & 1)) for n in range(8)]
    for each in (c, b, a):
        rows = [blend(each, one, zero) for zero, one in zip(rows[::2], rows[1::2], strict=True)]
    return rows[0]


@instruction("v_bitop2_b32")
def truth_table_of_two(a: Int, b: Int, *, bitop3: int) -> Int:
    return truth_table(a, b, a.of(0), bitop3=bitop3)


@instruction("s_lshl_{b32,b64}")
def shift_left(value: Int, count: U32) -> Int:
    return value << count


@instruction("s_lshr_{b32,b64} s_ashr_{i32,i64}")
def shift_right(value: Int, count: U32) -> Int:
    return value >> count


@instruction("v_lshlrev_{b16,b32} v_pk_lshlrev_b16")
@instruction("v_lshlrev_b64", types="b64 b32 b64")
def shift_left_reversed(count: Int, value: Int) -> Int:
    return value << count


@instruction("v_lshrrev_{b16,b32} v_ashrrev_{i16,i32} v_pk_lshrrev_b16 v_pk_ashrrev_i16")
@instruction("v_lshrrev_b64", types="b64 b32 b64")
@instruction("v_ashrrev_i64", types="i64 b32 i64")
def shift_right_reversed(count: Int, value: Int) -> Int:
    return value >> count


@instruction("v_lshl_or_b32")
def shift_and_or(value: U32, count: U32, other: U32) -> U32:
    return value << count | other


@instruction("v_alignbit_b32", unit=1)
@instruction("v_alignbyte_b32", unit=8)
def align(high: U32, low: U32, count: U16, *, unit: int) -> U32:
    return high.intrinsic("fshr", low, count.to(U32) * unit)


@instruction("v_bfe_{i32,u32}")
def extract(value: Int, offset: U32, width: U32) -> Int:
    return _field(value, offset, width & 31)


@instruction("s_bfe_{i32,u32,i64,u64}")
def extract_described(value: Int, place: U32) -> Int:
    return _field(value, place, minimum(place.field(16, 7), value.bits))


def _field(value: Int, offset: U32, width: U32) -> Int:
    spare = value.bits - width
    return select(width == 0, 0, value >> offset << spare >> spare)


@instruction("{s,v}_bfm_b32", bits=32)
@instruction("s_bfm_b64", bits=64)
def mask_of_field(width: U32, offset: U32, *, bits: int) -> Int:
    one = U64(1) if bits == 64 else U32(1)
    return (one << width) - 1 << offset


@instruction("s_bitset0_{b32,b64}", to=0)
@instruction("s_bitset1_{b32,b64}", to=1)
def set_bit(place: U32, old: Int, *, to: int) -> Int:
    bit = old.of(1) << place
    return old | bit if to else old & ~bit


@instruction("s_brev_{b32,b64} v_bfrev_b32")
def reverse(value: Int) -> Int:
    return value.intrinsic("bitreverse")


@instruction("s_bcnt0_i32_{b32,b64}", of=0)
@instruction("s_bcnt1_i32_{b32,b64}", of=1)
def count_bits(value: Int, *, of: int) -> Int:
    return (value if of else ~value).count_ones().to(I32)


@instruction("v_bcnt_u32_b32")
def count_and_add(value: U32, addend: U32) -> U32:
    return value.count_ones() + addend


@instruction("v_mbcnt_lo_u32_b32", first=0)
@instruction("v_mbcnt_hi_u32_b32", first=32)
def count_lower_lanes(mask: U32, addend: U32, lane: Lane, *, first: int) -> U32:
    below = maximum(lane, first) - first
    return select(below >= 32, mask, mask & (U32(1) << below) - 1).count_ones() + addend


@instruction("s_ff0_i32_{b32,b64}", of=0)
@instruction("s_ff1_i32_{b32,b64} v_ffbl_b32", of=1)
def find_lowest(value: Int, *, of: int) -> Int:
    bits = value if of else ~value
    return select(bits == 0, -1, bits.trailing_zeros().to(I32))


@instruction("s_flbit_i32 s_flbit_i32_{b32,b64,i64} v_ffbh_{u32,i32}")
def find_highest(value: Int) -> Int:
    """From the top, the first bit that is 1, or in a signed number the first unlike the sign."""
    bits = value ^ value >> value.bits - 1 if value.signed else value
    return select(bits == 0, -1, bits.leading_zeros().to(I32))


def _any_in_quads(mask: Int) -> Int:
    return (mask | mask >> 1 | mask >> 2 | mask >> 3) & 0x1111111111111111


@instruction("s_wqm_{b32,b64}")
def whole_quads(mask: Int) -> Int:
    return _any_in_quads(mask) * 15


@instruction("s_quadmask_{b32,b64}")
def bit_for_each_quad(mask: Int) -> Int:
    quads = _any_in_quads(mask)
    return sum((quads.field(4 * n) << n for n in range(mask.bits // 4)), mask.of(0))


@instruction("s_bitreplicate_b64_b32")
def double_bits(value: U32) -> U64:
    spread = value.to(U64)
    for step in (16, 8, 4, 2, 1):
        spread = (spread | spread << step) & ((1 << 64) - 1) // ((1 << step) + 1)
    return spread * 3


@instruction("s_pack_ll_b32_b16", first=0, second=0)
@instruction("s_pack_lh_b32_b16", first=0, second=16)
@instruction("s_pack_hl_b32_b16", first=16, second=0)
@instruction("s_pack_hh_b32_b16", first=16, second=16)
def pack_halves(a: U32, b: U32, *, first: int, second: int) -> U32:
    return a.field(first, 16) | b >> second << 16


@instruction("v_perm_b32")
def pick_bytes(high: U32, low: U32, selectors: U32) -> U32:
    """0 to 7 pick a byte, 8 to 11 the sign of an odd byte, 12 gives 0x00 and the rest 0xff."""
    result = U32(0)
    for place in range(0, 32, 8):
        selector = selectors.field(place, 8)
        number = select(selector < 8, selector, 2 * selector + 1)
        byte = select(number & 4 == 0, low, high) >> 8 * number & 0xFF
        filled = select(selector < 12, byte > 127, selector > 12)
        result |= select(selector < 8, byte, select(filled, U32(0xFF), 0)) << place
    return result


@instruction("v_perm_pk16_b4_u4", types="b4 b4 b4 u4")
@instruction("v_perm_pk16_b6_u4", types="b6 b6 b6 u4")
@instruction("v_perm_pk16_b8_u4", types="b8 b8 b8 u4")
def look_up(high: list[U32], low: list[U32], indices: list[Int], *, result: str) -> list[Int]:
    """In a table of 16 entries."""
    bits, words = FORMATS[result].bits, [*low, *high, U32(0)]
    pairs = [a.to(U64) | b.to(U64) << 32 for a, b in pairwise(words)]
    found: list[Int] = []
    for index in indices:
        place, pair = index * bits, pairs[0]
        for number, each in enumerate(pairs[1:], 1):
            pair = select(place >= 32 * number, each, pair)
        found.append((pair >> (place & 31)).to(U32).field(0, bits))
    return found


@instruction("v_prng_b32")
def next_random(state: U32) -> U32:
    return state << 1 ^ (state >> 31) * _FEEDBACK

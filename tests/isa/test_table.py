"""The whole instruction table: on any chip, a word or a line matches at most one row."""

import random
import subprocess
import sys
import zlib
from itertools import combinations, product
from pathlib import Path

import pytest

from drylane.isa import table
from drylane.isa.architecture import architecture
from drylane.isa.decoding import (
    ConstantOperand,
    RegisterOperand,
    decoded_rows,
    decoder,
    modifier_in,
    operand_in,
    row_finder,
)
from drylane.isa.encoding import encoder
from drylane.isa.printing import printer_for
from drylane.target import CHIPS

from support import assert_generator_agrees
from support.mc import CONFIGURATIONS, configured

EVERY_CONFIGURATION = [
    f"{name} +wavefrontsize{wave}{halves}"
    for name, chip in CHIPS.items()
    for wave in chip.wave_sizes
    for halves in ([",+real-true16", ",-real-true16"] if chip.has("true16") else [""])
]


def distinct(configurations):
    """One for each set of rows."""
    return {
        (isa.table.family, tuple(map(isa.has, isa.table.requirements))): isa
        for isa in map(configured, configurations)
    }.values()


def leaves(isa):
    """Groups of rows that differ from all others in a bit that both fix."""
    rows = decoded_rows(isa)
    return {
        id(found): found for found in (row_finder(isa).candidates(r.bits) for r in rows)
    }.values()


def is_valid(isa, field, word):
    read = operand_in if isinstance(field, table.Operand) else modifier_in
    return read(isa, field, word) is not None


def values_of(mask):
    bits = [1 << bit for bit in range(mask.bit_length()) if mask >> bit & 1]
    return map(sum, product(*((0, bit) for bit in bits)))


def share_no_word(isa, first, second):
    """By their fixed bits, or else by a field of one that is valid in no word of the other."""
    if (first.bits ^ second.bits) & first.shape.mask & second.shape.mask:
        return True
    for one, other in ((first, second), (second, first)):
        fixed = other.bits & other.shape.mask
        for field in (*one.shape.operands, *one.shape.modifiers):
            free = field.mask & ~other.shape.mask
            theirs = [each for each in other.shape.modifiers if not each.mask & ~field.mask]
            if free.bit_count() <= 6 and not any(
                all(is_valid(isa, each, fixed | value) for each in (field, *theirs))
                for value in values_of(free)
            ):
                return True
    return False


def assert_words_have_one_row(isa):
    for rows in leaves(isa):
        for first, second in combinations(rows, 2):
            # The one exception: this is also the first half of a scaled matrix instruction.
            is_prefix = "ld_scale" in second.name and first.shape.size > second.shape.size
            assert is_prefix or share_no_word(isa, first, second), (isa.chip, first, second)


def operand_kinds(operand):
    """Sorts of text that the operand takes. Two operands take one text only if they share one."""
    if operand.kind == "fixed":
        return {operand.text}
    if operand.kind not in ("source", "sdwa_result"):
        return {"integer"}
    sized = (operand.count, operand.half != table.NO_BIT)
    groups = set(operand.accepts.split()) - {"neg", "abs", "sext"}
    return {(group, sized) if group in ("v", "a") else group for group in groups}


def share_no_line(first, second):
    one, other = first.shape, second.shape
    if len(one.operands) != len(other.operands):
        return True
    if any(
        operand_kinds(a).isdisjoint(operand_kinds(b))
        for a, b in zip(one.operands, other.operands, strict=True)
    ):
        return True
    if ("atomic_return" in one.flags) != ("atomic_return" in other.flags):
        return True  # glc, sc0 or th says which
    for a, b in ((one, other), (other, one)):
        theirs = {modifier.name: modifier for modifier in b.modifiers}
        for own in a.modifiers:
            if own.required and own.name not in theirs:
                return True
    return False


def assert_lines_have_one_row(isa):
    """With its suffix, that is. Without, a line means the shortest form that fits."""
    by_mnemonic = {}
    for row in isa.rows:
        if "graphics" not in row.flags:
            by_mnemonic.setdefault((row.name, row.shape.suffix, row.shape.size), []).append(row)
    for rows in by_mnemonic.values():
        for first, second in combinations(rows, 2):
            # With and without halves of registers, a line that has none gives the same bits.
            is_same = first.bits == second.bits and "synonym" in first.flags | second.flags
            assert is_same or share_no_line(first, second), (isa.chip, first, second)


@pytest.mark.parametrize("check", [assert_words_have_one_row, assert_lines_have_one_row])
@pytest.mark.parametrize(
    "configurations",
    [CONFIGURATIONS, pytest.param(EVERY_CONFIGURATION, marks=pytest.mark.exhaustive)],
    ids=["each family", "every chip"],
)
def test_at_most_one_row_matches(check, configurations):
    for isa in distinct(configurations):
        check(isa)


def decoded(line, chip, wave=None):
    return decoder(chip, wave).decode(encoder(chip, wave).encode(line).data)


def test_operands_without_a_field_are_decoded_too():
    add = decoded("v_addc_co_u32 v1, vcc, -3, v3, vcc", "gfx942")
    assert (add.name, add.row.canonical, add.row.encoding) == (
        "v_addc_co_u32",
        "v_addc_u32",
        "VOP2",
    )
    assert add.operands["sdst"] == RegisterOperand("vcc", None, 2, None, "mask", True)
    assert add.operands["src0"] == ConstantOperand("inline", -3, 195, "b32")
    fused = decoded("v_fmac_f32 v1, 1.5, v2", "gfx942")
    assert fused.operands["src2"][:3] == ("v", 1, 1)
    assert (fused.operands["src0"].value, fused.size) == (0x3FC00000, 8)


@pytest.mark.parametrize(("wave", "text", "count"), [(32, "s4", 1), (64, "s[4:5]", 2)])
def test_a_mask_has_a_bit_for_each_lane(wave, text, count):
    compare = decoded(f"v_cmp_lt_f32 {text}, -v1, |v2|", "gfx1100", wave)
    assert compare.operands["sdst"][:3] == ("s", 4, count)
    assert (compare.modifiers["neg"], compare.modifiers["abs"]) == (1, 2)


def test_modifiers_are_numbers_and_renaming_keeps_the_canonical_name():
    load = decoded("global_load_b64 v[0:1], v2, s[4:5] offset:-8 th:TH_LOAD_NT", "gfx1201")
    assert (load.modifiers["offset"], load.modifiers["th"]) == (-8, 1)
    assert load.row.canonical == "global_load_dwordx2"
    assert {"may_load", "vm_cnt"} <= load.row.flags


def test_a_dual_instruction_has_two_halves():
    dual = decoded(
        "v_dual_fmamk_f32 v0, v1, 0x1234, v2 :: v_dual_cndmask_b32 v3, v4, v5", "gfx1100"
    )
    x, y = dual.halves
    assert (x.row.canonical, x.operands["imm"].value) == ("v_fmamk_f32", 0x1234)
    assert (y.operands["vdst"].first, y.operands["src2"].file) == (3, "vcc_lo")


def test_the_decoder_gives_halves_of_registers_where_the_listing_has_none():
    data = encoder("gfx1201", None, ["+real-true16"]).encode("v_cvt_f32_f16 v0, v1.h").data
    assert decoder("gfx1201").decode(data).operands["src0"][:4] == ("v", 1, 1, 1)


@pytest.mark.parametrize("chip", ["gfx950", "gfx1030", "gfx1250"])
def test_any_bytes_decode_as_they_print(chip):
    rng, found = random.Random(chip), 0
    reader = decoder(chip)
    for _ in range(3000):
        data = rng.randbytes(rng.choice([3, 4, 8, 12, 20]))
        result, printed = reader.decode(data), printer_for(reader.isa).text_at(data)
        if result or (printed and "/*" not in printed[0]):
            assert (result.row.mnemonic.split()[0], result.size) == (
                printed[0].split()[0],
                printed[1],
            )
            found += 1
    assert found > 500


def test_the_chips_that_llvm_dropped_have_the_rows_of_gfx942():
    assert architecture("gfx940").rows == architecture("gfx942").rows
    assert architecture("gfx941").symbols == architecture("gfx942").symbols


def test_only_the_chips_own_table_is_loaded():
    program = (
        "from drylane.isa import assemble, table; assemble('s_nop 0', 'gfx942');"
        "print(table.table.cache_info().currsize)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "1\n"


def test_the_tables_are_small_in_a_wheel():
    files = Path(table.__file__).with_name("generated").glob("*.txt")
    assert 0 < sum(len(zlib.compress(path.read_bytes())) for path in files) < 1 << 20


@pytest.mark.exhaustive
def test_the_generator_agrees():
    assert_generator_agrees("isa")

"""Every lane-wise opcode, on edge values and random ones."""

import re

import pytest

from support.alu.kernels import run_trials
from support.alu.numbers import saturated
from support.alu.opcodes import Opcode, answer_for, plain_rows

CHIPS = ("gfx950", "gfx900", "gfx1010", "gfx1030", "gfx1201", "gfx1250", "gfx1151")
OTHERS = ("gfx906", "gfx908", "gfx90a", "gfx942", "gfx1100")


def mistakes(names, chip):
    opcodes = [Opcode(name, chip) for name in names if answer_for(name)]
    assert opcodes
    outputs = run_trials([each.trial for each in opcodes], chip)
    return "\n".join(filter(None, map(Opcode.mistake, opcodes, outputs)))


def new_in(chip):
    older = CHIPS[: CHIPS.index(chip)]
    return [
        name for name in plain_rows(chip) if not any(name in plain_rows(each) for each in older)
    ]


@pytest.mark.parametrize("chip", CHIPS[:-1])
def test_each_opcode_on_one_chip(chip):
    assert not (found := mistakes(new_in(chip), chip)), found


@pytest.mark.exhaustive
@pytest.mark.parametrize("chip", CHIPS + OTHERS)
def test_each_opcode_on_every_chip(chip):
    assert not (found := mistakes(plain_rows(chip), chip)), found


def test_the_8_bit_floats_of_gfx942_have_no_negative_zero():
    names = [name for name in plain_rows("gfx942") if re.search("[fb][pf]8", name)]
    assert not (found := mistakes(names, "gfx942")), found


@pytest.mark.parametrize(
    ("chip", "names"),
    [
        ("gfx950", "v_add_u32 v_sub_u32 v_subrev_u16 v_add_i32 v_sub_i16 v_add_co_u32 v_subb_u32"),
        ("gfx950", "v_mad_i32_i24 v_mad_u16 v_mul_u32_u24 v_mad_u64_u32 v_mad_i64_i32 v_sad_u32"),
        ("gfx950", "v_pk_add_i16 v_pk_sub_u16 v_pk_mad_i16 v_dot4_u32_u8 v_qsad_pk_u16_u8"),
        ("gfx1250", "v_add_u64 v_sub_u64"),
    ],
)
def test_clamp_makes_an_integer_saturate(chip, names):
    opcodes = [Opcode(name, chip, "clamp") for name in names.split()]
    for each, outputs in zip(
        opcodes, run_trials([each.trial for each in opcodes], chip), strict=True
    ):
        assert not each.mistake(outputs, lambda x, each=each: saturated(x, each.result.type))

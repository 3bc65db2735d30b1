import re

import pytest

from drylane.target import CHIPS, Target
from drylane.target.intrinsics import names, requirement
from drylane.target.matrix import find_by_name, find_by_shape, instructions_of, matrix_instructions

from generating.calls import module_of
from generating.probes import all_probes
from support import oracle, run_oracle


def test_every_matrix_intrinsic_has_a_row():
    theirs = {name for name in names() if re.match(r"llvm\.amdgcn\.s?(mfma|wmma)", name)}
    assert {row.intrinsic for row in matrix_instructions()} == theirs


def test_a_shape_and_types_find_the_rows_of_every_generation():
    def found(*shape, **more):
        return [(row.name, row.requires) for row in find_by_shape(*shape, **more)]

    assert found("mfma", 16, 16, 16, "bf16", "bf16", "f32") == [
        ("mfma.f32.16x16x16bf16.1k", "gfx90a-insts")
    ]
    assert [needs for _, needs in found("wmma", 16, 16, 16, "f16", "f16", "f16")] == [
        "wmma-256b-insts", "wmma-128b-insts",
    ]  # fmt: skip
    assert found("mfma", 32, 32, 1, "f32", "f32", "f32") == []
    assert found("mfma", 32, 32, 1, "f32", "f32", "f32", blocks=2)


def test_a_mixed_instruction_takes_the_types_asked_for():
    (row,) = find_by_shape("mfma", 16, 16, 128, "fp4", "bf6", "f32", scale_block=32)
    assert [row.llvm_type(operand, 64) for operand in "abd"] == [
        "<4 x i32>", "<6 x i32>", "<4 x float>",
    ]  # fmt: skip


def test_one_name_has_other_operands_on_rdna3_and_rdna4():
    name = "rocdl.wmma.f32.16x16x16.f16"
    rows = [find_by_name(name, Target.parse(chip)) for chip in ("gfx1100", "gfx1200")]
    assert [row.llvm_type("a", 32) for row in rows] == ["<16 x half>", "<8 x half>"]
    assert find_by_name(name, Target.parse("gfx942")) is None


@pytest.mark.parametrize("name", ["gfx90a", "gfx950", "gfx1100", "gfx1200", "gfx1250"])
def test_mnemonics_are_those_that_llc_writes(name):
    oracle("llvm-config-22")
    target, rows = Target(CHIPS[name]), instructions_of(CHIPS[name])
    calls = [
        next(c for c in all_probes()[row.name].calls if target.has(requirement(*c.query())))
        for row in rows
    ]
    listing = run_oracle("llc-22", f"-mcpu={name}", "-O1", input=module_of(calls)).stdout
    written = re.findall(r"\t(v_s?(?:mfma|wmma)\w+)", listing)
    assert written == [row.mnemonic(target.chip) for row in rows]

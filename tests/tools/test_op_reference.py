import op_reference

from drylane.lowering.amdgpu_reference import Outcome, describe
from drylane.target import find_chip


def test_the_page_is_current():
    assert op_reference.PAGE.read_text(encoding="utf-8") == op_reference.page()


def test_an_op_has_the_chips_of_all_its_examples():
    names = [chip.name for chip in describe("amdgpu.permlane_swap").chips]
    assert names == ["gfx950", "gfx1250", "gfx1251"]


def test_an_emulation_is_told_from_the_instruction():
    outcomes = next(iter(describe("amdgpu.raw_buffer_atomic_fadd").examples.values()))
    steps = ("make.buffer.rsrc", "raw.ptr.buffer.load", "raw.ptr.buffer.atomic.cmpswap")
    emulating = outcomes[Outcome(tuple(f"rocdl.{step}" for step in steps), is_emulated=True)]
    assert find_chip("gfx906") in emulating
    assert find_chip("gfx908") not in emulating

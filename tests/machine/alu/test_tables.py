"""Properties of all forms of all ALU instructions."""

import re

import pytest

from drylane.isa.decoding import RegisterOperand, decoder
from drylane.simulator.machine.modes import Mode
from drylane.simulator.machine.operands import Unmodelled, operand_of
from drylane.simulator.machine.plan import Compute, Plan, translator_for
from drylane.simulator.machine.program import load_translators
from drylane.simulator.machine.state import DISCARD, EXEC, M0, SCC, VCC, ZERO
from drylane.target import Target

from support.alu.across import SNIPPETS
from support.alu.kernels import alu_rows
from support.alu.opcodes import answer_for, plain_rows

CHIPS = ("gfx900", "gfx90a", "gfx950", "gfx1010", "gfx1030", "gfx1151", "gfx1201", "gfx1250")
TESTED_THROUGH_LLVM = "v_div_(scale|fmas|fixup)_.*"
ABSENT = {
    "s_alloc_vgpr", "s_cbranch_g_fork", "s_cbranch_i_fork", "s_cbranch_join", "s_rfe_b64",
    "s_rfe_restore_b64", "s_subvector_loop_begin", "s_subvector_loop_end",
    "v_illegal", "v_screen_partition_4se_b32",
}  # fmt: skip
IMPLICIT = {"scc": SCC, "vcc": VCC, "m0": M0, "exec": EXEC}


def translator_of(row, chip):
    load_translators()
    return translator_for((row.name, row.canonical), Target.parse(chip).chip)


def is_of_alu(row):
    return not re.search(
        "barrier|pc_|call|etreg|sendmsg|waitcnt|sleep|version|cycles|vskip", row.canonical
    )


@pytest.mark.parametrize("chip", CHIPS)
def test_every_opcode_has_semantics_and_a_test(chip):
    texts = " ".join(each.text for snippets in SNIPPETS.values() for each in snippets)
    rows = {row.canonical: row for row in alu_rows(chip) if is_of_alu(row)}
    assert {name for name, row in rows.items() if not translator_of(row, chip)} <= ABSENT
    untested = (rows.keys() & plain_rows(chip)) - ABSENT - set(texts.split())
    assert not [n for n in untested if not answer_for(n) and not re.match(TESTED_THROUGH_LLVM, n)]


def with_distinct_registers(row):
    word = row.bits
    for number, each in enumerate(row.shape.operands):
        if each.kind == "source":
            word |= (8 + 16 * number >> each.shift) % (1 << each.width) << each.at
            word |= 1 << each.vector if each.vector >= 0 and "v" in each.decodes.split() else 0
    return word


@pytest.mark.parametrize("chip", CHIPS)
def test_every_form_lists_the_registers_that_it_uses(chip):
    target, wrong, count = Target.parse(chip), set(), 0
    for row in alu_rows(chip):
        decoded = decoder(chip).decode_as(row, with_distinct_registers(row))
        if not decoded or not is_of_alu(row) or row.canonical in (*ABSENT, "v_permlane64_b32"):
            continue
        plan = Plan(decoded, target.chip, target.wave, Mode(0), True)
        try:
            translator_of(row, chip)(plan)
        except Unmodelled:
            continue
        count += 1
        used = {False: {ZERO, EXEC}, True: {DISCARD}}
        for part in plan.parts:
            if isinstance(part, Compute):
                used[False].update(n for each in part.reads + part.indexed for n in each.slots)
                used[True].update(n for each in part.writes + part.indexed for n in each.slots)
        needed = [(False, IMPLICIT.get(name, ZERO)) for name in row.uses if row.name[0] != "d"]
        needed += [(True, IMPLICIT.get(name, DISCARD)) for name in row.defs if row.form != "sdwa"]
        for half in decoded.halves or [decoded]:
            for name, each in half.operands.items():
                if isinstance(each, RegisterOperand):
                    slots = operand_of(half, name, Mode(0)).slots
                    needed += [
                        (each.written, n)
                        for n in slots[
                            : 1 if re.match("v_pk_.*32", row.name) and not each.written else 99
                        ]
                    ]
        wrong.update(row.mnemonic for written, slot in needed if slot not in used[written])
    assert not wrong
    assert count > 1000

"""The `hazard` finding. The wait states of each pair are from the manuals, or else from LLVM."""

import re
import subprocess

import numpy as np
import pytest

from drylane.target import Target
from drylane.target.matrix import MIXED, instructions_of

from support import oracle
from support.machine import run_assembly

F16 = "v_mfma_f32_16x16x16f16 a[0:3], v[2:3], v[4:5], a[0:3]"
BIG = "v_mfma_f32_32x32x8f16 a[0:15], v[2:3], v[4:5], a[0:15]"
F64 = "v_mfma_f64_16x16x4f64 v[8:15], v[2:3], v[4:5], v[8:15]"
STORE = "global_store_dwordx4 v1, v[4:7], s[2:3]"
WMMA = "v_wmma_f32_16x16x32_f16 v[8:15], v[16:23], v[24:31], v[8:15]"
PAIRS = [
    ("gfx908", "s_setreg_imm32_b32 hwreg(1, 0, 2), 0", "s_getreg_b32 s8, hwreg(1)", 2),
    ("gfx908", "s_mov_b32 m0, 0", "s_movrels_b32 s8, s2", 1),
    ("gfx908", "v_readfirstlane_b32 s2, v2", STORE, 5),
    ("gfx908", "v_readfirstlane_b32 s8, v1", "v_readlane_b32 s9, v0, s8", 4),
    ("gfx908", "v_cmp_eq_u32 vcc, 0, v0", "v_div_fmas_f32 v3, v1, v1, v1", 4),
    ("gfx908", "v_mov_b32 v3, 0", "v_mov_b32_dpp v4, v3 row_shr:1", 2),
    ("gfx908", "v_mov_b32 v3, 0", "v_add_f32_dpp v4, v1, v3 row_shr:1", 0),
    ("gfx908", "v_cmpx_eq_u32 vcc, 0, v1", "v_mov_b32_dpp v4, v3 row_shr:1", 5),
    ("gfx908", "v_cmp_eq_u32 vcc, 0, v0", "v_mov_b32 v3, vccz", 5),
    ("gfx908", STORE, "v_mov_b32 v7, 0", 1),
    ("gfx908", "v_mov_b32 v3, 0", "v_accvgpr_write_b32 a0, v3", 2),
    ("gfx908", "v_accvgpr_write_b32 a0, 0", F16, 1),
    ("gfx908", "v_accvgpr_read_b32 v4, a0", STORE, 2),
    ("gfx908", F16, "v_accvgpr_read_b32 v3, a3", 10),
    ("gfx908", BIG, "v_accvgpr_write_b32 a3, 0", 15),
    ("gfx908", BIG, F16, 2),
    ("gfx90a", F16, F16, 0),
    ("gfx90a", BIG, F16, 16),
    ("gfx90a", BIG, "v_accvgpr_read_b32 v3, a3", 19),
    ("gfx90a", F64, "global_store_dword v1, v8, s[2:3]", 18),
    ("gfx90a", F64, "v_mov_b32 v3, v8", 11),
    ("gfx90a", "v_mov_b32 v3, 0", F16, 2),
    ("gfx90a", "v_dot4_i32_i8 v3, v1, v1, 0", "v_mov_b32 v4, v3", 3),
    ("gfx90a", "v_dot4_i32_i8 v3, v1, v1, 0", "v_dot4_i32_i8 v3, v1, v1, v3", 0),
    ("gfx90a", "v_exp_f32 v3, v1", "v_mov_b32 v4, v3", 0),
    ("gfx942", "v_exp_f32 v3, v1", "v_mov_b32 v4, v3", 1),
    ("gfx942", STORE, "v_mov_b32 v7, 0", 2),
    ("gfx942", "v_readfirstlane_b32 s8, v1", "v_mov_b32 v3, s8", 2),
    ("gfx942", "v_add_co_u32 v3, vcc, v1, v1", "v_addc_co_u32 v4, vcc, v1, v1, vcc", 0),
    ("gfx942", "v_mov_b32_sdwa v3, v1 dst_sel:WORD_1", "v_mov_b32 v4, v3", 1),
    ("gfx942", "v_mad_u16 v3, v1, v1, v1 op_sel:[0,0,0,1]", "v_mov_b32 v4, v3", 1),
    ("gfx942", "v_mov_b32 v3, 0", "v_readlane_b32 s8, v3, 0", 1),
    ("gfx942", F16, "v_accvgpr_read_b32 v3, a3", 7),
    ("gfx942", F16, "v_mfma_f32_16x16x16f16 a[4:7], a[0:1], v[4:5], 0", 7),
    ("gfx942", F16.replace("a[0:3]", "a[4:7]", 1), "v_accvgpr_write_b32 a0, 0", 3),
    ("gfx942", BIG, F16, 9),
    ("gfx950", F16, "v_accvgpr_write_b32 a3, 0", 8),
    ("gfx950", "v_mov_b32 v3, 0", "v_permlane16_swap_b32 v3, v4", 2),
    ("gfx1201", "v_wmma_f32_16x16x16_f16 v[8:15], v[16:19], v[20:23], 0",
                "v_wmma_f32_16x16x16_f16 v[24:31], v[8:11], v[20:23], 0", 1),
    ("gfx1250", WMMA, WMMA, 0),
    ("gfx1250", WMMA, "v_mov_b32 v3, v8", 4),
    ("gfx1250", WMMA, "v_mov_b32 v16, 0", 4),
    ("gfx1250", "v_exp_f32 v3, v1", "v_mov_b32 v1, 0", 1),
]  # fmt: skip


def report_of(text, chip):
    """s[2:3] points to an array, v1 is 0, and v2 is a copy of s2."""
    start = "s_load_dwordx2 s[2:3], s[0:1], 0\n"
    start += "s_wait_kmcnt 0\n" if chip.startswith("gfx12") else "s_waitcnt lgkmcnt(0)\n"
    start += "v_mov_b32 v1, 0\nv_mov_b32 v2, s2\n" + "v_nop\n" * 5
    return run_assembly(start + text, chip, np.zeros(4, np.uint32))


def hazards(text, chip="gfx942"):
    return [finding for finding in report_of(text, chip).findings if finding.kind == "hazard"]


@pytest.mark.parametrize(("chip", "first", "then", "needed"), PAIRS)
def test_exactly_these_wait_states_are_needed(chip, first, then, needed):
    assert not hazards(f"{first}\n" + "v_nop\n" * needed + then, chip)
    if needed:
        (finding,) = hazards(f"{first}\n" + "v_nop\n" * (needed - 1) + then, chip)
        assert finding.message.endswith(f"but {chip} needs {needed}")


@pytest.mark.parametrize(
    ("chip", "first", "then", "needed", "words"),
    [
        ("gfx950", "buffer_store_dwordx4 v[4:7], off, s[8:11], s12", "v_mov_b32 v5, 0", 1, "197267"),
        ("gfx942", "s_mov_b32 m0, 0", "buffer_load_dword off, s[8:11], 0 lds", 1, "write of M0"),
        ("gfx1250", WMMA.replace("8:15", "32:39", 1), "v_mov_b32 v8, 0", 4, "222932"),
        ("gfx950", "v_mfma_f32_32x32x64_f8f6f4 v[32:47], v[8:15], v[16:23], 0", "v_mov_b32 v3, v32", 20, "no further back"),
    ],
)  # fmt: skip
def test_where_sources_disagree_there_is_a_note(chip, first, then, needed, words):
    for present in (needed - 1, needed):
        report = report_of(f"{first}\n" + "v_nop\n" * present + then, chip)
        assert "hazard" not in [finding.kind for finding in report.findings]
        assert (words in str(report.notes)) == (present < needed)


@pytest.mark.parametrize(
    ("wait", "times", "verdict"), [(1, 1, ""), (0, 2, "hazard"), (0, 3, "note")]
)
def test_an_early_mask_is_a_slip_unless_it_is_a_habit(wait, times, verdict):
    pair = f"v_cmp_eq_u32 s[8:9], 0, v1\ns_nop {wait}\nv_cndmask_b32 v4, v1, v1, s[8:9]\n"
    report = report_of(pair * times, "gfx942")
    assert ("hazard" in [finding.kind for finding in report.findings]) == (verdict == "hazard")
    assert ("LLVM waits" in str(report.notes)) == (verdict == "note")


def test_an_mfma_that_waits_for_the_matrix_core_holds_up_what_follows():
    """Each takes 8 passes, and the first one's result is there after 11 wait states."""
    second, third = (BIG.replace("0:15", rows) for rows in ("16:31", "32:47"))
    use = "v_accvgpr_read_b32 v3, a3"
    assert hazards(f"{BIG}\n{second}\ns_nop 1\n{use}")
    assert not hazards(f"{BIG}\n{second}\ns_nop 2\n{use}")
    assert hazards(f"{BIG}\ns_nop 5\n{second}\ns_nop 1\n{use}")
    assert not hazards(f"{BIG}\n{second}\n{third}\n{use}")


def test_a_finding_names_both_instructions_and_its_cure_works():
    text = f"{BIG}\ns_mov_b32 s8, 0\n%s\nglobal_store_dwordx2 v1, a[2:3], s[2:3]"
    (finding,) = hazards(text % "", "gfx90a")
    assert re.fullmatch(
        r"global_store_dwordx2 reads a\[2:3\] 1 wait state after v_mfma_f32_32x32x8f16"
        r" on address 0x\w+ writes it, but gfx90a needs 19",
        finding.message,
    )
    assert "put s_nop 15 and s_nop 1 before it" in str(finding)
    assert not hazards(text % "s_nop 15\ns_nop 1", "gfx90a")
    assert hazards(text % "s_nop 15\ns_nop 0", "gfx90a")


def test_only_valu_instructions_count_beside_a_wmma():
    (finding,) = hazards(f"{WMMA}\ns_nop 15\nv_nop\nv_mov_b32 v3, v8", "gfx1250")
    assert "put 3 v_nop before it" in str(finding)
    assert not hazards("v_rcp_f32 v3, v1\ns_nop 0\nv_mov_b32 v4, v3", "gfx1250")


@pytest.mark.parametrize("left", [0, 1])
def test_a_wait_for_all_valu_results_ends_a_hazard(left):
    text = f"{WMMA}\ns_wait_alu depctr_va_vdst({left})\nv_mov_b32 v16, 0"
    assert len(hazards(text, "gfx1250")) == left


@pytest.mark.parametrize("skips", [0, 1])
def test_only_paths_that_ran_count(skips):
    text = (
        f"s_cmp_eq_u32 {skips}, 1\n{F16}\ns_cbranch_scc1 on\ns_nop 7\non: v_accvgpr_read_b32 v3, a0"
    )
    assert len(hazards(text)) == skips


@pytest.mark.parametrize("rounds", [1, 2])
def test_a_hazard_may_go_round_a_loop(rounds):
    text = f"""s_mov_b32 s8, {rounds}
        again: v_accvgpr_read_b32 v6, a0
        s_add_i32 s8, s8, -1
        s_cmp_lg_u32 s8, 0
        {F16}
        s_cbranch_scc1 again"""
    assert len(hazards(text)) == rounds - 1


def test_one_rule_gives_a_few_findings():
    found = hazards("v_exp_f32 v3, v1\nv_mov_b32 v4, v3\n" * 20)
    assert len(found) == 8
    assert "12 more of this kind" in str(found[0])


def products():
    for chip in ("gfx908", "gfx90a", "gfx942", "gfx950"):
        for row in instructions_of(Target.parse(chip).chip):
            for form in (0, 4) if row.a == MIXED else (0,):
                yield pytest.param(chip, row, form, id=f"{chip}-{row.name}-{form}")


@pytest.mark.exhaustive
@pytest.mark.parametrize(("chip", "row", "form"), list(products()))
def test_llvm_waits_just_long_enough_for_each_product(chip, row, form):
    settled = row.with_types(*["fp4" if form else "fp8"] * 2) if row.a == MIXED else row
    types = {role: settled.llvm_type(role, 64) for role in "abc"}
    types |= {role: "i32" for role in row.operands if role == "index" or role.endswith("_scale")}
    arguments = [
        f"{types[role]} %{role}" if role in types else f"i32 {form * role.endswith('format')}"
        for role in row.operands
    ]
    source = f"""define {types["c"]} @f({", ".join(f"{t} %{role}" for role, t in types.items())}) {{
        %d = call {types["c"]} @{row.intrinsic}({", ".join(arguments)})
        ret {types["c"]} %d }}"""
    command = [oracle("llc-22"), "-mtriple=amdgcn-amd-amdhsa", f"-mcpu={chip}"]
    text = subprocess.run(command, input=source, capture_output=True, text=True, check=True).stdout
    lines = re.findall(r"^\t([a-z].*)", text, re.M)
    lines = [line if line.startswith(("v_", "s_nop")) else "v_nop" for line in lines]
    assert not hazards("\n".join(lines), chip)
    product = next(n for n, line in enumerate(lines) if "mfma" in line)
    nop = next(n for n in range(product, len(lines)) if lines[n].startswith("s_nop"))
    lines[nop] = "v_nop\n" * int(lines[nop].split()[1])
    report = report_of("\n".join(lines), chip)
    assert "hazard" in {each.kind for each in report.findings} or "asks for 20" in str(report.notes)

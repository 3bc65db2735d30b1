"""Races, stray accesses, undefined values, barriers, descriptors and alignment in machine code."""

import numpy as np
import pytest

import drylane

from support.machine import findings_of, kinds_of, prologue, run_assembly

GROUP = "v_mov_b32 v2, s2\n"
STORE = "s_waitcnt vmcnt(0) lgkmcnt(0)\nglobal_store_dword v1, v2, s[6:7]\n"


@pytest.mark.parametrize(
    ("body", "kinds"),
    [
        (GROUP + STORE, ["race"]),
        ("v_mov_b32 v2, 7\n" + STORE, []),
        ("v_mov_b32 v2, 7\n" + STORE + "global_load_dword v3, v1, s[6:7]", []),
        ("global_load_dword v2, v1, s[6:7]\ns_waitcnt vmcnt(0)\nv_add_u32 v2, 1, v2\n" + STORE, ["race"]),
        ("global_atomic_add v1, v1, s[6:7]", []),
        ("global_atomic_add v1, v1, s[6:7]\nglobal_load_dword v3, v1, s[6:7]", ["race"]),
        (GROUP + "v_add_u32 v1, s2, v1\nglobal_store_byte v1, v2, s[6:7]", []),
        (GROUP + "v_add_u32 v1, s2, v1\nglobal_store_short v1, v2, s[6:7]", ["race"]),
        ("global_load_dword v2, v1, s[4:5]", []),
    ],
)  # fmt: skip
def test_between_workgroups(body, kinds):
    assert kinds_of(body, grid=3) == kinds


def test_a_race_names_both_instructions_and_the_byte():
    body = "s_cmp_eq_u32 s2, 0\ns_cbranch_scc1 1f\ns_load_dword s8, s[6:7], 12\ns_endpgm\n1:\n"
    (finding,) = findings_of(body + GROUP + STORE, grid=2)
    assert (finding.buffer, finding.offset, finding.workgroup) == ("argument 1", 12, (1, 0, 0))
    assert finding.instruction.startswith("s_load_dword s8") and "global_store_dword" in str(
        finding
    )


def test_arguments_that_overlap_race_with_each_other():
    data = np.arange(65, dtype=np.uint32)
    body = "s_cmp_eq_u32 s2, 0\ns_cselect_b64 s[6:7], s[4:5], s[6:7]\n" + GROUP + STORE
    report = run_assembly(prologue("gfx942") + body, "gfx942", data[:64], data[1:], grid=2)
    assert [finding.kind for finding in report.findings] == ["race"]


LOCKED = """s_mov_b64 exec, 1
    v_mov_b32 v2, 1
    v_mov_b32 v3, 0
1:  global_atomic_cmpswap v4, v3, v[2:3], s[4:5] {returns}
    s_waitcnt vmcnt(0)
    v_cmp_ne_u32 vcc, 0, v4
    s_nop 4
    s_cbranch_vccnz 1b
    global_load_dword v5, v3, s[6:7]
    s_waitcnt vmcnt(0)
    v_add_u32 v5, 1, v5
    global_store_dword v3, v5, s[6:7]
    s_waitcnt vmcnt(0)
    {unlock}"""


@pytest.mark.parametrize(
    ("chip", "returns", "unlock"),
    [
        ("gfx942", "sc0", "global_atomic_swap v3, v3, s[4:5]"),
        ("gfx942", "sc0", "global_store_dword v3, v3, s[4:5] sc1"),
        ("gfx90a", "glc", "global_store_dword v3, v3, s[4:5]"),
    ],
)
def test_a_lock_orders_what_it_guards(chip, returns, unlock):
    lock, count = np.zeros((2, 1), np.uint32)
    body = prologue(chip) + LOCKED.format(returns=returns, unlock=unlock)
    report = run_assembly(body, chip, lock, count, grid=5)
    assert not report.findings, report
    assert count[0] == 5


def test_a_workgroup_that_waits_for_a_later_one_gives_way():
    body = """s_mov_b64 exec, 1
        v_mov_b32 v2, 1
        global_atomic_add v1, v2, s[4:5]
    1:  global_load_dword v3, v1, s[4:5] sc1
        s_waitcnt vmcnt(0)
        v_cmp_gt_u32 vcc, {}, v3
        s_nop 4
        s_cbranch_vccnz 1b
        global_atomic_add v1, v3, s[6:7]"""
    arrived, seen = np.zeros((2, 1), np.uint32)
    report = run_assembly(prologue("gfx942") + body.format(40), "gfx942", arrived, seen, grid=40)
    assert not report.findings and seen[0] == 40 * 40
    with pytest.raises(drylane.DrylaneError, match="still running"):
        arrived[0] = 0
        text = prologue("gfx942") + body.format(41)
        run_assembly(text, "gfx942", arrived, seen, grid=40, max_steps=100_000)


@pytest.mark.parametrize(
    ("body", "buffer", "offset", "lanes"),
    [
        ("global_load_dword v2, v1, s[4:5] offset:780", "argument 0", 1024, (61, 62, 63)),
        ("global_store_dword v1, v1, s[6:7] offset:-8", "argument 1", -8, (0, 1)),
        ("global_load_dwordx4 v[2:5], v1, s[4:5] offset:760", "argument 0", 1012, (63,)),
        ("ds_write_b32 v1, v1 offset:772", "LDS", 1024, (63,)),
        ("s_load_dword s8, s[4:5], 1024", "argument 0", 1024, tuple(range(64))),
        ("scratch_store_dword off, v1, off offset:16", "scratch", 16, tuple(range(64))),
        ("v_mov_b32 v2, 0\nv_mov_b32 v3, 0\nflat_load_dword v2, v[2:3]", None, None, tuple(range(64))),
    ],
)  # fmt: skip
def test_a_stray_access(body, buffer, offset, lanes):
    (finding,) = findings_of(body, directives={"private_segment_fixed_size": 16})
    assert (finding.kind, finding.buffer, finding.offset) == ("out-of-bounds", buffer, offset)
    assert finding.lanes == lanes


@pytest.mark.parametrize("sanitize", [True, False])
def test_the_gaps_of_a_view_are_never_touched(sanitize):
    whole = np.zeros((8, 10), np.uint32)
    body = prologue("gfx942") + "v_mov_b32 v2, 1\n" + STORE
    report = run_assembly(body, "gfx942", None, whole[:4, 1:9], sanitize=sanitize)
    assert whole.sum() == whole[:4, 1:9].sum() == 32
    assert "between its elements" in str(report) if sanitize else "left out" in str(report)


def test_a_scalar_load_may_be_widened_to_its_aligned_block():
    body = prologue("gfx942") + "s_load_dwordx4 s[8:11], s[4:5], 0"
    assert not run_assembly(body, "gfx942", np.zeros(3, np.uint32), None).findings


HALF = "v_cmp_gt_u32 vcc, 32, v0\n"
FROM_LDS = "ds_read_b32 v2, v1\ns_waitcnt lgkmcnt(0)\n"


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (STORE, "written to global memory"),
        ("v_add_f32 v2, 1.0, v3\n" + STORE, "comes from v3"),
        ("v_mov_b32 v2, s20\n" + STORE, "comes from s20"),
        (FROM_LDS + STORE, "read it from LDS"),
        ("ds_write_b32 v1, v3\n" + FROM_LDS + STORE, "read it from LDS"),
        ("ds_write_b16 v1, v1\n" + FROM_LDS + STORE, "read it from LDS"),
        ("ds_add_u32 v1, v1\n" + FROM_LDS + STORE, "read it from LDS"),
        ("scratch_load_dword v2, off, off\n" + STORE, "read it from scratch"),
        ("global_atomic_add v1, v2, s[6:7]", "written to global memory"),
        (HALF + "v_cndmask_b32 v2, v3, v1, vcc\n" + STORE, "lanes 32-63"),
        (HALF + "s_mov_b64 exec, vcc\nv_mov_b32 v2, 0\ns_mov_b64 exec, -1\n" + STORE, "lanes 32-63"),
        ("global_load_dword v2, v3, s[4:5]", "used in an address"),
        ("s_cbranch_scc1 1f\n1:", "decides a branch"),
        ("v_cmpx_eq_u32 vcc, 0, v3", "which lanes are active"),
    ],
)  # fmt: skip
def test_a_value_that_was_never_written_is_reported_where_it_is_used(body, words):
    (finding,) = findings_of(body, directives={"private_segment_fixed_size": 16})
    assert finding.kind == "uninitialized" and words in finding.message


@pytest.mark.parametrize(
    "body",
    [
        FROM_LDS,
        FROM_LDS + "v_and_b32 v2, 0, v2\n" + STORE,
        "ds_write_b16 v1, v1\n" + FROM_LDS + "v_lshlrev_b32 v2, 16, v2\n" + STORE,
        "ds_write_b16 v1, v1\n" + FROM_LDS + "global_store_short v1, v2, s[6:7]",
        "ds_write_b32 v1, v3\nds_write_b32 v1, v1\n" + FROM_LDS + STORE,
        HALF + "v_cndmask_b32 v2, v3, v1, vcc\ns_mov_b64 exec, vcc\n" + STORE,
        "v_mad_u64_u32 v[2:3], vcc, v0, v0, v[4:5]\nv_mad_u64_u32 v[2:3], vcc, v0, v0, 0\n" + STORE,
        "v_mov_b32 v4, 1\nv_mad_u64_u32 v[2:3], vcc, v0, v0, v[4:5]\n" + STORE,
        "v_writelane_b32 v3, s4, 5\ns_nop 4\nv_readlane_b32 s8, v3, 5\nv_mov_b32 v2, s8\n" + STORE,
    ],
)  # fmt: skip
def test_undefined_bits_that_are_discarded_are_no_fault(body):
    assert not findings_of(body)


@pytest.mark.parametrize(
    ("body", "kinds"),
    [
        ("s_mov_b64 exec, 1\ns_barrier", ["divergent-barrier"]),
        ("v_cmp_gt_u32 vcc, 64, v0\ns_cbranch_vccz 1f\ns_barrier\n1:", ["divergent-barrier"]),
        ("v_cmp_gt_u32 vcc, 64, v0\ns_cbranch_vccnz 1f\ns_barrier\n1:", ["divergent-barrier"]),
        ("v_cmp_gt_u32 vcc, 64, v0\ns_cbranch_vccz 1f\ns_barrier\ns_endpgm\n1: s_barrier", []),
        ("s_mov_b64 exec, -1\ns_barrier", []),
    ],
)
def test_barriers_match_by_count(body, kinds):
    assert kinds_of(body, block=100) == kinds


BUFFER = "s_mov_b32 s6, 1024\ns_mov_b32 s7, {:#x}\nbuffer_load_dword v2, v1, s[4:7], 0 offen"


@pytest.mark.parametrize(
    ("chip", "word", "kinds"),
    [
        ("gfx942", 0x27000, []),
        ("gfx942", 0, ["descriptor"]),
        ("gfx1100", 0x31027000, []),
        ("gfx1100", 0x27000, ["descriptor"]),
    ],
)
def test_a_descriptor_must_suit_the_chip(chip, word, kinds):
    assert kinds_of(BUFFER.format(word), chip) == kinds


@pytest.mark.parametrize(
    "body",
    [
        "global_atomic_add v1, v1, s[4:5] offset:2",
        "v_mov_b32 v2, 0\nv_mov_b32 v3, 0\nds_add_u64 v1, v[2:3]",
        "s_load_dword s8, s[4:5], 2",
    ],
)
def test_an_access_that_must_be_aligned(body):
    (finding,) = findings_of(body)
    assert finding.kind == "undefined-behavior" and "not aligned" in finding.message


def test_a_register_that_the_descriptor_does_not_give():
    sizes = {"next_free_vgpr": 8, "accum_offset": 8}
    assert not findings_of("v_mov_b32 v7, 0", directives=sizes)
    (finding,) = findings_of("v_mov_b32 v8, 0", directives=sizes)
    assert finding.kind == "undefined-behavior" and "v8" in finding.message


def test_a_register_past_the_accum_offset_has_two_names():
    sizes = {"next_free_vgpr": 16, "accum_offset": 8}
    assert not findings_of("v_mov_b32 v9, 0\nv_accvgpr_write_b32 a0, 0", directives=sizes)
    (finding,) = findings_of("v_mov_b32 v9, 0\nv_accvgpr_write_b32 a1, 0", directives=sizes)
    assert finding.kind == "undefined-behavior" and "v9 and a1" in finding.message


@pytest.mark.parametrize(
    ("view", "use", "kinds"),
    [
        (slice(0, 6), "global_store_short v1, v3, s[6:7]", []),
        (slice(0, 6), "global_store_dword v1, v3, s[6:7]", ["out-of-bounds"]),
        (slice(0, 8, 2), "v_and_b32 v3, 0xff00ff, v3\nglobal_store_dword v1, v3, s[6:7]", []),
        (slice(0, 8, 2), "global_store_short v1, v3, s[6:7]", ["out-of-bounds"]),
    ],
)
def test_a_widened_load_strays_only_if_the_stray_bytes_are_used(view, use, kinds):
    data, out = np.arange(8, dtype=np.uint8), np.zeros(4, np.uint8)
    body = prologue("gfx942") + "global_load_dwordx2 v[2:3], v1, s[4:5]\ns_waitcnt vmcnt(0)\n" + use
    report = run_assembly(body, "gfx942", data[view], out, block=1)
    assert [finding.kind for finding in report.findings] == kinds
    assert out.tolist() == [n * (n in data[view]) * (n < 6 or "dword" in use) for n in range(4, 8)]


@pytest.mark.parametrize(("addend", "kinds"), [(0x100, []), (0x1, ["out-of-bounds"])])
def test_an_atomic_on_the_dword_around_a_byte(addend, kinds):
    data = np.full(4, 7, np.uint8)
    body = f"v_mov_b32 v2, {addend}\nglobal_atomic_add v1, v2, s[4:5] offset:-1"
    report = run_assembly(prologue("gfx942") + body, "gfx942", data[1:2], None, block=1)
    assert [finding.kind for finding in report.findings] == kinds
    assert data.tolist() == [7, 7 + (addend >> 8), 7, 7]


def test_a_race_with_reads_from_before_the_first_write():
    body = """global_load_dword v2, v1, s[4:5]
        global_atomic_add v1, v0, s[6:7]
        s_cmp_eq_u32 s2, 2
        s_cbranch_scc0 1f
        global_store_dword v1, v1, s[4:5]
    1:"""
    data, counts = np.zeros((2, 64), np.uint32)
    (finding,) = run_assembly(prologue("gfx942") + body, "gfx942", data, counts, grid=3).findings
    assert finding.kind == "race" and (counts == 3 * np.arange(64)).all()


def test_waves_keep_pace_at_writes_to_lds():
    """Both read a word and then overwrite it. That races, but on a chip each reads the old one."""
    body = """v_mov_b32 v2, 0\nv_mov_b32 v3, 7\nds_write_b32 v2, v3\ns_waitcnt lgkmcnt(0)\ns_barrier
        ds_read_b32 v4, v2\ns_waitcnt lgkmcnt(0)\nds_write_b32 v2, v2
        global_store_dword v1, v4, s[4:5]"""
    seen, lds = np.zeros(128, np.uint32), {"group_segment_fixed_size": 4}
    report = run_assembly(
        prologue("gfx942") + body, "gfx942", seen, None, block=128, directives=lds
    )
    assert {finding.kind for finding in report.findings} == {"race"}
    assert (seen == 7).all()

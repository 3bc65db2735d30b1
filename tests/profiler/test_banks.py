"""Conflict cycles, against what was measured on hardware and against the rule in plain Python."""

from collections import Counter
from itertools import combinations

import numpy as np
import pytest

from drylane.profiler.layouts import conflict_cycles
from drylane.target import Target
from drylane.target.memory_system import banking

from support.profiling import profile_access, profile_assembly

READS = {
    2: "ds_read_u16 v4, v1",
    4: "ds_read_b32 v4, v1",
    8: "ds_read_b64 v[4:5], v1",
    12: "ds_read_b96 v[4:6], v1",
    16: "ds_read_b128 v[4:7], v1",
}
WRITES = {4: "ds_write_b32 v1, v4", 8: "ds_write_b64 v1, v[4:5]", 16: "ds_write_b128 v1, v[4:7]"}


def conflicts(access, chip, offsets, wave=None):
    return profile_access(access, chip, offsets, wave).totals["lds_conflict_cycles"]


def runs(length, wave=64):
    return [set(range(first, first + length)) for first in range(0, wave, length)]


def in_both_halves(*phases):
    sets = [{n for first, last in phase for n in range(first, last + 1)} for phase in phases]
    return sets + [{n + 32 for n in each} for each in sets]


X8 = in_both_halves(
    [(0, 3), (20, 23)], [(4, 7), (16, 19)], [(8, 11), (28, 31)], [(12, 15), (24, 27)]
)
X16 = in_both_halves([(0, 3), (12, 15), (20, 27)], [(4, 11), (16, 19), (28, 31)])

# Measured on an MI300X by nod-ai/amd-shark-ai: by bytes a lane, and by the lanes' stride
MI300X = {
    4: {4: 0, 8: 2, 16: 6, 32: 14, 64: 30, 128: 62, 256: 62, 512: 62},
    8: {8: 0, 16: 4, 32: 12, 64: 28, 128: 60, 256: 60, 512: 60},
    16: {16: 0, 32: 8, 64: 24, 128: 56, 256: 56, 512: 56},
}


@pytest.mark.parametrize("size", MI300X)
def test_the_strides_measured_on_an_mi300x(size):
    counted = {s: conflicts(READS[size], "gfx942", np.arange(64) * s) for s in MI300X[size]}
    assert counted == MI300X[size]


@pytest.mark.parametrize(
    ("access", "phases"),
    [(READS[8], runs(32)), (READS[12], X8), (READS[16], X16), (WRITES[8], runs(16))],
)
def test_the_pairs_of_lanes_measured_on_gfx950(access, phases):
    """As HazyResearch/HipKittens did: two lanes conflict in a bank only if they share a phase."""
    body = f"""
        s_load_dwordx2 s[4:5], s[0:1], 0
        v_lshlrev_b32 v1, 8, v0
        s_lshl_b32 s2, s2, 3
        s_waitcnt lgkmcnt(0)
        s_load_dwordx2 s[6:7], s[4:5], s2
        s_waitcnt lgkmcnt(0)
        s_mov_b64 exec, s[6:7]
        {access}
    """
    masks = {True: [], False: []}
    for a, b in combinations(range(64), 2):
        masks[any({a, b} <= phase for phase in phases)].append(1 << a | 1 << b)
    for together, pairs in masks.items():  # a workgroup for each pair
        profile = profile_assembly(body, "gfx950", np.array(pairs, np.uint64), grid=len(pairs))
        assert profile.totals["lds_conflict_cycles"] == together * len(pairs)
        assert not profile.notes


def by_the_rule(offsets, size, banks, phases):
    cycles = 0
    for phase in phases:
        places = [offsets[lane] for lane in phase if offsets[lane] >= 0]
        dwords = {byte // 4 for place in places for byte in range(place, place + size)}
        cycles += max(Counter(dword % banks for dword in dwords).values(), default=1) - 1
    return cycles


@pytest.mark.parametrize(
    ("chip", "table", "size", "banks", "phases"),
    [
        ("gfx90a", READS, 16, 32, runs(8)),
        ("gfx942", READS, 2, 32, runs(32)),
        ("gfx942", READS, 12, 32, X8),
        ("gfx942", WRITES, 16, 32, runs(8)),
        ("gfx950", READS, 8, 64, runs(32)),
        ("gfx950", READS, 16, 64, X16),
        ("gfx950", WRITES, 4, 32, runs(32)),
        ("gfx1100", READS, 16, 32, X8[:4]),
        ("gfx1201", READS, 16, 32, runs(8, 32)),
    ],
)
def test_random_addresses(chip, table, size, banks, phases):
    rng, target = np.random.default_rng(size), Target.parse(chip)
    for step, count in [(16, 8), (16, 2000), (4, 100), (1, 3000)] * 3:
        offsets = rng.integers(0, count, target.wave) * step
        offsets[rng.random(target.wave) < 0.2] = -1
        expected = by_the_rule(offsets.tolist(), size, banks, phases)
        assert conflicts(table[size], chip, offsets) == expected
        rule = banking(target, size, writes=table is WRITES)
        assert conflict_cycles(offsets[None], size, rule) == [expected]  # which tries the remedies


def test_lanes_share_the_read_of_one_address():
    assert conflicts(READS[4], "gfx942", [128] * 64) == 0


def test_read2_is_two_reads_in_turn():
    access = "ds_read2_b64 v[4:7], v1 offset1:16"
    assert conflicts(access, "gfx942", np.arange(64) * 8) == 0
    assert conflicts(access, "gfx942", np.arange(64) * 16) == 2 * MI300X[8][16]


def test_a_flat_access_counts_where_each_lane_goes():
    access = """
        s_mov_b64 s[8:9], src_shared_base
        v_cmp_gt_u32 vcc, 128, v0
        v_mov_b32 v2, s6
        v_mov_b32 v3, s7
        v_mov_b32 v4, s9
        v_cndmask_b32 v2, v2, v1, vcc
        v_cndmask_b32 v3, v3, v4, vcc
        flat_load_dword v4, v[2:3]
    """
    counts = profile_access(access, "gfx942", np.arange(64) * 128).instructions[-2].counts
    assert (counts["lds_conflict_cycles"], counts["lds_bytes"]) == (31, 128)
    assert (counts["read_requests"], counts["bytes_read"], counts["bytes_used"]) == (1, 128, 4)


@pytest.mark.parametrize(
    ("chip", "wave", "access", "evidence"),
    [
        ("gfx950", 64, READS[4], "disputed"),
        ("gfx942", 64, READS[12], "inferred"),
        ("gfx942", 64, READS[2], "inferred"),
        ("gfx942", 64, "ds_add_u32 v1, v4", "inferred"),
        ("gfx90a", 64, READS[8], "inferred"),
        ("gfx1100", 32, WRITES[4], "inferred"),
        ("gfx1100", 64, READS[4], "inferred"),
        ("gfx1100", 32, READS[4], None),
        ("gfx942", 64, WRITES[16], None),
    ],
)
def test_the_report_says_where_the_rule_was_not_measured(chip, wave, access, evidence):
    notes = [n for n in profile_access(access, chip, [0] * wave, wave).notes if "bank" in n]
    assert [evidence in note for note in notes] == [True] * bool(evidence)

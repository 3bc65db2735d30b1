"""Registers and LDS bytes that are used while the operation that fills them may be in flight."""

import pytest

from support.machine import findings_of, kinds_of

LOAD = "global_load_dword v{}, v1, s[4:5]\n"
READ = "ds_write_b32 v1, v1\nds_read_b32 v{}, v1\n"
USE = "v_mov_b32 v9, v2\n"


@pytest.mark.parametrize(
    ("chip", "body", "advice"),
    [
        ("gfx942", LOAD.format(2) + USE, "s_waitcnt vmcnt(0)"),
        ("gfx942", LOAD.format(2) + LOAD.format(3) + LOAD.format(4) + "s_waitcnt vmcnt(3)\n" + USE, "s_waitcnt vmcnt(2) is enough"),
        ("gfx942", READ.format(2) + "ds_read_b32 v3, v1\ns_waitcnt vmcnt(0)\n" + USE, "s_waitcnt lgkmcnt(1) is enough"),
        ("gfx942", LOAD.format(2) + "v_mov_b32 v2, 0", "s_waitcnt vmcnt(0)"),
        ("gfx942", "s_load_dword s8, s[4:5], 0\ns_load_dword s9, s[4:5], 4\ns_waitcnt lgkmcnt(1)\ns_mov_b32 s10, s8", "any order"),
        ("gfx942", READ.format(2) + "s_load_dword s8, s[4:5], 0\ns_waitcnt lgkmcnt(1)\n" + USE, "lgkmcnt(0)"),
        ("gfx1030", LOAD.format(2) + "global_store_dword v1, v1, s[6:7]\ns_waitcnt vmcnt(1)\n" + USE, "vmcnt(0)"),
        ("gfx1201", LOAD.format(2) + "s_wait_dscnt 0\ns_wait_storecnt 0\n" + USE, "s_wait_loadcnt 0"),
        ("gfx1201", READ.format(2) + "s_wait_kmcnt 0\n" + USE, "s_wait_dscnt 0"),
        ("gfx942", "global_atomic_add v2, v1, v1, s[4:5] sc0\nglobal_store_dword v1, v2, s[6:7]", "vmcnt(0)"),
        ("gfx942", "s_mov_b32 m0, 0\nglobal_load_lds_dword v1, s[4:5]\n" + LOAD.format(3) + "ds_read_b32 v2, v1", "s_waitcnt vmcnt(1)"),
        ("gfx1250", "global_load_async_to_lds_b32 v1, v1, s[4:5]\ns_wait_loadcnt 0\nds_load_b32 v2, v1", "s_wait_asynccnt 0"),
    ],
)  # fmt: skip
def test_a_use_before_the_wait_names_the_wait(chip, body, advice):
    (finding,) = findings_of(body, chip)
    assert finding.kind == "missing-wait" and advice in str(finding)


@pytest.mark.parametrize(
    ("chip", "body"),
    [
        ("gfx942", LOAD.format(2) + LOAD.format(3) + "s_waitcnt vmcnt(1)\n" + USE),
        ("gfx942", LOAD.format(2) + "global_store_dword v1, v1, s[6:7]\ns_waitcnt vmcnt(1)\n" + USE),
        ("gfx942", LOAD.format(2) + LOAD.format(2) + "s_waitcnt vmcnt(0)\n" + USE),
        ("gfx942", LOAD.format(2) + LOAD.format(3) * 63 + USE),
        ("gfx942", READ.format(2) + "ds_read_b32 v3, v1\n" * 15 + USE),
        ("gfx942", "s_mov_b64 exec, 1\n" + LOAD.format(2) + "s_mov_b64 exec, 2\nv_mov_b32 v2, 0"),
        ("gfx1201", LOAD.format(2) + READ.format(3) + "s_wait_loadcnt_dscnt 1\n" + USE),
        ("gfx1100", "v_mov_b32 v2, 0\nglobal_load_d16_hi_b16 v2, v1, s[4:5]\nv_mov_b16 v3.l, v2.l"),
        ("gfx942", "s_mov_b32 m0, 0\nglobal_load_lds_dword v1, s[4:5]\nds_write_b32 v1, v1 offset:256"),
    ],
)  # fmt: skip
def test_what_has_arrived_may_be_used(chip, body):
    assert not findings_of(body, chip)


EXCHANGE = """ds_write_b32 v1, v1
{}
v_xor_b32 v2, 256, v1
ds_read_b32 v2, v2
"""


@pytest.mark.parametrize(
    ("between", "kinds"),
    [
        ("s_waitcnt lgkmcnt(0)\ns_barrier", []),
        ("s_barrier", ["missing-wait"]),
        ("s_barrier\ns_waitcnt lgkmcnt(0)", ["missing-wait"]),
        ("s_barrier\ns_waitcnt lgkmcnt(0)\ns_barrier", []),
        ("s_waitcnt lgkmcnt(0)", ["race"]),
    ],
)
def test_a_barrier_orders_only_what_has_finished(between, kinds):
    assert kinds_of(EXCHANGE.format(between), block=128) == kinds


@pytest.mark.parametrize(
    ("between", "kinds"),
    [
        ("s_wait_dscnt 0\ns_barrier_signal -1\ns_barrier_wait -1", []),
        ("s_barrier_signal -1\ns_wait_dscnt 0\ns_barrier_wait -1", ["missing-wait"]),
        ("s_wait_dscnt 0\ns_barrier_signal -1", ["race"]),
    ],
)
def test_a_split_barrier_orders_what_precedes_its_signal(between, kinds):
    assert kinds_of(EXCHANGE.format(between), "gfx1201", block=128) == kinds


@pytest.mark.parametrize(
    ("chip", "mode", "kinds"),
    [("gfx942", {}, []), ("gfx942", {"tg_split": 1}, ["missing-wait"]), ("gfx1030", {}, ["missing-wait"])],
)  # fmt: skip
def test_global_memory_needs_the_wait_where_waves_have_different_caches(chip, mode, kinds):
    body = """global_store_dword v1, v1, s[6:7]
        s_barrier
        v_xor_b32 v2, 256, v1
        global_load_dword v2, v2, s[6:7]"""
    assert kinds_of(body, chip, block=128, directives=mode) == kinds

"""gfx1250's named barriers, and those in LDS. The rules are those of the CDNA5 manual."""

import numpy as np
import pytest

from drylane.support.diagnostics import DrylaneError

from support.machine import prologue, run_assembly

WAVE = "s_bfe_u32 s8, ttmp8, 0x50019\n"
WRITE = "ds_store_b32 v1, v0\ns_wait_dscnt 0\n"
READ = """v_xor_b32 v2, {}, v1
    ds_load_b32 v2, v2
    s_wait_dscnt 0
    global_store_b32 v1, v2, s[4:5]
    """
IN_PAIRS = """s_lshr_b32 s9, s8, 1
    s_add_co_u32 m0, s9, 1
    s_barrier_join m0
    s_or_b32 m0, m0, {} << 16
    s_barrier_signal m0
    s_barrier_wait 1
    """


def run(body, blocks=1, **options):
    """Four waves. s8 has the wave's number, and the second array counts up from 1000."""
    out, given = np.zeros(128, np.uint32), np.arange(1000, 1128, dtype=np.uint32)
    directives = {"group_segment_fixed_size": 1024, "named_barrier_count": blocks}
    text = prologue("gfx1250") + WAVE + body
    report = run_assembly(text, "gfx1250", out, given, directives=directives, block=128, **options)
    return out, {finding.kind for finding in report.findings}


@pytest.mark.parametrize("sanitize", [True, False])
def test_a_named_barrier_orders_its_members(sanitize):
    out, kinds = run(WRITE + IN_PAIRS.format(2) * 2 + READ.format(128), grid=3, sanitize=sanitize)
    assert not kinds and (out == np.arange(128) ^ 32).all()


def test_it_orders_no_others_and_nothing_in_flight():
    assert "race" in run(WRITE + IN_PAIRS.format(2) + READ.format(256))[1]
    unwaited = WRITE.partition("s_wait")[0]
    assert run(unwaited + IN_PAIRS.format(2) + READ.format(128))[1] == {"missing-wait"}


def test_one_that_is_not_allocated_does_nothing():
    assert "race" in run(WRITE + IN_PAIRS.format(2) + READ.format(128), blocks=0)[1]


def test_a_wait_for_too_many_ends_the_run():
    with pytest.raises(DrylaneError, match="too few waves signal"):
        run(IN_PAIRS.format(3))


def test_a_wave_that_leaves_is_not_waited_for():
    body = f"""s_mov_b32 m0, 0x40001
        s_barrier_init m0
        s_barrier_join 1
        s_barrier_signal -1
        s_barrier_wait -1
        s_cmp_lt_u32 s8, 2
        s_cbranch_scc1 1f
        s_barrier_leave
        s_endpgm
        1: {WRITE}
        s_barrier_signal 1
        s_barrier_wait 1
        """
    out, kinds = run(body + READ.format(128))
    assert not kinds and (out[:64] == np.arange(64) ^ 32).all()


@pytest.mark.parametrize(
    ("arrival", "first"),
    [
        (WRITE + "ds_atomic_barrier_arrive_rtn_b64 v[6:7], v3, v[4:5]", 0),
        ("global_load_async_to_lds_b32 v1, v1, s[6:7]\nds_atomic_async_barrier_arrive_b64 v3", 1000),
    ],
)  # fmt: skip
def test_a_barrier_in_lds_changes_phase_when_all_lanes_have_arrived(arrival, first):
    body = f"""v_mov_b32 v3, 512
        v_mov_b32 v4, 127
        v_mov_b32 v5, 127
        ds_store_b64 v3, v[4:5]
        s_wait_dscnt 0
        s_barrier_signal -1
        s_barrier_wait -1
        v_mov_b64 v[4:5], 1
        {arrival}
        1: ds_load_b32 v8, v3
        s_wait_dscnt 0
        v_cmp_ne_u32 vcc_lo, 0xe000007f, v8
        s_cbranch_vccnz 1b
        """
    out, kinds = run(body + READ.format(384), max_steps=10_000)
    assert not kinds and (out == first + (np.arange(128) ^ 96)).all()

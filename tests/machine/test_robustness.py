"""Whatever a binary does, a run ends with a Report or a DrylaneError, in little time and memory."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import drylane
from drylane.simulator.host.printf import formatted

from support.machine import prologue, run_assembly

FUZZER = Path(__file__).parents[2] / "tools" / "fuzz" / "machine.py"


@pytest.mark.skipif(sys.platform == "win32", reason="the fuzzer needs mprotect")
@pytest.mark.parametrize("count", [48, pytest.param(300, marks=pytest.mark.exhaustive)])
def test_mutated_code_objects(count):
    done = subprocess.run([sys.executable, FUZZER, "0", str(count)], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert int(done.stdout.split()[2]) > count // 4, "too few of the kernels ran"


@pytest.mark.parametrize("sanitize", [True, False])
def test_a_fault_that_ends_the_run_is_kept_after_thousands_of_others(sanitize):
    constants = np.zeros(64, np.uint32)
    constants.flags.writeable = False
    body = (
        "global_load_dword v2, v1, s[4:5] offset:-4\n" * 4200 + "global_store_dword v1, v1, s[4:5]"
    )
    with pytest.raises(drylane.DrylaneError, match="read-only"):
        run_assembly(prologue("gfx942") + body, "gfx942", constants, None, sanitize=sanitize)


def test_matrix_instructions_count_for_more_steps():
    def loop(body):
        text = f"s_mov_b32 s4, 1000\n1:\n{body}\ns_sub_u32 s4, s4, 1\ns_cbranch_scc0 1b"
        return run_assembly(text, "gfx942", max_steps=1000, sanitize=False)

    loop("v_mov_b32 v1, 0")
    with pytest.raises(drylane.DrylaneError, match="step limit"):
        loop("v_mfma_f32_32x32x8f16 a[0:15], v[2:3], v[4:5], 0")


def test_workgroups_that_wait_are_not_started_beyond_a_limit_of_memory(monkeypatch):
    """Each has 8 MiB of scratch. It marks its element, and waits for ever."""
    monkeypatch.setattr("drylane.simulator.machine.job._MOST_RESIDENT_BYTES", 50 << 20)
    body = """v_lshlrev_b32 v2, 2, s2\nv_mov_b32 v3, 1\nglobal_store_dword v2, v3, s[6:7]
        v_mov_b32 v2, 0\n1:\nglobal_load_dword v3, v2, s[4:5] sc1\ns_branch 1b"""
    flag, started = np.zeros((2, 64), np.uint32)
    options = {"grid": 64, "max_steps": 1000, "sanitize": False}
    directives = {"private_segment_fixed_size": 128 << 10}
    with pytest.raises(drylane.DrylaneError, match="step limit"):
        run_assembly(
            prologue("gfx942") + body, "gfx942", flag, started, directives=directives, **options
        )
    assert started.sum() == 6


def test_one_printf_cannot_print_gigabytes():
    assert formatted(b"%%" * 2000, []) == "%" * 2000
    with pytest.raises(drylane.DrylaneError, match="limit of 1024 conversions"):
        formatted(b"%9999d" * 1025, [])

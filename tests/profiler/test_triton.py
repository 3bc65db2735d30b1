"""Profiles of Triton's launches, through the pytest plug-in."""

import subprocess
import sys
from importlib.util import find_spec

import pytest

TESTS = """
import torch, triton, triton.language as tl

@triton.jit
def copy(a, b, STRIDE: tl.constexpr):
    i = tl.program_id(0) * 256 + tl.arange(0, 256)
    x = tl.load(a + i * STRIDE)
    tl.store(b + i, x)

def test_strides(drylane_session):
    a, b = torch.ones(1024 * 32, device="cuda"), torch.zeros(1024, device="cuda")
    for stride in (1, 32):
        copy[(4,)](a, b, stride)
    dense, strided = drylane_session.profiles
    assert (dense.totals["read_requests"], strided.totals["read_requests"]) == (32, 1024)
    assert not dense.causes and not dense.totals["vgpr_spills"]
"""


@pytest.mark.skipif(not find_spec("triton"), reason="needs Triton")
def test_a_test_sees_the_profiles_and_the_summary_names_its_line(tmp_path, monkeypatch):
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path))  # an entry keeps its first file's path
    (tmp_path / "test_copy.py").write_text(TESTS)
    command = [sys.executable, "-m", "pytest", "--drylane=gfx942,gfx950", "--drylane-profile"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "profile of test_copy.py::test_strides[gfx950]" in done.stdout
    assert done.stdout.count("test_copy.py:7: uncoalesced: ") == 2
    assert "    x = tl.load(a + i * STRIDE)" in done.stdout

"""Inputs that are built to be costly. benchmarks/scaling.py has what each one takes."""

import sys

import pytest

import drylane
from drylane import DrylaneError
from drylane.codegen import pool
from drylane.support import limits

from support.samples import KERNEL
from workloads.extremes import ACCEPTED, REFUSED, in_kernel, wide_kernel


@pytest.mark.parametrize("name", REFUSED)
def test_past_a_limit_there_is_one_error_with_a_place(name):
    make, words = REFUSED[name]
    with pytest.raises(DrylaneError) as caught:
        drylane.compile(make(), "gfx942", cache=False)
    [diagnostic] = caught.value.diagnostics
    assert words in diagnostic.message
    assert diagnostic.line
    assert len(str(caught.value)) < 2000


@pytest.mark.parametrize("name", ACCEPTED)
def test_what_is_merely_large_compiles(name):
    assert (
        "define amdgpu_kernel" in drylane.compile(ACCEPTED[name](300), "gfx942", emit="llvm").text
    )


def test_a_file_is_not_read_past_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 1 << 20)
    path = tmp_path / "large.mlir"
    path.write_text(KERNEL + " " * (1 << 20))
    for source in (path, path.read_text()):
        with pytest.raises(DrylaneError, match="larger than the limit of 1 MiB"):
            drylane.compile(source, "gfx942")


def test_nesting_just_below_the_limit_goes_through_every_stage():
    depth = limits.NESTING - 5
    text = in_kernel("scf.if %c {\n" * depth + "gpu.barrier\n" + "}\n" * depth, "%c: i1")
    assert str(drylane.parse(text)).count("scf.if") == depth
    assert "k" in drylane.compile(text, "gfx942", cache=False).kernels
    assert not drylane.run(text, True, chipset="gfx942", grid=1, block=1).findings


def test_long_rows_are_refused_only_for_machine_code():
    text = wide_kernel(f"{limits.ROW_ELEMENTS + 1}")
    assert "<4097 x float>" in drylane.compile(text, "gfx942", emit="llvm").text
    assert drylane.check(text, "gfx942")["chips"]["gfx942"]["status"] == "unsupported"


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce both")
@pytest.mark.parametrize(
    ("limit", "value", "what"), [("LLVM_SECONDS", 0.2, "time"), ("LLVM_BYTES", 1 << 20, "memory")]
)
def test_llvm_is_stopped_at_its_limits(limit, value, what, monkeypatch):
    pool._pool.end_all()  # one that has worked before has memory to spare
    with monkeypatch.context() as patch:
        patch.setattr(limits, limit, value)
        with pytest.raises(DrylaneError, match=f":2:1: error: LLVM needed more {what} than"):
            drylane.compile(wide_kernel("16x4096"), "gfx942", cache=False)
        patch.setenv("DRYLANE_UNLIMITED_LLVM", "1")
        assert drylane.compile(wide_kernel("16"), "gfx942", cache=False).hsaco
    assert drylane.compile(KERNEL, cache=False).hsaco

"""Our passes and upstream's take turns on one kernel, and the result still computes the same."""

import numpy as np
import pytest

import drylane

from support import ROOT, corpus_files, share
from support.kernels import after
from support.mlir import upstream_reprint

STEPS = [
    "convert-amdgpu-to-rocdl{chipset=gfx942}",
    "lower-affine",
    "convert-scf-to-cf",
    "canonicalize",
    "gpu.module(convert-gpu-to-rocdl{chipset=gfx942 use-bare-ptr-memref-call-conv=true})",
    "cse",
    "reconcile-unrealized-casts",
]


@pytest.mark.parametrize("ours", ["1111111", "1010101", "0101010", "1110000", "0000111"])
def test_each_step_may_be_ours_or_theirs(ours):
    text = (ROOT / "examples/gemm.mlir").read_text()
    for step, is_ours in zip(STEPS, ours, strict=True):
        theirs = f"--pass-pipeline=builtin.module({step})"
        text = after(step, text) if is_ours == "1" else upstream_reprint(text, theirs)
    assert "unrealized_conversion_cast" not in upstream_reprint(text)
    a, b = np.random.default_rng(0).integers(-4, 5, (2, 128, 256)).astype(np.float16)
    c = np.zeros((128, 128), np.float32)
    assert not drylane.run(text, a, b, c, chipset="gfx942", grid=(4, 4)).findings
    np.testing.assert_array_equal(c, a.astype(np.float32) @ b.T.astype(np.float32))


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    "path", share(corpus_files("kernels/*.mlir", "wave/*.mlir", without="*.wave.mlir"), 3)
)
def test_each_pass_leaves_the_corpus_valid_for_upstream(path):
    chips = drylane.check(path)["chips"]
    chip = next(
        c for c in ("gfx942", "gfx950", "gfx1100", "gfx1201") if chips[c]["status"] != "unsupported"
    )
    steps = [step.replace("gfx942", chip).replace("=true", "=false") for step in STEPS]
    for pipeline in [*steps[:5], ",".join(steps)]:
        text = after(pipeline, path.read_text())
        upstream_reprint(text)
        assert drylane.compile(text, chip, emit="llvm").text.count("define amdgpu_kernel") == 1

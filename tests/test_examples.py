import numpy as np
import pytest

import drylane

from support import ROOT, run_oracle

EXAMPLES = ROOT / "examples"
rng = np.random.default_rng(0)


@pytest.mark.parametrize("chipset", ["gfx900", "gfx942", "gfx1100"])
def test_vadd(chipset):
    a, b = rng.random((2, 1000), np.float32)
    c = np.zeros_like(a)
    assert not drylane.run(EXAMPLES / "vadd.mlir", a, b, c, chipset=chipset, grid=4).findings
    np.testing.assert_array_equal(c, a + b)


@pytest.mark.parametrize("chipset", ["gfx900", "gfx942", "gfx1100"])
def test_reduce(chipset):
    values, total = rng.integers(0, 100, 5000).astype(np.float32), np.zeros(1, np.float32)
    assert not drylane.run(
        EXAMPLES / "reduce.mlir", values, total, chipset=chipset, grid=3
    ).findings
    assert total[0] == values.sum()


@pytest.mark.parametrize("chipset", ["gfx908", "gfx942", "gfx950"])
def test_gemm(chipset):
    a, b = rng.integers(-4, 5, (2, 128, 256)).astype(np.float16)
    c = np.zeros((128, 128), np.float32)
    assert not drylane.run(EXAMPLES / "gemm.mlir", a, b, c, chipset=chipset, grid=(4, 4)).findings
    np.testing.assert_array_equal(c, a.astype(np.float32) @ b.T.astype(np.float32))


@pytest.mark.parametrize("name", ["vadd", "reduce", "gemm"])
def test_each_is_valid_upstream_and_compiles(name):
    assert list(drylane.compile(EXAMPLES / f"{name}.mlir", "gfx942").kernels) == [name]
    run_oracle("mlir-opt-22", EXAMPLES / f"{name}.mlir")

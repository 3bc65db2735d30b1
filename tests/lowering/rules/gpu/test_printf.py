"""`gpu.printf`."""

import pytest

from support.kernels import BY_PASSES, after, kernel, simulate


@pytest.mark.parametrize("runtime", ["HIP", "OpenCL"])
def test_printf_promotes_its_arguments(runtime):
    body = r"""%b = arith.constant -3 : i8
    %h = arith.constant 1.5 : f16
    gpu.printf "%ld: %d %.2f %d %d %d %d %d é\n", %t, %b, %h, %b, %b, %b, %b, %b : index, i8, f16, i8, i8, i8, i8, i8"""
    text = after(BY_PASSES.replace("HIP", runtime), kernel("", body))
    report = simulate(text, block=2)
    assert report.output == "".join(f"{t}: -3 1.50 -3 -3 -3 -3 -3 é\n" for t in range(2))

"""`vector.print`."""

import ml_dtypes
import numpy as np
import pytest

import drylane
from drylane.codegen import device_libs

from support import lacking
from support.kernels import assert_compiles, kernel, simulate
from support.vector import CHIPS, kernel_and_arguments, numbered


@pytest.mark.parametrize(
    ("line", "value", "printed"),
    [
        ("%v : $v", numbered((2, 2)) / 2, "( ( 0.5, 1 ), ( 1.5, 2 ) )\n"),
        ("%v : $v", numbered((), ml_dtypes.bfloat16), "( 1 )\n"),
        ("%v : $v", np.array([True, False]), "( 1, 0 )\n"),
        ("%v : $v punctuation <comma>", np.int8(-3), "-3, "),
        ("%v : $v punctuation <no_punctuation>", np.int64(1 << 40), str(1 << 40)),
        ('str "100%d\\n"', 0, "100%d\n"),
        ("punctuation <open>", 0, "( "),
    ],
)
def test_print(line, value, printed):
    text, arguments = kernel_and_arguments(f"vector.print {line}", None, {"v": value})
    assert simulate(text, *arguments).output == printed


@pytest.mark.parametrize("chip", CHIPS)
def test_print_compiles(chip):
    device_libs.find("ockl") or lacking("rocm-device-libs")
    text, _ = kernel_and_arguments("vector.print %v : $v", None, {"v": numbered(2)})
    assert_compiles(text, chip)


def test_pointers_are_refused():
    text = kernel("%v: vector<2x!llvm.ptr>", "vector.print %v : vector<2x!llvm.ptr>")
    with pytest.raises(drylane.DrylaneError, match=r":5:1: error: .* cannot print !llvm.ptr"):
        drylane.compile(text, "gfx942", emit="llvm")

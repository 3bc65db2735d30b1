"""The expected text is that of glibc's printf."""

import math
import struct

import pytest

from drylane.simulator.host.printf import formatted

from support.simulator import (
    kernel,
    run_clean,
)


def test_printf(capsys):
    body = r"""%x = arith.sitofp %ti : i32 to f32
        %n = arith.subi %gi, %i1 : i32
        gpu.printf "%d %5.2f %#lx%%|", %n, %x, %l255 : i32, f32, i64
        gpu.printf "\n" """
    report = run_clean(kernel("", body), grid=2, block=2)
    want = "-1  0.00 0xff%|-1  1.00 0xff%|\n\n0  0.00 0xff%|0  1.00 0xff%|\n\n"
    assert report.output == capsys.readouterr().out == want


def test_opencls_printf():
    before = r"""llvm.func @printf(!llvm.ptr<4>, ...) -> i32
        llvm.mlir.global internal constant @text("%*s=%u %g\00") {addr_space = 4 : i32}
        llvm.mlir.global internal constant @name("n\00") {addr_space = 4 : i32}"""
    body = """%text = llvm.mlir.addressof @text : !llvm.ptr<4>
        %name = llvm.mlir.addressof @name : !llvm.ptr<4>
        %r = llvm.call @printf(%text, %i2, %name, %i-1, %f2) vararg(!llvm.func<i32 (ptr<4>, ...)>) : (!llvm.ptr<4>, i32, !llvm.ptr<4>, i32, f32) -> i32"""
    assert run_clean(kernel("", body, before=before), block=1).output == " n=4294967295 2"


def double(number):
    return int.from_bytes(struct.pack("<d", number), "little")


@pytest.mark.parametrize(
    ("template", "arguments", "want"),
    [
        ("%d|%+u|% d|%-4d|%04d|%hhd", [-1, 1, 2, 3, -4, 255], "-1|1| 2|3   |-004|-1"),
        ("%.0d|%08.3d|%lu", [0, 5, -1], "|     005|18446744073709551615"),
        ("%#x|%#X|%#5o|%#o|%#06x", [0, 255, 8, 0, 10], "0|0XFF|  010|0|0x000a"),
        ("%*d|%*d|%.*f", [3, 1, -3, 2, 1, double(0.25)], "  1|2  |0.2"),
        ("%05f|%+F|%f", [double(math.inf), double(math.inf), double(-0.0)], "  inf|+INF|-0.000000"),
        ("%g|%#.3g|%09.2e", [double(1e-5), double(1), double(-15)], "1e-05|1.00|-1.50e+01"),
        ("%a|%A|%.1a|%.2a", [double(1), double(-0.75), double(1.97), 0], "0x1p+0|-0X1.8P-1|0x2.0p+0|0x0.00p+0"),
        ("%c%c|%4.2s|%%|%y", [0xC3, 0xA9, b"abc"], "é|  ab|%|%y"),
    ],
)  # fmt: skip
def test_conversions(template, arguments, want):
    assert formatted(template.encode(), arguments) == want

"""A struct that is passed by value is given as its bytes."""

import struct

import numpy as np
import pytest

import drylane

KERNEL = """
!layout = !llvm.struct<packed (i32, struct<packed (i64)>)>
llvm.func @k(%layout: !layout, %out: !llvm.ptr<1>) attributes {gpu.kernel} {
  %stride = llvm.extractvalue %layout[1, 0] : !layout
  llvm.store %stride, %out : i64, !llvm.ptr<1>
  llvm.return
}"""
LAYOUT = struct.pack("<iq", 7, -(3 << 40))


def test_run_takes_the_bytes():
    out = np.zeros(1, np.int64)
    assert not drylane.run(KERNEL, LAYOUT, out, chipset="gfx942", block=1).findings
    assert out[0] == -(3 << 40)


def test_pack_takes_the_bytes_and_nothing_shorter():
    kernel = drylane.compile(KERNEL, "gfx942").kernels["k"]
    assert kernel.pack(LAYOUT, 4096) == LAYOUT + bytes(4) + struct.pack("<Q", 4096)
    with pytest.raises(drylane.DrylaneError, match="must be 12 bytes"):
        kernel.pack(7, 4096)

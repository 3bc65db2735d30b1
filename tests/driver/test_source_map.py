"""From addresses in the code to the source."""

import struct

import pytest

import drylane
from drylane.driver.source_map import SourceMap
from drylane.objects.bundle import code_objects
from drylane.objects.loader import CodeObject

from support.kernels import kernel

BODY = """%limit = arith.constant 7 : index
%ok = arith.cmpi ult, %t, %limit : index
cf.assert %ok, "a lane too many"
%big = arith.cmpi ugt, %n, %limit : index
cf.assert %big, "n is small"
%odd = arith.trunci %x : i32 to i1
  cf.assert %odd, "x is even"
%y = math.ctpop %x : i32
memref.store %y, %out[%t] : memref<7xi32>"""
SOURCE = kernel("%out: memref<7xi32>, %n: index, %x: i32", BODY)


def words_of(data):
    loaded = CodeObject(data)
    [segment] = [segment for segment in loaded.segments if segment.executable]
    words = struct.iter_unpack("<I", loaded.read(segment.address, segment.size, ""))
    return {segment.address + 4 * i: word for i, (word,) in enumerate(words)}


@pytest.mark.parametrize("level", [0, 2])
def test_each_trap_has_its_message_and_place(level):
    code = drylane.compile(SOURCE, "gfx942,gfx1100,gfx1201", opt_level=level)
    for chip, data in zip(code.chipsets, code_objects(code.hsaco), strict=True):
        s_trap = 0xBF920002 if chip == "gfx942" else 0xBF900002
        source_map = SourceMap(code, chip)
        traps = [source_map.trap_at(at) for at, word in words_of(data).items() if word == s_trap]
        assert sorted((str(trap.location), trap.message) for trap in traps) == [
            ("<string>:11:3", "x is even"),
            ("<string>:7:1", "a lane too many"),
            ("<string>:9:1", "n is small"),
        ]


@pytest.mark.parametrize("debug", [False, True])
def test_an_instruction_has_its_line(debug, tmp_path):
    (path := tmp_path / "k.mlir").write_text(SOURCE)
    code = drylane.compile(path, "gfx942", debug=debug)
    path.unlink()
    [store] = [at for at, word in words_of(code.hsaco).items() if word >> 18 == 0xDC708000 >> 18]
    assert str(SourceMap(code).at(store)) == f"{path}:13:1"
    assert SourceMap(code).trap_at(store) is None

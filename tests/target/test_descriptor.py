"""The buffer descriptor, against the ISA manuals' tables and what LLVM 22 builds."""

import re
import subprocess
import sys

import numpy as np
import pytest

from drylane.target import CHIPS
from drylane.target.descriptor import LAYOUTS, layout_of
from drylane.target.descriptor_problems import descriptor_problems, operand_problems
from drylane.target.range_check import RangeCheck

from support import run_oracle


def layout(name):
    return layout_of(CHIPS[name])


def words_of(name, checked=True, **fields):
    found = layout(name)
    return found.fields.to_words(4, **found.raw_fields(checked) | fields)


@pytest.mark.parametrize("dtype", ["uint32", "int32", "uint64"])
@pytest.mark.parametrize("found", LAYOUTS, ids=lambda found: found.requires)
def test_arrays_give_what_integers_give(found, dtype):
    words = np.random.default_rng(0).integers(0, 1 << 32, (4, 20), dtype="uint64")
    whole = [sum(int(word) << 32 * n for n, word in enumerate(column)) for column in words.T]
    values = {name: found.fields.extract(name, words.astype(dtype)) for name in found.fields.spans}
    for name, array in values.items():
        assert array.tolist() == [found.fields.unpack(bits)[name] for bits in whole]
    rebuilt = found.fields.to_words(4, **values)
    for name, array in values.items():
        assert (found.fields.extract(name, rebuilt) == array).all()


@pytest.mark.parametrize("found", LAYOUTS, ids=lambda found: found.requires)
def test_no_fields_overlap(found):
    for fields in (found.fields, found.operands):
        assert fields.mask(*fields.spans) == sum(map(fields.mask, fields.spans)) < 1 << 128


@pytest.mark.parametrize("name", ["gfx600", "gfx942", "gfx1100", "gfx1250"])
def test_operands_go_where_llvm_puts_them(name):
    found = layout(name)
    values = {"base": 0x7F12_3456_789A, "stride": 0x4123, "num_records": 0x89AB_CDEF, "flags": 3}
    ir = """
    define amdgpu_ps <4 x i32> @words() {{
      %base = inttoptr i64 {base} to ptr
      %rsrc = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p0(
          ptr %base, i16 {stride}, i64 {num_records}, i32 {flags})
      %bits = ptrtoint ptr addrspace(8) %rsrc to i128
      %words = bitcast i128 %bits to <4 x i32>
      ret <4 x i32> %words
    }}""".format(**values)
    code = run_oracle("llc-22", "-mtriple=amdgcn", f"-mcpu={name}", input=ir).stdout
    moves = dict(re.findall(r"s_mov_b32 s(\d), (\S+)", code))
    assert [int(moves[str(n)], 0) % (1 << 32) for n in range(4)] == found.operands.to_words(
        4, **values
    )


@pytest.mark.parametrize("name", ["gfx900", "gfx90a", "gfx942", "gfx1030", "gfx1200", "gfx1250"])
@pytest.mark.parametrize("checked", [True, False])
def test_raw_buffers_are_upstreams(name, checked):
    fat = "memref<8xi32, #amdgpu.address_space<fat_raw_buffer>>"
    text = f"""func.func @f(%b: memref<8xi32>, %s: i14) -> {fat} {{
      %r = amdgpu.fat_raw_buffer_cast %b cacheSwizzleStride(%s) boundsCheck({str(checked).lower()})
          : memref<8xi32> to {fat}
      return %r : {fat}
    }}"""
    lowered = run_oracle("mlir-opt-22", f"--convert-amdgpu-to-rocdl=chipset={name}", input=text)
    constants = {t: int(v) for v, t in re.findall(r"constant\((\d+) : (i\d+)\)", lowered.stdout)}
    found = layout(name)
    assert constants["i32"] == found.raw_flags(checked)
    assert constants["i16"] == found.cache_swizzle
    size = None if checked else found.unchecked_num_records
    assert f"constant({size or 32} : i64)" in lowered.stdout


def test_the_largest_buffer():
    assert layout("gfx1200").max_num_records == 2**32 - 1
    assert layout("gfx1250").max_num_records == 2**45 - 1


@pytest.mark.parametrize(
    ("name", "fields", "indexed", "mode"),
    [
        ("gfx942", {}, False, "bytes"),
        ("gfx942", {"stride": 64, "cache_swizzle": 1}, False, "bytes"),
        ("gfx942", {"stride": 16}, True, "index"),
        ("gfx942", {"add_tid": 1, "data_format": 0}, False, "none"),
        ("gfx942", {"data_format": 0}, False, "unbound"),
        ("gfx803", {"stride": 16}, True, "linear"),
        ("gfx700", {"stride": 16}, True, "record"),
        ("gfx1030", {"oob_select": 0}, False, "record"),
        ("gfx1030", {"oob_select": 1}, False, "index"),
        ("gfx1100", {"oob_select": 2}, False, "empty"),
        ("gfx1100", {}, False, "bytes"),
        ("gfx1100", {"swizzle": 1, "stride": 8}, True, "record"),
        ("gfx1200", {"type": 2}, False, "unbound"),
        ("gfx1250", {}, False, "linear"),
        ("gfx1250", {"oob_select": 1}, True, "linear-record"),
        ("gfx1250", {"swizzle": 1}, True, "none"),
    ],
)
def test_how_a_descriptor_is_checked(name, fields, indexed, mode):
    assert RangeCheck(layout(name), words_of(name, **fields), indexed).mode == mode


def beyond(name, offsets, index=0, soffset=0, indexed=False, **fields):
    words = words_of(name, **fields)
    check, offsets = RangeCheck(layout(name), words, indexed), np.array(offsets, "uint32")
    found = check.out_of_range(words, offsets, 4, index, soffset)
    return np.broadcast_to(found, offsets.shape).astype(int).tolist()


def test_what_is_out_of_range():
    offsets = [0, 12, 13, 16, 2**32 - 2]
    assert beyond("gfx942", offsets, num_records=16) == [0, 0, 1, 1, 1]
    assert beyond("gfx942", offsets, soffset=4, num_records=16) == [0, 0, 1, 1, 1]
    assert beyond("gfx1100", offsets, soffset=4, num_records=16) == [0, 1, 1, 1, 1]
    assert beyond("gfx1100", offsets, num_records=16, oob_select=2) == [0] * 5
    assert beyond("gfx1100", offsets, num_records=16, oob_select=1) == [0] * 5
    assert beyond("gfx1100", offsets, num_records=16, oob_select=0) == [1] * 5
    assert beyond("gfx1250", offsets, num_records=2**40) == [0] * 5
    records = {"indexed": True, "stride": 4, "stride_scale": 1, "oob_select": 0}
    assert beyond("gfx1200", offsets, index=1, num_records=2, **records) == [0, 0, 1, 1, 1]
    assert beyond("gfx1200", offsets, index=2, num_records=2, **records) == [1] * 5
    assert beyond("gfx1250", offsets, index=1, num_records=33, **records) == [0, 0, 0, 1, 1]


def test_a_disputed_outcome_is_marked_where_it_matters():
    def doubts(name, **options):
        words = words_of(name, num_records=16)
        check, offsets = RangeCheck(layout(name), words), np.array([0, 12, 14, 16], "uint32")
        found = check.doubts(words, offsets, 4, **options)
        return {
            note.split()[1]: np.flatnonzero(mask).tolist() for note, mask in found if mask.any()
        }

    assert doubts("gfx942", soffset=4, atomic=True) == {"is": [1], "access": [2]}
    assert doubts("gfx950", atomic=True) == {"access": [2], "out-of-range": [2, 3]}
    assert doubts("gfx1100", soffset=4, atomic=True) == {}


@pytest.mark.parametrize("checked", [True, False])
def test_a_chips_own_descriptors_have_no_problems(checked):
    for name in CHIPS:
        found, words = layout(name), words_of(name, checked, base=0x1000, num_records=64)
        assert (
            descriptor_problems(found, words)
            == descriptor_problems(found, [None, None, None, words[3]])
            == []
        )
        assert operand_problems(found, found.raw_flags(checked), found.cache_swizzle) == []
        assert descriptor_problems(found, [0, 0, 0, 0]) == []


@pytest.mark.parametrize(
    ("name", "word3", "first", "meant_for"),
    [
        ("gfx1030", 0x00027000, "resource_level is 0", "gfx9"),
        ("gfx1100", 0x00027000, "oob_select is 0", "gfx9"),
        ("gfx1200", 0x00020000, "oob_select is 0", "gfx9"),
        ("gfx942", 0x31027000, "reserved on gfx9", "gfx10, gfx11 or gfx12.0"),
        ("gfx942", 0, "unbinds the buffer", "gfx1250"),
        ("gfx1250", 0x00027000, "a stride of 39", "gfx9"),
        ("gfx1250", 0x31027000, "swizzle is set", "gfx10, gfx11 or gfx12.0"),
        ("gfx1100", 0x11027000, "goes unchecked", None),
        ("gfx942", 0x80027000 - (1 << 32), "type is 2", None),
    ],
)
def test_wrong_bits_from_word_3_alone(name, word3, first, meant_for):
    found = descriptor_problems(layout(name), [None, None, None, word3], indexed=False)
    assert first in found[0]
    assert re.findall("meant for (.*);", found[-1]) == [meant_for] * bool(meant_for)


def test_wrong_operands():
    assert "drops the rest" in operand_problems(layout("gfx1250"), 0x27000, 0)[0]
    assert "meant for gfx9" in operand_problems(layout("gfx1100"), 0x27000)[-1]
    assert operand_problems(layout("gfx1100"), 0x01027000, stride=16) == []


def test_the_import_is_light():
    script = "import sys, drylane.target.descriptor_problems; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    assert "drylane.target.descriptor" in loaded.split()
    assert not {"numpy", "dataclasses", "json"} & set(loaded.split())

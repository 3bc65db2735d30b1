"""Exchange between lanes. The expected patterns are the ISA manuals' own examples and formulas."""

import numpy as np
import pytest

from support.simulator import each_lane, intrinsic

OLD = -7


def sources(lines, chip="gfx942", wave=64, active=None):
    """Whose `%a` each lane gets: a lane, None for zero, or OLD. Two workgroups of two waves agree."""
    values = np.arange(4 * wave, dtype=np.int32) + 1000
    on = np.tile([active is None or lane in active for lane in range(wave)], 4)
    text = f"%r = scf.if %b -> i32 {{\n{lines}\nscf.yield %x : i32\n}} else {{\nscf.yield %i{OLD} : i32\n}}"
    options = {"chipset": chip, "wave": wave, "block": 2 * wave}
    rows = each_lane(text, [("i32", values), ("i1", on)], ("i32", 4), **options).view(np.int32)
    waves = [
        [None if x == 0 else OLD if x == OLD else x - 1000 - n * wave for x in row]
        for n, row in enumerate(rows.reshape(4, wave).tolist())
    ]
    assert waves == [waves[0]] * 4
    return waves[0]


def call(name, *arguments):
    return "%x = " + intrinsic(f"amdgcn.{name}", arguments)


def dpp(control, rows=15, banks=15, bound="false"):
    return f"%x = rocdl.update.dpp %i{OLD}, %a with {control}, {rows}, {banks}, {bound} : i32"


def in_each_row(pattern):
    return [x if x in (OLD, None) else row + x for row in range(0, 64, 16) for x in pattern]


@pytest.mark.parametrize(
    ("control", "want"),
    [
        (0b00_01_11_11, [quad + x for quad in range(0, 64, 4) for x in (3, 3, 1, 0)]),
        (0x103, in_each_row([*range(3, 16), OLD, OLD, OLD])),
        (0x112, in_each_row([OLD, OLD, *range(14)])),
        (0x122, in_each_row([14, 15, *range(14)])),
        (0x130, [*range(1, 64), OLD]),
        (0x134, [*range(1, 64), 0]),
        (0x138, [OLD, *range(63)]),
        (0x13C, [63, *range(63)]),
        (0x140, in_each_row(range(15, -1, -1))),
        (0x141, in_each_row([*range(7, -1, -1), *range(15, 7, -1)])),
        (0x142, [OLD] * 16 + [15] * 16 + [31] * 16 + [47] * 16),
        (0x143, [OLD] * 32 + [31] * 32),
        (0x155, in_each_row([5] * 16)),
    ],
)
def test_dpp_controls(control, want):
    assert sources(dpp(control)) == want


def test_dpp_masks_bounds_and_idle_lanes():
    assert sources(dpp(0x161), "gfx1100", 32) == [lane ^ 1 for lane in range(32)]
    assert (
        sources(dpp(0x111, 0b0010, 0b0001, "true")) == [OLD] * 16 + [None, 16, 17, 18] + [OLD] * 44
    )
    assert sources(dpp(0x111), active={1, 2})[:4] == [OLD, OLD, 1, OLD]
    assert sources(dpp(0x111, bound="true"), active={1, 2})[:4] == [OLD, None, 1, OLD]


@pytest.mark.parametrize(
    ("pattern", "manual"),
    [
        (
            0xE000,
            "1,11,9,19,5,15,d,1d,3,13,b,1b,7,17,f,1f,2,12,a,1a,6,16,e,1e,4,14,c,1c,8,18,10,20",
        ),
        (
            0xE010,
            "1,9,5,d,3,b,7,f,2,a,6,e,4,c,8,10,11,19,15,1d,13,1b,17,1f,12,1a,16,1e,14,1c,18,20",
        ),
        (
            0xC420,
            "20,1,2,3,4,5,6,7,8,9,a,b,c,d,e,f,10,11,12,13,14,15,16,17,18,19,1a,1b,1c,1d,1e,1f",
        ),
        (
            0xC021,
            "1,4,3,6,5,8,7,a,9,c,b,e,d,10,f,12,11,14,13,16,15,18,17,1a,19,1c,1b,1e,1d,20,1f,2",
        ),
        (0x801B, ",".join(f"{(lane ^ 3) + 1:x}" for lane in range(32))),
        (0x1F << 10 | 0x1F, ",".join(f"{32 - lane:x}" for lane in range(32))),
        (3 << 5 | 0x18, ",".join(f"{lane // 8 * 8 + 4:x}" for lane in range(32))),
    ],
)
def test_swizzle_modes(pattern, manual):
    want = [half + int(x, 16) - 1 for half in (0, 32) for x in manual.split(",")]
    assert sources(f"%x = rocdl.ds_swizzle %a, %i{pattern} : (i32, i32) -> i32") == want


NEXT = "%n = arith.addi %ti, %i1 : i32\n%at = arith.muli %n, %i4 : i32\n"
PULL = NEXT + "%x = rocdl.ds_bpermute %at, %a : (i32, i32) -> i32"


def test_bpermute_crosses_the_halves_only_where_the_chip_can():
    assert sources(PULL) == sources(PULL, "gfx1201") == [*range(1, 64), 0]
    assert sources(PULL, "gfx1100") == [*range(1, 32), 0, *range(33, 64), 32]
    assert sources(PULL, active={0, 1})[:3] == [1, None, OLD]


def test_permute_pushes():
    assert sources(NEXT + call("ds.permute", "%at", "%a")) == [63, *range(63)]
    assert sources(NEXT + call("ds.permute", "%at", "%a"), active={4, 5})[4:7] == [None, 4, OLD]


def test_reading_and_writing_one_lane():
    assert sources("%x = rocdl.readfirstlane %a : i32", active={9, 50})[50] == 9
    assert sources("%x = rocdl.readlane %a, %i37 : (i32, i32) -> i32") == [37] * 64
    assert sources(call("writelane", "%i0", "%i2", "%a"))[:4] == [0, 1, None, 3]


def test_permlanes():
    low, high = f"%i{0x01234567}", f"%i{0x76543210}"
    pattern = [*range(7, -1, -1), *range(8)]
    within, across = (
        sources(call(name, f"%i{OLD}", "%a", low, high, "%false", "%false"), "gfx1100", 32)
        for name in ("permlane16", "permlanex16")
    )
    assert within == pattern + [16 + x for x in pattern]
    assert across == within[16:] + within[:16]
    assert sources(call("permlane64", "%a"), "gfx1100") == [*range(32, 64), *range(32)]
    assert sources(call("mov.dpp8", "%a", f"%i{0o01234567}"), "gfx1100", 32) == [
        x ^ 7 for x in range(32)
    ]


@pytest.mark.parametrize("row", [16, 32])
def test_row_swaps(row):
    def result(first, second, member):
        return sources(
            f"%p = rocdl.permlane{row}.swap {first}, {second}, false, false : (i32, i32) -> !llvm.struct<(i32, i32)>\n"
            f"%x = llvm.extractvalue %p[{member}] : !llvm.struct<(i32, i32)>",
            "gfx950",
        )

    assert result(f"%i{OLD}", "%a", 0) == [x - row if x & row else OLD for x in range(64)]
    assert result("%a", f"%i{OLD}", 1) == [OLD if x & row else x + row for x in range(64)]


def test_only_gfx1250_swaps_with_idle_lanes_unasked():
    lines = (
        f"%p = rocdl.permlane16.swap %i{OLD}, %a, false, true : (i32, i32) -> !llvm.struct<(i32, i32)>\n"
        "%x = llvm.extractvalue %p[0] : !llvm.struct<(i32, i32)>"
    )
    assert sources(lines, "gfx950", 64, active=[16])[16] is None
    assert sources(lines, "gfx1250", 32, active=[0, 16])[16] == 0
    with pytest.raises(AssertionError, match=r"undefined-behavior.*not active"):
        sources(lines, "gfx1250", 32, active=[16])


def test_ballot_and_mbcnt_rank_the_lanes_that_vote():
    votes = np.random.default_rng(1).random(256) < 0.4
    text = """%all = rocdl.ballot %a : i64
        %pair = llvm.bitcast %all : i64 to vector<2xi32>
        %lo = llvm.extractelement %pair[%i0 : i32] : vector<2xi32>
        %hi = llvm.extractelement %pair[%i1 : i32] : vector<2xi32>
        %part = rocdl.mbcnt.lo %lo, %i0 : (i32, i32) -> i32
        %r = rocdl.mbcnt.hi %hi, %part : (i32, i32) -> i32"""
    rows = each_lane(text, [("i1", votes)], ("i32", 4)).view(np.int32).reshape(4, 64)
    np.testing.assert_array_equal(rows, votes.reshape(4, 64).cumsum(1) - votes.reshape(4, 64))


def test_a_wave_reduction_leaves_out_idle_lanes():
    assert sources(call("wave.reduce.min", "%a", "%i0"), active={20, 30})[30] == 20
    assert sources(call("wave.reduce.umax", "%a", "%i0"), active={20, 30})[20] == 30


@pytest.mark.parametrize(("bits", "dtype"), [(16, np.uint16), (8, np.uint8)])
def test_a_transposing_load_gives_each_lane_a_column(bits, dtype):
    count = 64 // bits
    tiles = np.arange(64 * count).astype(dtype).reshape(4, count, 16)
    type, lds = f"vector<{count}xi{bits}>", f"memref<64x{count}xi{bits}, LDS>"
    text = f"""%lds = memref.alloc() : {lds}
        vector.store %a, %lds[%t, %c0] : {lds}, {type}
        %r = amdgpu.transpose_load %lds[%t, %c0] : {lds} -> {type}"""
    rows = each_lane(text, [(type, tiles.reshape(64, count))], (type, 8), chipset="gfx950")
    np.testing.assert_array_equal(rows.view(dtype).reshape(4, 16, count), tiles.swapaxes(1, 2))


@pytest.mark.parametrize(
    ("name", "type", "dtype"),
    [("b128", "vector<8xi16>", np.uint16), ("b64", "vector<2xi32>", np.uint8)],
)
def test_rdna4_transposes_blocks_of_eight(name, type, dtype):
    tiles = np.arange(256).astype(dtype).reshape(4, 8, 8)
    text = f"""%global = llvm.addrspacecast %qa : !llvm.ptr to !llvm.ptr<1>
        %r = rocdl.global.load.tr.{name} %global : !llvm.ptr<1> -> {type}"""
    rows = each_lane(
        text, [(type, tiles.reshape(32, 8))], (type, 8 * tiles.itemsize), chipset="gfx1201"
    )
    np.testing.assert_array_equal(rows.view(dtype).reshape(4, 8, 8), tiles.swapaxes(1, 2))

"""The syntax and the verifier of the amdgpu dialect, against mlir-opt's."""

import pytest

import drylane
from drylane.dialects.amdgpu.examples import EXAMPLES
from drylane.ir.parsing.parser import Parser
from drylane.ir.registry import find_spec, op_names
from drylane.support.diagnostics import Source

from support.amdgpu import (
    FAT,
    cast,
    descriptor,
    dma_base,
    dpp,
    ext_matrix,
    function,
    gather,
    mfma,
    module,
    scaled_wmma,
    sparse,
    wmma,
)
from support.mlir import (
    assert_agrees_with_upstream,
    assert_upstream_refuses_each,
    parse_error,
    upstream_reprint,
)

VALID = [
    cast("8xi8", f"8xi8, {FAT}", "resetOffset boundsCheck(false) cacheSwizzleStride(%s{i14})"),
    cast("?xi8, strided<[1], offset: ?>", f"?xi8, {FAT}", "resetOffset"),
    cast("2x4xi8, strided<[4, 1], offset: 3>", f"2x4xi8, {FAT}", "resetOffset"),
    cast("?x4xi8, strided<[4, 1], offset: 3>", f"?x4xi8, strided<[4, 1]>, {FAT}", "resetOffset"),
    cast("8xi8, strided<[1]>", f"8xi8, strided<[1]>, {FAT}", "resetOffset"),
    cast("8xi8, strided<[1], offset: 2>, 1", f"8xi8, strided<[1], offset: 2>, {FAT}"),
    "amdgpu.raw_buffer_load {boundsCheck = false, mine} %m{memref<f32>}[] : memref<f32> -> f32",
    "amdgpu.raw_buffer_store %v{f32} -> %m{memref<f32>}[] : f32 -> memref<f32>",
    dpp("quad_perm([1, 0, 3, 2]) {bank_mask = 3 : i32, bound_ctrl = true}"),
    dpp("wave_shl(unit)", "f64"),
    "amdgpu.permlane_swap %x{i8} 16 {fetch_inactive = true} : i8",
    "amdgpu.sched_barrier allow = <none>",
    "amdgpu.memory_counter_wait",
    "amdgpu.memory_counter_wait tensor(1) exp(2) store(3)",
    "amdgpu.packed_trunc_2xfp8 %x{f32}, undef into %e{vector<4xf8E5M2>}[word 1]"
    " : f32 to vector<4xf8E5M2> into vector<4xf8E5M2>",
    "amdgpu.ext_packed_fp8 %x{f8E5M2}[0] : f8E5M2 to f32",
    mfma("32x32x1", "f32", "vector<32xf32>", "{blocks = 2 : i32, cbsz = 1 : i32, abid = 1 : i32}"),
    mfma("16x16x32", "i64", "vector<4xi32>", blgp="rotate_16_right"),
    mfma("4x4x4", "f64", "f64", "{blocks = 4 : i32, negateA, negateC}"),
    wmma("8xui8", "8xui8", "8xi32", "{clamp, unsignedB}"),
    sparse("16x16x64", "8xf8E5M2", "16xf8E4M3FN", "4xf32", "2xi16", "{abid = 1 : i32}"),
    scaled_wmma(32, "128xf4E2M1FN", "64xf4E2M1FN", "16xf32", "f8E4M3FN", "f8E4M3FN"),
    scaled_wmma(16, "64xf8E5M2", "64xf4E2M1FN", "8xf32", scale_b="f8E4M3FN", lane=16),
    gather("i8", f"8xi8, {FAT}", "1xi8, strided<[2]>, 3"),
    descriptor(
        "%n{index}, 4",
        "%n, 1",
        "2, %n",
        "padShared(%p{i32} every %p) workgroupMask %w{vector<16xi1>} earlyTimeout %e{i1}"
        " atomicBarrier(%l{memref<2xi64, 3>}[%n] : memref<2xi64, 3>) iterate %n, %p, %n",
    ),
    descriptor("4", "1", "2", "workgroupMask %w{vector<16xi1>}", rows="vector<13xi16>"),
]
INVALID = {
    "gives 'memref<8xi8, #amdgpu.address_space<fat_raw_buffer>>'": cast("8xi8", "8xi8"),
    "needs a strided source for resetOffset, not 'memref<8xi8": cast(
        "8xi8, affine_map<(i) -> (2 * i)>", "8xi8", "resetOffset"
    ),
    "global memory": "amdgpu.raw_buffer_load %m{memref<f32, 3>}[] : memref<f32, 3> -> f32",
    "needs 1 indices, but has 0": "amdgpu.raw_buffer_load %m{memref<4xf32>}[] : memref<4xf32> -> f32",
    "cannot move 'i32' through 'memref<f32>': their elements differ": "amdgpu.raw_buffer_load %m{memref<f32>}[] : memref<f32> -> i32",
    "moves elements of at most 64 bits, not 'i128'": dpp("row_mirror", "i128"),
    "needs a list of 4 lanes for quad_perm": dpp("quad_perm([0, 1])"),
    "takes only lanes 0 to 3 in quad_perm": dpp("quad_perm([0, 1, 2, 4])"),
    "needs a distance, as in row_ror(1 : i32)": dpp("row_ror"),
    "attribute 'permArgument'": dpp("row_ror(1)"),
    "moves by 1 to 15 lanes, not 16": dpp("row_shl(16 : i32)"),
    "takes no argument for row_mirror, but has 1 : i32": dpp("row_mirror(1 : i32)"),
    "takes rows of 16 or 32 lanes": "amdgpu.permlane_swap %x{i8} 8 : i8",
    "must be": "amdgpu.swizzle_bitmode %x{si32} 1 2 4 : si32",
    "needs the vector that it packs into to be a": "amdgpu.packed_stoch_round_fp8 %x{f32} + %r{i32} into"
    " %e{vector<4xf8E5M2>}[0] : f32 to vector<4xf8E4M3FN> into vector<4xf8E5M2>",
    "needs 'index' to be an integer of type i32 from 0 to 3, not 4": "amdgpu.ext_packed_fp8 %x{f8E5M2}[4] : f8E5M2 to f32",
    "needs a result shaped like 'vector<8xf8E5M2>'": ext_matrix("8xf8E5M2", 32, 0, 0, "16xf32"),
    "takes firstScaleByte 0 or 1 for fp4 and fp6 in blocks of 16": ext_matrix(
        "8xf4E2M1FN", 16, 0, 2
    ),
    "takes firstScaleByte 0 or 2 for fp4 and fp6 in blocks of 32": ext_matrix(
        "8xf4E2M1FN", 32, 0, 1
    ),
    "takes firstScaleLane and firstScaleByte 0 and 0, or 16 and 2": ext_matrix(
        "8xf8E5M2", 16, 16, 0
    ),
    "expected a shape MxNxK, as in 16x16x4": mfma("16x4", "f32", "vector<4xf32>"),
    "needs 'm' to be an integer of type i32, one of 4, 16 or 32": mfma(
        "8x16x4", "f32", "vector<4xf32>"
    ),
    "needs sources of one type, not 'f32' and 'f64'": mfma(
        "16x16x4", "f32", "vector<4xf32>", b="f64"
    ),
    "can multiply a small float only by another": mfma(
        "16x16x32", "vector<8xf8E5M2>", "vector<4xf32>", b="vector<8xi8>"
    ),
    "needs sources of one length, not 'vector<8xf8E5M2>' and": mfma(
        "16x16x32", "vector<8xf8E5M2>", "vector<4xf32>", b="vector<32xf8E5M2>"
    ),
    "needs 1 source elements in each lane, but has 4": mfma("16x16x4", "i32", "vector<4xi32>"),
    "needs 4 result elements in each lane, but has 16": mfma("16x16x4", "f32", "vector<16xf32>"),
    "takes no blgp for f64": mfma("16x16x4", "f64", "vector<4xf64>", blgp="bcast_first_32"),
    "takes no cbsz for f64": mfma("16x16x4", "f64", "vector<4xf64>", "{cbsz = 1 : i32}"),
    "needs an abid from 0 to 2 ** cbsz - 1": mfma(
        "16x16x4", "f32", "vector<4xf32>", "{abid = 1 : i32}"
    ),
    "takes negateA, negateB and negateC only for f64": mfma(
        "16x16x4", "f32", "vector<4xf32>", "{negateB}"
    ),
    "needs sources of one length, not 'vector<16xf16>' and": wmma("16xf16", "8xf16", "8xf32"),
    "needs int sources for its int result": wmma("8xf16", "8xf16", "8xi32"),
    "needs float sources for its float result": wmma("8xi8", "8xi8", "8xf32"),
    "cannot multiply 'vector<8xf16>' by 'vector<8xbf16>': only": wmma("8xf16", "8xbf16", "8xf32"),
    "can clamp only integers": wmma("8xf16", "8xf16", "8xf32", "{clamp}"),
    "takes unsignedA and unsignedB only for integers": wmma(
        "8xf16", "8xf16", "8xf32", "{unsignedA}"
    ),
    "needs sourceB, the dense one, twice as long as sourceA": sparse(
        "16x16x32", "8xf16", "8xf16", "4xf32", "4xi8"
    ),
    "cannot multiply 'f16' by 'bf16'": sparse("16x16x32", "4xf16", "8xbf16", "4xf32", "4xi8"),
    "between 0 and 3": sparse("16x16x32", "4xf16", "8xf16", "4xf32", "4xi8", "{abid = 4 : i32}"),
    "0 or 1 for 8-bit": sparse("16x16x64", "8xi8", "16xi8", "4xi32", "2xi16", "{abid = 2 : i32}"),
    "takes its sparse indices as 'vector<4xi8>' for 16-bit sources": sparse(
        "16x16x32", "4xf16", "8xf16", "4xf32", "2xi16"
    ),
    "needs 16 source elements in each lane, but has 8": sparse(
        "16x16x64", "4xf16", "8xf16", "4xf32", "4xi8"
    ),
    "gives 8 elements, not 16": scaled_wmma(16, "64xf8E5M2", "64xf8E5M2", "16xf32"),
    "has the shape 32x16x128 only for fp4": scaled_wmma(32, "64xf8E5M2", "64xf8E5M2", "16xf32"),
    "needs a sourceA of length 64 at 16x16x128, not 128": scaled_wmma(
        16, "128xf4E2M1FN", "64xf8E5M2", "8xf32"
    ),
    "needs a sourceB of length 64 at 32x16x128, not 128": scaled_wmma(
        32, "128xf4E2M1FN", "128xf4E2M1FN", "16xf32"
    ),
    "takes no a_first_scale_lane but 0 at 32x16x128": scaled_wmma(
        32, "128xf4E2M1FN", "64xf4E2M1FN", "16xf32", lane=16
    ),
    "has no form that scales f8E5M2 by f8E4M3FN and f4E2M1FN by": scaled_wmma(
        16, "64xf8E5M2", "64xf4E2M1FN", "8xf32", "f8E4M3FN"
    ),
    "scales f4E2M1FN by f8E4M3FN": scaled_wmma(
        16, "64xf4E2M1FN", "64xf4E2M1FN", "8xf32", "f8E4M3FN"
    ),
    "needs a destination whose last stride is 1": gather("i8", "8xi8", "8xi8, strided<[2]>, 3"),
    "cannot copy 'i8' into a memref of 'f32'": gather("i8", "8xi8", "8xf32, 3"),
    "moves 1, 2, 4, 12 or 16 bytes for each lane": gather("i64", "8xi8", "8xi8, 3"),
    "reads only from global memory or a fat_raw_buffer": gather("i8", "8xi8, 3", "8xi8, 3"),
    "writes only to workgroup memory": gather("i8", "8xi8", "8xi8"),
    "reads only from workgroup memory": "amdgpu.transpose_load %m{memref<f16>}[] : memref<f16> -> vector<4xf16>",
    "32 bits": "amdgpu.transpose_load %m{memref<f32, 3>}[] : memref<f32, 3> -> vector<4xf32>",
    "loads 8 elements of 8 bits, not 4": "amdgpu.transpose_load %m{memref<i8, 3>}[] : memref<i8, 3> -> vector<4xi8>",
    "cannot move 'i32' to or from a tile of 'f32'": dma_base("8xi32", "8xf32, 3"),
    "needs its tile in workgroup memory": dma_base("8xi32", "8xi32"),
    "needs its tensor in global memory": dma_base("8xi32, 3", "8xi32, 3"),
    "needs numbers of 8, 16, 32 or 64 bits as elements, not 'i4'": dma_base("8xi4", "8xi4, 3"),
    "needs at least one stride": descriptor("", "", ""),
    "needs a last stride of 1": descriptor("4", "2", "4"),
    "describes at most 5 dimensions": descriptor(*["1, 1, 1, 1, 1, 1"] * 3),
    "needs a stride for each size": descriptor("4, 4", "1", "4, 4"),
    "needs a size of the tile for each size of the tensor": descriptor("4", "1", "4, 4"),
    "needs its atomic barrier in workgroup memory": descriptor(
        "4", "1", "4", "atomicBarrier(%l{memref<i64>}[] : memref<i64>)"
    ),
    "gathers from at most 2 dimensions": descriptor(*["1, 1, 1"] * 3, rows="vector<4xi16>"),
    "needs indices of 'i16', as its base says": descriptor("4", "1", "4", rows="vector<4xi32>"),
    "i16 or i32": "%x = builtin.unrealized_conversion_cast %b{!amdgpu.tdm_gather_base<i8, i8>} : i8",
}
# Another release's spelling, and today's.
SPELLINGS = [
    (
        mfma(
            "",
            "f32",
            "vector<32xf32>",
            "{m = 32 : i32, n = 32 : i32, k = 1 : i32, blocks = 2 : i32}",
        ),
        mfma("32x32x1", "f32", "vector<32xf32>", "{blocks = 2 : i32}"),
    ),
    (
        "amdgpu.mfma %a{f64} * %b{f64} + %c{vector<4xf64>}"
        " {m = 16 : i32, n = 16 : i32, k = 4 : i32, negateA} blgp = none : f64, vector<4xf64>",
        mfma("16x16x4", "f64", "vector<4xf64>", "{negateA}"),
    ),
    (
        wmma("16xi8", "16xi8", "8xi32", "{clamp}").replace("16x16x16", ""),
        wmma("16xi8", "16xi8", "8xi32", "{clamp}"),
    ),
    tuple(
        f"amdgpu.scaled_mfma {shape}(%s{{f8E8M0FNU}}[0] * %a{{vector<32xf8E5M2>}}) * (%s[1] * %a)"
        f" + %c{{vector<4xf32>}} {attributes}"
        " : f8E8M0FNU, vector<32xf8E5M2>, f8E8M0FNU, vector<32xf8E5M2>, vector<4xf32>"
        for shape, attributes in [
            ("", "{m = 16 : i32, n = 16 : i32, k = 128 : i32}"),
            ("16x16x128 ", ""),
        ]
    ),
    (
        "%x = arith.addi %n{i32}, %n : i32\n" + cast("8xi8", f"8xi8, {FAT}", "validBytes(%x)"),
        "%x = arith.addi %n{i32}, %n : i32\n%y = arith.extui %x : i32 to i64\n"
        + cast("8xi8", f"8xi8, {FAT}", "validBytes(%y)"),
    ),
    (
        cast("8xi8, strided<[1], offset: ?>", f"8xi8, strided<[1]>, {FAT}", "resetOffset"),
        "%b = "
        + cast("8xi8, strided<[1], offset: ?>", f"8xi8, {FAT}", "resetOffset")
        + f"\nmemref.cast %b : memref<8xi8, {FAT}> to memref<8xi8, strided<[1]>, {FAT}>",
    ),
]


def test_every_op_has_a_summary_and_an_example():
    assert len(op_names("amdgpu")) == 33
    assert sorted(EXAMPLES) == op_names("amdgpu")
    assert all(find_spec(name).summary for name in EXAMPLES)
    assert all(name in e.body.splitlines()[-1] for name in EXAMPLES for e in EXAMPLES[name])


def test_the_examples_read_and_print_as_upstream():
    assert_agrees_with_upstream(module(e.function for found in EXAMPLES.values() for e in found))


def test_optional_syntax_reads_and_prints_as_upstream():
    assert_agrees_with_upstream(module(map(function, VALID)))


@pytest.mark.parametrize("message", INVALID)
def test_the_verifier_says_what_is_wrong(message):
    assert message in parse_error(function(INVALID[message])).message


def test_upstream_refuses_the_same():
    assert_upstream_refuses_each(map(function, INVALID.values()))


@pytest.mark.parametrize(("other", "today"), SPELLINGS)
def test_other_releases_spellings_become_todays(other, today):
    assert upstream_reprint(str(drylane.parse(function(other)))) == upstream_reprint(
        function(today)
    )


def test_another_releases_spelling_is_verified_as_todays():
    other = mfma("", "f32", "vector<16xf32>", "{m = 16 : i32, n = 16 : i32, k = 4 : i32}")
    assert (
        "needs 4 result elements in each lane, but has 16" in parse_error(function(other)).message
    )


def test_target_is_rdna_is_dropped_with_a_warning():
    load = "amdgpu.raw_buffer_load {} %m{{memref<f32>}}[] : memref<f32> -> f32".format
    parser = Parser(
        Source("old.mlir", function(load("{boundsCheck = false, targetIsRDNA = true}")))
    )
    assert str(parser.file()) == str(drylane.parse(function(load("{boundsCheck = false}"))))
    [warning] = parser.warnings
    assert "the chipset decides" in warning.message

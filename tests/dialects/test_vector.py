"""The vector dialect's syntax and verifiers, against `mlir-opt-22`."""

import re

import pytest

from drylane.ir.registry import op_names

from support.mlir import (
    assert_agrees_with_upstream,
    assert_each_refused_like_upstream,
    assert_read_alike,
    parse_error,
)

VALUES = {
    "i": "index",
    "n": "i32",
    "f": "f32",
    "z": "vector<f32>",
    "one": "vector<1xf32>",
    "v": "vector<4xf32>",
    "w": "vector<8xf32>",
    "ints": "vector<4xi32>",
    "k": "vector<4xi1>",
    "k48": "vector<4x8xi1>",
    "k448": "vector<4x4x8xi1>",
    "a": "vector<4x8xf32>",
    "b": "vector<8x4xf32>",
    "c": "vector<4x4xf32>",
    "m": "memref<?x?xf32>",
    "m0": "memref<f32>",
    "m1": "memref<?xf32>",
    "m48": "memref<4x8xf32>",
    "mv": "memref<?x?xvector<4xf32>>",
    "gaps": "memref<?xf32, strided<[2]>>",
    "t": "tensor<4xf32>",
}
MATMUL = (
    "indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>, "
    'affine_map<(i, j, k) -> (i, j)>], iterator_types = ["parallel", "parallel", "reduction"]'
)
DOT = (
    "indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> (k)>, affine_map<(k) -> ()>], "
    'iterator_types = ["reduction"]'
)
SWAP = "permutation_map = affine_map<(i, j) -> (j, i)>"


def in_function(*lines):
    """`$v` stands for the type of `%v`."""
    arguments = ", ".join(f"%{name}: {type}" for name, type in VALUES.items())
    body = re.sub(r"\$(\w+)", lambda found: VALUES[found[1]], "\n".join(lines))
    return f"func.func @f({arguments}) {{\n{body}\nreturn\n}}\n"


EVERY_OP = f"""
vector.broadcast %f : f32 to $a
vector.broadcast %one : $one to $a
vector.broadcast %f : f32 to $z
vector.extract %a[1] : $w from $a
vector.extract %a[%i, -1] {{note}} : f32 from $a
vector.extract %z[] : f32 from $z
vector.extract %v[1] : $one from $v
vector.insert %f, %a[2, %i] : f32 into $a
vector.insert %f, %z[] : f32 into $z
vector.from_elements %f, %f : vector<2x1xf32>
vector.to_elements %v : $v
vector.extract_strided_slice %a {{offsets = [1], sizes = [2], strides = [1]}} : $a to vector<2x8xf32>
vector.insert_strided_slice %v, %a {{offsets = [1, 2], strides = [1]}} : $v into $a
vector.shape_cast %a : $a to $b
vector.bitcast %a : $a to vector<4x4xi64>
vector.shuffle %v, %w [0, -1, 11] : $v, $w
vector.shuffle %z, %z [0, 1] : $z, $z
vector.interleave %v, %v : $v -> $w
vector.deinterleave %a : $a -> $c
vector.transpose %a, [1, 0] : $a to $b
vector.step : vector<4xindex>
vector.fma %v, %v, %v : $v
vector.load %m[%i, %i] {{nontemporal = true, alignment = 16}} : $m, $v
vector.load %mv[%i, %i] : $mv, $v
vector.load %gaps[%i] : $gaps, $one
vector.store %a, %m[%i, %i] : $m, $a
vector.maskedload %m[%i, %i], %k, %v : $m, $k, $v into $v
vector.maskedstore %m[%i, %i], %k, %v {{alignment = 8}} : $m, $k, $v
vector.expandload %m1[%i], %k, %v : $m1, $k, $v into $v
vector.compressstore %m1[%i], %k, %v : $m1, $k, $v
vector.gather %m1[%i][%ints], %k, %v : $m1, $ints, $k, $v into $v
vector.scatter %m1[%i][%ints], %k, %v : $m1, $ints, $k, $v
vector.scatter %t[%i][%ints], %k, %v : $t, $ints, $k, $v -> $t
vector.type_cast %m48 : $m48 to memref<$a>
vector.transfer_read %m[%i, %i], %f, %k48 {{in_bounds = [true, false], {SWAP}}} : $m, $b
vector.transfer_read %m[%i, %i], %f {{permutation_map = affine_map<(i, j) -> (0, i)>}} : $m, $b
vector.transfer_read %mv[%i, %i], %v : $mv, $c
vector.transfer_read %m0[], %f : $m0, $z
vector.transfer_write %v, %m[%i, %i], %k {{note}} : $v, $m
vector.transfer_write %v, %t[%i] : $v, $t
vector.create_mask %i, %i : $k48
vector.constant_mask [2, 3] : $k48
vector.constant_mask [1] : vector<i1>
vector.reduction <add>, %v, %f fastmath<reassoc, nnan> : $v into f32
vector.reduction #vector.kind<xor>, %ints : $ints into i32
vector.multi_reduction <maximumf>, %a, %v [1] : $a to $v
vector.multi_reduction <mul>, %a, %f {{note}} [0, 1] : $a to f32
vector.scan <add>, %v, %z {{inclusive = true, reduction_dim = 0}} : $v, $z
vector.outerproduct %v, %w, %a {{kind = #vector.kind<minnumf>}} : $v, $w
vector.outerproduct %v, %f : $v, f32
vector.contract {{{MATMUL}}} %a, %b, %c {{note}} : $a, $b into $c
vector.contract {{{DOT}, kind = #vector.kind<mul>}} %v, %v, %f : $v, $v into f32
vector.mask %k {{ vector.reduction <add>, %v : $v into f32 }} : $k -> f32
vector.mask %k, %v {{ vector.transfer_read %m1[%i], %f : $m1, $v }} : $k -> $v
vector.mask %k {{ vector.transfer_write %v, %m1[%i] : $v, $m1 }} {{note}} : $k
vector.mask %k448 {{ vector.contract {{{MATMUL}}} %a, %b, %c : $a, $b into $c }} : $k448 -> $c
vector.mask %k {{ vector.yield %v : $v }} : $k -> $v
vector.mask %k {{ }} : $k
vector.print %v : $v punctuation <comma>
vector.print str "text"
vector.print punctuation <open>
vector.print %n : i32
"""


def test_every_op_agrees_with_upstream():
    assert_agrees_with_upstream(in_function(EVERY_OP))
    assert set(re.findall(r"(?<!#)vector\.\w+", EVERY_OP)) == set(op_names("vector"))


SLICE = "vector.extract_strided_slice %v {{offsets = [{}], sizes = [2], strides = [{}]}} : $v to {}"
READ = "vector.transfer_read %m[%i, %i], %f {{permutation_map = affine_map<{}>}} : $m, $a"


REFUSED = [
    ("vector.broadcast %v : $v to $a", "cannot stretch a dimension of 4 to 8"),
    ("vector.broadcast %a : $a to $w", "cannot drop dimensions"),
    ("vector.broadcast %n : i32 to $v", "needs one element type throughout, but source is"),
    ("vector.broadcast %t : $t to $v", "needs one element type throughout, but source is"),
    ("vector.extract %v[4] : f32 from $v", "has 4 as index #1; it takes 0 to 3, or -1 for poison"),
    ("vector.extract %v[0, 0] : f32 from $v", "has more indices than the vector has dimensions"),
    ("vector.extract %a[0] : $v from $a", "to be vector<8xf32>"),
    ("vector.insert %f, %a[0] : f32 into $a", "to be vector<8xf32>"),
    ("vector.from_elements %f : $v", "requires 4 elements"),
    (SLICE.format(3, 1, "vector<2xf32>"), "takes 2 elements from 3 on in dimension 0, which has 4"),
    (SLICE.format(0, 2, "vector<2xf32>"), "strides to be confined"),
    (SLICE.format(0, 1, "$v"), "result type to be vector<2xf32>"),
    (
        "vector.insert_strided_slice %v, %a {offsets = [0], strides = [1]} : $v into $a",
        "needs an offset for each dimension of the destination",
    ),
    (
        "vector.insert_strided_slice %v, %w {offsets = [5], strides = [1]} : $v into $w",
        "takes 4 elements from 5 on in dimension 0, which has 8",
    ),
    ("vector.shape_cast %a : $a to $c", "cannot turn 32 elements into 16"),
    ("vector.bitcast %v : $v to vector<4xf16>", "cannot turn rows of 128 bits into rows of 64"),
    ("vector.bitcast %a : $a to $b", "may change only the last dimension"),
    ("vector.shuffle %v, %v [8] : $v, $v", "mask index #1 out of range"),
    (
        "vector.shuffle %a, %b [0] : $a, $b",
        "needs two vectors that differ at most in their first dimension",
    ),
    ("vector.deinterleave %one : $one -> $one", "cannot halve rows of odd length"),
    ("vector.transpose %c, [0, 0] : $c to $c", "no permutation"),
    ("vector.transpose %a, [1, 0] : $a to $a", "to be vector<8x4xf32>"),
    ("vector.fma %ints, %ints, %ints : $ints", "floating-point"),
    ("vector.load %m[%i] : $m, $v", "requires 2 indices"),
    (
        "vector.load %m1[%i] : $m1, $a",
        "cannot move vector<4x8xf32> through memref<?xf32>, which has",
    ),
    ("vector.load %gaps[%i] : $gaps, $v", "needs a memref whose last stride is 1"),
    ("vector.load %m1[%i] : $m1, $ints", "element types should match"),
    ("vector.load %m1[%i] {alignment = 3} : $m1, $v", "alignment"),
    ("vector.store %w, %mv[%i, %i] : $mv, $w", "types should match"),
    ("vector.maskedload %m1[%i], %k, %w : $m1, $k, $w into $w", "mask shape"),
    ("vector.scatter %m1[%i][%ints], %k, %w : $m1, $ints, $k, $w", "indices"),
    ("vector.type_cast %m48 : $m48 to memref<$b>", "same shape"),
    (
        "vector.transfer_read %m1[%i], %f : $m1, $a",
        "needs a permutation_map to move vector<4x8xf32> through",
    ),
    ("vector.transfer_read %m[%i], %f : $m, $v", "requires 2 indices"),
    ("vector.transfer_read %m1[%i], %f {in_bounds = []} : $m1, $v", "in_bounds"),
    (READ.format("(i, j) -> (i)"), "needs a result in its permutation_map for each dimension of"),
    (READ.format("(i, j) -> (i, i)"), "names a dimension twice in its permutation_map"),
    (
        READ.format("(i, j) -> (i + j, 0)"),
        "takes only dimensions and 0 as results of its permutation_map",
    ),
    (
        "vector.transfer_write %v, %m1[%i] {permutation_map = affine_map<(i) -> (0)>} : $v, $m1",
        "cannot broadcast: its permutation_map has a 0",
    ),
    ("vector.create_mask %i : $k48", "needs a bound for each dimension, and one for a 0-D vector"),
    ("vector.constant_mask [5] : $k", "has a bound that lies outside its dimension"),
    ("vector.constant_mask [0, 1] : $k48", "has a bound of 0, so the others must be 0 too"),
    ("vector.reduction <xor>, %v : $v into f32", "cannot reduce 'f32' by 'xor'"),
    (
        "vector.reduction <add>, %a : $a into f32",
        "reduces one dimension, not 2; use vector.multi_reduction",
    ),
    ("vector.multi_reduction <add>, %a, %v [0] : $a to $v", "to be vector<8xf32>"),
    (
        "vector.scan <add>, %v, %z {inclusive = true, reduction_dim = 1} : $v, $z",
        "cannot scan along dimension 1: the rank is 1",
    ),
    ("vector.outerproduct %v, %c : $v, $c", "1-d vector"),
    (f"vector.contract {{{MATMUL}}} %a, %a, %a : $a, $a into $a", "invalid contracting"),
    (f"vector.contract {{{MATMUL}}} %a, %b, %a : $a, $b into $a", "accumulator"),
    (
        f"vector.contract {{{DOT}}} %a, %b, %f : $a, $b into f32",
        "needs 2 results in indexing map 0",
    ),
    ("vector.mask %k { vector.fma %v, %v, %v : $v } : $k -> $v", "maskable"),
    ("vector.mask %k { vector.reduction <add>, %w : $w into f32 } : $k -> f32", "vector<8xi1>"),
    ("vector.mask %k, %f { vector.reduction <add>, %v : $v into f32 } : $k -> f32", "passthru"),
    ("vector.mask %k { vector.reduction <add>, %v : $v into f32 } : $k", "yielded"),
    ('vector.print %f : f32 str "text"', "prints a string"),
]


def test_refuses_what_upstream_refuses():
    assert_each_refused_like_upstream(REFUSED, in_function)


@pytest.mark.parametrize(
    ("other", "today"),
    [
        ("vector.splat %f : $a", "vector.broadcast %f : f32 to $a"),
        ("vector.extractelement %v[%i : index] : $v", "vector.extract %v[%i] : f32 from $v"),
        ("vector.extractelement %z[] : $z", "vector.extract %z[] : f32 from $z"),
        (
            "vector.insertelement %f, %v[%n : i32] : $v",
            "%at = arith.index_cast %n : i32 to index\nvector.insert %f, %v[%at] : f32 into $v",
        ),
        ("vector.extract %a[1] : $a", "vector.extract %a[1] : $w from $a"),
        ("vector.extract %a[1 : i32, 2 : i32] : $a", "vector.extract %a[1, 2] : f32 from $a"),
        (
            '"vector.insert"(%f, %v) {position = [3]} : (f32, $v) -> $v',
            "vector.insert %f, %v[3] : f32 into $v",
        ),
        ("vector.interleave %v, %v : $v", "vector.interleave %v, %v : $v -> $w"),
        (
            "vector.reduction <minf>, %v, %f : $v into f32",
            "vector.reduction <minnumf>, %v, %f : $v into f32",
        ),
        (
            f"vector.contract {{{DOT}, kind = #vector.kind<maxf>}} %v, %v, %f : $v, $v into f32",
            f"vector.contract {{{DOT}, kind = #vector.kind<maxnumf>}} %v, %v, %f : $v, $v into f32",
        ),
        (
            '"vector.multi_reduction"(%a, %v) {kind = #vector.kind<maxf>, reduction_dims = [1]}'
            " : ($a, $v) -> $v",
            "vector.multi_reduction <maxnumf>, %a, %v [1] : $a to $v",
        ),
        (
            '"vector.transpose"(%a) {transp = [1, 0]} : ($a) -> $b',
            "vector.transpose %a, [1, 0] : $a to $b",
        ),
        (
            '"vector.shuffle"(%v, %v) {mask = [7]} : ($v, $v) -> $one',
            "vector.shuffle %v, %v [7] : $v, $v",
        ),
        (
            '"vector.transfer_read"(%m1, %i, %f) <{operandSegmentSizes = array<i32: 1, 1, 1, 0>,'
            " permutation_map = affine_map<(i) -> (i)>}> : ($m1, index, f32) -> $v",
            "vector.transfer_read %m1[%i], %f : $m1, $v",
        ),
    ],
)
def test_reads_other_releases_spellings(other, today):
    assert_read_alike(in_function(other), in_function(today))


def test_other_releases_spellings_are_verified():
    assert (
        "has 9 as index #1; it takes 0 to 3, or -1 for poison"
        in parse_error(in_function("vector.extract %v[9] : $v")).message
    )

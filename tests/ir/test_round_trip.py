"""What is read prints as the same IR."""

import pytest

import drylane

from support.mlir import assert_agrees_with_upstream

TYPES = """
!pair = !llvm.struct<(i32, array<4 x vector<2xf16>>, ptr<3>)>
#layout = strided<[?, 1], offset: ?>
func.func private @scalars(i1, i4, si8, ui64, i128, index, bf16, f16, tf32, f32, f64, none)
func.func private @small(f4E2M1FN, f6E2M3FN, f6E3M2FN, f8E3M4, f8E4M3, f8E4M3FN, f8E4M3FNUZ,
                         f8E4M3B11FNUZ, f8E5M2, f8E5M2FNUZ, f8E8M0FNU)
func.func private @shaped(vector<f32>, vector<4 x 2xi8>, vector<[4]xf32>, memref<0xf32>, memref<f32>,
  memref<?x4xf16, #layout, #gpu.address_space<workgroup>>, memref<*xf32, 1>, tensor<?x2xf32>,
  memref<4x4xvector<2xi4>, affine_map<(d0, d1) -> (d1 * 4 + d0 + 2)>, 3 : i32>,
  memref<4xf32, affine_map<(d0) -> (d0)>, 0>, memref<2xf32, #gpu<address_space<global>>>)
func.func private @others(!pair, complex<f32>, tuple<i1, f32>, (i32) -> (() -> i1),
  !llvm.struct<"n", packed (i8, f32)>, !gpu.async.token) -> (!llvm.ptr {llvm.noalias})
"""
ATTRIBUTES = r"""
#map = affine_map<(i, j)[n] -> (i - j * 2 + n floordiv 4 - 3, -(i mod 8), (i + j) ceildiv n, i - (j - n))>
#nested = #foo.bar<"a > b", x = [1, 2]>
"t.numbers"() {a = 1, b = -128 : i8, c = 255 : i8, d = 255 : ui8, e = 0x10 : index, f = true,
  g = 1.5, h = 0.1 : f32, i = 0xFF800000 : f32, j = -0.0 : bf16, k = 448.0 : f8E4M3FN,
  l = 1.0e-45 : f32, m = 0.1234567891234, n = 6.0 : f4E2M1FN, o = 0.25 : f8E8M0FNU} : () -> ()
"t.dense"() {a = dense<[[1, 2], [3, -4]]> : vector<2x2xi8>, b = dense<0.5> : vector<4xf16>,
  c = dense<[true, false]> : vector<2xi1>, d = dense<"0x0000803F000000C0"> : tensor<2xf32>,
  e = dense<> : tensor<0xi32>, f = dense<3> : vector<index>, g = array<i32: 1, -2>,
  h = array<i1: true>, i = array<f32: 1.5>, j = array<i64>} : () -> ()
"t.others"() <{p = 1}> {a = "q\"\n\E9é", b = [1, 2.5, 3 : i32, [unit]], c = {x, "y z" = @a::@"b c"},
  d = #map, e = affine_set<(d0)[s0] : (d0 >= s0, d0 * 2 == 4, d0 <= 9)>, f = f32, g = #nested, h} : () -> ()
"""
STRUCTURE = """
module @outer attributes {t.x = 1} {
  func.func private @two(i32) -> (i32, f32)
  func.func @flow(%a: i32 {t.y}, %c: i1) -> i32 attributes {t.z} {
    %r:2 = call @two(%a) : (i32) -> (i32, f32)
    %s, %t = func.call @two(%r#0) : (i32) -> (i32, f32) loc("k.py":1:2)
    %u, %v = func.call @two(%s) : (i32) -> (i32, f32)
    %w, %x = func.call @two(%u) : (i32) -> (i32, f32)
    cf.br ^first
  ^second(%b: i32):
    cf.switch %late : i32, [default: ^done(%b : i32), -1: ^first, 7: ^done(%late : i32)]
  ^first:
    %late = ub.poison : i32
    cf.assert %c, "holds"
    cf.cond_br %c weights([1, 9]), ^second(%w : i32), ^done(%r : i32)
  ^done(%d: i32):
    "t.region"() ({ ^bb0(%e: f32): "t.end"(%e, %r#1) : (f32, f32) -> () }, {}) : () -> ()
    %cast = builtin.unrealized_conversion_cast %d, %c : i32, i1 to f32
    return %d : i32
  }
  module {}
}
"""


@pytest.mark.parametrize("text", [TYPES, ATTRIBUTES, STRUCTURE], ids=["types", "attrs", "ops"])
def test_upstream_reads_what_we_print_as_the_same_ir(text):
    assert_agrees_with_upstream(text)


def test_repeated_lines_keep_their_own_locations():
    origins = ["#a", '"k.py":3:4', "unknown", None, 'fused["x", #a]', "#a"]
    lines = [
        f"%{i} = arith.addi %x, %x : i32{f' loc({o})' if o else ''}" for i, o in enumerate(origins)
    ]
    text = "func.func @f(%x: i32) {\n" + "\n".join(lines) + '\nreturn\n}\n#a = loc("a.py":1:2)'
    ops = drylane.parse(text).body.ops[0].body.ops[:-1]
    assert [op.loc.origin and str(op.loc.origin) for op in ops] == [
        origin and origin.replace("#a", '"a.py":1:2') for origin in origins
    ]
    assert [op.loc.line for op in ops] == [2, 3, 4, 5, 6, 7]

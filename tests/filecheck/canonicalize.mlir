// RUN: drylane opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: func.func @constants_fold_and_gather
// CHECK-NEXT: %[[N:.*]] = arith.constant 17 : index
// CHECK-NEXT: return %[[N]], %arg1
func.func @constants_fold_and_gather(%m: memref<8x?xf32>, %x: f32, %y: f32) -> (index, f32) {
  %c0 = arith.constant 0 : index
  %size = memref.dim %m, %c0 : memref<8x?xf32>
  %n = affine.apply affine_map<(d) -> (d * 2 + 1)>(%size)
  %yes = arith.constant true
  %chosen = scf.if %yes -> f32 {
    scf.yield %x : f32
  } else {
    scf.yield %y : f32
  }
  %unused = memref.load %m[%c0, %c0] : memref<8x?xf32>
  return %n, %chosen : index, f32
}

// CHECK-LABEL: func.func @casts_and_members_cancel
// CHECK-NEXT: return %arg0
func.func @casts_and_members_cancel(%x: i64, %y: i32) -> i64 {
  %empty = llvm.mlir.poison : !llvm.struct<(i64, i32)>
  %half = llvm.insertvalue %x, %empty[0] : !llvm.struct<(i64, i32)>
  %full = llvm.insertvalue %y, %half[1] : !llvm.struct<(i64, i32)>
  %there = builtin.unrealized_conversion_cast %full : !llvm.struct<(i64, i32)> to tuple<i64, i32>
  %back = builtin.unrealized_conversion_cast %there : tuple<i64, i32> to !llvm.struct<(i64, i32)>
  %first = llvm.extractvalue %back[0] : !llvm.struct<(i64, i32)>
  return %first : i64
}

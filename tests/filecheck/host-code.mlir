// RUN: drylane opt %s --convert-arith-to-llvm --convert-index-to-llvm --convert-ub-to-llvm --convert-vector-to-llvm --reconcile-unrealized-casts | mlir-opt-22 | FileCheck %s

// The conversions work outside a gpu.module too, but leave tensors and the host's printing.
// CHECK-LABEL: func.func @host
// CHECK-NOT: {{arith|index|ub|vector}}.{{[a-z]+ }}
// CHECK: llvm.add
// CHECK: llvm.insertelement
// CHECK: llvm.mul
// CHECK: arith.addi {{.*}} : tensor<4xi32>
// CHECK: vector.print
func.func @host(%x: i32, %i: index, %t: tensor<4xi32>) -> (vector<2xi32>, index, tensor<4xi32>) {
  %sum = arith.addi %x, %x : i32
  %none = ub.poison : vector<2xi32>
  %v = vector.insert %sum, %none[0] : i32 into vector<2xi32>
  %square = index.mul %i, %i
  %twice = arith.addi %t, %t : tensor<4xi32>
  vector.print %sum : i32
  return %v, %square, %twice : vector<2xi32>, index, tensor<4xi32>
}

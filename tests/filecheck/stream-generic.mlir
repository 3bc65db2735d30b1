// RUN: drylane opt %s --allow-unregistered-dialect --cse --lower-affine | mlir-opt-22 --allow-unregistered-dialect | FileCheck %s

// mlir-opt lacks the stream dialect, so its ops keep the generic form if they came in it.
// CHECK: "stream.executable"()
// CHECK: "stream.executable.export"()
// CHECK: "stream.return"(
// CHECK: func.func @k
// CHECK: "stream.binding.subspan"(
// CHECK: "stream.binding.subspan"(
// CHECK: "stream.dispatch.workgroup.id"()
// CHECK: "stream.executable.end"()
"stream.executable"() <{sym_name = "e", sym_visibility = "private"}> ({
  "stream.executable.export"() <{function_ref = @k, sym_name = "k"}> ({
    %one = arith.constant 1 : index
    "stream.return"(%one, %one, %one) : (index, index, index) -> ()
  }) : () -> ()
  builtin.module {
    func.func @k(%a: !stream.binding, %b: !stream.binding, %at: index) {
      %from = "stream.binding.subspan"(%a, %at) : (!stream.binding, index) -> memref<4xf32>
      %to = "stream.binding.subspan"(%b, %at) : (!stream.binding, index) -> memref<4xf32>
      %id = "stream.dispatch.workgroup.id"() <{dimension = 0 : index}> : () -> index
      %x = affine.load %from[symbol(%id)] : memref<4xf32>
      memref.store %x, %to[%id] : memref<4xf32>
      return
    }
  }
  "stream.executable.end"() : () -> ()
}) : () -> ()

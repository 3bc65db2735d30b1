"""Function values, prefetches, and what an import of LLVM IR brings along."""

import numpy as np
import pytest

import drylane

IMPORTED = """
#file = #llvm.di_file<"k.c" in "/">
#variable = #llvm.di_local_variable<scope = #file, name = "v">
gpu.module @m {
llvm.comdat @groups { llvm.comdat_selector @mix any }
llvm.mlir.global linkonce_odr @unused(3 : i32) comdat(@groups::@mix) {addr_space = 1 : i32} : i32
llvm.func linkonce_odr @mix(%v: vector<8xi32>) -> vector<8xi32> comdat(@groups::@mix) {
  llvm.intr.dbg.value #variable = %v : vector<8xi32>
  %part = llvm.intr.vector.extract %v[6] : vector<2xi32> from vector<8xi32>
  %whole = llvm.intr.vector.insert %part, %v[2] : vector<2xi32> into vector<8xi32>
  llvm.return %whole : vector<8xi32>
}
llvm.func amdgpu_kernelcc @k(%p: !llvm.ptr<1>) {
  llvm.intr.dbg.declare #variable = %p : !llvm.ptr<1>
  llvm.intr.dbg.label #llvm.di_label<scope = #file, name = "start">
  %v = llvm.load %p {alignment = 4} : !llvm.ptr<1> -> vector<8xi32>
  %w = llvm.call @mix(%v) : (vector<8xi32>) -> vector<8xi32>
  llvm.store %w, %p {alignment = 4} : vector<8xi32>, !llvm.ptr<1>
  llvm.return
}
}
"""
TYPE = "(memref<?xf32>, index) -> (f32, index)"
CALLS = f"""
gpu.module @m {{
  func.func @get(%m: memref<?xf32>, %i: index) -> (f32, index) {{
    affine.prefetch %m[%i + 1], read, locality<3>, data : memref<?xf32>
    %x = memref.load %m[%i] : memref<?xf32>
    return %x, %i : f32, index
  }}
  gpu.func @k(%m: memref<?xf32>, %i: index) kernel {{
    %f = func.constant @get : {TYPE}
    %r:2 = func.call_indirect %f(%m, %i) : {TYPE}
    %y = arith.addf %r#0, %r#0 : f32
    memref.store %y, %m[%r#1] : memref<?xf32>
    gpu.return
  }}
}}
"""


def test_an_imported_module_compiles_and_runs():
    numbers = np.arange(8, dtype=np.int32)
    assert not drylane.run(IMPORTED, numbers, chipset="gfx942", grid=1, block=1).findings
    assert numbers.tolist() == [0, 1, 6, 7, 4, 5, 6, 7]
    code = drylane.compile(IMPORTED, "gfx942", cache=False)
    assert list(code.kernels) == ["k"]


def test_an_indirect_call_is_the_direct_one_once_its_callee_is_known():
    direct = CALLS.replace("call_indirect %f", "call @get")
    ours, expected = (
        drylane.compile(text, "gfx942", emit="asm", cache=False).text for text in (CALLS, direct)
    )
    assert ours == expected
    assert "global_store_dword" in ours


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("func.func @k(%f: () -> ()) attributes {gpu.kernel} { return }", "cannot take a function"),
        (
            "func.func @k() attributes {gpu.kernel} { %f = constant @k : () -> () return }",
            "only the host can launch",
        ),
    ],
)
def test_a_kernel_neither_is_nor_takes_a_function_value(text, message):
    with pytest.raises(drylane.DrylaneError, match=message):
        drylane.compile(text, "gfx942", emit="llvm")

"""Where the manuals say that a chip flushes subnormals, and what its mode register changes."""

import ml_dtypes
import numpy as np
import pytest

from support.simulator import each_lane, intrinsic, kernel, run_clean

TINY = 2.0**-140


@pytest.mark.parametrize(("chip", "flushes"), [("gfx90a", True), ("gfx942", False)])
@pytest.mark.parametrize(
    ("type", "dtype", "a", "b", "c"),
    [
        ("f16", np.float16, 2.0**-20, 1, 0),
        ("f16", np.float16, 0, 0, TINY),
        ("bf16", ml_dtypes.bfloat16, 2.0**-130, 2.0**100, 0),
        ("bf16", ml_dtypes.bfloat16, 2.0**-70, 2.0**-70, 0),
    ],
)
def test_cdna2s_16_bit_mfma_flushes_inputs_and_results(chip, flushes, type, dtype, a, b, c):
    vector = f"vector<4x{type}>"
    line = f"%r = amdgpu.mfma 16x16x16 %a * %b + %c blgp = none : {vector}, {vector}, vector<4xf32>"
    inputs = [(vector, np.full((64, 4), x, dtype)) for x in (a, b)]
    inputs.append(("vector<4xf32>", np.full((64, 4), c, np.float32)))
    found = each_lane(line, inputs, ("vector<4xf32>", 16), chipset=chip).view(np.float32)
    assert set(found.ravel().tolist()) == {0 if flushes else 16 * a * b + c}


@pytest.mark.parametrize(("chip", "want"), [("gfx90a", 0), ("gfx942", 0), ("gfx1100", 2.0**-19)])
def test_cdnas_dot_product_flushes(chip, want):
    types = {"%a": "vector<2xf16>", "%b": "vector<2xf16>", "%f0": "f32", "%false": "i1"}
    inputs = [("vector<2xf16>", np.full((1, 2), x, np.float16)) for x in (2.0**-20, 1)]
    line = "%r = " + intrinsic("amdgcn.fdot2", types, "f32")
    assert each_lane(line, inputs, ("f32", 4), chipset=chip).view(np.float32).item() == want


BUFFER_ADD = "amdgpu.raw_buffer_atomic_fadd %x -> %out[%i0] : f32 -> memref<1xf32>, i32"
POINTER_ADD = """%address = memref.extract_aligned_pointer_as_index %out : memref<1xf32> -> index
    %bits = arith.index_cast %address : index to i64
    %p = llvm.inttoptr %bits : i64 to !llvm.ptr<1>
    %old = llvm.atomicrmw fadd %p, %x syncscope("agent") monotonic ATTRIBUTES : !llvm.ptr<1>, f32"""
PROMISES = "{rocdl.no_fine_grained_memory, rocdl.ignore_denormal_mode}"


@pytest.mark.parametrize(
    ("chip", "body", "flushes"),
    [
        ("gfx90a", BUFFER_ADD, True),
        ("gfx1100", BUFFER_ADD, True),
        ("gfx1201", BUFFER_ADD, False),
        ("gfx90a", POINTER_ADD.replace("ATTRIBUTES", PROMISES), True),
        ("gfx90a", POINTER_ADD.replace("ATTRIBUTES", ""), False),  # LLVM makes a loop
    ],
)
def test_the_instruction_that_adds_f32_atomically_flushes(chip, body, flushes):
    out = np.zeros(1, np.float32)
    run_clean(kernel("%out: memref<1xf32>, %x: f32", body), out, TINY, chipset=chip)
    assert out.item() == (0 if flushes else 64 * TINY)


@pytest.mark.parametrize(("mode", "want"), [("ieee", 2.0**-40), ("preserve-sign", 0)])
def test_a_kernel_may_ask_for_a_mode_without_subnormals(mode, want):
    body = "%z = arith.mulf %x, %y : f32\nmemref.store %z, %out[%c0]"
    text = kernel("%out: memref<1xf32>, %x: f32, %y: f32", body)
    text = text.replace("kernel {", f'kernel attributes {{denormal_fp_math_f32 = "{mode}"}} {{')
    out = np.ones(1, np.float32)
    run_clean(text, out, TINY, 2.0**100)
    assert out.item() == want


def test_the_saturating_mode_clamps_f16_results_but_keeps_infinity():
    lines = """llvm.call_intrinsic "llvm.amdgcn.s.setreg"(%i1473, %i1) : (i32, i32) -> ()
        %r = llvm.fmul %a, %a : f16"""
    found = each_lane(lines, [("f16", np.array([3, 300, np.inf], np.float16))], ("f16", 2))
    assert found.view(np.float16).ravel().tolist() == [9, 65504, np.inf]

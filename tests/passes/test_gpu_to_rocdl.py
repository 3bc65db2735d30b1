"""`convert-gpu-to-rocdl`, alone and in upstream's whole pipeline."""

import numpy as np
import pytest

import drylane

from support.kernels import kernel, simulate
from support.mlir import upstream_reprint


def test_the_whole_of_upstreams_pipeline_is_accepted(opt):
    source = kernel(
        "%a: memref<3x4xf32>",
        """%c0 = arith.constant 0 : index
        %pad = ub.poison : f32
        %x = vector.transfer_read %a[%c0, %c0], %pad : memref<3x4xf32>, vector<4x4xf32>
        %y = arith.addf %x, %x : vector<4x4xf32>
        vector.transfer_write %y, %a[%c0, %c0] : vector<4x4xf32>, memref<3x4xf32>""",
    )
    early = "convert-vector-to-llvm, convert-arith-to-llvm, convert-ub-to-llvm"
    partly = upstream_reprint(opt(source, f"--pass-pipeline=builtin.module({early})"))
    assert not {"vector.transfer_read", "arith.addf", "ub.poison"} & set(partly.split())
    passes = f"""convert-arith-to-amdgpu{{chipset=gfx942}}, convert-vector-to-scf,
        expand-strided-metadata, amdgpu-resolve-strided-metadata, lower-affine,
        arith-expand{{include-f8e8m0=true}}, convert-scf-to-cf,
        convert-gpu-to-rocdl{{chipset=gfx942 runtime=HIP use-bare-ptr-memref-call-conv=true}},
        {early}, canonicalize, cse, reconcile-unrealized-casts"""
    data = np.arange(12, dtype=np.float32).reshape(3, 4)
    simulate(opt(source, f"--pass-pipeline=builtin.module(gpu.module({passes}))"), data)
    np.testing.assert_array_equal(data.ravel(), 2 * np.arange(12))


@pytest.mark.parametrize("level", [0, 3])
def test_opencls_printf_compiles_with_no_library(opt, tmp_path, level):
    source = kernel("%n: i32", 'gpu.printf "n is %d", %n : i32')
    lowered = opt(source, "--convert-gpu-to-rocdl=runtime=OpenCL")
    options = {"opt_level": level, "device_libs": tmp_path, "cache": False}
    code = drylane.compile(lowered, "gfx942", **options).hsaco
    assert b"hidden_printf_buffer" in code
    assert b"n is %d" in code


@pytest.mark.parametrize("entry", ["index = 32 : i64", "#dlti.dl_entry<index, 32 : i32>"])
@pytest.mark.parametrize("module", ["gpu.module @m", "module"])
def test_the_data_layout_gives_the_width_of_index(opt, entry, module):
    body = "%n = memref.dim %a, %i : memref<?xindex>\nmemref.store %n, %a[%i] : memref<?xindex>"
    source = f"module {{ {kernel('%a: memref<?xindex>, %i: index', body)} }}"
    source = source.replace(
        module, f"{module} attributes {{dlti.dl_spec = #dlti.dl_spec<{entry}>}}", 1
    )
    parameters = (
        "(%arg0: !llvm.ptr, %arg1: !llvm.ptr, " + "%arg2: i32, %arg3: i32, %arg4: i32, %arg5: i32)"
    )
    assert parameters in upstream_reprint(source, "--convert-gpu-to-rocdl")
    assert parameters in opt(source, "--convert-gpu-to-rocdl")
    assert parameters in drylane.compile(source, "gfx942", emit="mlir").text
    data = np.zeros(3, np.int32)
    simulate(source, data, 0)
    assert data.tolist() == [3, 0, 0]


def test_a_bound_on_the_subgroup_size_becomes_a_range(opt):
    source = kernel("", "%n = gpu.subgroup_size upper_bound 32 : index")
    assert "rocdl.wavefrontsize range <i32, 1, 33>" in opt(source, "--convert-gpu-to-rocdl")

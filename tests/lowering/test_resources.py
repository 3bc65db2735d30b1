"""The limits on LDS and on the size of a workgroup."""

import numpy as np
import pytest

import drylane

from support.kernels import kernel, run


def test_dynamic_shared_memory_follows_the_static():
    shared = "#gpu.address_space<workgroup>"
    body = f"""%c0 = arith.constant 0 : index
    %raw = gpu.dynamic_shared_memory : memref<?xi8, {shared}>
    %m = memref.view %raw[%c0][] : memref<?xi8, {shared}> to memref<8xindex, {shared}>
    memref.store %t, %m[%t] : memref<8xindex, {shared}>
    gpu.barrier
    %at = affine.apply affine_map<(t) -> (7 - t)>(%t)
    %x = memref.load %m[%at] : memref<8xindex, {shared}>
    memref.store %x, %out[%t] : memref<8xindex>"""
    text, out = kernel("%out: memref<8xindex>", body), np.zeros(8, np.int64)
    run(text, out, block=8, dynamic_lds=64)
    assert out.tolist() == [7, 6, 5, 4, 3, 2, 1, 0]
    assert drylane.compile(text, "gfx942").kernels["k"].lds == 0


def test_a_workgroup_too_large_is_refused():
    text = kernel("", "", attributes="known_block_size = array<i32: 8, 12, 16>")
    with pytest.raises(drylane.DrylaneError, match=r":3:1: error: a workgroup of 1536 threads"):
        drylane.compile(text, "gfx942")


def test_the_lds_limit_is_for_each_kernel_and_chip():
    def using(name, count):
        return f"""gpu.func @{name}(%x: f32) kernel {{
          %t = gpu.thread_id x
          %m = memref.alloc() : memref<{count}xf32, 3>
          %old = memref.atomic_rmw addf %x, %m[%t] : (f32, memref<{count}xf32, 3>) -> f32
          gpu.return }}"""

    fitting = drylane.compile(
        f"gpu.module @m {{ {using('a', 16384)} {using('b', 16000)} }}", "gfx942"
    )
    assert [k.lds for k in fitting.kernels.values()] == [65536, 64000]
    assert (
        drylane.compile(f"gpu.module @m {{ {using('a', 40000)} }}", "gfx950").kernels["a"].lds
        == 160000
    )


@pytest.mark.parametrize("type", ["!llvm.ptr<9>", "!llvm.struct<()>"])
def test_a_parameter_that_llvm_aborts_on_is_refused(type):
    with pytest.raises(drylane.DrylaneError, match=r":3:1: error: a kernel cannot take"):
        drylane.compile(kernel(f"%a: {type}", ""), "gfx942")

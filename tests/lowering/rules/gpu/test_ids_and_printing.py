import numpy as np
import pytest

import drylane

from support.kernels import BY_PASSES, after, kernel, run

IDS = [
    f"{name} {axis}"
    for name in ("thread_id", "block_id", "block_dim", "grid_dim", "global_id")
    for axis in "xyz"
]
IDS += [
    "lane_id",
    *(f"{name} : index" for name in ("subgroup_id", "subgroup_size", "num_subgroups")),
]


@pytest.mark.parametrize(("chipset", "wave"), [("gfx942", 64), ("gfx1100", 32)])
@pytest.mark.parametrize("way", ["unknown size", "known size", "passes"])
def test_ids_and_sizes(chipset, wave, way):
    block, grid = (10, 4, 3), (2, 1, 2)
    out = f"memref<{len(IDS)}x20x4x6xindex>"
    body = "".join(f"%{axis} = gpu.global_id {axis}\n" for axis in "xyz")
    for i, op in enumerate(IDS):
        body += f"%v{i} = gpu.{op}\n%c{i} = arith.constant {i} : index\n"
        body += f"memref.store %v{i}, %out[%c{i}, %x, %y, %z] : {out}\n"
    known = "known_block_size = array<i32: 10, 4, 3>" if way == "known size" else ""
    text = kernel(f"%out: {out}", body, attributes=known)
    got = np.zeros((len(IDS), 20, 4, 6), np.int64)
    run(
        after(BY_PASSES, text) if way == "passes" else text,
        got,
        block=block,
        grid=grid,
        chipset=chipset,
    )

    place = np.indices((20, 4, 6))
    group, thread = np.divmod(place, np.reshape(block, (3, 1, 1, 1)))
    linear = thread[0] + 10 * thread[1] + 40 * thread[2]
    want = [
        *thread,
        *group,
        *block,
        *grid,
        *place,
        linear % wave,
        linear // wave,
        wave,
        -(-120 // wave),
    ]
    for op, found, expected in zip(IDS, got, want, strict=True):
        assert (found == expected).all(), op


@pytest.mark.parametrize("runtime", ["HIP", "OpenCL"])
def test_printf_promotes_its_arguments(runtime):
    body = r"""%b = arith.constant -3 : i8
    %h = arith.constant 1.5 : f16
    gpu.printf "%ld: %d %.2f %d %d %d %d %d é\n", %t, %b, %h, %b, %b, %b, %b, %b : index, i8, f16, i8, i8, i8, i8, i8"""
    text = after(BY_PASSES.replace("HIP", runtime), kernel("", body))
    report = drylane.run(text, chipset="gfx942", grid=1, block=2)
    assert report.output == "".join(f"{t}: -3 1.50 -3 -3 -3 -3 -3 é\n" for t in range(2))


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

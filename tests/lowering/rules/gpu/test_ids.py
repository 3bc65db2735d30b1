"""The ids and sizes of a launch."""

import numpy as np
import pytest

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

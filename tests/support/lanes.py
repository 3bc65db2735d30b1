"""Kernels in which each thread has one value `%x`, and gives the results `%r0`, `%r1` and so on."""

import numpy as np

from support.kernels import simulate

TARGETS = [
    ("gfx942", 64),
    ("gfx700", 64),  # neither ds_bpermute nor DPP
    ("gfx1030", 64),  # nothing crosses the halves
    ("gfx1100", 32),
    ("gfx1100", 64),  # permlane64 does
    ("gfx1200", 64),  # so does ds_bpermute
]


def kernel(type, lines, results, block=None):
    """`%t` is the thread's linear id, and `%zero` an i32 that the compiler does not know."""
    is_vector = type.startswith("vector")
    row = type.removeprefix("vector<").removesuffix(">")
    source, target = f"memref<?x{row}>", f"memref<{results}x?x{row}>"
    dialect, last, suffix = ("vector", ", %c0", f", {type}") if is_vector else ("memref", "", "")
    stores = "\n".join(
        f"%row{i} = arith.constant {i} : index\n"
        f"{dialect}.store %r{i}, %out[%row{i}, %t{last}] : {target}{suffix}"
        for i in range(results)
    )
    sizes = ", ".join(map(str, block or ()))
    known = f"attributes {{known_block_size = array<i32: {sizes}>}}" if block else ""
    return f"""gpu.module @m {{
      gpu.func @k(%in: {source}, %out: {target}, %zero: i32) kernel {known} {{
        %c0 = arith.constant 0 : index
        %tx = gpu.thread_id x
        %ty = gpu.thread_id y
        %tz = gpu.thread_id z
        %nx = gpu.block_dim x
        %ny = gpu.block_dim y
        %t = affine.linearize_index [%tz, %ty, %tx] by (%ny, %nx) : index
        %x = {dialect}.load %in[%t{last}] : {source}{suffix}
        {lines}
        {stores}
        gpu.return
      }}
    }}"""


def run_on(chip, wave, text, x, results, block=None, expanded=False):
    """`expanded` is for a kernel that is lowered already, and takes each memref as its scalars."""
    out = np.full((results, *x.shape), 77, x.dtype)
    arguments = [x, out]
    if expanded:
        arguments = [x, x, 0, len(x), 1, out, out, 0, *out.shape, len(x), 1]
    simulate(text, *arguments, 0, chipset=chip, wave=wave, block=block or len(x))
    return out

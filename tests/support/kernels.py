"""Wraps a few lines of MLIR as a kernel, and simulates and compiles it.

`amdgpu`, `arith`, `lanes` and `vector` build on this, each with a notation for its own kind of op.
"""

import numpy as np

import drylane
from drylane.passes.manager import Manager
from drylane.passes.pipelines import parse_pipeline

BY_PASSES = "lower-affine, convert-scf-to-cf, gpu.module(convert-gpu-to-rocdl{chipset=gfx942 runtime=HIP use-bare-ptr-memref-call-conv=true})"


def kernel(arguments, body, beside="", attributes=""):
    """`%t` is the thread's id. With nothing `beside` the kernel, the body starts on line 5."""
    return f"""gpu.module @m {{
{beside}
gpu.func @k({arguments}) kernel {f"attributes {{{attributes}}}" if attributes else ""} {{
%t = gpu.thread_id x
{body}
gpu.return
}}
}}"""


def after(passes, text):
    module = drylane.parse(text, allow_unregistered_dialects=True)
    Manager().run(module, parse_pipeline(f"builtin.module({passes})"))
    return str(module)


def simulate(text, *arguments, chipset="gfx942", grid=1, block=1, **options):
    """The run must find nothing."""
    report = drylane.run(text, *arguments, chipset=chipset, grid=grid, block=block, **options)
    assert not report.findings, f"{report}\n{text}"
    return report


def assert_compiles(text, chipset="gfx942", **options):
    assert drylane.compile(text, chipset, **options).hsaco.startswith(b"\x7fELF")


def run(text, *arguments, chipset="gfx942", wave=None, **options):
    """Simulate it, and see that it also compiles."""
    report = simulate(text, *arguments, chipset=chipset, wave=wave, **options)
    assert_compiles(text, chipset, wave=wave)
    return report


def values(body, count, type="index", threads=1, beside="", passes=None):
    """What each thread has in %r0, %r1 ..., with a row for each of those."""
    stored = "i64" if type == "index" else type
    out = f"memref<{count}x{threads}x{stored}>"
    for i in range(count):
        cast = f"%cast{i} = arith.index_cast %r{i} : index to i64\n" if type == "index" else ""
        body += f"\n%row{i} = arith.constant {i} : index\n{cast}"
        body += f"memref.store %{'cast' if cast else 'r'}{i}, %out[%row{i}, %t] : {out}"
    text = kernel(f"%out: {out}", body, beside)
    result = np.zeros(
        (count, threads), {"i64": np.int64, "i32": np.int32, "f32": np.float32}[stored]
    )
    run(after(passes, text) if passes else text, result, block=threads)
    return result

"""What a traced run says of the bytes that it wrote, and of exchanges within a wave."""

import numpy as np
import pytest

from drylane.frontend import pipeline
from drylane.simulator.checks.journal import Journal
from drylane.simulator.host.arguments import Binding
from drylane.simulator.host.geometry import Geometry
from drylane.simulator.source.launch import Launch
from drylane.simulator.source.tracing import Trial

from support.simulator import kernel, marked_lines

FLOATS = "memref<130xf32>"


def traced(body):
    """The trace of `%out`, whether it is conclusive, the exchanges, and the marked lines."""
    text = kernel(
        f"%in: {FLOATS}, %out: {FLOATS}",
        f"%x = memref.load %in[%gid]\n{body}",
        "%tile: memref<64xf32, LDS>",
    )
    unit = pipeline.load(text)
    program = pipeline.lower(unit, unit.target_for("gfx942", None)).accepted()
    arrays = np.arange(130, dtype=np.float32), np.zeros(130, np.float32)
    slots, exchanges = Binding(program.kernels["k"], arrays, ["in", "out"]).slots, Journal()
    geometry = Geometry((2, 1, 1), (64, 1, 1), 64)
    options = {"sanitize": True, "dynamic_lds": 0, "max_steps": 10**6, "trial": Trial(exchanges)}
    launch = Launch(program.module, "k", slots, program.target, geometry, **options)
    launch.run()
    pairs = [finding.lines for finding in exchanges.report().findings]
    return launch.trace.written["out"], launch.trace.is_conclusive, pairs, marked_lines(text)


def loose_elements(written):
    return np.flatnonzero(written.loose.view(np.uint32)).tolist()


@pytest.mark.parametrize(
    ("lines", "loose"),
    [
        ("%y = arith.mulf %x, %x : f32", []),
        ("%y = arith.divf %x, %x : f32", [0]),  # a NaN
        ("%y = arith.mulf %x, %x fastmath<contract> : f32", range(128)),
        ("%y = rocdl.rcp %x f32 -> f32", range(128)),
        ("%r = rocdl.rcp %x f32 -> f32\n%p = arith.cmpi ult, %gid, %c3 : index\n%y = arith.select %p, %r, %x : f32", range(3)),
        ("%r = rocdl.rcp %x f32 -> f32\nmemref.store %r, %in[%gid]\n%y = memref.load %in[%gid]", range(128)),
        ("%u = llvm.mlir.undef : f32\n%y = llvm.freeze %u : f32", range(128)),
    ],
)  # fmt: skip
def test_the_bytes_that_the_source_does_not_fix(lines, loose):
    written, is_conclusive, _, (line,) = traced(f"{lines}\nmemref.store %y, %out[%gid] // here")
    assert is_conclusive and loose_elements(written) == list(loose)
    assert written.site_at(511).location.line == line and written.site_at(512) is None


@pytest.mark.parametrize(("kind", "loose"), [("addf", [5]), ("assign", [5]), ("maxnumf", [])])
def test_the_order_of_atomics_matters_to_some(kind, loose):
    written, is_conclusive, *_ = traced(
        f"%old = memref.atomic_rmw {kind} %x, %out[%c5] : (f32, {FLOATS}) -> f32"
    )
    assert is_conclusive and loose_elements(written) == loose


def test_a_branch_on_an_approximation_is_inconclusive():
    body = """%r = rocdl.rcp %x f32 -> f32
        %p = arith.cmpf olt, %r, %f1 : f32
        scf.if %p { memref.store %x, %out[%gid] }"""
    assert not traced(body)[1]


STEPS = {
    "store": "memref.store %x, %tile[%t] // here",
    "load": "%y = memref.load %tile[%next] // here",
    "own": "%y = memref.load %tile[%t]",
    "fence": 'llvm.fence syncscope("wavefront") acq_rel',
    "barrier": "gpu.barrier",
}


@pytest.mark.parametrize(
    ("steps", "is_exchange"),
    [
        ("store load", True),
        ("load store", True),
        ("fence store load", True),
        ("store own", False),
        ("store fence load", False),
        ("load barrier store", False),
    ],
)
def test_lanes_that_exchange_through_memory_without_a_fence(steps, is_exchange):
    lines = "\n".join(map(STEPS.get, steps.split()))
    _, _, pairs, marked = traced(f"%next = arith.xori %t, %c1 : index\n{lines}")
    assert pairs == [marked] * is_exchange


@pytest.mark.parametrize(("factor", "loose"), [("3.0", []), ("0.1", range(128))])
def test_a_matrix_product_is_fixed_where_no_sum_rounds(factor, loose):
    body = f"""%b = arith.constant {factor} : f32
        %c = arith.constant dense<0.5> : vector<4xf32>
        %d = amdgpu.mfma 16x16x4 %x * %b + %c blgp = none : f32, f32, vector<4xf32>
        %y = vector.extract %d[1] : f32 from vector<4xf32>
        memref.store %y, %out[%gid]"""
    assert loose_elements(traced(body)[0]) == list(loose)

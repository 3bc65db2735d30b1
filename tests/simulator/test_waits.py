"""Copies to LDS and stores to global memory that are still in flight."""

import numpy as np
import pytest

from support.simulator import ints, kernel, run, run_clean, the_finding

GLOBAL, TILE = "memref<256xi32>", "memref<256xi32, LDS>"
START = """%mirror = arith.xori %t, %c64 : index
    %size = gpu.subgroup_size : index
    %lane = arith.remui %t, %size : index
    %first = arith.subi %t, %lane : index
    %second = arith.addi %first, %c128 : index
    %is_low = arith.cmpi ult, %t, %c64 : index
"""


def gather(to):
    return f"amdgpu.gather_to_lds %in[%t], %tile[{to}] : i32, {GLOBAL}, {TILE}"


def tensor(op, at):
    return f"""%base# = amdgpu.make_dma_base %out[{at}], %tile[{at}] : {GLOBAL}, {TILE} -> !amdgpu.tdm_base<i32>
    %copy# = amdgpu.make_dma_descriptor %base# globalSize [32] globalStride [1] sharedSize [32] : !amdgpu.tdm_base<i32> -> !amdgpu.tdm_descriptor
    amdgpu.{op} %copy# : !amdgpu.tdm_descriptor"""


STEPS = {
    "gather": gather("%first"),
    "gather2": gather("%second"),
    "tensor": tensor("tensor_load_to_lds", "%first"),
    "tensor2": tensor("tensor_load_to_lds", "%second"),
    "send": tensor("tensor_store_from_lds", "%first"),
    "fill": "%n# = arith.addi %ti, %i# : i32\nmemref.store %n#, %tile[%t]",
    "own": "%x# = memref.load %tile[%t]",
    "other": "%x# = memref.load %tile[%mirror]",
    "load": "%x# = memref.load %in[%t]",
    "store": "memref.store %ti, %out[%t]",
    "reload": "%x# = memref.load %out[%t]",
    "fetch": "%x# = memref.load %out[%mirror]",
    "bare": "rocdl.s.barrier",
    "split": "rocdl.s.barrier.signal id = -1\nrocdl.s.barrier.wait id = -1",
    "barrier": "gpu.barrier",
    "lds_barrier": "amdgpu.lds_barrier",
    "low_waits": "scf.if %is_low { amdgpu.memory_counter_wait load(0) }",
    "asm": 'llvm.inline_asm has_side_effects "s_waitcnt vmcnt(0) lgkmcnt(0)\\0As_barrier", "" : () -> ()',
    "asm_lds": 'llvm.inline_asm has_side_effects "s_waitcnt lgkmcnt(0)\\0As_barrier", "" : () -> ()',
}


def kinds(chip, steps):
    lines = [
        STEPS.get(step, f"amdgpu.memory_counter_wait {step}").replace("#", str(number))
        for number, step in enumerate(steps.split())
    ]
    text = kernel(f"%in: {GLOBAL}, %out: {GLOBAL}", START + "\n".join(lines), f"%tile: {TILE}")
    report = run(text, np.arange(256, dtype=np.int32), ints(256, -1), chipset=chip, block=128)
    return {finding.kind for finding in report.findings}


@pytest.mark.parametrize(
    ("chip", "steps"),
    [
        ("gfx950", "gather bare other"),
        ("gfx1030", "gather bare other"),
        ("gfx942", "gather ds(0) bare other"),
        ("gfx942", "gather asm_lds other"),
        ("gfx942", "gather bare load(0) other"),
        ("gfx942", "gather low_waits bare other"),
        ("gfx942", "gather gather2 load(2) bare other"),
        ("gfx942", "gather2 gather load(1) bare other"),
        ("gfx1250", "tensor own"),
        ("gfx1250", "tensor fill"),
        ("gfx1250", "tensor barrier other"),
        ("gfx1250", "tensor split tensor(0) other"),
        ("gfx1250", "tensor2 tensor tensor(1) own"),
        ("gfx1250", "fill send fill"),
        ("gfx1250", "fill send reload"),
        ("gfx1100", "store lds_barrier fetch"),
        ("gfx1100", "store load(0) bare fetch"),
        ("gfx1201", "store split fetch"),
        ("gfx1201", "store lds_barrier store(0) fetch"),
    ],
)
def test_an_access_that_overtakes_another(chip, steps):
    assert kinds(chip, steps) == {"missing-wait"}


@pytest.mark.parametrize(
    ("chip", "steps"),
    [
        ("gfx950", "gather own"),
        ("gfx950", "gather load(0) bare other"),
        ("gfx950", "gather barrier other"),
        ("gfx950", "gather lds_barrier other"),
        ("gfx942", "gather asm other"),
        ("gfx908", "gather bare other"),
        ("gfx942", "gather bare load(0) bare other"),
        ("gfx942", "gather gather2 load(1) bare other"),
        ("gfx942", "gather load load(1) bare other"),
        ("gfx942", f"gather {'gather2 ' * 130} bare other"),
        ("gfx1250", "tensor tensor(0) own"),
        ("gfx1250", "tensor tensor2 tensor(1) split other"),
        ("gfx1250", "fill send own tensor(0) fill reload"),
        ("gfx942", "store lds_barrier fetch"),
        ("gfx1100", "store barrier fetch"),
        ("gfx1100", "store store(0) lds_barrier fetch"),
        ("gfx1201", "store store(0) split fetch"),
        ("gfx1201", "store barrier lds_barrier fetch"),
        ("gfx1201", "fetch lds_barrier store"),
        ("gfx1201", "store lds_barrier reload"),
    ],
    ids=lambda text: text[:50],
)
def test_an_access_that_waits_long_enough(chip, steps):
    assert not kinds(chip, steps)


def test_a_wait_does_not_stand_in_for_a_barrier():
    assert kinds("gfx942", "gather load(0) other") == {"race"}


def test_a_release_covers_only_the_stores_that_other_waves_have_waited_for():
    body = """memref.store %gidi, %parts[%gid] // here
        BARRIER
        %is_first = arith.cmpi eq, %t, %c0 : index
        scf.if %is_first {
          %ticket = memref.atomic_rmw addi %i1, %count[%c0]
          %is_last = arith.cmpi eq, %ticket, %i1 : i32
          scf.if %is_last { %x = memref.load %parts[%c63] } // here
        }"""
    text = kernel("%parts: memref<128xi32>, %count: memref<1xi32>", body)
    options = {"chipset": "gfx1100", "grid": 2, "level": "source"}
    run_clean(text.replace("BARRIER", "gpu.barrier"), ints(128), ints(1), **options)
    text = text.replace("BARRIER", "amdgpu.lds_barrier")
    the_finding("missing-wait", text, ints(128), ints(1), **options)

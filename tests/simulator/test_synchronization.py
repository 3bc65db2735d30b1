"""Flags, tickets and locks: waves that wait for each other through atomics."""

import numpy as np
import pytest

from drylane import DrylaneError

from support.simulator import (
    ints,
    kernel,
    run,
    run_clean,
    the_finding,
)

OUT = "%out: memref<?xi32>"
SHARED = "%out: memref<?xi32>, %flag: memref<?xi32>"
TILE = "%tile: memref<128xi32, LDS>"
FIRST = "%first = arith.cmpi eq, %t, %c0 : index\n"
LOW = "%low = arith.cmpi ult, %t, %c64 : index\n"


def spin(at, until="%i1"):
    return f"""scf.while : () -> () {{
          %seen = memref.atomic_rmw addi %i0, %flag[{at}]
          %waits = arith.cmpi ne, %seen, {until} : i32
          scf.condition(%waits)
        }} do {{ scf.yield }}"""


def message(sender, write_first=True):
    steps = [
        "memref.store %i42, %out[%c0]" + " // here" * (not write_first),
        "%old = memref.atomic_rmw assign %i1, %flag[%c0]",
    ]
    body = f"""%sends = arith.cmpi eq, %gid, %c{sender} : index
        %receives = arith.cmpi eq, %gid, %c64 : index
        scf.if %receives {{
          {spin("%c0")}
          %x = memref.load %out[%c0]{" // here" * (not write_first)}
          memref.store %x, %out[%c1]
        }}
        scf.if %sends {{
          {steps[not write_first]}
          {steps[write_first]}
        }}"""
    return kernel(SHARED, body)


@pytest.mark.parametrize("sender", [0, 128, 400])
def test_a_wave_that_waits_on_a_flag_gets_the_message(sender, batches):
    out = ints(2)
    run_clean(message(sender), out, ints(1), grid=3, block=192)
    assert out[1] == 42


def test_a_message_written_after_its_flag_races(batches):
    the_finding("race", message(400, write_first=False), ints(2), ints(1), grid=3, block=192)


@pytest.mark.parametrize("towards", ["earlier", "later"])
def test_workgroups_may_wait_in_a_chain(towards, batches):
    rank = "arith.addi %g, %c0" if towards == "earlier" else "arith.subi %c5, %g"
    body = f"""{FIRST}%rank = {rank} : index
        %next = arith.addi %rank, %c1 : index
        scf.if %first {{ {spin("%rank")} }}
        gpu.barrier
        %x = memref.load %out[%t]
        %y = arith.addi %x, %ti : i32
        memref.store %y, %out[%t]
        gpu.barrier
        scf.if %first {{ %old = memref.atomic_rmw addi %i1, %flag[%next] }}"""
    out, flags = ints(128), np.array([1, 0, 0, 0, 0, 0, 0], np.int32)
    run_clean(kernel(SHARED, body), out, flags, grid=6, block=128)
    assert out.tolist() == [6 * i for i in range(128)]


@pytest.mark.parametrize("barrier", [True, False])
def test_the_last_workgroup_may_read_what_all_have_published(barrier, batches):
    mark = "" if barrier else " // here"
    body = f"""{FIRST}memref.store %gidi, %out[%gid]{mark}
        {"gpu.barrier" * barrier}
        scf.if %first {{
          %ticket = memref.atomic_rmw addi %i1, %flag[%c0]
          memref.store %ticket, %tile[%c0]
        }}
        gpu.barrier
        %ticket = memref.load %tile[%c0]
        %last = arith.cmpi eq, %ticket, %i3 : i32
        scf.if %last {{
          scf.for %k = %t to %c512 step %c128 {{
            %x = memref.load %out[%k]{mark}
          }}
          scf.if %first {{ memref.store %i0, %flag[%c0] }}
        }}"""
    arguments = kernel(SHARED, body, TILE), ints(512), ints(1)
    if barrier:
        run_clean(*arguments, grid=4, block=128)
    else:
        the_finding("race", *arguments, grid=4, block=128)


@pytest.mark.parametrize("silent", range(4))
@pytest.mark.parametrize(("grid", "block"), [(1, 320), (5, 64)])
def test_one_reader_among_many_that_does_not_report_back(silent, grid, block):
    body = f"""%x = memref.load %out[%c0] // here
        %wave = arith.divui %gid, %c64 : index
        %reports = arith.cmpi ne, %wave, %c{silent} : index
        scf.if %reports {{ %old = memref.atomic_rmw addi %i1, %flag[%c0] }}
        %writes = arith.cmpi eq, %wave, %c4 : index
        scf.if %writes {{
          {spin("%c0", until="%i256")}
          memref.store %i1, %out[%c0] // here
        }}"""
    the_finding("race", kernel(SHARED, body), ints(1), ints(1), grid=grid, block=block)


def locked(inside, after=""):
    body = f"""%lane = gpu.lane_id
        %leads = arith.cmpi eq, %lane, %c0 : index
        scf.if %leads {{
          scf.while : () -> () {{
            %pair = llvm.cmpxchg %lock, %i0, %i1 acquire monotonic : !llvm.ptr, i32
            %won = llvm.extractvalue %pair[1] : !llvm.struct<(i32, i1)>
            %lost = arith.xori %won, %true : i1
            scf.condition(%lost)
          }} do {{ scf.yield }}
          {inside}
          llvm.store %i0, %lock atomic release {{alignment = 4}} : i32, !llvm.ptr
          {after}
        }}"""
    return kernel(f"{OUT}, %lock: !llvm.ptr", body)


def test_a_lock_orders_what_it_guards(batches):
    load = "%x = memref.load %out[%c0]\n%y = arith.addi %x, %i1 : i32\n"
    store = "memref.store %y, %out[%c0]\n"
    out = ints(1)
    run_clean(locked(load + store), out, ints(1), grid=5, block=256)
    assert out[0] == 20
    assert run(locked(load, store), out, ints(1), grid=5, block=256).findings[0].kind == "race"


def test_a_lock_may_look_before_it_swaps(batches):
    look = "%seen = llvm.load %lock atomic monotonic {alignment = 4} : !llvm.ptr -> i32\n%free = arith.andi %seen, %i2 : i32\n"
    text = locked("%x = memref.load %out[%c0]\nmemref.store %gi, %out[%c0]")
    text = text.replace(
        "%pair = llvm.cmpxchg %lock, %i0",
        f"%i2 = arith.constant 2 : i32\n{look}%pair = llvm.cmpxchg %lock, %free",
    )
    run_clean(text, ints(1), ints(1), grid=2, block=128)


@pytest.mark.parametrize("grid", [2, 1 << 20])
def test_a_flag_that_nobody_sets_ends_at_the_step_limit(grid):
    with pytest.raises(DrylaneError, match="still running at the step limit"):
        run(kernel(SHARED, spin("%c0")), ints(1), ints(1), grid=grid, max_steps=10_000)


def test_waiting_on_a_plain_load_is_a_race_and_no_hang():
    body = f"""{LOW}scf.if %low {{
          scf.while : () -> () {{
            %seen = memref.load %out[%c0] // here
            %waits = arith.cmpi eq, %seen, %i0 : i32
            scf.condition(%waits)
          }} do {{ scf.yield }}
        }}
        memref.store %i1, %out[%c0] // here"""
    the_finding("race", kernel(OUT, body), ints(1), block=128)


def emulated_add(at):
    return f"""%ticket = memref.generic_atomic_rmw %flag[{at}] : memref<?xi32> {{
          ^bb0(%old: i32):
          %new = arith.addi %old, %i1 : i32
          memref.atomic_yield %new : i32
        }}"""


def test_an_emulated_atomic_orders_accesses_only_if_its_result_is_acted_on(batches):
    body = f"""%first = arith.cmpi eq, %t, %c0 : index
        scf.if %first {{
          memref.store %gi, %out[%g] // here
          {emulated_add("%c0")}
          %last = arith.cmpi eq, %ticket, %i2 : i32
          scf.if %last {{
            %x = memref.load %out[%c0] // here
          }}
        }}"""
    run_clean(kernel(SHARED, body), ints(3), ints(1), grid=3)
    the_finding(
        "race", kernel(SHARED, body.replace("if %last", "if %true")), ints(3), ints(1), grid=3
    )


def test_a_long_queue_of_waiting_waves_does_not_reach_the_step_limit():
    body = f"""{FIRST}%next = arith.addi %g, %c1 : index
        scf.if %first {{
          {spin("%g")}
          %old = memref.atomic_rmw addi %i1, %flag[%next]
        }}"""
    flags = np.array([1] + [0] * 30, np.int32)
    run_clean(kernel(SHARED, body), ints(1), flags, grid=30, max_steps=1000)
    assert flags.all()


def scoped(text):
    """`release` or `release:agent`, as MLIR spells it."""
    ordering, _, scope = text.partition(":")
    return f'syncscope("{scope}") {ordering}' if scope else ordering


def handover(sender, receiver):
    """Thread 0 sends to thread 64. Each has steps: `data`, `flag=...`, `fence=...`, `barrier`."""

    def side(steps, thread, data, flag):
        lines = []
        for step in steps.split():
            name, _, how = step.partition("=")
            line = {"data": data, "flag": flag, "fence": "llvm.fence HOW", "barrier": "gpu.barrier"}
            line = line[name].replace("HOW", scoped(how))
            lines.append(
                line if name in ("fence", "barrier") else f"scf.if %is{thread} {{ {line} }}"
            )
        return "\n".join(lines)

    wait = """scf.while : () -> () {
          %seen = llvm.load %flag atomic HOW {alignment = 4} : !llvm.ptr -> i32
          %waits = arith.cmpi eq, %seen, %i0 : i32
          scf.condition(%waits)
        } do { scf.yield }"""
    post = "llvm.store %i1, %flag atomic HOW {alignment = 4} : i32, !llvm.ptr"
    return kernel(
        f"{OUT}, %flag: !llvm.ptr",
        f"""%is0 = arith.cmpi eq, %gid, %c0 : index
        %is64 = arith.cmpi eq, %gid, %c64 : index
        {side(sender, 0, "memref.store %i42, %out[%c0]", post)}
        {side(receiver, 64, "%x = memref.load %out[%c0]", wait)}""",
    )


@pytest.mark.parametrize(
    ("sender", "receiver", "reach"),
    [
        ("data flag=release", "flag=acquire data", "device"),
        ("data flag=seq_cst:agent", "flag=seq_cst:agent-one-as data", "device"),
        ("data fence=release flag=monotonic", "flag=monotonic fence=acquire data", "device"),
        ("data fence=seq_cst:agent flag=monotonic", "flag=acquire data", "device"),
        ("data flag=release:workgroup", "flag=acquire data", "workgroup"),
        ("data flag=release", "flag=acquire:workgroup data", "workgroup"),
        ("data fence=release:workgroup flag=monotonic", "flag=acquire data", "workgroup"),
        ("data flag=release", "flag=monotonic fence=acquire:workgroup data", "workgroup"),
        ("data fence=release flag=monotonic:workgroup", "flag=acquire data", "workgroup"),
        ("data flag=release:wavefront", "flag=acquire:wavefront data", "none"),
        ("data flag=monotonic", "flag=acquire data", "none"),
        ("data flag=release", "flag=monotonic data", "none"),
        ("fence=release data flag=monotonic", "flag=acquire data", "none"),
        ("data fence=acquire flag=monotonic", "flag=acquire data", "none"),
        ("data flag=release", "fence=acquire flag=monotonic data", "none"),
    ],
)
@pytest.mark.parametrize("chip", ["gfx942", "gfx1100"])
def test_a_flag_orders_only_what_the_memory_model_says(sender, receiver, reach, chip, batches):
    for grid, block, is_ordered in ((2, 64, reach == "device"), (1, 128, reach != "none")):
        text = handover(sender, receiver)
        report = run(text, ints(1), ints(1), grid=grid, block=block, chipset=chip)
        assert {finding.kind for finding in report.findings} == (set() if is_ordered else {"race"})


@pytest.mark.parametrize("is_fenced", [True, False])
def test_every_wave_may_fence_for_the_one_that_takes_a_relaxed_ticket(is_fenced, batches):
    fence = 'llvm.fence syncscope("agent") seq_cst' * is_fenced
    body = f"""{FIRST}memref.store %gidi, %out[%gid]
        {fence}
        gpu.barrier
        scf.if %first {{
          %ticket = llvm.atomicrmw add %flag, %i1 monotonic : !llvm.ptr, i32
          memref.store %ticket, %tile[%c0]
        }}
        gpu.barrier
        %ticket = memref.load %tile[%c0]
        %last = arith.cmpi eq, %ticket, %i3 : i32
        scf.if %last {{
          {fence}
          scf.for %k = %t to %c512 step %c128 {{ %x = memref.load %out[%k] }}
        }}"""
    text = kernel(f"{OUT}, %flag: !llvm.ptr", body, TILE)
    report = run(text, ints(512), ints(1), grid=4, block=128)
    assert not report.findings if is_fenced else "a release fence before it" in str(report)


def test_atomics_race_beyond_their_scope():
    body = '%old = llvm.atomicrmw add %p, %i1 syncscope("workgroup") monotonic : !llvm.ptr, i32 // here'
    run_clean(kernel("%p: !llvm.ptr", body), ints(1), block=256)
    finding = the_finding("race", kernel("%p: !llvm.ptr", body), ints(1), grid=2)
    assert 'needs syncscope("agent")' in str(finding)

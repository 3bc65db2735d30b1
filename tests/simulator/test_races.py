"""Races between waves and workgroups that barriers order, or nothing does."""

import tracemalloc

import numpy as np
import pytest

from support.simulator import ints, kernel, run, run_clean, the_finding

OUT = "%out: memref<?xi32>"
SHARED = "%out: memref<?xi32>, %flag: memref<?xi32>"
TILE = "%tile: memref<128xi32, LDS>"
MIRROR = "%m = arith.subi %c127, %t : index\n"
FIRST = "%first = arith.cmpi eq, %t, %c0 : index\n"
LOW = "%low = arith.cmpi ult, %t, %c64 : index\n"


def exchange(between, mark=""):
    body = f"""{MIRROR}{LOW}
        memref.store %ti, %tile[%t]{mark}
        {between}
        %x = memref.load %tile[%m]{mark}
        memref.store %x, %out[%gid]"""
    return kernel(OUT, body, TILE)


def test_a_finding_names_the_lines_the_lanes_and_the_place():
    finding = the_finding("race", exchange("", " // here"), ints(128), block=128)
    assert (finding.workgroup, finding.lanes) == ((0, 0, 0), tuple(range(128)))
    assert (finding.buffer, finding.offset) == ("%tile in LDS", 508)
    assert "lane 0 (wave 0)" in finding.message
    assert "lane 127 of wave 1" in finding.message
    assert str(finding).startswith(f"<string>:{finding.lines[1]}:")
    assert f"<string>:{finding.lines[0]}:" in str(finding)


def test_one_missing_barrier_is_one_finding_however_many_loads_it_spoils():
    loads = "".join(f"%x{i} = memref.load %tile[%c{i}] // here\n" for i in range(3))
    text = kernel("", "memref.store %ti, %tile[%t] // here\n" + loads, TILE)
    finding = the_finding("race", text, block=128)
    assert str(finding).endswith("note: and on lines {} and {}".format(*finding.lines[2:]))


def test_a_race_does_not_hide_behind_equal_values():
    body = f"""{MIRROR}
        scf.for %k = %c0 to %c2 step %c1 {{
          memref.store %i0, %tile[%t] // here
          gpu.barrier
          %x = memref.load %tile[%m] // here
        }}"""
    the_finding("race", kernel("", body, TILE), block=128)


@pytest.mark.parametrize(
    ("chip", "barrier"),
    [
        ("gfx942", "gpu.barrier"),
        ("gfx942", "amdgpu.lds_barrier"),
        ("gfx942", "rocdl.s.barrier"),
        ("gfx1201", "amdgpu.lds_barrier"),
        ("gfx1201", "rocdl.s.barrier.signal id = -1\nrocdl.s.barrier.wait id = -1"),
        ("gfx942", "scf.if %low { gpu.barrier } else { rocdl.s.barrier }"),
        ("gfx942", "scf.if %low { gpu.barrier }\nscf.if %low { } else { gpu.barrier }"),
    ],
)
def test_any_barrier_orders_the_waves(chip, barrier):
    out = ints(256)
    level = "source" if "rocdl" in barrier else None  # a bare one does not wait for LDS
    run_clean(exchange(barrier), out, chipset=chip, grid=2, block=128, level=level)
    assert out.tolist() == [*range(127, -1, -1)] * 2


@pytest.mark.parametrize("order", ["signal store wait load", "store signal load wait"])
def test_an_access_between_signal_and_wait_is_not_ordered(order):
    lines = {
        "signal": "rocdl.s.barrier.signal id = -1",
        "wait": "rocdl.s.barrier.wait id = -1",
        "store": "memref.store %ti, %tile[%t] // here",
        "load": "%x = memref.load %tile[%m] // here",
    }
    text = kernel("", MIRROR + "\n".join(map(lines.get, order.split())), TILE)
    the_finding("race", text, chipset="gfx1201", block=128)


@pytest.mark.parametrize("hasty", range(4))
def test_one_reader_among_many_that_signals_too_early(hasty):
    signal = "rocdl.s.barrier.signal id = -1"
    body = f"""%wave = arith.divui %t, %c32 : index
        %hasty = arith.cmpi eq, %wave, %c{hasty} : index
        %writes = arith.cmpi eq, %wave, %c4 : index
        scf.if %hasty {{ {signal} }}
        %x = memref.load %tile[%c0] // here
        scf.if %hasty {{ }} else {{ {signal} }}
        rocdl.s.barrier.wait id = -1
        scf.if %writes {{
          memref.store %i1, %tile[%c0] // here
        }}"""
    the_finding("race", kernel("", body, TILE), chipset="gfx1201", block=160)


def test_an_exchange_inside_a_wave_races_only_where_waves_are_narrower():
    body = """%m = arith.xori %t, %c32 : index
        memref.store %ti, %tile[%t] // here
        %x = memref.load %tile[%m] // here"""
    text = kernel("", body, TILE)
    run_clean(text, block=128)
    run_clean(text, chipset="gfx1100", wave=64, block=128)
    the_finding("race", text, chipset="gfx1100", block=128)


@pytest.mark.parametrize("bodies", [(0, 1), (1, 0)])
def test_the_order_in_which_waves_run_does_not_matter(bodies):
    lines = ["memref.store %i1, %out[%c0] // here", "%x = memref.load %out[%c0] // here"]
    body = f"{LOW}scf.if %low {{\n{lines[bodies[0]]}\n}} else {{\n{lines[bodies[1]]}\n}}"
    the_finding("race", kernel(OUT, body), ints(1), block=128)


def test_a_read_that_happens_to_come_first_is_a_race_and_no_more():
    body = f"""{LOW}scf.if %low {{
          %x = memref.load %tile[%c0] // here
          memref.store %x, %out[%t]
        }} else {{
          memref.store %i1, %tile[%c0] // here
        }}"""
    the_finding("race", kernel(OUT, body, TILE), ints(64), block=128)


def test_a_race_in_one_workgroup_alone_is_found(batches):
    text = exchange(
        "%some = arith.cmpi ne, %g, %c2 : index\nscf.if %some { gpu.barrier }", " // here"
    )
    assert the_finding("race", text, ints(512), grid=4, block=128).workgroup == (2, 0, 0)


def test_a_barrier_does_not_order_workgroups(batches):
    body = """%next = arith.addi %gid, %c1 : index
        memref.store %ti, %out[%gid] // here
        gpu.barrier
        %x = memref.load %out[%next] // here"""
    finding = the_finding("race", kernel(OUT, body), ints(129), grid=2)
    assert (finding.buffer, finding.offset) == ("argument 0 (%out)", 256)


def test_a_read_by_an_early_workgroup_is_remembered(batches):
    body = f"""{FIRST}%x = memref.load %out[%c0] // here
        gpu.barrier
        %y = memref.load %flag[%c0]
        %last = arith.cmpi eq, %gid, %c256 : index
        scf.if %last {{
          memref.store %ti, %out[%c0] // here
        }}"""
    the_finding("race", kernel(SHARED, body), ints(1), ints(1), grid=3, block=128)


def test_one_array_passed_twice_is_one_memory():
    body = f"""{MIRROR}%x = memref.load %flag[%m] // here
        memref.store %x, %out[%t] // here"""
    data = ints(256)
    run_clean(kernel(SHARED, body), data[:128], data[128:], block=128)
    the_finding("race", kernel(SHARED, body), data[:128], data[1:], block=128)


def test_neighbouring_bytes_do_not_race():
    body = """%x = arith.index_cast %gid : index to i8
        %at = affine.apply affine_map<(t) -> (t mod 64 * 2 + t floordiv 64)>(%t)
        memref.store %x, %out[%at]"""
    run_clean(kernel("%out: memref<128xi8>", body), np.zeros(128, np.int8), block=128)


def test_a_wide_store_races_with_a_narrow_load_inside_it():
    body = f"""{LOW}scf.if %low {{
          %v = arith.constant dense<1> : vector<4xi32>
          vector.store %v, %tile[%c4] : memref<128xi32, LDS>, vector<4xi32> // here
        }} else {{
          %x = memref.load %tile[%c7] // here
        }}"""
    assert the_finding("race", kernel("", body, TILE), block=128).offset == 28


@pytest.mark.parametrize("place", ["%out", "%tile"])
def test_waves_that_write_one_value_may_each_read_it_back(place, batches):
    body = f"""memref.store %i7, {place}[%c0]
        %x = memref.load {place}[%c0]
        memref.store %x, %flag[%gid]"""
    run_clean(kernel(SHARED, body, TILE), ints(1), ints(384), grid=3, block=128)


def test_workgroups_may_each_fill_a_table_and_read_it_after_a_barrier(batches):
    body = f"{MIRROR}memref.store %ti, %out[%t]\ngpu.barrier\n%x = memref.load %out[%m]"
    run_clean(kernel(OUT, body), ints(128), grid=3, block=128)


def test_a_wave_that_did_not_write_the_common_value_races_when_it_reads():
    body = """%some = arith.cmpi ult, %t, %c128 : index
        scf.if %some {
          memref.store %i7, %tile[%c0] // here
        }
        %x = memref.load %tile[%c0] // here"""
    assert the_finding("race", kernel("", body, TILE), block=192).lanes == tuple(range(128, 192))


def test_a_common_value_is_forgotten_once_it_is_overwritten():
    body = f"""{FIRST}memref.store %i0, %tile[%c0]
        gpu.barrier
        scf.if %first {{
          memref.store %i0, %tile[%c0] // here
        }}
        %x = memref.load %tile[%c0] // here"""
    the_finding("race", kernel("", body, TILE), block=128)


def test_writes_differ_in_one_workgroup_only():
    body = "%w = arith.divui %ti, %i64 : i32\n%v = arith.muli %w, %gi : i32\nmemref.store %v, %tile[%c0] // here"
    assert the_finding("race", kernel("", body, TILE), grid=2, block=128).workgroup == (1, 0, 0)


def test_an_update_without_an_atomic_races_though_all_write_the_same(batches):
    body = """%x = memref.load %out[%c0] // here
        %y = arith.addi %x, %i0 : i32
        memref.store %y, %out[%c0] // here"""
    the_finding("race", kernel(OUT, body), ints(1), grid=2)


def test_atomics_race_with_plain_accesses_only(batches):
    add = "%old = memref.atomic_rmw addi %i1, %out[%c0] // here\n"
    out = ints(1)
    run_clean(kernel(OUT, add), out, grid=3, block=128)
    assert out[0] == 384
    the_finding("race", kernel(OUT, add + "%x = memref.load %out[%c0] // here"), out, block=128)
    the_finding("race", kernel(OUT, "memref.store %i0, %out[%c0] // here\n" + add), out, grid=2)


def test_a_counter_orders_nothing():
    text = exchange("%old = memref.atomic_rmw addi %i1, %out[%c128]", " // here")
    the_finding("race", text, ints(129), block=128)


def test_a_compare_and_swap_loop_may_start_from_a_plain_load():
    body = """%seed = llvm.load %p : !llvm.ptr -> i32
        cf.br ^try(%seed : i32)
        ^try(%old: i32):
        %new = arith.addi %old, %i3 : i32
        %pair = llvm.cmpxchg %p, %old, %new acq_rel monotonic : !llvm.ptr, i32
        %seen = llvm.extractvalue %pair[0] : !llvm.struct<(i32, i1)>
        %won = llvm.extractvalue %pair[1] : !llvm.struct<(i32, i1)>
        cf.cond_br %won, ^done, ^try(%seen : i32)
        ^done:"""
    total = ints(1)
    run_clean(kernel("%p: !llvm.ptr", body), total, grid=2, block=96)
    assert total[0] == 3 * 192


def test_no_checks_no_findings():
    assert not run(exchange(""), ints(128), block=128, sanitize=False).findings


def test_a_race_with_one_of_many_neighbouring_bytes_names_its_lane():
    body = """%x = arith.index_cast %t : index to i8
        memref.store %x, %out[%t] // here
        %late = arith.cmpi eq, %t, %c100 : index
        scf.if %late { %y = memref.load %out[%c21] } // here"""
    finding = the_finding(
        "race", kernel("%out: memref<128xi8>", body), np.zeros(128, np.int8), block=128
    )
    assert (finding.lanes, finding.offset) == ((100,), 21)
    assert "by lane 21 of wave 0" in finding.message


def test_an_array_of_bytes_is_checked_in_a_small_multiple_of_its_size():
    body = """%inside = arith.cmpi ult, %gid, %n : index
        scf.if %inside {
          %x = memref.load %a[%gid]
          memref.store %x, %a[%gid]
        }"""
    text = kernel("%a: memref<?xi8>, %n: index", body)

    def peak(size):
        array = np.zeros(size, np.int8)
        tracemalloc.start()
        run_clean(text, array, size, grid=size // 256 + 1, block=256, level="source")
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(3_000_001) - peak(1_000_001) < 2 * 2_000_000


@pytest.mark.parametrize("memory", ["%out", "%tile"])
@pytest.mark.parametrize(
    ("place", "value", "lanes"),
    [
        ("0", "t", range(64)),
        ("t floordiv 2", "t", range(64)),
        ("(t * 5) mod 63", "t", [0, 63]),
        ("t floordiv 2", "t floordiv 2", []),
        ("(t * 5) mod 64", "t", []),
        ("0", "7", []),
    ],
)
def test_lanes_of_a_wave_that_store_different_values_to_one_place(memory, place, value, lanes):
    body = f"""%at = affine.apply affine_map<(t) -> ({place})>(%t)
        %n = affine.apply affine_map<(t) -> ({value})>(%t)
        %x = arith.index_cast %n : index to i32
        memref.store %x, {memory}[%at]"""
    text = kernel("%out: memref<64xi32>", body, "%tile: memref<64xi32, LDS>")
    found = [(finding.kind, finding.lanes) for finding in run(text, ints(64)).findings]
    assert found == [("race", tuple(lanes))] * bool(lanes)


def test_vectors_of_neighbouring_lanes_may_overlap_in_part():
    body = """%v = vector.broadcast %ti : i32 to vector<2xi32>
        vector.store %v, %out[%t] : memref<65xi32>, vector<2xi32> // here"""
    assert the_finding("race", kernel("%out: memref<65xi32>", body), ints(65)).offset == 4


def test_lanes_collide_in_different_rows_of_one_op():
    body = """%row = arith.muli %t, %step : index
        %v = vector.broadcast %ti : i32 to vector<2x2xi32>
        vector.transfer_write %v, %out[%row, %c0] : vector<2x2xi32>, memref<64x2xi32> // here"""
    text, out = kernel("%out: memref<64x2xi32>, %step: index", body), ints((64, 2))
    run_clean(text, out, 2, block=32, level="source")
    assert the_finding("race", text, out, 1, block=32, level="source").offset == 8


@pytest.mark.parametrize("block", [2, 128])
def test_stores_race_in_one_element_of_a_byte_and_not_in_its_two(block):
    body = """%is_last = arith.cmpi eq, %t, %last : index
        %is_first = arith.cmpi eq, %t, %c0 : index
        %stores = arith.ori %is_first, %is_last : i1
        %at = arith.select %is_last, %n, %c2 : index
        %v = arith.trunci %ti : i32 to i4
        scf.if %stores { memref.store %v, %out[%at] } // here"""
    text, out = kernel("%out: memref<4xi4>, %last: index, %n: index", body), np.zeros(2, np.uint8)
    run_clean(text, out, block - 1, 3, block=block, level="source")
    assert the_finding("race", text, out, block - 1, 2, block=block, level="source").offset == 1

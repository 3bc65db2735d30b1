"""`drylane.run`: its launch, its errors and its limits."""

import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import drylane

from support.simulator import ints, kernel, marked_lines, refusal, run, run_clean


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"block": None}, "has no block size"),
        ({"block": (32, 33)}, "has 1056 threads, but gfx942 allows at most 1024"),
        ({"grid": (1, 1, 1, 1)}, "1 to 3 positive integers, but got (1, 1, 1, 1)"),
        ({"grid": 0}, "positive integers"),
        ({"grid": 2.0}, "positive integers"),
        ({"grid": 1 << 26}, "fewer than 2^32"),
        ({"kernel": "kk"}, "no kernel @kk"),
        ({"wave": 32}, "no wave size 32"),
        ({"chipset": None}, "no chipset is given"),
        ({"workgroups": [1]}, "has no workgroup 1"),
        ({"workgroups": [(0, -1)]}, "has no workgroup (0, -1)"),
        ({"workgroups": []}, "nothing would run"),
        ({"workgroups": 0}, "must be a list"),
        ({"max_steps": "many"}, "max_steps must be an integer"),
    ],
)
def test_wrong_launches(options, words):
    assert words in refusal(kernel("", ""), **options)


def test_the_block_size_that_the_kernel_was_written_for():
    text = kernel(
        "%out: memref<6xi32>",
        "%y = gpu.thread_id y\n%i = arith.addi %t, %y : index\nmemref.store %i1, %out[%i]",
    )
    known = text.replace(
        " kernel {", " kernel attributes {known_block_size = array<i32: 3, 2, 1>} {"
    )
    out = ints(6)
    run_clean(known, out, block=None)
    assert out.tolist() == [1, 1, 1, 1, 0, 0]
    assert "needs the block (3, 2, 1), but got (6, 1, 1)" in refusal(known, out, block=6)
    limited = text.replace(" kernel {", " kernel attributes {rocdl.max_flat_work_group_size = 4} {")
    assert "compiled for at most 4" in refusal(limited, out, block=5)
    assert "at most 256 threads" in run(kernel("", ""), block=512).notes[0]


def test_one_of_several_kernels():
    text = "gpu.module @m {\ngpu.func @a() kernel { gpu.return }\ngpu.func @b(%n: i32) kernel { gpu.return }\n}"
    assert "it has @a and @b" in refusal(text)
    run_clean(text, 1, kernel="b")


def test_ids_and_sizes_on_three_axes():
    names = [
        f"{what} {axis}"
        for what in ("thread_id", "block_id", "block_dim", "grid_dim")
        for axis in "xyz"
    ]
    body = "".join(f"%{axis} = gpu.global_id {axis}\n" for axis in "xyz")
    body += "".join(
        f"%v{i} = gpu.{name}\nmemref.store %v{i}, %out[%x, %y, %z, %c{i}]\n"
        for i, name in enumerate(names)
    )
    out = np.zeros((6, 15, 28, 12), np.int64)
    run_clean(kernel("%out: memref<6x15x28x12xindex>", body), out, grid=(2, 3, 4), block=(3, 5, 7))
    position = np.moveaxis(np.indices(out.shape[:3]), 0, -1)
    np.testing.assert_array_equal(
        out[..., :6], np.concatenate(np.divmod(position, (3, 5, 7))[::-1], -1)
    )
    assert (out[..., 6:] == (3, 5, 7, 2, 3, 4)).all()


def test_the_dispatch_packet_and_ockls_queries():
    body = """%p = llvm.call_intrinsic "llvm.amdgcn.dispatch.ptr"() : () -> !llvm.ptr<4>
        %q = llvm.getelementptr %p[%ti] : (!llvm.ptr<4>, i32) -> !llvm.ptr<4>, i32
        %x = llvm.load %q : !llvm.ptr<4> -> i32
        memref.store %x, %out[%t]
        %n = llvm.call @__ockl_get_num_groups(%i1) : (i32) -> i64
        %m = arith.trunci %n : i64 to i32
        memref.store %m, %out[%c6]"""
    out = ints(7)
    text = kernel(
        "%out: memref<7xi32>", body, before="llvm.func @__ockl_get_num_groups(i32) -> i64"
    )
    run_clean(text, out, grid=(1, 5), block=(6, 2))
    assert out[1:].tolist() == [6 | 2 << 16, 1, 6, 10, 1, 5]


def test_without_clusters_each_workgroup_is_one():
    body = """%cluster = rocdl.cluster.id.x : i32
        %inside = llvm.call_intrinsic "llvm.amdgcn.cluster.workgroup.id.x"() : () -> i32
        %x = arith.addi %cluster, %inside : i32
        memref.store %x, %out[%g]"""
    text, out = kernel("%out: memref<3xi32>", body), ints(3, 9)
    assert "no clusters" in run_clean(text, out, chipset="gfx1250", grid=3).notes[0]
    assert out.tolist() == [0, 1, 2]
    paired = text.replace(
        " kernel {", " kernel attributes {known_cluster_size = array<i32: 2, 1, 1>} {"
    )
    assert "several workgroups" in refusal(paired, out, chipset="gfx1250")
    lowered = """gpu.module @m { llvm.func @k() attributes {rocdl.kernel, passthrough = [["amdgpu-cluster-dims", "1,2,1"]]} {
        %cluster = rocdl.cluster.id.x : i32
        llvm.return } }"""
    assert "several workgroups" in refusal(lowered, chipset="gfx1250")


def test_chosen_workgroups_of_a_grid_too_large_to_run():
    body = (
        "%y = gpu.block_id y\n%i = arith.remui %g, %c4 : index\nmemref.store %y, %out[%i] // here"
    )
    text, out = kernel("%out: memref<3xindex>", body), np.zeros(3, np.int64)
    run_clean(text, out, grid=(1 << 20, 1000), workgroups=[(5, 7), (9 << 20) + 2])
    assert out.tolist() == [0, 7, 9]
    (finding,) = run(text, out, grid=(1 << 20, 1000), workgroups=[(7, 8)]).findings
    assert finding.workgroup == (7, 8, 0)


def test_a_failed_assertion_stops_the_run_and_keeps_the_output(capsys):
    body = 'gpu.printf "a"\n%ok = arith.cmpi ult, %t, %c2 : index\ncf.assert %ok, "too far"'
    message = refusal(kernel("", body), block=4)
    assert "assertion failed: too far, in lanes 2-3 of workgroup (0, 0, 0)" in message
    assert capsys.readouterr().out == "aaaa"


def test_an_endless_loop_is_named_and_not_the_one_inside_it():
    body = """scf.for %i = %c0 to %c3 step %c1 {
          scf.for %j = %c0 to %c1 step %step { // here
            scf.for %k = %c0 to %c9 step %c1 { memref.store %ti, %out[%t] }
          }
        }"""
    text = kernel("%out: memref<64xi32>, %step: index", body)
    run_clean(text, ints(64), 1, max_steps=2000)
    message = refusal(text, ints(64), 0, max_steps=2000)
    assert message.startswith(f"<string>:{marked_lines(text)[0]}:")
    assert "this loop is still running at the step limit of 2,000" in message


def test_what_is_not_modelled_is_refused_before_anything_runs():
    body = """memref.store %i1, %out[%t]
        scf.if %never { llvm.inline_asm has_side_effects "v_mov_b32 v0, v1", "" : () -> () }"""
    out = ints(64)
    message = refusal(kernel("%out: memref<64xi32>, %never: i1", body), out, 0, chipset="gfx1250")
    assert "does not model 'llvm.inline_asm'" in message
    assert not out.any()


def test_a_library_call_with_the_wrong_arguments():
    text = kernel(
        "",
        "%x = llvm.call @__ockl_get_num_groups() : () -> i64",
        before="llvm.func @__ockl_get_num_groups() -> i64",
    )
    assert "does not have the arguments" in refusal(text)


def test_memory_does_not_grow_with_the_grid():
    body = "memref.store %ti, %tile[%t]\ngpu.barrier\n%x = memref.load %tile[%c0]\nmemref.store %x, %out[%c0]"
    text = kernel("%out: memref<1xi32>", body, "%tile: memref<256xi32, LDS>")

    def peak(grid):
        tracemalloc.start()
        run_clean(text, ints(1), grid=grid, block=256)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(4100) < 1.3 * peak(600)


def test_threads_may_run_kernels_at_once_and_a_report_pickles():
    body = "%x = memref.load %a[%gid]\n%y = arith.addi %x, %x : i32\nmemref.store %y, %a[%gid]"
    text, arrays = kernel("%a: memref<?xi32>", body), [ints(9 * 64, n) for n in range(4)]
    with ThreadPoolExecutor(4) as pool:
        reports = list(pool.map(lambda array: run(text, array, grid=10), arrays))
    assert [set(array) for array in arrays] == [{0}, {2}, {4}, {6}]
    assert reports[0].findings
    assert pickle.loads(pickle.dumps(reports[0])) == reports[1]


def test_a_host_module_gives_the_launch(tmp_path):
    path = tmp_path / "host.mlir"
    path.write_text("""func.func @main(%out: memref<6xindex>) {
      %c1 = arith.constant 1 : index
      %c2 = arith.constant 2 : index
      %c3 = arith.constant 3 : index
      gpu.launch blocks(%bx, %by, %bz) in (%gx = %c2, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c3, %sy = %c1, %sz = %c1) {
        %i = gpu.global_id x
        memref.store %bx, %out[%i] : memref<6xindex>
        gpu.terminator
      }
      return
    }""")
    out = np.full(6, -1)
    assert str(drylane.run(path, out, chipset="gfx1100")) == "no findings"
    assert out.tolist() == [0, 0, 0, 1, 1, 1]

"""`drylane.run`: its arguments, its launch, its output and its limits."""

import ctypes
import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import ml_dtypes
import numpy as np
import pytest

import drylane
from drylane import DrylaneError
from drylane.simulator.dlpack import tensor_in

from support.simulator import ints, kernel, marked_lines, run, run_clean


def doubling(type, element="i32"):
    op = "addi" if element[0] == "i" else "addf"
    body = f"%x = memref.load %a[%g, %t]\n%y = arith.{op} %x, %x : {element}\nmemref.store %y, %a[%g, %t]"
    return kernel(f"%a: {type}", body)


def refusal(*arguments, **options):
    with pytest.raises(DrylaneError) as caught:
        run(*arguments, **options)
    assert caught.value.diagnostics[0].file == "<string>"
    return str(caught.value)


VIEWS = {
    "whole": lambda x: x[:3, :4].copy(),
    "window": lambda x: x[1:4, 2:6],
    "transposed": lambda x: x.T[:3, :4],
    "stepped": lambda x: x[::3, ::2],
    "reversed": lambda x: x[2::-1, :3:-1],
}


@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
@pytest.mark.parametrize(
    "layout",
    ["", ", strided<[?, ?], offset: ?>", ", strided<[?, 1]>", ", strided<[8, 1], offset: 10>"],
)
def test_strides_are_honoured_and_nothing_else_changes(view, layout):
    whole = np.arange(64, dtype=np.int32).reshape(8, 8)
    want, array = whole.copy(), view(whole)
    doubled = 2 * array
    view(want)[...] = doubled
    report = run_clean(doubling(f"memref<3x4xi32{layout}>"), array, grid=3, block=4)
    np.testing.assert_array_equal(array, doubled)
    np.testing.assert_array_equal(whole, want)
    if "?, ?" in layout or (not layout and array.flags.c_contiguous):
        assert not report.notes
    elif not layout:
        assert "a copy was used" in report.notes[0]


def test_a_dynamic_shape_without_a_layout_is_dense():
    body = """%flat = memref.collapse_shape %a [[0, 1]] : memref<?x?xi32> into memref<?xi32>
        memref.store %ti, %flat[%t] : memref<?xi32>"""
    whole = np.zeros((2, 3), np.int32)
    run_clean(kernel("%a: memref<?x?xi32>", body), whole[:, 1:], block=4)
    assert whole.tolist() == [[0, 0, 1], [0, 2, 3]]


def test_arguments_that_alias_still_do_when_they_need_a_copy():
    body = "memref.store %ti, %a[%t]\n%x = memref.load %b[%t]\n%y = arith.addi %x, %i1 : i32\nmemref.store %y, %b[%t]"
    text, whole = kernel("%a: memref<3xi32>, %b: memref<3xi32>", body), ints(6, 9)
    run_clean(text, whole[::2], whole[::2], block=3)
    assert whole.tolist() == [1, 9, 2, 9, 3, 9]
    run_clean(text, whole[::2], whole[1::2], block=3)
    assert whole.tolist() == [0, 10, 1, 10, 2, 10]
    assert "argument 1 (%b) overlaps argument 0" in refusal(text, whole[::2], whole[:3], block=3)


class Tensor:
    """Offers an array only through DLPack, with another type code if asked."""

    def __init__(self, array, code=None, device=1):
        self.array, self.code, self.device = array, code, device

    def __dlpack_device__(self):
        return self.device, 0

    def __dlpack__(self, **options):
        capsule = self.array.__dlpack__(**options)
        if self.code is not None:
            tensor_in(capsule)[0].code = ctypes.c_uint8(self.code)
        return capsule


class OlderTensor(Tensor):
    def __dlpack__(self, stream=None):
        return self.array.__dlpack__()


@pytest.mark.parametrize("wrap", [Tensor, OlderTensor])
def test_a_dlpack_tensor_is_updated_in_place(wrap):
    whole = np.ones((4, 6), np.float32)
    run_clean(
        doubling("memref<?x?xf32, strided<[?, ?]>>", "f32"), wrap(whole.T[::2]), grid=3, block=4
    )
    assert whole.tolist() == [[2, 1] * 3] * 4


def test_a_dlpack_tensor_may_be_bf16_but_not_on_a_gpu():
    text, array = doubling("memref<1x2xbf16>", "bf16"), np.array([[1, 3]], ml_dtypes.bfloat16)
    run_clean(text, Tensor(array.view(np.uint16), code=4), block=2)
    assert array.tolist() == [[2, 6]]
    assert "in the CPU's memory" in refusal(text, Tensor(array, device=10))


@pytest.mark.parametrize("packed", [True, False])
def test_elements_below_a_byte(packed):
    values = np.array([[1, -2, 3, -4]], ml_dtypes.int4)
    array = np.array([0xE1, 0xC3], np.uint8) if packed else values
    run_clean(doubling("memref<1x4xi4>", "i4"), array, block=4)
    assert array.tolist() == ([0xC2, 0x86] if packed else [[2, -4, 6, -8]])


def test_elements_that_are_padded_vectors():
    array = np.arange(6, dtype=np.int32).reshape(1, 2, 3)
    run_clean(
        doubling("memref<1x2xvector<3xi32>>").replace("%x : i32", "%x : vector<3xi32>"),
        array,
        block=2,
    )
    assert array.ravel().tolist() == [0, 2, 4, 6, 8, 10]


def test_scalars():
    body = """%x = arith.extf %half : f16 to f32
        %y = arith.sitofp %byte : i8 to f32
        %z = vector.extract %pair[1] : f32 from vector<2xf32>
        %w = arith.select %flag, %x, %y : f32
        %all = vector.from_elements %x, %y, %z, %w : vector<4xf32>
        vector.store %all, %out[%c0] : memref<4xf32>, vector<4xf32>"""
    text = kernel(
        "%out: memref<4xf32>, %half: f16, %byte: i8, %pair: vector<2xf32>, %flag: i1", body
    )
    out = np.zeros(4, np.float32)
    run_clean(text, out, np.array(1.5), -3, [4, 5], np.False_)
    assert out.tolist() == [1.5, -3, 5, -3]


MATRIX = kernel("%a: memref<2x?xf32>, %p: !llvm.ptr, %n: i32", "memref.store %f1, %a[%c0, %c0]")
GOOD = np.zeros((2, 3), np.float32)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((GOOD, GOOD), "takes 3 arguments, but got 2"),
        ((GOOD.astype(float), GOOD, 1), "must be an array of float32 and shape (2, ?), but got an array of float64 and shape (2, 3)"),
        ((GOOD.T, GOOD, 1), "shape (2, ?), but got an array of float32 and shape (3, 2)"),
        ((GOOD.astype(">f4"), GOOD, 1), "but got an array of >f4"),
        (([[1.0]], GOOD, 1), "must be a NumPy array of numbers or a DLPack tensor, but got [[1.0]]"),
        ((GOOD, GOOD[:, :2], 1), "argument 1 of @k (!llvm.ptr) must be a contiguous array"),
        ((GOOD, GOOD, 1.5), "must be an integer, but got 1.5"),
        ((GOOD, GOOD, 1 << 32), "must be an integer of 32 bits"),
        ((GOOD, GOOD, GOOD), "must be a number, but got an array"),
        ((np.broadcast_to(GOOD, (2, 3)), GOOD, 1), "writes to argument 0 (%a), which is read-only"),
    ],
)  # fmt: skip
def test_wrong_arguments(arguments, words):
    assert words in refusal(MATRIX, *arguments)
    assert not GOOD.any()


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


def test_chosen_workgroups_of_a_grid_too_large_to_run():
    body = (
        "%y = gpu.block_id y\n%i = arith.remui %g, %c4 : index\nmemref.store %y, %out[%i] // here"
    )
    text, out = kernel("%out: memref<3xindex>", body), np.zeros(3, np.int64)
    run_clean(text, out, grid=(1 << 20, 1000), workgroups=[(5, 7), (9 << 20) + 2])
    assert out.tolist() == [0, 7, 9]
    (finding,) = run(text, out, grid=(1 << 20, 1000), workgroups=[(7, 8)]).findings
    assert finding.workgroup == (7, 8, 0)


def test_printf(capsys):
    body = r"""%x = arith.sitofp %ti : i32 to f32
        %n = arith.subi %gi, %i1 : i32
        gpu.printf "%d %5.2f %#lx%%|", %n, %x, %l255 : i32, f32, i64
        gpu.printf "\n" """
    report = run_clean(kernel("", body), grid=2, block=2)
    want = "-1  0.00 0xff%|-1  1.00 0xff%|\n\n0  0.00 0xff%|0  1.00 0xff%|\n\n"
    assert report.output == capsys.readouterr().out == want


def test_opencls_printf():
    before = r"""llvm.func @printf(!llvm.ptr<4>, ...) -> i32
        llvm.mlir.global internal constant @text("%s=%u %g\00") {addr_space = 4 : i32}
        llvm.mlir.global internal constant @name("n\00") {addr_space = 4 : i32}"""
    body = """%text = llvm.mlir.addressof @text : !llvm.ptr<4>
        %name = llvm.mlir.addressof @name : !llvm.ptr<4>
        %r = llvm.call @printf(%text, %name, %i-1, %f2) vararg(!llvm.func<i32 (ptr<4>, ...)>) : (!llvm.ptr<4>, !llvm.ptr<4>, i32, f32) -> i32"""
    assert run_clean(kernel("", body, before=before), block=1).output == "n=4294967295 2"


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
        %a = llvm.mlir.zero : vector<4xi32>
        %b = llvm.mlir.zero : vector<8xi32>
        scf.if %never { rocdl.tensor.load.to.lds.d2 %a, %b cachepolicy 0 : vector<4xi32>, vector<8xi32> }"""
    out = ints(64)
    message = refusal(kernel("%out: memref<64xi32>, %never: i1", body), out, 0, chipset="gfx1250")
    assert "does not model 'rocdl.tensor.load.to.lds.d2'" in message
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
    text, arrays = doubling("memref<?x?xi32>"), [np.full((9, 64), n, np.int32) for n in range(4)]
    with ThreadPoolExecutor(4) as pool:
        reports = list(pool.map(lambda array: run(text, array, grid=10), arrays))
    assert [set(array.ravel()) for array in arrays] == [{0}, {2}, {4}, {6}]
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

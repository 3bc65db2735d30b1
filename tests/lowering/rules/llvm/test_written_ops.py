"""llvm and rocdl ops in the input of `compile`."""

import re

import numpy as np
import pytest

import drylane

from support import run_oracle, share
from support.kernels import run
from support.llvm_dialect import ARGUMENTS, LLVM_OPS, function

SCALARS = "%g: !llvm.ptr<1>, %i: i32, %l: i64, %f: f32, %h: i16, %w: vector<4xi32>"
ZERO = "%zero = llvm.mlir.constant(0 : i32) : i32 "


def kernel(body, arguments=SCALARS, after=""):
    """The body starts on line 2."""
    return function(body, arguments, "rocdl.kernel") + after


def build(text, chip="gfx942", emit="llvm", **options):
    return drylane.compile(text, chip, emit=emit, cache=False, **options)


def refusal(text, chip="gfx942", **options):
    with pytest.raises(drylane.DrylaneError) as caught:
        build(text, chip, **options)
    return caught.value.diagnostics[0]


# The chip


@pytest.mark.parametrize(
    ("body", "has_it", "lacks_it", "feature"),
    [
        ("rocdl.cvt.f32.fp8 %i[0] : f32", "gfx942", "gfx90a", "fp8-conversion-insts"),
        ("rocdl.s.barrier.signal id = -1", "gfx1200", "gfx1100", "gfx12-insts"),
        ("rocdl.s.waitcnt 0", "gfx1100", "gfx1250", "gfx1250-insts"),
        ("rocdl.update.dpp %i, %i with 322, 15, 15, false : i32", "gfx942", "gfx1100", "dpp"),
        (
            'llvm.call_intrinsic "llvm.amdgcn.permlane64.i32"(%i) : (i32) -> i32',
            "gfx1100",
            "gfx1030",
            "gfx11-insts",
        ),
        (
            ZERO + "rocdl.raw.buffer.atomic.fadd %f, %w, %i, %i, %zero : f32",
            "gfx908",
            "gfx906",
            "atomic-fadd-no-rtn-insts",
        ),
    ],
)
def test_an_op_needs_its_feature(body, has_it, lacks_it, feature):
    build(kernel(body), has_it, "hsaco")
    error = refusal(kernel(body), lacks_it)
    assert error.line == 2
    assert re.search(r"'(rocdl|llvm)\.\S+'.* is not available on " + lacks_it, error.message)
    assert feature in error.notes[0]


def test_an_atomic_whose_result_is_used_needs_more():
    call = (
        ZERO
        + '%old = llvm.call_intrinsic "llvm.amdgcn.raw.buffer.atomic.fadd"(%f, %w, %i, %i, %zero)'
        " : (f32, vector<4xi32>, i32, i32, i32) -> f32\n"
    )
    build(kernel(call), "gfx908", "hsaco")
    error = refusal(kernel(call + "llvm.store %old, %g : f32, !llvm.ptr<1>"), "gfx908")
    assert "atomic-fadd-rtn-insts" in error.notes[0]


def test_the_wave_size_decides_the_form():
    text = kernel("%b = llvm.trunc %i : i32 to i1 rocdl.ballot %b : i32")
    build(text, "gfx1100", "hsaco", wave=32)
    assert "llvm.amdgcn.ballot.i32" in refusal(text, "gfx1100", wave=64).message


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ('llvm.call_intrinsic "llvm.amdgcn.nothing"() : () -> ()', "no intrinsic"),
        ('llvm.call_intrinsic "llvm.x86.sse2.pause"() : () -> ()', "no intrinsic"),
        ('llvm.call_intrinsic "llvm.sin"(%i) : (i32) -> i32', "does not have the types"),
        ("rocdl.mfma.f32.4x4x1f32 %f, %f : (f32, f32) -> f32", "does not have the types"),
        ("rocdl.ds_swizzle %i, %i : (i32, i32) -> i32", "needs a constant"),
        (ZERO + "rocdl.raw.buffer.load %w, %i, %i, %zero : vector<8xi32>", "that no chip takes"),
        ("rocdl.update.dpp %i, %i with 256, 15, 15, false : i32", "that no chip takes"),
        ("llvm.call @elsewhere() : () -> ()", "calls @elsewhere, which is not defined"),
        ("llvm.mlir.addressof @elsewhere : !llvm.ptr", "not defined"),
        ("llvm.mlir.addressof @outside : !llvm.ptr<1>", "not defined"),
        ("llvm.call @other() : () -> ()", "only the host can launch"),
        ("llvm.alloca %i x f32 : (i32) -> !llvm.ptr<3>", "cannot allocate"),
        ("llvm.addrspacecast %g : !llvm.ptr<1> to !llvm.ptr<3>", "cannot cast"),
        ("llvm.addrspacecast %g : !llvm.ptr<1> to !llvm.ptr<7>", "cannot cast"),
        ('llvm.fence syncscope("device") acquire', "syncscope 'device'"),
        (
            "llvm.atomicrmw add %g, %l monotonic {alignment = 4} : !llvm.ptr<1>, i64",
            "alignment of 8",
        ),
        ("llvm.load %g atomic acquire {alignment = 16} : !llvm.ptr<1> -> i128", "64 at most"),
        ("%r = llvm.mlir.zero : !llvm.ptr<8> llvm.load %r : !llvm.ptr<8> -> i32", "cannot reach"),
        (
            "%c = llvm.mlir.zero : !llvm.ptr<4> llvm.store %i, %c : i32, !llvm.ptr<4>",
            "constant memory",
        ),
        ("%c = llvm.trunc %i : i32 to i8 rocdl.readfirstlane %c : i8", "cannot move i8"),
        ("rocdl.make.buffer.rsrc %g, %h, %l, %i : <1> to <1>", "gives !llvm.ptr<8> or"),
        (
            "%s = llvm.mlir.zero : !llvm.ptr<3> rocdl.make.buffer.rsrc %s, %h, %l, %i : <3> to <8>",
            "64-bit",
        ),
        ("llvm.fpext %f : f32 to f128", "cannot use f128"),
    ],
)
def test_what_llvm_would_fail_on_is_refused_at_its_line(body, message):
    symbols = """
        llvm.func @elsewhere()
        llvm.mlir.global external @outside() {addr_space = 1 : i32} : i32
        llvm.func @other() attributes {rocdl.kernel} { llvm.return }"""
    error = refusal(kernel(body, after=symbols))
    assert (error.line, message in error.message) == (2, True)


@pytest.mark.parametrize(
    ("symbol", "message"),
    [
        ("llvm.mlir.global internal @g(1 : i32) {addr_space = 3 : i32} : i32", "no initial value"),
        ("llvm.mlir.global internal @g() {addr_space = 5 : i32} : i32", "address space 5"),
        ("llvm.mlir.global internal thread_local @g(1 : i32) : i32", "thread_local"),
        (
            'llvm.func @g() attributes {rocdl.kernel, rocdl.flat_work_group_size = "64"} { llvm.return }',
            "least,most",
        ),
        (
            "llvm.func @g() attributes {rocdl.kernel, rocdl.max_flat_work_group_size = 64, rocdl.reqd_work_group_size = array<i32: 128, 1, 1>} { llvm.return }",
            "is outside",
        ),
        ("llvm.func @g() attributes {rocdl.kernel}", "has no body"),
    ],
)
def test_a_symbol_that_no_gpu_can_have_is_refused(symbol, message):
    space = re.search(r"addr_space = (\d)|$", symbol)[1] or 0
    use = f"llvm.mlir.addressof @g : !llvm.ptr<{space}>" if "global" in symbol else ""
    error = refusal(kernel(use, after=symbol))
    assert (error.line, message in error.message) == (5, True)


@pytest.mark.parametrize(
    ("format", "message"),
    [(4, None), (2, "needs vector<6xi32> for A in fp6"), (5, "a format is 0")],
)
def test_a_format_must_fit_its_operand(format, message):
    text = kernel(
        ZERO
        + f"%a = llvm.mlir.constant({format} : i32) : i32 %b = llvm.mlir.constant(4 : i32) : i32 "
        "%c = llvm.mlir.zero : vector<4xf32>\n"
        "%d = rocdl.mfma.scale.f32.16x16x128.f8f6f4 %w, %w, %c, %a, %b, %zero, %i, %zero, %i : "
        "(vector<4xi32>, vector<4xi32>, vector<4xf32>, i32, i32, i32, i32, i32, i32) -> vector<4xf32>\n"
        "llvm.store %d, %g : vector<4xf32>, !llvm.ptr<1>"
    )
    if message:
        assert message in refusal(text, "gfx950").message
    else:
        assert "v_mfma_scale_f32_16x16x128_f8f6f4" in build(text, "gfx950", "asm").text


def test_an_immediate_may_be_computed_from_constants():
    body = """
        %one = llvm.mlir.constant(1 : index) : i64
        %narrow = llvm.trunc %one : i64 to i32
        %ten = arith.constant 10 : i32
        %pattern = llvm.shl %narrow, %ten : i32
        rocdl.ds_swizzle %i, %pattern : (i32, i32) -> i32"""
    assert "@llvm.amdgcn.ds.swizzle(i32 %1, i32 1024)" in build(kernel(body)).text


def test_a_declared_intrinsic_is_checked_like_any_other():
    text = kernel(
        "llvm.call @llvm.amdgcn.permlane64(%i) : (i32) -> i32",
        after="llvm.func @llvm.amdgcn.permlane64(i32) -> i32",
    )
    build(text, "gfx1100", "hsaco")
    assert "is not available on gfx942" in refusal(text).message


@pytest.mark.parametrize("chip", ["gfx1200", "gfx1250"])
@pytest.mark.parametrize("opt_level", [0, 3])
def test_barriers_are_split_where_the_chip_splits_them(chip, opt_level):
    text = build(kernel("rocdl.barrier\nrocdl.s.barrier"), chip, "asm", opt_level=opt_level).text
    assert (
        re.findall(r"^\ts_barrier.*", text, re.M)
        == ["\ts_barrier_signal -1", "\ts_barrier_wait -1"] * 2
    )


@pytest.mark.parametrize("marks", ["internal", "hidden", "amdgpu_kernelcc"])
def test_a_kernel_is_in_the_code_object_however_it_is_marked(marks):
    attributes = "" if marks.endswith("cc") else "attributes {gpu.kernel}"
    code = build(f"llvm.func {marks} @k() {attributes} {{ llvm.return }}", emit="hsaco")
    symbols = run_oracle("llvm-readelf-22", "--dyn-syms", "-", input=code.hsaco, text=False).stdout
    assert b" k.kd" in symbols


# Descriptors


def words(last):
    return kernel(
        ZERO + f"%last = llvm.mlir.constant({last} : i32) : i32 "
        "%three = llvm.mlir.constant(3 : i32) : i32 "
        "%r = llvm.insertelement %last, %w[%three : i32] : vector<4xi32>\n"
        "rocdl.raw.buffer.store %f, %r, %i, %zero, %zero : f32\n"
        "rocdl.raw.buffer.store %f, %r, %zero, %zero, %zero : f32"
    )


def halves(last):
    return kernel(
        ZERO
        + f"%high = llvm.mlir.constant(dense<{int(last, 16) << 32 | 64}> : vector<2xi64>) : vector<2xi64> "
        "%both = llvm.insertelement %l, %high[%zero : i32] : vector<2xi64> "
        "%r = llvm.bitcast %both : vector<2xi64> to vector<4xi32>\n"
        "rocdl.raw.buffer.store %f, %r, %i, %zero, %zero : f32"
    )


def resource(flags):
    return kernel(
        f"%flags = llvm.mlir.constant({flags} : i32) : i32 %none = llvm.mlir.constant(0 : i16) : i16\n"
        "rocdl.make.buffer.rsrc %g, %none, %l, %flags : <1> to <8>"
    )


@pytest.mark.parametrize("descriptor", [words, halves, resource])
def test_a_descriptor_for_another_generation_gets_one_warning(descriptor):
    assert build(descriptor("0x00027000"), "gfx942").warnings == []
    assert build(descriptor("0x31027000"), "gfx1100").warnings == []
    [warning] = build(descriptor("0x00027000"), "gfx1100").warnings
    assert warning.line == 3 and "gfx1100" in warning.message
    assert "gfx9" in warning.notes[-1]


COPY = """
    %flags = llvm.mlir.constant(0x27000 : i32) : i32
    %size = llvm.mlir.constant(64 : i32) : i32
    %half = llvm.mlir.constant(32 : i32) : i32
    %no = llvm.mlir.constant(false) : i1
    %one = llvm.mlir.constant(1 : i32) : i32
    %address = llvm.ptrtoint %g : !llvm.ptr<1> to i64
    %low = llvm.bitcast %address : i64 to vector<2xi32>
    %high = vector.from_elements %size, %flags : vector<2xi32>
    %r = llvm.shufflevector %low, %high [0, 1, 2, 3] : vector<2xi32>
"""


@pytest.mark.parametrize(
    ("type", "size"), [("vector<1xf32>", 4), ("vector<2xi8>", 2), ("vector<16xi8>", 16)]
)
@pytest.mark.parametrize(
    "access",
    [
        "%x = rocdl.raw.buffer.load %r, %zero, %zero, %zero : T rocdl.raw.buffer.store %x, %r, %half, %zero, %zero : T",
        "%x = rocdl.buffer.load %r, %zero, %zero, %no, %no : T rocdl.buffer.store %x, %r, %zero, %half, %no, %no : T",
    ],
    ids=["raw", "removed"],
)
def test_buffers_move_the_types_that_the_back_end_does_not(access, type, size):
    data = np.arange(64, dtype=np.uint8)
    want = data.copy()
    want[32 : 32 + size] = data[:size]
    run(kernel(ZERO + COPY + access.replace("T", type), "%g: !llvm.ptr<1>"), data)
    np.testing.assert_array_equal(data, want)


# What upstream's output needs


def store_all(values, type):
    return "\n".join(
        f"%at{i} = llvm.getelementptr %g[{i}] : (!llvm.ptr<1>) -> !llvm.ptr<1>, {type}\n"
        f"llvm.store {value}, %at{i} : {type}, !llvm.ptr<1>"
        for i, value in enumerate(values)
    )


def test_sizes_need_no_library():
    names = [f"{kind}.dim.{axis}" for kind in ("workgroup", "grid") for axis in "xyz"]
    body = "".join(f"%{name} = rocdl.{name} : i64\n" for name in names)
    text = kernel(body + store_all([f"%{name}" for name in names], "i64"), "%g: !llvm.ptr<1>")
    sizes = np.zeros(6, np.int64)
    run(text, sizes, grid=(5, 6, 7), block=(2, 3, 4))
    assert sizes.tolist() == [2, 3, 4, 5, 6, 7]
    assert "ockl" not in build(text).text


@pytest.mark.parametrize("dimension", [1, 3])
def test_the_queries_of_ockl_need_no_library(dimension):
    names = ["local_size", "num_groups", "global_size", "local_id", "group_id", "global_id"]
    body = "".join(f"%{n} = llvm.call @__ockl_get_{n}(%d) : (i32) -> i64\n" for n in names)
    body += "".join(
        f"%at{i} = llvm.getelementptr %g[{i}] : (!llvm.ptr<1>) -> !llvm.ptr<1>, i64\n"
        f"llvm.atomicrmw max %at{i}, %{name} monotonic : !llvm.ptr<1>, i64\n"
        for i, name in enumerate(names)
    )
    declared = "".join(f"llvm.func @__ockl_get_{name}(i32) -> i64\n" for name in names)
    text = kernel(body, "%g: !llvm.ptr<1>, %d: i32", declared)
    largest = np.zeros(6, np.int64)
    run(text, largest, dimension, grid=(2, 5, 1), block=(4, 3, 2))
    assert largest.tolist() == ([3, 5, 15, 2, 4, 14] if dimension == 1 else [1, 1, 1, 0, 0, 0])
    assert "ockl" not in build(text).text


@pytest.mark.parametrize(
    ("call", "want"),
    [
        ("llvm.call @__ocml_tanh_f32(%x) : (f32) -> f32", np.tanh(-2.5)),
        ("llvm.intr.tan(%x) : (f32) -> f32", np.tan(-2.5)),
        ("llvm.intr.pow(%x, %y) : (f32, f32) -> f32", -15.625),
        ('llvm.call_intrinsic "llvm.pow.f32"(%x, %y) : (f32, f32) -> f32', -15.625),
        ("llvm.intr.atan2(%x, %y) : (f32, f32) -> f32", np.arctan2(-2.5, 3)),
        ("llvm.frem %y, %x : f32", 0.5),
        ("rocdl.exp %x f32 -> f32", np.exp(-2.5)),
        ("llvm.intr.exp10(%x) : (f32) -> f32", 10**-2.5),
        (
            "llvm.intr.sincos(%x) : (f32) -> !llvm.struct<(f32, f32)>\n"
            "%r = llvm.extractvalue %both[1] : !llvm.struct<(f32, f32)>",
            np.cos(-2.5),
        ),
    ],
)
def test_math_needs_no_library(call, want):
    body = f"{'%both' if 'sincos' in call else '%r'} = {call}\n" + store_all(["%r"], "f32")
    text = kernel(
        body, "%g: !llvm.ptr<1>, %x: f32, %y: f32", "llvm.func @__ocml_tanh_f32(f32) -> f32"
    )
    result = np.zeros(1, np.float32)
    run(text, result, -2.5, 3.0)
    np.testing.assert_allclose(result, want, rtol=1e-6)
    assert "ocml" not in build(text).text


def test_a_library_that_is_missing_is_named_at_the_call(tmp_path):
    text = kernel(
        "llvm.call @__ocml_j0_f32(%f) : (f32) -> f32", after="llvm.func @__ocml_j0_f32(f32) -> f32"
    )
    error = refusal(text, emit="hsaco", device_libs=tmp_path)
    assert (error.line, "ocml.bc" in error.message) == (2, True)


@pytest.mark.parametrize(
    ("mode", "want"), [("towardzero", -2050), ("downward", -2052), ("tonearest", -2052)]
)
def test_a_truncation_rounds_as_it_says(mode, want):
    body = f"%r = llvm.intr.experimental.constrained.fptrunc %x {mode} ignore : f32 to f16\n"
    result = np.zeros(1, np.float16)
    run(kernel(body + store_all(["%r"], "f16"), "%g: !llvm.ptr<1>, %x: f32"), result, -2051.5)
    assert result[0] == want


def test_the_stack_may_be_reached_by_a_flat_pointer():
    body = """
        %four = llvm.mlir.constant(4 : i32) : i32
        %stack = llvm.alloca %four x i32 : (i32) -> !llvm.ptr
        llvm.intr.lifetime.start %stack : !llvm.ptr
        %slot = llvm.getelementptr %stack[%i] : (!llvm.ptr, i32) -> !llvm.ptr, i32
        llvm.store %four, %slot : i32, !llvm.ptr
        %r = llvm.load volatile %slot : !llvm.ptr -> i32
    """
    result = np.zeros(1, np.int32)
    run(kernel(body + store_all(["%r"], "i32"), "%g: !llvm.ptr<1>, %i: i32"), result, 3)
    assert result[0] == 4


def test_accepts_what_upstream_lowers():
    source = """
        gpu.module @m {
          gpu.func @k(%a: memref<?xf32>) kernel {
            %i = gpu.global_id x
            %x = memref.load %a[%i] : memref<?xf32>
            %y = math.tanh %x : f32
            gpu.barrier
            memref.store %y, %a[%i] : memref<?xf32>
            gpu.return
          }
        }"""
    lowered = run_oracle(
        "mlir-opt-22", "--convert-gpu-to-rocdl=chipset=gfx1100", input=source
    ).stdout
    assert "__ocml_tanh_f32" in lowered
    data = np.linspace(-3, 3, 96, dtype=np.float32)
    want = np.tanh(data)
    run(lowered, data, data, 0, 96, 1, chipset="gfx1100", grid=(3, 1, 1), block=(32, 1, 1))
    np.testing.assert_allclose(data, want, rtol=1e-6)


GENERATIONS = ["gfx700", "gfx908", "gfx950", "gfx1030", "gfx1100", "gfx1250"]


def _kept(line):
    """The op, with its result stored so that LLVM has to compile it."""
    op = drylane.parse(function(line, ARGUMENTS)).body.ops[0].body.ops[-2]
    if not op.results or line.startswith("%"):
        return line
    *before, last = line.splitlines()
    store = f"llvm.store volatile %kept, %g : {op.result.type}, !llvm.ptr<1>"
    return "\n".join([*before, f"%kept = {last}", store])


@pytest.mark.exhaustive
@pytest.mark.parametrize("chip", GENERATIONS)
def test_every_llvm_op_compiles_or_is_refused_at_its_line(chip):
    failures = []
    for line in (line for line in LLVM_OPS if chip in share(GENERATIONS, 3, line)):
        for floats in ("f32", "f16", "bf16", "f64") if "f32" in line else ("f32",):
            try:
                text = kernel(_kept(line), ARGUMENTS).replace("f32", floats)
                build(text, chip, "asm")
            except drylane.DrylaneError as error:
                if error.diagnostics[0].line < 2:
                    failures.append((line, floats, error.diagnostics[0].message))
    assert failures == []


@pytest.mark.parametrize(
    ("call", "power", "want"),
    [
        ("%r = llvm.intr.ldexp(%x, %n) : (f32, i64) -> f32", 1 << 32, np.inf),
        ("%r = llvm.intr.ldexp(%x, %n) : (f32, i64) -> f32", -(1 << 40), 0),
        ('%k = llvm.trunc %n : i64 to i8\n%r = llvm.call_intrinsic "llvm.ldexp"(%x, %k) : (f32, i8) -> f32', -2, 0.625),
        ('%h = llvm.fptrunc %x : f32 to bf16\n%k = llvm.call_intrinsic "llvm.lround"(%h) : (bf16) -> i64\n%r = llvm.sitofp %k : i64 to f32', 0, 3),
    ],
)  # fmt: skip
def test_intrinsics_in_types_that_the_back_end_lacks(call, power, want):
    body = f"{call}\nllvm.store %r, %p : f32, !llvm.ptr"
    text, out = kernel(body, "%x: f32, %n: i64, %p: !llvm.ptr"), np.zeros(1, np.float32)
    report = drylane.run(text, 2.5, power, out, chipset="gfx942", block=1, level="machine")
    assert (report.findings, out[0]) == ([], want)

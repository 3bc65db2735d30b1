import ctypes
import re

import pytest

from drylane import DrylaneError
from drylane.codegen import pool
from drylane.codegen.generate import generate
from drylane.codegen.worker.optimize import SEARCH_LIMITS
from drylane.objects.metadata import read_code_object
from drylane.target import CHIPS, Target

from support import run_oracle
from support.llvm_ir import build, kernel, long_kernel, module

LOOP = kernel("""
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %at = getelementptr <2 x half>, ptr addrspace(1) %out, i32 %i
  %high = getelementptr half, ptr addrspace(1) %at, i32 1
  %a = load half, ptr addrspace(1) %at, align 4
  %b = load half, ptr addrspace(1) %high
  %c = fmul half %a, %a
  %d = fmul half %b, %b
  store half %c, ptr addrspace(1) %at, align 4
  store half %d, ptr addrspace(1) %high
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:""")


@pytest.mark.parametrize("level", range(4))
def test_without_workarounds_the_object_is_that_of_opt_and_llc(level, monkeypatch):
    monkeypatch.setenv("DRYLANE_WITHOUT_WORKAROUNDS", "all")
    machine = ["-mcpu=gfx942", "-mattr=+wavefrontsize64"]
    ir = run_oracle(
        "opt-22", f"-O{level}", *machine, input=module(LOOP).encode(), text=False
    ).stdout
    options = [f"-O{level}", "-filetype=obj", "-relocation-model=pic", *machine]
    expected = run_oracle("llc-22", *options, input=ir, text=False).stdout
    is_same = build(LOOP, emit="obj", opt_level=level) == expected
    assert is_same


def test_only_level_3_searches_far_and_no_job_shapes_the_next():
    """The first store is dead, but 60 others lie between it and the one that shows it."""
    lines = ["store i32 12345, ptr addrspace(1) %out"]
    for i in range(1, 61):
        lines += [f"%p{i} = getelementptr i32, ptr addrspace(1) %out, i32 {8 * i}"]
        lines += [f"store i32 %n, ptr addrspace(1) %p{i}"]
    text = kernel("\n".join([*lines, "store i32 %n, ptr addrspace(1) %out"]))
    kept = [b"0x3039" in build(text, emit="asm", opt_level=level) for level in (2, 3, 2, 3)]
    assert kept == [True, False, True, False]


def test_the_usual_search_limits_are_llvms():
    printed = run_oracle("opt-22", "--print-all-options", "-disable-output", input="").stdout
    for name, (_, usual) in SEARCH_LIMITS.items():
        assert re.search(rf"--{name} += {usual} ", printed), name


@pytest.mark.parametrize("chip", [name for name, chip in CHIPS.items() if chip.has_backend])
def test_every_chip_in_every_wave_size(chip):
    for wave in CHIPS[chip].wave_sizes:
        info = read_code_object(build(chip=chip, wave=wave))
        assert (info.target, [(k.name, k.wave) for k in info.kernels]) == (chip, [("k", wave)])


@pytest.mark.parametrize("version", [5, 6])
def test_target_id_and_version(version):
    info = read_code_object(build(chip="gfx90a:xnack-:sramecc+", version=version))
    assert (info.target, info.version) == ("gfx90a:sramecc+:xnack-", version)


def test_assembly():
    text = build(emit="asm").decode()
    assert "global_store_dword" in text
    assert "; Occupancy: 8" in text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"chip": "gfx940"}, "no back end for gfx940"),
        ({"chip": "gfx941"}, "no back end for gfx941"),
        ({"chip": "gfx11-generic", "version": 5}, "needs code object version 6"),
        ({"version": 4}, "must be 5 or 6"),
        ({"opt_level": 4}, "must be 0 to 3"),
        ({"emit": "ptx"}, "hsaco, obj, asm or bitcode"),
    ],
)
def test_refused_options(options, message):
    with pytest.raises(DrylaneError, match=message):
        build(**options)


FAILURES = {
    "parse": ("define nonsense", "cannot parse the LLVM IR.*expected type"),
    "verifier": (kernel("%a = add i32 %b, 1\n%b = add i32 %n, 1"), "does not dominate"),
    "abort": (
        kernel("call void @llvm.amdgcn.s.ttracedata.imm(i16 1)"),
        "LLVM failed: Cannot select: intrinsic %llvm.amdgcn.s.ttracedata.imm",
    ),
    "assertion": (
        kernel("call void @llvm.amdgcn.s.barrier.signal(i32 -1)"),
        "LLVM failed: Assertion.*Invalid opcode",
    ),
    "exit": (
        "@lds = internal addrspace(3) global [20000 x i32] poison\n"
        + kernel("store volatile i32 %n, ptr addrspace(3) @lds"),
        r"LLVM failed: local memory \(80000\) exceeds limit \(65536\)",
    ),
    "dropped": (
        kernel(name="narrow", attributes='"target-features"="+wavefrontsize32"') + kernel(),
        "dropped 'narrow'",
    ),
    "internal": (kernel().replace("define", "define internal"), "kernel 'k' is internal"),
    "function": ("declare void @f()\n" + kernel("call void @f()"), "undefined symbol 'f'"),
    "variable": (
        '@"a b" = external addrspace(1) global i32\n'
        + kernel('store i32 %n, ptr addrspace(1) @"a b"'),
        "undefined symbol 'a b'",
    ),
    "intrinsic": (
        "declare void @llvm.amdgcn.nothing()\n" + kernel("call void @llvm.amdgcn.nothing()"),
        "undefined symbol 'llvm.amdgcn.nothing'\nnote: LLVM 22 has no intrinsic",
    ),
}


@pytest.mark.parametrize("emit", ["hsaco", "obj", "asm"])
@pytest.mark.parametrize("kind", FAILURES)
def test_a_failure_is_an_error_and_the_next_call_works(kind, emit):
    text, message = FAILURES[kind]
    before = build(emit=emit)
    with pytest.raises(DrylaneError, match=message):
        build(text, emit=emit)
    assert build(emit=emit) == before


@pytest.mark.parametrize("emit", ["hsaco", "obj", "asm"])
def test_lds_and_unused_declarations_are_neither_dropped_nor_undefined(emit):
    text = """
@dynamic = external addrspace(3) global [0 x i32]
@public = addrspace(3) global i32 poison
declare void @unused()
"""
    body = "store i32 %n, ptr addrspace(3) @dynamic\nstore i32 %n, ptr addrspace(3) @public"
    assert build(text + kernel(body), emit=emit, opt_level=0)


def test_a_symbol_that_clashes_with_a_kernel_descriptor():
    with pytest.raises(DrylaneError, match=r"LLVM failed: .*'k\.kd'"):
        build("@k.kd = addrspace(1) global i32 1\n" + kernel())


def test_warnings_are_handed_on():
    text = "@lds = internal addrspace(3) global [16000 x i32] poison\n" + kernel(
        "store volatile i32 %n, ptr addrspace(3) @lds",
        attributes='"amdgpu-waves-per-eu"="8" "amdgpu-flat-work-group-size"="64,64"',
    )
    (warning,) = generate(module(text), Target.parse("gfx942")).warnings
    assert warning.startswith("failed to meet occupancy target")
    assert generate(module(kernel()), Target.parse("gfx942")).warnings == []


def test_the_bytes_do_not_depend_on_earlier_jobs():
    cases = [
        {"text": LOOP},
        {"text": LOOP.replace("%n) ", '%n) "no-nans-fp-math"="true" "unsafe-fp-math"="true"')},
        {"text": LOOP, "version": 5},
        {"text": LOOP, "emit": "asm"},
        {"text": long_kernel(8)},
        {"text": LOOP, "chip": "gfx1100"},
        {"text": LOOP, "chip": "gfx1100", "wave": 64},
    ]
    alone = []
    for case in cases:
        pool._pool.end_all()
        alone.append(build(**case))
    assert [build(**case) for case in cases[::-1] + cases] == alone[::-1] + alone


def test_our_signatures_are_those_of_llvmlite():
    from llvmlite.binding import ffi

    from drylane.codegen.worker.llvmlite import SIGNATURES

    def shape(kind):
        is_pointer = kind in (ctypes.c_void_p, ctypes.c_char_p) or hasattr(kind, "contents")
        return "pointer" if is_pointer else kind

    for name, (result, *arguments) in SIGNATURES.items():
        theirs = getattr(ffi.lib, "LLVMPY_" + name)
        if theirs.argtypes is not None:
            assert list(map(shape, arguments)) == list(map(shape, theirs.argtypes)), name
        assert result is None or shape(result) == shape(theirs.restype), name

"""`llvm=PATH`: compiling with the user's own libLLVM."""

import os
import re
from ctypes import c_int, c_size_t, c_uint
from pathlib import Path

import numpy as np
import pytest

import drylane
from drylane import DrylaneError
from drylane.codegen import cache, pool
from drylane.codegen.worker.c_api import SIGNATURES

from support import run_drylane, run_oracle
from support.kernels import kernel
from support.llvm_ir import build, own_llvm
from support.llvm_ir import kernel as ir_kernel

SINE = kernel(
    "%m: memref<64xf64>",
    "%x = memref.load %m[%t] : memref<64xf64>\n%y = math.sin %x : f64\n"
    "memref.store %y, %m[%t] : memref<64xf64>",
)


@pytest.fixture
def llvm():
    return own_llvm()


def libraries_in_use():
    return {worker.llvm for worker in pool._pool.workers}


@pytest.mark.parametrize("emit", ["hsaco", "obj", "asm"])
@pytest.mark.parametrize("level", range(4))
def test_the_same_release_gives_the_same_bytes(llvm, emit, level):
    text = ir_kernel(name="a name" if emit == "asm" else "k")
    assert build(text, emit=emit, opt_level=level, llvm=llvm) == build(
        text, emit=emit, opt_level=level
    )


def test_run_with_a_device_library(llvm):
    pool._pool.end_all()
    values = np.linspace(-9, 9, 64)
    drylane.run(SINE, values, chipset="gfx942", block=64, grid=1, level="machine", llvm=Path(llvm))
    np.testing.assert_allclose(values, np.sin(np.linspace(-9, 9, 64)), rtol=1e-14)
    assert libraries_in_use() == {llvm}


def test_it_is_used_only_where_it_is_named(llvm, monkeypatch):
    def used(**options):
        pool._pool.end_all()
        (code,) = drylane.compile_many([SINE], "gfx942", cache=False, **options)
        assert code.hsaco
        return libraries_in_use()

    assert (used(), used(llvm=llvm)) == ({""}, {llvm})
    monkeypatch.setenv("DRYLANE_LLVM", llvm)
    assert (used(), used(llvm="")) == ({llvm}, {""})


def test_the_command(llvm, tmp_path):
    for library, status in ((llvm, 0), (tmp_path / "none.so", 1)):
        flags = "--chipset", "gfx942", "--emit", "asm", "--llvm", library
        done = run_drylane("compile", "-", *flags, input=SINE)
        assert (done.returncode, "s_endpgm" in done.stdout) == (status, not status)
    assert f"cannot load {library}: " in done.stderr


def test_the_cache_key_follows_the_file(tmp_path):
    (library := tmp_path / "libLLVM.so").write_text("one")
    keys = {cache.key(b"", ()), cache.key(b"", (), llvm=str(library))}
    library.write_text("another")
    assert len(keys | {cache.key(b"", (), llvm=str(library))}) == 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("define void @k( {", r"<string>:\d+:\d+: error"),
        ("define i32 @f() {\n%a = add i32 %a, 1\nret i32 %a\n}", "not valid"),
        (ir_kernel("call void @llvm.amdgcn.s.ttracedata.imm(i16 1)"), "Cannot select"),
    ],
)
def test_a_failure_is_an_error_and_the_next_call_works(llvm, text, message):
    with pytest.raises(DrylaneError, match=message):
        build(text, llvm=llvm)
    assert build(llvm=llvm)


CONTEXT = "void LLVMContextCreate(void) {}"
RELEASE = CONTEXT + "void LLVMGetVersion(unsigned *major) { *major = %d; }"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("int x;", "is not a libLLVM"),
        (CONTEXT, "holds LLVM 15 or older, but drylane needs 22 or later"),
        (RELEASE % 21, "holds LLVM 21, but drylane needs 22 or later"),
        (RELEASE % 22, "was built without the AMDGPU target"),
    ],
)
def test_a_library_that_will_not_do(tmp_path, source, message):
    library = tmp_path / "libLLVM.so"
    run_oracle("clang-22", "-shared", "-nostdlib", "-xc", "-", "-o", library, input=source)
    with pytest.raises(DrylaneError, match=f"error: {re.escape(str(library))} {message}"):
        drylane.compile(SINE, "gfx942", llvm=library)


@pytest.mark.parametrize(
    ("path", "message"),
    [(os.curdir, "cannot load"), (__file__, "cannot load"), (22, "a path"), ("a\0b", "a path")],
)
def test_what_is_no_library(path, message):
    with pytest.raises(DrylaneError, match=message):
        drylane.compile(SINE, "gfx942", llvm=path)


def test_our_signatures_are_those_of_the_headers():
    folder = Path(run_oracle("llvm-config-22", "--includedir").stdout.strip(), "llvm-c")
    headers = " ".join(path.read_text() for path in folder.rglob("*.h"))
    numbers = {"size_t": c_size_t, "unsigned": c_uint, "void": None}

    def ours(kind):
        return kind if kind in (None, c_int, c_uint, c_size_t) else "pointer"

    def theirs(words):
        return "pointer" if re.search(r"\*|Ref\b", words) else numbers.get(words.split()[0], c_int)

    for name, signature in SIGNATURES.items():
        found = re.search(rf"LLVM_C_ABI\s+([\w\s*]+?)\bLLVM{name}\(([^)]*)\)", headers)
        declared = [found[1], *(found[2].split(",") if found[2] != "void" else [])]
        assert list(map(ours, signature)) == list(map(theirs, declared)), name

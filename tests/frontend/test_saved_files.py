"""Files as people save them, and files that are something else."""

import codecs
from pathlib import Path

import numpy as np
import pytest

import drylane
from drylane import DrylaneError

from support import run_drylane, run_oracle
from support.mlir import upstream_reprint
from support.samples import HOST_MODULE, KERNEL

BANNER = "// -----// IR Dump After CSE (cse) //----- //\n"
WINDOWS = KERNEL.replace("\n", "\r\n")
SAVED = {
    "crlf": lambda: WINDOWS.encode(),
    "cr": lambda: KERNEL.replace("\n", "\r").encode(),
    "byte order mark": lambda: WINDOWS.encode("utf-8-sig"),
    "utf-16": lambda: WINDOWS.encode("utf-16"),
    "utf-16, big-endian": lambda: codecs.BOM_UTF16_BE + KERNEL.encode("utf-16-be"),
    "latin-1": lambda: ("// Größe\n" + KERNEL).encode("latin-1"),
    "tabs, and spaces at the ends": lambda: (
        KERNEL.replace("  ", "\t").replace("\n", " \n").encode()
    ),
    "no last line end": lambda: (KERNEL + "// end").encode(),
    "comments everywhere": lambda: KERNEL.replace("\n", ' // a "%b = {\n// }\n').encode(),
    "a banner": lambda: (BANNER + KERNEL).encode(),
    "generic": lambda: upstream_reprint(KERNEL, "--mlir-print-op-generic").encode(),
    "locations": lambda: upstream_reprint(KERNEL, "--mlir-print-debuginfo").encode(),
    "all three": lambda: upstream_reprint(
        KERNEL, "--mlir-print-op-generic", "--mlir-print-debuginfo", "--mlir-print-local-scope"
    ).encode(),
}


def llvm_ir(source):
    return drylane.compile(source, "gfx942", emit="llvm").text


def assert_steps(source, **options):
    data = np.arange(64, dtype=np.int32)
    drylane.run(source, data, chipset="gfx942", grid=1, **options)
    assert data.tolist() == [4 * (i + 1) for i in range(64)]


@pytest.mark.parametrize("name", SAVED)
def test_each_gives_what_the_clean_file_gives(name, tmp_path):
    path = tmp_path / "mes données (1).mlir"
    path.write_bytes(SAVED[name]())
    assert llvm_ir(path) == llvm_ir(KERNEL)
    assert_steps(path)
    assert drylane.check(path, "gfx942,gfx1100") == drylane.check(KERNEL, "gfx942,gfx1100")


def test_standard_input():
    done = run_drylane("compile", "-", "-o", "-", input=SAVED["utf-16"](), text=False)
    assert done.stdout == drylane.compile(KERNEL, cache=False).hsaco


def test_an_error_has_the_line_and_column_of_the_saved_file(tmp_path):
    (tmp_path / "k.mlir").write_bytes(WINDOWS.replace("gpu.barrier", "gpu.barrie").encode("utf-16"))
    with pytest.raises(DrylaneError, match=r"k\.mlir:14:7: error: .*\n +gpu\.barrie\n +\^\n"):
        llvm_ir(tmp_path / "k.mlir")


TWO_MODULES = KERNEL.replace(
    "  gpu.module",
    "  func.func @host() {\nreturn\n}\ngpu.module @first {\ngpu.func @other() kernel {\ngpu.return\n}\n}\n  gpu.module",
)
LOGS = {
    "whole modules": ("canonicalize,cse", []),
    "inner ops last": ("cse,gpu.module(canonicalize),func.func(cse)", []),
    "inner ops only": ("gpu.module(canonicalize,cse),func.func(cse)", []),
    "generic inner ops": ("gpu.module(canonicalize,cse)", ["--mlir-print-op-generic"]),
    "module scope": ("func.func(cse),gpu.module(cse)", ["--mlir-print-ir-module-scope"]),
    "before, with locations": (
        "cse,canonicalize",
        ["--mlir-print-ir-before-all", "--mlir-print-debuginfo"],
    ),
    "down to rocdl": (
        "convert-scf-to-cf,gpu.module(convert-gpu-to-rocdl{chipset=gfx942 use-bare-ptr-memref-call-conv})",
        [],
    ),
}


@pytest.mark.parametrize("name", LOGS)
def test_a_log_of_passes(name):
    passes, flags = LOGS[name]
    flags = [f"--pass-pipeline=builtin.module({passes})", "--mlir-disable-threading", *flags]
    done = run_oracle("mlir-opt-22", "--mlir-print-ir-after-all", *flags, input=TWO_MODULES)
    for log in (done.stderr, done.stderr + done.stdout):
        code = drylane.compile(log, "gfx942", emit="llvm")
        assert code.text.count("define amdgpu_kernel") == 2
        assert "several IR dumps" in code.warnings[0].message
        assert_steps(log, kernel="step")


def test_a_log_that_ends_in_a_failure_or_a_binary():
    failure = (
        "in.mlir:3:4: error: it went wrong\n  gpu.barrier\n  ^\n"
        + BANNER.replace("CSE", "X Failed")
        + '"builtin.module"() ({ "gpu.func"() {gpu.kernel}\n'
    )
    binary = BANNER + 'module {\n  gpu.binary @kernels [#gpu.object<#rocdl.target, "kernel">]\n}\n'
    for end in (failure, binary):
        assert llvm_ir(BANNER + HOST_MODULE + BANNER + KERNEL + end) == llvm_ir(KERNEL)


def test_an_error_in_a_log_has_its_line():
    log = BANNER + KERNEL + "\n" + BANNER + KERNEL.replace("gpu.barrier", "gpu.barrie")
    with pytest.raises(DrylaneError) as caught:
        llvm_ir(log)
    assert log.splitlines()[caught.value.diagnostics[0].line - 1].strip() == "gpu.barrie"


MATMUL = """func.func @f(%a: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %r = linalg.matmul ins(%a, %a : tensor<4x4xf32>, tensor<4x4xf32>) outs(%a : tensor<4x4xf32>) -> tensor<4x4xf32>
  return %r : tensor<4x4xf32>
}"""
# The contents, the line of the error, its cause, and what to do.
NOT_KERNELS = {
    "bytecode": (
        lambda: (
            run_oracle("mlir-opt-22", "--emit-bytecode", input=KERNEL.encode(), text=False).stdout
        ),
        *(1, "MLIR bytecode", "mlir-opt"),
    ),
    "a code object": (lambda: drylane.compile(KERNEL).hsaco, 1, "compiled object", "inspect"),
    "linalg": (MATMUL.encode, 2, "linalg.matmul", "bufferize"),
    "linalg in a kernel": (
        KERNEL.replace(
            "gpu.barrier", "linalg.fill ins(%x : i32) outs(%data : memref<64xi32>)"
        ).encode,
        *(14, "linalg.fill", "loops"),
    ),
    "tensors in a kernel": (
        KERNEL.replace("gpu.barrier", "%t = arith.constant dense<1> : tensor<4xi32>").encode,
        *(14, "tensor<4xi32>", "bufferize"),
    ),
    "empty": (bytes, 1, "no kernel", "gpu.func"),
    "an unmarked function": (
        KERNEL.replace(" kernel\n", "\n").encode,
        4,
        "no kernel",
        "put `kernel`",
    ),
    "a later stage of IREE": (
        lambda: b"hal.executable @e {\n}",
        1,
        "hal.executable",
        "stream.executable",
    ),
}


@pytest.mark.parametrize("name", NOT_KERNELS)
def test_one_error_names_the_cause_and_what_to_do(name, tmp_path):
    make, line, cause, advice = NOT_KERNELS[name]
    path = tmp_path / "k.mlir"
    path.write_bytes(make())
    for call in (drylane.compile, drylane.run)[: 1 + (name != "a code object")]:
        with pytest.raises(DrylaneError) as caught:
            call(path, chipset="gfx942")
        [error] = caught.value.diagnostics
        assert (error.file, error.line) == (str(path), line)
        assert cause in error.message
        assert advice in " ".join(error.notes)


def test_what_is_no_file(tmp_path):
    for source, words in [
        ("kernel.mlir", "pass a pathlib.Path"),
        (tmp_path / "absent.mlir", "cannot read the file"),
        (tmp_path, "cannot read the file"),
        (Path("a\0b"), "cannot read the file"),
        (7, "not int"),
    ]:
        with pytest.raises(DrylaneError, match=words):
            llvm_ir(source)

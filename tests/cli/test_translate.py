import re

import pytest

from drylane.cli import main

from support import corpus_path, run_drylane, run_oracle
from support.llvm_dialect import function

KERNEL = function("rocdl.workitem.id.x range <i32, 0, 64> : i32", attributes="rocdl.kernel")


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "kernel.mlir"
    path.write_text(KERNEL)
    return path


def test_the_reference_passes(capsys):
    path = corpus_path("reference/rocdl-to-llvmir.mlir")
    [flags] = re.findall(r"RUN: drylane (.*) %s \| FileCheck %s", path.read_text())
    assert main([*flags.split(), str(path)]) == 0
    run_oracle("FileCheck-22", path, input=capsys.readouterr().out)


def test_reads_standard_input():
    done = run_drylane("translate", "--mlir-to-llvmir", input=KERNEL)
    assert (done.returncode, done.stderr) == (0, "")
    assert "call range(i32 0, 64) i32 @llvm.amdgcn.workitem.id.x()" in done.stdout


@pytest.mark.parametrize("flags", ["--llvm-version 18", "-mlir-to-llvmir -llvm-version=18"])
def test_flags_take_one_dash_or_two(file, flags):
    output = file.with_suffix(".ll")
    assert main(["translate", *flags.split(), str(file), "-o", str(output)]) == 0
    assert "workitem.id.x(), !range" in output.read_text()


def test_each_piece_is_a_module(file, capsys):
    file.write_text(f"{KERNEL}// -----\nfunc.func private @g()\n// -----\n{KERNEL}")
    assert main(["translate", "--split-input-file", str(file)]) == 1
    out, err = capsys.readouterr()
    assert out.count("define amdgpu_kernel void @f()") == 2
    assert err.startswith(f"{file}:6:1: error: 'func.func' op cannot be translated")


def test_a_failure_leaves_the_output_alone(file):
    output = file.with_suffix(".ll")
    output.write_text("before")
    file.write_text(function("arith.constant 1 : i32"))
    assert main(["translate", str(file), "-o", str(output)]) == 1
    assert output.read_text() == "before"


def test_an_unknown_release_is_wrong_usage(file):
    done = run_drylane("translate", "--llvm-version=17", file)
    assert (done.returncode, "18, 22" in done.stderr) == (2, True)


def test_line_tables(file, capsys):
    assert main(["translate", "-g", str(file)]) == 0
    assert "!DILocation(line: 2, column: 1" in capsys.readouterr().out

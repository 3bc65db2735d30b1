import os
import shutil
import sys

import pytest

import drylane
from drylane.cli import main

from support import ROOT, run_drylane


@pytest.fixture(autouse=True)
def _in_a_folder_with_the_examples(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def compile_(*arguments, **options):
    return run_drylane("compile", *arguments, **options)


def test_the_output_is_named_after_the_input(tmp_path):
    done = compile_("gemm.mlir", "--chipset", "MI300X")
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert (tmp_path / "gemm.hsaco").read_bytes() == drylane.compile(
        tmp_path / "gemm.mlir", "gfx942"
    ).hsaco


def test_standard_input_and_output(tmp_path):
    done = compile_(
        "-",
        "--chipset=gfx90a",
        "-O1",
        "-o",
        "-",
        input=(tmp_path / "vadd.mlir").read_bytes(),
        text=False,
    )
    assert done.stdout == drylane.compile(tmp_path / "vadd.mlir", "gfx90a", opt_level=1).hsaco


def test_a_failure_shows_its_line_and_leaves_the_output(tmp_path):
    (tmp_path / "out").write_text("before")
    done = compile_("gemm.mlir", "--chipset", "gfx1100", "-o", "out")
    first, line, caret, *notes = done.stderr.splitlines()
    assert done.returncode == 1
    assert first.startswith("gemm.mlir:49:14: error: 'amdgpu.mfma'")
    assert line[len(caret) - 1 :].startswith("amdgpu.mfma")
    assert "mai-insts" in notes[0]
    assert (tmp_path / "out").read_text() == "before"


def test_several_files_go_to_a_folder_whatever_fails(tmp_path):
    done = compile_("vadd.mlir", "gemm.mlir", "--chipset", "gfx1100", "reduce.mlir", "-o", "out")
    assert done.returncode == 1
    assert "1 of 3 files failed" in done.stderr
    assert sorted(os.listdir(tmp_path / "out")) == ["reduce.hsaco", "vadd.hsaco"]


@pytest.mark.parametrize(
    "arguments",
    [
        "compile",
        "compile vadd.mlir --emit elf",
        "compile vadd.mlir --chipset gfx942 -o vadd.mlir",
        "compile vadd.mlir ./vadd.mlir --chipset gfx942",
        "compile vadd.mlir gemm.mlir --chipset gfx942 -o -",
    ],
)
def test_wrong_usage_exits_2(arguments, capsys):
    with pytest.raises(SystemExit) as caught:
        main(arguments.split())
    assert caught.value.code == 2
    assert "error:" in capsys.readouterr().err


def test_an_unknown_command_gets_the_nearest(capsys):
    assert main(["compil"]) == 2
    assert "did you mean compile?" in capsys.readouterr().err


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_gets_each_kernels_resources(tmp_path):
    import subprocess

    ours, theirs = os.openpty()
    command = [sys.executable, "-m", "drylane", "compile", "gemm.mlir", "--chipset", "gfx942"]
    subprocess.run(command, stdout=theirs, check=True)
    shown = os.read(ours, 1000).decode().strip()
    os.close(ours)
    os.close(theirs)
    k = drylane.compile(tmp_path / "gemm.mlir", "gfx942").kernels["gemm"]
    assert (
        shown
        == f"gemm.hsaco: gemm (gfx942): {k.vgprs} VGPRs, {k.sgprs} SGPRs, 4096 B LDS, 0 B scratch, 0 spills"
    )

import json
import re

import pytest

import drylane
from drylane.cli import main

from support import run_drylane

MFMA = "amdgpu.mfma 16x16x4 %x * %x + %c blgp = none : f32, f32, vector<4xf32>"
KERNEL = f"""gpu.module @m {{
  gpu.func @k(%x: f32, %c: vector<4xf32>, %buffer: memref<64xf32>, %i: i32) kernel {{
    %a = {MFMA}
    %b = {MFMA}
    amdgpu.raw_buffer_atomic_fmax %x -> %buffer[%i] : f32 -> memref<64xf32>, i32
    gpu.return
  }}
}}
"""
OPENCL = "kernel void k() {\n#if N > 1\n  __builtin_amdgcn_s_memtime();\n#endif\n}\n"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "k.mlir").write_text(KERNEL)
    (tmp_path / "k.cl").write_text(OPENCL)


def test_chips_with_one_verdict_share_a_row_and_each_reason_is_told_once(capsys):
    assert main(["check", "k.mlir", "--chipset", "gfx90a,MI300X,gfx1100,gfx1201,gfx906"]) == 1
    text = capsys.readouterr().out
    assert [re.split("  +", line) for line in text.split("\n\n")[0].splitlines()] == [
        ["status", "chips", "reasons"],
        ["emulated", "gfx90a, MI300X", "2"],
        ["unsupported", "gfx1100, gfx1201", "1"],
        ["unsupported", "gfx906", "1-2"],
    ]
    assert text.count("'amdgpu.mfma'") == 1
    assert re.search(r"\[1\] k.mlir:3:10: error: .* on gfx1100, gfx1201 and gfx906\n", text)
    assert "note: it needs feature mai-insts, which gfx908" in text
    assert "note: the same goes for line 4\n" in text


def test_without_chipset_every_chip_is_shown_and_none_fails_the_command(capsys):
    assert main(["check", "k.mlir"]) == 0
    assert re.search(r"unsupported +gfx600\.\.gfx", capsys.readouterr().out)


def test_emulation_is_no_failure():
    assert main(["check", "k.mlir", "--chipset", "gfx942"]) == 0


def test_json_is_what_the_function_returns(capsys, tmp_path):
    assert main(["check", str(tmp_path / "k.mlir"), "--chipset", "gfx942,gfx906", "--json"]) == 1
    printed = json.loads(capsys.readouterr().out)
    assert printed == drylane.check(tmp_path / "k.mlir", "gfx942,gfx906")
    reason = printed["chips"]["gfx906"]["reasons"][0]
    assert (reason["file"], reason["line"]) == (str(tmp_path / "k.mlir"), 3)
    assert "mai-insts" in reason["message"]


def test_files_of_several_languages_make_one_report(capsys):
    assert main(["check", "k.mlir", "--chipset=gfx1100", "-DN=2", "k.cl", "--json"]) == 1
    reasons = json.loads(capsys.readouterr().out)["chips"]["gfx1100"]["reasons"]
    assert [(r["file"], r["line"]) for r in reasons] == [("k.mlir", 3), ("k.mlir", 4), ("k.cl", 3)]


def test_standard_input_is_told_by_its_text():
    done = run_drylane("check", "-", "-D", "N=2", "--chipset", "gfx1100", input=OPENCL)
    assert done.returncode == 1
    assert "<stdin>:3:3: error: '__builtin_amdgcn_s_memtime' needs target feature" in done.stdout


def test_a_missing_file_is_an_error(capsys):
    assert main(["check", "none.hip"]) == 1
    assert capsys.readouterr().err.startswith("none.hip:1:1: error: cannot read the file")

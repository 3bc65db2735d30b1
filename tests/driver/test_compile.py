"""`drylane.compile`, and what it returns."""

import pickle
import subprocess
import sys

import pytest

import drylane
from drylane.codegen.cache import UNREAD

from support import ROOT, run_drylane, run_oracle
from support.kernels import kernel

GEMM, VADD = ROOT / "examples/gemm.mlir", ROOT / "examples/vadd.mlir"


def test_resources_are_those_that_llvm_reads():
    code = drylane.compile(GEMM, "gfx90a:xnack-", code_object_version=5)
    k, notes = (
        code.kernels["gemm"],
        run_oracle("llvm-readelf-22", "-h", "--notes", "-", input=code.hsaco, text=False),
    )
    shown = " ".join(notes.stdout.decode().split())
    assert (k.lds, k.scratch, k.wave, k.block) == (4096, 0, 64, (256, 1, 1))
    for line in (
        f".vgpr_count: {k.vgprs}",
        f".sgpr_count: {k.sgprs}",
        "gfx90a:xnack-",
        "ABI Version: 3",
    ):
        assert line in shown


def test_each_emit_is_what_its_next_tool_reads():
    texts = {
        emit: drylane.compile(GEMM, "gfx942", emit=emit).text for emit in ("mlir", "llvm", "asm")
    }
    assert "v_mfma_f32_16x16x16_f16" in texts["asm"]
    assert drylane.compile(texts["mlir"], "gfx942").kernels["gemm"].lds == 4096
    run_oracle("mlir-opt-22", input=texts["mlir"])
    run_oracle("llvm-as-22", "--disable-output", input=texts["llvm"])
    run_oracle("llvm-mc-22", "-triple=amdgcn-amd-amdhsa", "-mcpu=gfx942", input=texts["asm"])
    with pytest.raises(drylane.DrylaneError, match="no hsaco with emit='obj'"):
        _ = drylane.compile(GEMM, "gfx942", emit="obj").hsaco


@pytest.mark.parametrize(
    ("target", "chipsets", "wave"),
    [
        ('#rocdl.target<chip = "gfx90a", features = "-xnack">', ["gfx90a:xnack-"], 64),
        ('#rocdl.target<chip = "gfx1100">', ["gfx1100"], 64),
        ('#rocdl.target<chip = "gfx1100", flags = {no_wave64}>', ["gfx1100"], 32),
        ('#rocdl.target, #rocdl.target<chip = "gfx942">', ["gfx900", "gfx942"], 64),
    ],
)
def test_the_file_decides_where_no_chipset_is_named(target, chipsets, wave):
    code = drylane.compile(kernel("", "").replace("@m", f"@m [{target}]"))
    assert (code.chipsets, code.kernels["k"].wave) == (chipsets, wave)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "no chipset is given"),
        ({"chipset": "gfx9422"}, "Invalid chipset name: gfx9422"),
        ({"chipset": "gfx940"}, "cannot generate code"),
        ({"chipset": "gfx942", "wave": 32}, "no wave size 32"),
        ({"chipset": "gfx9-generic", "code_object_version": 5}, "needs code object version 6"),
        ({"chipset": "gfx942,gfx90a", "emit": "asm"}, "for one chip"),
        ({"chipset": "gfx942", "emit": "elf"}, "emit must be"),
        ({"chipset": "gfx942", "opt_level": True}, "opt_level must be"),
        ({"chipset": 942}, "must be a str"),
    ],
)
def test_wrong_options_are_located_errors(options, message):
    with pytest.raises(drylane.DrylaneError) as caught:
        drylane.compile(VADD, **options)
    assert str(caught.value).startswith(f"{VADD}:1:1: error: ")
    assert message in str(caught.value)


def test_every_chip_of_a_bundle_has_its_refusals_shown():
    with pytest.raises(drylane.DrylaneError) as caught:
        drylane.compile(GEMM, ["gfx942", "gfx906", "gfx1100"])
    assert [d.message.split()[-1] for d in caught.value.diagnostics] == ["gfx906", "gfx1100"]


def test_a_cached_result_is_the_same_and_warns_at_its_own_file(tmp_path):
    body = "%v = amdgpu.raw_buffer_load {targetIsRDNA = false} %m[%i] : memref<4xf32>, i32 -> f32"
    results = []
    for name in ("first.mlir", "second.mlir"):
        (tmp_path / name).write_text(kernel("%m: memref<4xf32>, %i: i32", body))
        results.append(pickle.loads(pickle.dumps(drylane.compile(tmp_path / name, "gfx942"))))
    first, second = results
    assert first.hsaco == second.hsaco
    assert first.kernels["k"].pack(8, 1) == second.kernels["k"].pack(8, 1)
    assert str(second.warnings[0]) == str(first.warnings[0]).replace("first.mlir", "second.mlir")


def modules_after(code):
    script = f"import sys, pathlib, drylane\nsource = pathlib.Path({str(GEMM)!r})\n{code}\nprint(*sys.modules)"
    return subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout.split()


def test_each_path_imports_only_what_it_needs():
    heavy = {"numpy", "llvmlite", "rich", "dataclasses", "subprocess"}
    assert not heavy.intersection(modules_after("drylane.compile(source, 'gfx942', emit='llvm')"))
    miss = modules_after("drylane.compile(source, 'gfx942', cache=False)")
    assert not UNREAD.intersection(part for name in miss for part in name.split("."))
    drylane.compile(GEMM, "gfx942")
    hit = modules_after("drylane.compile(source, 'gfx942').kernels")
    assert not {*heavy, "drylane.ir", "drylane.codegen.pool"}.intersection(hit)


def test_the_public_subpackages_need_no_import_of_their_own():
    assert {"drylane.ir", "drylane.isa"} <= {
        *modules_after("drylane.isa.assemble, drylane.ir.build")
    }


@pytest.mark.parametrize(
    ("statement", "constraints", "words"),
    [
        ("v_nonsense $0, $1", "=v,v", "unknown instruction"),
        ("s_nop 0\\0Av_mov_b32 $0, $1, 7", "=v,v", "takes 2 operands"),
        ("v_mov_b32 $0, $1", "=Q,v", "constraint 'Q'"),
    ],
)
def test_wrong_inline_assembly_is_an_error_at_its_op(statement, constraints, words):
    body = f"""%a = llvm.inline_asm has_side_effects "v_not_b32 $0, $1", "=v,v" %x : (i32) -> i32
        %b = llvm.inline_asm has_side_effects "{statement}", "{constraints}" %a : (i32) -> i32
        %c = llvm.inline_asm has_side_effects "v_bfrev_b32 $0, $1", "=v,v" %b : (i32) -> i32"""
    with pytest.raises(drylane.DrylaneError, match=words) as caught:
        drylane.compile(kernel("%x: i32", body), "gfx942")
    assert caught.value.diagnostics[0].excerpt.lstrip().startswith("%b = ")


def test_unsafe_fp_atomics_is_asked_for_and_cached_apart(tmp_path):
    body = "%old = memref.atomic_rmw addf %x, %m[%t] : (f32, memref<64xf32>) -> f32"
    (path := tmp_path / "k.mlir").write_text(kernel("%m: memref<64xf32>, %x: f32", body))
    safe, fast = (
        drylane.compile(path, "gfx90a", emit="asm", unsafe_fp_atomics=on).text
        for on in (False, True)
    )
    assert "global_atomic_add_f32" in fast and "global_atomic_add_f32" not in safe
    command = ["compile", path, "--chipset=gfx90a", "--emit=asm", "--unsafe-fp-atomics"]
    assert run_drylane(*command).stdout == fast

"""`drylane.compile`, `compile_many`, and what they return."""

import pickle
import struct
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import drylane

from support import ROOT, run_oracle
from support.kernels import kernel

GEMM, VADD = ROOT / "examples/gemm.mlir", ROOT / "examples/vadd.mlir"
ARGUMENTS = kernel(
    "%a: memref<4x8xf32>, %flag: i1, %h: f16, %b: memref<?x8xi8>, %n: index, %v: vector<2xi32>, %p: !llvm.ptr",
    "",
)


def test_arguments_are_laid_out_and_packed():
    k = drylane.compile(ARGUMENTS, "gfx942").kernels["k"]
    assert [(a.kind, a.offset, a.size) for a in k.arguments] == [
        ("memref", 0, 8), ("scalar", 8, 1), ("scalar", 10, 2), ("memref", 16, 56),
        ("scalar", 72, 8), ("scalar", 80, 8), ("pointer", 88, 8),
    ]  # fmt: skip
    want = struct.pack(
        "<Q?xe4x2Q5qq2iQ", 0x1000, True, -1.5, 0x2000, 0x2000, 0, 3, 8, 8, 1, -7, 1, -2, 64
    )
    assert k.pack(0x1000, True, -1.5, (0x2000, (3, 8)), -7, [1, -2], 64) == want


def test_a_tensor_gives_its_address_shape_and_strides():
    class Tensor:
        shape = (3, 5)

        def data_ptr(self):
            return 0x4000

        def stride(self):
            return (1, 3)

    k = drylane.compile(kernel("%a: memref<?x?xf32, strided<[?, ?]>>", ""), "gfx942").kernels["k"]
    assert k.pack(Tensor()) == struct.pack("<7q", 0x4000, 0x4000, 0, 3, 5, 1, 3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({7: 0}, "takes 7 arguments, but got 8"),
        ({0: (16, (8, 4))}, r"argument 0 .* must be of shape \[4, 8\]"),
        ({0: "text"}, "must be an address"),
        ({1: 2}, "an integer of 1 bits"),
        ({3: 16}, "given with its shape"),
        ({3: (16, (3, 8), (16, 1))}, r"of strides \[8, 1\]"),
        ({4: 1.5}, "must be an integer"),
        ({5: [1]}, "2 numbers"),
    ],
)
def test_pack_says_what_is_wrong(change, message):
    arguments = dict(enumerate([16, 1, 1.0, (16, (3, 8)), 1, [1, 2], 16])) | change
    with pytest.raises(drylane.DrylaneError, match=message):
        drylane.compile(ARGUMENTS, "gfx942").kernels["k"].pack(*arguments.values())


def test_the_descriptor_convention_expands_every_memref():
    k = drylane.compile(GEMM, "gfx942", memref_abi="descriptor").kernels["gemm"]
    assert k.pack(1, 2, 3)[-56:] == struct.pack("<7q", 3, 3, 0, 128, 128, 128, 1)
    narrow = drylane.compile(VADD, "gfx942", index_bits=32).kernels["vadd"]
    assert narrow.pack(*[(8, (5,))] * 3)[:28] == struct.pack("<2q3i", 8, 8, 0, 5, 1)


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
    drylane.compile(GEMM, "gfx942")
    hit = modules_after("drylane.compile(source, 'gfx942').kernels")
    assert not {*heavy, "drylane.ir", "drylane.codegen.pool"}.intersection(hit)


@pytest.mark.parametrize("own_executor", [False, True])
def test_a_batch_keeps_its_order_and_survives_failures(own_executor, tmp_path):
    sources = [VADD, "not mlir", {"source": GEMM, "chipset": "gfx90a"}, tmp_path / "absent", GEMM]
    seen = []
    with ThreadPoolExecutor(2) as executor:
        results = drylane.compile_many(
            sources,
            "gfx1100",
            executor=executor if own_executor else None,
            progress=lambda i, result: seen.append(i),
            cache=False,
        )
    assert sorted(seen) == [0, 1, 2, 3, 4]
    assert results[0].hsaco == drylane.compile(VADD, "gfx1100").hsaco
    assert results[2].chipsets == ["gfx90a"]
    for i, words in (
        (1, "expected an operation"),
        (3, "cannot read"),
        (4, "not available on gfx1100"),
    ):
        assert isinstance(results[i], drylane.DrylaneError)
        assert words in str(results[i])


def test_the_public_subpackages_need_no_import_of_their_own():
    assert {"drylane.ir", "drylane.isa"} <= {
        *modules_after("drylane.isa.assemble, drylane.ir.build")
    }

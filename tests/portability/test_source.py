"""`check` on OpenCL and HIP."""

import re

import pytest

import drylane
from drylane.portability.c_source import checking
from drylane.support.files import source_of

from support import corpus_files

FADD = "__builtin_amdgcn_global_atomic_fadd_f32"
MFMA = "__builtin_amdgcn_mfma_f32_4x4x1f32(a, b, c, 0, 0, 0)"


def statuses(source, chips, **options):
    return [chip["status"] for chip in drylane.check(source, chips, **options)["chips"].values()]


def reasons(source, chip, **options):
    return drylane.check(source, chip, language="hip", **options)["chips"][chip]["reasons"]


@pytest.mark.parametrize(
    ("source", "want"),
    [
        ("some other language", "undecided"),
        ('"s_waitcnt_vscnt null, 0\\n"\n"s_nop 0\\n"', "undecided"),
        ("#include <hip/hip_runtime.h>\n#define TILE 64", "ok"),
        ("1, 2, 3", "ok"),
    ],
)
def test_text_that_is_no_c_is_not_ok(source, want):
    assert statuses(source, "gfx1100", language="hip") == [want]


def test_a_builtin_is_refused_in_clangs_words():
    source = f"kernel void k(global float *p) {{\n  *p = {FADD}(p, 1.0f);\n}}"
    chips = "gfx908,gfx90a,gfx940,gfx1100"
    assert statuses(source, chips) == ["unsupported", "ok", "ok", "ok"]
    (reason,) = reasons(source, "gfx908")
    assert reason["message"] == f"'{FADD}' needs target feature atomic-fadd-rtn-insts"
    assert (reason["file"], reason["line"], reason["column"]) == ("<string>", 2, 8)
    assert reason["notes"][0].startswith("it compiles for gfx90a, ")


@pytest.mark.parametrize("path", corpus_files("llvm/clang/*.cl"))
def test_clangs_expected_errors_are_at_their_lines(path):
    text = path.read_text()
    chip = re.search(r"-target-cpu (\w+)", text)[1]
    expected = [
        (number, message)
        for number, line in enumerate(text.splitlines(), 1)
        for message in re.findall(r"expected-error *\{\{(.*?)\}\}", line)
    ]
    found = drylane.check(path, chip)["chips"][chip]["reasons"]
    assert [(reason["line"], reason["message"]) for reason in found] == expected


def test_what_only_the_back_end_refuses_is_said_so():
    (reason,) = reasons("__builtin_amdgcn_mfma_f32_16x16x8_xf32(a, b, c, 0, 0, 0);", "gfx90a")
    assert reason["kind"] == "unsupported"
    assert re.search("clang accepts .* on gfx90a, but the back end .*xf32-insts", reason["message"])


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("mov_dpp(f(a, b), 0x142, 15, 15, 0)", ["ok", "ok", "unsupported"]),
        ("update_dpp(a, b, ROW_SHR(1), 15, 15, 0)", ["ok", "ok", "ok"]),
        ("update_dpp(a, b, 0x100, 15, 15, 0)", ["unsupported"] * 3),
        ("update_dpp(a, b, control + 0x142, 15, 15, 0)", ["undecided"] * 3),
        ("update_dpp(a, f<1, 0x142, 2>(), 1, 15, 15, 0)", ["ok", "ok", "ok"]),
        ("global_load_lds(from, to, 4 * 4, 0, 0)", ["unsupported", "ok", "unsupported"]),
    ],
)
def test_a_constant_argument_may_decide(call, expected):
    source = f"#define ROW_SHR(n) (0x110 + (n))\n__builtin_amdgcn_{call};"
    assert statuses(source, "gfx942,gfx950,gfx1030") == expected


def test_a_builtin_of_the_other_wave_size_names_the_flag():
    source = "__builtin_amdgcn_wmma_f32_16x16x16_f16_w64(a, b, c);"
    assert "gfx1100 has it with --wave 64" in reasons(source, "gfx1100")[0]["notes"]
    assert reasons(source, "gfx1100", wave=64) == []


def test_a_misspelt_builtin_gets_the_nearest():
    (reason,) = reasons("__builtin_amdgcn_s_barier();", "gfx942")
    assert reason["message"] == "use of unknown builtin '__builtin_amdgcn_s_barier'"
    assert "__builtin_amdgcn_s_barrier" in reason["notes"][0]


@pytest.mark.parametrize(
    "source",
    [
        f"// {MFMA}",
        f"/* {MFMA} */",
        f'puts("{MFMA}");',
        f"#define UNUSED {MFMA}",
        f"#if defined(__gfx942__)\n{MFMA}\n#endif",
        f"#ifdef __GFX9__\n{MFMA}\n#endif",
        f"#ifndef __HIP_DEVICE_COMPILE__\n{MFMA}\n#endif",
        f"#if __has_builtin(__builtin_amdgcn_mfma_f32_4x4x1f32)\n{MFMA}\n#endif",
        "bool has = __has_builtin(__builtin_amdgcn_mfma_f32_4x4x1f32);",
        f"#define __builtin_amdgcn_mfma_f32_4x4x1f32(...) slow(__VA_ARGS__)\n{MFMA}",
        f"my{MFMA}",
    ],
)
def test_these_are_no_uses(source):
    assert reasons(source, "gfx1100") == []


def test_a_use_through_a_macro_is_reported_at_the_call():
    source = "#define B(name) __builtin_amdgcn_##name\n#define T() B(s_memtime)()\n\nint t = T();"
    assert [(r["line"], r["column"]) for r in reasons(source, "gfx1100")] == [(4, 9)]


def test_each_chip_gets_its_own_branch_from_few_passes(monkeypatch):
    passes = []

    class Counted(checking.Preprocessed):
        def __init__(self, *arguments):
            passes.append(arguments)
            super().__init__(*arguments)

    monkeypatch.setattr(checking, "Preprocessed", Counted)
    source = f"#if __GFX9__\n{MFMA}\n#elif !__GFX11__\n#error too old or too new\n#endif"
    chips = drylane.check(source, language="hip")["chips"]
    assert [chips[name]["status"] for name in ("gfx906", "gfx908", "gfx1100", "gfx1200")] == [
        "unsupported", "ok", "ok", "unsupported",
    ]  # fmt: skip
    assert chips["gfx1200"]["reasons"][0]["message"] == "#error too old or too new"
    assert len(passes) == 3


@pytest.mark.parametrize(
    ("header", "guard", "kind"),
    [
        (True, "#ifndef HIP_INCLUDE_HIP_HIP_RUNTIME_H", "undecided"),
        (True, "#if HIP_VERSION_MAJOR >= 6\n#else", "undecided"),
        (False, "#ifndef __HIP_PLATFORM_AMD__", "unsupported"),
        (True, "#if defined(__gfx942__) || defined(__CUDA_ARCH__)\n#else", "unsupported"),
        (True, "#if __gfx942__\n#define XDL\n#endif\n#ifndef XDL", "unsupported"),
        (True, "#if !__has_builtin(__builtin_amdgcn_mfma_f32_4x4x1f32)", "unsupported"),
        (True, "#ifdef __HIPCC__", "unsupported"),
    ],
)
def test_an_error_that_a_missing_header_may_have_caused_is_undecided(header, guard, kind):
    source = "#include <hip/hip_runtime.h>\n" * header + f"{guard}\n#error no\n#endif"
    chip = drylane.check(source, "gfx1100", language="hip")["chips"]["gfx1100"]
    assert {reason["kind"] for reason in chip["reasons"]} == {kind}
    assert chip["status"] == kind


def test_headers_are_read_and_a_missing_one_is_a_note(tmp_path):
    (tmp_path / "lib.h").write_text(f"#if FAST > 1\nvoid f() {{ {MFMA}; }}\n#endif")
    (tmp_path / "k.cpp").write_text("#include <hip/hip_runtime.h>\n#include <lib.h>\n")
    options = {"include_dirs": [tmp_path], "defines": ["FAST=2"]}
    report = drylane.check([tmp_path / "k.cpp"] * 2, "gfx1100", **options)
    (reason,), (note,) = report["chips"]["gfx1100"]["reasons"], report["notes"]
    assert (reason["file"], reason["line"]) == (str(tmp_path / "lib.h"), 2)
    assert note["message"].startswith("<hip/hip_runtime.h> was not found")
    assert statuses(tmp_path / "k.cpp", "gfx1100", include_dirs=tmp_path) == ["ok"]
    assert statuses(tmp_path / "k.cpp", "gfx1100") == ["undecided"]


@pytest.mark.parametrize(
    ("source", "status"),
    [
        ('#include <vector>\n#include <stdio.h>\n#include "hip/hip_fp16.h"', "ok"),
        ('#include "kernels.h"', "undecided"),
        (
            f"#include <hip/hip_runtime.h>\n#ifdef __HIP_PLATFORM_AMD__\n{MFMA}\n#endif",
            "unsupported",
        ),
        (f"#include <hip/hip_runtime.h>\n#if HIP_VERSION > 6\n{MFMA}\n#endif", "undecided"),
        (f"#if AT_LEAST(6)\n#if 1\n{MFMA}\n#endif\n#endif", "undecided"),
        ("#if 1 +\n#define FAST\n#endif", "undecided"),
        ("#if AT_LEAST(6)\nint x;\n#endif", "ok"),
    ],
)
def test_what_the_preprocessor_had_to_guess_is_undecided_if_it_may_matter(source, status):
    assert statuses(source, "gfx1100", language="hip") == [status]


def test_each_instance_of_a_template_has_its_own_constant():
    source = """template <int C> __device__ int f(int x) { return __builtin_amdgcn_mov_dpp(x, C, 15, 15, 0); }
    __global__ void k(int x) { f<0x111>(x); f<0x142>(x); }"""
    assert statuses(source, "gfx942,gfx1030") == ["ok", "unsupported"]


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        ("raw.buffer.load.v4f32", ["ok", "ok"]),
        ("mfma.f32.4x4x1f32", ["ok", "unsupported"]),
        ("raw.buffer.load.lds", ["undecided", "unsupported"]),
    ],
)
def test_an_intrinsic_declared_by_name_is_judged_where_it_is_called(label, expected):
    source = f'__device__ int f(int) __asm("llvm.amdgcn.{label}");\n__global__ void k() {{ CALL; }}'
    assert statuses(source, "gfx942,gfx1100", defines="CALL=f(1)") == expected
    assert statuses(source, "gfx942,gfx1100") == ["ok", "ok"]


@pytest.mark.parametrize(
    ("name", "status"), [("k.cl", "unsupported"), ("k.hip", "ok"), ("K.CPP", "ok"), ("k.c", "ok")]
)
def test_the_name_gives_the_language(name, status):
    source = source_of(f"#ifdef __OPENCL_C_VERSION__\n{MFMA}\n#endif", name)
    assert statuses(source, "gfx1100") == [status]


def test_a_binary_file_is_refused():
    with pytest.raises(drylane.DrylaneError, match=r"k\.hip:1:1: error: this is a binary file"):
        drylane.check(source_of("\x7fELF\0\0", "k.hip"))

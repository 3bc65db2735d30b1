"""Which uses of a builtin count: those that clang would compile, as far as brackets tell."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import drylane

from support import run_oracle

MFMA = "__builtin_amdgcn_mfma_f32_4x4x1f32(a, b, c, 0, 0, 0)"


def checked(source, language="hip"):
    return drylane.check(source, "gfx1100", language=language)["chips"]["gfx1100"]


@pytest.mark.parametrize(
    ("source", "kinds"),
    [
        ("template <int N> void f() { USE; } void g() { USE; }", "cu"),
        ("template <class T> void f(); void g() { USE; }", "u"),
        ("template <class T> struct S { void f() { USE; } }; void g() { USE; }", "cu"),
        ("template <int N = int{3}> S<N>::S() : a{1}, b{2} { USE; } void g() { USE; }", "cu"),
        ("struct S { template <int> void f() { USE; } void g() { USE; } };", "cu"),
        ("void f() { x.template get<0>(); USE; }", "u"),
        ("void f() { if constexpr (A) { USE; } USE; }", "cu"),
        ("void f() { if constexpr (A) USE; else if (B) { USE; } else USE; USE; }", "cccu"),
        ("void f() { if constexpr (A) for (;;) if (b) USE; else USE; else USE; USE; }", "cccu"),
        ("void f() { if (a) if constexpr (B) USE; USE; }", "cu"),
        ("void f() { if (a) { USE; } }", "u"),
        ("void f() { each([&](auto i) { USE; }); USE; }", "cu"),
        ("void f() { for (auto i : all) { USE; } auto x = USE; }", "uu"),
        ('__attribute__((target("mai-insts"))) void f() { USE; } void g() { USE; }', "cu"),
        ('void f() { g(h(target("x"))); USE; }', "u"),
        ("#define T template <int>\nT void f() { USE; }", "c"),
        ("template < USE", "c"),
        ("USE; if constexpr", "u"),
    ],
)
def test_what_may_never_be_compiled_is_conditional(source, kinds):
    chip = checked(source.replace("USE", MFMA))
    found = chip["reasons"]
    assert "".join(reason["kind"][0] for reason in found) == kinds
    assert all(("conditional" in r["message"]) == (r["kind"] == "conditional") for r in found)
    assert chip["status"] == ("unsupported" if "u" in kinds else "ok")


PRELUDE = """\
#define USE __builtin_amdgcn_s_memtime()
#define D __attribute__((device))
#define G __attribute__((global))
"""
CLANG_FLAGS = {
    "hip": "-xhip --cuda-device-only -nogpuinc --offload-arch=gfx1100 --target=x86_64-linux-gnu",
    "opencl": "-xcl -cl-std=CL2.0 -cl-no-stdinc --target=amdgcn-amd-amdhsa -mcpu=gfx1100",
}
HELPER = "D inline long f() { return USE; }"


@pytest.mark.parametrize(
    ("language", "source", "kinds"),
    [
        ("hip", f"{HELPER} G void k() {{}}", "c"),
        ("hip", f"{HELPER} G void k() {{ f(); }}", "u"),
        ("hip", f"{HELPER} D static long g() {{ return f(); }} G void k() {{}}", "c"),
        ("hip", f"{HELPER} D static long g() {{ return f(); }} G void k() {{ g(); }}", "u"),
        ("hip", f"{HELPER} D auto pointer = &f; G void k() {{}}", "u"),
        ("hip", f"{HELPER} G void k() {{ if constexpr (false) f(); }}", "c"),
        ("hip", f"{HELPER} G void k() {{ if (0) f(); }}", "c"),
        ("hip", "D static long f(); D static long f() { return USE + f(); } G void k() {}", "c"),
        ("hip", "D long f() { return USE; }", "u"),
        ("hip", "D inline __attribute__((used)) long f() { return USE; } G void k() {}", "u"),
        ("hip", "G static void f() { USE; } G void k() {}", "u"),
        ("hip", "namespace a::b { D long f() { return USE; } } G void k() {}", "u"),
        ("hip", "namespace { D long f() { return USE; } } D long g() { return USE; }", "cu"),
        ("hip", 'extern "C" { D inline long f() { return USE; } G void k() { USE; } }', "cu"),
        ("hip", "struct S { D void f() { USE; } D void g() { USE; } }; G void k() { S().g(); }", "cu"),
        ("hip", "struct S { long t; D S() : t{(long)USE} {} }; G void k() { S s; }", "u"),
        ("hip", "struct S { D void operator()() { USE; } }; G void k() { S s; s(); }", "u"),
        ("hip", "G void k() { if (0 && 1) { USE; } }", ""),
        ("hip", "G void k() { if (false) USE; else USE; }", "u"),
        ("hip", "G void k(int x) { if (2 > 1) x++; else if (x) USE; else USE; }", ""),
        ("hip", "G void k() { if (1) { } else { USE; } USE; }", "u"),
        ("hip", "G void k() { if (__has_builtin(__builtin_amdgcn_s_memtime)) USE; }", "c"),
        ("hip", "D inline void f() { __builtin_amdgcn_unknown(); } G void k() {}", "u"),
        ("opencl", "static long f(global int *p) { return USE; } kernel void k() {}", "c"),
        ("opencl", "long f(); inline long f() { return USE; } kernel void k() {}", "u"),
        ("opencl", "extern inline long f() { return USE; } kernel void k() {}", "u"),
    ],
)  # fmt: skip
def test_code_that_clang_leaves_out_does_not_make_a_chip_unsupported(language, source, kinds):
    chip = checked(PRELUDE + source, language)
    assert "".join(reason["kind"][0] for reason in chip["reasons"]) == kinds
    flags = (*CLANG_FLAGS[language].split(), "-nogpulib", "-w", "-S", "-emit-llvm", "-o-", "-")
    clang = run_oracle("clang-22", *flags, input=PRELUDE + source, check=False)
    assert ("__builtin_amdgcn" in clang.stderr) == bool(clang.returncode), clang.stderr
    assert chip["status"] == ("unsupported" if clang.returncode else "ok")


def test_every_function_of_a_library_counts():
    assert checked(PRELUDE + HELPER)["status"] == "unsupported"


WORDS = """( ) { } [ ] ; , = < 0 1 f if else constexpr inline static struct namespace extern "C"
    template auto target __attribute__ operator USE"""


@given(st.lists(st.sampled_from(WORDS.split()), max_size=20))
def test_a_use_before_any_text_is_found(words):
    first, *_ = checked(f"{PRELUDE}long t = USE; {' '.join(words)}")["reasons"]
    assert (first["kind"], first["line"], first["column"]) == ("unsupported", 4, 10)

"""Which uses of a builtin count: those that clang would compile, as far as brackets tell."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import drylane

from support import run_oracle

MFMA = "__builtin_amdgcn_mfma_f32_4x4x1f32(a, b, c, 0, 0, 0)"


def checked(source, language="hip"):
    return drylane.check(source, "gfx1100", language=language)["chips"]["gfx1100"]


def letters(chip):
    kinds = {"conditional": "c", "undecided": "?", "unsupported": "u"}
    return "".join(kinds[reason["kind"]] for reason in chip["reasons"])


@pytest.mark.parametrize(
    ("source", "kinds"),
    [
        ("template <int N> void f() { USE; } void g() { USE; }", "cu"),
        ("template <class T> void f(); void g() { USE; }", "u"),
        ("template <class T> struct S { void f() { USE; } }; void g() { USE; }", "cu"),
        ("template <int N = int{3}> S<N>::S() : a{1}, b{2} { USE; } void g() { USE; }", "cu"),
        ("struct S { template <int> void f() { USE; } void g() { USE; } };", "?u"),
        ("void f() { x.template get<0>(); USE; }", "u"),
        ("void f() { if constexpr (A) { USE; } USE; }", "?u"),
        ("void f() { if constexpr (A) USE; else if (B) { USE; } else USE; USE; }", "???u"),
        ("void f() { if constexpr (A) for (;;) if (b) USE; else USE; else USE; USE; }", "???u"),
        ("void f() { if (a) if constexpr (B) USE; USE; }", "?u"),
        ("void f() { if (a) { USE; } }", "u"),
        ("void f() { each([&](auto i) { USE; }); USE; }", "?u"),
        ("void f() { for (auto i : all) { USE; } auto x = USE; }", "uu"),
        ('__attribute__((target("mai-insts"))) void f() { USE; } void g() { USE; }', "?u"),
        ('void f() { g(h(target("x"))); USE; }', "u"),
        ("#define T template <int>\nT void f() { USE; }", "?"),
        ("template < USE", "?"),
        ("USE; if constexpr", "u"),
    ],
)
def test_what_may_never_be_compiled_is_conditional(source, kinds):
    chip = checked(source.replace("USE", MFMA))
    found = chip["reasons"]
    assert letters(chip) == kinds
    assert all(("conditional" in r["message"]) == (r["kind"] != "unsupported") for r in found)
    assert chip["status"] == ("unsupported" if "u" in kinds else "undecided")


PRELUDE = """\
#define USE __builtin_amdgcn_s_memtime()
#define D __attribute__((device))
#define G __attribute__((global))
"""
CLANG_FLAGS = {
    "hip": "-xhip --cuda-device-only -nogpuinc --offload-arch=gfx1100 --target=x86_64-linux-gnu",
    "opencl": "-xcl -cl-std=CL2.0 -cl-no-stdinc --target=amdgcn-amd-amdhsa -mcpu=gfx1100",
}
TEMPLATE = "template <int N> D long t() { return USE; }"
BRANCH = "template <int N = 1> D void t() { if constexpr (N == 2) USE; }"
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
        ("hip", "G void k() { if (__has_builtin(__builtin_amdgcn_s_memtime)) USE; }", ""),
        ("hip", "D inline void f() { __builtin_amdgcn_unknown(); } G void k() {}", "u"),
        ("hip", f"{TEMPLATE} G void k() {{}}", "c"),
        ("hip", f"{TEMPLATE} G void k(int x) {{ if (x) t<2>(); }}", "u"),
        ("hip", f"{TEMPLATE} G void k() {{ decltype(t<2>()) x; }}", "?"),
        ("hip", f"{TEMPLATE} template D long t<2>();", "u"),
        ("hip", f"{TEMPLATE} template <> D long t<2>() {{ return 0; }} G void k() {{ t<2>(); }}", "?"),
        ("hip", f"{TEMPLATE} template <int M> G void k() {{ t<M>(); }}", "?"),
        ("hip", f"{TEMPLATE} template <int M> G void k() {{ t<M>(); }} template G void k<1>();", "u"),
        ("hip", f"{HELPER} template <class T> D void t(T) {{ f(); }} G void k() {{ t(1); }}", "u"),
        ("hip", "template <int> D void t(); template <> D void t<1>() { USE; } G void k() {}", "u"),
        ("hip", "template <int> struct S { D static void f() { USE; } }; G void k() { S<1>::f(); }", "u"),
        ("hip", "template <int> struct S { D S() { USE; } }; G void k() { S<1> s; }", "?"),
        ("hip", "D inline void f(int) { USE; } D inline void f(long) {} G void k() { f(1L); }", "?"),
        ("hip", f"{BRANCH} G void k() {{ t<2>(); }}", "u"),
        ("hip", f"{BRANCH} G void k() {{ t<3>(); t(); }}", ""),
        ("hip", f"{BRANCH} G void k() {{ t<1>(); t<2>(); }}", "?"),
        ("hip", f"{BRANCH} template <int M> D void u() {{ t<M + 1>(); }} G void k() {{ u<1>(); }}", "u"),
        ("hip", "template <int N> D void t(int x) { if (x < N) USE; } G void k(int x) { t<2>(x); }", "u"),
        ("hip", "template <class T> D void t(T) { if (sizeof(T) == 2) USE; } G void k() { t(1); }", "?"),
        ("hip", "template <int N> D long t() { return N ? USE : 0; } G void k() { t<0>(); }", "?"),
        ("hip", "constexpr bool has = false; G void k() { if (has) USE; }", ""),
        ("hip", "constexpr bool has = false; G void k(bool has) { if (has) USE; }", "u"),
        ("hip", "D void f(const bool has = false) { if (has) USE; }", "u"),
        ("hip", "G void k(int x) { const int y = x; if (y) USE; }", "u"),
        ("hip", "G void k(int x) { int y = 0; y += x; if (y) USE; }", "u"),
        ("hip", "D constexpr bool has() { return false; } G void k() { if (has()) USE; }", "?"),
        ("opencl", "static long f(global int *p) { return USE; } kernel void k() {}", "c"),
        ("opencl", "long f(); inline long f() { return USE; } kernel void k() {}", "u"),
        ("opencl", "extern inline long f() { return USE; } kernel void k() {}", "u"),
    ],
)  # fmt: skip
def test_code_that_clang_leaves_out_does_not_make_a_chip_unsupported(language, source, kinds):
    chip = checked(PRELUDE + source, language)
    assert letters(chip) == kinds
    flags = (*CLANG_FLAGS[language].split(), "-nogpulib", "-w", "-S", "-emit-llvm", "-o-", "-")
    clang = run_oracle("clang-22", *flags, input=PRELUDE + source, check=False)
    assert ("__builtin_amdgcn" in clang.stderr) == bool(clang.returncode), clang.stderr
    assert chip["status"] == (
        "undecided" if "?" in kinds else "unsupported" if clang.returncode else "ok"
    )


def test_every_function_of_a_library_counts():
    assert checked(PRELUDE + HELPER)["status"] == "unsupported"


WORDS = """( ) { } [ ] ; , = < 0 1 f if else constexpr inline static struct namespace extern "C"
    template auto target __attribute__ operator USE > ? : :: asm __shared__ const typedef int sizeof G"""


@given(st.lists(st.sampled_from(WORDS.split()), max_size=20))
def test_a_use_before_any_text_is_found(words):
    first, *_ = checked(f"{PRELUDE}long t = USE; {' '.join(words)}")["reasons"]
    assert (first["kind"], first["line"], first["column"]) == ("unsupported", 4, 10)

"""The LDS of HIP and OpenCL kernels, against what clang's back end says of it."""

import re

import pytest

import drylane

from support import run_oracle

PRELUDE = """#define __shared__ __attribute__((shared))
#define D __attribute__((device))
#define G __attribute__((global))
#define USE(x) *(volatile char *)&x = 1
"""
FLAGS = {
    "hip": "-xhip --cuda-device-only -nogpuinc --offload-arch=gfx942 --target=x86_64-linux-gnu",
    "opencl": "-xcl -cl-std=CL2.0 --target=amdgcn-amd-amdhsa -mcpu=gfx942",
}
PART = "template <int N> D void f() { __shared__ int a[N]; USE(a); }"
TILE = "template <class T, int N> G void k() { __shared__ T a[N][N]; USE(a); }"


@pytest.mark.parametrize(
    ("language", "source"),
    [
        ("hip", "G void k() { __shared__ float a[16384]; USE(a); }"),
        ("hip", "G void k() { __shared__ float a[16385]; USE(a); }"),
        ("hip", "G void k() { __shared__ float unused[20000]; }"),
        ("hip", "G void k() { static __shared__ unsigned short a[128][128], b[128][129]; USE(a); USE(b); }"),
        ("hip", "G void k() { __shared__ int a[9000]; USE(a); } G void l() { __shared__ int a[9000]; USE(a); }"),
        ("hip", "D void f() { __shared__ int a[9000]; USE(a); } G void k() { int __shared__ b[9000]; USE(b); f(); }"),
        ("hip", "__shared__ long long a[9000]; G void k() { USE(a); }"),
        ("hip", "constexpr int M = 64, N = M * 2; enum { K = 3 }; G void k() { const int L = N + K; __shared__ double a[M][L]; USE(a); }"),
        ("hip", "typedef float f3 __attribute__((ext_vector_type(3))); using V = f3; G void k() { __shared__ V a[5000]; USE(a); }"),
        ("hip", "struct S { char c; double d[2]; }; G void k() { __shared__ S a[100000 / sizeof(S)]; USE(a); }"),
        ("hip", "typedef union { int i[20000]; char c[8]; } U; G void k() { __shared__ U a; USE(a); }"),
        ("hip", "G void k() { extern __shared__ float a[]; USE(a); }"),
        ("hip", f"{TILE} template G void k<float, 128>(); template G void k<char, 200>();"),
        ("hip", f"{TILE} template G void k<float, 64>(); template G void k<double, 128>();"),
        ("hip", f"{PART} G void k() {{ f<9000>(); }} G void l() {{ f<9001>(); }}"),
        ("hip", f"{PART} D void g() {{ f<9000>(); }} template <int N> G void k() {{ g(); f<N>(); }} template G void k<9004>();"),
        ("opencl", "kernel void k(local int *p) { local float3 a[5000]; local int *q = p; *(volatile local char *)a = *q; }"),
    ],
)  # fmt: skip
def test_the_size_is_the_back_ends(language, source):
    chips = drylane.check(PRELUDE + source, "gfx942,gfx950", language=language)["chips"]
    flags = (*FLAGS[language].split(), "-nogpulib", "-O1", "-w", "-S", "-o-", "-")
    clang = run_oracle("clang-22", *flags, input=PRELUDE + source, check=False)
    sizes = re.findall(r"local memory \((\d+)\) exceeds", clang.stderr)
    assert bool(sizes) == bool(clang.returncode), clang.stderr
    assert [
        re.findall(r"(\d+) bytes", r["message"])[0] for r in chips["gfx942"]["reasons"]
    ] == sizes
    assert [chip["status"] for chip in chips.values()] == ["unsupported" if sizes else "ok", "ok"]


@pytest.mark.parametrize(
    "source",
    [
        TILE,
        "G void k() { __shared__ Foreign a[4]; USE(a); }",
        "G void k() { __shared__ int a[f(2)]; USE(a); }",
    ],
)
def test_a_size_that_is_not_known_is_undecided(source):
    chip = drylane.check(PRELUDE + source, "gfx942")["chips"]["gfx942"]
    assert chip["status"] == "undecided"
    assert "size is not known" in chip["reasons"][0]["message"]

"""printf and assert, in code objects from clang. The expected texts follow C's rules."""

import subprocess

import numpy as np
import pytest

import drylane
from drylane.codegen import device_libs

from support import lacking, oracle, run_oracle

HIP = r"""
#define __device__ __attribute__((device))
extern "C" __device__ int printf(const char *, ...);
extern "C" __device__ long __ockl_fprintf_stderr_begin();
extern "C" __device__ long __ockl_fprintf_append_string_n(long, const char *, long, int);
extern "C" __attribute__((global)) void k(const char *name, int limit) {
  int thread = __builtin_amdgcn_workitem_id_x();
  if (thread % 65 == 0)
    printf("%s %d: %.2f%% %lld %c %d %d %d %d\n", name, -thread, thread / 4.f, 1LL << 40, 'x', 1, 2, 3, 4);
  if (thread > limit) {
    __ockl_fprintf_append_string_n(__ockl_fprintf_stderr_begin(), "too many", 9, 1);
    __builtin_trap();
  }
}
"""
OPENCL = r"""
kernel void k(float x) {
  int thread = __builtin_amdgcn_workitem_id_x();
  printf("%s: %d %5.2f %lx|%.1v3hlf|%v4hhd\n", "a word", -thread, x, 1L << 40, (float3)(x, 2, 3), (char4)(-1));
}
"""
ALLOCATOR = """
__attribute__((used)) GLOBAL char *__printf_alloc(unsigned size) {
  GLOBAL unsigned *buffer = (GLOBAL unsigned *)((CONSTANT long *)__builtin_amdgcn_implicitarg_ptr())[9];
  return (GLOBAL char *)buffer + 8 + __atomic_fetch_add(buffer, size, __ATOMIC_RELAXED);
}
"""
"""AMD's has a `printf` beside it, which would take the place of LLVM's."""
NAME = "a name that takes more than the seven words of one packet of the host's calls"


def compiled(source, *flags):
    library = (device_libs.find("ockl") or lacking("rocm-device-libs")).removesuffix("ockl.bc")
    command = [
        oracle("clang-22"),
        "-O2",
        "-mcode-object-version=5",
        f"--rocm-device-lib-path={library}",
        *flags,
        "-",
        "-o-",
    ]
    done = subprocess.run(command, input=source.encode(), capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


def hip(chip, *flags):
    device = "--offload-device-only", f"--offload-arch={chip}", "--no-gpu-bundle-output"
    source = HIP + 'extern "C" __device__' + ALLOCATOR
    return compiled(source, "-DGLOBAL=", "-DCONSTANT=", "-xhip", *device, "-nogpuinc", "-c", *flags)


@pytest.mark.parametrize(
    ("chip", "kind"), [("gfx90a", "hostcall"), ("gfx1030", "hostcall"), ("gfx90a", "buffered")]
)
def test_hip_prints(chip, kind):
    name = np.frombuffer(NAME.encode() + bytes(1), np.uint8)
    report = drylane.run(hip(chip, f"-mprintf-kind={kind}"), name, 128, grid=2, block=128)
    lines = [f"{NAME} {each}% 1099511627776 x 1 2 3 4" for each in ("-65: 16.25", "0: 0.00")]
    assert sorted(report.output.splitlines()) == sorted(lines * 2) and not report.findings


def test_a_trap_says_what_the_assertion_printed():
    with pytest.raises(drylane.DrylaneError, match="error: too many, in lane 63 of"):
        drylane.run(hip("gfx90a"), np.zeros(1, np.uint8), 62, block=64)


def test_opencl_prints():
    spaces = "-DGLOBAL=global", "-DCONSTANT=constant"
    code = compiled(
        OPENCL + ALLOCATOR,
        *spaces,
        "-nogpulib",
        "-xcl",
        "--target=amdgcn-amd-amdhsa",
        "-mcpu=gfx90a",
    )
    report = drylane.run(code, 1.5, block=2)
    lines = [f"a word: {n}  1.50 10000000000|1.5,2.0,3.0|-1,-1,-1,-1" for n in (0, -1)]
    assert report.output.splitlines() == lines and not report.findings


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_opencls_printf_runs_from_clangs_ir(level):
    source = 'kernel void k(int n) { printf("n is %d\\n", n); }'
    flags = "-x cl -target amdgcn-amd-amdhsa -mcpu=gfx942 -nogpulib -S -emit-llvm -o - -"
    ir = run_oracle("clang-22", level, *flags.split(), input=source).stdout
    assert drylane.run(ir, 7, grid=1, block=1).output == "n is 7\n"

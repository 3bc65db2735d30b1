"""What people write in HIP and OpenCL: right kernels are clean, and mistakes are found."""

import subprocess
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import drylane
from drylane.cli import main

from support import oracle

HIP = """
#define KERNEL(name) extern "C" __attribute__((global)) void name(const int *a, int *out)
#define SHARED __attribute__((shared))
#define DEVICE __attribute__((device)) inline
#define T __builtin_amdgcn_workitem_id_x()
#define B __builtin_amdgcn_workgroup_id_x()
#define FENCE(scope) __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, scope)
#define SYNC FENCE("workgroup"); __builtin_amdgcn_s_barrier(); FENCE("workgroup")
#define ADD(p, v) __hip_atomic_fetch_add(p, v, __ATOMIC_RELAXED, 4)
DEVICE int swap(int *p, int old, int to) { return __sync_val_compare_and_swap(p, old, to); }
struct Padded { char c; double d; short h; };
struct Pair { int x, y; };

KERNEL(grid_barrier) {
  out[8 + B * 128 + T] = a[T]; SYNC;
  if (!T) { FENCE("agent"); ADD(out + 1, 1); while (ADD(out + 1, 0) < 2) {} FENCE("agent"); }
  SYNC; ADD(out, out[8 + (1 - B) * 128 + T]);
}
KERNEL(swapping) { for (int old = *out, seen; (seen = swap(out, old, old + a[T])) != old;) old = seen; }
KERNEL(zeroed) { SHARED int n; if (!T) n = 0; SYNC; ADD(&n, a[T]); SYNC; if (!T) ADD(out, n); }
KERNEL(padding) {
  SHARED Padded s[128]; s[T].c = s[T].h = s[T].d = a[T]; SYNC;
  ((Padded *)out)[1 + B * 128 + T] = s[127 - T]; ADD(out, a[T]);
}
KERNEL(one_value) { out[8 + B * 128 + T % 3 + T / 32 * 4] = a[T % 3]; ADD(out, a[T]); }
KERNEL(speculated) {
  SHARED int s[128]; int sum = 0;
  for (int i = 0; i < a[2]; i++) {
    s[T] = a[T]; SYNC;
    for (int k = 64; k; k /= 2) { if (T < k) s[T] += s[T + k]; SYNC; }
    if (!T) sum += s[0];
  }
  out[B * 128 + T] = sum;
}
KERNEL(relay) {
  SHARED volatile int sent, taken; if (!T) sent = taken = 0; SYNC;
  if (T == 64) for (int i = 1; i <= 8128; i++) { sent = i; while (taken < i) {} }
  if (T == 0) { for (int i = 1; i <= 8128; i++) { while (sent < i) {} taken = i; } ADD(out, taken); }
}
#define GET(p, scope) __hip_atomic_load(p, __ATOMIC_ACQUIRE, scope)
#define SET(p, v, scope) __hip_atomic_store(p, v, __ATOMIC_RELEASE, scope)
#define SLEEP __builtin_amdgcn_s_sleep(1)
KERNEL(flag) {
  SHARED int ready, s[128]; if (!T) ready = 0; SYNC;
  if (T == 64) { for (int i = 0; i < 128; i++) s[i] = a[i]; SET(&ready, 1, 3); }
  if (T < 32) { while (!GET(&ready, 3)) SLEEP; for (int i = 0; i < 4; i++) ADD(out, s[4 * T + i]); }
}
KERNEL(flag_of_a_group) {
  if (!B) { out[8 + T] = a[T]; SYNC; if (!T) SET(out + 1, 1, 4); }
  else { if (!T) while (!GET(out + 1, 4)) SLEEP; SYNC; ADD(out, 2 * out[8 + 127 - T]); }
}
KERNEL(tested_first) {
  SHARED int most; if (!T) most = 0; SYNC;
  if (a[T] > __hip_atomic_load(&most, 0, 3)) __hip_atomic_fetch_max(&most, a[T], 0, 3);
  SYNC; ADD(out, most - T);
}
template <class S> DEVICE void copy(const int *a, int *out) {
  SHARED S s[128]; s[T].x = s[T].y = a[T]; SYNC; ((S *)out)[2 + B * 128 + T] = s[127 - T];
}
KERNEL(padded_words) { struct S { int x; double y; }; copy<S>(a, out); ADD(out, a[T]); }
KERNEL(padded_byte) { struct S { short x; char y; }; copy<S>(a, out); ADD(out, a[T]); }
KERNEL(moved) {
  SHARED int sums[2]; if (T < 2) sums[T] = 0; SYNC;
  for (int i = 0; i < a[127] + 1; i++) {
    if (T == 3 && a[i] < 50) sums[0] += a[i];
    if (T == 99 && a[i] >= 50) sums[1] += a[i];
  }
  SYNC; if (T < 2) ADD(out, sums[T]);
}
struct alignas(4) Bytes { unsigned char x, y, z, w; };
KERNEL(widened) {
  SHARED Bytes s[128]; s[T].x = s[T].y = s[T].z = a[T]; SYNC;
  ADD(out, s[127 - T].x + s[127 - T].y - s[127 - T].z); s[T].w = 1; SYNC; out[8 + B * 128 + T] = s[T ^ 64].w;
}

KERNEL(compared_early) { SHARED int n; if (!T) n = 0; SYNC; if (T == 64) n = 9; if (n == 9) out[B * 128 + T] = 1; }
KERNEL(one_byte_early) {
  SHARED Bytes s[128]; s[T] = {}; SYNC; s[T].w = a[T]; ((Bytes *)out)[B * 128 + T] = s[127 - T];
}
KERNEL(ticket_zeroed_late) { SHARED int n; if (!T) n = 0; out[B * 128 + ADD(&n, 1) % 128] = 1; }
KERNEL(flag_too_soon) {
  SHARED int ready, n; if (!T) ready = 0; SYNC;
  if (T == 64) { SET(&ready, 1, 3); n = a[1]; }
  if (!T) { while (!GET(&ready, 3)) SLEEP; out[B] = n; }
}
KERNEL(read_in_a_loop) {
  SHARED int s[128]; s[T] = a[T]; int i = 0;
  for (; i < 127; i++) { int x = s[i]; if (x > 99) break; }
  out[B * 128 + T] = i;
}
KERNEL(read_early) { SHARED int n; if (T == 64) n = a[B]; int x = n; out[B * 128 + T] = x > 0 ? x : T; }
KERNEL(zeroed_late) { SHARED int n; if (!T) n = 0; ADD(&n, a[T]); SYNC; out[B] = n; }
KERNEL(zeroed_by_one_group) { if (!T && !B) *out = 0; SYNC; ADD(out, a[T]); }
KERNEL(two_values) { out[B * 128 + T % 3 + T / 32 * 4] = a[T]; }
KERNEL(forgotten) { SHARED Pair s[128]; s[T].x = a[T]; SYNC; ((Pair *)out)[B * 128 + T] = s[127 - T]; }
"""


@cache
def clang(source, *flags):
    command = [oracle("clang-22"), "-nogpulib", *flags, "-", "-o-"]
    done = subprocess.run(command, input=source.encode(), capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


def run_hip(source, kernel, *flags, **options):
    code = clang(source, "-xhip", "--offload-device-only", "--no-gpu-bundle-output", "-nogpuinc", "-c", *flags)  # fmt: skip
    a, out = np.arange(128, dtype=np.int32), np.zeros(2048, np.int32)
    return drylane.run(code, a, out, kernel=kernel, grid=2, block=128, **options), out


@pytest.mark.parametrize(
    ("chip", "level"),
    [("gfx942", "-O2"), ("gfx90a", "-O0"), ("gfx1100", "-O0"), ("gfx1201", "-O3")],
)
@pytest.mark.parametrize(
    "kernel",
    ["grid_barrier", "swapping", "zeroed", "padding", "one_value", "speculated", "flag", "flag_of_a_group", "tested_first", "padded_words", "padded_byte", "moved", "widened"],
)  # fmt: skip
def test_right_kernels_are_clean(kernel, chip, level):
    report, out = run_hip(HIP, kernel, f"--offload-arch={chip}", level)
    assert not report.findings, report
    assert out[0] == 2 * sum(range(128))


@pytest.mark.parametrize(
    ("kernel", "kind"),
    [("read_early", "race"), ("zeroed_late", "race"), ("zeroed_by_one_group", "race"), ("two_values", "race"), ("forgotten", "uninitialized"), ("compared_early", "race"), ("one_byte_early", "race"), ("ticket_zeroed_late", "race")],
)  # fmt: skip
def test_a_mistake_is_found(kernel, kind):
    report, _ = run_hip(HIP, kernel, "--offload-arch=gfx942", "-O2")
    assert {finding.kind for finding in report.findings} == {kind}


@pytest.mark.parametrize(("chip", "level"), [("gfx942", "-O2"), ("gfx90a", "-O0")])
@pytest.mark.parametrize("kernel", ["flag_too_soon", "read_in_a_loop"])
def test_what_only_looks_like_waiting_is_a_race(kernel, chip, level):
    report, _ = run_hip(HIP, kernel, f"--offload-arch={chip}", level)
    assert "race" in {finding.kind for finding in report.findings}


@pytest.mark.parametrize("kernel", ["moved", "widened"])
def test_a_racing_read_that_only_the_compiler_makes_gets_a_note(kernel):
    report, _ = run_hip(HIP, kernel, "--offload-arch=gfx942", "-O2")
    assert "bytes that nothing uses" in str(report.notes)


def test_a_long_wait_for_a_wave_that_fills_lds_is_no_hang():
    report, _ = run_hip(HIP, "flag", "--offload-arch=gfx942", "-O1", max_steps=50_000)
    assert not report.findings


GRID = """
DEVICE void count_in_memory() {
  int *words = ((int **)__builtin_amdgcn_implicitarg_ptr())[11];
  if (ADD(words + 8, 1) + 1 < words[10]) while (GET(words + 8, 4) < words[10]) SLEEP;
}
template <class F> DEVICE void exchange(const int *a, int *out, F wait) {
  out[8 + B * 128 + T] = a[T]; FENCE("agent"); SYNC;
  if (!T) wait();
  SYNC; FENCE("agent"); ADD(out, out[8 + (1 - B) * 128 + T]);
}
KERNEL(in_memory) { exchange(a, out, [] { count_in_memory(); }); }
KERNEL(gws) { exchange(a, out, [] { __builtin_amdgcn_ds_gws_barrier(1, 0); }); }
KERNEL(gws_alone) { exchange(a, out, [] { __builtin_amdgcn_ds_gws_barrier(0, 0); }); }
KERNEL(gws_for_ever) { exchange(a, out, [] { __builtin_amdgcn_ds_gws_barrier(2, 0); }); }
"""


@pytest.mark.parametrize("chip", ["gfx908", "gfx1030"])
def test_cooperative_kernels_have_their_barriers(chip):
    source, flags = HIP + GRID, (f"--offload-arch={chip}", "-O2")
    for kernel in ("in_memory", "gws"):
        report, out = run_hip(source, kernel, *flags)
        assert not report.findings and out[0] == 2 * sum(range(128))
    assert [each.kind for each in run_hip(source, "gws_alone", *flags)[0].findings] == ["race"]
    with pytest.raises(drylane.DrylaneError, match=r"still running(.|\n)*ds_gws_barrier"):
        run_hip(source, "gws_for_ever", *flags, max_steps=50_000)


def test_waves_that_wait_for_each_other_by_turns_are_no_hang():
    report, out = run_hip(HIP, "relay", "--offload-arch=gfx942", "-O2")
    assert not report.findings and out[0] == 2 * 8128


def test_numbers_take_the_types_that_opencl_gives():
    source = "kernel void k(global double *out, float x, long n, int3 v) { *out = x + n + v.z; }"
    code, out = (
        clang(source, "-xcl", "--target=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-c"),
        np.zeros(1),
    )
    drylane.run(code, out, 2, -30, (0, 0, 400), block=1)
    assert out[0] == 372
    with pytest.raises(drylane.DrylaneError, match=r"argument 2.*of type long, but got 1.5"):
        drylane.run(code, out, 2, 1.5, 0, block=1)


def test_the_command_reads_back_the_numbers_that_it_wrote(tmp_path):
    source = "kernel void k(global float *out, float x, int n) { *out += x + n; }"
    code, first, second = (str(tmp_path / name) for name in ("k.o", "first.npz", "second.npz"))
    Path(code).write_bytes(
        clang(source, "-xcl", "--target=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-c")
    )
    assert main(["run", code, "--block", "1", "zeros:1:f32", "0.5", "3", "-o", first]) == 0
    assert main(["run", code, "--block", "1", first, "-o", second]) == 0
    assert np.load(second)["arg0"][0] == 7


@pytest.mark.parametrize("dwarf", ["-gdwarf-4", "-gdwarf-5"])
def test_what_a_header_does_is_reported_at_its_call(dwarf):
    source = """#line 1 "/opt/rocm/include/hip/amd_detail/atomic.h"
        __attribute__((device)) inline void inner(int *p) { __atomic_fetch_add(p, 1, 0); }
        __attribute__((device)) inline void atomicInc(int *p) { inner(p); }
        #line 1 "mine.hip"
        __attribute__((device)) inline void helper(int *p) { atomicInc(p); }
        extern "C" __attribute__((global)) void k(int *a, int *out) {
          atomicInc(a + 128 + __builtin_amdgcn_workitem_id_x());
          helper(out - 1);
        }"""
    report, _ = run_hip(source, "k", "--offload-arch=gfx942", "-O2", dwarf, "-gline-tables-only")
    assert [str(each).split(":")[:2] for each in report.findings] == [["mine.hip", "3"], ["mine.hip", "1"]]  # fmt: skip


def test_forgotten_dynamic_lds_is_named():
    source = HIP + "KERNEL(k) { extern SHARED int s[]; s[T] = a[T]; SYNC; ADD(out, s[T ^ 1]); }"
    assert "--dynamic-lds" in str(run_hip(source, "k", "--offload-arch=gfx942", "-O2")[0])

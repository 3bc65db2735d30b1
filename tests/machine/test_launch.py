"""Code objects from clang: their arguments, their set-up, and how a run ends."""

import signal
import struct
import subprocess
import sys
import threading
from functools import cache

import numpy as np
import pytest

import drylane
from drylane.codegen import cache as disk
from drylane.objects.bundle import write_bundle
from drylane.simulator.machine import threads

from support import ROOT, oracle
from support.machine import assembled, kernel_text, prologue, run_assembly

CHIPS = ["gfx900", "gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1201", "gfx1250"]
HIP = """#define __global__ extern "C" __attribute__((global))
#define __device__ __attribute__((device))
#define __shared__ __attribute__((shared))
#define THREAD __builtin_amdgcn_workitem_id_x()
"""


@cache
def compiled(source, chip, *flags, language="hip"):
    if language == "hip":
        flags = ["--offload-device-only", f"--offload-arch={chip}", "-nogpuinc", "-nogpulib", "--no-gpu-bundle-output", "-c", *flags]  # fmt: skip
        source = HIP + source
    else:
        flags = ["--target=amdgcn-amd-amdhsa", f"-mcpu={chip}", "-nogpulib", *flags]
    command = [oracle("clang-22"), "-x", language, "-O2", *flags, "-", "-o", "-"]
    done = subprocess.run(command, input=source.encode(), capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


IDS = """
__device__ int table[4] = {10, 20, 30, 40};
__device__ int *chosen = &table[2];
__device__ __attribute__((noinline)) int factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1); }
__device__ __attribute__((noinline)) int twice(int n) { return 2 * n; }
struct Scale { short by; double plus; };
__global__ void k(int *out, char tag, Scale scale, float *unused) {
  extern __shared__ int shared[];
  int x = THREAD, y = __builtin_amdgcn_workitem_id_y(), z = __builtin_amdgcn_workitem_id_z();
  int thread = x + 5 * (y + 3 * z);
  int group = __builtin_amdgcn_workgroup_id_x() + 2 * (__builtin_amdgcn_workgroup_id_y() + 3 * __builtin_amdgcn_workgroup_id_z());
  int *own = out + 8 * (group * 90 + thread), local[7];
  shared[thread] = thread;
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
  for (int i = 0; i < 7; i++) local[i] = i * thread;
  int (*function)(int) = thread % 2 ? factorial : twice;
  own[0] = group;
  own[1] = shared[89 - thread];
  own[2] = __builtin_amdgcn_workgroup_size_y() + 100 * __builtin_amdgcn_grid_size_x();
  own[3] = table[thread % 4] + *chosen;
  own[4] = function(x);
  own[5] = tag * scale.by + scale.plus;
  own[6] = local[(thread + tag) % 7];
  own[7] = unused == nullptr;
}"""


@pytest.mark.parametrize(
    ("chip", "flags"),
    [
        *[(chip, ()) for chip in CHIPS],
        *[(chip, ("-O0",)) for chip in ("gfx90a", "gfx1100", "gfx1250")],
        ("gfx942", ("-mllvm", "-amdgpu-kernarg-preload-count=16")),
        ("gfx908", ("-mcode-object-version=4",)),
        ("gfx1201", ("-mwavefrontsize64",)),
    ],
)
def test_a_hip_kernel_is_set_up_as_its_descriptor_says(chip, flags):
    out, scale = np.zeros((12, 90, 8), np.int32), struct.pack("h6xd", 4, 0.5)
    launch = {"grid": (2, 3, 2), "block": (5, 3, 6), "dynamic_lds": 360}
    report = drylane.run(compiled(IDS, chip, *flags), out, 3, scale, None, **launch)
    assert not report.findings, report
    group, thread = np.indices((12, 90))
    called = np.where(thread % 2, np.array([1, 1, 2, 6, 24])[thread % 5], 2 * (thread % 5))
    want = [
        group,
        89 - thread,
        1003,
        40 + 10 * (thread % 4),
        called,
        12,
        (thread + 3) % 7 * thread,
        1,
    ]
    np.testing.assert_array_equal(out, np.stack(np.broadcast_arrays(*want), -1))


def test_an_opencl_local_pointer_takes_its_size():
    source = """kernel void k(global int *out, local int *a, local int *b) {
        int i = __builtin_amdgcn_workitem_id_x();
        a[i] = i; b[i] = 2 * i;
        __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup");
        __builtin_amdgcn_s_barrier();
        out[i] = a[99 - i] + b[i];
    }"""
    out = np.zeros(100, np.int32)
    report = drylane.run(
        compiled(source, "gfx1030", language="cl"), out, 400, 400, block=100, grid=1
    )
    assert not report.findings, report
    assert (out == 99 + np.arange(100)).all()


ROWS = "__global__ void k(float **rows, float *sums) { sums[THREAD] = rows[THREAD][0] + rows[THREAD][3]; }"


def test_addresses_in_an_array_reach_the_arrays_of_a_device_memory():
    memory, sums = drylane.DeviceMemory(), np.zeros(2, np.float32)
    rows = [np.arange(4, dtype=np.float32), np.ones(3, np.float32)]
    table = np.array([memory.add(row, f"row {n}") for n, row in enumerate(rows)], np.uint64)
    (finding,) = drylane.run(compiled(ROWS, "gfx942"), table, sums, block=2, memory=memory).findings
    assert (finding.kind, finding.buffer, finding.offset, finding.lanes) == ("out-of-bounds", "row 1", 12, (1,))  # fmt: skip
    assert sums.tolist() == [3, 1]


def test_a_finding_has_the_line_of_the_source(tmp_path):
    path = tmp_path / "rows.hip"
    path.write_text("// rows\n" + ROWS)
    code = compiled(f'#line 2 "{path}"\n{ROWS}', "gfx942", "-g")
    findings = drylane.run(code, np.zeros(1, np.uint64), np.zeros(1, np.float32), block=1).findings
    assert str(findings[0]).startswith(f"{path}:2:") and "sums[THREAD] =" in str(findings[0])
    assert findings[0].instruction.startswith(("global_load", "flat_load")) and findings[0].address


@pytest.mark.parametrize(
    ("arguments", "options", "words"),
    [
        ((None,), {}, "takes 2 arguments, but got 1"),
        (("rows", None), {}, "argument 0 of k must be an array, an address, or None"),
        ((None, None), {"chipset": "gfx1100"}, "is for gfx942"),
        ((None, None), {"wave": 32}, "waves of 64 lanes"),
        ((None, None), {"dynamic_lds": 1 << 20}, "bytes of LDS"),
        ((None, None), {"block": 2048}, "at most 1024"),
        ((None, None), {"kernel": "j"}, "no kernel @j"),
        ((None, None), {"level": "source"}, "only MLIR"),
        ((None, bytes(8)), {"memory": []}, "must be a drylane.DeviceMemory"),
    ],
)
def test_a_wrong_launch_is_refused(arguments, options, words):
    with pytest.raises(drylane.DrylaneError, match=words) as caught:
        drylane.run(compiled(ROWS, "gfx942"), *arguments, **{"block": 1} | options)
    assert caught.value.diagnostics[0].file == "<bytes>"


def test_the_chipset_picks_from_a_bundle_and_narrows_a_generic_target():
    source, out = "__global__ void k(int *out) { *out = __builtin_amdgcn_wavefrontsize(); }", np.zeros(1, np.int32)  # fmt: skip
    bundle = write_bundle({chip: compiled(source, chip) for chip in ("gfx942", "gfx11-generic")})
    for chip, wave in (("gfx942", 64), ("gfx1151", 32)):
        drylane.run(bundle, out, chipset=chip, block=1)
        assert out[0] == wave
    with pytest.raises(drylane.DrylaneError, match="choose with chipset"):
        drylane.run(bundle, out, block=1)


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("s_trap 2", "the kernel trapped"),
        ("1: s_branch 1b", "still running"),
        ("s_getpc_b64 s[8:9]\ns_setpc_b64 s[8:9]", "still running"),
        ("ds_gws_init v0 gds", "does not model ds_gws_init"),
        (".long 0xffffffff", "no instruction of gfx90a"),
        ("s_setpc_b64 s[4:5]", "left the code"),
        ("global_store_dword v1, v1, s[4:5]", "argument 0, which is read-only"),
    ],
)
@pytest.mark.parametrize("sanitize", [True, False])
def test_what_ends_a_run(body, words, sanitize):
    constant, text = np.frombuffer(bytes(256), np.uint8), prologue("gfx90a") + body
    with pytest.raises(drylane.DrylaneError, match=words) as caught:
        run_assembly(text, "gfx90a", constant, None, sanitize=sanitize, max_steps=10_000)
    assert "at address" in str(caught.value) and not constant.any()


def test_the_step_limit_names_a_loop_that_has_a_barrier():
    with pytest.raises(drylane.DrylaneError, match=r"at address \w+: s_branch"):
        run_assembly("v_nop\n1: s_barrier\ns_branch 1b", "gfx90a", block=128, max_steps=1000)


def test_what_is_not_modelled_may_be_branched_over():
    assert not run_assembly("s_branch 1f\nds_gws_init v0 gds\n1:", "gfx90a").findings


def test_ctrl_c_stops_a_run():
    run_assembly("s_branch 1f\n1:", "gfx942")
    threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        run_assembly("1: s_branch 1b", "gfx942", max_steps=10**9)


CHAIN = """__global__ void k(unsigned *data, int distance) {
  unsigned i = __builtin_amdgcn_workgroup_id_x() * 64 + THREAD, x = data[i];
  for (int turn = 0; turn < 300; turn++) x = x * x + i;
  data[i + distance] = x;
}"""


@pytest.mark.parametrize("sanitize", [True, False])
@pytest.mark.parametrize("distance", [0, 64])
def test_threads_give_what_one_thread_gives(monkeypatch, distance, sanitize):
    spread = []
    monkeypatch.setattr(threads, "_WORTHWHILE", 0)
    monkeypatch.setattr("drylane.simulator.machine.runner.BUDGET", 2000)
    monkeypatch.setattr(threads._Spread, "run", lambda self, run=threads._Spread.run: spread.append(run(self)) or spread[-1])  # fmt: skip
    results = []
    for cores in (1, 4):
        monkeypatch.setattr(threads, "cores", lambda cores=cores: cores)
        data = np.arange(64 * 401, dtype=np.uint32)
        report = drylane.run(compiled(CHAIN, "gfx942"), data, distance, grid=400, block=64, sanitize=sanitize)  # fmt: skip
        results.append((data.tolist(), str(report)))
    assert results[0] == results[1]
    assert ("race" in results[0][1]) == bool(distance and sanitize)
    assert len(spread) == 1 and (distance or len(spread[0]) > 1)


def test_a_damaged_cache_entry_is_rebuilt(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    path = tmp_path / "k.o"
    path.write_bytes(assembled(kernel_text("s_trap 2", "gfx942"), "gfx942"))
    command = [sys.executable, "-m", "drylane", "run", path, "--block", "1", "--no-sanitize"]
    for _ in range(2):
        done = subprocess.run(command, capture_output=True, text=True, cwd=ROOT)
        assert done.returncode == 1 and "trapped" in done.stderr
        (entry,) = (tmp_path / "drylane").glob("*.entry")
        assert disk.get(entry.stem)
        data = bytearray(entry.read_bytes())
        data[len(data) // 3 :: 7] = bytes(len(data[len(data) // 3 :: 7]))
        entry.write_bytes(data)

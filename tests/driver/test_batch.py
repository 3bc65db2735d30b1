"""`compile_many`: on threads, on a machine of many cores, and on a Dask cluster."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import drylane
from drylane.cli import main
from drylane.driver import processes

from support import ROOT, lacking
from support.kernels import kernel

GEMM, VADD = ROOT / "examples/gemm.mlir", ROOT / "examples/vadd.mlir"


def storing(number):
    body = f"%x = arith.constant {number} : i32\nmemref.store %x, %out[%t] : memref<64xi32>"
    return kernel("%out: memref<64xi32>", body)


@pytest.fixture
def large_machine(monkeypatch):
    monkeypatch.setattr(processes, "cores", lambda: 2)
    monkeypatch.setattr(processes, "_LEAST_CORES", 2)
    monkeypatch.setattr(processes, "_LEAST_JOBS", 1)


def assert_is_a_right_batch(tmp_path, **options):
    (tmp_path / "good.mlir").write_text(storing(2))
    sources = [storing(1), "nonsense", tmp_path / "good.mlir", tmp_path / "missing.mlir"]
    first, bad, from_file, missing = drylane.compile_many(sources, "gfx942", cache=False, **options)
    assert first.hsaco == drylane.compile(storing(1), "gfx942").hsaco
    assert from_file.hsaco == drylane.compile(storing(2), "gfx942").hsaco != first.hsaco
    assert first.kernels["k"].vgprs > 0
    assert str(bad).startswith("<string>:1:1: error:")
    assert "missing.mlir" in str(missing)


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


def test_processes_do_the_work_and_are_gone_afterwards(large_machine):
    pids = {pid for _, pid in processes.on_every_core(os.getpid, lambda _: (), 8)}
    assert pids and os.getpid() not in pids
    for pid in pids if os.name == "posix" else ():
        with pytest.raises(ProcessLookupError):
            os.kill(pid, 0)


def test_a_small_batch_stays_in_this_process():
    assert {pid for _, pid in processes.on_every_core(os.getpid, lambda _: (), 3)} == {os.getpid()}


def test_processes_compile_the_same_and_report_the_same(large_machine, tmp_path):
    assert_is_a_right_batch(tmp_path)


def test_the_command_uses_them_too(large_machine, tmp_path, capsys):
    paths = [tmp_path / "good.mlir", tmp_path / "bad.mlir"]
    for path, text in zip(paths, (storing(3), "nonsense"), strict=True):
        path.write_text(text)
    assert main(["compile", *map(str, paths), "--chipset", "gfx942", "-o", str(tmp_path)]) == 1
    assert (tmp_path / "good.hsaco").read_bytes() == drylane.compile(storing(3), "gfx942").hsaco
    assert "bad.mlir:1:1: error:" in capsys.readouterr().err


def test_another_exception_is_raised_here(large_machine):
    with pytest.raises(TypeError, match="colour"):
        drylane.compile_many([storing(1)], "gfx942", colour="red")


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_a_killed_process_loses_no_job(large_machine):
    die_there = f"(os := __import__('os')).getpid() == {os.getpid()} or os.kill(os.getpid(), {signal.SIGKILL:d})"
    assert sorted(processes.on_every_core(eval, lambda _: (die_there,), 2)) == [
        (0, True),
        (1, True),
    ]


def test_leaving_early_does_not_wait_for_the_rest(large_machine):
    results = processes.on_every_core(time.sleep, lambda number: (3600 * number,), 2)
    assert next(results) == (0, None)
    results.close()


def test_a_script_needs_no_main_guard(tmp_path):
    script = tmp_path / "tune.py"
    script.write_text(
        "import drylane, drylane.driver.processes as s\n"
        "s._LEAST_CORES = s._LEAST_JOBS = 1\n"
        "print('once')\n"
        f"print(*[c.emit for c in drylane.compile_many([{storing(1)!r}] * 2, 'gfx942', emit='llvm')])\n"
    )
    command = [sys.executable, "-X", "dev", script]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert (done.stdout, done.stderr) == ("once\nllvm llvm\n", "")


def test_a_dask_cluster_runs_a_batch(tmp_path):
    try:
        from distributed import Client, LocalCluster
    except ImportError:
        lacking("the dask extra")
    local = {"host": "127.0.0.1", "local_directory": tmp_path}
    unseen = {"dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **local, **unseen) as cluster,
        Client(cluster) as client,
    ):
        assert_is_a_right_batch(tmp_path, executor=client.get_executor())

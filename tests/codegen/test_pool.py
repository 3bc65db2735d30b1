"""The worker's life and death. Linux's /proc tells these tests which processes there are."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from drylane import DrylaneError
from drylane.codegen import pool
from drylane.objects.metadata import read_code_object
from drylane.target import Target

from support import ROOT
from support.llvm_ir import build, kernel, long_kernel
from support.processes import has_ended, status_of, wait_until, wait_until_compiling

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

MINUTES_OF_WORK = 20_000
PRELUDE = f"""
import os, sys
sys.path.append({str(ROOT / "tests")!r})
from drylane.codegen import pool
from support.llvm_ir import *
def pids():
    return [worker.pid for worker in pool._pool.workers]
"""
both_ways = pytest.mark.parametrize("fork", [False, True], ids=["spawned", "forked"])


@pytest.fixture
def start(tmp_path):
    """Run a script, which has no `__main__` guard, with an empty PATH."""
    started = []

    def start(code):
        (tmp_path / "script.py").write_text(PRELUDE + code)
        script = subprocess.Popen(
            [sys.executable, "-W", "error", "-W", "ignore::DeprecationWarning", "script.py"],
            cwd=tmp_path,
            env={**os.environ, "PATH": "", "PYTHONUNBUFFERED": "1"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )
        started.append(script)
        return script

    yield start
    for script in started:
        with script:
            script.kill()


@pytest.fixture
def worker():
    pool._pool.end_all()
    build()
    (only,) = pool._pool.workers
    return only.pid


def test_one_worker_serves_call_after_call(worker):
    build()
    assert [each.pid for each in pool._pool.workers] == [worker]


def test_a_worker_is_replaced_before_it_leaks_much(worker, monkeypatch):
    monkeypatch.setattr(pool, "_JOBS_PER_WORKER", 2)
    assert build() == build()
    assert status_of(worker) is None


@pytest.mark.parametrize(
    ("number", "message"),
    [(signal.SIGKILL, r"was killed \(SIGKILL\)"), (signal.SIGSEGV, r"crashed \(SIGSEGV\)")],
)
def test_a_worker_killed_in_mid_compile(worker, number, message):
    with ThreadPoolExecutor() as threads:
        compiling = threads.submit(build, long_kernel(MINUTES_OF_WORK))
        wait_until_compiling(worker)
        os.kill(worker, number)
        with pytest.raises(DrylaneError, match=message):
            compiling.result()
    assert status_of(worker) is None
    assert build()


def test_a_worker_killed_while_idle_fails_no_call(worker):
    os.kill(worker, signal.SIGKILL)
    assert build()


def test_threads_share_at_most_one_worker_a_core():
    def name_in(i):
        if i % 8 == 3:
            with pytest.raises(DrylaneError, match="Cannot select"):
                build(kernel("call void @llvm.amdgcn.s.ttracedata.imm(i16 1)"))
        return read_code_object(build(kernel(name=f"k{i}"))).kernels[0].name

    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(name_in, range(32))) == [f"k{i}" for i in range(32)]
    assert len(pool._pool.workers) <= pool.cores()


@pytest.mark.skipif(pool.cores() < 2, reason="needs two cores")
def test_a_long_job_does_not_hold_up_another_thread(worker):
    with ThreadPoolExecutor() as threads:
        compiling = threads.submit(build, long_kernel(MINUTES_OF_WORK))
        wait_until_compiling(worker)
        assert build()
        assert not compiling.done()
        os.kill(worker, signal.SIGKILL)


def test_warming_up_changes_no_byte():
    expected = build()
    pool._pool.end_all()
    pool.warm_up(Target.parse("gfx942"), count=1000)
    assert len(pool._pool.workers) == pool.cores()
    assert build() == expected


def test_a_python_that_cannot_start(monkeypatch, tmp_path):
    pool._pool.end_all()
    monkeypatch.setattr(sys, "executable", str(tmp_path / "missing"))
    pool.warm_up()
    with pytest.raises(DrylaneError, match="cannot start the LLVM worker process"):
        build()


def test_a_library_that_cannot_load(monkeypatch, tmp_path):
    pool._pool.end_all()
    monkeypatch.setattr("drylane.codegen.process.llvm_library", lambda: str(tmp_path / "no.so"))
    pool.warm_up()
    with pytest.raises(DrylaneError, match="cannot load llvmlite's library"):
        build(long_kernel(2000))  # more than a pipe holds


@both_ways
def test_a_normal_exit_leaves_no_process(start, fork):
    script = start(f"""
pool.warm_up(Target.parse("gfx942"), count=2, fork={fork})
assert all((worker._child is None) == {fork} for worker in pool._pool.workers)
print(build().hex(), *pids())
""")
    output, *pids = script.communicate()[0].split()
    assert output == build().hex()
    assert [status_of(pid) for pid in pids] == [None] * min(2, pool.cores())


@both_ways
def test_ctrl_c_ends_the_job_and_the_next_call_works(start, fork):
    script = start(f"""
import signal
signal.signal(signal.SIGINT, signal.default_int_handler)
pool.warm_up(fork={fork})
build()
print(*pids())
try:
    build(long_kernel({MINUTES_OF_WORK}))
except KeyboardInterrupt:
    print("interrupted", pids(), len(build()))
""")
    pid = int(script.stdout.readline())
    wait_until_compiling(pid)
    os.killpg(script.pid, signal.SIGINT)  # as a terminal does
    assert script.communicate()[0] == f"interrupted [] {len(build())}\n"
    assert status_of(pid) is None


@both_ways
def test_a_killed_parent_takes_its_busy_worker_along(start, fork):
    # The parent's own child lives on, and must not keep the worker's pipe open.
    script = start(f"""
pool.warm_up(fork={fork})
build()
if not os.fork():
    sys.stdin.read()
    os._exit(0)
print(*pids())
build(long_kernel({MINUTES_OF_WORK}))
""")
    pid = int(script.stdout.readline())
    wait_until_compiling(pid)
    script.kill()
    wait_until(lambda: has_ended(pid))


def test_an_exit_does_not_wait_for_daemon_threads(start):
    script = start(f"""
import threading
def work():
    try:
        build(long_kernel({MINUTES_OF_WORK}))
    except Exception:
        pass
build()
threading.Thread(target=work, daemon=True).start()
print(*pids())
input()
""")
    pid = int(script.stdout.readline())
    wait_until_compiling(pid)
    assert script.communicate("\n")[0] == ""
    assert status_of(pid) is None


def test_forks_while_other_threads_compile(start):
    script = start("""
import threading
expected, stop = build(), False
def keep_busy():
    while not stop:
        assert build() == expected
threads = [threading.Thread(target=keep_busy) for _ in range(pool.cores() + 1)]
for thread in threads:
    thread.start()
for _ in range(3):
    if not (pid := os.fork()):
        sys.exit(pids() != [] or build() != expected)
    print(os.waitpid(pid, 0)[1])
stop = True
""")
    assert script.communicate(timeout=120)[0] == "0\n0\n0\n"


def test_a_daemon_process(start):
    script = start("""
import multiprocessing
def work(_):
    return multiprocessing.current_process().daemon, len(build()), pids()[0]
with multiprocessing.get_context("fork").Pool(1) as processes:
    print(*processes.apply(work, [0]))
""")
    daemon, size, pid = script.communicate()[0].split()
    assert (daemon, int(size)) == ("True", len(build()))
    wait_until(lambda: has_ended(pid))


@both_ways
def test_closed_standard_streams(start, fork):
    script = start(f"""
out = os.dup(1)
os.closerange(0, 3)
pool.warm_up(fork={fork})
os.write(out, build().hex().encode())
""")
    assert script.communicate()[0] == build().hex()

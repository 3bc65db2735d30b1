"""The command when the world fails it, and the library in any kind of process."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from support import run_drylane
from support.processes import has_ended, wait_until, wait_until_compiling
from support.samples import KERNEL, WHOLE_FILES
from workloads.extremes import ACCEPTED, wide_kernel

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

COMPILE = [sys.executable, "-m", "drylane", "compile", "k.mlir", "--chipset=gfx942", "--no-cache"]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """With an input and an earlier output, which no failure may touch or add to."""
    monkeypatch.chdir(tmp_path)
    Path("k.mlir").write_text(KERNEL)
    Path("k.hsaco").write_text("earlier")
    yield tmp_path
    assert sorted(os.listdir()) == ["k.hsaco", "k.mlir"]
    assert Path("k.hsaco").read_text() == "earlier"


@pytest.mark.parametrize(
    ("victim", "number", "status", "words"),
    [
        ("command", signal.SIGINT, 130, "drylane: interrupted\n"),
        ("command", signal.SIGTERM, -signal.SIGTERM, ""),
        ("worker", signal.SIGKILL, 1, "k.mlir:2:1: error: the LLVM worker process was killed"),
    ],
)
def test_a_signal_in_mid_compile(victim, number, status, words, folder):
    Path("k.mlir").write_text(wide_kernel("4096"))
    with subprocess.Popen(
        COMPILE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as command:
        try:
            children = Path(f"/proc/{command.pid}/task/{command.pid}/children")
            wait_until(children.read_text)
            worker = int(children.read_text())
            for _ in range(3):  # past loading LLVM
                wait_until_compiling(worker)
            os.kill(worker if victim == "worker" else command.pid, number)
            said = command.communicate(timeout=60)[1]
        finally:
            command.kill()
    assert (command.returncode, said[: len(words)]) == (status, words)
    assert "Traceback" not in said
    wait_until(lambda: has_ended(worker))


def test_ctrl_c_after_the_work_is_done_does_not_disturb_the_exit(folder):
    script = (
        "import atexit, os, signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "atexit.register(lambda: os.kill(os.getpid(), signal.SIGINT) or sum(range(9)))\n"
        "from drylane.cli import run_and_exit; run_and_exit()"
    )
    done = subprocess.run([sys.executable, "-c", script, "chips"], capture_output=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, b"")


def test_a_disk_that_fills_up(folder):
    def limit():
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    env = {**os.environ, "PYTHONDONTWRITEBYTECODE": "1"}
    done = run_drylane("compile", "k.mlir", preexec_fn=limit, env=env)
    assert done.returncode == 1
    assert done.stderr == "k.hsaco:1:1: error: cannot write the file: File too large\n"


@pytest.mark.parametrize(
    "arguments", ["compile k.mlir --emit=llvm", "opt k.mlir", "check k.mlir --chipset=gfx942"]
)
def test_an_output_that_is_full_or_closed(arguments, folder):
    reader, closed = os.pipe()
    os.close(reader)
    for output, words in (
        (os.open("/dev/full", os.O_WRONLY), "No space left"),
        (closed, "pipe was closed"),
    ):
        command = [*COMPILE[:3], *arguments.split()]
        done = subprocess.run(command, stdout=output, stderr=subprocess.PIPE, text=True, timeout=60)
        os.close(output)
        [line] = done.stderr.splitlines()
        assert (done.returncode, words in line) == (1, True)


SCRIPT = """
import hashlib, os, sys
from concurrent.futures import ThreadPoolExecutor
import drylane

def digest(text):
    outputs = [drylane.compile(text, "gfx942", emit=emit, cache=False).output for emit in ("mlir", "llvm", "hsaco")]
    return hashlib.sha256(b"".join(outputs) + repr(drylane.check(text, "gfx803,gfx1100")).encode()).hexdigest()

texts = sys.stdin.read().split("\\0")
sys.setswitchinterval(1e-5)
with ThreadPoolExecutor(len(texts)) as threads:  # the first calls, so the imports race too
    print(*threads.map(digest, texts), flush=True)
if not os.fork():
    print(*map(digest, texts), flush=True)
    os._exit(0)
os.wait()
"""


def test_the_same_bytes_from_threads_after_a_fork_and_with_any_hash_seed(tmp_path):
    """The script has no `__main__` guard."""
    (tmp_path / "script.py").write_text(SCRIPT)
    texts = [
        *WHOLE_FILES,
        ACCEPTED["many modules with one kernel name"](20),
        wide_kernel("2x2", "%w = math.tanh %v : TYPE"),
    ]
    printed = []
    for seed in "12":
        done = subprocess.run(
            [sys.executable, tmp_path / "script.py"],
            input="\0".join(texts),
            env={**os.environ, "PYTHONHASHSEED": seed},
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert done.returncode == 0, done.stderr
        printed += done.stdout.splitlines()
    assert len(printed) == 4 and len(set(printed)) == 1
    assert len(set(printed[0].split())) == len(texts)

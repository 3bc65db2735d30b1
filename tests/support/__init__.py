"""What tests share: the oracles, the corpus, and the command."""

import os
import shutil
import subprocess
import sys
import zlib
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
CORPUS = Path(os.environ.get("DRYLANE_CORPUS", ROOT.parent / "shared" / "corpus"))


def lacking(what):
    """Skip for want of `what`, except in CI, which must have it."""
    if os.environ.get("CI") == "true":
        pytest.fail(f"CI needs {what}")
    pytest.skip(f"needs {what}")


def oracle(program):
    """The path of one of LLVM's programs, such as `mlir-opt-22`."""
    return shutil.which(program) or lacking(program)


def assert_generator_agrees(table):
    oracle("llvm-config-22")
    command = [sys.executable, ROOT / "tools" / f"generate_{table}.py", "--check"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def run_oracle(program, *arguments, input=None, check=True, text=True):
    command = [oracle(program), *map(str, arguments)]
    done = subprocess.run(command, input=input, capture_output=True, text=text, timeout=600)
    assert not check or done.returncode == 0, done.stderr
    return done


def corpus_path(relative):
    path = CORPUS / relative
    if not path.exists():
        lacking(f"{relative} of the corpus; set DRYLANE_CORPUS")
    return path


def corpus_files(*patterns, without=None):
    """Parameters for each matching corpus file, and for each pattern that matches none."""
    paths = sorted({path for pattern in patterns for path in CORPUS.glob(pattern)})
    found = [
        pytest.param(path, id=str(path.relative_to(CORPUS)))
        for path in paths
        if not (without and path.match(without))
    ]
    return found + [absent(pattern) for pattern in patterns if not any(CORPUS.glob(pattern))]


def absent(relative):
    """A parameter in place of those from a part of the corpus that is not there."""
    return pytest.param(
        None, marks=pytest.mark.lacking(f"{relative} of the corpus; set DRYLANE_CORPUS")
    )


def share(items, parts, key=""):
    """One in `parts` of the items. `key` decides which, so that the rows of a sweep share them.

    With DRYLANE_WHOLE_SWEEPS set, it is all of them.
    """
    if os.environ.get("DRYLANE_WHOLE_SWEEPS"):
        return list(items)
    return list(items)[zlib.crc32(key.encode()) % parts :: parts] or list(items)


def run_drylane(*arguments, input=None, text=True, **options):
    """Run the command in a process of its own."""
    command = [sys.executable, "-m", "drylane", *map(str, arguments)]
    return subprocess.run(
        command, input=input, capture_output=True, text=text, timeout=600, **options
    )

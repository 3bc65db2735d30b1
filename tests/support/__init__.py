"""What tests share: the oracles, the corpus, and the command."""

import os
import shutil
import subprocess
import sys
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


def run_oracle(program, *arguments, input=None, check=True, text=True):
    command = [oracle(program), *map(str, arguments)]
    done = subprocess.run(command, input=input, capture_output=True, text=text, timeout=600)
    assert not check or done.returncode == 0, done.stderr
    return done


def corpus_path(relative):
    path = CORPUS / relative
    if not path.exists():
        pytest.skip(f"needs {relative} of the corpus; set DRYLANE_CORPUS")
    return path


def corpus_files(*patterns, without=None):
    """Parameters for each matching corpus file, or one skipped parameter without the corpus."""
    paths = sorted({path for pattern in patterns for path in CORPUS.glob(pattern)})
    found = [
        pytest.param(path, id=str(path.relative_to(CORPUS)))
        for path in paths
        if not (without and path.match(without))
    ]
    skip = pytest.mark.skip(reason="needs the corpus; set DRYLANE_CORPUS")
    return found or [pytest.param(None, marks=skip)]


def run_drylane(*arguments, input=None, text=True, **options):
    """Run the command in a process of its own."""
    command = [sys.executable, "-m", "drylane", *map(str, arguments)]
    return subprocess.run(
        command, input=input, capture_output=True, text=text, timeout=600, **options
    )

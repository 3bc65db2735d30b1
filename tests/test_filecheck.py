"""Runs the RUN lines of tests/filecheck and of the corpus's reference files."""

import os
import re
import shlex
import subprocess
import sys

import pytest

from support import ROOT, corpus_files, lacking, oracle

OWN = [pytest.param(path, id=path.name) for path in sorted((ROOT / "tests/filecheck").iterdir())]


@pytest.mark.parametrize("path", [*OWN, *corpus_files("reference/*.mlir")])
def test_run_lines(path):
    lines = re.findall(r"RUN: (.*)", path.read_text())
    assert lines
    if os.name == "nt":
        lacking("bash")
    python = shlex.quote(sys.executable)
    # The corpus is held to LLVM's own FileCheck; our files need only the one from PyPI.
    checker = f"{python} -m filecheck" if path.is_relative_to(ROOT) else oracle("FileCheck-22")
    for line in lines:
        if "mlir-opt-22" in line:
            oracle("mlir-opt-22")
        command = line.replace("%s", shlex.quote(str(path))).replace("FileCheck", checker)
        command = re.sub(
            r"(^|\| )drylane ", lambda found: f"{found[1]}{python} -m drylane ", command
        )
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", command], capture_output=True, text=True
        )
        assert done.returncode == 0, f"{line}\n{done.stderr}"

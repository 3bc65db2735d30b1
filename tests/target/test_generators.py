import subprocess
import sys

import pytest

from support import ROOT, oracle


@pytest.mark.exhaustive
@pytest.mark.parametrize("table", ["chips", "builtins", "macros"])
def test_the_generators_reproduce_the_tables(table):
    """That of the intrinsics takes minutes, so CI runs it as a step of its own."""
    oracle("llvm-config-22")
    command = [sys.executable, ROOT / "tools" / f"generate_{table}.py", "--check"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr

"""The command's short cut to its modules follows the source, as Python's own imports do."""

import compileall
import os
import shutil
import subprocess
import sys
from pathlib import Path

import drylane

SCRIPT = """
from drylane.cli import finder
finder.install()
import drylane.probe as probe
print(probe.VALUE, type(probe.__loader__).__name__)
"""


def test_bytecode_is_used_only_while_it_is_fresh(tmp_path):
    package = tmp_path / "drylane"
    (package / "probe").mkdir(parents=True)
    (package / "cli").mkdir()
    for name in ("__init__.py", "cli/__init__.py", "cli/finder.py"):
        shutil.copy(Path(drylane.__file__).parent / name, package / name)
    source = package / "probe" / "__init__.py"

    def value_after_writing(value, time):
        source.write_text(f"VALUE = {value}")
        os.utime(source, (time, time))
        command = [sys.executable, "-B", "-E", "-S", "-c", SCRIPT]
        found, loader = subprocess.check_output(command, cwd=tmp_path, text=True).split()
        assert loader == "_Loader"
        return int(found)

    assert value_after_writing(1, time=1000) == 1  # there is no bytecode yet
    compileall.compile_file(source, quiet=1)
    assert value_after_writing(2, time=1000) == 1  # the same time and size: the bytecode is read
    assert value_after_writing(3, time=1001) == 3
    assert value_after_writing(44, time=1000) == 44

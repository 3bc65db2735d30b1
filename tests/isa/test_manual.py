"""The examples in docs/assembler.md."""

import doctest
import re
import shlex

import pytest

from support import ROOT, run_drylane

PAGE = ROOT / "docs" / "assembler.md"
COMMANDS = re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ |```).*\n)*)", PAGE.read_text("utf-8"))


@pytest.mark.parametrize(("command", "expected"), COMMANDS, ids=range(len(COMMANDS)))
def test_command(command, expected):
    echo, _, arguments = command.rpartition("drylane ")
    done = run_drylane(*shlex.split(arguments), input=" ".join(shlex.split(echo)[1:-1]) + "\n")
    printed = done.stdout + done.stderr
    assert doctest.OutputChecker().check_output(expected, printed, doctest.ELLIPSIS), printed


def test_python():
    failed, attempted = doctest.testfile(str(PAGE), module_relative=False, encoding="utf-8")
    assert (failed, attempted) == (0, 6)

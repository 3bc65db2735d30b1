"""The examples of docs/simulator.md."""

import re
import shlex
from pathlib import Path

import pytest

from drylane.cli import main
from drylane.running import MAX_STEPS

from support import ROOT

PAGE = (ROOT / "docs" / "simulator.md").read_text("utf-8")
BLOCKS = dict(re.findall(r"(?ms)^```(\w+)\n(.*?)^```", PAGE))


@pytest.fixture(autouse=True)
def _beside_the_kernel(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("reverse.mlir").write_text(BLOCKS["mlir"])


def test_the_commands_print_what_the_page_shows(capsys):
    sessions = re.findall(r"(?m)^\$ drylane (.*)\n((?:(?!\$ ).*\n)*)", BLOCKS["console"])
    assert len(sessions) == 2
    for command, shown in sessions:
        main(shlex.split(command))
        assert capsys.readouterr().err == shown


def test_the_pytest_example_fails_on_one_chip_until_the_barrier_is_there():
    names = {}
    exec(BLOCKS["python"], names)
    test = names["test_reverse"]
    cases = test.pytestmark[0].args[1]
    for chipset, wave in cases:
        if chipset == "gfx1100":
            with pytest.raises(AssertionError, match="race"):
                test(chipset, wave)
        else:
            test(chipset, wave)
    lines = BLOCKS["mlir"].splitlines()
    Path("reverse.mlir").write_text("\n".join([*lines[:8], "gpu.barrier", *lines[8:]]))
    for case in cases:
        test(*case)


def test_the_step_limit_is_the_one_stated():
    assert f"| {MAX_STEPS:,} |" in PAGE

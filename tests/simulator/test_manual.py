"""What docs/simulator.md says of its examples. test_docs.py runs them."""

import shutil
from pathlib import Path

import pytest

from drylane.driver.running import MAX_STEPS

from support import ROOT
from support.manual import run_page

PAGE = "docs/simulator.md"


def test_the_pytest_example_fails_on_one_chip_until_the_barrier_is_there(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    test = run_page(PAGE)["test_reverse"]
    cases = test.pytestmark[0].args[1]
    for chipset, wave in cases:
        if chipset == "gfx1100":
            with pytest.raises(AssertionError, match="race"):
                test(chipset, wave)
        else:
            test(chipset, wave)
    lines = Path("reverse.mlir").read_text().splitlines()
    Path("reverse.mlir").write_text("\n".join([*lines[:8], "gpu.barrier", *lines[8:]]))
    for case in cases:
        test(*case)


def test_the_step_limit_is_the_one_stated():
    assert f"| {MAX_STEPS:,} |" in (ROOT / PAGE).read_text("utf-8")

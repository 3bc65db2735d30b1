"""pytest, `drylane exec`, and code objects from Triton's cache."""

import json
import re
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
import torch
import triton
import triton.language as tl

import drylane
from drylane.cli import main

from support import ROOT, corpus_path
from support.manual import run_page

FAULTY = """
import pytest, torch, triton, triton.language as tl

CHIP = torch.cuda.get_device_properties(0).gcnArchName

@triton.jit
def last(out):
    tl.store(out, tl.program_id(0))

def race():
    last[(2,)](torch.zeros(1, device="cuda"))
"""
TESTS = """
@pytest.mark.skipif(CHIP != "gfx942", reason="not CDNA")
def test_imported_for_each_chip():
    assert triton.runtime.driver.active.get_current_target().arch == "gfx942"

def test_raised():
    race()

def test_caught():
    try:
        race()
    except Exception:
        pytest.skip("no luck")

@pytest.mark.drylane_allow("race")
def test_allowed(drylane_session):
    race()
    assert [finding.kind for finding in drylane_session.findings] == ["race"]

@pytest.mark.parametrize("kind", [pytest.param("a", marks=pytest.mark.drylane_allow("hazard"))])
def test_another_is_allowed(kind):
    race()

@pytest.mark.drylane_allow("rase")
def test_misspelt():
    pass
"""


def run_pytest(folder, *arguments):
    """The outcome of each test, and all that was printed."""
    command = [sys.executable, "-m", "pytest", "--junitxml=out.xml", "--rootdir=.", *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    cases = ElementTree.parse(folder / "out.xml").iter("testcase")
    outcomes = {case.get("name"): case[0].tag if len(case) else "passed" for case in cases}
    assert done.returncode == ("failure" in outcomes.values()), done.stdout + done.stderr
    return outcomes, done.stdout


def test_the_example_runs_in_the_checkout():
    """There it has the project's own settings of pytest."""
    command = [sys.executable, "-m", "pytest", "examples/test_softmax.py", "--drylane", "gfx942"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0 and "2 passed" in done.stdout, done.stdout


def test_each_test_runs_on_each_chip(tmp_path):
    (tmp_path / "test_it.py").write_text(FAULTY + TESTS)
    outcomes, printed = run_pytest(tmp_path, "--drylane", "gfx942,gfx1201", "--strict-markers")
    assert outcomes == {
        "test_imported_for_each_chip[gfx942]": "passed",
        "test_imported_for_each_chip[gfx1201]": "skipped",
        **{
            name.format(chip): outcome
            for chip in ("gfx942", "gfx1201")
            for name, outcome in {
                "test_raised[{}]": "failure",
                "test_caught[{}]": "failure",
                "test_allowed[{}]": "passed",
                "test_another_is_allowed[a-{}]": "failure",
                "test_misspelt[{}]": "error",
            }.items()
        },
    }
    assert re.search(r"(?m)^\S*test_it.py:8:5: race: this write of out at element 0", printed)
    assert "test_it.py:11\n" in printed and "6 failed, 3 passed, 1 skipped" in printed
    assert "no kind of finding called 'rase'" in printed and "2 errors" in printed


def test_the_corpus(tmp_path):
    for path in corpus_path("triton").glob("*.py"):
        shutil.copy(path, tmp_path)
    outcomes, printed = run_pytest(tmp_path, "--drylane", "gfx950")
    lines = (tmp_path / "test_faulty.py").read_text().splitlines()
    marked = [(n, line.partition("# here: ")[2]) for n, line in enumerate(lines, 1) if "# here" in line]  # fmt: skip
    assert list(outcomes.values()) == ["failure"] * len(marked) + ["passed"] * 9
    for number, kind in marked:
        assert re.search(rf"test_faulty.py:{number}:\d+: {kind}: ", printed)


@pytest.mark.parametrize(
    ("script", "flags", "status", "shown"),
    [
        ("race()", [], 1, "s.py:8:5: race: "),
        ("try: race()\nexcept Exception: pass", [], 1, "s.py:8:5: race: "),
        ("race(); print(CHIP, sys.argv[1:], __name__)", ["--no-sanitize"], 0, "gfx942 ['-h', '2'] __main__"),
        ("race(); sys.exit(3)", ["--allow", "race"], 3, "race: "),
        ("1 / 0", [], 1, 's.py", line 13, in <module>'),
    ],
)  # fmt: skip
def test_exec(tmp_path, capsys, script, flags, status, shown):
    (tmp_path / "s.py").write_text(f"{FAULTY}import sys\n{script}")
    assert (
        main(["exec", "--chipset", "gfx942", *flags, str(tmp_path / "s.py"), "-h", "2"]) == status
    )
    assert shown in "".join(capsys.readouterr())


@triton.jit
def scaled_sum(x, out, scale, N: tl.constexpr):
    tl.store(out, tl.sum(tl.load(x + tl.arange(0, N))) * scale)


@pytest.fixture
def cached(session, tmp_path):
    kernel = scaled_sum.warmup(torch.ones(1), torch.ones(1), 2.0, 512, grid=(1,), num_warps=8)
    for path in kernel.metadata_group.values():
        shutil.copy(path, tmp_path)
    return tmp_path / "scaled_sum.hsaco", kernel.metadata.shared


@pytest.mark.parametrize("suffix", [".hsaco", ".amdgcn", ".llir"])
def test_a_kernel_from_the_cache_runs(cached, capsys, suffix):
    path = cached[0].with_suffix(suffix)
    out = np.zeros(1, np.float32)
    assert not drylane.run(path, np.ones(512, np.float32), out, 3, grid=1).findings
    assert out[0] == 1536
    assert main(["run", str(path), "random:500", "zeros:1", "2", "--grid", "1"]) == 1
    assert "byte 2000 of argument 0 (x)" in capsys.readouterr().err


def test_inspect_knows_its_launch(cached, capsys):
    path, lds = cached
    assert main(["inspect", str(path), "--json"]) == 0
    [kernel] = json.loads(capsys.readouterr().out)["code_objects"][0]["kernels"]
    assert (kernel["required_workgroup_size"], kernel["dynamic_lds"]) == ([512, 1, 1], lds) and lds
    assert [argument["name"] for argument in kernel["arguments"]][:3] == ["x", "out", "scale"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[:-9], "not valid JSON"),
        (lambda text: text.replace('"shared": ', '"shared": -'), "shared must be a count"),
        (lambda text: text.replace('"scaled_sum"', '"other"'), "is for the kernel other"),
    ],
)
def test_a_damaged_record_is_refused(cached, change, message):
    record = cached[0].with_suffix(".json")
    record.write_text(change(record.read_text()))
    with pytest.raises(drylane.DrylaneError, match=message):
        drylane.run(cached[0], None, None, 0)


def test_the_manual(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend("examples")
    run_page("docs/triton.md")

"""The built wheel, in a new environment with nothing on the PATH."""

import json
import subprocess
import sys

import pytest

import drylane

from support import ROOT

GEMM, FILL = ROOT / "examples/gemm.mlir", ROOT / "examples/fill.s"

PROGRAM = f"""import pathlib, sys, numpy as np, drylane
assert pathlib.Path(drylane.__file__).is_relative_to(sys.prefix)
a, c = np.arange(300, dtype=np.float32), np.zeros(300, np.float32)
report = drylane.run(pathlib.Path({str(ROOT / "examples/vadd.mlir")!r}), a, a, c, chipset="gfx942", grid=2)
assert not report.findings and not report.notes and (c == 2 * a).all()
out = np.zeros(256, np.int32)
report = drylane.run(pathlib.Path("fill.hsaco"), out, 7, grid=1, block=64)
assert not report.findings and (out == 7).all()"""


@pytest.mark.exhaustive
def test_an_installed_wheel_compiles_assembles_runs_and_profiles(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "env"], check=True)
    scripts = tmp_path / "env" / ("Scripts" if sys.platform == "win32" else "bin")
    subprocess.run([scripts / "pip", "wheel", "-q", "--no-deps", "-w", tmp_path, ROOT], check=True)
    subprocess.run([scripts / "pip", "install", "-q", *tmp_path.glob("*.whl")], check=True)
    for shipped in ("drylane/py.typed", "drylane-*/licenses/LICENSE", "drylane-*/licenses/NOTICE"):
        assert list((tmp_path / "env").rglob(shipped)), shipped

    def run(program, *arguments):
        alone = {"PATH": "", "XDG_CACHE_HOME": str(tmp_path / "cache")}
        return subprocess.check_output([scripts / program, *arguments], cwd=tmp_path, env=alone)

    for source in (GEMM, FILL):
        run("drylane", "compile", source, "--chipset", "gfx942")
        made = (tmp_path / f"{source.stem}.hsaco").read_bytes()
        assert made == drylane.compile(source, "gfx942").hsaco

    run("python", "-c", PROGRAM)

    launch = "--chipset", "gfx942", "--grid", "4,4", "random", "random", "zeros"
    profile = json.loads(run("drylane", "profile", GEMM, *launch, "--json", "--html", "gemm.html"))
    assert profile["totals"]["flops"] == 2 * 128 * 128 * 256
    assert "v_mfma_f32_16x16x16_f16" in (tmp_path / "gemm.html").read_text("utf-8")

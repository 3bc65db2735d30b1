import subprocess
import sys

import pytest

import drylane

from support import ROOT


@pytest.mark.exhaustive
def test_an_installed_wheel_compiles_and_runs_with_an_empty_path(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "env"], check=True)
    scripts = tmp_path / "env" / ("Scripts" if sys.platform == "win32" else "bin")
    subprocess.run([scripts / "pip", "wheel", "-q", "--no-deps", "-w", tmp_path, ROOT], check=True)
    subprocess.run([scripts / "pip", "install", "-q", *tmp_path.glob("*.whl")], check=True)
    assert list((tmp_path / "env").rglob("drylane/py.typed"))

    example = ROOT / "examples/gemm.mlir"
    command = [scripts / "drylane", "compile", example, "--chipset", "gfx942", "--no-cache"]
    subprocess.run(command, check=True, cwd=tmp_path, env={"PATH": ""})
    assert (tmp_path / "gemm.hsaco").read_bytes() == drylane.compile(example, "gfx942").hsaco

    program = f"""import pathlib, numpy as np, drylane
assert pathlib.Path(drylane.__file__).is_relative_to({str(tmp_path)!r})
a, c = np.arange(300, dtype=np.float32), np.zeros(300, np.float32)
report = drylane.run(pathlib.Path({str(ROOT / "examples/vadd.mlir")!r}), a, a, c, chipset="gfx942", grid=2)
assert not report.findings and (c == 2 * a).all()"""
    subprocess.run([scripts / "python", "-c", program], check=True, cwd=tmp_path, env={"PATH": ""})

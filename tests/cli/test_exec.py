"""What holds without Triton. The rest is in tests/with_triton."""

import subprocess
import sys

from drylane.cli import main


def test_the_plug_in_imports_nothing_heavy():
    program = "import sys, drylane.triton.plugin; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "drylane.triton.plugin" in loaded
    assert not {"torch", "triton", "numpy", "llvmlite", "drylane.target"} & {*loaded}


def test_it_says_what_to_install(tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "torch", None)
    (tmp_path / "script.py").touch()
    assert main(["exec", "--chipset", "gfx942", str(tmp_path / "script.py")]) == 1
    assert (
        'needs torch\nnote: install it with: pip install "drylane[triton]"'
        in capsys.readouterr().err
    )


def test_a_missing_script(capsys):
    assert main(["exec", "--chipset", "gfx942", "absent.py"]) == 1
    assert capsys.readouterr().err.startswith("absent.py:1:1: error: cannot read the file")

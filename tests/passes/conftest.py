import pytest

from drylane.cli import main


@pytest.fixture
def opt(tmp_path, capsys):
    """What `drylane opt` prints for a text."""

    def run(text, *flags):
        path = tmp_path / "input.mlir"
        path.write_text(text)
        assert main(["opt", str(path), *flags]) == 0, capsys.readouterr().err
        return capsys.readouterr().out

    return run

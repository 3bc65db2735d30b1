import os

import pytest
from hypothesis import HealthCheck, settings

from drylane.cli import main

pytest.register_assert_rewrite("support")

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def _own_cache_folder(tmp_path_factory):
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture
def opt(tmp_path, capsys):
    """What `drylane opt` prints for a text."""

    def run(text, *flags):
        path = tmp_path / "input.mlir"
        path.write_text(text)
        assert main(["opt", str(path), *flags]) == 0, capsys.readouterr().err
        return capsys.readouterr().out

    return run

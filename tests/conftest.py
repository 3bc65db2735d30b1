import gc
import os

import pytest
from hypothesis import HealthCheck, settings

from drylane.cli import main

from generating.verified import SWEEPS, is_verified

pytest.register_assert_rewrite("support")
collect_ignore = ["with_triton"]  # unless it is named

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


def pytest_configure(config):
    config.addinivalue_line("markers", "lacking(what): skips for want of it, but fails in CI")


def pytest_collection_finish():
    """The collector's passes over the tests and the tables would take a fifth of the time."""
    gc.freeze()
    gc.set_threshold(20_000, 20, 20)


def pytest_runtest_setup(item):
    from support import lacking  # only now, so that its asserts are rewritten

    for mark in item.iter_markers("lacking"):
        lacking(*mark.args)
    if item.get_closest_marker("exhaustive") and not os.environ.get("DRYLANE_WHOLE_SWEEPS"):
        for name, sweep in SWEEPS.items():
            if item.nodeid.startswith(sweep.tests) and is_verified(name):
                pytest.skip(f"the sweep '{name}' has passed with these inputs")


@pytest.fixture(autouse=True, scope="session")
def _own_cache_folder(tmp_path_factory):
    """The workers of one run share it, so that each of the simulator's handlers is compiled once."""
    base = tmp_path_factory.getbasetemp()
    os.environ["XDG_CACHE_HOME"] = str(
        (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "cache"
    )


@pytest.fixture
def opt(tmp_path, capsys):
    """What `drylane opt` prints for a text."""

    def run(text, *flags):
        path = tmp_path / "input.mlir"
        path.write_text(text)
        assert main(["opt", str(path), *flags]) == 0, capsys.readouterr().err
        return capsys.readouterr().out

    return run


@pytest.fixture(autouse=True)
def _no_progress_lines(monkeypatch):
    """Whether a run is slow enough for them depends on the machine."""
    monkeypatch.setattr("drylane.cli.progress._QUIET_SECONDS", 3600)

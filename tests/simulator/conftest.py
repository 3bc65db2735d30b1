import pytest

from drylane.simulator.source import launch


@pytest.fixture(params=["together", "one by one"])
def batches(request, monkeypatch):
    """Runs a test with all workgroups in one batch, and with each in its own."""
    if request.param == "one by one":
        monkeypatch.setattr(launch, "_LANES", 1)

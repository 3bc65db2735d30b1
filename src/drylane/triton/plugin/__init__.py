"""The pytest plug-in. It loads with every pytest run, and does nothing without `--drylane`."""

from __future__ import annotations

import argparse
from collections.abc import Generator
from itertools import chain

import pytest

from drylane.support.diagnostics import DrylaneError
from drylane.triton.session import AUTOTUNING, BOUNDS, KINDS


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("drylane", "Triton kernels on a simulated AMD GPU").addoption
    add("--drylane", metavar="CHIP[,CHIP...]", help='run each test with each chip as "cuda"')
    add("--drylane-no-sanitize", action="store_true", help="only compute, which is faster")
    add(
        "--drylane-allow",
        action="append",
        default=[],
        choices=KINDS,
        metavar="KIND",
        help="let findings of this kind pass, in every test",
    )
    add(
        "--drylane-autotune",
        choices=AUTOTUNING,
        default="first",
        help="which to run of the configurations that fit the chip (default: first)",
    )
    add(
        "--drylane-bounds",
        choices=BOUNDS,
        default="view",
        help="how much of a tensor a kernel may touch (default: view)",
    )
    add(
        "--drylane-max-steps",
        type=int,
        metavar="N",
        help="steps that a wave may take before it is said to hang",
    )
    add("--drylane-profile", action="store_true", help="profile each launch, and show the last")
    add("--drylane-reports-to", type=int, help=argparse.SUPPRESS)


@pytest.hookimpl(wrapper=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Generator[None, None, None]:
    """Before any conftest.py, since that may ask for the GPU as it is imported."""
    _start(early_config, early_config.known_args_namespace)
    return (yield)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "drylane_allow(*kinds): findings of these kinds, or of any, are deliberate here"
    )
    _start(config, config.option)  # if a conftest.py loaded the plug-in, or set the option


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    """The profiles travel in the reports, since other processes may have run the tests."""
    for report in chain.from_iterable(terminalreporter.stats.values()):
        for text in getattr(report, "drylane_profiles", ()):
            terminalreporter.section(f"profile of {report.nodeid}", "-")
            terminalreporter.line(text)


def _start(config: pytest.Config, options: argparse.Namespace) -> None:
    if options.drylane is None or config.pluginmanager.has_plugin("drylane-simulation"):
        return
    from drylane.triton.plugin import chips, tests

    try:
        names = chips.chosen(options.drylane)
        config.pluginmanager.register(
            tests.Simulation(config, names[0], options), "drylane-simulation"
        )
    except DrylaneError as error:
        raise pytest.UsageError(str(error)) from None
    if len(names) > 1:
        config.pluginmanager.register(chips.Leader(names))
    elif options.drylane_reports_to is not None:
        config.pluginmanager.register(chips.Follower(config, names[0], options.drylane_reports_to))

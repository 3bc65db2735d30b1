"""Runs pytest's tests on one simulated chip."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Generator, Iterable
from contextlib import AbstractContextManager, ExitStack
from typing import Any

import pytest

from drylane.support.diagnostics import DrylaneError
from drylane.triton.session import KINDS, SESSIONS, Session, checked_kinds
from drylane.triton.simulation import simulate

_MACHINERY = {"_pytest", "drylane", "pluggy", "torch", "triton", *sys.stdlib_module_names}


class Simulation:
    """One session covers imports and collection, and each test has its own within it."""

    def __init__(self, config: pytest.Config, chip: str, options: argparse.Namespace) -> None:
        self._chip, self._options = chip, options
        self._test = ExitStack()
        whole = ExitStack()
        config.add_cleanup(whole.close)
        self._session = whole.enter_context(self._simulate(()))
        whole.callback(self._test.close)

    def _simulate(self, allow: Iterable[str]) -> AbstractContextManager[Session]:
        options = self._options
        return simulate(
            self._chip,
            sanitize=not options.drylane_no_sanitize,
            allow=[*options.drylane_allow, *allow],
            autotune=options.drylane_autotune,
            max_steps=options.drylane_max_steps,
            profile=options.drylane_profile,
            bounds=options.drylane_bounds,
        )

    def pytest_report_header(self) -> str:
        checks = "without checks" if self._options.drylane_no_sanitize else "with every check"
        return f'drylane: "cuda" is a simulated {self._options.drylane}, {checks}'

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None, None, None]:
        kinds = [kind for mark in item.iter_markers("drylane_allow") for kind in mark.args or KINDS]
        self._test.close()
        self._session = self._test.enter_context(self._simulate(k for k in kinds if k in KINDS))
        yield
        try:  # only now, since other plug-ins tear down what they expect to have set up
            checked_kinds(kinds)
        except DrylaneError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None

    def pytest_runtest_logfinish(self) -> None:
        self._test.close()

    @pytest.fixture
    def drylane_session(self) -> Session:
        """The test's simulation, whose `reports` and `profiles` have one for each launch."""
        return SESSIONS[-1]

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        """A test that catches the error, or skips on it, has the fault all the same."""
        faults, self._session.faults = self._session.faults, []
        report = yield
        if call.when == "call":  # for the terminal's summary
            last = {each.kernel: each for each in self._session.profiles}
            vars(report)["drylane_profiles"] = list(map(str, last.values()))
        if not faults:
            return report
        text = str(DrylaneError.of(each for error in faults for each in error.diagnostics))
        raised = call.excinfo.value if call.excinfo else None
        if call.excinfo and raised in faults:
            frames = (entry for entry in call.excinfo.traceback if _is_the_users(entry.frame))
            notes = [f"\nnote: launched from {each.path}:{each.lineno + 1}" for each in frames]
            report.longrepr = text + "".join(reversed(notes)) if report.failed else report.longrepr
        elif report.failed:
            report.sections.append(("drylane", text))
        else:
            report.outcome = "failed"
            report.longrepr = f"{text}\nnote: the test caught this, but drylane_allow is missing"
        return report


def _is_the_users(frame: Any) -> bool:
    is_machinery = frame.f_globals.get("__name__", "").partition(".")[0] in _MACHINERY
    return not is_machinery and not frame.code.raw.co_filename.startswith("<")

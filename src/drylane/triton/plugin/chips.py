"""Several chips in one pytest run.

Tests and libraries look at the chip as they are imported, and keep what they saw. So each chip has
a process of its own, which follows the same command line and sends its reports to the first.
"""

from __future__ import annotations

import io
import json
import os
import subprocess
import sys
from collections.abc import Generator
from typing import Any

import pytest

from drylane.triton.session import target_of

_FINE = pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED, pytest.ExitCode.NO_TESTS_COLLECTED
_TALKS_TO_THE_USER = "collectonly", "usepdb", "trace", "showfixtures", "setuponly", "setupplan"


def chosen(text: str) -> list[str]:
    return list(dict.fromkeys(target_of(name.strip()).id for name in text.split(",")))


def _named(test: str, chip: str) -> str:
    return f"{test[:-1]}-{chip}]" if test.endswith("]") else f"{test}[{chip}]"


class Leader:
    """It collects and runs nothing itself."""

    def __init__(self, chips: list[str]) -> None:
        self._chips = chips
        self._counts: dict[str, int] = {}

    def _command(self, config: pytest.Config, chip: str, pipe: int) -> list[str]:
        given = list(config.invocation_params.args)
        end = given.index("--") if "--" in given else len(given)
        own = [f"--drylane={chip}", f"--drylane-reports-to={pipe}"]
        if config.pluginmanager.has_plugin("cacheprovider"):  # where --last-failed looks
            own += ["-o", f"cache_dir={os.path.join(config.getini('cache_dir'), chip)}"]
        # Unlike `python -m pytest`, the command leaves the working directory out of the path.
        plain = [] if os.getcwd() in sys.path else ["-P"]
        return [sys.executable, *plain, "-m", "pytest", *given[:end], *own, *given[end:]]

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Generator[None, Any, Any]:
        config.option.numprocesses, config.option.dist = 0, "no"  # -n is for the followers
        return (yield)

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self) -> bool:
        return True

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        for chip in self._chips:
            status = self._follow(session, chip)
            if session.shouldfail or session.shouldstop:
                raise session.Failed(session.shouldfail or session.shouldstop)
            if status == pytest.ExitCode.USAGE_ERROR:
                pytest.exit(f"the tests could not be run for {chip}", status)
            if status not in _FINE:
                raise session.Interrupted(f"the run for {chip} ended with status {status}")
            if status == pytest.ExitCode.TESTS_FAILED and not session.testsfailed:
                session.testsfailed = 1  # a plug-in has failed the run, but no test
        return True

    def _follow(self, session: pytest.Session, chip: str) -> int:
        config, (reading, writing) = session.config, os.pipe()
        command, folder = self._command(config, chip, writing), config.invocation_params.dir
        with (
            open(reading) as pipe,
            subprocess.Popen(command, cwd=folder, pass_fds=[writing]) as run,
        ):
            os.close(writing)
            try:
                for line in pipe:
                    self._take(session, chip, json.loads(line))
            except BaseException:
                run.terminate()
                raise
        return run.returncode

    def _take(self, session: pytest.Session, chip: str, data: Any) -> None:
        config, hook = session.config, session.config.hook
        if isinstance(data, int):  # the chips to come are likely to have as many tests
            self._counts[chip] = data
            session.testscollected = sum(self._counts.get(each, data) for each in self._chips)
            return
        report = hook.pytest_report_from_serializable(config=config, data=data)
        report.nodeid = _named(report.nodeid, chip)
        if isinstance(report.longrepr, list):  # of a skip, and a tuple before it was JSON
            report.longrepr = tuple(report.longrepr)
        if isinstance(report, pytest.CollectReport):
            hook.pytest_collectreport(report=report)
            return
        file, line, name = report.location
        report.location = place = file, line, _named(name, chip)
        if report.when == "setup":
            hook.pytest_runtest_logstart(nodeid=report.nodeid, location=place)
        hook.pytest_runtest_logreport(report=report)
        if report.when == "teardown":
            hook.pytest_runtest_logfinish(nodeid=report.nodeid, location=place)


class Follower:
    def __init__(self, config: pytest.Config, chip: str, pipe: int) -> None:
        self._config, self._chip, self._pipe = config, chip, pipe

    def _send(self, data: Any) -> None:
        if not hasattr(self._config, "workerinput"):  # xdist passes its workers' reports on
            with open(self._pipe, "w", closefd=False) as pipe:
                print(json.dumps(data, default=str), file=pipe)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Generator[None, Any, Any]:
        config.option.xmlpath = None  # the leader writes it
        return (yield)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self) -> None:
        if not any(self._config.getoption(name, False) for name in _TALKS_TO_THE_USER):
            self._config.get_terminal_writer()._file = io.StringIO()

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        item.extra_keyword_matches.add(self._chip)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._send(len(session.items))

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: list[str]) -> None:
        self._send(len(ids))

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            self.pytest_runtest_logreport(report)

    def pytest_runtest_logreport(self, report: pytest.TestReport | pytest.CollectReport) -> None:
        data = self._config.hook.pytest_report_to_serializable(config=self._config, report=report)
        self._send({key: value for key, value in data.items() if key != "node"})

"""Watches other processes through Linux's /proc."""

import time
from pathlib import Path


def status_of(pid):
    """The fields of /proc/PID/stat from the state on, or None once the process is gone."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return None


def has_ended(pid):
    status = status_of(pid)
    return status is None or status[0] == "Z"


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def wait_until_compiling(pid):
    def cpu_ticks():
        return int(status_of(pid)[11])

    start = cpu_ticks()
    wait_until(lambda: cpu_ticks() > start + 10)

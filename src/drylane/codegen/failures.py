"""Turns what LLVM or an assembler printed, or how it died, into an error."""

from __future__ import annotations

import signal

from drylane.codegen.messages import REFUSAL
from drylane.support import limits
from drylane.support.diagnostics import DrylaneError

_NOTE_LINES = 12
_ERROR_PREFIXES = ("LLVM ERROR: ", "error: ")
_NO_PLACE = ("<unknown>:0:0: ", "<unknown>:0: ")
_CRASHES = ("SIGSEGV", "SIGBUS", "SIGILL", "SIGFPE")


def lines_of(printed: bytes) -> list[str]:
    return _filled_lines(printed.decode(errors="replace"))


def failure(words: str, *notes: str) -> DrylaneError:
    """An error from another program's `words`: its first line, with the next few as notes."""
    first, *rest = _filled_lines(words)
    return DrylaneError(first, notes=[*rest[:_NOTE_LINES], *notes])


def warnings_in(lines: list[str]) -> list[str]:
    """What LLVM printed during a job that it finished. It goes on after some errors: they raise."""
    if any("error: " in line and not line.startswith("warning: ") for line in lines):
        raise failure("LLVM failed: " + "\n".join(lines))
    return [_without(("warning: ", *_NO_PLACE), line) for line in lines]


def death(status: int, printed: bytes) -> DrylaneError:
    """Why a worker ended within a job. A negative `status` is a signal."""
    name = {known.value: known.name for known in signal.Signals}.get(-status, f"signal {-status}")
    if name == "SIGPROF" or b"out of memory" in printed or b"bad_alloc" in printed:
        return DrylaneError(
            f"LLVM needed more {'time' if name == 'SIGPROF' else 'memory'} than its limit",
            notes=[
                "long vectors and large unrolled loops are the usual cause",
                f"{limits.UNLIMITED_LLVM}=1 in the environment lifts the limit",
            ],
        )
    if refusal := printed.decode(errors="replace").partition(REFUSAL)[2]:
        return failure(refusal)
    if lines := lines_of(printed):
        return failure(f"LLVM failed: {_cause_in(lines)}")
    if status >= 0:
        return DrylaneError(f"the LLVM worker process ended with status {status}")
    if name == "SIGKILL":
        note = "the system does that when it runs out of memory"
        return DrylaneError("the LLVM worker process was killed (SIGKILL)", notes=[note])
    verb = "crashed" if name in _CRASHES else "was killed"
    return DrylaneError(f"the LLVM worker process {verb} ({name})")


def _cause_in(lines: list[str]) -> str:
    """Warnings may come before it, and a path on llvmlite's build machine before an assertion."""
    first = next((i for i, line in enumerate(lines) if line.startswith(_ERROR_PREFIXES)), 0)
    if first and "Broken module" in lines[first]:  # the verifier has said why before it
        return "the IR is not valid: " + "\n".join(lines[:first])
    words = _without((*_ERROR_PREFIXES, *_NO_PLACE), "\n".join(lines[first:]))
    return words[max(words.find("Assertion"), 0) :]


def _without(prefixes: tuple[str, ...], words: str) -> str:
    for prefix in prefixes:
        words = words.removeprefix(prefix)
    return words


def _filled_lines(words: str) -> list[str]:
    return [line.rstrip() for line in words.split("\n") if line.strip()]

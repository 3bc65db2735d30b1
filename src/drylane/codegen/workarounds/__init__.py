"""What we do about the faults of LLVM 22. `table` has a row for each; they run in the worker."""

import os


def switched_off() -> tuple[str, ...]:
    """Names of rows, or `all`: for the tests and the fuzzers that look for LLVM's faults."""
    return tuple(os.environ.get("DRYLANE_WITHOUT_WORKAROUNDS", "").replace(",", " ").split())

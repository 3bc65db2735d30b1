"""What we do about the faults of LLVM 22. `table` has a row for each; they run in the worker."""

import os

NEEDLESS_WITH = (("bf16-fma", "bf16-pk-insts"), ("dual-issue", "!gfx1250-insts"))
"""Rows, and the requirement of the chips for which LLVM is right without them."""


def switched_off() -> tuple[str, ...]:
    """Names of rows, or `all`: for the tests and the fuzzers that look for LLVM's faults."""
    return tuple(os.environ.get("DRYLANE_WITHOUT_WORKAROUNDS", "").replace(",", " ").split())

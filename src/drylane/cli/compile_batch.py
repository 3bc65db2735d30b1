"""`drylane compile` with several files."""

from __future__ import annotations

import gc
import sys

from drylane.cli.compile_outputs import deliver
from drylane.driver.compiler import serve
from drylane.driver.processes import on_every_core
from drylane.driver.request import Request
from drylane.frontend.kinds import read_input
from drylane.support.diagnostics import DrylaneError

_ERASE_LINE = "\r\x1b[K"


def compile_files(files: list[str], outputs: list[str], request: Request, use_cache: bool) -> int:
    """Each file is written, or its error shown, as soon as it is done."""
    gc.enable()  # the command runs without it, but here the IR of each file must go again
    shows_progress = sys.stderr.isatty()
    results = on_every_core(serve, lambda i: (read_input(files[i]), request, use_cache), len(files))
    failed = 0
    for done, (i, result) in enumerate(results, start=1):
        if shows_progress:
            print(_ERASE_LINE, end="", file=sys.stderr, flush=True)
        try:
            if isinstance(result, DrylaneError):
                raise result
            deliver(result, outputs[i])
        except DrylaneError as error:
            failed += 1
            print(error, file=sys.stderr)
        if shows_progress and done < len(files):
            print(f"{done} of {len(files)} files", end="", file=sys.stderr, flush=True)
    if failed:
        print(f"drylane: {failed} of {len(files)} files failed", file=sys.stderr)
    return 1 if failed else 0

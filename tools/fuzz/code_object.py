"""Fuzz the reader of code objects and bundles: any input must give a report or a DrylaneError.

    pip install atheris
    python tools/fuzz/code_object.py SEEDS -max_total_time=180

SEEDS is a folder with a few code objects and bundles, to which the fuzzer adds.
"""

import contextlib
import json
import sys

import atheris

with atheris.instrument_imports(include=["drylane"]):
    from drylane import DrylaneError
    from drylane.lookups.inspection import describe


def read(data: bytes) -> None:
    with contextlib.suppress(DrylaneError):
        json.dumps(describe(data))


if __name__ == "__main__":
    atheris.Setup(sys.argv, read)
    atheris.Fuzz()

"""Fuzz the readers of code objects and bundles: any input must give a result or a DrylaneError.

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
    from drylane.isa.program.disassembly import Disassembly
    from drylane.lookups.inspection import describe
    from drylane.objects.bundle import code_objects
    from drylane.objects.loader import CodeObject
    from drylane.support import limits

limits.IMAGE_BYTES = 1 << 22  # so that the time goes to new inputs and not to filling memory


def read(data: bytes) -> None:
    with contextlib.suppress(DrylaneError):
        json.dumps(describe(data))
    with contextlib.suppress(DrylaneError):
        for each in code_objects(data):
            "\n".join(Disassembly(each).listing()).encode()
            code = CodeObject(each)
            code.image(1 << 40)
            for kernel in code.kernels:
                code.lines.at(kernel.entry)


if __name__ == "__main__":
    atheris.Setup(sys.argv, read)
    atheris.Fuzz()

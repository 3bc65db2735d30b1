"""Fuzz the readers of assembly and of bytes: any input must give a result or a DrylaneError.

    pip install atheris
    python tools/fuzz/assembly.py SEEDS -max_total_time=180

SEEDS is a folder with a few short files, to which the fuzzer adds. The length picks the chip.
"""

import contextlib
import sys

import atheris

with atheris.instrument_imports(include=["drylane"]):
    from drylane import DrylaneError, isa
    from drylane.isa.program import assemble_program
    from drylane.isa.program.disassembly import Disassembly
    from drylane.support import files, limits
    from drylane.target import Target

CHIP_NAMES = ("gfx600", "gfx90a", "gfx950", "gfx1010", "gfx1100", "gfx1200", "gfx1250")
# Lower limits, so that the time goes to new inputs and not to long outputs.
limits.ASSEMBLY_LINES = limits.ASSEMBLY_EXPANSIONS = 2000
limits.FILE_BYTES = limits.IMAGE_BYTES = 1 << 17


def read(data: bytes) -> None:
    chip = CHIP_NAMES[len(data) % len(CHIP_NAMES)]
    source = files.source_of(files.decode(data))
    program = assemble_program(source, Target.parse(chip), include_dirs=None, listing=True)
    "\n".join(map(str, program.diagnostics)).encode()
    with contextlib.suppress(DrylaneError):
        code = program.code_object(debug=True)
        "\n".join(Disassembly(code.file.data).listing()).encode()
    with contextlib.suppress(DrylaneError):
        isa.disassemble(data, chip)


if __name__ == "__main__":
    atheris.Setup(sys.argv, read)
    atheris.Fuzz()

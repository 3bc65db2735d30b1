"""Fuzz the readers of assembly and of bytes: any input must give a result or a DrylaneError.

    pip install atheris
    python tools/fuzz/assembly.py SEEDS -max_total_time=180

SEEDS is a folder with a few short files, to which the fuzzer adds. An input's first byte picks the
chip. The quick ways through a line must also agree with the full ones.
"""

import contextlib
import sys
import warnings

import atheris

with atheris.instrument_imports(include=["drylane"]):
    from drylane import DrylaneError, isa
    from drylane.isa.assembler import Assembler, listing
    from drylane.isa.disassembler import Disassembler
    from drylane.isa.instruction_set import instruction_set
    from drylane.isa.source import batches_of
    from drylane.isa.survey import survey
    from drylane.support import files
    from drylane.target import CHIPS

CHIP_NAMES = ("gfx600", "gfx803", "gfx90a", "gfx950", "gfx1030", "gfx1100", "gfx1200", "gfx1250")


def printed(reader, text):
    for lines in batches_of(text, "input"):
        reader.read(lines)
    reader.finish()
    return listing(reader.output, True).encode(), [str(d).encode() for d in reader.diagnostics]


def read(data: bytes) -> None:
    chip = CHIPS[CHIP_NAMES[sum(data[:1]) % len(CHIP_NAMES)]]
    source = files.source_of(files.decode(data[1:]))
    quick, full = (Assembler(instruction_set(chip), "input") for _ in range(2))
    full.encoder.encode_plain = lambda code: None
    assert printed(quick, source.text) == printed(full, source.text)
    printed(Disassembler(instruction_set(chip), "input"), source.text)
    survey(source, [chip])
    with contextlib.suppress(DrylaneError):
        isa.assemble(source.text, chip.name)
    with contextlib.suppress(DrylaneError):
        isa.disassemble(data[1:], chip.name)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    atheris.Setup(sys.argv, read)
    atheris.Fuzz()

"""Assemble and disassemble the instructions of AMD's GPUs."""

from importlib import import_module
from typing import TYPE_CHECKING

# Loaded when asked for, so that those who only decode do not wait for the assembler.
_HOME = {
    "assemble": "api",
    "disassemble": "api",
    "Instruction": "instruction",
    "Register": "instruction",
}

__all__ = ["Instruction", "Register", "assemble", "disassemble"]

if TYPE_CHECKING:
    from drylane.isa.api import assemble, disassemble
    from drylane.isa.instruction import Instruction, Register
else:

    def __getattr__(name):
        if name not in _HOME:
            raise AttributeError(f"module 'drylane.isa' has no attribute {name!r}")
        return getattr(import_module(f"drylane.isa.{_HOME[name]}"), name)

    def __dir__():
        return sorted({*globals(), *_HOME})

"""Assemble and disassemble the buffer instructions of every generation."""

from drylane.isa.api import assemble, disassemble
from drylane.isa.instruction import Instruction, Register

__all__ = ["Instruction", "Register", "assemble", "disassemble"]

"""Whole files of assembly: macros, symbols, sections and kernel descriptors, to an object file."""

from drylane.isa.program.defines import parse_defines
from drylane.isa.program.passes import assemble_program
from drylane.isa.program.result import Program

__all__ = ["Program", "assemble_program", "parse_defines"]

"""Types, attributes and operations, their parser, printer and verifier. It knows no dialect."""

from drylane.ir.core import Block, Operation, Region, Value
from drylane.ir.literals.parser import parse_attribute, parse_type
from drylane.ir.spec import build
from drylane.ir.types import Type
from drylane.ir.verifier import verify

__all__ = [
    "Block",
    "Operation",
    "Region",
    "Type",
    "Value",
    "build",
    "parse_attribute",
    "parse_type",
    "verify",
]

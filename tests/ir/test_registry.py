"""Every declaration can be found and read, and what has none is refused by name."""

import pkgutil
import re

import drylane.dialects
from drylane.ir import parse_type
from drylane.ir.dialect_index import UNSUPPORTED_OPS
from drylane.ir.registry import DECLARATIONS, find_spec, op_names

from support.mlir import parse_error, upstream_op_names


def test_the_index_has_every_module_that_declares_an_op():
    listed = op_names()
    for module in pkgutil.walk_packages(drylane.dialects.__path__, "drylane.dialects."):
        __import__(module.name)
    assert listed == sorted(DECLARATIONS)


def test_every_declaration_can_be_read():
    """A declaration is read only when its op is met, so a slip in one would wait for a user."""
    for spec in map(find_spec, op_names()):
        assert (spec.syntax is None) == (spec.syntax_text is None)
        for slot in spec.slots.values():
            if exact := slot.constraint.exact:
                assert parse_type(exact).text == exact


def test_each_reason_is_for_ops_that_upstream_has_and_we_do_not():
    headers = "GPU/IR/GPUOps MemRef/IR/MemRefOps Vector/IR/VectorOps LLVMIR/LLVMOps LLVMIR/LLVMIntrinsicOps"
    missing = set().union(*map(upstream_op_names, headers.split())) - set(op_names())
    for pattern, reason in UNSUPPORTED_OPS.items():
        name = next(name for name in sorted(missing) if re.fullmatch(pattern, name))
        error = parse_error(name)
        assert (error.message, error.notes) == (f"'{name}' op is not supported", (reason,))

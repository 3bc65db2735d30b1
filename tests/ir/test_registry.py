"""Every declaration can be found and read, and what has none is refused by name."""

import pkgutil
import re
import subprocess
import sys

import drylane.dialects
from drylane.ir import parse_type
from drylane.ir.registry import DECLARATIONS, UNSUPPORTED_OPS, dialects, find_spec, op_names

from support.mlir import parse_error, upstream_op_names


def test_every_op_is_declared_in_a_module_named_for_its_dialect():
    for module in pkgutil.walk_packages(drylane.dialects.__path__, "drylane.dialects."):
        __import__(module.name)
    script = """
import sys
from drylane.ir.registry import op_names
for dialect in sys.argv[1:]:
    print(*op_names(dialect))
"""
    assert python(script, *dialects()) == sorted(DECLARATIONS)


def test_only_the_dialects_of_the_input_are_imported():
    script = """
import sys, drylane
drylane.parse("func.func @f(%x: i32) { %y = arith.addi %x, %x : i32 \\n return }")
print(*{name.split(".")[2] for name in sys.modules if name.startswith("drylane.dialects.")})
"""
    assert set(python(script)) & {*dialects(), "spellings"} == {"arith", "builtin", "func"}


def python(*arguments):
    return subprocess.check_output([sys.executable, "-c", *arguments], text=True).split()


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
    assert UNSUPPORTED_OPS
    for pattern, reason in UNSUPPORTED_OPS.items():
        name = next(name for name in sorted(missing) if re.fullmatch(pattern, name))
        error = parse_error(name)
        assert (error.message, error.notes) == (f"'{name}' op is not supported", (reason,))

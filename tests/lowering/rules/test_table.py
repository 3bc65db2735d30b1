"""Rules are found by where they stand, and imported a dialect at a time."""

import subprocess
import sys

SCRIPT = """
import sys
from drylane.ir.registry import op_names
from drylane.lowering.rules import RULES, find_rule

names = op_names(sys.argv[1])
alone = [find_rule(name) for name in names]
assert "drylane.lowering.rules.stream" not in sys.modules
for name in op_names():
    find_rule(name)
print(*[name for name, rule in zip(names, alone) if find_rule(name) is not rule])
"""


def test_no_rule_waits_for_another_dialect_to_be_imported():
    for dialect in ("affine", "arith", "gpu", "llvm", "rocdl", "scf"):
        command = [sys.executable, "-c", SCRIPT, dialect]
        assert subprocess.check_output(command, text=True).split() == []

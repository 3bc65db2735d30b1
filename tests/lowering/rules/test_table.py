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
    for dialect in ("affine", "amdgpu", "arith", "gpu", "llvm", "memref", "rocdl", "scf", "vector"):
        command = [sys.executable, "-c", SCRIPT, dialect]
        assert subprocess.check_output(command, text=True).split() == []


ONCE_SCRIPT = """
from drylane.ir.loading import import_family, modules_of
from drylane.lowering import rules

class Once(dict):
    def update(self, more):
        print(*self.keys() & more.keys())
        super().update(more)

rules.RULES = Once()
for module in modules_of(rules.__name__):
    import_family(rules.__name__, module)
assert "arith.addi" in rules.RULES
"""


def test_no_op_has_two_rules():
    """The search stops at the first, so which one served would depend on the ops before."""
    assert subprocess.check_output([sys.executable, "-c", ONCE_SCRIPT], text=True).split() == []


USUAL_SCRIPT = """
import sys
from drylane.ir.loading import DIALECTS, import_usual
from drylane.ir.registry import ATTRIBUTE_OWNERS, DECLARATIONS, op_names

def owners():
    return {name for name in ATTRIBUTE_OWNERS if name.startswith(sys.argv[1])}

import_usual(DIALECTS, sys.argv[1])
usual, owned = dict(DECLARATIONS), owners()
assert [declare().syntax for declare in usual.values()]
assert len(op_names(sys.argv[1])) > sum(name.startswith(sys.argv[1]) for name in usual)
assert usual.items() <= DECLARATIONS.items() and owned == owners()
"""


def test_the_usual_modules_of_a_dialect_need_none_of_the_others():
    for dialect in ("amdgpu", "gpu", "memref", "rocdl", "vector"):
        subprocess.run([sys.executable, "-c", USUAL_SCRIPT, dialect], check=True)

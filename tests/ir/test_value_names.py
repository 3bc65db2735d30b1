"""Values keep the names that the source gave them."""

import drylane
from drylane.ir import Value

SOURCE = """
func.func @f(%x: i32, %wide.y: i32) -> i32 {
  %first = arith.addi %x, %x : i32
  %repeat = arith.addi %first, %x : i32
  %lo, %hi = arith.mului_extended %x, %x : i32
  %lo2, %hi2 = arith.mului_extended %lo, %hi : i32
  %pair:2 = arith.mului_extended %x, %x : i32
  cf.br ^define
^use(%passed: i32):
  return %later : i32
^define:
  %later = arith.addi %x, %x : i32
  cf.br ^use(%later : i32)
}
"""
NAMES = [
    "%x",
    "%wide.y",
    "%first",
    "%repeat",
    "%lo",
    "%hi",
    "%lo2",
    "%hi2",
    "%pair",
    "%pair#1",
    "%passed",
    "%later",
]


def names(function):
    found = []
    for block in function.regions[0].blocks:
        found += [value.name for value in block.arguments]
        found += [value.name for op in block.ops for value in op.results]
    return found


def test_arguments_and_results_have_their_names_also_in_a_copy():
    [function] = drylane.parse(SOURCE).body.ops
    assert names(function) == names(function.clone()) == NAMES


def test_a_value_that_was_not_read_has_no_name():
    [function] = drylane.parse(SOURCE).body.ops
    op = function.body.ops[0]
    assert op.like(op.operands).result.name is Value(op.result.type).name is None

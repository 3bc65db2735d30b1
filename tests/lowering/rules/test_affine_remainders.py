"""Remainders that MLIR's simplifier has spread over a sum."""

import random

import pytest

import drylane
from drylane.ir.affine import evaluate
from drylane.lowering.rules.affine.remainders import with_remainders


def expression(text):
    source = f"func.func @f(%a: index) {{\n%r = affine.apply affine_map<()[s0, s1] -> ({text})>()[%a, %a]\nreturn\n}}"
    return drylane.parse(source).body.ops[0].body.ops[0]["map"].results[0]


@pytest.mark.parametrize(
    ("text", "has_remainder"),
    [
        ("s0 + s1 * 8 - (s0 floordiv 32) * 32 + (s0 floordiv 64) * 8", False),
        ("s1 * 32 + s0 * 8 - (s0 floordiv 4) * 32", True),
        ("s1 * 32 + s0 floordiv 4 - ((s1 * 32 + s0 floordiv 4 + 5) floordiv 64) * 64", True),
        ("s1 + s0 * 2 - (s0 floordiv 48) * 96", False),
        ("s1 + (s0 floordiv 4) * 8 - s0 * 2", True),
        ("s0 * 2 + s1 - (s0 floordiv 4) * 8 - (s0 floordiv 8) * 16", True),
        ("s0 * 3 + s1 - (s0 floordiv 4) * 4", False),
        ("s0 + s1 - (s0 floordiv 4) * 6", False),
        ("s0 - ((s0 + s1) floordiv 4) * 4", False),
    ],
)
def test_the_value_is_unchanged(text, has_remainder):
    given = expression(text)
    found = with_remainders(given)
    assert ("mod" in str(found)) == has_remainder
    numbers = random.Random(0)
    for _ in range(200):
        inputs = {"s": [numbers.randrange(-500, 500) for _ in range(2)]}
        assert evaluate(found, inputs) == evaluate(given, inputs)


def test_the_address_needs_no_subtraction():
    text = """
    func.func @k(%out: memref<4096xi32>, %x: i32) attributes {gpu.kernel} {
      %t = gpu.thread_id x
      %b = gpu.block_id x
      %i = affine.apply affine_map<()[s0, s1] -> (s0 * 8 + s1 * 32 - (s0 floordiv 4) * 32)>()[%t, %b]
      memref.store %x, %out[%i] : memref<4096xi32>
      return
    }"""
    assert "v_sub" not in drylane.compile(text, "gfx942", emit="asm").text

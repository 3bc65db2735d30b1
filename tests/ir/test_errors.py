"""What the parser and the verifier refuse. `§` marks where the error must point."""

import pytest

from support.mlir import (
    assert_upstream_refuses_each,
    parse_error,
)


def body(text):
    return f"func.func @f(%x: i32, %c: i1) {{\n{text}\n}}"


def attribute(text):
    return f"module attributes {{t.a = {text}}} {{}}"


def type_(text):
    return f"func.func private @f({text})"


ADD = "arith.addi %x, %x : i32"
REFUSED = [
    # Values
    (body("%y = arith.addi %x, §%z : i32\nreturn"), "the value '%z' is not defined here"),
    (body(f"§%x = {ADD}\nreturn"), "the value '%x' is defined twice"),
    (body("%y = arith.addi %x, §%c : i32\nreturn"), "but is used as"),
    (body(f"%a, %b = §{ADD}\nreturn"), "defines 1 results, but 2"),
    (
        body(f"scf.if %c {{\n%y = {ADD}\n}}\n%z = arith.addi §%y, %x : i32\nreturn"),
        "is not defined here",
    ),
    (
        "%x = arith.constant 1 : i32\nfunc.func @f() -> i32 {\nreturn §%x : i32\n}",
        "is not defined here",
    ),
    # Dominance
    (
        body(f"%y = §arith.addi %z, %x : i32\n%z = {ADD}\nreturn"),
        "operand #0 is not defined on every path to here",
    ),
    (
        body("%y = §arith.addi %y, %x : i32\nreturn"),
        "operand #0 is not defined on every path to here",
    ),
    (
        body(
            f"cf.cond_br %c, ^a, ^b\n^a:\n%y = {ADD}\ncf.br ^b\n^b:\n§arith.addi %y, %x : i32\nreturn"
        ),
        "operand #0 is not defined on every path to here",
    ),
    (
        body("%y = scf.execute_region -> i32 {\n§scf.yield %y : i32\n}\nreturn"),
        "operand #0 is not defined on every path to here",
    ),
    # Blocks and terminators
    (body(f"%y = §{ADD}"), "is no terminator"),
    (body("§return\nreturn"), "is a terminator, but more ops follow it"),
    (body("cf.br §^none"), "this region has no block '^none'"),
    (body("cf.br ^a\n^a:\nreturn\n§^a:\nreturn"), "the block '^a' is defined twice"),
    (body("§cf.br ^a(%c : i1)\n^a(%y: i32):\nreturn"), "must be (i32), but got (i1)"),
    ("func.func @f() {\n^entry:\n§cf.br ^entry\n}", "entry block"),
    ("§" + body("cf.br ^a\n^a:"), "empty block"),
    (body("§return %x : i32"), "values returned"),
    (body("§scf.yield"), "belongs directly inside 'scf.execute_region', 'scf.for'"),
    # Symbols
    (type_("") + "\n§" + type_(""), "the symbol 'f' is defined twice"),
    (body("§call @g() : () -> ()\nreturn"), "calls 'g', which is no func.func of this module"),
    (body("§call @f(%x) : (i32) -> ()\nreturn"), "must be (i32, i1)"),
    # The generic form
    (body('§"arith.addi"(%x) : (i32) -> i32\nreturn'), "requires 2 operands"),
    (body('"arith.addi"(%x, %x) : §(i32) -> i32\nreturn'), "2 operands are given, but 1 types"),
    (
        body('§"arith.addi"(%x, %c) : (i32, i1) -> i32\nreturn'),
        "needs one type for lhs, rhs and result, but lhs is i32, rhs is",
    ),
    (body('§"arith.cmpi"(%x, %x) : (i32, i32) -> i1\nreturn'), "lacks its 'predicate'"),
    (
        body('§"arith.cmpi"(%x, %x) <{predicate = 99}> : (i32, i32) -> i1\nreturn'),
        "needs 'predicate' to be one of eq, ne, slt, sle, sgt, sge",
    ),
    # Types
    (type_("§f33"), "expected a type"),
    (type_("§!none"), "undefined type alias"),
    (type_("§vector<0xf32>"), "each size of a vector is a number, 1 or more"),
    (type_("§vector<?xf32>"), "each size of a vector is a number, 1 or more"),
    (type_("§vector<2xvector<2xf32>>"), "cannot hold"),
    (type_("§memref<2xnone>"), "cannot hold"),
    (type_("§memref<2x2xf32, strided<[1]>>"), "rank"),
    (type_("§memref<99999999999999999999xf32>"), "64 bits"),
    # Attributes
    ("#a = 1\n§#a = 2", "redefinition of alias"),
    (attribute("§256 : i8"), "out of range"),
    (attribute("§1 : f32"), "not a literal"),
    (attribute("§1.5 : i32"), "not a literal"),
    (attribute("§dense<[1, 2]> : vector<3xi8>"), "shape"),
    (attribute("dense<§[[1], [1, 2]]> : vector<2x2xi8>"), "differ in shape"),
    (attribute("{a, §a}"), "a second entry"),
    (attribute('§"\\q"'), "unknown escape"),
    (
        attribute("affine_map<(i, j) -> (i §* j)>"),
        "this is not affine: one operand of '*' must be free of",
    ),
    (attribute("affine_map<(i) -> (§j)>"), "expected a number, a dimension"),
    (body("%y = arith.addi %x, %x§\nreturn"), "expected ':'"),
]


@pytest.mark.parametrize(("text", "words"), REFUSED, ids=[words for _, words in REFUSED])
def test_the_error_says_what_and_where(text, words):
    before = text.partition("§")[0].split("\n")
    error = parse_error(text.replace("§", ""))
    assert words in error.message
    assert (error.line, error.column) == (len(before), len(before[-1]) + 1)


def test_upstream_refuses_them_all():
    assert_upstream_refuses_each(text.replace("§", "") for text, _ in REFUSED)

"""Integer ops of arith, math and index, against Python's integers."""

import itertools
import operator
import random

import numpy as np
import pytest

import drylane
from drylane.dialects.index import AS_ARITH

from support.arith import kernel_text, module_text, run_op, width_of

TYPES = ["i1", "i5", "i8", "i32", "i64", "index"]


def toward_zero(a, b):
    return abs(a) // abs(b) * (-1 if (a < 0) != (b < 0) else 1)


def integer_power(a, b, width):
    return pow(a, b, 1 << width) if b >= 0 else a ** (b % 2) if abs(a) == 1 else 0


# name: (whether the reference takes signed numbers, the reference)
BINARY = {
    "addi": (True, operator.add),
    "subi": (True, operator.sub),
    "muli": (True, operator.mul),
    "divsi": (True, toward_zero),
    "divui": (False, operator.floordiv),
    "floordivsi": (True, operator.floordiv),
    "ceildivsi": (True, lambda a, b: -(-a // b)),
    "ceildivui": (False, lambda a, b: -(-a // b)),
    "remsi": (True, lambda a, b: a - b * toward_zero(a, b)),
    "remui": (False, operator.mod),
    "andi": (True, operator.and_),
    "ori": (True, operator.or_),
    "xori": (True, operator.xor),
    "shli": (False, operator.lshift),
    "shrsi": (True, operator.rshift),
    "shrui": (False, operator.rshift),
    "minsi": (True, min),
    "maxsi": (True, max),
    "minui": (False, min),
    "maxui": (False, max),
}


def numbers(width, signed):
    """All of a narrow type; the edges and some others of a wide one."""
    low = -(1 << width - 1) if signed else 0
    high = low + (1 << width)
    if width <= 5:
        return list(range(low, high))
    rng = random.Random(width)
    near = [low, low + 1, high - 2, high - 1, *range(-8, 9), width - 1, 12, high // 2]
    return [n for n in near if low <= n < high] + [rng.randrange(low, high) for _ in range(8)]


def defined_pairs(name, width):
    signed = BINARY[name][0]
    pairs = itertools.product(numbers(width, signed), repeat=2)
    if name.startswith("sh"):
        return [(a, b) for a, b in pairs if 0 <= b < width]
    if "div" in name or "rem" in name:
        return [(a, b) for a, b in pairs if b and (a, b) != (-(1 << width - 1), -1)]
    return list(pairs)


def check(text, signature, cases, reference, **options):
    found = run_op(text, signature, *zip(*cases, strict=True), **options)
    results = signature.split("->")[1].split()
    found = zip(*[array.tolist() for array in (found if results[1:] else [found])], strict=True)
    for case, values in zip(cases, found, strict=True):
        expected = reference(*case) if results[1:] else [reference(*case)]
        wrapped = [int(n) % (1 << width_of(t)) for n, t in zip(expected, results, strict=True)]
        assert list(values) == wrapped, (text, signature, case)


@pytest.mark.parametrize("name", BINARY)
def test_binary(name):
    for type, shape in zip(TYPES, [None, (3,), (), (2, 2), None, (2, 1, 3)], strict=True):
        pairs, text = defined_pairs(name, width_of(type)), f"arith.{name} %a, %b : {{0}}"
        check(text, f"{type} {type} -> {type}", pairs, BINARY[name][1], shape=shape)


@pytest.mark.parametrize("name", ["floordivsi", "ceildivsi", "ceildivui"])
@pytest.mark.parametrize("divisor", [1, 2, 3, 64, 127, -2, -5, -128])
def test_division_by_a_constant(name, divisor):
    signed, reference = BINARY[name]
    cases = [(n,) for n in (range(-128, 128) if signed else range(256))]
    text = f"%d = arith.constant {divisor} : i8\narith.{name} %a, %d : i8"
    check(text, "i8 -> i8", cases, lambda a: reference(a, divisor if signed else divisor % 256))


def test_floor_division_by_a_power_of_two_is_a_shift():
    kernel = kernel_text(
        "%d = arith.constant 16 : i32\narith.floordivsi %a, %d : i32", "i32 -> i32"
    )
    ir = drylane.compile(module_text(kernel), chipset="gfx942", emit="llvm").text
    assert "ashr i32" in ir and "div" not in ir


@pytest.mark.parametrize("name", BINARY)
def test_constant_operands_fold_to_the_same(name):
    pairs = random.Random(0).sample(defined_pairs(name, 8), 32)
    lines = []
    for i, (a, b) in enumerate(pairs):
        lines += [f"%x{i} = arith.constant {a} : i8", f"%y{i} = arith.constant {b} : i8"]
        lines.append(f"%z{i} = arith.{name} %x{i}, %y{i} : i8")
    lines.append(f"vector.from_elements {', '.join(f'%z{i}' for i in range(32))} : {{1}}")
    found = run_op("\n".join(lines), "i8 -> i8", [0] * 32, shape=(32,))
    assert found.tolist() == [BINARY[name][1](a, b) % 256 for a, b in pairs]


@pytest.mark.parametrize(("name", "same"), AS_ARITH.items())
def test_index_binary(name, same):
    # The table is on trial too: `index.ceildivs` must mean `ceildivsi`.
    short = name.removeprefix("index.")
    expected = f"{short}i"
    assert same == f"arith.{expected}"
    pairs = defined_pairs(expected, 64)
    check(f"{name} %a, %b", "index index -> index", pairs, BINARY[expected][1])


def test_other_index_ops():
    cases = [(n,) for n in numbers(8, True)]
    check("index.casts %a : i8 to index", "i8 -> index", cases, lambda a: a)
    check("index.castu %a : i8 to index", "i8 -> index", cases, lambda a: a % 256)
    check("index.sizeof", "i8 -> index", cases, lambda a: 64)
    check("index.constant -7", "i8 -> index", cases, lambda a: -7)
    check("index.bool.constant true", "i8 -> i1", cases, lambda a: 1)


@pytest.mark.parametrize(
    "predicate", ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"]
)
def test_comparisons(predicate):
    reference = getattr(operator, predicate[-2:])
    for type, text, shape in [
        ("i1", f"arith.cmpi {predicate}, %a, %b : {{0}}", None),
        ("i32", f"arith.cmpi {predicate}, %a, %b : {{0}}", (2, 3)),
        ("index", f"index.cmp {predicate}(%a, %b)", None),
    ]:
        pairs = list(itertools.product(numbers(width_of(type), predicate[0] == "s"), repeat=2))
        check(text, f"{type} {type} -> i1", pairs, reference, shape=shape)


@pytest.mark.parametrize("type", TYPES)
@pytest.mark.parametrize("shape", [None, (2, 2)])
def test_extended(type, shape):
    width = width_of(type)
    for name, signed in (("mulsi_extended", True), ("mului_extended", False)):
        pairs = list(itertools.product(numbers(width, signed), repeat=2))
        text, signature = f"arith.{name} %a, %b : {{0}}", f"{type} {type} -> {type} {type}"
        check(text, signature, pairs, lambda a, b: (a * b, a * b >> width), shape=shape)
    text, signature = "arith.addui_extended %a, %b : {0}, {3}", f"{type} {type} -> {type} i1"
    check(text, signature, pairs, lambda a, b: (a + b, a + b >> width), shape=shape)


@pytest.mark.parametrize(
    ("name", "source", "result", "signed"),
    [
        ("extsi", "i1", "i32", True),
        ("extsi", "i5", "i64", True),
        ("extui", "i8", "i33", False),
        ("trunci", "i64", "i5", True),
        ("index_cast", "i8", "index", True),
        ("index_castui", "i8", "index", False),
        ("index_cast", "index", "i32", True),
    ],
)
def test_casts(name, source, result, signed):
    cases = [(n,) for n in numbers(width_of(source), signed)]
    for shape in (None, (2, 3)):
        check(f"arith.{name} %a : {{0}} to {{1}}", f"{source} -> {result}", cases, int, shape=shape)


@pytest.mark.parametrize("type", TYPES)
def test_math_on_integers(type):
    width = width_of(type)
    signed, unsigned = ([(n,) for n in numbers(width, kind)] for kind in (True, False))
    for name, cases, reference in [
        ("absi", signed, abs),
        ("ctlz", unsigned, lambda a: width - a.bit_length()),
        ("cttz", unsigned, lambda a: (a & -a).bit_length() - 1 if a else width),
        ("ctpop", unsigned, int.bit_count),
    ]:
        check(f"math.{name} %a : {{0}}", f"{type} -> {type}", cases, reference, shape=(2,))
    pairs = [(a, b) for (a,), (b,) in itertools.product(signed, repeat=2) if a or b >= 0]
    text, signature = "math.ipowi %a, %b : {0}", f"{type} {type} -> {type}"
    check(text, signature, pairs, lambda a, b: integer_power(a, b, width), shape=(2,))


def test_select_by_a_scalar_and_by_a_vector():
    cases = list(itertools.product((0, 1), (3, 4), (5, 6, 7)))
    text, signature = "arith.select %a, %b, %c : {0}, {1}", "i1 i8 i8 -> i8"
    check(text, signature, cases, lambda a, b, c: b if a else c, shape=(2, 3))
    text = "%s = vector.extract %a[0, 0] : i1 from {0}\narith.select %s, %b, %c : {1}"
    check(text, signature, cases, lambda a, b, c: b if a else c, shape=(2, 3))


def test_dense_constants_keep_their_order():
    text = "arith.constant dense<[[1, 2, 3], [4, 5, -6]]> : {1}"
    assert run_op(text, "i8 -> i8", [0] * 6, shape=(2, 3)).tolist() == [1, 2, 3, 4, 5, 250]


def test_flags_reach_llvm():
    text = """%x = arith.addi %a, %a overflow<nsw, nuw> : i32
        %y = arith.shrsi %x, %a exact : i32
        arith.trunci %y overflow<nuw> : i32 to i8"""
    ir = drylane.compile(
        module_text(kernel_text(text, "i32 -> i8")), chipset="gfx942", emit="llvm"
    ).text
    assert "ashr exact" in ir and "trunc nuw" in ir
    assert "add nuw nsw" in ir or "add nsw nuw" in ir


def test_memrefs_are_selected_and_reinterpreted():
    source = """gpu.module @m {
      gpu.func @k(%x: memref<?xi32>, %y: memref<?xi32>, %out: memref<2xf32>) kernel {
        %id = gpu.thread_id x
        %c0 = arith.constant 0 : index
        %first = arith.cmpi eq, %id, %c0 : index
        %chosen = arith.select %first, %x, %y : memref<?xi32>
        %floats = arith.bitcast %chosen : memref<?xi32> to memref<?xf32>
        %value = memref.load %floats[%id] : memref<?xf32>
        memref.store %value, %out[%id] : memref<2xf32>
        gpu.return
      }
    }"""
    x, y, out = np.float32([1, 2]), np.float32([3, 4, 5]), np.zeros(2, np.float32)
    drylane.run(source, x.view("i4"), y.view("i4"), out, chipset="gfx942", block=(2, 1, 1))
    assert out.tolist() == [1, 4]
    widening = source.replace(
        "%floats =", "arith.index_cast %x : memref<?xi32> to memref<?xindex>\n%floats ="
    )
    with pytest.raises(drylane.DrylaneError, match="would have to copy"):
        drylane.compile(widening, chipset="gfx942")

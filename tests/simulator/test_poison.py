"""Poison is a finding once it is used, at the lines of its cause and its use."""

import itertools
import operator

import numpy as np
import pytest

from support.simulator import ints, kernel, run, run_clean, the_finding

KIND = "undefined-behavior"
EXACT = {"add": operator.add, "sub": operator.sub, "mul": operator.mul, "shl": operator.lshift}


def poisoned_lanes(line, width, pairs):
    """Each lane makes %r of its own pair. A byte of it goes to memory."""
    body = f"""%x = memref.load %in[%t, %c0]
        %y = memref.load %in[%t, %c1]
        %a = arith.trunci %x : i64 to i{width}
        %b = arith.trunci %y : i64 to i{width}
        %r = {line} : i{width}
        %z = arith.extui %r : i{width} to i64
        memref.store %z, %out[%t]"""
    if width == 64:
        body = body.replace("trunci", "bitcast").replace("extui", "bitcast")
    text = kernel("%in: memref<?x2xi64>, %out: memref<?xi64>", body)
    given = np.array([[x % 2**width for x in pair] for pair in pairs], np.uint64)
    report = run(text, given, np.zeros(len(pairs), np.int64), block=len(pairs))
    assert [finding.kind for finding in report.findings] in ([], [KIND])
    return [pairs[lane] for finding in report.findings for lane in finding.lanes]


def edges(width):
    half = 2 ** (width - 1)
    return [0, 1, 2, 3, -1, -2, half - 1, -half, half // 2, -half // 2, 2 ** (width // 2)]


@pytest.mark.parametrize("width", [8, 13, 32, 64])
@pytest.mark.parametrize("flag", ["nsw", "nuw"])
@pytest.mark.parametrize("name", EXACT)
def test_a_promise_not_to_wrap_is_held_to_pythons_integers(name, flag, width):
    low = -(2 ** (width - 1)) if flag == "nsw" else 0
    seconds = [0, 1, 2, width - 1] if name == "shl" else edges(width)
    pairs = list(itertools.product(edges(width), seconds))

    def wraps(pair):
        exact = EXACT[name](*((x - low) % 2**width + low for x in pair))
        return not low <= exact < low + 2**width

    found = poisoned_lanes(f"llvm.{name} %a, %b overflow<{flag}>", width, pairs)
    assert found == list(filter(wraps, pairs))


@pytest.mark.parametrize(
    ("line", "defined", "poison"),
    [
        ("llvm.shl %a, %b", [(1, 31), (-1, 0)], [(1, 32), (0, -1)]),
        ("llvm.ashr %a, %b", [(-1, 31)], [(1, 40)]),
        ("llvm.udiv %a, %b", [(-(2**31), -1)], [(5, 0)]),
        ("llvm.srem %a, %b", [(5, -1)], [(5, 0), (-(2**31), -1)]),
        ("llvm.sdiv exact %a, %b", [(-6, 3)], [(-7, 3)]),
        ("llvm.lshr exact %a, %b", [(8, 3)], [(9, 3)]),
        ("llvm.ashr exact %a, %b", [(-8, 3)], [(-9, 3)]),
        ("llvm.or disjoint %a, %b", [(4, 3)], [(5, 3)]),
    ],
)
def test_operands_for_which_an_op_has_no_result(line, defined, poison):
    assert poisoned_lanes(line, 32, defined + poison) == poison


@pytest.mark.parametrize(
    ("lines", "defined", "poison"),
    [
        ("%n = llvm.trunc %a overflow<nsw> : i32 to i8\n%r = llvm.zext %n : i8 to i32", -128, 128),
        ("%n = llvm.trunc %a overflow<nuw> : i32 to i8\n%r = llvm.zext %n : i8 to i32", 255, -1),
        ("%f = llvm.uitofp nneg %a : i32 to f32\n%r = llvm.bitcast %f : f32 to i32", 7, -7),
        ("%f = llvm.sitofp %a : i32 to f32\n%r = llvm.fptoui %f : f32 to i32", 0, -1),
        ('%r = "llvm.intr.ctlz"(%a) <{is_zero_poison = true}> : (i32) -> i32', 1, 0),
        ("%v = llvm.mlir.zero : vector<4xi32>\n%r = llvm.extractelement %v[%a : i32] : vector<4xi32>", 3, 4),
        ("%r = rocdl.readlane %ti, %a : (i32, i32) -> i32", 7, 8),
    ],
)  # fmt: skip
def test_other_sources_of_poison(lines, defined, poison):
    text = kernel("%out: memref<8xi32>, %a: i32", f"{lines}\nmemref.store %r, %out[%t]")
    run_clean(text, ints(8), defined, block=8)
    assert [finding.kind for finding in run(text, ints(8), poison, block=8).findings] == [KIND]


SHIFT = "%x = arith.shli %i1, %ti : i32 // here\n%small = arith.cmpi ult, %ti, %i32 : i32\n"


@pytest.mark.parametrize(
    "use",
    [
        "memref.store %x, %out[%t] // here",
        "memref.store %x, %tile[%t]\n%y = memref.load %tile[%t]\nmemref.store %y, %out[%t] // here",
        "%p = arith.cmpi eq, %x, %i4 : i32\nscf.if %p { // here\nmemref.store %i1, %out[%t] }",
    ],
)
def test_poison_is_reported_where_it_is_made_and_used(use):
    text = kernel("%out: memref<64xi32>", SHIFT + use, "%tile: memref<64xi32, LDS>")
    message = the_finding(KIND, text, ints(64)).message
    assert "lanes 32-63" in message and "shifts by 32 bits or more" in message


@pytest.mark.parametrize(
    "use",
    [
        "scf.if %small { memref.store %x, %out[%t] }",
        "%y = arith.select %small, %x, %i0 : i32\nmemref.store %y, %out[%t]",
        "%y = llvm.freeze %x : i32\nmemref.store %y, %out[%t]",
    ],
)
def test_poison_that_is_discarded_is_no_finding(use):
    run_clean(kernel("%out: memref<64xi32>", SHIFT + use), ints(64))


@pytest.mark.parametrize(
    ("good", "bad"),
    [
        ("arith.shli %i1, %i31", "arith.shli %i1, %i32"),
        ("arith.addi %i2147483646, %i1 overflow<nsw>", "arith.addi %i2147483647, %i1 overflow<nsw>"),
        ("arith.subi %i0, %i1 overflow<nsw>", "llvm.sub %i0, %i1 overflow<nuw>"),
    ],
)  # fmt: skip
def test_constants_make_poison_too(good, bad):
    body = "%r = {} : i32 // here\nmemref.store %r, %out[%t] // here"
    good, bad = (kernel("%out: memref<64xi32>", body.format(op)) for op in (good, bad))
    run_clean(good, ints(64), level="source")
    the_finding("undefined-behavior", bad, ints(64), level="source")

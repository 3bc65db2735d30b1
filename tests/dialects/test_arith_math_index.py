"""The declarations of arith, math and index, against upstream's."""

import pytest

from drylane.ir.registry import find_spec, op_names

from support.mlir import (
    assert_agrees_with_upstream,
    assert_each_refused_like_upstream,
    assert_read_alike,
    upstream_op_names,
)

ARGUMENTS = (
    "%i: i32, %n: index, %f: f32, %h: f16, %c: i1, %vi: vector<2x3xi32>, %vf: vector<2x3xf32>, "
    "%vc: vector<2x3xi1>, %q: f4E2M1FN, %s: f8E8M0FNU, %m: memref<4xi32>, %t: tensor<4xf32>"
)
SPECIAL = """
arith.constant 5 : index
arith.constant {note} true
arith.constant 0x7FC00000 : f32
arith.constant 1.5 : f4E2M1FN
arith.constant dense<[1.0, -0.0]> : vector<2xbf16>
arith.addi %i, %i overflow<nuw, nsw> : i32
arith.shrui %n, %n exact : index
arith.mulf %vf, %vf fastmath<fast> : vector<2x3xf32>
arith.addf %t, %t fastmath<nnan,afn> {note} : tensor<4xf32>
arith.addui_extended %vi, %vi : vector<2x3xi32>, vector<2x3xi1>
arith.mulsi_extended %i, %i : i32
arith.mului_extended %n, %n : index
arith.cmpi ule, %vi, %vi : vector<2x3xi32>
arith.cmpi "eq", %n, %n : index
arith.cmpf true, %f, %f fastmath<ninf> : f32
arith.select %c, %m, %m : memref<4xi32>
arith.select %vc, %vf, %vf : vector<2x3xi1>, vector<2x3xf32>
arith.extsi %c : i1 to i8
arith.extui %vi : vector<2x3xi32> to vector<2x3xi64>
arith.trunci %i overflow<nsw> : i32 to i3
arith.extf %h fastmath<none> : f16 to f64
arith.truncf %f : f32 to f8E5M2
arith.truncf %f to_nearest_even fastmath<contract> : f32 to bf16
arith.scaling_extf %q, %s : f4E2M1FN, f8E8M0FNU to f16
arith.scaling_truncf %f, %f upward : f32, f32 to f6E3M2FN
arith.scaling_truncf %vf, %s : vector<2x3xf32>, f8E8M0FNU to vector<2x3xf16>
arith.sitofp %i : i32 to f16
arith.uitofp %c : i1 to f64
arith.fptosi %h : f16 to i64
arith.fptoui %vf : vector<2x3xf32> to vector<2x3xi8>
arith.index_cast %m : memref<4xi32> to memref<4xindex>
arith.index_castui %n : index to i16
arith.bitcast %h : f16 to bf16
math.fma %f, %f, %f fastmath<contract> : f32
math.clampf %f to [%f, %f] fastmath<nnan> : f32
math.sincos %vf : vector<2x3xf32>
math.fpowi %vf, %vi : vector<2x3xf32>, vector<2x3xi32>
math.isnan %h {fastmath = #arith.fastmath<nsz>} : f16
index.constant -7
index.bool.constant false
index.sizeof
index.cmp uge(%n, %n)
index.casts %n : index to si8
index.castu %i : i32 to index
""".strip().splitlines()


def in_function(*lines):
    return "\n".join([f"func.func @f({ARGUMENTS}) {{", *lines, "return", "}"])


def plain_use(name):
    spec = find_spec(name)
    if name.startswith("index."):
        return f"{name} %n, %n"
    is_float = "float" in spec.signature
    value, type = ("%vf", "vector<2x3xf32>") if is_float else ("%n", "index")
    return f"{name} {', '.join([value] * len(spec.operands))} : {type}"


def test_every_op_agrees_with_upstream():
    rest = set(op_names("arith", "math", "index")) - {line.split()[0] for line in SPECIAL}
    assert_agrees_with_upstream(in_function(*SPECIAL, *map(plain_use, sorted(rest))))


@pytest.mark.parametrize("dialect", ["Arith", "Math", "Index"])
def test_no_op_of_upstream_is_missing(dialect):
    theirs = upstream_op_names(f"{dialect}/IR/{dialect}Ops")
    assert theirs == set(op_names(dialect.lower()))


REFUSED = [
    ("arith.addi %f, %f : f32", "must be signless integer or index"),
    ("arith.addf %i, %i : i32", "must be floating-point"),
    ("arith.constant 1 : si32", "makes only signless integers"),
    ('arith.constant "one"', "must be a number"),
    (
        '"arith.constant"() <{value = 1 : i32}> : () -> i64',
        "needs a value of its result's type, i64",
    ),
    ("arith.extsi %i : i32 to i32", "must be wider"),
    ("arith.truncf %h : f16 to bf16", "must be shorter"),
    ("arith.bitcast %i : i32 to f16", "cannot cast"),
    ("arith.index_cast %i : i32 to i64", "cannot cast"),
    ("arith.sitofp %vi : vector<2x3xi32> to vector<6xf32>", "shape"),
    ("arith.sitofp %i : i32 to vector<f32>", "shape"),
    ("arith.scaling_truncf %f, %vf : f32, vector<2x3xf32> to f16", "cannot change the shape"),
    ("arith.select %vc, %f, %f : vector<2x3xi1>, f32", "expected condition"),
    ("arith.cmpi oeq, %i, %i : i32", "one of eq, ne"),
    ("arith.addui_extended %vi, %vi : vector<2x3xi32>, i1", "'overflow'"),
    ("math.fpowi %vf, %i : vector<2x3xf32>, i32", "shape"),
    ("index.casts %n : index to index", "cannot cast"),
]


def test_refuses_what_upstream_refuses():
    assert_each_refused_like_upstream(REFUSED, in_function)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("arith.maxf %f, %f fastmath<nnan> : f32", "arith.maximumf %f, %f fastmath<nnan> : f32"),
        ('"arith.minf"(%f, %f) : (f32, f32) -> f32', "arith.minimumf %f, %f : f32"),
        ("arith.addui_carry %i, %i : i32, i1", "arith.addui_extended %i, %i : i32, i1"),
        ("math.abs %h : f16", "math.absf %h : f16"),
    ],
)
def test_earlier_names(old, new):
    assert_read_alike(in_function(old), in_function(new))

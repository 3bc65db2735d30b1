"""The patterns of `canonicalize`, against upstream's and by value."""

import numpy as np
import pytest

import drylane

from support import arith
from support.amdgpu import function
from support.arith import (
    all_pairs,
    assert_same_floats,
    edge_floats,
    kernel_text,
    module_text,
)
from support.mlir import upstream_reprint

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


# arith and index


def returning(lines, type):
    arguments = "%x: i32, %y: i32, %c: i1, %n: index, %f: f32, %h: f16, %v: vector<2xi8>"
    body = "\n".join(lines.split("; "))
    return f"func.func @f({arguments}) -> {type} {{\n{body}\nreturn %r : {type}\n}}"


def constants(type, *values):
    return "".join(f"%k{i} = arith.constant {value} : {type}; " for i, value in enumerate(values))


LIKE_UPSTREAM = [
    *[
        (constants("i8", -77, 5) + f"%r = arith.{name} %k0, %k1 : i8", "i8")
        for name in ("addi", "muli", "divui", "remsi", "ceildivsi", "floordivsi", "shrui", "maxui")
    ],
    *[
        (constants("f16", "0.1", "-3.0") + f"%r = arith.{name} %k0, %k1 : f16", "f16")
        for name in ("addf", "subf", "mulf", "divf", "remf", "maximumf", "minnumf")
    ],
    *[
        (constants("i32", number) + f"%r = arith.{name} {operands} : i32", "i32")
        for name, number in (("addi", 0), ("muli", 1), ("muli", 0), ("andi", -1), ("ori", 9))
        for operands in ("%x, %k0", "%k0, %x")
    ],
    *[(f"%r = arith.{name} %x, %x : i32", "i32") for name in ("subi", "xori", "andi", "minsi")],
    *[(f"%r = arith.cmpi {predicate}, %x, %x : i32", "i1") for predicate in ("sle", "ult", "ne")],
    *[
        (constants("f32", value) + f"%r = arith.{name} %f, %k0 : f32", "f32")
        for name, value in (("addf", "-0.0"), ("addf", "0.0"), ("subf", "0.0"), ("mulf", "1.0"))
    ],
    (constants("i32", 1) + "%r = arith.remui %x, %k0 : i32", "i32"),
    (constants("i32", 7, 0) + "%r = arith.divsi %k0, %k1 : i32", "i32"),
    (
        constants("i32", 3, 4) + "%s = arith.addi %x, %k0 : i32; %r = arith.addi %s, %k1 : i32",
        "i32",
    ),
    (
        constants("vector<2xi8>", "dense<[1, 100]>", "dense<3>")
        + "%r = arith.muli %k0, %k1 : vector<2xi8>",
        "vector<2xi8>",
    ),
    (
        constants("vector<2xi8>", "dense<[0, 1]>") + "%r = arith.muli %v, %k0 : vector<2xi8>",
        "vector<2xi8>",
    ),
    (constants("i8", -1, 1) + "%r = arith.cmpi ugt, %k0, %k1 : i8", "i1"),
    (constants("f32", "1.0", "2.0") + "%r = arith.cmpf ule, %k0, %k1 : f32", "i1"),
    (constants("i8", -2) + "%r = arith.extui %k0 : i8 to i32", "i32"),
    (constants("i8", -2) + "%r = arith.index_cast %k0 : i8 to index", "index"),
    (constants("i8", -2) + "%r = arith.sitofp %k0 : i8 to f16", "f16"),
    (constants("i8", -2) + "%r = arith.uitofp %k0 : i8 to f16", "f16"),
    (constants("i32", -1090519040) + "%r = arith.bitcast %k0 : i32 to f32", "f32"),
    (constants("f32", "-2.75") + "%r = arith.fptosi %k0 : f32 to i8", "i8"),
    (constants("f32", "300.0") + "%r = arith.fptosi %k0 : f32 to i8", "i8"),
    (constants("f32", "1.5") + "%r = arith.truncf %k0 : f32 to f8E5M2", "f8E5M2"),
    (constants("f32", "0.1") + "%r = arith.truncf %k0 : f32 to f16", "f16"),
    ("%k = arith.constant false; %r = arith.select %k, %x, %y : i32", "i32"),
    ("%r = arith.select %c, %f, %f : f32", "f32"),
    ("%s = arith.addi %x, %y : i32; %r = arith.subi %s, %x : i32", "i32"),
    ("%s = arith.index_cast %x : i32 to index; %r = arith.index_cast %s : index to i32", "i32"),
    ("%s = arith.extsi %x : i32 to i64; %r = arith.trunci %s : i64 to i32", "i32"),
    ("%s = arith.extui %c : i1 to i8; %r = arith.extsi %s : i8 to i32", "i32"),
    ("%s = arith.extf %h : f16 to f32; %r = arith.truncf %s : f32 to f16", "f16"),
    ("%s = arith.negf %f : f32; %r = arith.negf %s : f32", "f32"),
    ("%r = arith.index_cast %n : index to i64", "i64"),
]


def test_canonicalize_agrees_with_upstream(opt):
    source = "\n// -----\n".join(returning(*case) for case in LIKE_UPSTREAM)
    split = "--split-input-file"
    ours = upstream_reprint(opt(source, split, "--canonicalize"), split)
    theirs = upstream_reprint(source, split, "--canonicalize")
    assert ours.split("// -----") == theirs.split("// -----")


def test_a_cast_through_fewer_bits_stays(opt):
    lines = "%s = arith.index_cast %n : index to i8; %r = arith.index_cast %s : i8 to index"
    assert opt(returning(lines, "index"), "--canonicalize").count("arith.index_cast") == 2


@pytest.mark.parametrize("type", ["f4E2M1FN", "f8E4M3FNUZ", "f8E8M0FNU", "bf16", "f64"])
@pytest.mark.parametrize("name", ["addf", "mulf", "divf", "remf", "minimumf"])
def test_folding_floats_changes_no_value(opt, type, name):
    """Each pair is folded by itself, since one that cannot be would keep a whole vector."""
    pairs = list(
        zip(*[a.view(f"u{a.itemsize}")[::7] for a in all_pairs(edge_floats(type))], strict=True)
    )
    lines = [
        f"%x{i} = arith.constant {x:#x} : {type}\n%y{i} = arith.constant {y:#x} : {type}\n"
        f"%z{i} = arith.{name} %x{i}, %y{i} : {type}"
        for i, (x, y) in enumerate(pairs)
    ]
    lines.append(f"vector.from_elements {', '.join(f'%z{i}' for i in range(len(pairs)))} : {{1}}")
    source = module_text(kernel_text("\n".join(lines), f"i8 -> {type}", (len(pairs),)))
    folded, results = opt(source, "--canonicalize"), []
    assert folded.count(f"arith.{name}") < len(pairs)
    for text in (source, folded):
        dtype = np.dtype(arith.FLOATS[type])
        out = np.zeros((1, len(pairs)), f"i{dtype.itemsize}")
        drylane.run(text, np.zeros(out.shape, "i1"), out, chipset="gfx90a", block=(1, 1, 1))
        results.append(out.ravel().view(dtype))
    assert_same_floats(*results, pairs)


@pytest.mark.parametrize(
    ("name", "folds"), [("add", True), ("shru", False), ("minu", True), ("divu", False)]
)
def test_an_index_op_folds_only_if_the_width_does_not_matter(opt, name, folds):
    source = returning(constants("index", -1, 2) + f"%r = index.{name} %k0, %k1", "index")
    assert (f"index.{name}" not in opt(source, "--canonicalize")) == folds
    assert (f"index.{name}" not in upstream_reprint(source, "--canonicalize")) == folds


# amdgpu


def access(index, buffer="4x4xf32", attributes="", type="f32"):
    return f"""%i = arith.constant {index} : i32
    %z = arith.constant 0 : i32
    %v = amdgpu.raw_buffer_load {attributes} %m{{memref<{buffer}>}}[%z, %i]
        : memref<{buffer}>, i32, i32 -> {type}
    amdgpu.raw_buffer_store {attributes} %v -> %m[%z, %i] : {type} -> memref<{buffer}>, i32, i32"""


@pytest.mark.parametrize(
    ("body", "goes"),
    [
        (access(16), True),
        (access(-1), True),
        (access(12, attributes="{indexOffset = 4 : i32}", type="vector<2xf32>"), True),
        (access(15), False),
        (access(-1, type="vector<2xf32>"), False),
        (access(1 << 30), False),
        (access(16, "?x4xf32"), False),
        (access(16, "4x4xf32, strided<[8, 1]>"), False),
        (access(16, attributes="{boundsCheck = false}"), False),
    ],
)
def test_canonicalize_drops_only_what_is_surely_out_of_range(opt, body, goes):
    assert opt(function(body), "--canonicalize").count("amdgpu.raw_buffer") == (0 if goes else 2)


def test_canonicalize_simplifies_as_upstream_does(opt):
    four, eight = "vector<4xf8E8M0FNU>", "vector<2x4xf8E8M0FNU>"
    a, base = "vector<32xf4E2M1FN>", "!amdgpu.tdm_base<f16>"
    text = function(
        f"""amdgpu.lds_barrier
        amdgpu.lds_barrier
        amdgpu.memory_counter_wait load(3) ds(1)
        amdgpu.memory_counter_wait load(1) ds(4) exp(2)
        %any = memref.cast %m{{memref<64xf16>}} : memref<64xf16> to memref<?xf16>
        amdgpu.gather_to_lds %any[%i{{index}}], %l{{memref<64xf16, 3>}}[%i]
            : f32, memref<?xf16>, memref<64xf16, 3>
        %scale = vector.extract %s{{{eight}}}[1, 2] : f8E8M0FNU from {eight}
        %moved = vector.insert %scale, %t{{{four}}}[0] : f8E8M0FNU into {four}
        %d = amdgpu.scaled_mfma 16x16x128 (%moved[0] * %a{{{a}}}) * (%t[1] * %a) + %c{{vector<4xf32>}}
            : {four}, {a}, {four}, {a}, vector<4xf32>
        memref.store %d, %out{{memref<vector<4xf32>>}}[] : memref<vector<4xf32>>
        %n = arith.constant 4 : index
        %base = amdgpu.make_dma_base %m[%i], %l[%i] : memref<64xf16>, memref<64xf16, 3> -> {base}
        %copy = amdgpu.make_dma_descriptor %base globalSize [%n] globalStride [1] sharedSize [%i]
            : {base} -> !amdgpu.tdm_descriptor
        amdgpu.tensor_load_to_lds %copy : !amdgpu.tdm_descriptor"""
    )
    assert upstream_reprint(opt(text, "--canonicalize")) == upstream_reprint(text, "--canonicalize")

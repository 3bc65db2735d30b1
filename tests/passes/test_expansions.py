"""After each of these passes, upstream's conversions alone finish the kernel, with its values."""

import itertools
import re

import ml_dtypes
import numpy as np
import pytest

from support.kernels import after, kernel, simulate
from support.mlir import upstream_reprint
from support.vector import Memory, assert_same, bits, kernel_and_arguments, numbered

FINISH = """--pass-pipeline=builtin.module(convert-scf-to-cf, convert-vector-to-llvm,
    gpu.module(convert-gpu-to-rocdl{chipset=gfx942}), canonicalize, reconcile-unrealized-casts)"""


def check(step, gone, lines, want=None, /, **values):
    text, arguments = kernel_and_arguments(lines, want, values)
    text = after(step, text)
    assert not re.search(gone, text), text
    finished = upstream_reprint(text, FINISH)
    # Upstream has no lowering for the n-D accesses by which the test passes its vectors.
    assert not re.findall(r"\b(?:arith|memref|vector)\.(?!load|store)\w+", finished)
    simulate(text, *arguments)
    if want is not None:
        assert_same(arguments[-1], want, text)
    for value in values.values():
        if isinstance(value, Memory):
            assert_same(value.array, value.after, text)
    return arguments[-1]


def pairs(numbers, dtype):
    return np.array(list(itertools.product(numbers, repeat=2)), dtype).T.copy()


@pytest.mark.parametrize(
    ("name", "dtype", "reference"),
    [
        ("ceildivsi", np.int8, lambda x, y: -(-x // y)),
        ("ceildivui", np.uint8, lambda x, y: -(-x // y)),
        ("floordivsi", np.int8, np.floor_divide),
        ("maxsi", np.int8, np.maximum),
        ("maxui", np.uint8, np.maximum),
        ("minsi", np.int8, np.minimum),
        ("minui", np.uint8, np.minimum),
    ],
)
def test_integers(name, dtype, reference):
    x, y = pairs([-128, -7, -2, 1, 2, 6, 127], np.int8).view(dtype)
    x[0] = 0
    want = reference(x.astype(int), y.astype(int)).astype(dtype)
    check("arith-expand", name, f"%r = arith.{name} %x, %y : $x", want, x=x, y=y)


@pytest.mark.parametrize(
    ("name", "reference"),
    {
        "maximumf": np.maximum,
        "minimumf": np.minimum,
        "maxnumf": np.fmax,
        "minnumf": np.fmin,
    }.items(),
)
def test_floats(name, reference):
    x, y = pairs([0.0, -0.0, -1, 2, np.inf, np.nan], np.float32)
    got = check("arith-expand", name, f"%r = arith.{name} %x, %y : $x", reference(x, y), x=x, y=y)
    if "imum" in name:  # of +0 and -0, in both orders
        assert np.signbit(got[[1, 6]]).tolist() == [name == "minimumf"] * 2


def test_small_floats_only_on_request():
    x = np.float32([1.00390625, 3.3, -7e30])
    lines, want = "%r = arith.truncf %x : $x to $r", x.astype(ml_dtypes.bfloat16)
    check("arith-expand{include-bf16=true}", "arith.truncf", lines, want, x=x)
    assert "arith.truncf" in after("arith-expand", kernel_and_arguments(lines, want, {"x": x})[0])


def test_scaling():
    lines = """%s = arith.constant dense<4.0> : vector<2xf8E8M0FNU>
        %r = arith.scaling_extf %x, %s : $x, vector<2xf8E8M0FNU> to $r"""
    x = np.float16([1.5, -3])
    check("arith-expand", "scaling_extf", lines, np.float32([6, -12]), x=x)


@pytest.mark.parametrize("is_static", [True, False])
def test_views(is_static):
    a = numbered((6, 8))
    want = a[1:5:2, 2:8].reshape(2, 2, 3)[:, :, 1:2].reshape(2, 2)
    types = {
        "A": ("2x6", "16, 1", 10),
        "B": ("2x2x3", "16, 3, 1", 10),
        "C": ("2x2x1", "16, 3, 1", 11),
        "D": ("2x2", "16, 3", 11),
    }
    lines = """%a = memref.subview %m[1, 2] [<2>, <6>] [<2>, 1] : $m to @A
        %b = memref.expand_shape %a [[0], [1, 2]] output_shape [<2>, <2>, <3>] : @A into @B
        %c = memref.subview %b[0, 0, 1] [<2>, <2>, <1>] [1, 1, 1] : @B to @C
        %d = memref.collapse_shape %c [[0], [1, 2]] : @C into @D
        %p = arith.constant 0.0 : f32
        %r = vector.transfer_read %d[%c0, %c0], %p : @D, $r"""
    lines = re.sub(r"<(\d)>", r"\1" if is_static else r"%n\1", lines)
    for name, (shape, strides, offset) in types.items():
        layout = f"strided<[{strides}], offset: {offset}>"
        if not is_static:
            shape, layout = (re.sub(r"\d+", "?", part) for part in (shape, layout))
        lines = lines.replace(f"@{name}", f"memref<{shape}xf32, {layout}>")
    m = Memory(a, type=None if is_static else "memref<?x?xf32, strided<[?, ?], offset: ?>>")
    step, gone = "expand-strided-metadata, convert-vector-to-scf", r"subview|_shape"
    check(step, gone, lines, want, m=m, n1=1, n2=2, n3=3, n6=6)


@pytest.mark.parametrize("mask", ["", "inside", "around"])
@pytest.mark.parametrize("results", ["d0, d1", "d1, d0", "0, d1", "d0, 0", "d0"])
def test_transfers(results, mask):
    """The vector starts at [1, 2], and reaches over both edges."""
    along = [int(d[1]) if d != "0" else None for d in results.split(", ")]
    shape = (3, 4)[: len(along)]
    axes = sorted((a for a, d in enumerate(along) if d is not None), key=along.__getitem__)
    k = bits([shape[axis] for axis in axes]) | (not mask)
    a, v, want = numbered((3, 4)), numbered(shape, start=-50), np.full(shape, -1, np.float32)
    written = a.copy()
    for point in np.ndindex(shape):
        i, j = (n + sum(p for p, d in zip(point, along, strict=True) if d == n - 1) for n in (1, 2))
        if k[tuple(point[axis] for axis in axes)] and i < 3 and j < 4:
            want[point], written[i, j] = a[i, j], v[point]
    tail = (
        f"{', %k' * (mask == 'inside')} {{permutation_map = affine_map<(d0, d1) -> ({results})>}}"
    )
    read = f"vector.transfer_read %m[%i, %j], %p{tail} : $m, $r"
    write = f"vector.transfer_write %v, %m[%i, %j]{tail} : $v, $m"
    if mask == "around":
        read, write = (
            f"vector.mask %k {{ {read} }} : $k -> $r",
            f"vector.mask %k {{ {write} }} : $k",
        )
    values = {"i": 1, "j": 2, "k": k, "v": v, "p": np.float32(-1)}
    step = "convert-vector-to-scf", r"transfer_.*(\dx\dxf32>$|#map)|vector.mask"
    check(*step, f"%r = {read}", want, m=Memory(a), **values)
    if None not in along:
        check(*step, write, m=Memory(a, written), **values)


@pytest.mark.parametrize("type", ["vector<f32>", "vector<2xf32>", "vector<2x2xf32>"])
def test_prints_are_of_scalars_and_say_the_same(type):
    text = kernel("", f"%v = arith.constant dense<1.5> : {type}\nvector.print %v : {type}")
    expanded = after("convert-vector-to-scf", text)
    assert not re.search(r"vector.print.*vector<", expanded)
    assert simulate(expanded).output == simulate(text).output != ""

"""Run or compile elementwise ops, and the references that their values are held against.

An op is given as its text and a signature of element types, such as `f16 f16 -> i1`. The operands
are %a, %b and %c, and `{0}`, `{1}` ... stand for the signature's types, in the shape asked for.
Other ops may stand on the lines before it; in its place the last line may list the results.
"""

import math
from itertools import pairwise

import ml_dtypes
import numpy as np

from support.kernels import simulate

SMALL_FLOATS = {
    "f4E2M1FN": ml_dtypes.float4_e2m1fn,
    "f6E2M3FN": ml_dtypes.float6_e2m3fn,
    "f6E3M2FN": ml_dtypes.float6_e3m2fn,
    "f8E3M4": ml_dtypes.float8_e3m4,
    "f8E4M3": ml_dtypes.float8_e4m3,
    "f8E4M3FN": ml_dtypes.float8_e4m3fn,
    "f8E4M3FNUZ": ml_dtypes.float8_e4m3fnuz,
    "f8E4M3B11FNUZ": ml_dtypes.float8_e4m3b11fnuz,
    "f8E5M2": ml_dtypes.float8_e5m2,
    "f8E5M2FNUZ": ml_dtypes.float8_e5m2fnuz,
    "f8E8M0FNU": ml_dtypes.float8_e8m0fnu,
}
FLOATS = SMALL_FLOATS | {
    "bf16": ml_dtypes.bfloat16,
    "f16": np.float16,
    "f32": np.float32,
    "f64": np.float64,
}
SIGNED_SMALL_FLOATS = [name for name in SMALL_FLOATS if name != "f8E8M0FNU"]
ROUNDING_MODES = ["to_nearest_even", "to_nearest_away", "downward", "upward", "toward_zero"]
BLOCK = 256


def width_of(type):
    if type in FLOATS:
        return ml_dtypes.finfo(FLOATS[type]).bits
    return 64 if type == "index" else int(type[1:])


def shaped(type, shape):
    return type if shape is None else f"vector<{''.join(f'{size}x' for size in shape)}{type}>"


def kernel_text(text, signature, shape=None, name="k", threads=1):
    """Values travel in memory as whole bytes or words, so that only the op is on trial."""
    operands, results = (side.split() for side in signature.split("->"))
    types = operands + results
    count = math.prod(shape or ())
    stored = [f"i{_stored_width(type)}" for type in types]
    memrefs = [f"memref<{threads}x{count}x{type}>" for type in stored]

    def access(i):
        if shape is None:
            return "memref", f"%m{i}[%id, %c0] : {memrefs[i]}"
        return "vector", f"%m{i}[%id, %c0] : {memrefs[i]}, {shaped(stored[i], (count,))}"

    lines = ["%id = gpu.global_id x", "%c0 = arith.constant 0 : index"]
    for i, type in enumerate(operands):
        lines.append("%v{} = {}.load {}".format(i, *access(i)))
        lines += _casts(f"%v{i}", f"%{'abc'[i]}", _steps(type, shape))
    names = [f"%r{i}" for i in range(len(operands), len(types))]
    *before, last = text.format(*[shaped(type, shape) for type in types]).splitlines()
    lines += before
    if last.startswith("%"):
        names = last.split(", ")
    else:
        lines.append(f"{', '.join(names)} = {last}")
    for i, (type, value) in enumerate(zip(results, names, strict=True), len(operands)):
        lines += _casts(value, f"%out{i}", _steps(type, shape)[::-1])
        dialect, place = access(i)
        lines.append(f"{dialect}.store %out{i}, {place}")
    parameters = [f"%m{i}: {memref}" for i, memref in enumerate(memrefs)]
    body = "\n".join(lines)
    return f"gpu.func @{name}({', '.join(parameters)}) kernel {{\n{body}\ngpu.return\n}}"


def module_text(*kernels):
    return "\n".join(["gpu.module @m {", *kernels, "}"])


def run_op(text, signature, *arrays, chip="gfx90a", shape=None, rewrite=str):
    """Floats come and go in their dtype. Integers come as any numbers, and go as unsigned ones.

    `rewrite` takes the module's text, and gives the one to run.
    """
    operands, results = (side.split() for side in signature.split("->"))
    count, each = len(arrays[0]), math.prod(shape or ())
    blocks = -(-count // (each * BLOCK))
    padded, layout = blocks * BLOCK * each, (blocks * BLOCK, each)
    inputs = [
        np.resize(_to_bits(array, type), padded).reshape(layout)
        for array, type in zip(arrays, operands, strict=True)
    ]
    outputs = [np.zeros(layout, f"u{_stored_width(type) // 8}") for type in results]
    source = rewrite(module_text(kernel_text(text, signature, shape, threads=blocks * BLOCK)))
    arguments = [array.view(f"i{array.itemsize}") for array in inputs + outputs]
    simulate(source, *arguments, chipset=chip, grid=blocks, block=BLOCK, sanitize=False)
    found = [
        output.ravel()[:count].view(FLOATS.get(type, output.dtype))
        for output, type in zip(outputs, results, strict=True)
    ]
    return found[0] if len(found) == 1 else found


def every_value(type):
    width = width_of(type)
    return np.arange(1 << width, dtype=f"u{-(-width // 8)}").view(FLOATS[type])


def random_floats(type, count, seed=0):
    """Bit patterns drawn evenly, so that every exponent is as likely."""
    size = np.dtype(FLOATS[type]).itemsize
    bits = np.random.default_rng(seed).integers(1 << width_of(type), size=count, dtype=f"u{size}")
    return bits.view(FLOATS[type])


def edge_floats(type):
    info = ml_dtypes.finfo(FLOATS[type])
    sizes = [0, info.smallest_subnormal, info.smallest_normal, 0.5, 1, 1.5, 2, 2.5, 3, info.max]
    values = np.array([*sizes, np.inf], np.float64)
    return as_type(np.concatenate([values, -values, [np.nan]]), type)


def all_pairs(values):
    return np.repeat(values, len(values)), np.tile(values, len(values))


def as_type(values, type):
    with np.errstate(all="ignore"):
        return np.asarray(values).astype(FLOATS[type])


def exact(values):
    return as_type(values, "f64")


def rounded(values, type, mode="to_nearest_even"):
    """f64s rounded once to a signed type, by finding the neighbours of each.

    ml_dtypes has no other modes, and rounds an f64 twice.
    """
    info, size = ml_dtypes.finfo(FLOATS[type]), np.abs(values)
    with np.errstate(all="ignore"):
        exponent = np.maximum(np.frexp(size)[1] - 1, math.log2(info.smallest_normal)).astype(int)
        units = np.ldexp(size, info.nmant - exponent)
        is_inward = {"toward_zero": True, "downward": values > 0, "upward": values < 0}.get(mode)
        if is_inward is None:
            away = np.floor(units) + (units % 1 >= 0.5)
            whole = np.rint(units) if mode == "to_nearest_even" else away
        else:
            whole = np.where(is_inward, np.floor(units), np.ceil(units))
        result = np.ldexp(whole, exponent - info.nmant)
    stays_finite = np.isfinite(size) & (False if is_inward is None else is_inward)
    overflow = np.where(stays_finite, float(info.max), np.inf)
    return as_type(np.copysign(np.where(result > float(info.max), overflow, result), values), type)


def assert_same_floats(found, expected, *inputs):
    """Equal bit for bit, except that any NaN equals any NaN."""
    found, expected = exact(found), exact(expected)
    same = (found.view("u8") == expected.view("u8")) | (np.isnan(found) & np.isnan(expected))
    cases = [
        f"{[array[i] for array in inputs]} gave {found[i]!r}, not {expected[i]!r}"
        for i in np.flatnonzero(~same)[:5]
    ]
    assert not cases, f"{np.sum(~same)} wrong: " + "; ".join(cases)


def _stored_width(type):
    return max(8, 1 << (width_of(type) - 1).bit_length())


def _steps(type, shape):
    """The element types and shapes from memory to the op."""
    stored, row = f"i{_stored_width(type)}", None if shape is None else (math.prod(shape),)
    steps = [(stored, row), (stored, shape), (f"i{width_of(type)}", shape), (type, shape)]
    return list(dict.fromkeys(steps))


def _casts(value, last, steps):
    lines = []
    for n, (source, result) in enumerate(pairwise(steps)):
        growth = width_of(result[0]) - width_of(source[0])
        op = "arith.bitcast" if growth == 0 else "arith.extui" if growth > 0 else "arith.trunci"
        op = "arith.index_cast" if "index" in (source[0], result[0]) else op
        op = "vector.shape_cast" if source[1] != result[1] else op
        lines.append(f"{last}_{n} = {op} {value} : {shaped(*source)} to {shaped(*result)}")
        value = f"{last}_{n}"
    same = shaped(*steps[-1])
    return [*lines, f"{last} = builtin.unrealized_conversion_cast {value} : {same} to {same}"]


def _to_bits(array, type):
    dtype = f"u{_stored_width(type) // 8}"
    if type in FLOATS:
        assert array.dtype == FLOATS[type]
        return np.ascontiguousarray(array).view(dtype)
    return np.array([int(number) % (1 << width_of(type)) for number in array], dtype)

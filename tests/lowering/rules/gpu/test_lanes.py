"""Shuffles, rotations and broadcasts, against their definitions."""

import numpy as np
import pytest

import drylane

from support.kernels import assert_compiles
from support.lanes import TARGETS, kernel, run_on

SOURCES = {
    "xor": np.bitwise_xor,
    "up": np.subtract,
    "down": np.add,
    "idx": lambda lane, at: np.full_like(lane, at),
}


def shuffles(type, cases, dynamic):
    """Lines that shuffle `%x` for each (mode, offset, width), and give 0 where that is not valid."""
    lines = [f"%none = arith.constant {'dense<0>' if 'vector' in type else 0} : {type}"]
    for i, (mode, offset, width) in enumerate(cases):
        for name, number in (("o", offset), ("w", width)):
            lines.append(f"%{name}c{i} = arith.constant {number} : i32")
            lines.append(
                f"%{name}{i} = arith.addi %{name}c{i}, {'%zero' if dynamic else '%z'} : i32"
            )
        lines.append(f"%s{i}, %ok{i} = gpu.shuffle {mode} %x, %o{i}, %w{i} : {type}")
        lines.append(f"%r{i} = arith.select %ok{i}, %s{i}, %none : {type}")
    return "\n".join(["%z = arith.constant 0 : i32", *lines])


def shuffled(x, wave, mode, offset, width):
    thread = np.arange(len(x))
    lane = thread % wave
    source = SOURCES[mode](lane, offset)
    valid = (lane < width) & (source >= 0) & (source < width)
    moved = x[np.where(valid, thread - lane + source, 0)]
    return np.where(valid.reshape(-1, *[1] * (x.ndim - 1)), moved, 0)


@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize(("chip", "wave"), TARGETS)
def test_shuffle(chip, wave, dynamic):
    cases = [
        (mode, offset, width)
        for width in (wave, 16, wave - 9)
        for mode, offset in (("xor", 5), ("xor", wave - 2), ("up", 3), ("down", 7), ("idx", 11))
    ]
    cases += [("idx", wave - 1, wave), ("up", 0, wave)]
    x = np.arange(1, 2 * wave + 1, dtype=np.int32)
    text = kernel("i32", shuffles("i32", cases, dynamic), len(cases))
    for case, got in zip(cases, run_on(chip, wave, text, x, len(cases)), strict=True):
        np.testing.assert_array_equal(got, shuffled(x, wave, *case), str(case))
    assert_compiles(text, chip, wave=wave)


@pytest.mark.parametrize(("chip", "wave"), TARGETS)
def test_every_constant_xor(chip, wave):
    cases = [("xor", mask, wave) for mask in range(wave)]
    x = np.arange(1, wave + 1, dtype=np.int32)
    got = run_on(chip, wave, kernel("i32", shuffles("i32", cases, False), wave), x, wave)
    np.testing.assert_array_equal(got, [shuffled(x, wave, *case) for case in cases])


def test_constant_xor_is_the_instruction_that_llvm_names_so():
    """LLVM's printer decodes the patterns, apart from the simulator."""
    named = {
        1: "quad_perm:[1,0,3,2]",
        2: "quad_perm:[2,3,0,1]",
        3: "quad_perm:[3,2,1,0]",
        4: "swizzle(SWAP,4)",
        7: "row_half_mirror",
        8: "row_ror:8",
        15: "row_mirror",
        31: "swizzle(REVERSE,32)",
        32: "v_permlane64_b32",
    }
    text = kernel("i32", shuffles("i32", [("xor", mask, 64) for mask in named], False), len(named))
    assembly = drylane.compile(text, chipset="gfx1100", wave=64, emit="asm").text
    assert [name for name in named.values() if name not in assembly] == []
    assert "ds_bpermute" not in assembly


@pytest.mark.parametrize(("chip", "wave"), [target for target in TARGETS if target[1] == 64])
def test_shuffle_across_the_halves_of_a_partial_wave(chip, wave):
    cases = [("down", 20, 40), ("up", 15, 40), ("xor", 33, 40)]
    x = np.arange(1, 41, dtype=np.int32)
    got = run_on(chip, wave, kernel("i32", shuffles("i32", cases, False), 3), x, 3)
    np.testing.assert_array_equal(got, [shuffled(x, wave, *case) for case in cases])


@pytest.mark.parametrize(
    ("type", "dtype", "shape"),
    [("i8", np.int8, ()), ("i64", np.int64, ()), ("vector<3xi16>", np.int16, (3,))],
)
def test_shuffle_of_any_width(type, dtype, shape):
    cases = [("xor", 1, 64), ("xor", 16, 64), ("xor", 32, 64), ("up", 1, 64), ("idx", 40, 64)]
    limit = np.iinfo(dtype).max
    x = np.random.default_rng(0).integers(-limit, limit, (64, *shape), dtype)
    text = kernel(type, shuffles(type, cases, False), len(cases))
    for chip in ("gfx942", "gfx1100"):
        got = run_on(chip, 64, text, x, len(cases))
        np.testing.assert_array_equal(got, [shuffled(x, 64, *case) for case in cases])
        assert_compiles(text, chip, wave=64)


@pytest.mark.parametrize("dynamic", [False, True])
def test_later_groups_of_lanes_get_upstreams_values(dynamic):
    cases = [("xor", 3, 16), ("down", 5, 16)]
    lines = shuffles("i32", cases, dynamic).replace("%none : i32", "%x : i32")
    lines = lines.replace("%s0, %x", "%s0, %s0").replace("%s1, %x", "%s1, %s1")
    x = np.arange(64, dtype=np.int32)
    got = run_on("gfx942", 64, kernel("i32", lines, 2), x, 2)
    np.testing.assert_array_equal(got, [x ^ 3, np.where(x % 16 < 11, x + 5, x)])


@pytest.mark.parametrize(("chip", "wave"), TARGETS)
def test_rotate(chip, wave):
    lines = f"""
        %r0, %all = gpu.rotate %x, 5, {wave} : i32
        %r1, %some = gpu.rotate %x, 3, 8 : i32
        %r2 = arith.extui %all : i1 to i32
        %r3 = arith.extui %some : i1 to i32"""
    x, text = np.arange(wave, dtype=np.int32), kernel("i32", lines, 4)
    want = [np.roll(x, -5), np.roll(x.reshape(-1, 8), -3, 1).ravel(), x >= 0, x < 8]
    np.testing.assert_array_equal(run_on(chip, wave, text, x, 4), want)
    assert_compiles(text, chip, wave=wave)


@pytest.mark.parametrize(("chip", "wave"), [("gfx942", 64), ("gfx1100", 32)])
@pytest.mark.parametrize(
    ("type", "dtype", "shape"),
    [("index", np.int64, ()), ("f16", np.float16, ()), ("vector<3xf32>", np.float32, (3,))],
)
def test_broadcast(chip, wave, type, dtype, shape):
    lines = f"""
        %c9 = arith.constant 9 : i32
        %lane = arith.addi %c9, %zero : i32
        %r0 = gpu.subgroup_broadcast %x, specific_lane %lane : {type}
        %r1 = gpu.subgroup_broadcast %x, first_active_lane : {type}
        %c5 = arith.constant 5 : index
        %late = arith.cmpi uge, %t, %c5 : index
        %r2 = scf.if %late -> {type} {{
          %first = gpu.subgroup_broadcast %x, first_active_lane : {type}
          scf.yield %first : {type}
        }} else {{
          scf.yield %x : {type}
        }}"""
    x = np.arange(wave * np.prod(shape, dtype=int)).reshape(wave, *shape).astype(dtype)
    text = kernel(type, lines, 3)
    want = [x[[9] * wave], x[[0] * wave], x[np.minimum(np.arange(wave), 5)]]
    np.testing.assert_array_equal(run_on(chip, wave, text, x, 3), want)
    assert_compiles(text, chip, wave=wave)


@pytest.mark.parametrize(
    ("chip", "width", "note"), [("gfx1100", 64, "--wave 64"), ("gfx942", 128, "gpu.subgroup_size")]
)
def test_refuses_a_shuffle_wider_than_the_wave(chip, width, note):
    text = kernel("i32", shuffles("i32", [("xor", 1, width)], False), 1)
    with pytest.raises(
        drylane.DrylaneError, match=f"width {width} is wider than the wave"
    ) as found:
        drylane.compile(text, chipset=chip)
    assert note in str(found.value)

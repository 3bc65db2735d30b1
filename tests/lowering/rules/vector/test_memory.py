"""Loads and stores of vectors, plain, masked and indexed, against NumPy."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import drylane

from support.vector import Memory, bits, check, nd_shapes, numbered, refusal, shapes, simulate

few = settings(max_examples=15)
LOAD = "%r = vector.maskedload %m[%i], %k, %v : $m, $k, $v into $r"
STORE = "vector.maskedstore %m[%i], %k, %v : $m, $k, $v"
BUFFER = "memref<12xf32, #amdgpu.address_space<fat_raw_buffer>>"
PADDED = "memref<?x?x?xf32, strided<[?, ?, 1], offset: ?>>"


def region(shape):
    """Where a vector lies in a 3-D array, from [1, 2, 1] on."""
    sizes = (1,) * (3 - len(shape)) + shape
    return tuple(slice(at, at + size) for at, size in zip((1, 2, 1), sizes, strict=True))


def padded():
    return numbered((5, 8, 7))[:, 1:7, 1:6]


@few
@given(shapes)
def test_load_and_store(shape):
    m, v = Memory(padded(), type=PADDED), numbered(shape, start=900)
    want = m.array[region(shape)].reshape(shape).copy()
    m.after[region(shape)] = v
    lines = "%r = vector.load %m[%i, %j, %i] : $m, $r\nvector.store %v, %m[%i, %j, %i] : $m, $v"
    simulate(lines, want, m=m, v=v, i=1, j=2)


@few
@given(nd_shapes, st.integers(0, 9))
def test_masked_load_and_store(shape, seed):
    m, v, k = Memory(padded(), type=PADDED), -numbered(shape), bits(shape, seed)
    old = m.array[region(shape)].reshape(shape).copy()
    m.after[region(shape)] = np.where(k, v, old)
    lines = f"{LOAD}\n{STORE}".replace("[%i]", "[%i, %j, %i]")
    simulate(lines, np.where(k, old, v), m=m, k=k, v=v, i=1, j=2)


def test_rows_keep_the_alignment_that_their_stride_allows():
    m = Memory(numbered((2, 6)))
    line = "%r = vector.load %m[%c0, %c0] {alignment = 16, nontemporal = true} : $m, $r"
    text = simulate(line, m.array[:, :4], m=m)
    loads = [
        line
        for line in drylane.compile(text, "gfx942", emit="llvm").text.splitlines()
        if " = load " in line
    ]
    assert ["align 16" in loads[0], "align 8" in loads[1]] == [True, True]
    assert all("nontemporal" in load for load in loads)


@pytest.mark.parametrize("dtype", [np.bool_, np.int8, np.float16, np.float64, np.int64])
@pytest.mark.parametrize("step", [1, 2])
def test_masked_off_elements_may_be_outside(dtype, step):
    array = (numbered(6 * step) % 3).astype(dtype)[::step]
    m = Memory(array)
    m.type = m.type.replace(">", f", strided<[{step}]>>")
    k, v = np.array([1, 0, 1, 0, 0], bool), (numbered(5) % 2).astype(dtype)
    want = v.copy()
    want[[0, 2]], m.after[[3, 5]] = array[[3, 5]], v[[0, 2]]
    (check if step == 1 else simulate)(f"{LOAD}\n{STORE}", want, m=m, k=k, v=v, i=3)


@pytest.mark.parametrize("bit", [False, True])
def test_mask_of_one_condition(bit):
    m, v = Memory(numbered(4)), -numbered(4)
    m.after = v if bit else m.after
    lines = f"%k = vector.broadcast %b : i1 to $k\n{LOAD}\n{STORE}".replace("$k", "vector<4xi1>")
    check(lines, numbered(4) if bit else v, m=m, b=np.bool_(bit), v=v, i=0 if bit else 1000)


def test_constant_mask():
    m, v = Memory(numbered(2), after=-numbered(2)), -numbered(4)
    lines = f"%k = vector.constant_mask [2] : $k\n{LOAD}\n{STORE}".replace("$k", "vector<4xi1>")
    check(lines, np.float32([1, 2, -3, -4]), m=m, v=v, i=0)


def test_through_a_buffer():
    m, k, v = Memory(numbered(12)), np.array([1, 0, 1, 1], bool), -numbered(4)
    m.after[[9, 11]] = -1, -3
    accesses = f"{LOAD}\n{STORE}".replace("%m", "%buffer").replace("$m", BUFFER)
    lines = f"%buffer = amdgpu.fat_raw_buffer_cast %m : $m to {BUFFER}\n{accesses}"
    check(lines, np.float32([10, -2, 12, 0]), m=m, k=k, v=v, i=9)


@pytest.mark.parametrize("start", [2, 3])
def test_masked_elements_of_four_bits(start):
    nibbles, k = np.arange(12), np.array([1, 1, 0, 1], bool)
    after = nibbles.copy()
    after[start : start + 4][k] = 15
    m = Memory(*[(n[::2] | n[1::2] << 4).astype(np.int8) for n in (nibbles, after)])
    types = "memref<12xi4>, $k, vector<4xi4>"
    lines = f"""
        %n = memref.view %m[%c0][] : $m to memref<12xi4>
        %ones = arith.constant dense<-1> : vector<4xi4>
        %x = vector.maskedload %n[%i], %k, %ones : {types} into vector<4xi4>
        vector.maskedstore %n[%i], %k, %ones : {types}
        %r = arith.extui %x : vector<4xi4> to $r"""
    check(lines, np.where(k, nibbles[start : start + 4], 15).astype(np.int32), m=m, k=k, i=start)


@pytest.mark.parametrize(
    ("shape", "dtype"), [((5,), np.int32), ((2, 3), np.int64), ((4,), np.int8)]
)
def test_gather_and_scatter(shape, dtype):
    m = Memory(np.asfortranarray(numbered((3, 9))), type="memref<3x9xf32, strided<[1, 3]>>")
    k, v = bits(shape), -numbered(shape)
    offsets = np.array([3, -2, 0, 3, -4, 1])[: v.size].reshape(shape)
    want = np.where(k, m.array[1, 4 + offsets], v)
    m.after[1, 4 + offsets[k]] = v[k]
    lines = """
        %r = vector.gather %m[%i, %j][%o], %k, %v : $m, $o, $k, $v into $r
        vector.scatter %m[%i, %j][%o], %k, %v : $m, $o, $k, $v"""
    check(lines, want, m=m, o=np.where(k, offsets, 100).astype(dtype), k=k, v=v, i=1, j=4)


def test_masked_gather():
    lines = """%r = vector.mask %outer {
        vector.gather %m[%c0][%o], %k, %v : $m, $o, $k, $v into $r } : $k -> $r"""
    masks = {"outer": np.array([1, 1, 0], bool), "k": np.array([1, 0, 1], bool)}
    values = {"o": np.int32([2, 50, 50]), "v": -numbered(3)}
    check(lines, np.float32([3, -2, -3]), m=Memory(numbered(4)), **masks, **values)


@pytest.mark.parametrize("seed", range(3))
def test_expand_and_compress(seed):
    k, v = bits(7, seed), -numbered(7)
    m, want = Memory(numbered(1 + k.sum())), v.copy()
    want[k], m.after[1:] = m.array[1:], v[k]
    lines = f"{LOAD}\n{STORE}".replace("maskedload", "expandload")
    run = simulate if seed else check
    run(lines.replace("maskedstore", "compressstore"), want, m=m, k=k, v=v, i=1)


def test_type_cast_and_memrefs_of_vectors():
    m, v = Memory(numbered((3, 1, 2, 4))), -numbered((2, 4))
    m.after[2, 0] = v
    lines = """
        %n = vector.type_cast %m : $m to memref<3x1x$v>
        %r = vector.load %n[%i, %c0] : memref<3x1x$v>, $r
        vector.store %v, %n[%j, %c0] : memref<3x1x$v>, $v"""
    check(lines, m.after[1, 0], m=m, v=v, i=1, j=2)


def test_type_cast_refuses_to_change_the_layout():
    line = "%n = vector.type_cast %m : $m to memref<2xvector<3xf32>>"
    assert "changes the layout" in refusal(line, m=Memory(numbered((2, 3))))


def test_refuses_more_dimensions_than_the_memref_has():
    values = {"m": Memory(numbered(4)), "k": bits((2, 2)), "v": numbered((2, 2)), "i": 0}
    assert "fewer dimensions" in refusal(STORE, **values)


def test_refuses_a_tensor():
    lines = """
        %ones = arith.constant dense<1.0> : tensor<4xf32>
        %r = vector.transfer_read %ones[%c0], %p : tensor<4xf32>, $r"""
    assert "bufferize first" in refusal(lines, numbered(4), p=np.float32(0))


def test_refuses_a_masked_access_too_large_to_unroll():
    v = np.zeros((64, 512), np.float32)
    lines = f"%k = vector.create_mask %i, %i : $k\n{STORE}".replace("[%i]", "[%i, %i]")
    assert "would unroll" in refusal(
        lines.replace("$k", "vector<64x512xi1>"), m=Memory(v), v=v, i=0
    )

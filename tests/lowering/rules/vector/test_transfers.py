"""Transfers, against a loop over their elements."""

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import drylane

from support.vector import Memory, bits, check, numbered, refusal, shapes, simulate, spelled


class Transfer:
    """`along` has the memref's dimension for each of the vector's, or None for a broadcast."""

    def __init__(self, array, shape, along, start, in_bounds, mask_seed=None, outside=False):
        self.array, self.shape, self.along, self.start = array, shape, along, start
        self.axes = sorted((a for a, d in enumerate(along) if d is not None), key=along.__getitem__)
        self.mask = np.ones([shape[axis] for axis in self.axes] or 1, bool)
        self.values = {f"i{d}": at for d, at in enumerate(start)}
        self.indices = spelled(f"%{name}" for name in self.values)
        results = ", ".join("0" if d is None else f"d{d}" for d in along)
        inputs = ", ".join(f"d{d}" for d in range(array.ndim))
        self.attributes = (
            f"{{permutation_map = affine_map<({inputs}) -> ({results})>, "
            f"in_bounds = {str(in_bounds).lower()}}}"
        )
        self.outside = outside and mask_seed is not None
        self.operand = "" if mask_seed is None or outside else ", %k"
        if mask_seed is not None:
            self.mask = self.values["k"] = bits(self.mask.shape, mask_seed)
        strides = spelled(stride // array.itemsize for stride in array.strides)
        layout = f", strided<{strides}>" if array.ndim else ""
        self.memory = Memory(array, type=f"memref<{'?x' * array.ndim}f32{layout}>")

    def points(self):
        """Each element of the vector, whether its mask is set, and its place if that is inside."""
        for point in np.ndindex(self.shape):
            place = list(self.start)
            for axis in self.axes:
                place[self.along[axis]] += point[axis]
            inside = all(at < size for at, size in zip(place, self.array.shape, strict=True))
            is_set = self.mask[tuple(point[axis] for axis in self.axes) or 0]
            yield point, is_set, tuple(place) if inside else None

    def read(self, run):
        other = numbered(self.shape, start=-900)
        want = np.full(self.shape, -1, np.float32)
        for point, is_set, place in self.points():
            if is_set and place is not None:
                want[point] = self.array[place]
            elif self.outside and not is_set:
                want[point] = other[point]
        op = f"vector.transfer_read %m{self.indices}, %p{self.operand} {self.attributes} : $m, $r"
        op = f"vector.mask %k, %other {{ {op} }} : $k -> $r" if self.outside else op
        run(f"%r = {op}", want, m=self.memory, p=np.float32(-1), other=other, **self.values)

    def write(self, run):
        v = numbered(self.shape, start=-900)
        for point, is_set, place in self.points():
            if is_set and place is not None:
                self.memory.after[place] = v[point]
        op = f"vector.transfer_write %v, %m{self.indices}{self.operand} {self.attributes} : $v, $m"
        op = f"vector.mask %k {{ {op} }} : $k" if self.outside else op
        run(op, m=self.memory, v=v, **self.values)


@st.composite
def transfers(draw, broadcasts):
    array = numbered([size + 1 for size in draw(shapes)])
    array = array.T if draw(st.booleans()) else array
    choices = draw(st.permutations([*range(array.ndim), *[None] * broadcasts]))
    along = choices[: draw(st.integers(0, len(choices)))]
    shape = tuple(draw(st.integers(1, 4)) for _ in along)
    start = [draw(st.integers(0, n - 1 + 2 * (d in along))) for d, n in enumerate(array.shape)]
    in_bounds = [
        (d is None or start[d] + size <= array.shape[d]) and draw(st.booleans())
        for d, size in zip(along, shape, strict=True)
    ]
    seed = draw(st.none() | st.integers(0, 9))
    return Transfer(array, shape, along, start, in_bounds, seed, draw(st.booleans()))


@settings(max_examples=60)
@given(transfers(broadcasts=1))
def test_read(transfer):
    transfer.read(simulate)


@settings(max_examples=60)
@given(transfers(broadcasts=0))
def test_write(transfer):
    transfer.write(simulate)


@pytest.mark.exhaustive
@settings(max_examples=80)
@given(transfers(broadcasts=2), transfers(broadcasts=0))
def test_random_transfers_compile(read, write):
    read.read(check)
    write.write(check)


@pytest.mark.parametrize("along", [[0, 1], [1, 0]])
def test_masked_tile_over_the_corner(along):
    for direction in (Transfer.read, Transfer.write):
        direction(Transfer(numbered((5, 6)), (3, 4), along, [3, 4], [False, False], 1), check)


def test_memref_of_vectors():
    m, v = Memory(numbered((3, 4))), -numbered((2, 4))
    want = np.stack([m.array[2], np.zeros(4, np.float32)])
    m.after[2] = v[0]
    lines = """
        %n = vector.type_cast %m : $m to memref<3x$p>
        %r = vector.transfer_read %n[%i], %p : memref<3x$p>, $r
        vector.transfer_write %v, %n[%i] : $v, memref<3x$p>"""
    check(lines, want, m=m, v=v, p=want[1], i=2)


def test_a_mask_picks_whole_elements_of_a_memref_of_vectors():
    m, v, k = Memory(numbered((3, 4))), -numbered((3, 4)), np.array([1, 0, 1], bool)
    want = np.where(k[:, None], m.array, 0)
    m.after[k] = v[k]
    lines = """
        %n = vector.type_cast %m : $m to memref<3x$p>
        %r = vector.mask %k { vector.transfer_read %n[%c0], %p : memref<3x$p>, $r } : $k -> $r
        vector.mask %k { vector.transfer_write %v, %n[%c0] : $v, memref<3x$p> } : $k"""
    check(lines, want, m=m, v=v, p=want[1], k=k)


def test_refuses_another_element_type():
    line = "vector.transfer_write %v, %m[%c0] : $v, $m"
    assert "vector.bitcast" in refusal(line, m=Memory(numbered(4)), v=numbered(4, np.int8))


@settings(max_examples=20)
@given(shapes, st.data())
def test_create_mask(shape, data):
    bounds = [data.draw(st.integers(-1, 5) | st.just(1 << 32)) for _ in shape or (1,)]
    want = np.zeros(shape or 1, bool)
    want[tuple(slice(max(bound, 0)) for bound in bounds)] = True
    values = {f"n{i}": bound for i, bound in enumerate(bounds)}
    operands = ", ".join(f"%{name}" for name in values)
    simulate(f"%r = vector.create_mask {operands} : $r", want.reshape(shape), **values)


def test_masks_compile():
    want = np.zeros((3, 4), bool)
    want[:2, :3] = True
    check("%r = vector.constant_mask [2, 3] : $r", want)
    check("%r = vector.create_mask %i, %j : $r", want, i=2, j=3)


@pytest.mark.parametrize("start", [0, 4, 7, 12])
def test_a_row_that_is_in_bounds_takes_one_wide_access(start):
    lines = """
        %v = vector.transfer_read %m[%i], %pad : $m, vector<8xbf16>
        vector.transfer_write %v, %n[%i] : vector<8xbf16>, $n
        %r = vector.shape_cast %v : vector<8xbf16> to vector<2x4xbf16>"""
    data, pad = numbered(12, ml_dtypes.bfloat16), ml_dtypes.bfloat16(-1)
    want = np.concatenate([data, np.full(8, pad)])[start : start + 8].reshape(2, 4)
    copied = np.where((np.arange(12) - start) // 8 == 0, data, 0 * data)
    text = simulate(lines, want, m=Memory(data), n=Memory(0 * data, copied), i=start, pad=pad)
    text = text.replace("%v =", "%j = arith.addi %i, %t : index\n%v =").replace("[%i]", "[%j]")
    assembly = drylane.compile(text, "gfx942", emit="asm").text
    assert "global_load_dwordx4" in assembly
    assert assembly.count("global_store_dwordx4") == 2  # the transfer, and the result

"""Addresses, and the loads and stores that go through pointers."""

from __future__ import annotations

from functools import partial

import numpy as np

from drylane.dialects.llvm.memory import gep_indices
from drylane.dialects.llvm_types import (
    FAT_BUFFER,
    PRIVATE,
    ArrayType,
    StructType,
    field_offsets,
    size_and_alignment,
)
from drylane.ir.core import Operation, Value
from drylane.ir.types import Type
from drylane.lowering.annotations import LABEL
from drylane.simulator.host.arrays import Array
from drylane.simulator.host.bits import signed, wrapped
from drylane.simulator.source.addresses import APERTURES
from drylane.simulator.source.encoding import (
    from_bytes,
    replaced,
    stored_size,
    subvector,
    to_bytes,
    value_runs,
)
from drylane.simulator.source.ops.buffers import BufferAccess
from drylane.simulator.source.regions import Region
from drylane.simulator.source.sites import OpSite, Step, models
from drylane.simulator.source.values import Held, compute, data_of, move
from drylane.support.diagnostics import DrylaneError

_PRIVATE_BYTES = 1 << 18
"""The largest alloca that is simulated."""


class PointerAccess:
    """Memory as one pointer operand of an op sees it, be that a plain or a fat pointer."""

    def __init__(self, site: OpSite, position: int) -> None:
        self._site = site
        self._memory = site.memory
        self._space = site.space(position)
        self._buffer = BufferAccess(site) if self._space == FAT_BUFFER else None
        if site.operands[position].type.width > 64 and not self._buffer:
            raise site.unmodelled(f"in address space {self._space}")

    def load(self, pointer: Held, size: int, mask: Array) -> Held:
        if self._buffer:
            return self._buffer.load(self._buffer.place_of(pointer), size, mask)
        return self._memory.load(self._site, self._space, pointer, size, mask)

    def store(self, pointer: Held, octets: Held, mask: Array) -> None:
        if self._buffer:
            self._buffer.store(self._buffer.place_of(pointer), octets, mask)
        else:
            self._memory.store(self._site, self._space, pointer, octets, mask)

    def update(self, pointer: Held, operands: list[Held], apply: Step) -> Held:
        if self._buffer:
            return self._buffer.update(self._buffer.place_of(pointer), operands, apply)
        site = self._site
        return self._memory.update(site, self._space, pointer, operands, site.state.mask, apply)


def advanced(pointer: Held, offset: Array | int) -> Held:
    """A plain or fat pointer, moved on by some bytes."""
    if type(pointer) is tuple:
        return (*pointer[:4], advanced(pointer[4], offset))
    width = 8 * data_of(pointer).itemsize
    step = wrapped(np.asarray(offset), width)
    return compute(lambda address: address + step, pointer)


def _offset_terms(op: Operation) -> tuple[int, list[tuple[int, int]]]:
    """The constant part of the offset in bytes, and the scale and width of each other index."""
    type, constant, scales = op["elem_type"], 0, []
    for depth, index in enumerate(gep_indices(op)):
        if depth and isinstance(type, StructType):
            assert isinstance(index, int)
            constant, type = constant + field_offsets(type)[index], type.fields[index]
            continue
        if depth:
            type = type.item if isinstance(type, ArrayType) else type.element
        if isinstance(index, Value):
            scales.append((size_and_alignment(type)[0], index.type.width))
        else:
            constant += index * size_and_alignment(type)[0]
    return constant, scales


@models("llvm.", "getelementptr")
def element_pointer(site: OpSite) -> Step:
    constant, scales = _offset_terms(site.op)
    is_fat, count = site.space(0) == FAT_BUFFER, site.type.count
    if site.type.width > 64 and not is_fat:
        raise site.unmodelled(f"in address space {site.space(0)}")
    width = min(site.type.width, 64)
    ones = (1 << width) - 1

    def function(address: Array, *indices: Array) -> Array:
        if constant:
            address = address + (constant & ones)
        for index, (scale, bits) in zip(indices, scales, strict=True):
            if bits != width:
                index = wrapped(signed(index, bits), width)
            address = address + (index * (scale & ones) if scale != 1 else index)
        return address if address.shape[2] == count else address.repeat(count, 2)

    def fat(pointer: Held, *indices: Held) -> Held:
        spread = partial(move, lambda word: word.repeat(count // word.shape[2], 2))
        words = pointer[:4] if count == 1 else spread(pointer[:4])
        return (*words, compute(function, pointer[4], *indices))

    if is_fat:
        return fat
    return _staying_inside(site, partial(compute, function))


def _staying_inside(site: OpSite, step: Step) -> Step:
    """An `inbounds` address may not leave its allocation even to come back. One that stays away
    is reported where it is accessed.
    """
    state, earlier = site.state, site.operands[0].op
    if not state.sanitize or not earlier or earlier.name != site.op.name:
        return step
    if not any("inbounds" in op.props.get("noWrapFlags", ()) for op in (earlier, site.op)):
        return step
    reaches = partial(site.memory.addresses.reaches, site.space(0))
    why = "comes back into an allocation from outside it, but an address on the way is 'inbounds'"

    def checked(base: Held, *indices: Held) -> Held:
        result, is_inside = step(base, *indices), reaches(data_of(base), ends=True)
        if is_inside.all():
            return result
        return state.unknown_where(site, result, ~is_inside & reaches(data_of(result)), why)

    return checked


@models("llvm.", "ptrmask")
def pointer_mask(site: OpSite) -> Step:
    def fat(pointer: Held, mask: Held) -> Held:
        return (*pointer[:4], compute(lambda x, m: x & wrapped(signed(m), 64), pointer[4], mask))

    if site.type.width > 64:
        return fat
    return partial(compute, lambda address, mask: address & mask.astype(address.dtype))


@models("llvm.", "alloca")
def allocate(site: OpSite) -> Step:
    """Each depth of call has its own, which is all that recursion needs."""
    state, item = site.state, size_and_alignment(site.op["elem_type"])[0]
    regions: dict[tuple[int, int], Region] = {}
    name = site.op.annotation(LABEL) or f"of line {site.op.loc.line}"
    state.private_bytes += item * (site.constant(0) or 1)

    def step(count: Held) -> Held:
        count = state.require_defined(site, count, state.mask, "is the size of an allocation")
        size = item * int((count * state.mask).max())
        if size > _PRIVATE_BYTES:
            raise DrylaneError(f"a lane cannot have {size} bytes of private memory")
        key = state.depth, size
        if key not in regions:
            region = Region(f"the private buffer {name}", size, PRIVATE)
            regions[key] = site.memory.addresses.spaces[PRIVATE].place(region)
        site.memory.forget(site, regions[key])
        flat = 0 if site.type.width == 32 else APERTURES[PRIVATE]
        return wrapped(np.full((1, 1, 1), flat + regions[key].base), site.type.width)

    return step


def _declare(site: OpSite, type: Type, *written: Value) -> None:
    """With no alignment given, only that of an element is checked, up to a dword."""
    site.declare_access(*written, atomic="ordering" in site.op.props)
    if value_runs(type) != [(0, stored_size(type))]:
        site.alignment = 1  # it is accessed piece by piece
    elif not site.op.props.get("alignment") and type.width in (16, 32, 64):
        site.alignment = min(type.width // 8, 4)


@models("llvm.", "load")
def load(site: OpSite) -> Step:
    _declare(site, site.type)
    site.is_invariant = bool(site.op.props.get("invariant"))
    access, type, state = PointerAccess(site, 0), site.type, site.state
    size, runs = stored_size(type), value_runs(type)

    def around_padding(pointer: Held) -> Held:
        octets = np.zeros((1, 1, size), np.uint8)
        for start, length in runs:
            found = access.load(advanced(pointer, start), length, state.mask)
            octets = replaced(octets, start, found)
        return from_bytes(octets, type)

    if runs != [(0, size)]:
        return around_padding
    return lambda pointer: from_bytes(access.load(pointer, size, state.mask), type)


@models("llvm.", "store")
def store(site: OpSite) -> Step:
    _declare(site, site.operands[0].type, *site.operands[::-1])
    access, type, state = PointerAccess(site, 1), site.operands[0].type, site.state
    runs = value_runs(type)

    def around_padding(value: Held, pointer: Held) -> None:
        octets = to_bytes(value, type)
        for start, length in runs:
            access.store(advanced(pointer, start), subvector(octets, start, length), state.mask)

    if runs != [(0, stored_size(type))]:
        return around_padding
    return lambda value, pointer: access.store(pointer, to_bytes(value, type), state.mask)

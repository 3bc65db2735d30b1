"""Addresses, and the loads and stores that go through pointers."""

from __future__ import annotations

from functools import partial

import numpy as np

from drylane.diagnostics import DrylaneError
from drylane.dialects.llvm.memory import gep_indices
from drylane.dialects.llvm_types import (
    FAT_BUFFER,
    PRIVATE,
    ArrayType,
    StructType,
    field_offsets,
    size_and_alignment,
)
from drylane.ir.core import Value
from drylane.simulator.encoding import from_bytes, stored_size, to_bytes, zero
from drylane.simulator.memory import APERTURES
from drylane.simulator.ops.buffers import Buffer
from drylane.simulator.ops.constants import undefined
from drylane.simulator.regions import Region
from drylane.simulator.sites import Site, Step, models
from drylane.simulator.values import (
    ALL,
    Array,
    Held,
    both,
    choose,
    compute,
    known,
    move,
    signed,
    wrapped,
)

_PRIVATE_BYTES = 1 << 18
"""A lane's scratch memory ends about here on every chip."""
_LONGEST_COPY = 1 << 24


class Pointee:
    """Memory as one pointer operand of an op sees it, be that a plain or a fat pointer."""

    def __init__(self, site: Site, position: int) -> None:
        self._site = site
        self._memory = site.machine.memory
        self._space = site.space(position)
        self._buffer = Buffer(site) if self._space == FAT_BUFFER else None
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
        return self._memory.update(site, self._space, pointer, operands, site.machine.mask, apply)


def advanced(pointer: Held, offset: Array | int) -> Held:
    if type(pointer) is tuple:
        return (*pointer[:4], advanced(pointer[4], offset))
    width = 8 * known(pointer).itemsize
    step = wrapped(np.asarray(offset), width)
    return compute(lambda address: address + step, pointer)


@models("llvm.", "getelementptr")
def element_pointer(site: Site) -> Step:
    type, constant, scales = site.op["elem_type"], 0, []
    for depth, index in enumerate(gep_indices(site.op)):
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

    return fat if is_fat else partial(compute, function)


@models("llvm.", "ptrmask")
def pointer_mask(site: Site) -> Step:
    if site.type.width > 64:
        return lambda fat, mask: (
            *fat[:4],
            compute(lambda x, m: x & wrapped(signed(m), 64), fat[4], mask),
        )
    return partial(compute, lambda address, mask: address & mask.astype(address.dtype))


@models("llvm.", "alloca")
def allocate(site: Site) -> Step:
    """Each depth of call has its own, which is all that recursion needs."""
    machine, item = site.machine, size_and_alignment(site.op["elem_type"])[0]
    regions: dict[tuple[int, int], Region] = {}
    name = site.op.annotations.get("label", f"of line {site.op.loc.line}")
    machine.private_bytes += item * (site.constant(0) or 1)

    def step(count: Held) -> Held:
        count = machine.defined(site.op, count, machine.mask, "is the size of an allocation")
        size = item * int((count * machine.mask).max())
        if size > _PRIVATE_BYTES:
            raise DrylaneError(f"a lane cannot have {size} bytes of private memory")
        key = machine.depth, size
        if key not in regions:
            region = Region(f"the private buffer {name}", size, PRIVATE)
            regions[key] = machine.memory.spaces[PRIVATE].place(region)
        machine.memory.forget(site, regions[key])
        flat = 0 if site.type.width == 32 else APERTURES[PRIVATE]
        return wrapped(np.full((1, 1, 1), flat + regions[key].base), site.type.width)

    return step


def _is_atomic(site: Site) -> bool:
    return "ordering" in site.op.props


@models("llvm.", "load")
def load(site: Site) -> Step:
    site.touches_memory(atomic=_is_atomic(site))
    target, type, machine = Pointee(site, 0), site.type, site.machine
    size = stored_size(type)
    zero(type)
    return lambda pointer: from_bytes(target.load(pointer, size, machine.mask), type)


@models("llvm.", "store")
def store(site: Site) -> Step:
    site.touches_memory(*site.operands[::-1], atomic=_is_atomic(site))
    target, type, machine = Pointee(site, 1), site.operands[0].type, site.machine
    return lambda value, pointer: target.store(pointer, to_bytes(value, type), machine.mask)


class _Masked:
    """Where the elements of a masked access lie, and which of them take part."""

    def __init__(self, site: Site, type_of: int, pointer: int) -> None:
        self._site = site
        self.target = Pointee(site, pointer)
        self.type = site.type if type_of < 0 else site.operands[type_of].type
        if self.type.width % 8:
            raise site.unmodelled(f"on elements of {self.type.width} bits")
        self._size = self.type.width // 8
        self._kind = site.name.removeprefix("llvm.masked.")

    def locate(self, pointer: Held, enabled: Held) -> tuple[Held, int, Array, Array]:
        """The pointers, the bytes at each, their mask, and the mask of the elements."""
        machine, size = self._site.machine, self._size
        enabled = machine.defined(self._site.op, enabled, machine.mask, "is used as a mask")
        if self._kind in ("gather", "scatter"):
            return pointer, size, both(machine.mask, enabled), enabled
        if enabled.all():
            return pointer, size * self.type.count, machine.mask, ALL
        if self._kind in ("load", "store"):
            first = enabled[..., :1]
            if (enabled == first).all():
                return pointer, size * self.type.count, both(machine.mask, first), first
            positions = np.arange(self.type.count)
        else:
            positions = enabled.cumsum(2) - enabled
        return advanced(pointer, positions * size), size, both(machine.mask, enabled), enabled


@models("llvm.masked.", "load gather expandload")
def masked_load(site: Site) -> Step:
    site.touches_memory()
    masked, missing = _Masked(site, -1, 0), zero(site.type)
    if site.machine.sanitize:
        missing = undefined(missing, site.op)

    def step(pointer: Held, enabled: Held, otherwise: Held = missing) -> Held:
        pointer, size, mask, enabled = masked.locate(pointer, enabled)
        loaded = from_bytes(masked.target.load(pointer, size, mask), site.type)
        return choose(enabled, loaded, otherwise)

    return step


@models("llvm.masked.", "store scatter compressstore")
def masked_store(site: Site) -> Step:
    site.touches_memory(site.operands[1], site.operands[0])
    masked = _Masked(site, 0, 1)

    def step(value: Held, pointer: Held, enabled: Held) -> None:
        pointer, _, mask, _ = masked.locate(pointer, enabled)
        masked.target.store(pointer, to_bytes(value, masked.type), mask)

    return step


@models("llvm.", "memcpy memmove memset memcpy.inline memset.inline")
def copy(site: Site) -> Step:
    """In chunks, so that a long one needs little memory. memmove reads all before it writes."""
    site.touches_memory(site.operands[0])
    machine, destination = site.machine, Pointee(site, 0)
    source = None if "memset" in site.name else Pointee(site, 1)

    def step(to: Held, origin: Held, length: Held, *_: Held) -> None:
        length = machine.defined(site.op, length, machine.mask, "is the length of a copy")
        length = length.astype(np.uint64) * machine.mask
        longest = int(length.max())
        if longest > _LONGEST_COPY:
            raise site.unmodelled(f"of {longest} bytes a lane")
        unit = 1 if (length % 4).any() else 4
        chunk = max(longest, 1) if "memmove" in site.name else 256
        for start in range(0, longest, chunk):
            offsets = np.arange(start, min(start + chunk, longest), unit).reshape(1, 1, -1)
            mask = offsets < length
            if source:
                octets = source.load(advanced(origin, offsets), unit, mask)
            else:
                octets = move(lambda x, n=offsets.size * unit: x.repeat(n, 2), origin)
            destination.store(advanced(to, offsets), octets, mask)

    return step

"""Access through a buffer descriptor, decoded and range-checked as the chip does."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import gcd
from typing import NamedTuple

import numpy as np

from drylane.dialects.llvm_types import GLOBAL
from drylane.ir.core import Value
from drylane.lowering.annotations import ELEMENT_INDEX
from drylane.simulator.host.arrays import Array
from drylane.simulator.host.bits import signed, wrapped
from drylane.simulator.host.masks import ALL, active_entries, both, first_lane, for_pieces, item_at
from drylane.simulator.source.encoding import (
    buffer_words,
    from_bytes,
    stored_size,
    subvector,
    to_bytes,
)
from drylane.simulator.source.sites import OpSite, Step, models, models_matching
from drylane.simulator.source.values import Held, compute, data_of, zero_outside
from drylane.target.descriptor import layout_of
from drylane.target.descriptor_problems import descriptor_problems
from drylane.target.range_check import RangeCheck

BUFFER_PREFIX = r"llvm\.amdgcn\.(raw|struct)\.(?:ptr\.)?"
_ZERO: Array = np.zeros((1, 1, 1), np.uint64)
_WORD = 0xFFFFFFFF
_VOLATILE = 1 << 31 | 1
"""In the last operand: LLVM's own flag, and the bit that goes past the first cache."""


class BufferAddress(NamedTuple):
    """A descriptor's words and an instruction's operands, all as uint64.

    `intended` is the offset before it wrapped to 32 bits, and `record` a structured access's index.
    """

    words: list[Array]
    offset: Array
    intended: Array
    soffset: Array = _ZERO
    record: Array = _ZERO

    def split(self, size: int, piece: int) -> BufferAddress:
        """Each access of `size` bytes as several of `piece` bytes."""
        count, steps = size // piece, np.arange(0, size, piece, dtype=np.uint64)
        offset = (self.offset[..., None] + steps).reshape(*self.offset.shape[:2], -1)
        words = [for_pieces(word, count) for word in self.words]
        return self._replace(words=words, offset=offset, intended=for_pieces(self.intended, count))


class _Checked(NamedTuple):
    """`size` bytes at each address. `inside` passes the range check, and `mask` takes place."""

    address: Array
    size: int
    inside: Array
    mask: Array


class BufferAccess:
    """Memory as one op sees it through its descriptor."""

    def __init__(self, site: OpSite) -> None:
        self._site = site
        self._state = site.state
        self._layout = layout_of(site.state.target.chip)
        self._checks: dict[int, RangeCheck] = {}
        """By the bits of a descriptor that decide how it checks."""
        self._indexed = False
        self._terms: list[tuple[int, int | None]] = []
        """The element index that the offset was made from: each term's width and static stride."""

    def take_operands(self, first: int, indexed: bool, gap: int = 0) -> None:
        """End the site's operands with those that `place` takes.

        The descriptor is at `first`. `gap` other operands lie between it and the address.
        """
        site, self._indexed = self._site, indexed
        before, (descriptor, *after) = site.operands[:first], site.operands[first:]
        site.operands = [*before, *after[:gap], descriptor, *after[gap : gap + 2 + indexed]]
        if site.state.sanitize:
            for index, stride in site.op.annotation(ELEMENT_INDEX) or ():
                site.operands += [index, stride] if isinstance(stride, Value) else [index]
                self._terms.append((index.type.width, stride if isinstance(stride, int) else None))

    def place(self, descriptor: Held, *operands: Held) -> BufferAddress:
        """The operands are the index if there is one, the offset, soffset, and any `_terms`."""
        if type(descriptor) is not tuple:
            descriptor = [subvector(descriptor, i) for i in range(4)]
        words = [self._defined(word).astype(np.uint64, copy=False) for word in descriptor]
        count = 2 + self._indexed
        *index, offset, soffset = (self._defined(x).astype(np.uint64) for x in operands[:count])
        intended, rest = offset, map(data_of, operands[count:])
        if self._terms:
            intended = _ZERO
            for width, stride in self._terms:
                term = wrapped(signed(next(rest), width), 64)
                scale = wrapped(signed(next(rest)), 64) if stride is None else stride % (1 << 64)
                intended = intended + term * scale
        return BufferAddress(words, offset, intended, soffset, *index)

    def place_of(self, fat_pointer: Held) -> BufferAddress:
        *words, intended = map(self._defined, fat_pointer)
        return BufferAddress(words, intended & _WORD, intended)

    def load(self, place: BufferAddress, size: int, mask: Array) -> Held:
        where = self._locate(place, size, mask, "load")
        octets = self._site.memory.load(self._site, GLOBAL, where.address, where.size, where.mask)
        return zero_outside(for_pieces(where.inside, where.size), octets)

    def store(self, place: BufferAddress, octets: Held, mask: Array) -> None:
        where = self._locate(
            place, data_of(octets).shape[2] // place.offset.shape[2], mask, "store"
        )
        self._site.memory.store(self._site, GLOBAL, where.address, octets, where.mask)

    def update(self, place: BufferAddress, operands: list[Held], apply: Step) -> Held:
        where = self._locate(place, data_of(operands[0]).shape[2], self._state.mask, "atomic")
        old = self._site.memory.update(
            self._site, GLOBAL, where.address, operands, where.mask, apply
        )
        return zero_outside(where.inside, old)

    def _defined(self, value: Held) -> Array:
        return self._state.require_defined(
            self._site, value, self._state.mask, "is used as an address"
        )

    def _locate(self, place: BufferAddress, size: int, mask: Array, what: str) -> _Checked:
        fields, given = self._layout.fields, place
        add_tid = fields.extract("add_tid", place.words) if "add_tid" in fields else _ZERO
        if add_tid.any():
            place = place._replace(record=place.record + add_tid * self._state.geometry.lanes)
        swizzle = fields.extract("swizzle", place.words)
        is_swizzled = swizzle.any() and both(mask, swizzle != 0).any()
        variants = list(self._variants(place.words, mask))
        outside = self._outside(variants, place, size)
        # Taking dwords one by one matters only where an access straddles the end.
        piece = size if what == "atomic" else gcd(size, 4)
        straddles = outside.any() and (outside != self._outside(variants, place, piece)).any()
        if piece < size and (straddles or is_swizzled):
            return self._locate(
                given.split(size, piece), piece, for_pieces(mask, size // piece), what
            )
        inside = ~outside if outside.any() else ALL
        for check, lanes in variants:
            self._report_faults(check, place, size, lanes, inside, what)
        offset = self._linear(place) if self._indexed or add_tid.any() else place.offset
        if is_swizzled:
            offset = np.where(swizzle, self._swizzled(place, swizzle), offset)
        address = fields.extract("base", place.words) + place.soffset + offset
        return _Checked(address, size, inside, both(mask, inside))

    def _linear(self, place: BufferAddress) -> Array:
        return place.offset + place.record * self._layout.stride_bytes(place.words)

    def _swizzled(self, place: BufferAddress, swizzle: Array) -> Array:
        """The offset where runs of records are interleaved, a few bytes of each at a time."""
        fields, words = self._layout.fields, place.words
        if "index_stride" not in fields:
            raise self._site.unmodelled(f"with a swizzled descriptor on {self._layout.name}")
        if "element_size" in fields:
            unit = 2 << fields.extract("element_size", words)
        else:
            unit = np.where(swizzle == 3, np.uint64(16), np.uint64(4))
        run = 8 << fields.extract("index_stride", words)
        (row, lane), (column, byte) = divmod(place.record, run), divmod(place.offset, unit)
        return (row * self._layout.stride_bytes(words) + column * unit) * run + lane * unit + byte

    def _variants(self, words: Sequence[Array], mask: Array) -> Iterator[tuple[RangeCheck, Array]]:
        """The lanes, by the way in which their descriptors check. Nearly always there is one."""
        extract = self._layout.fields.extract
        flags = words[3] << 4 | extract("swizzle", words) << 2
        for bit, name in enumerate(("stride", "num_records")):
            flags = flags | np.minimum(extract(name, words), 1) << bit
        is_single = flags.size == 1 and mask.any()
        keys = [flags.item()] if is_single else np.unique(active_entries(mask, flags)[0]).tolist()
        for key in keys:
            lanes = mask if len(keys) == 1 else both(mask, flags == key)
            if key not in self._checks:
                index = first_lane(lanes)
                sample = [item_at(word, index) for word in words]
                self._checks[key] = RangeCheck(self._layout, sample, self._indexed)
                self._report_problems(sample, lanes)
            yield self._checks[key], lanes

    def _outside(
        self, variants: list[tuple[RangeCheck, Array]], place: BufferAddress, size: int
    ) -> Array:
        outside = np.zeros((1, 1, place.offset.shape[2]), bool)
        for check, lanes in variants:
            found = check.out_of_range(place.words, place.offset, size, place.record, place.soffset)
            outside = outside | (found if len(variants) == 1 else found & lanes)
        return outside

    def _report_problems(self, words: list[int], lanes: Array) -> None:
        state = self._state
        if state.sanitize and (problems := descriptor_problems(self._layout, words, self._indexed)):
            who = state.culprits(lanes)
            spelled = " ".join(f"{word:08x}" for word in words)
            message = (
                f"the buffer descriptor [{spelled}] of {who} is wrong for"
                f" {state.target.chip.name}: {'; '.join(problems)}"
            )
            label = self._site.memory.addresses.label_at(self._layout.fields.extract("base", words))
            state.journal.add("descriptor", [self._site], message, who, label)

    def _report_faults(
        self,
        check: RangeCheck,
        place: BufferAddress,
        size: int,
        lanes: Array,
        inside: Array,
        what: str,
    ) -> None:
        state, words = self._state, place.words
        if inside is not ALL or place.soffset.any():
            arguments = place.offset, min(size, 4), place.record, place.soffset, what == "atomic"
            for text, doubted in check.doubts(words, *arguments):
                if np.any(doubted & lanes):
                    self._site.note(text)
        if not state.sanitize:
            return
        lanes = both(lanes, inside)
        # An offset from 2^31 up may have been written as a negative number.
        if (wraps := place.intended + (1 << 31) > _WORD + (1 << 31)).any():
            text = "{access} at byte {offset} of {buffer} wraps around 32 bits back into range"
            self._report_range(place, signed(place.intended), lanes & wraps, text, what)
        if check.mode in ("empty", "index") and not self._indexed:  # num_records stops nothing
            start = place.offset + place.soffset
            beyond = start + size > self._layout.fields.extract("num_records", words)
            text = (
                "{access} at byte {offset} of {buffer} is past its {records} bytes, and unchecked"
            )
            self._report_range(place, start, lanes & beyond, text, what)

    def _report_range(
        self, place: BufferAddress, offsets: Array, lanes: Array, text: str, what: str
    ) -> None:
        state, extract = self._state, self._layout.fields.extract
        if lanes.any():
            who = state.culprits(lanes)
            words, offset = (
                [item_at(word, who.first) for word in place.words],
                item_at(offsets, who.first),
            )
            label = self._site.memory.addresses.label_at(extract("base", words))
            buffer = f"the buffer over {label}" if label else "the buffer"
            records = extract("num_records", words)
            message = text.format(access=what, offset=offset, buffer=buffer, records=records)
            state.journal.add(
                "out-of-bounds", [self._site], f"{message}, by {who}", who, label, offset
            )


@models("llvm.amdgcn.", "make.buffer.rsrc")
def make_descriptor(site: OpSite) -> Step:
    operands, is_fat = layout_of(site.state.target.chip).operands, buffer_words(site.type) > 4
    if site.operands[0].type.width != 64 or not buffer_words(site.type):
        raise site.unmodelled(f"from {site.operands[0].type} to {site.type}")

    def words(base: Array, stride: Array, records: Array, flags: Array) -> tuple[Array, ...]:
        found = operands.to_words(4, base=base, stride=stride, num_records=records, flags=flags)
        return (*found, _ZERO) if is_fat else tuple(found)

    return lambda *values: compute(words, *values)


@models_matching(BUFFER_PREFIX + r"(atomic\.)?buffer\.load")
def load(site: OpSite, kind: str, atomic: str | None) -> Step:
    site.declare_access(atomic=bool(atomic))
    site.may_poll |= bool((site.constant(-1) or 0) & _VOLATILE)
    buffer, type, state = BufferAccess(site), site.type, site.state
    buffer.take_operands(0, kind == "struct")
    size = stored_size(type)
    return lambda *where: from_bytes(buffer.load(buffer.place(*where), size, state.mask), type)


@models_matching(BUFFER_PREFIX + r"buffer\.store")
def store(site: OpSite, kind: str) -> Step:
    site.declare_access(site.operands[1], site.operands[0])
    buffer, type, state = BufferAccess(site), site.operands[0].type, site.state
    buffer.take_operands(1, kind == "struct")
    return lambda value, *where: buffer.store(
        buffer.place(*where), to_bytes(value, type), state.mask
    )

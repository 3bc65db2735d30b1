"""What a value of each source type becomes.

A scalar or a 1-D vector is one llvm value, with `index` an integer and a float of 8 bits or fewer
the integer of its width. An n-D vector is the list of its 1-D rows, and a memref is its scalars.
Those are its *parts*. Where one llvm value is needed, they are *packed* as upstream packs them.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import TypeAlias

from drylane.dialects import llvm_types as llvm
from drylane.dialects.address_spaces import address_space
from drylane.ir.core import Value
from drylane.ir.types import DYNAMIC, FunctionType, MemRefType, Type, integer, vector
from drylane.lowering.emitter import Emitter
from drylane.lowering.options import Options
from drylane.support import limits
from drylane.support.diagnostics import DrylaneError

TENSOR_DIALECTS = ("tensor", "linalg", "bufferization", "tosa", "stablehlo", "torch")
BUFFERIZE_FIRST = (
    "drylane starts from memrefs and vectors: bufferize first, and turn linalg into loops "
    "(mlir-opt --one-shot-bufferize --convert-linalg-to-loops)"
)


class MemRef:
    """Element (i, j) is at `base + offset + i * strides[0] + j * strides[1]`, in elements."""

    __slots__ = ("allocated", "base", "offset", "sizes", "space", "strides", "type")

    def __init__(
        self,
        type: MemRefType,
        base: Value,
        offset: Value,
        sizes: Sequence[Value],
        strides: Sequence[Value],
        allocated: Value | None = None,
    ) -> None:
        self.type = type
        self.base = base
        self.offset = offset
        self.sizes = sizes
        self.strides = strides
        self.allocated = allocated or base
        self.space: int = base.type.space  # type: ignore[attr-defined]


_GDS = 2
_SPACES_WITHOUT_LOADS = (_GDS, llvm.BUFFER_RESOURCE, llvm.STRUCTURED_BUFFER)
_ONLY_RANKED = "a memref must have a rank here, and cannot be the element of another"
Lowered: TypeAlias = "Value | list[Value] | MemRef"


class TypeConverter:
    def __init__(self, b: Emitter, options: Options, is_partial: bool) -> None:
        self._b = b
        self._limits_rows = options.will_link
        self._is_partial = is_partial
        self._types: dict[Type, Type] = {}

    def type(self, source: Type) -> Type:
        """The llvm type of a scalar, or of one row of a vector."""
        type = self._types.get(source)
        if type is None:
            type = self._types[source] = self._convert(source)
        return type

    def pointer_type(self, type: MemRefType) -> llvm.PointerType:
        space = address_space(type)
        if space is None:
            raise DrylaneError(f"AMD GPUs have no memory space {type.space}", self._b.loc)
        if space in _SPACES_WITHOUT_LOADS and not self._is_partial:
            note = (
                "use global, workgroup or private memory, or #amdgpu.address_space<fat_raw_buffer>"
            )
            raise DrylaneError(
                f"LLVM cannot load or store in the space of {type}", self._b.loc, [note]
            )
        return llvm.pointer(space)

    def memref_of(
        self,
        type: MemRefType,
        base: Value,
        offset: Value | None = None,
        sizes: Sequence[Value | None] = (),
        strides: Sequence[Value | None] = (),
        allocated: Value | None = None,
    ) -> MemRef:
        """A memref of `type`. What the type says is taken from it, and need not be given.

        Dynamic strides that are not given are those of rows that follow one another.
        """
        if type.strides is None:
            raise DrylaneError(f"the layout of {type} is not strided", self._b.loc)
        known_sizes = [self._static_or(size, sizes, i) for i, size in enumerate(type.shape)]
        if not strides and DYNAMIC in type.strides:
            running = [self._b.index(1)]
            for size in reversed(known_sizes[1:]):
                running.append(self._b.mul(running[-1], size))
            strides = running[::-1]
        return MemRef(
            type,
            base,
            self._static_or(type.offset, [offset], 0),
            known_sizes,
            [self._static_or(stride, strides, i) for i, stride in enumerate(type.strides)],
            allocated,
        )

    def sizes_of(self, type: MemRefType, dynamic: Iterable[Value]) -> list[Value]:
        """All the sizes, given those that the type leaves open."""
        given = iter(dynamic)
        return [next(given) if size == DYNAMIC else self._b.index(size) for size in type.shape]

    # Parts

    def part_types(self, type: Type) -> list[Type]:
        if isinstance(type, MemRefType):
            return [self.pointer_type(type)] * 2 + [self._b.index_type] * (1 + 2 * type.rank)
        if type.is_vector:
            return [self.type(type)] * row_count(type)
        if type.text.startswith("!amdgpu.tdm_"):
            from drylane.target.tensor_descriptor import GROUP_WORDS

            # A base is the first group of words of a descriptor.
            counts = GROUP_WORDS if type.text == "!amdgpu.tdm_descriptor" else GROUP_WORDS[:1]
            return [vector(count, integer(32)) for count in counts]
        return [self.type(type)]

    def from_parts(self, type: Type, parts: Sequence[Value]) -> Lowered:
        if isinstance(type, MemRefType):
            allocated, base, offset, *rest = parts
            sizes, strides = rest[: type.rank], rest[type.rank :]
            return self.memref_of(type, base, offset, sizes, strides, allocated)
        return parts[0] if len(parts) == 1 else list(parts)

    def poison_of(self, type: Type) -> Lowered:
        return self.from_parts(type, [self._b.poison(part) for part in self.part_types(type)])

    # One llvm value

    def packed_type(self, type: Type) -> Type:
        parts = self.part_types(type)
        if isinstance(type, MemRefType):
            lists = [llvm.array(type.rank, self._b.index_type)] * 2 if type.rank else []
            return llvm.struct([*parts[:3], *lists])
        if not type.is_vector:
            return parts[0] if len(parts) == 1 else llvm.struct(parts)
        packed = parts[0]
        for size in reversed(type.shape[:-1]):
            packed = llvm.array(size, packed)
        return packed

    def pack(self, type: Type, lowered: Lowered) -> Value:
        parts, packed_type = parts_of(lowered), self.packed_type(type)
        if parts[0].type is packed_type:
            return parts[0]
        packed = self._b.poison(packed_type)
        for part, position in zip(parts, _positions(type), strict=False):
            packed = self._b.insert_value(packed, part, position)
        return packed

    def unpack(self, type: Type, packed: Value) -> Lowered:
        types = self.part_types(type)
        if types[0] is packed.type:
            return packed
        places = zip(_positions(type), types, strict=False)
        return self.from_parts(type, [self._b.extract_value(packed, *place) for place in places])

    def _static_or(self, static: int, given: Sequence[Value | None], i: int) -> Value:
        if static != DYNAMIC:
            if abs(static) >> self._b.index_type.width - 1:
                message = f"{static} does not fit an index of {self._b.index_type.width} bits"
                raise DrylaneError(message, self._b.loc)
            return self._b.index(static)
        value = given[i] if i < len(given) else None
        return value or self._b.index(0)

    def _convert(self, source: Type) -> Type:
        if source.is_vector:
            if self._limits_rows and source.shape[-1:] > (limits.ROW_ELEMENTS,):
                limit = f"the limit of {limits.ROW_ELEMENTS} elements"
                note = "a lane has at most 1024 registers; use a loop"
                raise DrylaneError(f"{source} has rows longer than {limit}", self._b.loc, [note])
            return vector(source.shape[-1] if source.shape else 1, self.type(source.element))
        if source.is_index:
            return self._b.index_type
        if source.is_integer or (source.is_float and source.width <= 8):
            return integer(source.width)
        if llvm.is_llvm_value_type(source) and not (source.is_float and source.width > 64):
            return source
        if isinstance(source, FunctionType):
            return llvm.pointer()
        notes = {"tensor": [BUFFERIZE_FIRST], "memref": [_ONLY_RANKED]}
        kind = source.text.partition("<")[0]
        raise DrylaneError(f"device code cannot use {source}", self._b.loc, notes.get(kind, ()))


def row_count(type: Type) -> int:
    return type.count // type.shape[-1] if type.shape else 1


def parts_of(lowered: Lowered) -> list[Value]:
    if isinstance(lowered, MemRef):
        return [lowered.allocated, lowered.base, lowered.offset, *lowered.sizes, *lowered.strides]
    return [lowered] if isinstance(lowered, Value) else lowered


def _positions(type: Type) -> Iterator[tuple[int, ...]]:
    """Where each part is in the packed value. For a dialect's type it does not end."""
    if isinstance(type, MemRefType):
        yield from [(0,), (1,), (2,), *product((3, 4), range(type.rank))]
    elif type.is_vector:
        yield from product(*map(range, type.shape[:-1]))
    else:
        yield from ((i,) for i in range(1 << 30))

"""The builtin types. Each exists once, so `is` compares them.

Make them with the lower-case functions (`integer(32)`, `vector(4, F32)`), not with the classes.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from math import prod
from typing import TYPE_CHECKING, TypeVar

from drylane.ir.floats import FORMATS

if TYPE_CHECKING:
    from drylane.ir.attributes import Attribute
    from drylane.ir.core import Value

    T = TypeVar("T", bound="Type")

DYNAMIC = -(1 << 63)
"""A size, stride or offset that is known only at run time: `?`."""
INDEX_ATTRIBUTE_BITS = 64
"""The width of an `index` in an attribute. That of a value is settled only by the lowering."""


class Type:
    """A scalar is its own `element`, with shape `()` and count 1, so one code path serves both."""

    __slots__ = ("bits", "count", "element", "rank", "shape", "text", "width")

    is_integer = False
    is_signless = False
    is_float = False
    is_index = False
    is_vector = False

    def __init__(self, text: str, width: int = 0) -> None:
        self.text = text
        self.width = width
        """Bits in one element; 0 where the type does not say, as for `index`."""
        self.element: Type = self
        self.shape: tuple[int, ...] = ()
        self.rank = 0
        self.count = 1
        self.bits = width

    def with_element(self, element: Type) -> Type:
        """The same shape, of `element`."""
        return element

    def __repr__(self) -> str:
        return self.text

    def __deepcopy__(self, _memo: object) -> Type:
        return self


class IntegerType(Type):
    """Integers of all three kinds: `i8`, `si8` and `ui8`."""

    __slots__ = ("is_signless",)
    is_integer = True

    def __init__(self, prefix: str, width: int) -> None:
        super().__init__(f"{prefix}{width}", width)
        self.is_signless = prefix == "i"


class IndexType(Type):
    __slots__ = ()
    is_index = True


class FloatType(Type):
    __slots__ = ("format",)
    is_float = True

    def __init__(self, name: str) -> None:
        self.format = FORMATS[name]
        super().__init__(name, self.format.width)


class ShapedType(Type):
    __slots__ = ()

    def __init__(self, text: str, shape: tuple[int, ...], element: Type) -> None:
        super().__init__(text, element.bits)
        self.shape = shape
        self.element = element
        self.count = DYNAMIC if DYNAMIC in shape else prod(shape)
        self.rank = len(shape)
        self.bits = self.width * self.count


class VectorType(ShapedType):
    __slots__ = ()
    is_vector = True

    def with_element(self, element: Type) -> Type:
        return vector(self.shape, element)


class TensorType(ShapedType):
    """Read so that it can be refused by name, and because it is the type of dense constants."""

    __slots__ = ()

    def with_element(self, element: Type) -> Type:
        return tensor(self.shape, element)


class MemRefType(ShapedType):
    """`strides` is None under a layout map that has none."""

    __slots__ = ("layout", "offset", "space", "strides")

    def __init__(
        self,
        text: str,
        shape: tuple[int, ...],
        element: Type,
        layout: Attribute | None,
        space: Attribute | None,
    ) -> None:
        super().__init__(text, shape, element)
        self.layout = layout
        self.space = space
        strided = layout.strides_and_offset(shape) if layout else (row_major_strides(shape), 0)
        self.strides: tuple[int, ...] | None = strided[0] if strided else None
        self.offset: int = strided[1] if strided else 0

    @property
    def is_static(self) -> bool:
        """Whether the shape, the strides and the offset are all known."""
        return self.strides is not None and DYNAMIC not in (*self.shape, *self.strides, self.offset)


class UnrankedMemRefType(Type):
    __slots__ = ("space",)

    def __init__(self, text: str, element: Type, space: Attribute | None) -> None:
        super().__init__(text)
        self.element = element
        self.space = space


class FunctionType(Type):
    __slots__ = ("inputs", "results")

    def __init__(self, text: str, inputs: tuple[Type, ...], results: tuple[Type, ...]) -> None:
        super().__init__(text)
        self.inputs = inputs
        self.results = results


class OpaqueType(Type):
    """A type that is known only by its spelling, such as `!gpu.async.token` or `complex<f32>`."""

    __slots__ = ()


_BY_SPELLING: dict[str, Type] = {}
existing_type = _BY_SPELLING.get
"""The type with exactly this spelling, if it has been made."""


def unique(type: T) -> T:
    """The one type with this spelling. Dialects make their own types through it."""
    return _BY_SPELLING.setdefault(type.text, type)  # type: ignore[return-value]


_INTEGERS: dict[tuple[int, str], IntegerType] = {}
_VECTORS: dict[tuple[int | tuple[int, ...], Type], VectorType] = {}


def integer(width: int, prefix: str = "i") -> IntegerType:
    """`prefix` is `i`, `si` or `ui`."""
    found = _INTEGERS.get((width, prefix))
    if found is None:
        found = _INTEGERS[width, prefix] = unique(IntegerType(prefix, width))
    return found


def vector(shape: int | tuple[int, ...], element: Type) -> VectorType:
    found = _VECTORS.get((shape, element))
    if found is None:
        sizes = (shape,) if isinstance(shape, int) else shape
        found = unique(VectorType(f"vector<{_dimensions(sizes)}{element}>", sizes, element))
        _VECTORS[shape, element] = found
    return found


def tensor(shape: Sequence[int], element: Type) -> TensorType:
    return unique(TensorType(f"tensor<{_dimensions(shape)}{element}>", tuple(shape), element))


def memref(
    shape: Sequence[int],
    element: Type,
    layout: Attribute | None = None,
    space: Attribute | None = None,
) -> MemRefType:
    text = f"memref<{_dimensions(shape)}{element}{_suffix(layout)}{_suffix(space)}>"
    return unique(MemRefType(text, tuple(shape), element, layout, space))


def unranked_memref(element: Type, space: Attribute | None = None) -> UnrankedMemRefType:
    return unique(UnrankedMemRefType(f"memref<*x{element}{_suffix(space)}>", element, space))


def function(inputs: Iterable[Type], results: Iterable[Type]) -> FunctionType:
    inputs, results = tuple(inputs), tuple(results)
    return unique(FunctionType(f"({spell(inputs)}) -> {spell_results(results)}", inputs, results))


def opaque(text: str) -> Type:
    return unique(OpaqueType(text))


def types_of(values: Iterable[Value]) -> list[Type]:
    return [value.type for value in values]


def spell(types: Iterable[Type]) -> str:
    return ", ".join([type.text for type in types])


def spell_results(types: Sequence[Type]) -> str:
    """What follows `->`: in parentheses, unless it is one type that cannot be misread."""
    bare = len(types) == 1 and not isinstance(types[0], FunctionType)
    return types[0].text if bare else f"({spell(types)})"


def spell_size(size: int) -> str:
    return "?" if size == DYNAMIC else str(size)


def row_major_strides(shape: Sequence[int]) -> tuple[int, ...]:
    strides = []
    stride = 1
    for size in reversed(shape):
        strides.append(stride)
        stride = DYNAMIC if DYNAMIC in (stride, size) else stride * size
    return tuple(reversed(strides))


def _dimensions(shape: Iterable[int]) -> str:
    return "".join([f"{spell_size(size)}x" for size in shape])


def _suffix(attribute: Attribute | None) -> str:
    return f", {attribute.short_text}" if attribute else ""


I1, I8, I16, I32, I64 = (integer(width) for width in (1, 8, 16, 32, 64))
INDEX = unique(IndexType("index"))
FLOATS = {name: unique(FloatType(name)) for name in FORMATS}
BF16, F16, F32, F64 = (FLOATS[name] for name in ("bf16", "f16", "f32", "f64"))
NONE = opaque("none")

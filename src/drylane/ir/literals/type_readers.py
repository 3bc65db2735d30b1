"""Reads the builtin types that take parameters, such as `vector<4xf32>`."""

from __future__ import annotations

from collections.abc import Callable
from math import prod
from typing import TYPE_CHECKING

from drylane.ir import types
from drylane.ir.affine import AffineMap
from drylane.ir.attributes import IntegerAttr, StridedLayout
from drylane.ir.types import DYNAMIC
from drylane.support import limits

if TYPE_CHECKING:
    from drylane.ir.attributes import Attribute
    from drylane.ir.literals.parser import LiteralParser
    from drylane.ir.types import Type

_LAYOUTS = (AffineMap, StridedLayout)


def _sizes_and_element(parser: LiteralParser) -> tuple[list[str], Type]:
    """`name<4x?xf32`, with which every shaped type begins."""
    parser.advance()
    parser.expect("<")
    return parser.dimensions(), parser.type()


def _shape(parser: LiteralParser, sizes: list[str], start: int) -> tuple[int, ...]:
    if not all(size == "?" or size.isdigit() for size in sizes):
        raise parser.error("a size here is a number or '?'", start)
    shape = tuple([DYNAMIC if size == "?" else parser.to_integer(size) for size in sizes])
    if len(shape) > limits.RANK:
        raise parser.error(f"the rank is above the limit of {limits.RANK}", start)
    if any(size >= 1 << 63 for size in shape):
        raise parser.error("a size does not fit in 64 bits", start)
    return shape


def _vector(parser: LiteralParser) -> Type:
    start = parser.start
    sizes, element = _sizes_and_element(parser)
    parser.expect(">")
    if any(size[0] == "[" for size in sizes):  # scalable: no GPU has them, but host code may
        return types.opaque(f"vector<{'x'.join(sizes)}x{element}>")
    shape = _shape(parser, sizes, start)
    if any(size <= 0 for size in shape):
        raise parser.error("each size of a vector is a number, 1 or more", start)
    if prod(shape) > limits.VECTOR_ELEMENTS:
        message = f"the vector has more than the limit of {limits.VECTOR_ELEMENTS} elements"
        raise parser.error(message, start)
    if element.element is not element or not (element.is_index or element.width):
        raise parser.error(f"a vector cannot hold {element}", start)
    return types.vector(shape, element)


def _tensor(parser: LiteralParser) -> Type:
    start = parser.start
    sizes, element = _sizes_and_element(parser)
    encoding = f", {parser.attribute()}" if parser.accept(",") else ""
    parser.expect(">")
    if encoding or sizes == ["*"]:
        return types.opaque(f"tensor<{'x'.join([*sizes, element.text])}{encoding}>")
    return types.tensor(_shape(parser, sizes, start), element)


def _memref(parser: LiteralParser) -> Type:
    start = parser.start
    sizes, element = _sizes_and_element(parser)
    extras = parser.separated(lambda: _layout_or_space(parser)) if parser.accept(",") else []
    parser.expect(">")
    if isinstance(element, (types.FunctionType, types.TensorType)) or element is types.NONE:
        raise parser.error(f"a memref cannot hold {element}", start)
    layout = extras[0] if extras and isinstance(extras[0], _LAYOUTS) else None
    spaces = extras[1:] if layout else extras
    space = spaces[0] if spaces else None
    if len(spaces) > 1 or isinstance(space, _LAYOUTS):
        raise parser.error("a memref takes a layout and then a memory space", start)
    if isinstance(space, IntegerAttr) and space.value == 0:
        space = None
    if sizes == ["*"] and not layout:
        return types.unranked_memref(element, space)
    if layout:
        rank = layout.dimensions if isinstance(layout, AffineMap) else len(layout.strides)
        if rank != len(sizes):
            raise parser.error(f"the layout has rank {rank}, the memref {len(sizes)}", start)
    if isinstance(layout, AffineMap) and layout.is_identity:
        layout = None
    return types.memref(_shape(parser, sizes, start), element, layout, space)


def _layout_or_space(parser: LiteralParser) -> Attribute:
    if not parser.accept("offset"):
        return parser.attribute()
    parser.expect(":")  # MLIR 15's strided layout: `offset: ?, strides: [4, 1]`
    offset = parser.size()
    for token in (",", "strides", ":"):
        parser.expect(token)
    return StridedLayout(parser.enclosed("[", parser.size), offset)


def _composite(parser: LiteralParser) -> Type:
    name = parser.advance()
    return types.opaque(f"{name}<{types.spell(parser.enclosed('<', parser.type))}>")


TYPE_READERS: dict[str, Callable[[LiteralParser], Type]] = {
    "vector": _vector,
    "memref": _memref,
    "tensor": _tensor,
    "complex": _composite,
    "tuple": _composite,
    "(": lambda parser: parser.function_type(),
}
"""By the token that the type begins with, which the reader consumes too."""

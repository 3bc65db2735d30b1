"""Reads the types of the llvm dialect."""

from collections.abc import Callable

from drylane.dialects.llvm_types import (
    FLAT,
    VOID,
    ArrayType,
    LLVMFunctionType,
    array,
    llvm_function,
    pointer,
    struct,
)
from drylane.ir.literals.parser import TYPE_PARSERS, LiteralParser
from drylane.ir.types import Type, opaque, vector
from drylane.support import limits


def parse_llvm_type(parser: LiteralParser) -> Type:
    """Any type, where those of this dialect may lack their prefix."""
    reader = READERS.get(parser.token.removeprefix("!llvm."))
    if reader is None:
        if parser.token.startswith("!llvm"):
            raise parser.error(f"unknown or unsupported type '{parser.token}'")
        return parser.type()
    parser.nest()
    parser.advance()
    type = reader(parser)
    parser.depth -= 1
    return type


def _member(parser: LiteralParser) -> Type:
    start = parser.start
    type = parse_llvm_type(parser)
    if type is VOID or isinstance(type, LLVMFunctionType):
        raise parser.error(f"{type} cannot be part of another type", start)
    return type


def _pointer(parser: LiteralParser) -> Type:
    if not parser.accept("<"):
        return pointer()
    start = parser.start
    if not parser.at_integer():  # up to MLIR 17 it named what it points to, which means nothing
        parse_llvm_type(parser)
        space = parser.integer() if parser.accept(",") else FLAT
    else:
        space = parser.integer()
    if not 0 <= space < 1 << 24:
        raise parser.error("the address space is out of range", start)
    parser.expect(">")
    return pointer(space)


def _array(parser: LiteralParser) -> ArrayType:
    parser.expect("<")
    start = parser.start
    sizes = parser.dimensions()
    if len(sizes) != 1 or not sizes[0].isdigit() or len(sizes[0]) > 18:
        raise parser.error("expected a length and 'x'", start)
    item = _member(parser)
    parser.expect(">")
    return array(int(sizes[0]), item)


def _vector(parser: LiteralParser) -> Type:
    """Up to MLIR 20, a vector of pointers was `!llvm.vec<4 x ptr>`."""
    start = parser.start
    listed = _array(parser)
    item = listed.item
    if not (0 < listed.length <= limits.VECTOR_ELEMENTS and item.width and not item.is_vector):
        raise parser.error(f"there is no vector of {listed.length} x {item}", start)
    return vector(listed.length, item)


def _struct(parser: LiteralParser) -> Type:
    parser.expect("<")
    name = None
    if parser.token[:1] == '"':
        name = parser.string()
        parser.expect(",")
    packed = parser.accept("packed")
    fields = parser.enclosed("(", lambda: _member(parser))
    parser.expect(">")
    return struct(fields, packed, name)


def _function(parser: LiteralParser) -> Type:
    parser.expect("<")
    result = parse_llvm_type(parser)
    inputs = parser.enclosed("(", lambda: None if parser.accept_ellipsis() else _member(parser))
    parser.expect(">")
    return llvm_function(result, filter(None, inputs), variadic=None in inputs)


READERS: dict[str, Callable[[LiteralParser], Type]] = {
    "ptr": _pointer,
    "array": _array,
    "vec": _vector,
    "struct": _struct,
    "func": _function,
    "void": lambda parser: VOID,
    "token": lambda parser: opaque("!llvm.token"),
    "metadata": lambda parser: opaque("!llvm.metadata"),
}
"""By the name of a type, what reads the rest of it."""

TYPE_PARSERS["llvm"] = parse_llvm_type

"""The types of the llvm dialect. They stand apart from its ops: most stages need only them."""

from __future__ import annotations

from drylane import limits
from drylane.ir.attributes import quoted
from drylane.ir.constraints import CLASSES, Constraint
from drylane.ir.registry import TYPE_PARSERS
from drylane.ir.types import Type, opaque, unique, vector

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from drylane.ir.literals import LiteralParser

# AMDGPU's address spaces.
FLAT, GLOBAL, LDS, CONSTANT, PRIVATE, FAT_BUFFER, BUFFER_RESOURCE, STRUCTURED_BUFFER = (
    0, 1, 3, 4, 5, 7, 8, 9,
)  # fmt: skip
_POINTER_BITS = {2: 32, LDS: 32, PRIVATE: 32, 6: 32} | {
    FAT_BUFFER: 160,
    BUFFER_RESOURCE: 128,
    STRUCTURED_BUFFER: 192,
}


class PointerType(Type):
    __slots__ = ("space",)

    def __init__(self, space: int) -> None:
        text = f"!llvm.ptr<{space}>" if space else "!llvm.ptr"
        super().__init__(text, _POINTER_BITS.get(space, 64))
        self.space = space


class ArrayType(Type):
    __slots__ = ("item", "length")

    def __init__(self, length: int, item: Type) -> None:
        super().__init__(f"!llvm.array<{length} x {_inner(item)}>")
        self.length = length
        self.item = item


class StructType(Type):
    __slots__ = ("fields", "is_packed", "name")

    def __init__(self, fields: tuple[Type, ...], is_packed: bool, name: str | None) -> None:
        prefix = ("" if name is None else f"{quoted(name)}, ") + ("packed " if is_packed else "")
        super().__init__(f"!llvm.struct<{prefix}({', '.join(map(_inner, fields))})>")
        self.fields = fields
        self.is_packed = is_packed
        self.name = name


class LLVMFunctionType(Type):
    """`results` is empty where `result` is void, so that it reads like a builtin function type."""

    __slots__ = ("inputs", "is_variadic", "result", "results")

    def __init__(self, result: Type, inputs: tuple[Type, ...], is_variadic: bool) -> None:
        spelled = [*map(_inner, inputs), *(["..."] if is_variadic else [])]
        super().__init__(f"!llvm.func<{_inner(result)} ({', '.join(spelled)})>")
        self.result = result
        self.results = () if result is VOID else (result,)
        self.inputs = inputs
        self.is_variadic = is_variadic


VOID = opaque("!llvm.void")
_POINTERS: dict[int, PointerType] = {}


def pointer(space: int = FLAT) -> PointerType:
    if space not in _POINTERS:
        _POINTERS[space] = unique(PointerType(space))
    return _POINTERS[space]


def array(length: int, item: Type) -> ArrayType:
    return unique(ArrayType(length, item))


def struct(fields: Iterable[Type], packed: bool = False, name: str | None = None) -> StructType:
    return unique(StructType(tuple(fields), packed, name))


def llvm_function(result: Type, inputs: Iterable[Type], variadic: bool = False) -> LLVMFunctionType:
    return unique(LLVMFunctionType(result, tuple(inputs), variadic))


def is_llvm_value_type(type: Type) -> bool:
    """Whether LLVM IR has values of this type."""
    if type.is_vector:
        return type.rank == 1 and is_llvm_value_type(type.element)
    if isinstance(type, ArrayType):
        return is_llvm_value_type(type.item)
    if isinstance(type, StructType):
        return all(map(is_llvm_value_type, type.fields))
    if type.is_integer:
        return type.text[0] == "i"
    return isinstance(type, PointerType) or type.text in (
        "bf16",
        "f16",
        "f32",
        "f64",
        "f80",
        "f128",
    )


def size_and_alignment(type: Type) -> tuple[int, int]:
    """The bytes from one element of an array to the next, and their alignment, on AMDGPU."""
    if isinstance(type, ArrayType):
        size, alignment = size_and_alignment(type.item)
        return size * type.length, alignment
    if isinstance(type, StructType):
        *_, end = field_offsets(type)
        alignments = [size_and_alignment(field)[1] for field in type.fields if not type.is_packed]
        alignment = max(alignments, default=1)
        return align(end, alignment), alignment
    stored = (type.bits + 7) // 8
    alignment = 1 << (stored - 1).bit_length()
    if type.is_integer:
        alignment = min(alignment, 8)
    return align(stored, alignment), alignment


def field_offsets(type: StructType) -> list[int]:
    """The byte offset of each field, and then the end of the last."""
    offsets, end = [], 0
    for size, alignment in map(size_and_alignment, type.fields):
        offsets.append(end if type.is_packed else align(end, alignment))
        end = offsets[-1] + size
    return [*offsets, end]


def align(offset: int, alignment: int) -> int:
    return -(-offset // alignment) * alignment


def _inner(type: Type) -> str:
    """Inside another llvm type the prefix is left out."""
    return type.text.removeprefix("!llvm.")


def parse_llvm_type(parser: LiteralParser) -> Type:
    """Any type, where those of this dialect may lack their prefix."""
    reader = _READERS.get(parser.token.removeprefix("!llvm."))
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


def parse_pointer(parser: LiteralParser) -> Type:
    """What follows `!llvm.ptr`."""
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


def parse_struct(parser: LiteralParser) -> Type:
    """What follows `!llvm.struct`."""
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
    def parameter() -> Type | None:
        if not parser.text.startswith("...", parser.start):
            return _member(parser)
        parser.seek(parser.start + 3)
        return None

    parser.expect("<")
    result = parse_llvm_type(parser)
    inputs = parser.enclosed("(", parameter)
    parser.expect(">")
    return llvm_function(result, filter(None, inputs), variadic=None in inputs)


_READERS: dict[str, Callable[[LiteralParser], Type]] = {
    "ptr": parse_pointer,
    "array": _array,
    "vec": _vector,
    "struct": parse_struct,
    "func": _function,
    "void": lambda parser: VOID,
    "token": lambda parser: opaque("!llvm.token"),
    "metadata": lambda parser: opaque("!llvm.metadata"),
}

TYPE_PARSERS["llvm"] = parse_llvm_type
CLASSES["llvm"] = Constraint("LLVM dialect-compatible type", is_llvm_value_type)
CLASSES["pointer"] = Constraint("LLVM pointer", lambda type: isinstance(type, PointerType))

"""Reads types and attributes, and keeps their aliases."""

from __future__ import annotations

import re
from itertools import accumulate
from math import prod

from drylane import limits
from drylane.diagnostics import DrylaneError, Source, nearest
from drylane.ir import affine_parser, types
from drylane.ir.affine import AffineMap
from drylane.ir.attributes import (
    UNIT,
    ArrayAttr,
    Attribute,
    DenseArrayAttr,
    DenseAttr,
    DialectAttr,
    DictAttr,
    FloatAttr,
    IntegerAttr,
    OpaqueAttr,
    ResourceAttr,
    StridedLayout,
    StringAttr,
    SymbolRefAttr,
    TypeAttr,
    wrap,
)
from drylane.ir.registry import find_type_parser
from drylane.ir.scanner import ANY_STRING, Scanner
from drylane.ir.types import DYNAMIC, F64, I1, I64, FloatType, Type

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeAlias

_Number: TypeAlias = "tuple[str, int]"
"""A number's spelling and position. It is read before the type that gives it meaning."""

_SCALARS: dict[str, Type] = {
    type.text: type for type in (I1, types.I8, types.I16, types.I32, I64, types.INDEX, types.NONE)
} | dict(types.FLOATS)
_LONGEST_SPELLING = 8
"""How many times longer than its text an attribute without aliases may print: `1.` as a float."""
_BLOB = r'(?<![\w$.-])([\w$.-]++|"[^"]*+")\s*+:\s*+"0x\w{8}(\w*+)"'  # the first 4 bytes align it
_SHORT_ALIAS = 1000
_shaped_spelling = re.compile(r"\w+<(?:[^<>\n]++|<[^<>\n]*+>)*+>").match
_dimension_list = re.compile(r"(?:(?:\d++|\?|\[\d++\]|\*)\s*+x\s*+)*+", re.ASCII).match


def parse_type(text: str) -> Type:
    return _SCALARS.get(text) or LiteralParser(Source("<type>", text)).type()


def parse_attribute(text: str) -> Attribute:
    return LiteralParser(Source("<attribute>", text)).attribute()


class LiteralParser(Scanner):
    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.known_types = dict(_SCALARS)
        """Types by their spelling in this file, aliases included."""
        self.aliases: dict[str, Attribute] = {}
        self._long_aliases: dict[str, tuple[Type | Attribute, int]] = {}
        self._alias_growth = 0
        self._blobs: dict[str, re.Match[str]] | None = None

    # Types

    def at_type(self) -> bool:
        token = self.token
        if token in self.known_types or token in _TYPE_READERS or token[:1] == "!":
            return True
        return re.fullmatch(r"[su]?i\d+", token, re.ASCII) is not None

    def type(self) -> Type:
        token = self.token
        if found := self.known_types.get(token):
            self.advance()
            return found
        shaped = _shaped_spelling(self.text, self.start)
        if shaped and (found := self.known_types.get(shaped[0])):
            self.seek(shaped.end())
            return found
        start = self.start
        self.nest()
        found = _TYPE_READERS.get(token, LiteralParser._named_type)(self)
        self.depth -= 1
        self._check_length(found.text, start)
        if shaped and shaped.end() == self.previous_end:
            self.known_types[shaped[0]] = found
        return found

    def function_type(self) -> types.FunctionType:
        inputs = self.enclosed("(", self.type)
        self.expect("->")
        return types.function(inputs, self.result_types())

    def result_types(self) -> list[Type]:
        """What follows `->`."""
        return self.enclosed("(", self.type) if self.token == "(" else [self.type()]

    def dimensions(self) -> list[str]:
        """The sizes of `4x?x`, as spelled. They are not tokens: `0xf32` would be a number."""
        found = _dimension_list(self.text, self.start)
        if not found or not found[0]:
            return []
        self.seek(found.end())
        return "".join(found[0].split()).split("x")[:-1]

    def _named_type(self) -> Type:
        token, start = self.token, self.start
        if token[:1] == "!":
            return self._long_alias() or self._dialect_type()
        sized = re.fullmatch(r"([su]?i)(\d+)", token, re.ASCII)
        if not sized:
            error = self.expected("a type")
            error.diagnostics[0].notes = tuple(nearest(token, [*_SCALARS, *_TYPE_READERS]))
            raise error
        width = self.to_integer(sized[2])
        if not 0 < width <= limits.INTEGER_BITS:
            raise self.error(f"an integer type has 1 to {limits.INTEGER_BITS} bits", start)
        self.advance()
        self.known_types[token] = types.integer(width, sized[1])
        return self.known_types[token]

    def _dialect_type(self) -> Type:
        if parser := find_type_parser(self.token[1:].partition(".")[0]):
            return parser(self)
        name, body = self._dialect_symbol("type")
        return types.opaque(f"!{name}" if body is None else f"!{name}<{body}>")

    def _shape(self, sizes: list[str], start: int) -> tuple[int, ...]:
        if not all(size == "?" or size.isdigit() for size in sizes):
            raise self.error("a size here is a number or '?'", start)
        shape = tuple([DYNAMIC if size == "?" else self.to_integer(size) for size in sizes])
        if len(shape) > limits.RANK:
            raise self.error(f"the rank is above the limit of {limits.RANK}", start)
        if any(size >= -DYNAMIC for size in shape):
            raise self.error("a size does not fit in 64 bits", start)
        return shape

    def _vector_type(self) -> Type:
        start = self.start
        self.advance()
        self.expect("<")
        sizes = self.dimensions()
        element = self.type()
        self.expect(">")
        if any(size[0] == "[" for size in sizes):  # scalable: no GPU has them, but host code may
            return types.opaque(f"vector<{'x'.join(sizes)}x{element}>")
        shape = self._shape(sizes, start)
        if any(size <= 0 for size in shape):
            raise self.error("vector types must have positive constant sizes", start)
        if prod(shape) > limits.VECTOR_ELEMENTS:
            message = f"the vector has more than the limit of {limits.VECTOR_ELEMENTS} elements"
            raise self.error(message, start)
        if element.element is not element or not (element.is_index or element.width):
            raise self.error(f"a vector cannot hold {element}", start)
        return types.vector(shape, element)

    def _tensor_type(self) -> Type:
        start = self.start
        self.advance()
        self.expect("<")
        sizes = self.dimensions()
        element = self.type()
        encoding = f", {self.attribute()}" if self.accept(",") else ""
        self.expect(">")
        if encoding or sizes == ["*"]:
            return types.opaque(f"tensor<{'x'.join([*sizes, element.text])}{encoding}>")
        return types.tensor(self._shape(sizes, start), element)

    def _memref_type(self) -> Type:
        start = self.start
        self.advance()
        self.expect("<")
        sizes = self.dimensions()
        element = self.type()
        extras = self.separated(self._memref_attribute) if self.accept(",") else []
        self.expect(">")
        if isinstance(element, types.FunctionType | types.TensorType) or element is types.NONE:
            raise self.error(f"a memref cannot hold {element}", start)
        layout = extras[0] if extras and isinstance(extras[0], AffineMap | StridedLayout) else None
        spaces = extras[layout is not None :]
        space = spaces[0] if spaces else None
        if len(spaces) > 1 or isinstance(space, AffineMap | StridedLayout):
            raise self.error("a memref takes a layout and then a memory space", start)
        if isinstance(space, IntegerAttr) and space.value == 0:
            space = None
        if sizes == ["*"] and not layout:
            return types.unranked_memref(element, space)
        if layout:
            rank = layout.dimensions if isinstance(layout, AffineMap) else len(layout.strides)
            if rank != len(sizes):
                raise self.error(f"the layout has rank {rank}, the memref {len(sizes)}", start)
        if isinstance(layout, AffineMap) and layout.is_identity:
            layout = None
        return types.memref(self._shape(sizes, start), element, layout, space)

    def _memref_attribute(self) -> Attribute:
        if not self.accept("offset"):
            return self.attribute()
        self.expect(":")  # MLIR 15's strided layout: `offset: ?, strides: [4, 1]`
        offset = self.size()
        for token in (",", "strides", ":"):
            self.expect(token)
        return StridedLayout(self.enclosed("[", self.size), offset)

    def _composite_type(self) -> Type:
        name = self.advance()
        return types.opaque(f"{name}<{types.spell(self.enclosed('<', self.type))}>")

    # Attributes

    def attribute(self) -> Attribute:
        token, start = self.token, self.start
        if found := self.aliases.get(token):
            self.advance()
            return found
        if "0" <= token[:1] <= "9" or token == "-":
            number = self._number()
            default = F64 if "." in number[0] else I64
            return self._scalar(number, self.type() if self.accept(":") else default)
        reader = _ATTRIBUTE_READERS.get(token) or _ATTRIBUTE_READERS.get(token[:1])
        if reader is None:
            if not self.at_type():
                raise self.expected("an attribute")
            return TypeAttr(self.type())
        self.nest()
        found = reader(self)
        self.depth -= 1
        if token[0] in "[{#" and token not in self._long_aliases:
            self._check_length(found.text, start)
        return found

    def dictionary(self) -> dict[str, Attribute]:
        entries: dict[str, Attribute] = {}

        def entry() -> None:
            start = self.start
            name = self.name()
            if name in entries or not name:
                problem = f"duplicate key '{name}'" if name else "an empty key"
                raise self.error(f"{problem} in a dictionary attribute", start)
            entries[name] = self.attribute() if self.accept("=") else UNIT

        self.enclosed("{", entry)
        return entries

    def symbol_reference(self) -> SymbolRefAttr:
        path = [self.symbol()]
        while self.accept("::"):
            path.append(self.symbol())
        return SymbolRefAttr(*path)

    def size(self) -> int:
        """An integer, or `?`."""
        return DYNAMIC if self.accept("?") else self.element(I64)

    def element(self, type: Type) -> int:
        """A number of the given type: an integer, or a float's bits."""
        return self._bits(self._number(), type)

    def dense(self, type: Type | None = None) -> DenseAttr:
        """`dense<...>`, with `: type` after it unless the type is given."""
        start = self.start
        self.expect("dense")
        self.expect("<")
        blob = self.string() if self.token[:1] == '"' else None
        numbers: list[_Number] = []
        shape = None if blob is not None or self.token == ">" else self._nested(numbers)
        self.expect(">")
        if type is None:
            self.expect(":")
            type = self.type()
        element = type.element
        if not isinstance(type, types.VectorType | types.TensorType) or type.count < 0:
            raise self.error(f"a dense constant needs a type of static shape, not {type}", start)
        if blob is not None:
            return DenseAttr(type, self._unpack(blob, type, start))
        if type.count if shape is None else shape not in ((), type.shape):
            message = f"the constant has shape {list(shape or (0,))}, its type {list(type.shape)}"
            raise self.error(message, start)
        return DenseAttr(type, [self._bits(number, element) for number in numbers])

    def resource(self, type: Type | None = None) -> Attribute:
        """`dense_resource<name>`, typed like `dense`. It is opaque if the file lacks its bytes."""
        self.expect("dense_resource")
        if self.token != "<":
            raise self.expected("'<'")
        name = self.bracketed_text().strip()
        if type is None:
            self.expect(":")
            type = self.type()
        if self._blobs is None:
            metadata = self.text.rfind("{-#")
            entries = re.compile(_BLOB).finditer(self.text, metadata) if metadata >= 0 else ()
            self._blobs = {entry[1]: entry for entry in entries}
        blob = self._blobs.get(name)
        has_numbers = type.element.width or type.element.is_index
        if blob is None or not has_numbers or type.element is type or type.count < 0:
            return OpaqueAttr(f"dense_resource<{name}> : {type}")
        return ResourceAttr(name, type, self._unpack(f"0x{blob[2]}", type, blob.start()))

    def expand_aliases(self, text: str) -> str:
        """`text` with each alias that is known by now written out."""
        growth = 0

        def spelling(found: re.Match[str]) -> str:
            nonlocal growth
            known = self.aliases.get(found[0]) or self.known_types.get(found[0])
            known = known or self._long_aliases.get(found[0], (None,))[0]
            expanded = known.text if known else found[0]
            growth += len(expanded) - len(found[0])
            if growth > limits.SPELLING_LENGTH:
                raise self._too_long(self.previous_end)
            return expanded

        if "#" not in text and "!" not in text:
            return text
        expanded = re.sub(rf"{ANY_STRING}|[#!][\w$.]+", spelling, text)
        self._add_growth(growth, self.previous_end)
        return expanded

    def is_alias(self, name: str) -> bool:
        return name in self.aliases or name in self.known_types or name in self._long_aliases

    def define_alias(self, name: str) -> None:
        """Read what it stands for."""
        start = self.start
        value = self.type() if name[0] == "!" else self.attribute()
        may_use_aliases = isinstance(value, Type | TypeAttr | ArrayAttr | DictAttr | DialectAttr)
        spelling = value.text if may_use_aliases else self.text[start : self.previous_end]
        # Aliases that each wrap the one before nest deeply without looking so.
        if may_use_aliases and _depth_exceeds(spelling, limits.NESTING):
            raise self.too_deep(start)
        if len(spelling) > _SHORT_ALIAS:
            self._long_aliases[name] = value, len(spelling)
        elif isinstance(value, Type):
            self.known_types[name] = value
        else:
            self.aliases[name] = value

    def _long_alias(self) -> Any:
        """What the token stands for, if it is one. Each use counts, before anything copies it."""
        value, length = self._long_aliases.get(self.token, (None, 0))
        if value is not None:
            self._add_growth(length, self.start)
            self.advance()
        return value

    def _dialect_symbol(self, kind: str) -> tuple[str, str | None]:
        """The name and the body of `#dialect.name<body>` or `!dialect.name<body>`."""
        start, sigil, name = self.start, self.token[0], self.token[1:]
        self.advance()
        if self.token != "<" or self.start != self.previous_end:
            if "." not in name:
                raise self.error(f"undefined {kind} alias '{sigil}{name}'", start)
            return name, None
        body = self.expand_aliases(self.bracketed_text()).strip()
        if "." not in name and (inner := re.fullmatch(r"(\w[\w.]*)\s*<([^<>]*)>", body)):
            return f"{name}.{inner[1]}", inner[2].strip()
        return name, body

    def _number(self) -> _Number:
        start = self.start
        sign = "-" if self.accept("-") else ""
        if not ("0" <= self.token[:1] <= "9" or (self.token in ("true", "false") and not sign)):
            raise self.expected("a number")
        return sign + self.advance(), start

    def _scalar(self, number: _Number, type: Type) -> Attribute:
        bits = self._bits(number, type)
        return FloatAttr(bits, type) if isinstance(type, FloatType) else IntegerAttr(bits, type)

    def _bits(self, number: _Number, type: Type) -> int:
        text, start = number
        if isinstance(type, FloatType):
            if "." in text:
                return type.format.encode(float(text))
            if text[:2] != "0x":
                note = f"write {text}.0, or give its bits in hexadecimal"
                raise self.error(f"{text[:40]} is not a literal of type {type}", start, [note])
        elif not (type.is_integer or type.is_index) or "." in text:
            raise self.error(f"{text[:40]} is not a literal of type {type}", start)
        elif text in ("true", "false"):
            if type.width != 1:
                raise self.error(f"{text} is not a literal of type {type}", start)
            return int(text == "true")
        value = -self.to_integer(text[1:]) if text[0] == "-" else self.to_integer(text)
        width = type.width or 64
        low = 0 if type.text[0] == "u" else -(1 << width - 1)
        signed = type.is_index or type.text[0] == "s"
        if not low <= value < 1 << width - signed:
            raise self.error(f"{text[:40]} is out of range for {type}", start)
        return value if type.is_float else wrap(value, type)

    def _nested(self, numbers: list[_Number]) -> tuple[int, ...]:
        """Read nested lists into `numbers`, and return their shape."""
        if self.token != "[":
            numbers.append(self._number())
            return ()
        start = self.start
        self.nest()
        shapes = self.enclosed("[", lambda: self._nested(numbers))
        self.depth -= 1
        if len(set(shapes)) > 1:
            raise self.error("the rows of this constant differ in shape", start)
        return (len(shapes), *(shapes[0] if shapes else ()))

    def _unpack(self, blob: str, type: Type, start: int) -> list[int]:
        element = type.element
        try:
            data = bytes.fromhex(blob[2:] if blob[:2] == "0x" else "?")
        except ValueError:
            raise self.error('expected bytes in hexadecimal, as in "0x0100"', start) from None
        if element is I1 and data in (b"\0", b"\xff"):
            return [data[0] & 1]
        if element is I1 and len(data) == (type.count + 7) // 8:
            return [data[i // 8] >> i % 8 & 1 for i in range(type.count)]
        size = (element.width + 7) // 8 or 8
        if len(data) not in (size, size * type.count) or element.element is not element:
            raise self.error(f"{len(data)} bytes are no constant of type {type}", start)
        values = [int.from_bytes(data[i : i + size], "little") for i in range(0, len(data), size)]
        if element.is_float:
            return [value & (1 << element.width) - 1 for value in values]
        return [wrap(value, element) for value in values]

    def _boolean(self) -> Attribute:
        return IntegerAttr(self.advance() == "true", I1)

    def _unit(self) -> Attribute:
        self.advance()
        return UNIT

    def _dense_array(self) -> Attribute:
        self.advance()
        self.expect("<")
        element = self.type()
        values = self.separated(lambda: self.element(element)) if self.accept(":") else []
        self.expect(">")
        return DenseArrayAttr(element, values)

    def _strided_layout(self) -> Attribute:
        self.advance()
        self.expect("<")
        strides = self.enclosed("[", self.size)
        offset = 0
        if self.accept(","):
            self.expect("offset")
            self.expect(":")
            offset = self.size()
        self.expect(">")
        return StridedLayout(strides, offset)

    def _affine(self) -> Attribute:
        is_map = self.advance() == "affine_map"
        self.expect("<")
        found = affine_parser.affine_map(self) if is_map else affine_parser.integer_set(self)
        self.expect(">")
        return found

    def _opaque_attribute(self) -> Attribute:
        """A builtin attribute that no kernel computes with, kept as it is spelled."""
        start = self.start
        name = self.advance()
        self.bracketed_text()
        if name == "distinct":
            self.bracketed_text()
        elif name != "loc" and self.accept(":"):
            self.type()
        return OpaqueAttr(self.expand_aliases(self.text[start : self.previous_end]))

    def _check_length(self, spelling: str, start: int) -> None:
        # Aliases that each use the one before twice would otherwise fill the memory.
        growth = len(spelling) - _LONGEST_SPELLING * (self.previous_end - start)
        if growth > limits.SPELLING_LENGTH:
            raise self._too_long(start)
        if growth > 0:
            self._add_growth(growth, start)

    def _add_growth(self, growth: int, start: int) -> None:
        self._alias_growth += growth
        if self._alias_growth > limits.ALIAS_GROWTH + len(self.text):
            limit = f"{limits.ALIAS_GROWTH >> 20} MiB"
            raise self.error(f"the file's aliases expand past the limit of {limit}", start)

    def _too_long(self, start: int) -> DrylaneError:
        message = f"the aliases here expand past the limit of {limits.SPELLING_LENGTH} characters"
        return self.error(message, start)


def _depth_exceeds(spelling: str, limit: int) -> bool:
    if sum(map(spelling.count, "([{<")) <= limit:
        return False
    brackets = re.findall(rf"{ANY_STRING}|->|[<>]=|([][(){{}}<>])", spelling)
    steps = [1 if bracket in "([{<" else -1 for bracket in brackets if bracket]
    return max(accumulate(steps), default=0) > limit


_TYPE_READERS: dict[str, Callable[[LiteralParser], Type]] = {
    "vector": LiteralParser._vector_type,
    "memref": LiteralParser._memref_type,
    "tensor": LiteralParser._tensor_type,
    "complex": LiteralParser._composite_type,
    "tuple": LiteralParser._composite_type,
    "(": LiteralParser.function_type,
}
_ATTRIBUTE_READERS: dict[str, Callable[[LiteralParser], Attribute]] = {
    '"': lambda parser: StringAttr(parser.string()),
    "@": LiteralParser.symbol_reference,
    "#": lambda parser: parser._long_alias() or DialectAttr(*parser._dialect_symbol("attribute")),
    "[": lambda parser: ArrayAttr(parser.enclosed("[", parser.attribute)),
    "{": lambda parser: DictAttr(parser.dictionary()),
    "true": LiteralParser._boolean,
    "false": LiteralParser._boolean,
    "unit": LiteralParser._unit,
    "dense": LiteralParser.dense,
    "array": LiteralParser._dense_array,
    "strided": LiteralParser._strided_layout,
    "affine_map": LiteralParser._affine,
    "affine_set": LiteralParser._affine,
    "dense_resource": LiteralParser.resource,
    "sparse": LiteralParser._opaque_attribute,
    "distinct": LiteralParser._opaque_attribute,
    "loc": LiteralParser._opaque_attribute,
}

"""Reads types and attributes. What is particular to one kind is in the modules that it calls."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeAlias, TypeVar

from drylane.ir import types
from drylane.ir.attributes import (
    UNIT,
    ArrayAttr,
    DenseArrayAttr,
    DenseAttr,
    DialectAttr,
    DictAttr,
    FloatAttr,
    IntegerAttr,
    OpaqueAttr,
    StridedLayout,
    StringAttr,
    SymbolRefAttr,
    TypeAttr,
    wrap,
)
from drylane.ir.literals import affine_parser
from drylane.ir.literals.aliases import Aliases
from drylane.ir.literals.scanner import Scanner
from drylane.ir.literals.type_readers import TYPE_READERS
from drylane.ir.loading import DIALECTS, import_family
from drylane.ir.runtime import building_ir
from drylane.ir.types import DYNAMIC, F64, I1, I64, INDEX_ATTRIBUTE_BITS, FloatType, Type
from drylane.support import limits
from drylane.support.diagnostics import Source, nearest

if TYPE_CHECKING:
    from drylane.ir.attributes import Attribute
    from drylane.ir.literals.blobs import Resources

    T = TypeVar("T")

_Number: TypeAlias = "tuple[str, int]"
"""A number's spelling and position. It is read before the type that gives it meaning."""

TYPE_PARSERS: dict[str, Callable[[LiteralParser], Type]] = {}
"""Filled in by each dialect whose types have structure."""
_SCALARS: dict[str, Type] = {
    type.text: type for type in (I1, types.I8, types.I16, types.I32, I64, types.INDEX, types.NONE)
} | dict(types.FLOATS)
_INTEGER_TYPE = r"([su]?i)([0-9]+)"
_shaped_spelling = re.compile(r"\w+<(?:[^<>\n]++|<[^<>\n]*+>)*+>").match
_dimension_list = re.compile(r"(?:(?:\d++|\?|\[\d++\]|\*)\s*+x\s*+)*+", re.ASCII).match


def parse_type(text: str) -> Type:
    """The type that `text` spells. Raises a `DrylaneError` if it is anything else."""
    return types.existing_type(text) or _parse_whole("type", text, LiteralParser.type)


def parse_attribute(text: str) -> Attribute:
    """The attribute that `text` spells. Raises a `DrylaneError` if it is anything else."""
    return _parse_whole("attribute", text, LiteralParser.attribute)


@building_ir()
def _parse_whole(what: str, text: str, read: Callable[[LiteralParser], T]) -> T:
    parser = LiteralParser(Source(f"<{what}>", text))
    found = read(parser)
    if parser.token:
        raise parser.expected(f"the end of the {what}")
    return found


class LiteralParser(Scanner):
    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.known_types = dict(_SCALARS)
        """Types by their spelling in this file, aliases included."""
        self.aliases = Aliases(self, self.known_types)
        self._resources: Resources | None = None

    # Types

    def at_type(self) -> bool:
        token = self.token
        if token in self.known_types or token in TYPE_READERS or token[:1] == "!":
            return True
        return re.fullmatch(_INTEGER_TYPE, token) is not None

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
        if token[:1] == "!":
            found = self.aliases.accept_long() or self._dialect_type()
        else:
            found = TYPE_READERS[token](self) if token in TYPE_READERS else self._integer_type()
        self.depth -= 1
        self.aliases.check_length(found.text, start)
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

    def optional_result_types(self) -> list[Type]:
        """`-> types`, or nothing."""
        return self.result_types() if self.accept("->") else []

    def dimensions(self) -> list[str]:
        """The sizes of `4x?x`, as spelled. They are not tokens: `0xf32` would be a number."""
        found = _dimension_list(self.text, self.start)
        if not found or not found[0]:
            return []
        self.seek(found.end())
        return "".join(found[0].split()).split("x")[:-1]

    def _integer_type(self) -> Type:
        token, start = self.token, self.start
        sized = re.fullmatch(_INTEGER_TYPE, token)
        if not sized:
            raise self.expected("a type", nearest(token, [*_SCALARS, *TYPE_READERS]))
        width = self.to_integer(sized[2])
        if not 0 < width <= limits.INTEGER_BITS:
            raise self.error(f"an integer type has 1 to {limits.INTEGER_BITS} bits", start)
        self.advance()
        self.known_types[token] = types.integer(width, sized[1])
        return self.known_types[token]

    def _dialect_type(self) -> Type:
        dialect = self.token[1:].partition(".")[0]
        if dialect not in TYPE_PARSERS:
            import_family(DIALECTS, dialect)
        if parser := TYPE_PARSERS.get(dialect):
            return parser(self)
        name, body = self._dialect_symbol("type")
        return types.opaque(f"!{name}" if body is None else f"!{name}<{body}>")

    # Attributes

    def attribute(self) -> Attribute:
        token, start = self.token, self.start
        if found := self.aliases.attributes.get(token):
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
        if token[0] != "#" or not (found := self.aliases.accept_long()):
            found = reader(self)
            if token[0] in "[{#":  # the others hold no alias, and spelling them takes time
                self.aliases.check_length(found.text, start)
        self.depth -= 1
        return found

    def dictionary(self) -> dict[str, Attribute]:
        entries: dict[str, Attribute] = {}

        def entry() -> None:
            start = self.start
            name = self.name()
            if name in entries or not name:
                problem = f"a second entry '{name}'" if name else "an empty key"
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
        if not isinstance(type, (types.VectorType, types.TensorType)) or type.count < 0:
            raise self.error(f"a dense constant needs a type of static shape, not {type}", start)
        if blob is not None:
            from drylane.ir.literals.blobs import unpack

            return DenseAttr(type, unpack(self, blob, type, start))
        fits = type.count == 0 if shape is None else shape in ((), type.shape)
        if not fits:
            message = f"the constant has shape {list(shape or (0,))}, its type {list(type.shape)}"
            raise self.error(message, start)
        return DenseAttr(type, [self._bits(number, type.element) for number in numbers])

    def resource(self, type: Type | None = None) -> Attribute:
        """`dense_resource<name>`, with `: type` after it unless the type is given."""
        self.expect("dense_resource")
        if self.token != "<":
            raise self.expected("'<'")
        name = self.bracketed_text().strip()
        if type is None:
            self.expect(":")
            type = self.type()
        if self._resources is None:
            from drylane.ir.literals.blobs import Resources

            self._resources = Resources(self)
        return self._resources.constant(name, type)

    def _dialect_symbol(self, kind: str) -> tuple[str, str | None]:
        """The name and the body of `#dialect.name<body>` or `!dialect.name<body>`."""
        start, sigil, name = self.start, self.token[0], self.token[1:]
        self.advance()
        if self.token != "<" or self.start != self.previous_end:
            if "." not in name:
                raise self.error(f"undefined {kind} alias '{sigil}{name}'", start)
            return name, None
        body = self.aliases.expand(self.bracketed_text()).strip()
        # `#gpu<address_space<global>>` is another spelling of `#gpu.address_space<global>`.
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
        # A signless integer may be spelled as a signed or as an unsigned one.
        half = 1 << (type.width or INDEX_ATTRIBUTE_BITS) - 1
        low = 0 if type.text[0] == "u" else -half
        high = half if type.is_index or type.text[0] == "s" else 2 * half
        if not low <= value < high:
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
        return OpaqueAttr(self.aliases.expand(self.text[start : self.previous_end]))


_ATTRIBUTE_READERS: dict[str, Callable[[LiteralParser], Attribute]] = {
    '"': lambda parser: StringAttr(parser.string()),
    "@": LiteralParser.symbol_reference,
    "#": lambda parser: DialectAttr(*parser._dialect_symbol("attribute")),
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

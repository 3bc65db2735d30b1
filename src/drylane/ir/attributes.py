"""The builtin attributes. They are immutable, and equal when they are spelled alike."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Mapping, Sequence

from drylane.ir.types import F64, I1, I64, INDEX_ATTRIBUTE_BITS, FloatType, Type, spell_size


class Attribute:
    __slots__ = ()

    @property
    def text(self) -> str:
        raise NotImplementedError

    @property
    def short_text(self) -> str:
        """The spelling inside an array or a type, where `: i64` and `: f64` go without saying."""
        return self.text

    def strides_and_offset(self, shape: Sequence[int]) -> tuple[tuple[int, ...], int] | None:
        """What the attribute means as the layout of a memref, if it is a strided one."""
        return None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Attribute) and self.text == other.text

    def __hash__(self) -> int:
        return hash(self.text)

    def __repr__(self) -> str:
        return self.text


class _Spelled(Attribute):
    """Holds its spelling, so that nested attributes are spelled once."""

    __slots__ = ("_text",)
    _text: str

    @property
    def text(self) -> str:
        return self._text


class OpaqueAttr(_Spelled):
    """Known only by its spelling: `unit`, `distinct[0]<>`, `dense_resource<b> : tensor<4xi8>`."""

    __slots__ = ()

    def __init__(self, text: str) -> None:
        self._text = text


UNIT = OpaqueAttr("unit")


class IntegerAttr(Attribute):
    __slots__ = ("type", "value")

    def __init__(self, value: int, type: Type = I64) -> None:
        self.value = wrap(value, type)
        self.type = type

    @property
    def text(self) -> str:
        number = spell_number(self.value, self.type)
        return number if self.type is I1 else f"{number} : {self.type}"

    @property
    def short_text(self) -> str:
        return str(self.value) if self.type is I64 else self.text


class FloatAttr(Attribute):
    """Holds the bits, which tell apart the zeros and the NaNs."""

    __slots__ = ("bits", "type")

    def __init__(self, bits: int, type: FloatType) -> None:
        self.bits = bits
        self.type = type

    @property
    def value(self) -> float:
        return self.type.format.decode(self.bits)

    @property
    def text(self) -> str:
        return f"{spell_number(self.bits, self.type)} : {self.type}"

    @property
    def short_text(self) -> str:
        bare = self.type is F64 and math.isfinite(self.value)
        return spell_number(self.bits, self.type) if bare else self.text


class StringAttr(Attribute):
    """Bytes that are not UTF-8 are held as surrogates; `string_bytes` gives them back."""

    __slots__ = ("value",)

    def __init__(self, value: str) -> None:
        self.value = value

    @property
    def text(self) -> str:
        return quoted(self.value)


class TypeAttr(Attribute):
    __slots__ = ("value",)

    def __init__(self, value: Type) -> None:
        self.value = value

    @property
    def text(self) -> str:
        return self.value.text


class SymbolRefAttr(Attribute):
    __slots__ = ("path",)

    def __init__(self, *path: str) -> None:
        self.path = path

    @property
    def text(self) -> str:
        return "::".join(map(spell_symbol, self.path))


class ArrayAttr(_Spelled):
    __slots__ = ("items",)

    def __init__(self, items: Iterable[Attribute]) -> None:
        self.items = tuple(items)
        self._text = f"[{', '.join([item.short_text for item in self.items])}]"


class DictAttr(_Spelled):
    __slots__ = ("entries",)

    def __init__(self, entries: Mapping[str, Attribute]) -> None:
        self.entries = entries
        self._text = spell_entries({name: value.text for name, value in entries.items()})


class DenseArrayAttr(Attribute):
    """`array<i32: 1, 2>`. Floats are held as their bits."""

    __slots__ = ("element", "values")

    def __init__(self, element: Type, values: Iterable[int]) -> None:
        self.element = element
        self.values = tuple(values)

    @property
    def text(self) -> str:
        numbers = ", ".join([spell_number(value, self.element) for value in self.values])
        return f"array<{self.element}: {numbers}>" if numbers else f"array<{self.element}>"


class DenseAttr(Attribute):
    """`dense<...>`. `values` is flat, with floats as their bits, and has one entry for a splat."""

    __slots__ = ("type", "values")

    def __init__(self, type: Type, values: Iterable[int]) -> None:
        self.type = type
        values = tuple(values)
        self.values = values[:1] if values and values.count(values[0]) == len(values) else values

    @property
    def is_splat(self) -> bool:
        return len(self.values) == 1

    @property
    def elements(self) -> tuple[int, ...]:
        """Every element, of a splat too."""
        return self.values * self.type.count if self.is_splat else self.values

    @property
    def literal(self) -> str:
        """The spelling without the type."""
        items = [spell_number(value, self.type.element) for value in self.values]
        if len(items) > 1:
            for size in reversed(self.type.shape):
                items = [f"[{', '.join(items[i : i + size])}]" for i in range(0, len(items), size)]
        return f"dense<{''.join(items)}>"

    @property
    def text(self) -> str:
        return f"{self.literal} : {self.type}"


class ResourceAttr(DenseAttr):
    """`dense_resource<name>`, with the elements that the end of its file gives it."""

    __slots__ = ("name",)

    def __init__(self, name: str, type: Type, values: Iterable[int]) -> None:
        super().__init__(type, values)
        self.name = name

    @property
    def literal(self) -> str:
        return f"dense_resource<{self.name}>"


class StridedLayout(Attribute):
    __slots__ = ("offset", "strides")

    def __init__(self, strides: Iterable[int], offset: int = 0) -> None:
        self.strides = tuple(strides)
        self.offset = offset

    def strides_and_offset(self, shape: Sequence[int]) -> tuple[tuple[int, ...], int]:
        return self.strides, self.offset

    @property
    def text(self) -> str:
        offset = f", offset: {spell_size(self.offset)}" if self.offset else ""
        return f"strided<[{', '.join(map(spell_size, self.strides))}]{offset}>"


class DialectAttr(_Spelled):
    """`#name<body>`, with the aliases in the body written out. Its dialect gives it meaning."""

    __slots__ = ("body", "name")

    def __init__(self, name: str, body: str | None = None) -> None:
        self.name = name
        self.body = body or ""
        self._text = f"#{name}" if body is None else f"#{name}<{body}>"

    @property
    def parameters(self) -> dict[str, str]:
        """The `key = value` entries of the body, each value as it is spelled."""
        pairs = (item.partition("=") for item in split_outside_brackets(self.body, ","))
        return {key.strip(): value.strip() for key, _, value in pairs}


def wrap(value: int, type: Type) -> int:
    """`value` as the integer type holds it: signed, except for `i1` and the unsigned types."""
    width = type.width or INDEX_ATTRIBUTE_BITS
    if value >= 0 and not value >> width - 1:
        return value
    if width == 1 or type.text[0] == "u":
        return value & (1 << width) - 1
    half = 1 << width - 1
    return (value + half) % (2 * half) - half


def spell_number(value: int, type: Type) -> str:
    """An integer, or the bits of a float in the shortest of three forms that gives them back."""
    if not isinstance(type, FloatType):
        return ("true" if value else "false") if type is I1 else str(value)
    number = type.format.decode(value)
    if math.isfinite(number):
        for digits in (6, 8, 16):
            text = f"{number:.{digits}e}"
            if type.format.encode(float(text)) == value:
                return text
    return f"0x{value:0{(type.width + 3) // 4}X}"


def string_bytes(value: str) -> bytes:
    try:
        return value.encode("utf-8", "surrogateescape")
    except UnicodeEncodeError:
        return value.encode("utf-8", "surrogatepass")


def quoted(value: str) -> str:
    """A string literal. LLVM IR escapes its strings and names in the same way."""
    if value.isascii() and value.isprintable() and '"' not in value and "\\" not in value:
        return f'"{value}"'
    escapes = {byte: f"\\{byte:02X}" for byte in (*range(32), *b'"\\', *range(127, 256))}
    return f'"{string_bytes(value).decode("latin-1").translate(escapes)}"'


def spell_name(name: str) -> str:
    bare = name.isascii() and name.replace(".", "0").replace("$", "0").isidentifier()
    return name if bare else quoted(name)


def spell_symbol(name: str) -> str:
    return "@" + spell_name(name)


def spell_entries(entries: Mapping[str, str]) -> str:
    """A dictionary, from its values' spellings."""
    items = [
        spell_name(name) if text == UNIT.text else f"{spell_name(name)} = {text}"
        for name, text in sorted(entries.items())
    ]
    return f"{{{', '.join(items)}}}"


def split_outside_brackets(text: str, separator: str) -> list[str]:
    """The stripped pieces between the `,`, `|` or `;` that are in no bracket and no string."""
    pieces, depth, start = [], 0, 0
    for found in re.finditer(r'"(?:[^"\\]++|\\.)*+"?|->|[][(){}<>,|;]', text):
        token = found[0]
        if token == separator and not depth:
            pieces.append(text[start : found.start()].strip())
            start = found.end()
        depth += (token in "([{<") - (token in ")]}>")
    pieces.append(text[start:].strip())
    return pieces if pieces != [""] else []

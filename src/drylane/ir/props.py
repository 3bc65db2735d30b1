"""The kinds of property that an op can declare.

A property is held as a plain Python value. Its kind converts that to and from the attribute of the
generic form, and reads and prints it where the op's syntax names it.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any

from drylane.ir.attributes import (
    UNIT,
    ArrayAttr,
    Attribute,
    DenseArrayAttr,
    DialectAttr,
    IntegerAttr,
    StringAttr,
    SymbolRefAttr,
    TypeAttr,
    spell_name,
    spell_symbol,
)
from drylane.ir.literals.parser import parse_attribute
from drylane.ir.types import I1, I32, I64, Type
from drylane.support.diagnostics import listed

if TYPE_CHECKING:
    from drylane.ir.literals.parser import LiteralParser

REQUIRED: Any = object()
"""The default of a property that must be given. An optional one has the default None."""


class Prop:
    """Any attribute of the given class, held as it is. The base of the other kinds."""

    def __init__(self, of: type[Attribute] = Attribute, default: Any = REQUIRED) -> None:
        self._class = of
        self.default = default

    @property
    def description(self) -> str:
        """What an error says was expected."""
        of = self._class
        return "an attribute" if of is Attribute else f"an attribute of class {of.__name__}"

    def read(self, attribute: Attribute) -> Any:
        """The value that `attribute` stands for, or None if it is not of this kind."""
        return attribute if isinstance(attribute, self._class) else None

    def write(self, value: Any) -> Attribute:
        return value  # type: ignore[no-any-return]

    def allows(self, value: Any) -> bool:
        return True

    def shows(self, value: Any) -> bool:
        """Whether the generic form has an entry for this value."""
        return True

    def starts(self, parser: LiteralParser) -> bool:
        """Whether the next token can begin this property."""
        token = parser.token
        return token[:1] in ("#", "[", '"', "@") or token == "dense" or parser.at_integer()

    def parse(self, parser: LiteralParser) -> Any:
        start = parser.start
        value = self.read(parser.attribute())
        if value is None:
            raise parser.error(f"expected {self.description}", start)
        return value

    def spell(self, value: Any) -> str:
        return self.write(value).text


class Int(Prop):
    """An `int`, optionally one of `among`, which may be a range."""

    def __init__(
        self, type: Type = I32, default: Any = REQUIRED, among: Collection[int] | None = None
    ) -> None:
        self.type = type
        self.default = default
        self._among = among

    @property
    def description(self) -> str:
        text, among = f"an integer of type {self.type}", self._among
        if isinstance(among, range) and among.step == 1:
            return f"{text} from {among.start} to {among.stop - 1}"
        return text if among is None else f"{text}, one of {listed(map(str, among), 'or')}"

    def read(self, attribute: Attribute) -> Any:
        if isinstance(attribute, IntegerAttr) and attribute.type is self.type:
            return attribute.value
        return None

    def write(self, value: Any) -> Attribute:
        return IntegerAttr(value, self.type)

    def allows(self, value: Any) -> bool:
        return self._among is None or value in self._among

    def starts(self, parser: LiteralParser) -> bool:
        return parser.at_integer()

    def parse(self, parser: LiteralParser) -> Any:
        return parser.element(self.type)

    def spell(self, value: Any) -> str:
        return str(value)


class Bool(Int):
    """A `bool`, spelled `true` or `false`."""

    description = "true or false"

    def __init__(self, default: Any = REQUIRED) -> None:
        super().__init__(I1, default)

    def read(self, attribute: Attribute) -> Any:
        value = super().read(attribute)
        return None if value is None else bool(value)

    def starts(self, parser: LiteralParser) -> bool:
        return parser.token in ("true", "false")

    def parse(self, parser: LiteralParser) -> Any:
        return bool(super().parse(parser))

    def spell(self, value: Any) -> str:
        return "true" if value else "false"


class Unit(Prop):
    """True if present. In syntax it spells nothing itself: `{volatile$volatile_}?`."""

    description = "a unit attribute"

    def __init__(self) -> None:
        self.default = False

    def read(self, attribute: Attribute) -> Any:
        return True if attribute is UNIT else None

    def write(self, value: Any) -> Attribute:
        return UNIT

    def shows(self, value: Any) -> bool:
        return bool(value)

    def parse(self, parser: LiteralParser) -> Any:
        return True

    def spell(self, value: Any) -> str:
        return ""


class Str(Prop):
    description = "a string"

    def __init__(self, default: Any = REQUIRED) -> None:
        self.default = default

    def read(self, attribute: Attribute) -> Any:
        return attribute.value if isinstance(attribute, StringAttr) else None

    def write(self, value: Any) -> Attribute:
        return StringAttr(value)

    def starts(self, parser: LiteralParser) -> bool:
        return parser.token[:1] == '"'


class SymbolName(Str):
    """The `str` that an op defines as a symbol: `@name` in syntax, a string in the generic form."""

    def starts(self, parser: LiteralParser) -> bool:
        return parser.token[:1] == "@"

    def parse(self, parser: LiteralParser) -> Any:
        return parser.symbol()

    def spell(self, value: Any) -> str:
        return spell_symbol(value)


class Symbol(SymbolName):
    """The `str` of a symbol that an op refers to. A nested one is a `Prop(SymbolRefAttr)`."""

    description = "a flat symbol reference"

    def read(self, attribute: Attribute) -> Any:
        path = attribute.path if isinstance(attribute, SymbolRefAttr) else ()
        return path[0] if len(path) == 1 else None

    def write(self, value: Any) -> Attribute:
        return SymbolRefAttr(value)


class TypeProp(Prop):
    """A `Type` of the given class."""

    def __init__(self, of: type[Type] = Type, default: Any = REQUIRED) -> None:
        self._type_class = of
        self.default = default

    @property
    def description(self) -> str:
        of = self._type_class
        return "a type" if of is Type else f"a type of class {of.__name__}"

    def read(self, attribute: Attribute) -> Any:
        value = attribute.value if isinstance(attribute, TypeAttr) else None
        return value if isinstance(value, self._type_class) else None

    def write(self, value: Any) -> Attribute:
        return TypeAttr(value)

    def starts(self, parser: LiteralParser) -> bool:
        return parser.at_type()


class Ints(Prop):
    """A tuple of `int`s: `[1, 2]` in syntax, `array<i64: 1, 2>` in the generic form."""

    def __init__(self, type: Type = I64, default: Any = REQUIRED) -> None:
        self.type = type
        self.default = default

    @property
    def description(self) -> str:
        return f"an array<{self.type}>"

    def read(self, attribute: Attribute) -> Any:
        if isinstance(attribute, DenseArrayAttr) and attribute.element is self.type:
            return attribute.values
        return None

    def write(self, value: Any) -> Attribute:
        return DenseArrayAttr(self.type, value)

    def starts(self, parser: LiteralParser) -> bool:
        return parser.token == "["

    def parse(self, parser: LiteralParser) -> Any:
        return tuple(parser.enclosed("[", lambda: parser.element(self.type)))

    def spell(self, value: Any) -> str:
        return f"[{', '.join(map(str, value))}]"


class ArrayOf(Prop):
    """A tuple of values of another kind, as an array attribute: `[1, 2]`, `[true]`, `[#a, #b]`."""

    def __init__(self, item: Prop, default: Any = REQUIRED) -> None:
        self._item = item
        self.default = default

    @property
    def description(self) -> str:
        return f"an array, each item {self._item.description}"

    def read(self, attribute: Attribute) -> Any:
        if not isinstance(attribute, ArrayAttr):
            return None
        values = tuple([self._item.read(item) for item in attribute.items])
        return None if any(value is None for value in values) else values

    def write(self, value: Any) -> Attribute:
        return ArrayAttr(map(self._item.write, value))

    def allows(self, value: Any) -> bool:
        return all(map(self._item.allows, value))


class Enum(Prop):
    """The `str` of one case, spelled as a keyword.

    `cases` is the names with spaces between them, numbered from 0, or a mapping to their numbers.
    `stored` is the generic form: a pattern such as `#gpu<dim {}>`, or the type of the number.
    """

    def __init__(
        self, cases: str | Mapping[str, int], stored: str | Type, default: Any = REQUIRED
    ) -> None:
        if isinstance(cases, str):
            cases = {name: number for number, name in enumerate(cases.split())}
        self.cases = cases
        self._stored = stored
        self.default = default

    @property
    def description(self) -> str:
        return f"one of {listed(self.cases, 'or')}"

    def read(self, attribute: Attribute) -> Any:
        if isinstance(self._stored, Type):
            number = Int(self._stored).read(attribute)
            return next((name for name, case in self.cases.items() if case == number), None)
        name = self._inside(attribute)
        return name if name in self.cases else None

    def write(self, value: Any) -> Attribute:
        if isinstance(self._stored, Type):
            return IntegerAttr(self.cases[value], self._stored)
        return parse_attribute(self._stored.format(self.spell(value)))

    def allows(self, value: Any) -> bool:
        return value in self.cases

    def starts(self, parser: LiteralParser) -> bool:
        return parser.token.strip('"') in self.cases

    def parse(self, parser: LiteralParser) -> Any:
        if not self.starts(parser):
            raise parser.expected(self.description)
        return parser.advance().strip('"')

    def spell(self, value: Any) -> str:
        return spell_name(value)

    def _inside(self, attribute: Attribute) -> str | None:
        """What `attribute` has where the pattern has `{}`."""
        before, after = "".join(str(self._stored).split()).split("{}")
        text = "".join(attribute.text.split()) if isinstance(attribute, DialectAttr) else ""
        if not (text.startswith(before) and text.endswith(after)):
            return None
        return text[len(before) : len(text) - len(after)].strip('"')


class BracketedEnum(Enum):
    """Spelled `<case>` in syntax, where the whole attribute may stand too."""

    def starts(self, parser: LiteralParser) -> bool:
        return parser.token[:1] in ("<", "#")

    def parse(self, parser: LiteralParser) -> Any:
        if parser.token[:1] == "#":
            return Prop.parse(self, parser)
        parser.expect("<")
        if parser.token not in self.cases:
            raise parser.expected(self.description)
        case = parser.advance()
        parser.expect(">")
        return case

    def write(self, value: Any) -> Attribute:
        return Enum(self.cases, self._stored).write(value)

    def spell(self, value: Any) -> str:
        return f"<{value}>"


class Flags(Enum):
    """A tuple of the names that are set, in the order of `cases`; by default none.

    `cases` gives the names of bit 0 onward, or each name's mask. `every` names all of them at once.
    """

    def __init__(
        self,
        cases: str | Mapping[str, int],
        stored: str | Type,
        default: Any = (),
        *,
        every: str | None = None,
        separator: str = ", ",
    ) -> None:
        if isinstance(cases, str):
            cases = {name: 1 << bit for bit, name in enumerate(cases.split())}
        super().__init__(cases, stored, default)
        self._groups = {"none": ()} | ({every: tuple(cases)} if every else {})
        self._separator = separator

    def mask(self, value: Collection[str]) -> int:
        return sum(self.cases[name] for name in value)

    def read(self, attribute: Attribute) -> Any:
        if isinstance(self._stored, Type):
            mask = Int(self._stored).read(attribute)
            names = tuple(name for name, bit in self.cases.items() if mask and mask & bit)
            return names if self.mask(names) == mask else None
        inside = self._inside(attribute)
        return None if inside is None else self._from_names(inside.split(self._separator.strip()))

    def write(self, value: Any) -> Attribute:
        if isinstance(self._stored, Type):
            return IntegerAttr(self.mask(value), self._stored)
        return super().write(value)

    def allows(self, value: Any) -> bool:
        return all(name in self.cases for name in value)

    def starts(self, parser: LiteralParser) -> bool:
        return parser.token in self.cases or parser.token in self._groups

    def parse(self, parser: LiteralParser) -> Any:
        names = [super().parse(parser)]
        while parser.accept(self._separator.strip()):
            names.append(super().parse(parser))
        return self._from_names(names)

    def spell(self, value: Any) -> str:
        groups = (name for name, members in self._groups.items() if members == value)
        return next(groups, self._separator.join(value))

    def _from_names(self, names: list[str]) -> tuple[str, ...] | None:
        chosen = {member for name in names for member in self._groups.get(name, (name,))}
        return tuple(name for name in self.cases if name in chosen) if self.allows(chosen) else None

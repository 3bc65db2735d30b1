"""The custom syntax of an op, from one string that both parses and prints it.

    $name                     an operand, a property, a region, or a successor with its operands
    type($name)               the types of an operand or result; also `operands` and `results`
    functional-type($a, $b)   `(types) -> types`
    attr-dict                 the attributes not named elsewhere; also `attr-dict-with-keyword`
    {...}?                    optional: read if its first item is next, printed if a variable in it
                              is set. Neighbours that start with keywords may come in any order
    {...}:{...}               the same, with what stands there otherwise
    @name($a, $b)             a `Directive`, for what this notation cannot say
    anything else             that keyword or punctuation

Spaces are printed where the string has them, and after the op's name unless `(` follows it.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from drylane.ir.types import spell, spell_results, types_of

if TYPE_CHECKING:
    from drylane.ir.core import Operation
    from drylane.ir.declaration import OpSpec
    from drylane.ir.parsing.parser import Draft, Parser
    from drylane.ir.printer import Printer
    from drylane.ir.types import Type

SEGMENTS = "operandSegmentSizes"
"""The property that says how many values each operand has. No custom form spells it."""


class Directive:
    """Hand-written syntax: `parse(parser, draft, *names)` and `spell(printer, op, *names) -> str`.

    `names` are the variables in its parentheses. `hides` lists more properties that it spells, and
    `starts` tests the next token, for a directive that begins an optional group.
    """

    def __init__(
        self,
        parse: Callable[..., None],
        spell: Callable[..., str],
        hides: str = "",
        starts: Callable[[Parser], bool] | None = None,
    ) -> None:
        self.parse = parse
        self.spell = spell
        self.hides = hides.split()
        self.starts = starts


DIRECTIVES: dict[str, Directive] = {}


class _Item:
    """One piece of a syntax. `spaced` says whether a space is printed before it."""

    __slots__ = ("name", "spaced")

    def __init__(self, name: str = "") -> None:
        self.name = name
        self.spaced = False

    def starts(self, parser: Parser) -> bool:
        raise NotImplementedError(f"{type(self).__name__} cannot begin an optional group")

    def is_set(self, op: Operation) -> bool:
        return False

    def parse(self, parser: Parser, draft: Draft) -> None:
        raise NotImplementedError

    def spell(self, printer: Printer, op: Operation) -> str:
        raise NotImplementedError


class _Literal(_Item):
    def starts(self, parser: Parser) -> bool:
        return parser.token == self.name

    def parse(self, parser: Parser, draft: Draft) -> None:
        if parser.token != self.name:
            raise parser.expected(f"'{self.name}'")
        parser.advance()

    def spell(self, printer: Printer, op: Operation) -> str:
        return self.name


class _Operand(_Item):
    def starts(self, parser: Parser) -> bool:
        return parser.at_use()

    def is_set(self, op: Operation) -> bool:
        return bool(op.spec.group(op)[self.name])

    def parse(self, parser: Parser, draft: Draft) -> None:
        arity = draft.spec.slots[self.name].arity
        if arity == "*":
            draft.operands[self.name] = parser.uses()
        elif not arity or parser.at_use():
            draft.operands[self.name] = [parser.use()]

    def spell(self, printer: Printer, op: Operation) -> str:
        return printer.values(op.spec.group(op)[self.name])


class _Property(_Item):
    def __init__(self, spec: OpSpec, name: str) -> None:
        super().__init__(name)
        self.kind = spec.props[name]

    def starts(self, parser: Parser) -> bool:
        return self.kind.starts(parser)

    def is_set(self, op: Operation) -> bool:
        return self.name in op.props

    def parse(self, parser: Parser, draft: Draft) -> None:
        draft.props[self.name] = self.kind.parse(parser)

    def spell(self, printer: Printer, op: Operation) -> str:
        value = op[self.name]
        return printer.alias(value) or self.kind.spell(value)


class _Region(_Item):
    def starts(self, parser: Parser) -> bool:
        return parser.token == "{"

    def is_set(self, op: Operation) -> bool:
        return bool(op.regions[op.spec.regions.index(self.name)].blocks)

    def parse(self, parser: Parser, draft: Draft) -> None:
        draft.regions[self.name] = [parser.region(draft)]

    def spell(self, printer: Printer, op: Operation) -> str:
        return printer.region(op, op.regions[op.spec.regions.index(self.name)])


class _Successor(_Item):
    def parse(self, parser: Parser, draft: Draft) -> None:
        parser.successor(draft, draft.spec.successors[self.name][0])

    def spell(self, printer: Printer, op: Operation) -> str:
        return printer.successor(*op.edges()[list(op.spec.successors).index(self.name)])


class _Types(_Item):
    """The types of one slot, or of all the `operands` or `results`."""

    def starts(self, parser: Parser) -> bool:
        return parser.at_type()

    def is_set(self, op: Operation) -> bool:
        return bool(self.of(op))

    def of(self, op: Operation) -> list[Type]:
        if self.name in op.spec.slots:
            return types_of(op.spec.group(op)[self.name])
        return types_of(op.operands if self.name == "operands" else op.results)

    def parse(self, parser: Parser, draft: Draft) -> None:
        slot = draft.spec.slots.get(self.name)
        if slot and not slot.arity:
            draft.types[self.name] = [parser.type()]
        elif not parser.at_type() or (slot and not draft.operands.get(self.name, True)):
            self.assign(parser, draft, [])
        elif slot and slot.arity == "?":
            draft.types[self.name] = [parser.type()]
        else:
            self.assign(parser, draft, parser.types())

    def assign(self, parser: Parser, draft: Draft, types: Sequence[Type]) -> None:
        if self.name in draft.spec.slots:
            draft.types[self.name] = types
        else:
            parser.distribute(draft, self.name, types)

    def spell(self, printer: Printer, op: Operation) -> str:
        return spell(self.of(op))


class _FunctionalType(_Item):
    def __init__(self, inputs: str, results: str) -> None:
        super().__init__()
        self.inputs, self.results = _Types(inputs), _Types(results)

    def parse(self, parser: Parser, draft: Draft) -> None:
        type = parser.function_type()
        self.inputs.assign(parser, draft, type.inputs)
        self.results.assign(parser, draft, type.results)

    def spell(self, printer: Printer, op: Operation) -> str:
        return f"({spell(self.inputs.of(op))}) -> {spell_results(self.results.of(op))}"


class _AttrDict(_Item):
    """`name` is the keyword before the dictionary, if there is one."""

    def parse(self, parser: Parser, draft: Draft) -> None:
        if parser.accept(self.name) if self.name else parser.token == "{":
            parser.attributes(draft)

    def spell(self, printer: Printer, op: Operation) -> str:
        text = printer.attributes(op)
        return f"{self.name} {text}" if self.name and text else text


class _Custom(_Item):
    def __init__(self, name: str, arguments: list[str]) -> None:
        super().__init__(name)
        self.directive = DIRECTIVES[name]
        self.arguments = arguments

    def starts(self, parser: Parser) -> bool:
        return (self.directive.starts or super().starts)(parser)

    def is_set(self, op: Operation) -> bool:
        groups = op.spec.group(op)
        return any(name in op.props or groups.get(name) for name in self.arguments)

    def parse(self, parser: Parser, draft: Draft) -> None:
        self.directive.parse(parser, draft, *self.arguments)

    def spell(self, printer: Printer, op: Operation) -> str:
        return self.directive.spell(printer, op, *self.arguments)


class _Optional(_Item):
    def __init__(self, items: list[_Item], otherwise: list[_Item]) -> None:
        super().__init__()
        self.items = items
        self.otherwise = otherwise
        first = items[0]
        self.keyword = first.name if isinstance(first, _Literal) and not otherwise else ""

    def starts(self, parser: Parser) -> bool:
        return self.items[0].starts(parser)

    def is_set(self, op: Operation) -> bool:
        return any(item.is_set(op) for item in self.items)

    def parse(self, parser: Parser, draft: Draft) -> None:
        for item in self.items if self.items[0].starts(parser) else self.otherwise:
            item.parse(parser, draft)

    def spell(self, printer: Printer, op: Operation) -> str:
        return _spell_all(self.items if self.is_set(op) else self.otherwise, printer, op)


class _AnyOrder(_Item):
    def __init__(self, groups: list[_Optional]) -> None:
        super().__init__()
        self.groups = groups
        self.spaced = groups[0].spaced

    def parse(self, parser: Parser, draft: Draft) -> None:
        waiting = {group.keyword: group for group in self.groups}
        while parser.token in waiting:
            waiting.pop(parser.token).parse(parser, draft)

    def spell(self, printer: Printer, op: Operation) -> str:
        return _spell_all(self.groups, printer, op).lstrip()


_tokens = re.compile(r"( ?)([$@]?\w[\w.-]*|->|\}\?|\}:\{|\S)").findall
_FUNCTIONS: dict[str, Callable[..., _Item]] = {"type": _Types, "functional-type": _FunctionalType}


class Syntax:
    """The items of an op's custom form, read from its declaration."""

    def __init__(self, spec: OpSpec, text: str) -> None:
        self._spec = spec
        self.spelled = {SEGMENTS} if spec.is_segmented else set()
        """The properties that the dictionary leaves out."""
        self._tokens = iter(_tokens(text if text.startswith("(") else " " + text))
        self.items, _ = self._sequence()

    def spell(self, printer: Printer, op: Operation) -> str:
        """What follows the op's name."""
        return _spell_all(self.items, printer, op)

    def _sequence(self) -> tuple[list[_Item], str]:
        """The items up to the end of the group or the string, and what ended them."""
        items: list[_Item] = []
        for space, word in self._tokens:
            if word[0] == "}":
                return items, word
            item = self._item(word)
            item.spaced = bool(space)
            if word == "{":
                _append_group(items, item)
            else:
                items.append(item)
        return items, ""

    def _item(self, word: str) -> _Item:
        if word[0] == "$":
            return self._variable(word[1:])
        if word in _FUNCTIONS:
            return _FUNCTIONS[word](*self._arguments())
        if word == "{":
            items, ending = self._sequence()
            return _Optional(items, self._sequence()[0] if ending == "}:{" else [])
        if word[0] == "@":
            names = self._arguments()
            self.spelled.update(names, DIRECTIVES[word[1:]].hides)
            return _Custom(word[1:], names)
        if word.startswith("attr-dict"):
            return _AttrDict("attributes" if word.endswith("keyword") else "")
        return _Literal(word)

    def _arguments(self) -> list[str]:
        """The names in the parentheses that come next."""
        names = []
        for _, word in self._tokens:
            if word == ")":
                break
            if word not in ("(", ","):
                names.append(word.removeprefix("$"))
        return names

    def _variable(self, name: str) -> _Item:
        spec = self._spec
        if name in spec.props:
            self.spelled.add(name)
            return _Property(spec, name)
        if name in spec.regions:
            return _Region(name)
        return _Successor(name) if name in spec.successors else _Operand(spec.slots[name].name)


def _append_group(items: list[_Item], item: _Item) -> None:
    """Add an optional group. Neighbours that start with keywords join, to come in any order."""
    last = items[-1] if items else None
    if isinstance(item, _Optional) and item.keyword.isidentifier():
        if isinstance(last, _Optional) and last.keyword.isidentifier():
            last = items[-1] = _AnyOrder([last])
        if isinstance(last, _AnyOrder):
            last.groups.append(item)
            return
    items.append(item)


def _spell_all(items: Sequence[_Item], printer: Printer, op: Operation) -> str:
    pieces = []
    for item in items:
        if text := item.spell(printer, op):
            pieces.append(" " + text if item.spaced else text)
    return "".join(pieces)

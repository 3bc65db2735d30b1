"""Labels and variables, and the value of an expression that holds them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from drylane.isa import expressions
from drylane.isa.expressions import Expression, Functions, Operation, Symbol, Unresolved
from drylane.isa.lexer import Refusal, Tokens, is_symbol
from drylane.isa.program.text import as_bytes
from drylane.objects import elf
from drylane.objects.writer import ObjectSection, ObjectSymbol
from drylane.support import limits

TEMPORARY = ".L"
_UNNAMED = "\n"  # no name in a file holds this, so it marks the keys that we make up


class Relative(NamedTuple):
    """`plus - minus + addend`, which only the linker can work out."""

    plus: ObjectSymbol | None
    minus: ObjectSymbol | None = None
    addend: int = 0
    specifier: str = ""


Value = int | Relative


class SymbolTable:
    """An expression that is kept for later must be bound first, since variables change.

    A variable that is used before it is set has the value that it is first set to.
    """

    def __init__(
        self,
        sections: dict[bytes, ObjectSection],
        here: Callable[[], tuple[ObjectSection, int]],
        functions: Functions,
    ) -> None:
        self.entries: dict[str, ObjectSymbol] = {}
        self.constants: dict[str, int] = {}
        """The variables that are numbers now."""
        self.lookup: expressions.Symbols = self.constants.get
        self._sections, self._here, self._functions = sections, here, functions
        self._variables: dict[str, str] = {}  # the others, each with the key of its expression
        self._definitions: dict[str, Expression] = {}
        self._values: dict[str, Value] = {}
        self._open: set[str] = set()
        self._passed: Counter[str] = Counter()  # how often each numbered label was defined
        self._numbered: dict[tuple[str, int], str] = {}
        self._temporaries = 0

    def entry(self, name: str) -> ObjectSymbol:
        if name not in self.entries:
            self.entries[name] = ObjectSymbol(name)
        return self.entries[name]

    def is_defined(self, name: str) -> bool:
        return name in self._definitions or (name in self.entries and self.entries[name].is_defined)

    def define_label(self, name: str, at: int = 0) -> ObjectSymbol:
        if name.isdigit():
            self._passed[name] += 1
            name = self._numbered_key(name, self._passed[name])
        elif name == "." or self.is_defined(name):
            raise Refusal(f"'{name[:100]}' is already defined", at)
        entry = self.entry(name)
        entry.section, entry.value = self._here()
        return entry

    def assign(self, name: str, expression: Expression, at: int = 0) -> None:
        if name in self.entries and self.entries[name].is_defined:
            raise Refusal(f"'{name[:100]}' is already defined", at)
        if isinstance(expression, int):
            self.constants[name] = expression
            self._variables.pop(name, None)
            self._definitions.setdefault(name, expression)
            return
        key = f"{name}{_UNNAMED}{len(self._definitions)}" if name in self._definitions else name
        self._definitions[key] = self.bind(expression)
        self._variables[name] = key
        self.constants.pop(name, None)

    def variables(self) -> dict[str, Expression]:
        """Each variable as it was last set."""
        return {**self.constants, **{name: Symbol(key) for name, key in self._variables.items()}}

    def parse(self, tokens: Tokens) -> Expression:
        return self.bind(expressions.parse(tokens, self.lookup))

    def absolute(self, tokens: Tokens) -> int:
        at = tokens.at
        return self.number(self.parse(tokens), at)

    def number(self, expression: Expression, at: int) -> int:
        value = self.value(expression)
        if isinstance(value, int):
            return value
        for symbol in (value.plus, value.minus):
            if symbol and not symbol.is_defined:
                raise self.undefined(symbol, at)
        raise Refusal("this must be a number, not an address", at)

    def undefined(self, symbol: ObjectSymbol, at: int) -> Refusal:
        for (number, _), key in self._numbered.items():
            if key == symbol.name:
                return Refusal(f"no label {number}: follows this line", at)
        return Unresolved(f"symbol '{symbol.name[:100]}' has no value here", at)

    def bind(self, expression: Expression) -> Expression:
        """The expression with `.`, `1b`, `1f` and variables tied to what they are at this line."""
        if isinstance(expression, int):
            return expression
        if isinstance(expression, Operation):
            return expression._replace(operands=tuple([self.bind(e) for e in expression.operands]))
        name = expression.name
        if name == ".":
            name = self.define_label(self._temporary()).name
        elif name[:-1].isdigit() and name[-1] in "bf":
            count = self._passed[name[:-1]] + (name[-1] == "f")
            if not count:
                raise Refusal(f"no label {name[:-1]}: comes before this line", expression.at)
            name = self._numbered_key(name[:-1], count)
        elif name in self.constants:  # with a specifier, or it would have been folded
            key = self._temporary()
            self._definitions[key], name = self.constants[name], key
        return expression._replace(name=self._variables.get(name, name))

    def _numbered_key(self, number: str, count: int) -> str:
        if (number, count) not in self._numbered:
            self._numbered[number, count] = self._temporary()
        return self._numbered[number, count]

    def _temporary(self) -> str:
        self._temporaries += 1
        return f"{TEMPORARY}tmp{self._temporaries - 1}{_UNNAMED}"

    def value(self, expression: Expression, depth: int = 0) -> Value:
        """The value of a bound expression, from the labels that are defined so far."""
        if isinstance(expression, int):
            return expression
        if depth > limits.NESTING:
            message = f"the expression is nested deeper than the limit of {limits.NESTING}"
            raise Refusal(message, expression.at)
        if isinstance(expression, Symbol):
            return self._symbol_value(expression, depth)
        name, _, at = expression
        values = [self.value(operand, depth + 1) for operand in expression.operands]
        numbers = tuple(value for value in values if isinstance(value, int))
        if len(numbers) == len(values):
            operation = Operation(name, numbers, at)
            return expressions.evaluate(operation, expressions.no_symbols, self._functions)
        if name in "+-" and (total := _sum(name, values)) is not None:
            return total
        for value in values:
            if isinstance(value, Relative):
                for symbol in (value.plus, value.minus):
                    if symbol and not symbol.is_defined:
                        raise self.undefined(symbol, at)
        raise Refusal(f"'{name}' cannot be applied to these addresses", at)

    def _symbol_value(self, symbol: Symbol, depth: int) -> Value:
        key, specifier, at = symbol
        if key not in self._definitions:
            entry = self.entry(key)
            if not entry.is_defined and (section := self._sections.get(as_bytes(key))):
                entry = section.symbol  # its name stands for its start
            return Relative(entry, specifier=specifier)
        value = self._values.get(key)
        if value is None:
            if key in self._open:
                raise Refusal(f"'{plain_name(key)[:100]}' is defined in terms of itself", at)
            self._open.add(key)
            try:
                value = self.value(self._definitions[key], depth + 1)
            except Refusal as refusal:
                refusal.at = at  # it is a column of the definition's line
                raise
            finally:
                self._open.discard(key)
            if isinstance(value, int) or all(
                s.is_defined for s in value[:2] if isinstance(s, ObjectSymbol)
            ):
                self._values[key] = value
        if not specifier:
            return value
        if isinstance(value, int):
            value = Relative(ObjectSymbol("", elf.SHN_ABS, value))
        return value._replace(specifier=specifier)


def _sum(operator: str, values: list[Value]) -> Value | None:
    """None if no relocation can hold it."""
    left, right = (
        value if isinstance(value, Relative) else Relative(None, None, value)
        for value in [0, *values][-2:]
    )
    if operator == "-":
        right = Relative(right.minus, right.plus, -right.addend, right.specifier)
    added = [symbol for symbol in (left.plus, right.plus) if symbol]
    taken = [symbol for symbol in (left.minus, right.minus) if symbol]
    addend, specifier = left.addend + right.addend, left.specifier or right.specifier
    if specifier and (taken or len(added) > 1):
        return None
    for plus in added.copy():
        for minus in taken:
            if plus is minus or (
                isinstance(plus.section, ObjectSection) and plus.section is minus.section
            ):
                addend += plus.value - minus.value
                added.remove(plus)
                taken.remove(minus)
                break
    if len(added) > 1 or len(taken) > 1:
        return None
    addend = expressions.wrapped(addend)
    if not added and not taken:
        return addend
    return Relative(next(iter(added), None), next(iter(taken), None), addend, specifier)


def plain_name(key: str) -> str:
    return key.partition(_UNNAMED)[0]


def symbol_name(tokens: Tokens) -> str:
    if not is_symbol(tokens.peek()):
        raise tokens.unexpected("the name of a symbol")
    return tokens.take().strip('"')

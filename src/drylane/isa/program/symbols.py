"""Labels and variables, and the value of an expression that holds them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from drylane.isa import expressions
from drylane.isa.expressions import Expression, Functions, Operation, Symbol, Unresolved
from drylane.isa.lexer import Refusal, Tokens, is_symbol
from drylane.isa.program.text import TooMuch, as_bytes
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
        self.lookup: expressions.Symbols = self.constant
        self._sections, self._here, self._functions = sections, here, functions
        self._variables: dict[str, str] = {}  # the others, each with the key of its expression
        self._definitions: dict[str, Expression] = {}
        # Of the evaluation under way: its variables, with None for those that it is inside.
        self._values: dict[str, Value | None] = {}
        self._met_label = False
        self._steps = 0
        self._passed: Counter[str] = Counter()  # how often each numbered label was defined
        self._numbered: dict[tuple[str, int], str] = {}
        self._numbers: dict[str, str] = {}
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
        found = self.parse(tokens)
        return found if isinstance(found, int) else self.number(found, at)

    def number(self, expression: Expression, at: int) -> int:
        value = self.value(expression)
        if isinstance(value, int):
            return value
        self._require_defined(value, at)
        raise Refusal("this must be a number, not an address", at)

    def undefined(self, symbol: ObjectSymbol, at: int) -> Refusal:
        if symbol.name in self._numbers:
            return Unresolved(f"no label {self._numbers[symbol.name]}: follows this line", at)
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
            key = self._numbered[number, count] = self._temporary()
            self._numbers[key] = number
        return self._numbered[number, count]

    def _temporary(self) -> str:
        self._temporaries += 1
        return f"{TEMPORARY}tmp{self._temporaries - 1}{_UNNAMED}"

    def constant(self, name: str) -> int | None:
        """The number that a variable is now, unless it rests on labels.

        As in LLVM, a distance between labels is no constant, and takes a literal however small.
        """
        if name not in self._variables:
            return self.constants.get(name)
        try:
            value = self.value(Symbol(self._variables[name]))
        except TooMuch:
            raise
        except Refusal:
            return None
        return value if isinstance(value, int) and not self._met_label else None

    def value(self, expression: Expression) -> Value:
        """The value of a bound expression, from the labels that are defined so far."""
        self._values.clear()
        self._met_label = False
        return self._value(expression, 0)

    def _value(self, expression: Expression, depth: int) -> Value:
        if isinstance(expression, int):
            return expression
        self._steps += 1
        if self._steps > limits.ASSEMBLY_STEPS:
            raise TooMuch(f"symbols take more than the limit of {limits.ASSEMBLY_STEPS:,} steps")
        if depth > limits.NESTING:
            message = f"the expression is nested deeper than the limit of {limits.NESTING}"
            raise Refusal(message, expression.at)
        if isinstance(expression, Symbol):
            return self._symbol_value(expression, depth)
        name, _, at = expression
        values = [self._value(operand, depth + 1) for operand in expression.operands]
        numbers = tuple(value for value in values if isinstance(value, int))
        if len(numbers) == len(values):
            operation = Operation(name, numbers, at)
            return expressions.evaluate(operation, expressions.no_symbols, self._functions)
        if name in "+-" and (total := _sum(name, values)) is not None:
            return total
        for value in values:
            self._require_defined(value, at)
        raise Refusal(f"'{name}' cannot be applied to these addresses", at)

    def _require_defined(self, value: Value, at: int) -> None:
        for symbol in () if isinstance(value, int) else (value.plus, value.minus):
            if symbol and not symbol.is_defined:
                raise self.undefined(symbol, at)

    def _symbol_value(self, symbol: Symbol, depth: int) -> Value:
        key, specifier, at = symbol
        if key not in self._definitions:
            entry, self._met_label = self.entry(key), True
            if not entry.is_defined and (section := self._sections.get(as_bytes(key))):
                entry = section.symbol  # its name stands for its start
            return Relative(entry, specifier=specifier)
        if key not in self._values:
            self._values[key] = None
            try:
                self._values[key] = self._value(self._definitions[key], depth + 1)
            except Refusal as refusal:
                refusal.at = at  # it is a column of the definition's line
                raise
            if isinstance(number := self._values[key], int) and not self._met_label:
                self._definitions[key] = number
        if (value := self._values[key]) is None:
            raise Refusal(f"'{plain_name(key)[:100]}' is defined in terms of itself", at)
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

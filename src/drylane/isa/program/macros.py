"""A macro's parameters, the arguments of its use, and its text with those put in."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NamedTuple

from drylane.isa.lexer import Refusal, Tokens, is_name
from drylane.isa.program.text import STRING
from drylane.support import limits
from drylane.support.diagnostics import Source, nearest

Evaluate = Callable[[Tokens], int]

_OPERATOR = r"==|!=|[<>]=|[-+~/*|^&!<>]|\.(?![\w$.])"
_PIECE = re.compile(rf"(\s*+)(?:({_OPERATOR})\s*+|({STRING})|('(?:[^\\']|\\.)'|[\w$.?@]++|\S))")
_SIMPLE = re.compile(r"""[^\s,"'=()]++(?=,|$)""")
_KEYWORD = re.compile(r"\s*+([A-Za-z_.$][\w$.?@]*+)\s*+=(?!=)")
_PARAMETER = re.compile(r"\s*+([A-Za-z_.$][\w$.?@]*+)(?:\s*+:\s*+(\w*+))?(\s*+=)?")
_BRACKETED = re.compile(r"<((?:[^!>]|!.)*+)>")
_SEPARATOR = re.compile(r"\s*+(,?)\s*+")
# A reference to a parameter. After `.altmacro` it needs no backslash, and `&` may end it.
_REFERENCE = {
    False: re.compile(r"\\(?:(@|\+|\(\))|([\w$.]++))", re.ASCII),
    True: re.compile(r"\\(@|\+|\(\))|\\?([\w$.]++)&?", re.ASCII),
}


class Parameter(NamedTuple):
    name: str
    default: str = ""
    qualifier: str = ""


class Body:
    """The lines of a macro or a repeat, the first of which is line `first` of `source`."""

    def __init__(self, source: Source, first: int, lines: list[str], names: list[str]) -> None:
        self.source, self.first, self.lines = source, first, lines
        self.uses = 0
        self._names = frozenset(names)
        self._templates: dict[bool, list[str]] = {}

    def pieces(self, values: dict[str, str], alternate: bool) -> list[str]:
        """The text in pieces, so that it can be measured before it is built."""
        if alternate not in self._templates:
            self._templates[alternate] = self._template(alternate)
        values = {"@": "\\@", **values, "+": str(self.uses), "()": ""}
        self.uses += 1
        pieces = self._templates[alternate].copy()
        pieces[1::2] = [values[name] for name in pieces[1::2]]
        return pieces

    def _template(self, alternate: bool) -> list[str]:
        """Text and names by turns."""
        text, pieces, done = "\n".join(self.lines), list[str](), 0
        for match in _REFERENCE[alternate].finditer(text):
            if match[1] or match[2] in self._names:
                pieces += text[done : match.start()], match[1] or match[2]
                done = match.end()
        return [*pieces, text[done:]]


class Macro(NamedTuple):
    name: str
    parameters: dict[str, Parameter]
    body: Body

    def values(self, code: str, start: int, evaluate: Evaluate | None) -> dict[str, str]:
        """What each parameter stands for in a use. `evaluate` is given after `.altmacro`."""
        given: dict[str, str] = {}
        parameter: Parameter | None
        value: str | None
        in_order, by_name = iter(self.parameters.values()), False
        at = len(code) - len(code[start:].lstrip())
        while at < len(code):
            if keyword := _KEYWORD.match(code, at):
                parameter, by_name = self._named(keyword[1], at), True
                at = keyword.end()
            elif by_name:
                raise Refusal("an argument without a name cannot follow one with a name", at)
            elif (parameter := next(in_order, None)) is None:
                count = len(self.parameters)
                raise Refusal(
                    f"the macro {self.name} takes {count} argument{'s' * (count != 1)}", at
                )
            if parameter.qualifier == "vararg":
                value, at = code[at:].strip(), len(code)
            else:
                value, at = _argument(code, at, evaluate)
            if value is not None:
                given[parameter.name] = value
            at = _past_separator(code, at)
        for name, default, qualifier in self.parameters.values():
            if name not in given and qualifier == "req":
                raise Refusal(f"the macro {self.name} needs a value for '{name}'", len(code))
            given.setdefault(name, default)
        return given

    def _named(self, name: str, at: int) -> Parameter:
        if name not in self.parameters:
            message = f"the macro {self.name} has no parameter '{name}'"
            raise Refusal(message, at, nearest(name, self.parameters))
        return self.parameters[name]


def read_parameters(code: str, start: int) -> dict[str, Parameter]:
    parameters: dict[str, Parameter] = {}
    last, at = Parameter(""), _past_separator(code, start)
    while at < len(code):
        match = _PARAMETER.match(code, at)
        if not match or not is_name(match[1]):
            raise Tokens(code, at).unexpected("the name of a parameter")
        if match[1] in parameters:
            raise Refusal(f"two parameters are named '{match[1]}'", at)
        if match[2] not in (None, "req", "vararg"):
            raise Refusal(f"a parameter is :req or :vararg, not :{match[2]}", match.start(2))
        if last.qualifier == "vararg":
            raise Refusal(f"no parameter can follow '{last.name}', which takes the rest", at)
        default, at = _argument(code, match.end(), None) if match[3] else (None, match.end())
        last = parameters[match[1]] = Parameter(match[1], default or "", match[2] or "")
        at = _past_separator(code, at)
    return parameters


def read_list(code: str, start: int, evaluate: Evaluate | None) -> list[str]:
    """The values of an `.irp`."""
    values, at = [], len(code) - len(code[start:].lstrip())
    while at < len(code):
        value, at = _argument(code, at, evaluate)
        values.append(value or "")
        at = _past_separator(code, at)
    return values


def _past_separator(code: str, at: int) -> int:
    match = _SEPARATOR.match(code, at)
    return match.end() if match else at


def _argument(code: str, at: int, evaluate: Evaluate | None) -> tuple[str | None, int]:
    """Its text, or None if it is left out, and where it ends.

    Outside parentheses a comma ends it, and so does a space that is not beside an operator.
    """
    if evaluate and code.startswith("%", at):
        tokens = Tokens(code, at + 1)
        return str(evaluate(tokens)), tokens.at
    if evaluate and (bracketed := _BRACKETED.match(code, at)):
        return re.sub("!(.)", r"\1", bracketed[1]), bracketed.end()
    if simple := _SIMPLE.match(code, at):
        return simple[0], simple.end()
    pieces: list[str] = []
    depth = 0
    while match := _PIECE.match(code, at):
        space, operator, string, other = match.groups()
        if depth:
            pieces.append(space + string[1:-1] if string else match[0])
        elif other == "," or (space and pieces and not operator):
            break
        else:
            pieces.append(operator or other or string[1:-1])
        if other == '"':
            raise Refusal("this string has no end", match.start(4))
        if other == "=":
            raise Refusal("an argument cannot hold '='", match.start(4))
        depth = max(depth + (other == "(") - (other == ")"), 0)
        if depth > limits.NESTING:
            raise Refusal(f"the argument is nested deeper than the limit of {limits.NESTING}", at)
        at = match.end()
    if depth:
        raise Refusal("this argument lacks a ')'", at)
    return "".join(pieces) if pieces else None, at

"""Where each name is declared and mentioned, and with which arguments a template is called."""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from functools import cache
from typing import NamedTuple

from drylane.portability.c_source.functions import Function, functions_in
from drylane.portability.c_source.outline import LONGEST_EXPRESSION, Outline

Instance = tuple[int, ...]
"""Of a function template: where it is called, then where its caller is, if a template too."""

_MOST_INSTANCES = 64
DEEPEST = 40
"""Of names that are defined by other names, or templates that call others."""
_NO_TYPES = ("return", "else", "case", "do", "sizeof", "and", "or", "not", "typedef", "const")
_AFTER_A_NAME = ("=", ";", ",", ")", "[", "{", "}", ">", ">>", ":", "__attribute__")


class Declaration(NamedTuple):
    at: int
    statement: range
    """From its start to the end of this name's declarator, with the initializer."""
    scope_end: int
    keywords: set[str]
    """The words before the name, such as `constexpr`, `enum` or `template`."""


class Names:
    def __init__(self, outline: Outline) -> None:
        self.outline = outline
        self.functions = list(functions_in(outline))
        self.function_at: list[Function | None] = [None] * (outline.end + 1)
        self.definitions: dict[str, list[Function]] = defaultdict(list)
        self.mentions: dict[str, list[int]] = defaultdict(list)
        """Where each name occurs, other than as that of a function being declared."""
        no_calls: set[int] = set()
        for function in self.functions:
            extent = function.extent
            self.function_at[extent.start : extent.stop] = [function] * len(extent)
            no_calls.update(function.names if function.has_body or function.on_demand else ())
            for name in function.names if function.has_body else ():
                self.definitions[outline.words[name]].append(function)
        for index, word in enumerate(outline.words):
            if word.isidentifier() and index not in no_calls:
                self.mentions[word].append(index)
        self._declarations = cache(self._find_declarations)
        self._instances: dict[Function, list[Instance]] = {}

    def instances(self, index: int, depth: int = 0) -> list[Instance]:
        """Those of the function around `index`. The empty one gives no parameter a value."""
        function = self.function_at[index]
        if not (function and function.is_template and function.is_called_by_name):
            return [()]
        if function not in self._instances:
            self._instances[function] = [()]  # for one that calls itself
            calls = self.mentions[self.outline.words[function.names[-1]]]
            if len(calls) <= _MOST_INSTANCES and depth < DEEPEST:
                found = [(call, *by) for call in calls for by in self.instances(call, depth + 1)]
                self._instances[function] = found if 0 < len(found) <= _MOST_INSTANCES else [()]
        return self._instances[function]

    def declaration(self, index: int) -> Declaration | None:
        """That of the name at `index`. One after `::` is found only if there is no other."""
        found = self._declarations(self.outline.words[index])
        if self.outline.words[index - 1] == "::":
            return found[0] if len(found) == 1 else None
        count = bisect_left(found, index, key=lambda each: each.at)
        earlier = reversed(found[max(0, count - LONGEST_EXPRESSION) : count])
        return next((each for each in earlier if each.scope_end > index), None)

    def argument(self, parameter: int, instance: Instance) -> range | None:
        """What an instance gives a template's parameter: empty if it gives fewer arguments."""
        outline, function = self.outline, self.function_at[parameter]
        if not (function and instance and self.outline.words[instance[0]] in self._names(function)):
            return None
        parameters = outline.template_arguments(function.extent.start + 1)
        given = outline.template_arguments(instance[0] + 1)
        for position, span in enumerate(parameters):
            if parameter in span:
                return given[position] if position < len(given) else range(0)
        return None

    def _names(self, function: Function) -> list[str]:
        return [self.outline.words[name] for name in function.names]

    def _find_declarations(self, name: str) -> list[Declaration]:
        outline, words, found = self.outline, self.outline.words, []
        for at in self.mentions[name]:
            if words[at + 1] not in _AFTER_A_NAME:
                continue
            before, opener = outline.statement_before(at), outline.opener_around[at]
            keywords, previous = {words[index] for index in before}, words[at - 1]
            scope_end = outline.end if opener is None else outline.past(opener)
            function = self.function_at[at]
            if opener is not None and "enum" in words[max(0, opener - 2) : opener]:
                keywords, scope_end = {"enum"}, outline.end
            elif function and (
                opener is None or opener < function.extent.start or words[opener] == "("
            ):
                scope_end = function.extent.stop  # a parameter
            if opener is not None and words[opener] == "(":
                keywords = set()  # what follows its `=` is only a default
            if (
                (previous.isidentifier() and previous not in _NO_TYPES)
                or (previous in ("{", ",", "const") and words[at + 1] == "=")
                or (previous in ("{", ",") and "enum" in keywords)
                or "typedef" in keywords
            ):
                rest = outline.split(range(at, min(at + LONGEST_EXPRESSION, outline.end)))[0]
                found.append(
                    Declaration(at, range(min(before, default=at), rest.stop), scope_end, keywords)
                )
        return found

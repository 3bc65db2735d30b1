"""Which words of preprocessed source clang compiles: surely, maybe or never."""

from __future__ import annotations

from collections.abc import Iterator
from enum import IntEnum

from drylane.portability.c_source.constants import Constants
from drylane.portability.c_source.functions import Function
from drylane.portability.c_source.names import Instance, Names
from drylane.portability.c_source.outline import CLOSERS, STATEMENTS

_ON_A_CONSTANT = "a branch on a constant that is not known"


class Compiled(IntEnum):
    NEVER = 0
    MAYBE = 1
    SURELY = 2


class Reach:
    def __init__(self, names: Names, constants: Constants) -> None:
        self._names, self._constants = names, constants
        self._outline, self._words = names.outline, names.outline.words
        self.dead = {index for branch in self._dead_branches() for index in branch}
        """The words of the branches that a constant rules out."""
        self._unsure = {index: why for region, why in self._unsure_regions() for index in region}
        self._calls = self._call_graph()
        self._functions = self._from_roots()

    def of(self, index: int, instance: Instance = ()) -> Compiled:
        function = self._names.function_at[index]
        around = self._functions.get(function, Compiled.NEVER) if function else Compiled.SURELY
        return min(around, self._within_function(index), *map(self.of, instance))

    def why_not_surely(self, index: int) -> str:
        function = self._names.function_at[index]
        kind = "template" if function and function.is_template else "function"
        return self._unsure.get(index, f"a {kind} that may never be called")

    def called_from(
        self, roots: dict[Function | None, Compiled]
    ) -> dict[Function | None, Compiled]:
        """With the roots themselves. None stands for the words outside all functions."""
        found, waiting, called = dict(roots), list(roots), dict[str, Compiled]()
        while waiting:
            caller = waiting.pop()
            for name, how in self._calls.get(caller, {}).items():
                if (how := min(how, found[caller])) > called.get(name, Compiled.NEVER):
                    called[name] = how
                    for callee in self._names.definitions[name]:
                        found[callee] = max(how, found.get(callee, how))
                        waiting.append(callee)
        return found

    def _within_function(self, index: int) -> Compiled:
        if index in self.dead:
            return Compiled.NEVER
        return Compiled.MAYBE if index in self._unsure else Compiled.SURELY

    def _from_roots(self) -> dict[Function | None, Compiled]:
        """A file with nothing but functions compiled on demand is a library. They are then what
        its reader asks about, so all of them count as called.
        """
        functions = self._names.functions
        is_library = all(
            each.on_demand and not each.is_kernel for each in functions if each.has_body
        )
        roots: dict[Function | None, Compiled] = {None: Compiled.SURELY}
        for function in functions:
            is_root = is_library or not (function.on_demand and function.is_called_by_name)
            if is_root or function.is_kernel:
                roots[function] = Compiled.MAYBE if function.is_template else Compiled.SURELY
        return self.called_from(roots)

    def _call_graph(self) -> dict[Function | None, dict[str, Compiled]]:
        """Functions are told apart by name alone, so no call of an overloaded one is sure."""
        words, graph = self._words, dict[Function | None, dict[str, Compiled]]()
        for name, callees in self._names.definitions.items():
            is_plain = len(callees) == 1 and callees[0].is_called_by_name
            for index in self._names.mentions[name]:
                is_call = words[index + 1] in ("(", "<", "<<") or words[index - 1] == "&"
                is_call = is_call and not {"decltype", "sizeof"} & {*words[index - 2 : index]}
                how = Compiled.SURELY if is_call and is_plain else Compiled.MAYBE
                how = min(how, self._within_function(index))
                calls = graph.setdefault(self._names.function_at[index], {})
                calls[name] = max(how, calls.get(name, how))
        return graph

    def _condition(self, index: int) -> range:
        """That of an `if` at `index`, without its parentheses."""
        opener = index + 1 + (self._words[index + 1] == "constexpr")
        return self._outline.inside(opener) if self._words[index] == "if" else range(0)

    def _is_taken(self, condition: range) -> bool | None:
        """None unless it is the same in every instance, and the branches are plain to see."""
        instances = self._names.instances(condition.start) if condition else ()
        values = (self._constants.value(condition, instance) for instance in instances)
        found = {None if value is None else bool(value) for value in values}
        is_nested = found == {True} and self._words[condition.stop + 1] in STATEMENTS
        return found.pop() if len(found) == 1 and not is_nested else None

    def _dead_branches(self) -> Iterator[range]:
        outline, index, dead_from = self._outline, 0, set()
        while index < outline.end:
            if index in dead_from:
                branch = range(index, outline.end_of_statement(index) + 1)
                yield branch
                index = max(branch.stop, index + 1)
                continue
            condition = self._condition(index)
            if condition and (is_taken := self._is_taken(condition)) is not None:
                then = condition.stop + 1
                dead_from.update(self._else_branch(then) if is_taken else [then])
            index += 1

    def _else_branch(self, then: int) -> list[int]:
        """Where it starts, if the block or the simple statement at `then` has one."""
        outline, words = self._outline, self._words
        after = outline.past(then)
        if words[then] != "{":
            ends = (";", *STATEMENTS, *CLOSERS)
            after = (
                next((i for i in outline.outside_groups(then) if words[i] in ends), outline.end) + 1
            )
        return [after + 1] if words[after] == "else" else []

    def _unsure_regions(self) -> Iterator[tuple[range, str]]:
        """The outermost pieces of code that may never be compiled for a chip, and what each is."""
        index = 0
        while index < self._outline.end:
            last, what = self._unsure_from(index) or (index, "")
            if what:
                yield range(index, last + 1), what
            index = max(last, index) + 1

    def _unsure_from(self, index: int) -> tuple[int, str] | None:
        """The last index and the description of such a piece, if one starts at `index`."""
        outline, words = self._outline, self._words
        word, opener = words[index], outline.opener_around[index]
        if word in ("if", "switch"):
            condition = self._condition(index) or outline.inside(index + 1)
            is_constant = words[index + 1] == "constexpr" or self._constants.may_be_constant(
                condition
            )
            if is_constant and (word == "switch" or self._is_taken(condition) is None):
                return outline.end_of_statement(index), _ON_A_CONSTANT
        elif word == "?":
            before = outline.statement_before(index, also=("=", ",", "return"))
            if self._constants.may_be_constant(range(min(before, default=index), index)):
                return outline.end_of_statement(index), _ON_A_CONSTANT
        elif opener is None:
            return None
        elif word == "auto" and words[opener] == "(":
            if words[opener - 1] not in (*STATEMENTS, "decltype"):
                return outline.end_of_declaration(outline.past(opener)), "a template"
        elif word == "target" and words[index + 1] == "(" and '"' in words[index + 2]:
            outer = outline.opener_around[opener]
            if outer is not None and (words[outer - 1] == "__attribute__" or words[outer] == "["):
                last = outline.end_of_declaration(outline.past(outer))
                return last, "a function with a target attribute"
        return None

"""Macro definitions and their expansion."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from drylane.portability.c_source.tokens import Directive, Token
from drylane.support import limits
from drylane.support.diagnostics import DrylaneError

_REST = "__VA_ARGS__"


class Macro(NamedTuple):
    """`parameters` is None for an object-like macro. If `variadic`, the last takes the rest."""

    body: tuple[str, ...]
    parameters: tuple[str, ...] | None = None
    variadic: bool = False


def read_definition(directive: Directive) -> tuple[str, Macro]:
    if not directive.operands or not directive.operands[0].is_name:
        raise DrylaneError("#define needs a macro name", directive.name.location)
    name, *rest = directive.operands
    words = [token.text for token in rest]
    if words[:1] != ["("] or rest[0].offset != name.offset + len(name.text):
        return name.text, Macro(tuple(words))
    if ")" not in words:
        raise DrylaneError("missing ')' in the macro's parameter list", rest[0].location)
    end = words.index(")")
    parameters = "".join(words[1:end]).split(",") if end > 1 else []
    variadic = words[end - 1] == "..."
    if variadic:
        parameters[-1] = parameters[-1].removesuffix("...") or _REST
    return name.text, Macro(tuple(words[end + 1 :]), tuple(parameters), variadic)


class Expander:
    """A token from a macro's body takes the place of the call, where clang reports it too."""

    def __init__(self, find_macro: Callable[[str], Macro | None]) -> None:
        self._find_macro = find_macro
        self._budget = limits.MACRO_TOKENS

    def expand(self, tokens: list[Token], *, in_condition: bool = False) -> list[Token]:
        return self._expand(tokens, in_condition, 0)

    def _expand(self, tokens: list[Token], in_condition: bool, depth: int) -> list[Token]:
        if depth > limits.NESTING and tokens:
            message = f"macro calls nest deeper than the limit of {limits.NESTING}"
            raise DrylaneError(message, tokens[0].location)
        done, ahead = [], tokens[::-1]
        while ahead:
            token = ahead.pop()
            macro = self._find_macro(token.text)
            if in_condition and token.text == "defined":
                count = 3 if ahead and ahead[-1].text == "(" else 1
                done += [token, *(ahead.pop() for _ in range(min(count, len(ahead))))]
            elif macro is None or token.text in token.hidden:
                done.append(token)
            elif macro.parameters is None:
                ahead += self._replace(token, macro, {}, token.hidden, in_condition, depth)[::-1]
            elif ahead and ahead[-1].text == "(":
                arguments, closing = self._take_arguments(token, macro, ahead)
                hidden = token.hidden & closing.hidden
                ahead += self._replace(token, macro, arguments, hidden, in_condition, depth)[::-1]
            else:
                done.append(token)
        return done

    def _take_arguments(
        self, call: Token, macro: Macro, ahead: list[Token]
    ) -> tuple[dict[str, list[Token]], Token]:
        parameters = macro.parameters or ()
        arguments: list[list[Token]] = [[]]
        ahead.pop()
        depth = 0
        while ahead:
            token = ahead.pop()
            if token.text == ")" and not depth:
                self._spend(sum(map(len, arguments)), call)
                arguments += [[] for _ in parameters[len(arguments) :]]
                return dict(zip(parameters, arguments, strict=False)), token
            depth += (token.text == "(") - (token.text == ")")
            in_rest = macro.variadic and len(arguments) == len(parameters)
            if token.text == "," and not depth and not in_rest:
                arguments.append([])
            else:
                arguments[-1].append(token)
        raise DrylaneError(f"unterminated call of the macro '{call.text}'", call.location)

    def _replace(
        self,
        call: Token,
        macro: Macro,
        arguments: dict[str, list[Token]],
        hidden: frozenset[str],
        in_condition: bool,
        depth: int,
    ) -> list[Token]:
        hidden |= {call.text}
        call = call._replace(hidden=frozenset())
        body = _with_options_settled(macro, arguments)
        expanded: dict[str, list[Token]] = {}
        result: list[Token] = []
        for index, word in enumerate(body):
            before, after = body[index - 1] if index else "", body[index + 1 : index + 2]
            if word == "##" or (word == "#" and after and after[0] in arguments):
                continue
            if word not in arguments:
                part = [call._replace(text=word)]
            elif before == "#":
                text = "".join(token.text for token in arguments[word])
                part = [call._replace(text=f'"{text}"')]
            elif "##" in (before, *after):  # an empty token stands for an empty argument
                part = arguments[word] or [call._replace(text="")]
            else:
                if word not in expanded:
                    expanded[word] = self._expand(arguments[word], in_condition, depth + 1)
                part = expanded[word]
            if before == "##" and result:
                part = [*_pasted(result.pop(), part[0]), *part[1:]]
            # Long tokens and long chains of macros cost more than their count.
            self._spend(sum(1 + (len(token.text) + len(hidden)) // 32 for token in part), call)
            result += part
        return [
            Token(text, source, offset, hidden if own <= hidden else hidden | own)
            for text, source, offset, own in result
            if text
        ]

    def _spend(self, tokens: int, call: Token) -> None:
        self._budget -= tokens + 1
        if self._budget < 0:
            message = f"macros expand to more than the limit of {limits.MACRO_TOKENS:,} tokens"
            raise DrylaneError(message, call.location)


def _pasted(left: Token, right: Token) -> list[Token]:
    if left.text == ",":  # GNU's `, ## __VA_ARGS__` drops the comma before nothing
        return [left, right] if right.text else [right]
    return [left._replace(text=left.text + right.text, hidden=frozenset())]


def _with_options_settled(macro: Macro, arguments: dict[str, list[Token]]) -> tuple[str, ...]:
    """The body, with each `__VA_OPT__(...)` replaced by its contents or by nothing."""
    if not macro.variadic or "__VA_OPT__" not in macro.body:
        return macro.body
    wanted = bool(list(arguments.values())[-1])
    body: list[str] = []
    depth = 0
    words = iter(macro.body)
    for word in words:
        if word == "__VA_OPT__" and not depth:
            depth = 1
            next(words, None)
        elif not depth:
            body.append(word)
        else:
            depth += (word == "(") - (word == ")")
            body += [word] if wanted and depth else []
    return tuple(body)

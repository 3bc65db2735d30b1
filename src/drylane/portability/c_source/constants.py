"""The values of constant expressions and the sizes of types. Each is None where it is not known."""

from __future__ import annotations

import re
from functools import cache
from typing import NamedTuple

from drylane.portability.c_source.conditions import Undecidable, evaluate
from drylane.portability.c_source.names import DEEPEST, Declaration, Instance, Names
from drylane.portability.c_source.outline import LONGEST_EXPRESSION

_SCALARS = {
    1: r"bool|u?char|u?int8_t",
    2: r"u?short|u?int16_t|_*half|_Float16|__fp16|__bf16|(?:__)?(?:hip_|nv_)bfloat16",
    4: r"u?int|unsigned|signed|float|u?int32_t",
    8: r"u?long(?:long)?|double|u?int64_t|size_t|ptrdiff_t|u?intptr_t",
}
_ATTRIBUTES = ("__attribute__", "alignas", "__align__")
_QUALIFIERS = {
    "const", "volatile", "static", "typedef", "struct", "union", "std", "::", "__shared__",
    "__device__", "local", "__local", "__restrict__", "restrict", *_ATTRIBUTES,
}  # fmt: skip
_TRUTHS = {"false": 0, "true": 1}
_ALWAYS_CONSTANT = {"constexpr", "enum", "template", "typedef", "using", "struct"}


class Layout(NamedTuple):
    size: int
    alignment: int


class Constants:
    def __init__(self, names: Names, language: str) -> None:
        self._pads_triples = language == "opencl"
        self._names, self._outline, self._words = names, names.outline, names.outline.words
        self._meanings: dict[tuple[int, Instance], int | Layout | None] = {}
        self._depth = 0

    def value(self, span: range, instance: Instance) -> int | None:
        words, known = self._words, list[str]()
        if len(span) > LONGEST_EXPRESSION:
            return None
        index = span.start
        while index < span.stop:
            word = words[index]
            found: int | Layout | None = _TRUTHS.get(word)
            if word == "sizeof":
                layout = self.layout(self._outline.inside(index + 1), instance)
                found, index = layout and layout.size, self._outline.past(index + 1) - 1
            elif "::" in words[index : index + 2]:
                word = ""
            elif word.isidentifier() and found is None:
                found = self._meaning(index, instance)
            if isinstance(found, int):
                known += ["-" if found < 0 else "+", str(abs(found))]
            elif word.isidentifier():
                return None
            elif word:
                known.append(word)
            index += 1
        try:
            return evaluate(known, lambda word, argument: 0)
        except Undecidable:
            return None

    def may_be_constant(self, span: range, depth: int = 0) -> bool:
        """Whether clang may know the value, or that of one side of an `&&` or `||`."""
        words, sides = self._words, [bool(span)]
        for index in span[:LONGEST_EXPRESSION]:
            word, following = words[index : index + 2]
            if word in ("&&", "||"):
                sides.append(True)
            elif (word.endswith("_v") and following == "<") or (word, following) == (">", "::"):
                return True
            elif word.isidentifier() and "::" not in (words[index - 1], following):
                sides[-1] = sides[-1] and self._names_constant(index, depth)
        return any(sides)

    def _names_constant(self, index: int, depth: int) -> bool:
        word = self._words[index]
        if found := self._names.declaration(index):
            if "const" in found.keywords and _ALWAYS_CONSTANT.isdisjoint(found.keywords):
                return depth > 2 or self.may_be_constant(self._initializer(found), depth + 1)
            return not _ALWAYS_CONSTANT.isdisjoint(found.keywords)
        heads = (range(f.extent.start, f.names[-1]) for f in self._names.definitions[word][:1])
        is_constexpr = any("constexpr" in self._words[head.start : head.stop] for head in heads)
        return is_constexpr or word in ("sizeof", "true", "false") or bool(_scalar(word))

    def variables(self, span: range, instance: Instance) -> dict[int, Layout | None]:
        """Those that a declaration declares, by where their names are."""
        words, found, base = self._words, dict[int, Layout | None](), None
        for part in self._outline.split(span):
            plain = self._plain(part)
            if not (names := [index for index in plain if words[index].isidentifier()]):
                continue
            name = names[-1]
            base = base if found else self.layout(range(span.start, name), instance)
            layout = Layout(8, 8) if any(words[index] == "*" for index in plain) else base
            for index in plain[plain.index(name) + 1 :]:
                count = words[index] == "[" and self.value(self._outline.inside(index), instance)
                layout = Layout(layout.size * count, layout.alignment) if layout and count else None
            found[name] = layout and self._as_vector(layout, range(name, part.stop), instance)
        return found

    def of_variable(self, span: range, instance: Instance) -> Layout | None:
        """That of an expression that is one variable's name."""
        found = self._names.declaration(span.start) if len(span) == 1 else None
        if found is None or "template" in found.keywords:
            return None
        declared = found.statement
        opener = self._outline.opener_around[found.at]
        if opener is not None and self._words[opener] == "(":  # a parameter has a type of its own
            declared = self._outline.split(declared)[-1]
        stop = found.at + 1 if self._words[found.at + 1] == "=" else declared.stop
        return self.variables(range(declared.start, stop), instance).get(found.at)

    def layout(self, span: range, instance: Instance) -> Layout | None:
        """That of a type."""
        plain = self._plain(span)
        words = [self._words[index] for index in plain]
        found: int | Layout | None = None
        if words[-1:] == ["*"]:
            return Layout(8, 8)
        if words[-1:] == ["{"] and len(words) <= 2:
            return self._record(plain[-1], "union" in self._words[span.start : plain[-1]], instance)
        if len(words) == 1 and self._names.declaration(plain[0]):
            found = self._meaning(plain[0], instance)
        elif words and all(map(_scalar, words)):  # in `unsigned char`, the second word decides
            found = _scalar(next((w for w in words if not w.endswith(("signed", "int"))), words[0]))
            if found and self._pads_triples:
                found = _vector(found.alignment, found.size // found.alignment)
        return self._as_vector(found, span, instance) if isinstance(found, Layout) else None

    def _meaning(self, index: int, instance: Instance) -> int | Layout | None:
        """The value or the type that the name at `index` stands for."""
        found = self._names.declaration(index)
        if found is None or self._depth >= DEEPEST:
            return None
        if (key := (found.at, instance)) not in self._meanings:
            self._meanings[key] = None  # for one that is defined by itself
            self._depth += 1
            self._meanings[key] = self._defined_by(found, instance)
            self._depth -= 1
        return self._meanings[key]

    def _defined_by(self, found: Declaration, instance: Instance) -> int | Layout | None:
        span: range | None = self._initializer(found)
        is_type = self._words[found.at - 1] in ("typename", "class", "using")
        if "template" in found.keywords:
            given = self._names.argument(found.at, instance)
            if given is None or given or is_type:  # else the default, unless a type is deduced
                span, instance = given, instance[1:]
        elif "typedef" in found.keywords:
            return self.variables(found.statement, instance).get(found.at)
        elif self._words[found.at - 1] in ("struct", "union"):
            is_union = self._words[found.at - 1] == "union"
            return self._record(found.at + 1, is_union, instance)
        elif found.keywords.isdisjoint(("const", "constexpr", "enum", "using")):
            return None
        return (self.layout if is_type else self.value)(span, instance) if span else None

    def _initializer(self, found: Declaration) -> range:
        if self._words[found.at + 1] != "=":
            return range(0)
        stop = found.statement.stop
        if "template" in found.keywords:
            stop = next((i for i in range(found.at, stop) if self._words[i] == ">"), stop)
        return range(found.at + 2, stop)

    def _plain(self, span: range) -> list[int]:
        """Without qualifiers and attributes, and with each group as its opener."""
        words, indices = self._words, self._outline.outside_groups(span.start, span.stop)
        return [
            i for i in indices if words[i] not in _QUALIFIERS and words[i - 1] not in _ATTRIBUTES
        ]

    def _as_vector(self, layout: Layout, span: range, instance: Instance) -> Layout | None:
        for index in span[:LONGEST_EXPRESSION]:
            word = self._words[index].strip("_")
            if word in ("ext_vector_type", "vector_size"):
                count = self.value(self._outline.inside(index + 1), instance)
                return (
                    _vector(1 if word == "vector_size" else layout.size, count) if count else None
                )
        return layout

    def _record(self, opener: int, is_union: bool, instance: Instance) -> Layout | None:
        size, alignment, body = 0, 1, self._outline.inside(opener)
        if not 0 < len(body) < LONGEST_EXPRESSION or "{" in self._words[body.start : body.stop]:
            return None
        for member in self._outline.split(body, ";"):
            if self._words[member.start] in ("static", "typedef", "using"):
                continue
            for layout in self.variables(member, instance).values():
                if layout is None:
                    return None
                start = 0 if is_union else size + -size % layout.alignment
                size, alignment = max(size, start + layout.size), max(alignment, layout.alignment)
        return Layout(size + -size % alignment, alignment)


@cache
def _scalar(word: str) -> Layout | None:
    """Also the vectors of HIP and OpenCL. One of three is as large as HIP's."""
    for size, pattern in _SCALARS.items():
        if found := re.fullmatch(f"(?:{pattern})([12348]|16)?", word):
            count = int(found[1] or 1)
            return Layout(3 * size, size) if count == 3 else _vector(size, count)
    return None


def _vector(size: int, count: int) -> Layout:
    size <<= (count - 1).bit_length()
    return Layout(size, size)

"""The `asm` statements of device code."""

from __future__ import annotations

import re
from bisect import bisect
from collections.abc import Iterator
from typing import NamedTuple

from drylane.portability.c_source.functions import ASM
from drylane.portability.c_source.names import Instance
from drylane.portability.c_source.reach import Compiled
from drylane.portability.c_source.uses import Code, Fault, Use
from drylane.portability.findings import UNDECIDED
from drylane.target import Target

_DEVICE = {"__device__", "__global__", "device", "global", "amdgpu_kernel", "constexpr"}
_QUALIFIERS = ("volatile", "inline", "goto")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}


class Operand(NamedTuple):
    name: str
    """That of `[name]`, or ""."""
    constraint: str
    """Such as `=&v`."""
    value: int | None
    """Where it is a constant."""
    size: int | None
    """In bytes, where it is a variable of a known type."""


class Statement(NamedTuple):
    template: str | None
    """With C's escapes undone, and `%0` and `%[name]` as written. None unless it is a literal."""
    operands: tuple[Operand, ...]
    """The outputs, then the inputs."""
    clobbers: tuple[str, ...]
    is_extended: bool
    """Without a colon, `%` is an ordinary character."""

    def faults(self, target: Target) -> list[Fault]:
        if self.template is None:
            return [Fault(UNDECIDED, "this inline assembly is not judged: it is no string literal")]
        if not self.template.strip() and all("a" not in each.constraint for each in self.operands):
            return []
        from drylane.portability.templates import judge_template

        found = judge_template(self.template, self.operands, self.is_extended, target)
        return [Fault(*verdict) for verdict in found]


def assembly_uses(code: Code) -> Iterator[Use]:
    words = code.outline.words
    for index in (index for word in ASM for index in code.names.mentions[word]):
        opener = index + 1
        while words[opener].strip("_") in _QUALIFIERS:
            opener += 1
        function = code.names.function_at[index]
        is_label = function and not function.has_body
        if words[opener] == "(" and not is_label:
            for instance in code.names.instances(index):
                compiled = min(code.reach.of(index, instance), _for_device(code, index))
                if compiled is not Compiled.NEVER:
                    yield Use(index, _statement(code, opener, instance), compiled)


def _for_device(code: Code, index: int) -> Compiled:
    """In HIP, a function with no mark is the host's. A file with no marks may be a fragment."""
    function = code.names.function_at[index]
    if code.language != "hip" or function is None:
        return Compiled.SURELY
    marks = [found for word in _DEVICE if (found := code.names.mentions[word])]
    if any(bisect(found, index) > bisect(found, function.extent.start - 1) for found in marks):
        return Compiled.SURELY
    return Compiled.NEVER if marks else Compiled.MAYBE


def _statement(code: Code, opener: int, instance: Instance) -> Statement:
    outline, words = code.outline, code.outline.words
    inside = outline.inside(opener)
    sections: list[list[int]] = [[]]
    for index in outline.outside_groups(inside.start, inside.stop):
        if words[index] in (":", "::"):
            sections += [[] for _ in words[index]]
        else:
            sections[-1].append(index)
    operands, name, constraint = [], "", ""
    for index in (index for section in sections[1:3] for index in section):
        span = outline.inside(index)
        if words[index] == "[":
            name = words[index + 1]
        elif words[index] == "(":
            value, layout = (
                code.constants.value(span, instance),
                code.constants.of_variable(span, instance),
            )
            operands.append(Operand(name, constraint, value, layout and layout.size))
            name = constraint = ""
        else:
            constraint += _text([words[index]]) or ""
    clobbers = (_text([words[index]]) for section in sections[3:4] for index in section)
    template = _text([words[index] for index in sections[0]])
    return Statement(template, tuple(operands), tuple(filter(None, clobbers)), len(sections) > 1)


def _text(literals: list[str]) -> str | None:
    pieces = []
    for literal in literals:
        if raw := re.fullmatch(r'R"([^(]*)\((.*)\)\1"', literal, re.DOTALL):
            pieces.append(raw[2])
        elif literal.startswith('"'):
            unescaped = re.sub(r"(?s)\\(.)", lambda m: _ESCAPES.get(m[1], m[1]), literal[1:-1])
            pieces.append(unescaped)
        else:
            return None
    return "".join(pieces)

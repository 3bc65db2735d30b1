"""Neighbouring buffer accesses, which LLVM 22 merges although each has its own range check.

An access at byte -4 is out of range and its neighbour at 0 is not, but one access for both is out
of range as a whole. Switching the pass off would also stop it merging LDS and scalar accesses.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from drylane.codegen.workarounds.module import (
    DEFINITION,
    NAME,
    TYPE,
    VALUE,
    Module,
    bits_of,
    count_of,
)

_WRAP = 1 << 32
_WIDEST = 16  # bytes of one instruction
_DEEPEST = 40
_FAT = r"ptr addrspace\([79]\)"
_CALL = r"@llvm\.amdgcn\.(?:raw|struct)\.(?:ptr\.)?buffer"
_OFFSET = rf".*, i32 (?:noundef )?)({NAME})(?=(?:, i32 [^,\n]+){{2}}\))"
# What marks a line, and its parts: all before the offset or pointer, the data's type, that operand.
_ACCESSES = (
    ("= load ", rf"({NAME} = load (?:volatile )?({TYPE}), {_FAT} )({NAME})"),
    ("  store ", rf"(store (?:volatile )?({TYPE}) {VALUE}, {_FAT} )({NAME})"),
    ("buffer.load.", rf"({NAME} = [^@\n]*?({TYPE}) {_CALL}\.load\.(?!lds){_OFFSET}"),
    ("buffer.store.", rf"([^@\n]*{_CALL}\.store\.[\w.]+\(({TYPE}) {_OFFSET}"),
)
_ARITHMETIC = re.compile(rf"(add|sub|mul|shl|or disjoint)((?: n[su]w)*) i\d+ ({VALUE}), ({VALUE})")
_CAST = re.compile(rf"(?:trunc|[sz]ext|freeze)(?: \w+)*? i\d+ ({NAME})")
_STEP = re.compile(
    rf"getelementptr((?: inbounds| nusw| nuw)*) ({TYPE}), {_FAT} ({NAME}), i\d+ ({VALUE})(?!, i)"
)


class _Sum(NamedTuple):
    """An offset: a constant, and values with their factors. It is known to be `least` or more."""

    constant: int
    terms: frozenset[tuple[str, int]] = frozenset()
    least: int = 0

    def plus(self, other: _Sum, factor: int, wraps: bool = True) -> _Sum:
        terms = dict(self.terms)
        for name, times in other.terms:
            terms[name] = (terms.get(name, 0) + times * factor) % _WRAP
        constant = (self.constant + other.constant * factor) % _WRAP
        least = 0 if wraps else self.least + other.least * factor
        return _Sum(constant, frozenset(term for term in terms.items() if term[1]), least)


def vectorize_no_scalars(module: Module) -> None:
    """The optimiser's vectorisers would merge them too, where nothing could part them again."""
    if "addrspace(7)" in module.text:
        scalars = r"load\s+\w+", rf"store\s+\w+\s+{VALUE}"  # apart, each is found by its start
        module.may_vectorize = not any(
            re.search(rf"{s}\s*,\s*{_FAT}", module.text) for s in scalars
        )


def exchange_strongly(module: Module) -> None:
    """Through a fat pointer, a weak exchange never says whether it succeeded."""
    module.text = module.text.replace(" = cmpxchg weak ", " = cmpxchg ")


def split_padded_arrays(module: Module) -> None:
    """Through a fat pointer, the elements of an array are accessed as if they had no padding."""

    def leaves(type: str, pointer: str) -> Iterator[tuple[str, str, str]]:
        """Each vector's type, address and indices."""
        *counts, leaf = re.split(r" x (?=[\[<])", type.replace("[", "[ ").rstrip("]"))
        for index in product(*(range(int(count.strip("[ "))) for count in counts)):
            steps = "".join(f", i32 {i}" for i in (0, *index))
            address = module.add(f"getelementptr {type}, {pointer}{steps}")
            yield leaf, f"{pointer.partition(' %')[0]} {address}", ", ".join(map(str, index))

    def load(result: str, access: str, type: str, pointer: str) -> str:
        whole = "poison"
        for leaf, address, index in leaves(type, pointer):
            value = module.add(f"{access}{leaf}, {address}, align 1")
            whole = module.add(f"insertvalue {type} {whole}, {leaf} {value}, {index}")
        return f"{result} = freeze {type} {whole} ;"

    def store(access: str, type: str, whole: str, pointer: str) -> str:
        stores = []
        for leaf, address, index in leaves(type, pointer):
            value = module.add(f"extractvalue {type} {whole}, {index}")
            stores.append(f"{access}{leaf} {value}, {address}, align 1")
        return "\n  ".join(stores) + " ;"

    if re.search(_FAT, module.text) and ">]" in module.text:
        array, pointer = r"((?:\[\d+ x )+<(?!(?:2|4|8|16|32) )\d+ x \w+>\]+)", rf"({_FAT} {NAME})"
        module.rewrite(rf"({NAME}) = (load (?:volatile )?){array}, {pointer}", load)
        module.rewrite(rf"(store (?:volatile )?){array} (.*?), {pointer}", store)


def keep_neighbours_apart(module: Module) -> None:
    if not (re.search(_FAT, module.text) or re.search(_CALL, module.text)):
        return
    for function in module.functions():
        if seams := _seams(function):
            _hide(module, seams)


def _hide(module: Module, seams: set[str]) -> None:
    def hide(start: str, _: str, place: str) -> str | None:
        if place not in seams:
            return None
        if pointer := re.search(rf"{_FAT}(?= $)", start):
            ones = module.add(f"xor i32 {module.unknown_zero()}, -1")
            mask = f"@llvm.ptrmask.p{pointer[0][-2]}.i32({pointer[0]} {place}, i32 {ones})"
            return start + module.add(f"call {pointer[0]} {mask}")
        return start + module.in_vgpr("i32", place)

    for _, access in _ACCESSES:
        module.rewrite(access, hide)


def _seams(function: str) -> set[str]:
    """The offsets that may have wrapped around since the start of an access just before them."""
    offsets, seams = _Offsets(function), set()
    lines = [line for line in function.split("\n") if "load" in line or "store" in line]
    for mark, access in _ACCESSES:
        marked = "".join(f"\n{line}" for line in lines if mark in line)
        found = [(place, _bytes(type)) for _, type, place in re.findall(rf"\n  {access}", marked)]
        if all(size % _WIDEST == 0 for _, size in found):
            continue
        size_before: dict[object, int] = defaultdict(int)
        for place, size in found:
            constant, terms, _ = offsets[place]
            end = terms, (constant + size) % _WRAP
            size_before[end] = max(size_before[end], size % _WIDEST if size >= 4 else 0)
        for place, size in found:
            constant, terms, least = offsets[place]
            alignment = min((times & -times for _, times in terms), default=_WRAP)
            if size < _WIDEST and max(least, constant % alignment) < size_before[terms, constant]:
                seams.add(place)
    return seams


def _bytes(type: str) -> int:
    return max(count_of(type), 1) * (bits_of(type) or 64) // 8


class _Offsets:
    """Casts are taken to keep a value, which can only make more accesses seem neighbours."""

    def __init__(self, function: str) -> None:
        self._function = function
        self._definitions: dict[str, str] = {}
        self._sums: dict[str, _Sum] = {}

    def __getitem__(self, value: str) -> _Sum:
        self._definitions = self._definitions or dict(DEFINITION.findall(self._function))
        return self._sum(value, _DEEPEST)

    def _sum(self, value: str, depth: int) -> _Sum:
        if value.lstrip("-").isdigit():
            return _Sum(int(value) % _WRAP, least=max(int(value), 0))
        if value not in self._sums:
            known = depth and self._expand(self._definitions.get(value, ""), depth - 1)
            self._sums[value] = known or _Sum(0, frozenset({(value, 1)}))
        return self._sums[value]

    def _expand(self, definition: str, depth: int) -> _Sum | None:
        if found := _CAST.match(definition):
            return self._sum(found[1], depth)._replace(least=0)
        if found := _STEP.match(definition):
            base, index = self._sum(found[3], depth), self._sum(found[4], depth)
            stride = 1 << max(_bytes(found[2]) - 1, 0).bit_length()
            return base.plus(index, stride, wraps="nuw" not in found[1])
        if not (found := _ARITHMETIC.match(definition)):
            return None
        operator, left, right = found[1], self._sum(found[3], depth), self._sum(found[4], depth)
        wraps = "nuw" not in found[2] and operator != "or disjoint"
        if operator == "sub":
            return left.plus(right, -1)
        if operator not in ("mul", "shl"):
            return left.plus(right, 1, wraps)
        factor = right.constant if operator == "mul" else 1 << min(right.constant, 32)
        return None if right.terms else _Sum(0).plus(left, factor, wraps)

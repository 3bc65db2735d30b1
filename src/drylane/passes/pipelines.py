"""Reads passes and their options as `mlir-opt` spells them."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

from drylane.ir.attributes import split_outside_brackets
from drylane.passes.table import OPTION_ALIASES, PASSES
from drylane.support.diagnostics import DrylaneError, listed, nearest
from drylane.support.limits import NESTING

OTHER_PASSES = "`drylane opt --help` lists the passes; for others, put mlir-opt in the same pipe"
_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}


class Step(NamedTuple):
    name: str
    options: dict[str, Any]


class Nest(NamedTuple):
    """Steps for each op of that name, or for each op at all if it is `any`."""

    anchor: str
    steps: list[Step | Nest]


def parse_step(name: str, options: str = "") -> Step:
    """`options` is `key=value key=value`."""
    if name not in PASSES:
        raise DrylaneError(f"unknown pass '{name}'", notes=[*nearest(name, PASSES), OTHER_PASSES])
    declared = PASSES[name].options
    values = {key: kind[0] if isinstance(kind, tuple) else kind for key, kind in declared.items()}
    for key, equals, text in re.findall(r"""([^\s=]+)(=?)("[^"]*"|'[^']*'|\S*)""", options):
        known = OPTION_ALIASES.get(key, key)
        if known not in declared:
            offered = f"its options are {listed(declared)}" if declared else "it has no options"
            notes = nearest(key, declared) or [offered]
            raise DrylaneError(f"pass '{name}' has no option '{key}'", notes=notes)
        try:
            values[known] = _value(declared[known], text.strip("\"'{}") if equals else None)
        except ValueError as error:
            message = f"option '{key}' of '{name}' takes {error}, not '{text}'"
            raise DrylaneError(message) from None
    return Step(name, values)


def parse_pipeline(text: str) -> Nest:
    """`builtin.module(gpu.module(pass{key=value}), pass)`."""
    items = _items(text, depth=0)
    if len(items) != 1 or not isinstance(items[0], Nest):
        raise DrylaneError("a pass pipeline is wrapped in its anchor, as in 'builtin.module(...)'")
    return items[0]


def _items(text: str, depth: int) -> list[Step | Nest]:
    items: list[Step | Nest] = []
    for item in split_outside_brackets(text, ","):
        found = re.fullmatch(r"([\w.-]+)\s*(?:\((.*)\)|\{(.*)\})?", item, re.DOTALL)
        if not found or depth > NESTING:
            raise DrylaneError(f"cannot read '{item[:80]}' in the pass pipeline")
        name, inside, options = found.groups()
        items.append(
            parse_step(name, options or "")
            if inside is None
            else Nest(name, _items(inside, depth + 1))
        )
    return items


def _value(kind: Any, text: str | None) -> Any:
    if isinstance(kind, bool):
        if text is not None and text.lower() not in _BOOLEANS:
            raise ValueError("true or false")
        return text is None or _BOOLEANS[text.lower()]
    if isinstance(kind, int):
        if not re.fullmatch(r"-?[0-9]{1,9}", text or ""):
            raise ValueError("an integer")
        return int(text or "")
    if isinstance(kind, tuple) and text not in kind:
        raise ValueError(listed(kind, "or"))
    return text or ""

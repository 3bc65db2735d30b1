"""`.amdgpu_metadata`: from YAML to the MessagePack of the note."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

import msgpack
import yaml

from drylane.isa.lexer import Refusal
from drylane.isa.program.text import Misplaced, Place
from drylane.support import limits
from drylane.support.diagnostics import nearest

_TEXTS = ".name .symbol .language .type_name .vec_type_hint .device_enqueue_symbol amdhsa.printf"
_COUNTS = (
    ".kernarg_segment_size .kernarg_segment_align .group_segment_fixed_size .wavefront_size "
    ".private_segment_fixed_size .sgpr_count .vgpr_count .max_flat_workgroup_size"
)
# For the document, and for the items of two lists: the keys that must be there, with their types.
_REQUIRED: dict[str, dict[str, type]] = {
    "": {"amdhsa.version": list, "amdhsa.kernels": list},
    "amdhsa.kernels": {".name": str, ".symbol": str, **dict.fromkeys(_COUNTS.split(), int)},
    ".args": {".size": int, ".offset": int, ".value_kind": str},
}
_TYPE_NAMES = {list: "a list", str: "a name", int: "a number that is not negative"}
_HIDDEN = (
    *("none", "printf_buffer", "hostcall_buffer", "heap_v1", "default_queue", "completion_action"),
    *("multigrid_sync_arg", "grid_dims", "dynamic_lds_size", "private_base", "shared_base"),
    "queue_ptr",
    *(
        f"{what}_{axis}"
        for what in ("block_count", "group_size", "remainder", "global_offset")
        for axis in "xyz"
    ),
)
_ACCESSES = ["read_only", "write_only", "read_write"]
_CHOICES = {
    ".value_kind": [
        *(
            "by_value",
            "global_buffer",
            "dynamic_shared_pointer",
            "sampler",
            "image",
            "pipe",
            "queue",
        ),
        *(f"hidden_{name}" for name in _HIDDEN),
    ],
    ".address_space": ["private", "global", "constant", "local", "generic", "region"],
    ".access": _ACCESSES,
    ".actual_access": _ACCESSES,
}
_BOOLEANS = {"true": True, "false": False}
_INTEGER = re.compile(
    r"-?(?:0[xX][0-9a-fA-F]{1,16}|0[bB][01]{1,64}|(0[0-7]{0,22})|[1-9]\d{0,19})", re.ASCII
)
_REAL = re.compile(r"[-+]?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?", re.ASCII)


def packed_metadata(lines: list[str], place: Place) -> bytes:
    """`lines` follow the line of `place`."""
    return _Document(lines, place).packed()


class _Document:
    """Built from the parser's events, since LLVM has its own rules for what a scalar is."""

    def __init__(self, lines: list[str], place: Place) -> None:
        self._lines, self._place = lines, place
        markers = ("---", "...")  # in a macro they are often indented
        text = "\n".join("" if line.strip() in markers else line for line in lines)
        loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
        printable = text.replace("\t", " ").encode(errors="backslashreplace")
        self._events: Iterator[Any] = yaml.parse(printable, loader)

    def packed(self) -> bytes:
        try:
            start = next((e for e in self._events if isinstance(e, yaml.NodeEvent)), None)
            if not isinstance(start, yaml.MappingStartEvent):
                raise Refusal("the metadata must be a map with amdhsa.version and amdhsa.kernels")
            document = self._node(start, "", 0)
            list(self._events)
        except yaml.YAMLError as error:
            problem = getattr(error, "problem", None) or "it has a control character"
            mark = getattr(error, "problem_mark", None)
            raise self._wrong(f"the metadata is not valid YAML: {problem}", mark) from None
        packed: bytes = msgpack.packb(document, use_single_float=True)
        return packed

    def _wrong(self, message: str, mark: Any, notes: list[str] | None = None) -> Refusal:
        if mark is None or mark.line >= len(self._lines):
            return Refusal(message)
        place = Place(self._place.frame, self._place.row + 1 + mark.line, self._lines[mark.line])
        return Misplaced(Refusal(message, mark.column, notes or ()), place)

    def _node(self, event: Any, key: str, depth: int) -> Any:
        """`key` is that of the value, or of the list that it is in."""
        if depth > limits.NESTING:
            message = f"the metadata is nested deeper than the limit of {limits.NESTING}"
            raise self._wrong(message, event.start_mark)
        if isinstance(event, yaml.AliasEvent):
            raise self._wrong("the metadata cannot use aliases", event.start_mark)
        if isinstance(event, yaml.ScalarEvent):
            value = self._scalar(event, key)
        elif isinstance(event, yaml.SequenceStartEvent):
            return [self._node(item, key, depth + 1) for item in self._children()]
        else:
            value = self._map(key, depth)
        for name, kind in _REQUIRED.get(key, {}).items():
            if not isinstance(value, dict) or name not in value:
                raise self._wrong(f"{name} is missing from this entry", event.start_mark)
            if type(value[name]) is not kind or (kind is int and value[name] < 0):
                raise self._wrong(f"{name} must be {_TYPE_NAMES[kind]}", event.start_mark)
        return value

    def _children(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event

    def _map(self, key: str, depth: int) -> dict[Any, Any]:
        entries = {}
        for event in self._children():
            if not isinstance(event, yaml.ScalarEvent):
                raise self._wrong("a key of the metadata must be a name", event.start_mark)
            name = self._scalar(event, "key")
            if name in entries:
                raise self._wrong(f"{name} is given twice", event.start_mark)
            entries[name] = self._node(next(self._events), str(name) or "key", depth + 1)
        return dict(sorted(entries.items(), key=lambda item: (isinstance(item[0], str), item[0])))

    def _scalar(self, event: Any, key: str) -> Any:
        text: str = event.value
        if key in _CHOICES and text not in _CHOICES[key]:
            notes = nearest(text, _CHOICES[key])
            raise self._wrong(f"'{text[:100]}' is no {key}", event.start_mark, notes)
        if event.tag == "!str" or key in _TEXTS.split():
            return text
        if match := _INTEGER.fullmatch(text):
            number = int(text, 8 if match[1] else 0)
            if -(1 << 63) <= number < 1 << 64:
                return number
        is_real = _REAL.fullmatch(text) and abs(float(text)) < 3e38
        return float(text) if is_real else _BOOLEANS.get(text, text)

"""printf, by HIP's calls into ockl or as OpenCL's variadic function."""

from __future__ import annotations

import re
import struct
from collections.abc import Iterator, Sequence

import numpy as np

from drylane.dialects.llvm_types import FLAT, PointerType
from drylane.simulator.floats import double
from drylane.simulator.sites import Site, Step, models
from drylane.simulator.values import Array, Held, as_bits, uniform

_CONVERSION = re.compile(
    r"%([-+ #0]*)(\*|\d{0,4})(?:\.(\*|\d{0,4}))?(hh|h|ll|l|z|t|j|L)?([a-zA-Z%])"
)
_INTEGER_BITS = {"hh": 8, "h": 16, None: 32}


def formatted(template: bytes, arguments: Sequence[int | bytes]) -> str:
    """As C's printf. A number comes as 64 bits, which for a float are those of a double."""
    rest = iter(arguments)

    def integer(bits: int, is_signed: bool) -> int:
        value = next(rest, 0)
        value = value % (1 << bits) if isinstance(value, int) else 0
        return value - (value >> bits - 1 << bits) if is_signed else value

    def convert(match: re.Match[str]) -> str:
        flags, width, precision, length, kind = match.groups()
        if kind == "%":
            return "%"
        width, precision = (
            str(max(-9999, min(integer(32, True), 9999))) if x == "*" else x
            for x in (width, precision)
        )
        spec = f"%{flags}{width}" + (
            "" if precision is None or "-" in precision else f".{precision}"
        )
        if kind in "diuxXo":
            value = integer(_INTEGER_BITS.get(length, 64), kind in "di")
            return (f"{spec}{kind}" % value).replace("0o", "0")
        if kind in "fFeEgGaA":
            number = struct.unpack("<d", struct.pack("<Q", integer(64, False)))[0]
            return str(number.hex() if kind in "aA" else f"{spec}{kind}" % number)
        if kind == "s":
            text = next(rest, b"")
            return f"{spec}s" % (text.decode(errors="replace") if isinstance(text, bytes) else "?")
        if kind in "cp":
            return f"{spec}s" % (chr(integer(8, False)) if kind == "c" else hex(integer(64, False)))
        return match[0]

    return _CONVERSION.sub(convert, template.decode(errors="replace"))


def _each_lane(site: Site, values: Sequence[Held]) -> Iterator[tuple[tuple[int, int], list[int]]]:
    """The (workgroup, thread) of each active lane, and its values."""
    machine = site.machine
    shape = (machine.batch.count, machine.geometry.width, 1)
    mask = np.broadcast_to(machine.mask, shape)
    columns = []
    for value in values:
        data = machine.defined(site.op, value, machine.mask, "is printed")
        bits = data if data.dtype.kind in "ubO" else as_bits(double(data))
        columns.append(np.broadcast_to(bits[..., :1], shape)[mask].tolist())
    groups, threads, _ = np.nonzero(mask)
    for group, thread, *row in zip(groups.tolist(), threads.tolist(), *columns, strict=True):
        yield (group, thread), row


@models("__ockl_", "printf_begin fprintf_stdout_begin fprintf_stderr_begin")
def begin(site: Site) -> Step:
    return lambda *_: uniform(0, np.uint64)


@models(
    "__ockl_",
    "printf_append_args printf_append_string_n fprintf_append_args fprintf_append_string_n",
)
def append(site: Site) -> Step:
    machine, is_string = site.machine, site.name.endswith("string_n")

    def step(message: Held, *values: Held) -> Held:
        batch = machine.batch
        for lane, (first, *rest, is_last) in _each_lane(site, values):
            parts = batch.messages.setdefault(lane, [])
            parts += [machine.memory.string(FLAT, first)] if is_string else rest[:first]
            if is_last:
                template, *arguments = batch.messages.pop(lane)
                batch.printed.append((lane[0], formatted(template, arguments)))
        return message

    return step


@models("", "printf")
def printf(site: Site) -> Step:
    machine = site.machine
    spaces = [v.type.space if isinstance(v.type, PointerType) else None for v in site.operands]

    def step(*values: Held) -> Array:
        for (group, _), row in _each_lane(site, values):
            template = machine.memory.string(site.space(0), row[0])
            kinds = [m[5] for m in _CONVERSION.finditer(template.decode("latin-1")) if m[5] != "%"]
            arguments: list[int | bytes] = list(row[1:])
            for i, (kind, space) in enumerate(zip(kinds, spaces[1:], strict=False)):
                if kind == "s" and space is not None:
                    arguments[i] = machine.memory.string(space, row[i + 1])
            machine.batch.printed.append((group, formatted(template, arguments)))
        return uniform(0, np.uint32)

    return step

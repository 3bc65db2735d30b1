"""printf, by HIP's calls into ockl or as OpenCL's variadic function."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from drylane.dialects.llvm_types import FLAT, PointerType
from drylane.simulator.floats import as_f64
from drylane.simulator.printf import argument_kinds, formatted
from drylane.simulator.sites import Site, Step, models
from drylane.simulator.values import Array, Held, as_bits, uniform


def _each_lane(site: Site, values: Sequence[Held]) -> Iterator[tuple[tuple[int, int], list[int]]]:
    """The (workgroup, thread) of each active lane, and its values."""
    machine = site.machine
    shape = (machine.batch.count, machine.geometry.width, 1)
    mask = np.broadcast_to(machine.mask, shape)
    columns = []
    for value in values:
        data = machine.require_defined(site.op, value, machine.mask, "is printed")
        bits = data if data.dtype.kind in "ubO" else as_bits(as_f64(data))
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
    """After the message come a string and its length, or a count and values; and then a flag."""
    machine, is_string = site.machine, site.name.endswith("string_n")

    def step(message: Held, *values: Held) -> Held:
        batch = machine.batch
        for lane, (first, *rest, is_last) in _each_lane(site, values):
            parts = batch.messages.setdefault(lane, [])
            parts += [machine.addresses.string(FLAT, first)] if is_string else rest[:first]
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
            template = machine.addresses.string(site.space(0), row[0])
            kinds = argument_kinds(template)
            arguments: list[int | bytes] = list(row[1:])
            for i, (kind, space) in enumerate(zip(kinds, spaces[1:], strict=False)):
                if kind == "s" and space is not None:
                    arguments[i] = machine.addresses.string(space, row[i + 1])
            machine.batch.printed.append((group, formatted(template, arguments)))
        return uniform(0, np.uint32)

    return step

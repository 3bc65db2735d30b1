"""printf, by HIP's calls into ockl or as OpenCL's variadic function."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from drylane.dialects.llvm_types import FLAT, PointerType
from drylane.simulator.host.arrays import Array
from drylane.simulator.host.bits import as_bits
from drylane.simulator.host.printf import argument_kinds, formatted
from drylane.simulator.source.floats import as_f64
from drylane.simulator.source.sites import OpSite, Step, models
from drylane.simulator.source.values import Held, uniform


def _each_lane(site: OpSite, values: Sequence[Held]) -> Iterator[tuple[tuple[int, int], list[int]]]:
    """The (workgroup, thread) of each active lane, and its values."""
    state = site.state
    shape = (state.batch.count, state.geometry.width, 1)
    mask = np.broadcast_to(state.mask, shape)
    columns = []
    for value in values:
        data = state.require_defined(site, value, state.mask, "is printed")
        bits = data if data.dtype.kind in "ubO" else as_bits(as_f64(data))
        columns.append(np.broadcast_to(bits[..., :1], shape)[mask].tolist())
    groups, threads, _ = np.nonzero(mask)
    for group, thread, *row in zip(groups.tolist(), threads.tolist(), *columns, strict=True):
        yield (group, thread), row


@models("__ockl_", "printf_begin fprintf_stdout_begin fprintf_stderr_begin")
def begin(site: OpSite) -> Step:
    return lambda *_: uniform(0, np.uint64)


@models(
    "__ockl_",
    "printf_append_args printf_append_string_n fprintf_append_args fprintf_append_string_n",
)
def append(site: OpSite) -> Step:
    """After the message come a string and its length, or a count and values; and then a flag."""
    state, is_string = site.state, site.name.endswith("string_n")

    def step(message: Held, *values: Held) -> Held:
        batch = state.batch
        for lane, (first, *rest, is_last) in _each_lane(site, values):
            parts = batch.messages.setdefault(lane, [])
            parts += [site.memory.addresses.string(FLAT, first)] if is_string else rest[:first]
            if is_last:
                template, *arguments = batch.messages.pop(lane)
                batch.printed.append((lane[0], formatted(template, arguments)))
        return message

    return step


@models("", "printf")
def printf(site: OpSite) -> Step:
    state = site.state
    spaces = [v.type.space if isinstance(v.type, PointerType) else None for v in site.operands]

    def step(*values: Held) -> Array:
        for (group, _), row in _each_lane(site, values):
            template = site.memory.addresses.string(site.space(0), row[0])
            kinds = argument_kinds(template)
            arguments: list[int | bytes] = list(row[1:])
            for i, (kind, space) in enumerate(zip(kinds, spaces[1:], strict=False)):
                if kind == "s" and space is not None:
                    arguments[i] = site.memory.addresses.string(space, row[i + 1])
            state.batch.printed.append((group, formatted(template, arguments)))
        return uniform(0, np.uint32)

    return step

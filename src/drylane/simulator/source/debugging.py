"""Answers an inquiry from the probes in a lowered kernel, and from its accesses."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from drylane.ir.core import Value
from drylane.lowering.probes import Probe
from drylane.simulator.checks.accesses import ATOMIC_WRITE, WRITE, Access
from drylane.simulator.debugging.inquiry import FROM_FINITE, FROM_INFINITY, Inquiry, Series
from drylane.simulator.host.arrays import Array
from drylane.simulator.host.bits import signed
from drylane.simulator.host.elements import element_dtypes
from drylane.simulator.host.masks import ALL, item_at
from drylane.simulator.source.regions import Region
from drylane.simulator.source.sites import OpSite, Step
from drylane.simulator.source.state import State
from drylane.simulator.source.values import Held, concatenated, data_of, move, unknown_bits
from drylane.support.diagnostics import listed

_ELEMENTWISE = ("arith.", "math.", "llvm.f", "llvm.intr.", "vector.fma")
_WITHIN_A_LANE = ("vector.", "llvm.shuffle", "llvm.insert", "llvm.extract", "llvm.select")
_SUMS = {"fadd": np.add, "fsub": np.subtract}
_TESTS: dict[int, Callable[[Array], Array]] = {
    FROM_FINITE: lambda x: ~np.isfinite(x),
    FROM_INFINITY: np.isnan,
}


class Debugger:
    def __init__(self, inquiry: Inquiry, state: State) -> None:
        self._inquiry, self._state = inquiry, state
        self._series: dict[tuple[object, Value], Series] = {}

    def step(self, site: OpSite, probe: Probe) -> Step:
        return partial(self._check if probe.checks else self._watch, site, probe)

    def _watch(self, site: OpSite, probe: Probe, *rows: Held) -> None:
        inquiry, batch = self._inquiry, self._state.batch
        if not 0 <= (group := inquiry.group - batch.first) < batch.count:
            return

        def watched(x: Array, count: int) -> Array:
            return np.broadcast_to(x[group % len(x)], (inquiry.geometry.width, count))[
                inquiry.lanes
            ]

        for value, data, undefined in _values(probe, rows):
            if (key := (probe.source, value)) not in self._series:
                self._series[key] = inquiry.new_series(site, value.name or "%", value.type.text)
            shape = len(inquiry.lanes), *value.type.shape
            pair = (watched(x, data.shape[2]).reshape(shape) for x in (data, undefined))
            inquiry.add_turn(self._series[key], watched(self._state.mask, 1), *pair)

    def _check(self, site: OpSite, probe: Probe, *rows: Held) -> None:
        inquiry, name = self._inquiry, probe.source.name
        if FROM_FINITE in inquiry.nans:
            return
        values = _values(probe, rows)
        _, result, undefined = next(values)
        if np.isfinite(result).all():
            return
        inputs = [data for _, data, _ in values]
        is_elementwise = name.startswith(_ELEMENTWISE) and "vector.r" not in name
        is_elementwise &= all(x.shape[2] == result.shape[2] for x in inputs)

        def reaches(flags: Array) -> Array:
            """The elements of the result that may rest on an input with this flag."""
            flags = flags.any(2, keepdims=True) & self._state.mask
            if name.startswith(_WITHIN_A_LANE):
                return flags
            waves = inquiry.geometry.waves_in(flags)
            if name == "gpu.all_reduce":
                return waves.any(1).reshape(-1, 1, 1)
            return inquiry.geometry.lanes_of(waves)

        self._judge(site, name, result, undefined, inputs, None if is_elementwise else reaches)

    def _judge(
        self,
        site: OpSite,
        name: str,
        result: Array,
        undefined: Array,
        inputs: list[Array],
        reaches: Callable[[Array], Array] | None = None,
    ) -> None:
        """Without `reaches`, the op works element by element."""
        inquiry = self._inquiry
        for how, is_bad in _TESTS.items():
            made = is_bad(result) & ~undefined & self._state.mask
            for each in inputs:
                made = made & ~(reaches(is_bad(each)) if reaches else is_bad(each))
            if how not in inquiry.nans and made.any():
                who = self._state.culprits(made)
                source = listed(_number(x, who.first) for x in ([] if reaches else inputs))
                source = source or ("finite inputs" if how == FROM_FINITE else "an infinity")
                what = f"{name} makes {_number(result, who.first)} from {source}"
                inquiry.add_nan(how, site, what, who)

    def checking(self, site: OpSite, step: Step) -> Step:
        """The step of any op. No probe sees the sum that an atomic leaves."""
        if site.update not in _SUMS or not self._inquiry.questions.first_nan:
            return step
        operand = site.operands.index(site.written[1])

        def checked(*values: Held) -> Held:
            found = step(*values)
            inputs = [data_of(found), data_of(values[operand])]
            total = _SUMS[site.update](*inputs)
            self._judge(site, f"an atomic {site.update}", total, ~ALL, inputs)
            return found

        return checked

    def __call__(self, access: Access) -> None:
        """As an observer of memory."""
        region, state = access.buffer, self._state
        if access.kind not in (WRITE, ATOMIC_WRITE) or not isinstance(region, Region):
            return
        for number, element in enumerate(self._inquiry.elements if region.data is not None else ()):
            start = element.start - region.data.ctypes.data  # type: ignore[union-attr]
            if not -element.size < start < region.size:
                continue
            hits = (access.offsets < start + element.size) & (access.offsets + access.size > start)
            shape = state.batch.count, state.geometry.width
            lanes = np.argwhere(np.broadcast_to((hits & access.mask).any(2), shape)).tolist()
            if lanes:
                group, lane = lanes[-1]
                writer = access.site, state.batch.first + group, lane
                self._inquiry.add_writes(number, len(lanes), *writer)


def _number(x: Array, index: tuple[int, ...]) -> str:
    """With no more digits than its type has."""
    return str(x.dtype.type(item_at(x, index)))


def _values(probe: Probe, rows: Sequence[Held]) -> Iterator[tuple[Value, Array, Array]]:
    """Each with its elements in the source's type, and with which of them are undefined."""
    for value, count in zip(probe.values, probe.rows, strict=True):
        held, rows = move(concatenated, *rows[:count]) if count > 1 else rows[0], rows[count:]
        data, element = data_of(held), value.type.element
        if element.is_float:
            data = data.view(element_dtypes(element.text, element.width)[0])
        elif element.is_index or (element.text[0] in "is" and element.width > 1):
            data = signed(data, 0 if element.is_index else element.width)
        yield value, data, unknown_bits(held) != 0

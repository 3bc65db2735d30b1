"""Choosing, and taking vectors and structs apart and together."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial, reduce

import numpy as np

from drylane.simulator.host.arrays import Array
from drylane.simulator.host.bits import as_bits
from drylane.simulator.source.encoding import replaced, subvector
from drylane.simulator.source.ops.floating import EXACT
from drylane.simulator.source.ops.integers import integer_function
from drylane.simulator.source.sites import OpSite, Step, models, models_matching
from drylane.simulator.source.values import (
    Held,
    Origin,
    Partial,
    choose,
    compute,
    concatenated,
    data_of,
    depending_on,
    dtype_of,
    move,
    uniform,
    unknown_at,
    unknown_bits,
    with_unknown,
)

_FLOAT_REDUCTIONS = {
    "fadd": "fadd", "fmul": "fmul", "fmax": "maxnum", "fmin": "minnum",
    "fmaximum": "maximum", "fminimum": "minimum",
}  # fmt: skip


@models("llvm.", "select")
def select(site: OpSite) -> Step:
    return selected


def selected(condition: Held, a: Held, b: Held) -> Held:
    """An unknown condition spoils only the bits in which the two choices may differ."""
    if type(condition) is not Partial:
        if condition.size == 1:
            return a if condition.item() else b
        return choose(condition, a, b)
    if type(a) is tuple:
        return tuple(selected(condition, *pair) for pair in zip(a, b, strict=True))
    result = choose(condition.data, a, b)
    either = as_bits(data_of(a)) ^ as_bits(data_of(b)) | unknown_bits(a) | unknown_bits(b)
    unknown = np.where(condition.unknown, either, unknown_bits(result))
    return with_unknown(data_of(result), unknown, (condition, a, b))


@models("llvm.", "freeze")
def freeze(site: OpSite) -> Step:
    """Frozen poison is a value like any other. What came from unwritten memory stays a fault."""

    def step(value: Held) -> Held:
        if type(value) is tuple:
            return tuple(map(step, value))
        causes = value.origins.values() if type(value) is Partial else ()
        return value if any(isinstance(cause, Origin) for cause in causes) else data_of(value)

    return step


@models("llvm.", "extractelement")
def extract(site: OpSite) -> Step:
    last = site.operands[0].type.count - 1

    def step(vector: Held, position: Held) -> Held:
        index = data_of(position)
        if index.size == 1:
            return depending_on(position, subvector(vector, min(index.item(), last)))
        index = np.minimum(index.astype(np.uint64), last).astype(np.intp)
        return depending_on(position, move(lambda x: np.take_along_axis(x, index, 2), vector))

    return _within_vector(site, step)


@models("llvm.", "insertelement")
def insert(site: OpSite) -> Step:
    count = site.type.count

    def step(vector: Held, element: Held, position: Held) -> Held:
        index = data_of(position)
        if index.size == 1 and index.item() < count:
            return depending_on(position, replaced(vector, int(index.item()), element))
        return depending_on(position, choose(index == np.arange(count), element, vector))

    return _within_vector(site, step)


def _within_vector(site: OpSite, step: Step) -> Step:
    count, known = site.operands[0].type.count, site.constant(-1)

    def checked(*values: Held) -> Held:
        result, beyond = step(*values), data_of(values[-1]) >= count
        why = f"has an index beyond the vector's {count} elements"
        return site.state.unknown_where(site, result, beyond, why)

    return step if known is not None and known < count else checked


@models("llvm.", "shufflevector")
def shuffle(site: OpSite) -> Step:
    count, mask = site.operands[0].type.count, np.array(site.op["mask"])
    wanted = mask[mask >= 0]
    index = np.where(mask < 0, wanted[0] if len(wanted) else 0, mask)
    if index.max() < count or index.min() >= count:  # only one operand matters
        site.operands, index = [site.operands[index[0] // count]], index % count
    is_slice = (np.diff(index) == 1).all()

    def pick(*parts: Array) -> Array:
        whole = parts[0] if len(parts) == 1 else concatenated(*parts)
        if is_slice:
            return whole[..., index[0] : index[-1] + 1]
        return whole.take(index, 2)

    if len(wanted) == len(mask) or not site.state.sanitize:
        return partial(move, pick)
    holes = Partial(uniform(0, bool), uniform(mask < 0, bool), {site: None})

    def step(*parts: Held) -> Held:
        result = move(pick, *parts)
        if type(result) is tuple:
            return result
        unknown = unknown_bits(result) | unknown_at(data_of(result), holes.unknown)
        return with_unknown(data_of(result), unknown, (result, holes))

    return step


@models("llvm.", "extractvalue")
def extract_member(site: OpSite) -> Step:
    position = site.op["position"]
    return lambda whole: reduce(tuple.__getitem__, position, whole)


@models("llvm.", "insertvalue")
def insert_member(site: OpSite) -> Step:
    def put(position: Sequence[int], whole: Held, member: Held) -> Held:
        index, *rest = position
        inner = put(rest, whole[index], member) if rest else member
        return (*whole[:index], inner, *whole[index + 1 :])

    return partial(put, site.op["position"])


@models("llvm.", "stepvector")
def step_vector(site: OpSite) -> Step:
    value = np.arange(site.type.count).astype(dtype_of(site.type)).reshape(1, 1, -1)
    return lambda: value


@models("llvm.", "get.active.lane.mask")
def active_lane_mask(site: OpSite) -> Step:
    offsets = np.arange(site.type.count, dtype=np.uint64)
    return partial(compute, lambda base, end: (base < end) & (offsets < end - base))


@models_matching(
    rf"llvm\.(vector|vp)\.reduce\.({'|'.join(_FLOAT_REDUCTIONS)}|add|mul|and|x?or|[su]m..)"
)
def reduction(site: OpSite, family: str, name: str) -> Step:
    """In order, from the start value if there is one."""
    floats = _FLOAT_REDUCTIONS.get(name)
    combine = partial(compute, EXACT[floats] if floats else integer_function(name, site.type.width))
    count = site.operands[1 if family == "vp" else -1].type.count

    def plain(*operands: Held) -> Held:
        return reduce(
            combine, [*operands[:-1], *(subvector(operands[-1], i) for i in range(count))]
        )

    def masked(total: Held, vector: Held, mask: Held, length: Held) -> Held:
        for i in range(count):
            counts = compute(lambda on, end, i=i: on & (end > i), subvector(mask, i), length)
            total = selected(counts, combine(total, subvector(vector, i)), total)
        return total

    return masked if family == "vp" else plain

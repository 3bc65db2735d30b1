"""From the Python arguments of a Triton kernel to the values in its kernarg segment."""

from __future__ import annotations

import operator
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from triton.runtime.jit import TensorWrapper

from drylane.support.diagnostics import DrylaneError
from drylane.triton.descriptors import encoded

_FLOATS = {"fp16": "<f2", "bf16": "<f4", "fp32": "<f4", "f32": "<f4", "fp64": "<f8"}


class Argument(NamedTuple):
    """`type` is as in Triton's signatures: `i32`, `*fp16`."""

    name: str
    type: str
    value: Any


def flattened(
    signature: Sequence[tuple[str, Any]], values: Sequence[Any], metadata: Any
) -> Iterator[Argument]:
    """Without constexprs, and with tuples and tensor descriptors in their parts."""
    layouts = iter(getattr(metadata, "tensordesc_meta", None) or ())

    def parts(name: str, kind: Any, value: Any) -> Iterator[Argument]:
        if isinstance(kind, tuple):
            fields = getattr(value, "_fields", None)
            for index, pair in enumerate(zip(kind, value, strict=True)):
                yield from parts(f"{name}.{fields[index]}" if fields else f"{name}[{index}]", *pair)
        elif kind.startswith("tensordesc"):
            pointer = "*" + kind.partition("<")[2].partition("[")[0]
            numbers = [*value.shape, *value.strides]
            if layout := next(layouts, None):
                yield Argument(name, pointer, HardwareDescriptor(value, layout, metadata.num_warps))
            else:
                yield Argument(name, pointer, value.base)
                numbers += [value.padding == "nan", value.round_f32_to_tf32, *numbers]
            yield from (Argument(name, "i64", number) for number in numbers)
        elif kind != "constexpr":
            yield Argument(name, kind, value)

    if len(values) != len(signature):
        raise DrylaneError(
            f"kernel {metadata.name} takes {len(signature)} arguments, but got {len(values)}",
            notes=["a compiled kernel takes its constexprs too"],
        )
    for (name, kind), value in zip(signature, values, strict=True):
        yield from parts(name, kind, value)


class HardwareDescriptor(NamedTuple):
    """One that the chip reads itself. `layout` is what the compiler says of its block."""

    descriptor: Any
    layout: dict[str, Any]
    waves: int

    def at(self, address: int) -> bytes:
        shape, strides = self.descriptor.shape, self.descriptor.strides
        return encoded(address, shape, strides, self.layout, self.waves)


def scalar_bytes(kind: str, value: Any) -> bytes:
    """As Triton's launcher converts: bf16 is cut short, and an integer keeps its low bytes."""
    if kind not in _FLOATS:
        return (operator.index(value) % (1 << 64)).to_bytes(8, "little")
    with np.errstate(over="ignore"):
        return np.array(float(value), _FLOATS[kind]).tobytes()[2 * (kind == "bf16") :]


def unwrapped(value: Any) -> Any:
    return value.base if isinstance(value, TensorWrapper) else value


def tensors_in(value: Any) -> Iterator[Any]:
    if isinstance(value, torch.Tensor):
        yield value
    elif isinstance(value, tuple):
        for item in value:
            yield from tensors_in(item)
    elif (base := getattr(value, "base", None)) is not None:  # a wrapper or a descriptor
        yield from tensors_in(base)

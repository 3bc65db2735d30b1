"""What an instruction means, as a function of its sources.

The annotations say how sources are read and the result is written:

- `U32`, `F16` and the like are themselves. `Int`, `Float` and `Number` stand for the types in the
  mnemonic: a source has the last, and the result or an `Addend` the one before, if there are two.
  f16 and the smaller floats come as F32.
- A `list` is the elements that are packed in an operand.
- A `Bool` is SCC or a lane's bit of a mask, and a `Lane` is the lane's number.
- A source that the instruction lacks is the destination's old value.
- The result may have any type, and is rounded or saturated to its own. A scalar instruction that
  sets SCC and gives no `Bool` tells whether the result is not 0.
- Keyword parameters are known at compile time. They come from the decorator or `binding.SETTINGS`.

`v_pk_` instructions apply the function to each half.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, NamedTuple, TypeAlias

from drylane.simulator.machine.jit.values import U32, Int

Addend: TypeAlias = Int
Lane: TypeAlias = U32
MASK, LANE = "mask", "lane"
_TYPE = re.compile(r"_((?:[biuf]|bf|fp)\d+)(?=_|$)")
FUNCTIONS: dict[str, Callable[..., Any]] = {}
"""By the name that stands for each in a handler's settings."""


class Meaning(NamedTuple):
    name: str
    function: str
    constants: Mapping[str, Any]
    types: str = ""
    """In place of those in the mnemonic: the result's, and then the sources' in turn."""
    saturates: bool = False
    """With `clamp`, its integers are computed in 64 bits, so that the result saturates."""
    widens: bool = True
    """Whether f16 comes as F32, which makes a NaN quiet."""
    rounds: bool = True
    """Whether it heeds the rounding mode."""
    flushes: str | None = None
    """The chips on which it flushes subnormals in any mode."""
    keeps: int = 0
    """The subnormals that it keeps in any mode, as in MODE."""
    mixes: str = ""
    """The 16-bit format of the sources that `op_sel_hi` picks."""
    indexes: tuple[tuple[str, int, int], ...] = ()
    """Operands that move by a field of M0, with its place and width."""
    note: str = ""


class Parameter(NamedTuple):
    format: str
    is_list: bool = False


class Signature(NamedTuple):
    sources: tuple[Parameter, ...]
    result: str
    """Empty if there is only a flag."""
    gives_list: bool
    has_flag: bool
    settings: tuple[str, ...]


@cache
def signature_of(name: str, function: str, types: str) -> Signature:
    python = FUNCTIONS[function]
    code, annotations = python.__code__, python.__annotations__
    named = types.split() or _TYPE.findall(name)[-2:] or ["b32"]
    of_sources = named[1:] or named

    def parameter(text: str, generic: str) -> Parameter:
        element = text.removeprefix("list[").removesuffix("]")
        known = dict.fromkeys(("Int", "Float", "Number"), generic)
        known |= {"Addend": named[0], "Bool": MASK, "Lane": LANE}
        return Parameter(known.get(element, element.lower()), element != text)

    positional = code.co_varnames[: code.co_argcount]
    sources = tuple(
        parameter(annotations[each], of_sources[min(n, len(of_sources) - 1)])
        for n, each in enumerate(positional)
    )
    results = annotations["return"].removeprefix("tuple[").split(",")
    result, gives_list = parameter(results[0], named[0])
    settings = code.co_varnames[code.co_argcount :][: code.co_kwonlyargcount]
    has_flag = result == MASK or len(results) > 1
    return Signature(sources, "" if result == MASK else result, gives_list, has_flag, settings)


def expanded(names: str) -> list[str]:
    """With braces as in a shell: `v_{add,sub}_f32`."""
    found = []
    for pattern in names.split():
        heads = [""]
        for piece in pattern.replace("}", "{").split("{"):
            heads = [head + choice for head in heads for choice in piece.split(",")]
        found += heads
    return found

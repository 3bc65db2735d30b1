"""Declaring and building ops. One `declare` drives an op's parser, printer and verifier.

    declare(
        "memref.load",
        "memref: memref, indices*: index -> result",
        "$memref[$indices] attr-dict : type($memref)",
        props={"nontemporal": Bool(False)},
        derive={"result": lambda known: known["memref"].element},
        effect="read",
    )

The signature lists operands and results as `name: constraint` (see `constraints`; `any` if left
out). `name?` is optional and `name*` variadic. The syntax is described in `syntax`.
A declaration is only stored; its strings are read when the op is first met.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from drylane.ir.core import EMPTY, Operation, Value
from drylane.ir.declaration import UNDECLARED as UNDECLARED
from drylane.ir.declaration import OpSpec
from drylane.ir.registry import DECLARATIONS, find_spec, unknown_op
from drylane.ir.syntax import SEGMENTS as SEGMENTS
from drylane.ir.types import Type
from drylane.support.diagnostics import UNKNOWN_LOCATION, DrylaneError, Location, nearest

if TYPE_CHECKING:
    from drylane.ir.core import Block, Region


def declare(name: str, signature: str = "", syntax: str | None = None, **details: Any) -> None:
    """Declare an op; `OpSpec` lists the details. Without a syntax it has only the generic form."""
    DECLARATIONS[name] = partial(OpSpec, name, signature, syntax, **details)


def build(
    name: str,
    /,
    *operands: Value | Sequence[Value] | None,
    to: Type | Sequence[Type] | None = None,
    loc: Location = UNKNOWN_LOCATION,
    regions: Sequence[Region] = (),
    successors: Sequence[Block] = (),
    **props: Any,
) -> Operation:
    """Make an op from its operands in declared order, and its properties by name.

    A variadic operand takes a sequence, and an optional one None; at the end they may be left out.
    `to` gives the result types where they cannot be inferred.
    """
    spec = find_spec(name)
    flat: list[Value] = []
    sizes = [0] * len(spec.operands)
    if spec is UNDECLARED or len(operands) > len(sizes) or not props.keys() <= spec.props.keys():
        raise _misuse(name, spec, props, loc)
    for i, given in enumerate(operands):
        if isinstance(given, Value):
            flat.append(given)
            sizes[i] = 1
        elif given:
            flat += given
            sizes[i] = len(given)
    if props:
        props = spec.without_defaults(props)
    if spec.is_segmented:
        props[SEGMENTS] = tuple(sizes)
    if to is None:
        to = _inferred_results(spec, flat, sizes, props) if spec.results else ()
    results = (to,) if isinstance(to, Type) else to
    return Operation(name, flat, results, props or EMPTY, loc, EMPTY, regions, successors)


def _inferred_results(
    spec: OpSpec, operands: list[Value], sizes: list[int], props: Mapping[str, Any]
) -> list[Type]:
    given = iter(operands)
    types: dict[str, Sequence[Type]] = {
        slot.name: [next(given).type for _ in range(size)]
        for slot, size in zip(spec.operands, sizes, strict=True)
    }
    try:
        spec.infer(types, EMPTY, props)
        return [type for slot in spec.results for type in types[slot.name]]
    except (KeyError, AttributeError, TypeError) as error:  # of a `derive`, given the wrong kinds
        message = f"'{spec.name}' op needs `to=`: its result types do not follow from what is given"
        raise DrylaneError(message) from error


def _misuse(name: str, spec: OpSpec, props: Mapping[str, Any], loc: Location) -> DrylaneError:
    """What is wrong with a call of `build`."""
    location = None if loc is UNKNOWN_LOCATION else loc
    if spec is UNDECLARED:
        return unknown_op(name, location)
    if unknown := [key for key in props if key not in spec.props]:
        message = f"'{name}' op has no property '{unknown[0]}'"
        return DrylaneError(message, location, nearest(unknown[0], spec.props))
    operands = ", ".join([slot.name for slot in spec.operands])
    note = "a variadic operand takes its values as one list"
    return DrylaneError(f"'{name}' op takes only the operands ({operands})", location, [note])

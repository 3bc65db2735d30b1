"""Checks a call against the types that its intrinsic takes, and finds its name for them.

A signature reads `results(operands)`, with each type as LLVM spells it in a name (`v4f32`, `p8`).

    any int float pointer vector pointers   an open type; the name ends with each, in order
    $0  $0.element  $0.mask                 the first open type, its element, its shape of i1
    #i32  #i32:0:4                          an immediate, and one from 0 up to, and without, 4
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import lru_cache

from drylane.dialects.generated.signature_table import TABLE
from drylane.dialects.intrinsics import integer_of
from drylane.dialects.llvm_types import VOID, ArrayType, PointerType, StructType
from drylane.ir.core import Operation, Value
from drylane.ir.literals.parser import parse_type
from drylane.ir.types import I1, Type, spell
from drylane.support.diagnostics import DrylaneError, nearest

_OPEN: dict[str, Callable[[Type], bool]] = {
    "any": lambda type: type is not VOID,
    "int": lambda type: type.element.is_integer,
    "float": lambda type: type.element.is_float,
    "pointer": lambda type: isinstance(type, PointerType),
    "vector": lambda type: type.is_vector,
    "pointers": lambda type: type.is_vector and isinstance(type.element, PointerType),
}
_FIXED = r"(v\d+)?(i|f|bf|p)\d+"
_CONSTANTS = ("llvm.mlir.constant", "llvm.mlir.zero")


class Form:
    """An intrinsic for certain types. `immediates` has each one's position and its bounds."""

    __slots__ = ("immediates", "name", "result")

    def __init__(self, name: str, result: Type, immediates: list[tuple[int, range | None]]) -> None:
        self.name = name
        self.result = result
        self.immediates = immediates


def signature_text(name: str) -> str:
    """Nothing if there is no such intrinsic. A kernel needs few, so the table stays one string."""
    key = f"\n{name.removeprefix('llvm.')} "
    start = TABLE.find(key) if len(key.split()) == 1 and key.count(" ") == 1 else -1
    return TABLE[start + len(key) : TABLE.index("\n", start + 1)] if start >= 0 else ""


def base_name(name: str) -> str:
    """`name` without type suffixes. Raises an error if LLVM 22 has no such intrinsic."""
    short = name.removeprefix("llvm.")
    while not signature_text(short):
        short, _, suffix = short.rpartition(".")
        if not re.fullmatch(rf"{_FIXED}|sl_\w+", suffix):
            notes = nearest(name, [f"llvm.{row.split()[0]}" for row in TABLE.strip().splitlines()])
            raise DrylaneError(f"calls '{name}', which is no intrinsic for AMD GPUs", notes=notes)
    return f"llvm.{short}"


def signature_of(name: str) -> tuple[str, str]:
    """The intrinsic's name without suffixes, and its signature."""
    name = base_name(name)
    return name, signature_text(name)


def fixed_result(name: str) -> Type | None:
    """The intrinsic's one result, if that is the same in all its forms."""
    result = signature_text(name).partition("(")[0]
    return parse_type(_describe([result])) if re.fullmatch(_FIXED, result) else None


def checked_form(
    op: Operation,
    name: str,
    arguments: Sequence[Value],
    lookup: Callable[[str], tuple[str, str]] = signature_of,
    immediates: bool = True,
) -> Form:
    """The form in which `op` calls `name`, or an error at `op` where LLVM would refuse the call.

    The `immediates` need no second look in what was lowered for a chip.
    """
    if op.results:
        result = op.results[0].type
    else:  # the buffer atomics of rocdl drop what theirs returns
        result = arguments[0].type if "buffer.atomic" in op.name else VOID
    try:
        form = _form(lookup, name, result, *[value.type for value in arguments])
    except DrylaneError as error:
        raise op.error(error.diagnostics[0].message, error.diagnostics[0].notes) from None
    for position, bounds in form.immediates if immediates else ():
        source = arguments[position].op
        if source is None or source.name not in _CONSTANTS:
            raise op.error(
                f"needs a constant for argument {position} of {form.name}",
                ["that argument is encoded in the instruction"],
            )
        if bounds and (value := integer_of(arguments[position])) not in bounds:
            allowed = f"{bounds.start} to {bounds.stop - 1}"
            raise op.error(f"needs {allowed} for argument {position} of {form.name}, not {value}")
    return form


@lru_cache(4096)
def _form(lookup: Callable[[str], tuple[str, str]], name: str, result: Type, *given: Type) -> Form:
    name, signature = lookup(name)
    results, operands = (side.split() for side in signature[:-1].split("("))
    returned: Sequence[Type] = () if result is VOID else (result,)
    if len(results) > 1 and isinstance(result, StructType):
        returned = result.fields
    kinds = [kind.lstrip("#").partition(":")[0] for kind in results + operands]
    pairs = list(zip(kinds, (*returned, *given), strict=False))
    chosen = [type for kind, type in pairs if kind in _OPEN]
    counts_fit = (len(results), len(operands)) == (len(returned), len(given))
    if not (counts_fit and all(_fits(kind, type, chosen) for kind, type in pairs)):
        raise DrylaneError(
            f"does not have the types of {name}",
            notes=[
                f"that takes ({_describe(operands)}) -> ({_describe(results)})",
                f"this has   ({spell(given)}) -> ({spell(returned)})",
            ],
        )
    immediates = [
        (position, range(*map(int, kind.split(":")[1:])) if ":" in kind else None)
        for position, kind in enumerate(operands)
        if kind[0] == "#"
    ]
    return Form(".".join([name, *map(type_suffix, chosen)]), result, immediates)


def _fits(kind: str, type: Type, chosen: list[Type]) -> bool:
    if kind[0] != "$":
        return _OPEN[kind](type) if kind in _OPEN else kind == type_suffix(type)
    number, _, part = kind[1:].partition(".")
    whole = chosen[int(number)]
    return type is {"": whole, "element": whole.element, "mask": whole.with_element(I1)}[part]


def type_suffix(type: Type) -> str:
    if type.is_vector:
        return f"v{type.count}{type_suffix(type.element)}"
    if isinstance(type, PointerType):
        return f"p{type.space}"
    if isinstance(type, ArrayType):
        return f"a{type.length}{type_suffix(type.item)}"
    if isinstance(type, StructType):
        return f"sl_{''.join(map(type_suffix, type.fields))}s"
    return type.text


def _describe(kinds: list[str]) -> str:
    """The types as MLIR spells them."""
    text = ", ".join([kind.partition(":")[0] for kind in kinds]).replace("#", "constant ")
    text = re.sub(r"\bv(\d+)(\w+)", r"vector<\1x\2>", text)
    text = re.sub(r"\bp(\d+)", r"!llvm.ptr<\1>", text)
    return re.sub(r"\$\d+(\.\w+)?", lambda found: f"matching {(found[1] or '.type')[1:]}", text)

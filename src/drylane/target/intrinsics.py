"""What a chip needs to have an `llvm.amdgcn.*` intrinsic."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING

from drylane.target.generated.intrinsic_table import FIXED, SAME_AS

if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

PREFIX = "llvm.amdgcn."


def requirement(
    name: str,
    result: str = "void",
    operands: Sequence[str] = (),
    constants: Mapping[int, int] | None = None,
    used: bool = True,
) -> str | None:
    """The requirement of one call, or None if LLVM 22 compiles it for no chip.

    `name` has no type suffixes. `result` and `operands` are types as LLVM prints them, and
    `constants` has the values of the constant operands by index.
    """
    short = _row_name(name)
    if short in FIXED:
        return FIXED[short]
    if short not in _varied():
        # Of the 700 image intrinsics, the tables have only those that clang can reach.
        return "image-insts" if short.startswith("image.") else None

    from drylane.target.variants import variant_of

    selectors, groups = _varied()[short]
    variant = variant_of(selectors, result, operands, constants or {}, used)
    return next((needed for needed, members in groups.items() if variant in members), None)


def variants(name: str) -> dict[str, tuple[str, ...]]:
    """Each requirement with the forms that have it: "" for an intrinsic that has one form."""
    short = _row_name(name)
    if short in FIXED:
        return {FIXED[short]: ("",)}
    return _varied()[short][1] if short in _varied() else {}


def names() -> list[str]:
    return sorted(PREFIX + name for name in (*FIXED, *_varied(), *SAME_AS))


@cache
def _varied() -> dict[str, tuple[str, dict[str, tuple[str, ...]]]]:
    """Most kernels call none of these, so their table is loaded when it is first needed."""
    from drylane.target.generated.variant_table import VARIED

    return VARIED


def _row_name(name: str) -> str:
    short = name[len(PREFIX) :] if name.startswith(PREFIX) else ""
    return SAME_AS.get(short, short)

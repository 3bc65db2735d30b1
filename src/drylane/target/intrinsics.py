"""What a chip needs to have an `llvm.amdgcn.*` intrinsic."""

from __future__ import annotations

from drylane.target.intrinsic_table import FIXED, SAME_AS, VARIED
from drylane.target.variants import variant_of

TYPE_CHECKING = False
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
    if short not in VARIED:
        # Of the 700 image intrinsics, the table has only those that clang can reach.
        return FIXED.get(short, "image-insts" if short.startswith("image.") else None)
    selectors, groups = VARIED[short]
    variant = variant_of(selectors, result, operands, constants or {}, used)
    return next((needed for needed, members in groups.items() if variant in members), None)


def variants(name: str) -> dict[str, tuple[str, ...]]:
    """Each requirement with the forms that have it: "" for an intrinsic that has one form."""
    short = _row_name(name)
    if short in VARIED:
        return VARIED[short][1]
    return {FIXED[short]: ("",)} if short in FIXED else {}


def names() -> list[str]:
    return sorted(PREFIX + name for name in (*FIXED, *VARIED, *SAME_AS))


def _row_name(name: str) -> str:
    short = name[len(PREFIX) :] if name.startswith(PREFIX) else ""
    return SAME_AS.get(short, short)

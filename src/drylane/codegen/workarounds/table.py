"""The workarounds. Each has a test that fails once LLVM is right without it."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import NamedTuple

from drylane.codegen.workarounds import arithmetic, buffers, calls
from drylane.codegen.workarounds.module import Module


class Workaround(NamedTuple):
    """`after` sees the optimised IR, where the patterns that the optimiser forms are too."""

    name: str
    report: str
    """Empty where we know of none."""
    after: Callable[[Module], None]
    before: Callable[[Module], None] | None = None


WORKAROUNDS = (
    Workaround("dot4", "llvm#198412, llvm#216015", arithmetic.form_no_dot4),
    Workaround("select-one", "llvm#213029", arithmetic.hide_compared_constants),
    Workaround("most-negative-dividend", "", arithmetic.negate_for_minus_one),
    Workaround(
        "narrow-division", "llvm#194829, llvm#201186, llvm#202753", arithmetic.widen_dividends
    ),
    Workaround("narrowed-product", "Sarek#313", arithmetic.round_before_narrowing),
    Workaround("byte-truncation", "", arithmetic.truncate_by_element),
    Workaround(
        "merged-buffer-access",
        "llvm#115479",
        buffers.keep_neighbours_apart,
        buffers.vectorize_no_scalars,
    ),
    Workaround("zero-scales", "", calls.hide_zero_scales, calls.mark_unscaled),
    Workaround("uniform-scales", "", calls.keep_scales_in_vgprs, calls.spell_out_no_scale),
    Workaround("trap", "llvm#208912", calls.follow_traps, calls.keep_traps_apart),
)


def before_optimising(module: Module, without: Collection[str]) -> None:
    for row in WORKAROUNDS:
        if row.before and row.name not in without and "all" not in without:
            row.before(module)


def after_optimising(module: Module, without: Collection[str]) -> None:
    for row in WORKAROUNDS:
        if row.name not in without and "all" not in without:
            row.after(module)

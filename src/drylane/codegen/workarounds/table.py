"""The workarounds. Each has a test that fails once LLVM is right without it."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import NamedTuple

from drylane.codegen.workarounds import (
    atomics,
    buffers,
    calls,
    control,
    division,
    floats,
    funnels,
    integers,
    odd_floats,
    shuffles,
)
from drylane.codegen.workarounds.module import Module


class Workaround(NamedTuple):
    """`after` sees the optimised IR, where the patterns that the optimiser forms are too."""

    name: str
    report: str
    """Empty where we know of none. FuzzX is the list of SemiAnalysisAI/FuzzX on GitHub."""
    after: Callable[[Module], None] | None
    before: Callable[[Module], None] | None = None


WORKAROUNDS = (
    Workaround("dot4", "llvm#198412, llvm#216015", shuffles.form_no_dot4),
    Workaround("sign-bytes", "llvm#198491, llvm#198708", shuffles.hide_sign_bytes),
    Workaround("zero-bytes", "", shuffles.mask_zero_bytes),
    Workaround("bitop3", "llvm#198373, llvm#198556", integers.form_no_bitop3),
    Workaround("carry", "llvm#204362", integers.keep_carries_apart),
    Workaround("wide-carry", "llvm#204362", integers.keep_high_words_apart),
    Workaround("mul24", "llvm#198729", integers.form_no_wide_mul24),
    Workaround("leading-zeros", "", integers.count_zeros_in_32_bits),
    Workaround("tested-bit", "", integers.hide_bits_tested_twice),
    Workaround("masked-signs", "", integers.mask_signs_by_element),
    Workaround("wide-constant", "", integers.hide_wide_constants),
    Workaround("cast-choice", "", integers.hide_choices_that_are_cast),
    Workaround("zero-bound", "", integers.hide_zero_bounds),
    Workaround("shared-index", "", None, integers.freeze_indices),
    Workaround("uneven-funnel", "", None, funnels.funnel_by_element),
    Workaround("wide-bswap", "", shuffles.swap_bytes_by_words),
    Workaround("or-with-ones", "llvm#189655", integers.join_by_words),
    Workaround("most-negative-dividend", "FuzzX m103", division.negate_for_minus_one),
    Workaround(
        "narrow-division", "llvm#194829, llvm#201186, llvm#202753", division.widen_dividends
    ),
    Workaround("short-remainder", "", division.widen_remainders),
    Workaround("wide-funnel", "", funnels.shift_wide_funnels),
    Workaround("byte-truncation", "", shuffles.truncate_by_element),
    Workaround("stored-mask", "", shuffles.truncate_stored_masks),
    Workaround("selected-zero", "", floats.hide_selected_zeros),
    Workaround("select-one", "llvm#213029", floats.hide_compared_constants),
    Workaround("fract", "", floats.form_no_fract),
    Workaround("added-zero", "FuzzX m106", floats.hide_added_zeros),
    Workaround("packed-minus-zero", "", floats.hide_packed_minus_zeros),
    Workaround("folded-lane", "", floats.hide_constant_lanes),
    Workaround("converted-sign", "FuzzX m158", floats.hide_converted_signs),
    Workaround("negated-median", "llvm#203827", floats.hide_medians),
    Workaround("folded-zero", "llvm#201896, FuzzX m094", None, floats.hide_operands_from_folds),
    Workaround("two-ldexps", "", None, floats.keep_scalings_apart),
    Workaround("narrowed-product", "Sarek#313", floats.round_before_narrowing),
    Workaround("odd-halves", "", odd_floats.convert_odd_halves),
    Workaround("lone-sign", "", odd_floats.copy_lone_signs),
    Workaround("bf16-extreme", "", odd_floats.compare_bf16_in_f32),
    Workaround("bf16-as-f16", "", None, floats.extend_bf16_by_shifting),
    Workaround("integer-to-bf16", "", floats.round_integers_to_odd),
    Workaround("bf16-fma", "", floats.fuse_bf16_in_f64),
    Workaround("merged-half", "", control.keep_merged_halves_in_vgprs),
    Workaround("irreducible-loop", "llvm#191979", control.split_edges_of_irreducible_loops),
    Workaround("loop-result", "llvm#203256", control.keep_loop_results_in_vgprs),
    Workaround("spilled-mask", "llvm#186348", control.keep_spilled_masks),
    Workaround("masked-thread-id", "FuzzX m099", control.hide_masked_thread_ids),
    Workaround("saturating-atomic", "", None, atomics.subtract_in_a_loop),
    Workaround("idle-atomic", "", atomics.hide_narrow_zeros),
    Workaround("weak-exchange", "FuzzX m096", buffers.exchange_strongly),
    Workaround("padded-array", "FuzzX m085", buffers.split_padded_arrays),
    Workaround(
        "merged-buffer-access",
        "llvm#115479",
        buffers.keep_neighbours_apart,
        buffers.vectorize_no_scalars,
    ),
    Workaround("zero-scales", "", calls.hide_zero_scales, calls.mark_unscaled),
    Workaround("uniform-scales", "", calls.keep_scales_in_vgprs, calls.spell_out_no_scale),
    Workaround("dual-issue", "llvm#183546", calls.issue_singly),
    Workaround("tensor-copy", "", None, calls.clobber_memory_at_copies),
    Workaround("tagged-fence", "", None, calls.keep_fences_apart),
    Workaround("trap", "llvm#208912", calls.follow_traps, calls.keep_traps_apart),
    # Last, since the others add free instructions.
    Workaround("hoisted-else", "llvm#183792", control.pin_incoming_values),
)


def before_optimising(module: Module, without: Collection[str]) -> None:
    for row in WORKAROUNDS:
        if row.before and row.name not in without and "all" not in without:
            row.before(module)


def after_optimising(module: Module, without: Collection[str]) -> None:
    for row in WORKAROUNDS:
        if row.after and row.name not in without and "all" not in without:
            row.after(module)

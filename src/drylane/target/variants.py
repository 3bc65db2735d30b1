"""What tells apart the forms of an intrinsic that different chips have."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

# The first value of dpp_ctrl in each class, the last, and the class
DPP_CONTROLS = (
    (0x000, 0x0FF, "quad_perm"),
    (0x101, 0x10F, "row_shl"),
    (0x111, 0x11F, "row_shr"),
    (0x121, 0x12F, "row_ror"),
    (0x130, 0x130, "wave_shl"),
    (0x134, 0x134, "wave_rol"),
    (0x138, 0x138, "wave_shr"),
    (0x13C, 0x13C, "wave_ror"),
    (0x140, 0x141, "row_mirror"),
    (0x142, 0x143, "row_bcast"),
    (0x150, 0x15F, "row_share"),
    (0x160, 0x16F, "row_xmask"),
)


def variant_of(
    selectors: str, result: str, operands: Sequence[str], constants: Mapping[int, int], used: bool
) -> str:
    """Join with "; " what each of the space-separated selectors picks from a call.

    `result` picks the result's type, `type:N` that of operand N, `value:N` its value, `dpp:N` the
    class of that value as a DPP control, and `use` whether the result is used.
    """
    parts = []
    for selector in selectors.split():
        kind, _, number = selector.partition(":")
        index = int(number or 0)
        if kind == "result":
            parts.append(result)
        elif kind == "use":
            parts.append("used" if used else "unused")
        elif kind == "type":
            parts.append(operands[index] if index < len(operands) else "?")
        elif index not in constants:
            parts.append("?")
        elif kind == "dpp":
            value = constants[index]
            parts.append(next((n for low, high, n in DPP_CONTROLS if low <= value <= high), "?"))
        else:
            parts.append(str(int(constants[index])))
    return "; ".join(parts)

"""The chip and the wave size that a file states."""

from __future__ import annotations

import re

from drylane.isa.lexer import Refusal
from drylane.support.diagnostics import DrylaneError
from drylane.target import Target
from drylane.target.target_id import SETTINGS

_TARGET = re.compile(r"""^[ \t]*+(?:\.amdgcn_target|amdhsa\.target:)\s*+["']?([\w.:+-]++)""", re.M)
_WAVE = re.compile(r"\.(?:amdhsa_wavefront_size32[ \t]++([01])|wavefront_size:[ \t]*+(32|64))\b")


def stated_target(code: str) -> tuple[str, int] | None:
    """The first target that the text names, and its offset."""
    match = _TARGET.search(code) if "target" in code else None
    return (match[1], match.start(1)) if match else None


def stated_wave(code: str) -> int | None:
    match = _WAVE.search(code) if "wavefront_size" in code else None
    return None if match is None else int(match[2] or (32 if match[1] == "1" else 64))


def parse_target(text: str, at: int = 0) -> Target:
    """`text` is a triple and a target ID, as in `amdgcn-amd-amdhsa--gfx90a:xnack-`."""
    parts = text.split("-", 4)
    if len(parts) < 5 or not parts[0].startswith(("amdgcn", "amdgpu")):
        raise Refusal("a target is written as amdgcn-amd-amdhsa--CHIP", at)
    try:
        return Target.parse_real(parts[4])
    except DrylaneError as error:
        raise Refusal(error.diagnostics[0].message, at, error.diagnostics[0].notes) from None


def narrowed(target: Target, stated: Target) -> Target:
    """`target`, with the settings that it leaves open and the file does not."""
    if stated.chip is not target.chip:
        return target
    values = ((getattr(target, name), getattr(stated, name)) for name in SETTINGS)
    return Target(
        target.chip, target.wave, *(own if own is not None else new for own, new in values)
    )


def check_stated_target(text: str, target: Target, at: int) -> None:
    stated = parse_target(text, at)
    differs = (getattr(stated, name) not in (None, getattr(target, name)) for name in SETTINGS)
    if stated.chip is not target.chip or any(differs):
        raise Refusal(f"this file is only for {stated.id}", at)

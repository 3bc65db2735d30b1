"""Cache policies: the words that each generation has for them."""

from __future__ import annotations

from collections.abc import Callable

from drylane.isa.buffer_table import ATOMIC, LOAD, STORE

POLICY_FIELDS = ("glc", "slc", "dlc", "scc", "th", "scope", "nv")
"""In the order in which they are printed."""

_OLD_WORDS = "!gfx940-insts,!gfx12-insts"
POLICY_FLAGS = {
    "glc": ("glc", _OLD_WORDS),
    "slc": ("slc", _OLD_WORDS),
    "dlc": ("dlc", "gfx10-insts,!gfx12-insts"),
    "scc": ("scc", "gfx90a-insts,!gfx940-insts"),
    "sc0": ("glc", "gfx940-insts"),
    "nt": ("slc", "gfx940-insts"),
    "sc1": ("scc", "gfx940-insts"),
    "nv": ("nv", "gfx1250-insts"),
}
"""Each word's field, and who has the word. `no` in front of it spells out the default."""

MISSING_BITS = (
    ("dlc", "gfx10-insts,!gfx11-insts", "atomic", True),
    ("scc", "gfx90a-insts,!gfx940-insts", r"atomic.*_f\d", True),
    ("scc", "unpacked-d16-vmem", "d16", False),
)
"""Policy bits that some instructions lack: the field, the chips, a pattern for the mnemonic, and
whether a word that sets the bit is invalid. LLVM's assembler takes the word and drops it."""

HINTS_REQUIRE = "gfx12-insts"
SCOPES = ("SCOPE_CU", "SCOPE_SE", "SCOPE_DEV", "SCOPE_SYS")
DEVICE_SCOPE, SYSTEM_SCOPE = 2, 3
BYPASS = 3
"""The hint that means BYPASS at system scope, and LU or WB below it."""

_HINTS = {
    LOAD: ("RT", "NT", "HT", "LU", "NT_RT", "RT_NT", "NT_HT", None),
    STORE: ("RT", "NT", "HT", "WB", "NT_RT", "RT_NT", "NT_HT", "NT_WB"),
    ATOMIC: ("RT", "RETURN", "NT", "NT_RETURN", "CASCADE_RT", None, "CASCADE_NT", None),
}
_CASCADE = 4

HINT_NAMES = {
    **{
        f"TH_{kind.upper()}_{name}": (kind, value)
        for kind, names in _HINTS.items()
        for value, name in enumerate(names)
        if name
    },
    "TH_LOAD_BYPASS": (LOAD, BYPASS),
    "TH_STORE_BYPASS": (STORE, BYPASS),
    "TH_ATOMIC_RT_RETURN": (ATOMIC, 1),
    "TH_DEFAULT": (LOAD, 0),
}
"""Each temporal hint's kind of instruction, and its value. Those of value 0 suit every kind."""


def flags_of(has: Callable[[str], bool]) -> dict[str, str]:
    """The word for each one-bit policy field that a chip has."""
    return {field: word for word, (field, requires) in POLICY_FLAGS.items() if has(requires)}


def policy_text(values: dict[str, int], kind: str, flags: dict[str, str]) -> str:
    """The modifiers for these values of the policy fields, each after a space."""
    words = [flags[field] for field in POLICY_FIELDS if values.get(field) and field in flags]
    if scope := values.get("scope", 0):
        words.insert(0, f"scope:{SCOPES[scope]}")
    if hint := values.get("th", 0):
        words.insert(0, f"th:{_hint_text(hint, scope, kind)}")
    if values.get("nv") and "nv" not in flags:  # LLVM shows the bit on gfx12.0 too
        words.append("nv")
    return "".join(f" {word}" for word in words)


def _hint_text(hint: int, scope: int, kind: str) -> str:
    name = _HINTS[kind][hint]
    if kind == ATOMIC and hint >= _CASCADE:
        name = _HINTS[kind][hint & ~1] if scope >= DEVICE_SCOPE else hex(hint)
    elif kind != ATOMIC and hint == BYPASS and scope == SYSTEM_SCOPE:
        name = "BYPASS"
    return f"TH_{kind.upper()}_{name}" if name else hex(hint)

"""Unusual symbol names in assembly.

LLVM writes a kernel's name raw in directives and comments, where a space breaks the syntax and a
line break starts new code. So such names are swapped for plain ones, and put back quoted.
"""

from __future__ import annotations

import re

from drylane.codegen.worker.llvm import Llvm, LlvmError

_PLAIN = re.compile(rb"(?:[A-Za-z_.][\w.$]*)?")
_STAND_IN = re.compile(rb"(?<![\w.$])([\w.$]*?)__drylane_name_(\d+)_([\w.$]*)")


def swap_unusual_names(llvm: Llvm, module: int, exact: bool) -> list[bytes]:
    """Their spellings, for `restore_names`. If `exact`, one that needs escapes is an error."""
    spellings: list[bytes] = []
    for name, value in llvm.definitions(module, "Function", "Global"):
        if not _PLAIN.fullmatch(name):
            spelling = b"".join(map(_spell, name.decode(errors="surrogateescape")))
            if exact and spelling != name:
                shown = name.decode(errors="backslashreplace")
                raise LlvmError(f"the name '{shown}' cannot pass through an assembler")
            llvm.SetValueName(value, b"__drylane_name_%d_" % len(spellings))
            spellings.append(spelling)
    return spellings


def restore_names(text: bytes, spellings: list[bytes]) -> bytes:
    """Derived names, such as NAME.kd, are quoted whole."""
    if not spellings:
        return text
    return _STAND_IN.sub(lambda m: b'"%s%s%s"' % (m[1], spellings[int(m[2])], m[3]), text)


def _spell(character: str) -> bytes:
    """LLVM's assembler has no escapes that work in every directive, so these are a URL's."""
    data = character.encode(errors="surrogateescape")
    if character.isprintable() and character not in '"\\':
        return data
    return b"".join(b"%%%02X" % byte for byte in data)

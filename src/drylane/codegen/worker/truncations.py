"""A way around a fault of LLVM 22: it aborts on truncating a vector of bytes to 2 to 7 bits each.

Its optimiser makes such truncations out of scalar ones, so they are split only after it has run.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from drylane.codegen.worker.llvm import Llvm

has_narrow_integers = re.compile(rb" i[2-7]\b").search
_TRUNCATION = rb"(?m)^  (%.+?) = trunc (?:n[su]w )*(<(\d+) x i8> .+) to (<\d+ x (i[2-7])>)"


def split_byte_truncations(llvm: Llvm, context: int, module: int) -> int:
    """The module, with each such truncation done element by element."""
    text, count = re.subn(_TRUNCATION, _by_element, llvm.text_of(module))
    return llvm.parse(context, text) if count else module


def _by_element(found: re.Match[bytes]) -> bytes:
    result, source, count, type, element = found.groups()
    lines, partial = [], b"poison"
    for i in range(int(count)):
        stem = b"%%truncation.%d.%d" % (found.start(), i)
        name = result if i == int(count) - 1 else stem
        lines += [
            b"  %s.byte = extractelement %s, i32 %d" % (stem, source, i),
            b"  %s.bits = trunc i8 %s.byte to %s" % (stem, stem, element),
            b"  %s = insertelement %s %s, %s %s.bits, i32 %d"
            % (name, type, partial, element, stem, i),
        ]
        partial = name
    return b"\n".join(lines)

"""What a module's `dlti.dl_spec` says of the width of `index`."""

import re

from drylane.ir.core import Operation


def index_bits_in(module: Operation, outside: int) -> int:
    """`outside` is the width in the module around it."""
    spec = module.attrs.get("dlti.dl_spec")
    entry = spec and re.search(r"[<,]\s*index\s*[=,]\s*(\d+)", spec.text)
    if not entry:
        return outside
    if entry[1] not in ("32", "64"):
        raise module.error(f"has an index of {entry[1][:20]} bits in its layout, not 32 or 64")
    return int(entry[1])

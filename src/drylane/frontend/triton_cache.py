"""What Triton keeps beside a code object in its cache: how the kernel is launched."""

from __future__ import annotations

import json
import os
import re
from typing import Any, NamedTuple

from drylane.support.diagnostics import DrylaneError
from drylane.support.files import read_source, start_of

_PARAMETER = re.compile(r"%([\w.$-]+): (!?[\w.]+(?:<\w+)?)")
_SCRATCH = "global scratch", "profile scratch"
_MOST = 1 << 31


class CachedKernel(NamedTuple):
    """`scratch` has the bytes that a workgroup needs of each buffer that follows the arguments.

    `parameters` are the names and MLIR types, if the cache has kept the IR.
    """

    file: str
    name: str
    threads: int
    lds: int
    scratch: tuple[int, ...]
    parameters: list[tuple[str, str]]

    def names(self, count: int) -> list[str]:
        """Of the code object's `count` arguments. Empty where the IR does not tell."""
        names = [*(name for name, _ in self.parameters), *_SCRATCH[: len(self.scratch)]]
        return names if len(names) == count else []


def beside(code_object: str) -> CachedKernel | None:
    """None if there is no such .json, or if it is another program's."""
    stem = os.path.splitext(code_object)[0]
    if not os.path.isfile(file := f"{stem}.json") or file == code_object:
        return None
    source = read_source(file)
    try:
        fields = json.loads(source.text)
    except (ValueError, RecursionError) as error:
        if '"num_warps"' not in source.text:
            return None
        where = source.at(getattr(error, "lineno", 1), getattr(error, "colno", 1))
        raise DrylaneError("Triton's record of the kernel is not valid JSON", where) from None
    if not isinstance(fields, dict) or not {"num_warps", "shared", "name"} <= fields.keys():
        return None

    def number(name: str, default: Any = None) -> int:
        value = default if fields.get(name) is None else fields[name]
        if type(value) is not int or not 0 <= value < _MOST:
            raise DrylaneError(f"{name} must be a count, but is {value!r:.60}", start_of(file))
        return value

    # Release 3.3 added the first buffer and its own number, and 3.5 the second.
    buffers = 2 if "profile_scratch_size" in fields else "triton_version" in fields
    scratch = number("global_scratch_size", 0), number("profile_scratch_size", 0)
    threads = number("num_warps") * number("warp_size")
    name, lds = str(fields["name"]), number("shared")
    return CachedKernel(file, name, threads, lds, scratch[:buffers], _parameters(f"{stem}.ttgir"))


def _parameters(file: str) -> list[tuple[str, str]]:
    text = read_source(file).text if os.path.isfile(file) else ""
    return _PARAMETER.findall(text.partition("tt.func public")[2].partition("\n")[0])

"""Triton's output in the llvm dialect, whose launch is in the attributes of the module."""

from __future__ import annotations

import os
import re
from typing import TYPE_CHECKING

from drylane.frontend.launches import Launch
from drylane.ir.attributes import UNIT, DenseArrayAttr, IntegerAttr, StringAttr
from drylane.ir.literals.aliases import Origin
from drylane.ir.types import I32
from drylane.support.diagnostics import Location
from drylane.support.files import place_in
from drylane.target import Chip

if TYPE_CHECKING:
    from drylane.ir.attributes import Attribute
    from drylane.ir.core import Operation

_FRAME = re.compile(r'"([^"]+\.py)":([1-9]\d{0,8}):(\d{1,9})')
_LIBRARY = re.compile(r"/triton/(experimental/gluon/)?language/")
_LIMITS = {
    "ttg.num-warps": range(1, Chip.max_workgroup_size + 1),
    "ttg.total-num-warps": range(1, Chip.max_workgroup_size + 1),
    "ttg.threads-per-warp": range(1, Chip.max_workgroup_size + 1),
    "ttg.shared": range(1 << 31),
}


def adopt_kernels(module: Operation) -> dict[Operation, Launch]:
    """A kernel is a function that is defined and not internal.

    Some releases add `nvvm.reqntid`, which counts waves of 32 lanes whatever the chip has.
    """
    functions = [op for op in module.body.ops if op.name == "llvm.func"]
    kernels = [op for op in functions if op.regions[0].blocks and op["linkage"] == "external"]
    if not kernels:
        return {}
    waves = _number(module, "ttg.total-num-warps") or _number(module, "ttg.num-warps")
    lanes = _number(module, "ttg.threads-per-warp")
    attrs: dict[str, Attribute] = {"rocdl.kernel": UNIT}
    if waves and lanes:
        threads = waves * lanes
        attrs["rocdl.reqd_work_group_size"] = DenseArrayAttr(I32, (threads, 1, 1))
        attrs["rocdl.flat_work_group_size"] = StringAttr(f"{threads},{threads}")
    _move_to_python(functions)
    for kernel in kernels:
        own = {name: value for name, value in kernel.attrs.items() if not name.startswith("nvvm.")}
        kernel.attrs = attrs | own
    return dict.fromkeys(kernels, Launch(dynamic_lds=_number(module, "ttg.shared"), wave=lanes))


def _move_to_python(functions: list[Operation]) -> None:
    """Nobody wrote the MLIR, so errors and findings go to the lines that its locations give."""
    places: dict[str, Location | None] = {}
    for function in functions:
        for op in function.walk():
            origin = op.loc.origin
            if not isinstance(origin, Origin):
                continue
            if origin.text not in places:
                places[origin.text] = _python_place(str(origin))
            place = places[origin.text] or (
                function.loc if function.loc.file.endswith(".py") else None
            )
            if place:
                op.loc = Location(place.source, place.offset, origin)


def _python_place(origin: str) -> Location | None:
    """Of an inlined call's frames, the innermost that is not in Triton's own library."""
    frames = _FRAME.findall(origin)
    if not frames:
        return None
    file, line, column = next((f for f in frames if not _LIBRARY.search(f[0])), frames[0])
    name = re.sub(
        rb"\\([0-9A-F]{2})", lambda escape: bytes([int(escape[1], 16)]), os.fsencode(file)
    )
    return place_in(os.fsdecode(name), int(line), int(column))


def _number(module: Operation, name: str) -> int | None:
    given = module.attrs.get(name)
    if given is None:
        return None
    if not isinstance(given, IntegerAttr) or given.value not in _LIMITS[name]:
        raise module.error(f"cannot have a {name} of {given}")
    return given.value

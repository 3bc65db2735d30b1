"""Triton's output in the llvm dialect, whose launch is in the attributes of the module."""

from __future__ import annotations

from typing import TYPE_CHECKING

from drylane.frontend.launches import Launch
from drylane.ir.attributes import UNIT, DenseArrayAttr, IntegerAttr, StringAttr
from drylane.ir.types import I32
from drylane.target import Chip

if TYPE_CHECKING:
    from drylane.ir.attributes import Attribute
    from drylane.ir.core import Operation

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
    for kernel in kernels:
        own = {name: value for name, value in kernel.attrs.items() if not name.startswith("nvvm.")}
        kernel.attrs = attrs | own
    return dict.fromkeys(kernels, Launch(dynamic_lds=_number(module, "ttg.shared"), wave=lanes))


def _number(module: Operation, name: str) -> int | None:
    given = module.attrs.get(name)
    if given is None:
        return None
    if not isinstance(given, IntegerAttr) or given.value not in _LIMITS[name]:
        raise module.error(f"cannot have a {name} of {given}")
    return given.value

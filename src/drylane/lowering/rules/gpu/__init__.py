"""The device side of the gpu dialect."""

from drylane.lowering.rules import defer, func
from drylane.lowering.rules.gpu import barriers, ids

__all__ = ["barriers", "func", "ids"]

defer(f"{__name__}.lanes", "gpu.shuffle gpu.rotate gpu.subgroup_broadcast")
defer(f"{__name__}.reductions", "gpu.subgroup_reduce gpu.all_reduce")
defer(f"{__name__}.printf", "gpu.printf")

"""The device side of the gpu dialect."""

from drylane.lowering import func
from drylane.lowering.gpu import barriers, ids
from drylane.lowering.rules import defer

__all__ = ["barriers", "func", "ids"]

defer(f"{__name__}.lanes", "gpu.shuffle gpu.rotate gpu.subgroup_broadcast")
defer(f"{__name__}.reductions", "gpu.subgroup_reduce gpu.all_reduce")
defer(f"{__name__}.printf", "gpu.printf")

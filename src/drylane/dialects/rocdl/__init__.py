"""The rocdl dialect. `dialects.intrinsics.intrinsic_call` gives the call that an op stands for."""

from drylane.dialects.rocdl import memory, waves
from drylane.ir.registry import FAMILY_MODULES

__all__ = ["memory", "waves"]

for _module, _families in (
    ("conversions", "cvt"),
    ("math", "cos exp exp2 fmed3 log rcp sin sqrt tanh"),
    ("mfma", "mfma smfmac"),
    ("wmma", "wmma"),
):
    FAMILY_MODULES |= {f"rocdl.{family}": f"{__name__}.{_module}" for family in _families.split()}

"""The rocdl dialect. `dialects.intrinsics.intrinsic_call` gives the call that an op stands for."""

from drylane.ir.registry import declared_in

declared_in(__name__, "waves mfma memory wmma math conversions")

"""The rocdl dialect. `dialects.intrinsics.intrinsic_call` gives the call that an op stands for."""

USUAL = ("memory", "mfma", "waves")

"""The gpu dialect."""

USUAL = ("device", "kernels")

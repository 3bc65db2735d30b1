"""The memref dialect."""

USUAL = ("access", "views")

"""The memref dialect, a module for each family of ops."""

USUAL = ("access", "views")

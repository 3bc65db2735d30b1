"""The vector dialect, a module for each family of ops."""

USUAL = ("access", "elements", "masked_access")

"""The vector dialect, for vectors of fixed size."""

USUAL = ("memory", "shapes")

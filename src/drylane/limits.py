"""How large an input may be. Each bound is far above real use, and keeps bad input cheap."""

FILE_BYTES = 256 << 20
NESTING = 200
"""Depth of regions, and of types, attributes and affine expressions."""
VECTOR_ELEMENTS = 1 << 16
UNROLLED_OPS = 100_000
"""Ops that one op of the input may turn into."""
INTEGER_BITS = 1024
CONSTANT_ELEMENTS = 1 << 24

"""How large an input may be. Each bound is far above real use, and keeps bad input cheap."""

FILE_BYTES = 256 << 20
NESTING = 200
"""Depth of regions, types, attributes and parentheses, together."""
RANK = 64
VECTOR_ELEMENTS = 1 << 16
INTEGER_BITS = 1024
AFFINE_OPERATORS = 2000
"""Operators in one affine expression."""
SPELLING_LENGTH = 1 << 20
"""Characters of one type or attribute, once its aliases are written out."""
UNROLLED_OPS = 100_000
"""Ops that one op of the input may turn into."""
CONSTANT_ELEMENTS = 1 << 24
MACRO_TOKENS = 2_000_000
"""Tokens that the macros of OpenCL or HIP source may expand to, for one chip."""
INCLUDES = 20_000
"""Times that such source may include a file, for one chip."""

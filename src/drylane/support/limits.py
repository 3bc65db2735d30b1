"""How large an input may be. Each bound is far above real use, and keeps bad input cheap."""

FILE_BYTES = 256 << 20
IMAGE_BYTES = 1 << 30
"""A code object once it is loaded, with its variables."""
NESTING = 200
"""Depth of regions, types, attributes and parentheses, together; and that of an alias's value."""
RANK = 64
VECTOR_ELEMENTS = 1 << 16
ROW_ELEMENTS = 4096
"""The last dimension of a vector in machine code. LLVM's time grows with the square of it."""
INTEGER_BITS = 1024
AFFINE_OPERATORS = 2000
"""Operators in one affine expression."""
SPELLING_LENGTH = 1 << 20
"""Characters of one type or attribute, once its aliases are written out."""
ALIAS_GROWTH = 64 << 20
"""Characters that aliases may add to all the types and attributes of a file."""
UNROLLED_OPS = 100_000
"""Ops that one op of the input may turn into."""
UNROLLED_IN_ALL = 250_000
"""The same for a whole file, which may have two more for each of its characters."""
CONSTANT_ELEMENTS = 1 << 20
"""Elements of the constants that repeat one value other than zero: of each, and of all globals."""
LLVM_SECONDS = 60
LLVM_BYTES = 2 << 30
"""LLVM's CPU time and memory for one module, and as much again for each MiB of its LLVM IR."""
UNLIMITED_LLVM = "DRYLANE_UNLIMITED_LLVM"
"""The environment variable that lifts those two."""
MACRO_TOKENS = 2_000_000
"""Tokens that the macros of OpenCL or HIP source may expand to, for one chip."""
INCLUDES = 20_000
"""Times that such source may include a file, for one chip."""
ASSEMBLY_DEPTH = 100
"""Macros, repeats and included files of assembly that are open at once."""
ASSEMBLY_EXPANSIONS = 250_000
ASSEMBLY_LINES = 1_000_000
ASSEMBLY_CHARACTERS = 128 << 20
"""How often those may be opened in one file, and the lines and characters that they may add."""
ASSEMBLY_STEPS = 4_000_000
"""Terms that are worked out in all, of the expressions that hold labels or later symbols."""
STATEMENT_CHARACTERS = 1 << 16
"""One statement of assembly without its comments, other than a string."""

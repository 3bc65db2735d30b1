"""The functions of the C library, for the math, arith and llvm dialects."""

"""The spellings of MLIR 15 to 21, and a few of 23, and how each becomes today's.

Nothing else knows of them.
"""

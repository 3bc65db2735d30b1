"""Learns the instruction table from LLVM 22's machine-code layer."""

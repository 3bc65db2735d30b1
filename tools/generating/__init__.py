"""What the `generate_*.py` scripts share: ways to ask LLVM 22, and to write a table."""

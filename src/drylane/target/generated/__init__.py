"""Tables that `tools/generate_*.py` write from LLVM's programs."""

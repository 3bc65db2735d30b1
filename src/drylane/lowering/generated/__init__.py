"""Tables that `tools/generate_*.py` derive."""

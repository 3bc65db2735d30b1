"""MLIR as text: the scanner, the parser and the printer."""

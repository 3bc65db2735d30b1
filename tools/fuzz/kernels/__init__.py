"""Hunts for miscompiles: runs random, well-defined kernels as source and as machine code."""

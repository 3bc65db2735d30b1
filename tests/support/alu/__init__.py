"""Answers for the ALU instructions that owe nothing to the simulator, and kernels that try them."""

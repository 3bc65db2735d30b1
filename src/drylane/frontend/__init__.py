"""Finds the kernels in a file as users have it, and gathers them in one `gpu.module`."""

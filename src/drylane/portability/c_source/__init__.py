"""Finding the builtins that OpenCL, HIP and C source uses on a given chip."""

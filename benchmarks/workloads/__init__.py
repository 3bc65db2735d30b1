"""The kernels that the benchmarks measure, and upstream's way with them. Tests use them too."""

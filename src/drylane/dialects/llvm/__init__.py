"""The llvm dialect: what upstream's lowering prints, and what kernels use when written by hand."""

"""The amdgpu dialect, a module for each family of ops."""

USUAL = ("buffers", "matrix", "sync")

# The small floats, as constraints
OCP_FP8 = "f8E4M3FN|f8E5M2"
FP8 = f"{OCP_FP8}|f8E4M3FNUZ|f8E5M2FNUZ"
FP6 = "f6E2M3FN|f6E3M2FN"
FP4 = "f4E2M1FN"

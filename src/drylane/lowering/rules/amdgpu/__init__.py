"""The amdgpu dialect to rocdl, a module for each family of ops."""

USUAL = ("barriers", "matrix", "descriptors")

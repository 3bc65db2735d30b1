"""The host's side of what kernels call: printf and assert, in HIP's and OpenCL's ways."""

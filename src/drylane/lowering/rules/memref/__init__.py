"""The memref dialect, a module for each family of ops."""

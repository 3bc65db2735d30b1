"""The vector dialect, a module for each family of ops."""

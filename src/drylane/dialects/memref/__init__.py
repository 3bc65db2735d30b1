"""The memref dialect."""

from drylane.dialects.memref import access, storage, views

__all__ = ["access", "storage", "views"]

"""The memref dialect."""

from drylane.lowering.memref import access, storage, views
from drylane.lowering.rules import defer

__all__ = ["access", "storage", "views"]

defer(f"{__name__}.atomics", "memref.atomic_rmw memref.generic_atomic_rmw")

"""The memref dialect."""

from drylane.lowering.rules import defer
from drylane.lowering.rules.memref import access, storage, views

__all__ = ["access", "storage", "views"]

defer(f"{__name__}.atomics", "memref.atomic_rmw memref.generic_atomic_rmw")

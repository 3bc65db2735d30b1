"""What the lowering tells the simulator about the ops that it makes."""

from drylane.ir.annotations import Key
from drylane.ir.core import Value

LABEL: Key[str] = Key()
"""On LDS, what findings call it. On a trap, the message of the assertion."""
ATOMIC: Key[bool] = Key()
"""On the first load of an emulated atomic."""
KEPT_BITS: Key[Value] = Key()
"""On the atomic that ends a store of part of a byte: the bits that belong to other elements."""
ELEMENT_INDEX: Key[tuple[tuple[Value, Value | int], ...]] = Key()
"""On a buffer access: each index of its offset with its stride in bytes, before they wrap."""

"""What each chip has. Every stage asks this package, and it imports none of them."""

from drylane.target.chips import (
    CHIPS,
    DEFAULT_ROCDL_CHIP,
    FEATURES,
    NO_CHIP,
    Chip,
    chips_with,
    find_chip,
)
from drylane.target.target_id import Target

__all__ = [
    "CHIPS",
    "DEFAULT_ROCDL_CHIP",
    "FEATURES",
    "NO_CHIP",
    "Chip",
    "Target",
    "chips_with",
    "find_chip",
]

"""Links one AMDGPU object file into the shared object that the loader takes."""

from drylane.objects.linker.linking import (
    link,
    link_with_addresses,
    refuse_undefined,
    undefined_symbols,
)

__all__ = ["link", "link_with_addresses", "refuse_undefined", "undefined_symbols"]

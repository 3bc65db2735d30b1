"""Links one AMDGPU object file into the shared object that the loader takes."""

from drylane.objects.linker.linking import link, refuse_undefined, undefined_symbols

__all__ = ["link", "refuse_undefined", "undefined_symbols"]

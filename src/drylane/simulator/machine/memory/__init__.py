"""Accesses to memory: from registers to addresses, to the host's bytes, and back to registers."""

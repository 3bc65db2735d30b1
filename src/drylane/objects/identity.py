"""What an ELF header says of a code object: its version, its chip, and the target ID's settings."""

from __future__ import annotations

from drylane.objects import elf
from drylane.support.diagnostics import DrylaneError
from drylane.target import CHIPS, Target

OSABI_HSA = 64
VERSIONS = range(3, 7)
_MACHINE = 0xFF
# From version 4, a setting has two bits: the chip lacks it, either will do, off, on.
_SETTING_SHIFTS = {"xnack": 8, "sramecc": 10}
_SETTING_CODES = {None: 1, False: 2, True: 3}
_SETTING_BITS_V3 = {"xnack": 0x100, "sramecc": 0x200}
_GENERIC_VERSION = 1 << 24


def version_of(file: elf.ElfFile) -> int:
    """The code object version. Objects for a graphics driver have the flags of version 3."""
    return file.ident[8] + 2 if file.ident[7] == OSABI_HSA else 3


def target_of(file: elf.ElfFile) -> Target:
    """In the chip's default wave size, since each kernel has its own."""
    machine = file.flags & _MACHINE
    chip = next((chip for chip in CHIPS.values() if chip.elf_mach == machine), None)
    if chip is None:
        raise DrylaneError(
            f"this code object is for a chip that LLVM 22 does not know (ELF machine {machine:#x})"
        )
    settings: dict[str, bool] = {}
    for name in chip.settings:
        if version_of(file) < 4:
            settings[name] = bool(file.flags & _SETTING_BITS_V3[name])
        elif (code := file.flags >> _SETTING_SHIFTS[name] & 3) >= _SETTING_CODES[False]:
            settings[name] = code == _SETTING_CODES[True]
    return Target(chip, None, **settings)


def header_for(target: Target, version: int) -> tuple[bytes, int]:
    """`e_ident` and `e_flags`."""
    flags = target.chip.elf_mach | _GENERIC_VERSION * target.chip.is_generic
    for name in _SETTING_SHIFTS:
        if not target.has(f"{name}-support"):  # gfx1250 has both, though no target ID sets them
            continue
        setting = getattr(target, name)
        if version < 4:
            flags |= _SETTING_BITS_V3[name] * (setting is not False)
        else:
            flags |= _SETTING_CODES[setting] << _SETTING_SHIFTS[name]
    return (elf.MAGIC + bytes([2, 1, 1, OSABI_HSA, version - 2])).ljust(16, b"\0"), flags

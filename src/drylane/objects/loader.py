"""A code object as the runtime's loader sees it: an image, symbols and kernels."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from drylane.objects import elf, identity, kernel_descriptor
from drylane.objects.kernel_descriptor import KernelDescriptor
from drylane.objects.linker import link, refuse_undefined
from drylane.objects.metadata import KernelInfo, read_code_object
from drylane.support import limits
from drylane.support.diagnostics import DrylaneError

if TYPE_CHECKING:
    from drylane.objects.lines import LineTable

DESCRIPTOR_SUFFIX = ".kd"
# The dynamic relocations: how far the address is shifted right, and the bytes written.
_RELOCATIONS = {
    elf.R_ABS32_LO: (0, 4),
    elf.R_ABS32_HI: (32, 4),
    elf.R_ABS64: (0, 8),
    elf.R_ABS32: (0, 4),
    elf.R_RELATIVE64: (0, 8),
}
_SYMBOL_KINDS = {elf.STT_NOTYPE: "label", elf.STT_OBJECT: "object", elf.STT_FUNC: "function"}


class Segment(NamedTuple):
    address: int
    size: int
    writable: bool
    executable: bool


class Symbol(NamedTuple):
    """`kind` is `function`, `object` or `label`. Hand-written code often leaves `size` at 0."""

    name: str
    address: int
    size: int
    kind: str


class LoadedKernel(NamedTuple):
    """`info` is None for a kernel that the metadata does not list."""

    name: str
    entry: int
    descriptor_address: int
    descriptor: KernelDescriptor
    info: KernelInfo | None


class CodeObject:
    """Addresses are the file's own, which count from the start of `image`.

    An object file is linked first. What is damaged gives a DrylaneError when it is read.
    """

    def __init__(self, data: bytes) -> None:
        file = elf.ElfFile(data)
        self.version = identity.version_of(file)
        if file.ident[7] != identity.OSABI_HSA:
            raise DrylaneError("this code object is for a graphics driver, not for HIP or OpenCL")
        if self.version < identity.VERSIONS[0]:
            raise DrylaneError("code object version 2 is too old; drylane reads 3 and later")
        self.target = identity.target_of(file)
        self.file = elf.ElfFile(link(data)) if file.type == elf.ET_REL else file
        self._loads = [segment for segment in self.file.segments if segment[0] == elf.PT_LOAD]
        self.segments = [
            Segment(address, size, bool(flags & elf.PF_W), bool(flags & elf.PF_X))
            for _, flags, _, address, _, _, size, _ in self._loads
        ]
        self.size = max((segment.address + segment.size for segment in self.segments), default=0)
        if max(self.size, sum(segment.size for segment in self.segments)) > limits.IMAGE_BYTES:
            raise DrylaneError(
                f"loaded, this code object exceeds the limit of {limits.IMAGE_BYTES >> 20} MiB"
            )

    def read(self, address: int, size: int, what: str) -> bytes:
        """Bytes of the file, before relocation."""
        for _, _, offset, start, _, stored, _, _ in self._loads:
            if start <= address <= start + stored - size:
                return elf.piece(self.file.data, offset + address - start, size, what)
        raise elf.damaged(f"{what} is in no segment")

    def image(self, base: int = 0) -> bytearray:
        """The memory from `base` on, once the code object is loaded there."""
        image = bytearray(self.size)
        for _, _, offset, address, _, stored, size, _ in self._loads:
            if stored > size:
                raise elf.damaged("a segment is larger in the file than in memory")
            image[address : address + stored] = elf.piece(
                self.file.data, offset, stored, "a segment"
            )
        symbols = self.file.symbols(elf.SHT_DYNSYM)
        for offset, kind, number, addend in self._relocations():
            if kind not in _RELOCATIONS:
                raise DrylaneError(f"the loader cannot apply relocation type {kind}")
            shift, size = _RELOCATIONS[kind]
            if offset + size > self.size or number >= max(len(symbols), 1):
                raise elf.damaged("a relocation names no place or no symbol")
            value = (
                base
                if kind == elf.R_RELATIVE64
                else _address(symbols[number], base)
                if number
                else 0
            )
            field = (value + addend >> shift) % (1 << 8 * size)
            image[offset : offset + size] = field.to_bytes(size, "little")
        return image

    def _relocations(self) -> list[tuple[int, int, int, int]]:
        tables = [
            s for s in self.file.sections if s.type == elf.SHT_RELA and s.flags & elf.SHF_ALLOC
        ]
        if sum(table.size for table in tables) > len(self.file.data):
            raise elf.damaged("the relocations are larger than the file")
        return [
            row for table in tables for row in self.file.entries(table, elf.RELOCATION) if row[1]
        ]

    @cached_property
    def symbols(self) -> list[Symbol]:
        """Those in the image, by address."""
        sections = self.file.sections
        found = {
            Symbol(
                s.name.decode(errors="backslashreplace"), s.value, s.size, _SYMBOL_KINDS[s.type]
            ): None
            for s in self.file.symbols(elf.SHT_DYNSYM) + self.file.symbols()
            if s.name and s.type in _SYMBOL_KINDS and s.value <= self.size
            if s.section < len(sections) and sections[s.section].flags & elf.SHF_ALLOC
        }
        return sorted(found, key=lambda symbol: symbol.address)

    @cached_property
    def kernels(self) -> list[LoadedKernel]:
        has_notes = any(owner == b"AMDGPU" for owner, _, _ in self.file.notes())
        listed = read_code_object(self.file.data).kernels if has_notes else []
        infos = {info.symbol: info for info in listed}
        return [k._replace(info=infos.get(k.name + DESCRIPTOR_SUFFIX)) for k in self.descriptors]

    @cached_property
    def descriptors(self) -> list[LoadedKernel]:
        """The kernels without their metadata."""
        symbols = {s.name: s for s in self.symbols if s.name.endswith(DESCRIPTOR_SUFFIX)}
        return [self._kernel(symbol) for symbol in symbols.values()]

    def _kernel(self, symbol: Symbol) -> LoadedKernel:
        name = symbol.name.removesuffix(DESCRIPTOR_SUFFIX)
        data = self.read(symbol.address, kernel_descriptor.SIZE, f"the descriptor of {name}")
        descriptor = KernelDescriptor.unpack(data, self.target.chip)
        entry = symbol.address + descriptor.entry_offset
        if not any(s.executable and 0 <= entry - s.address <= s.size for s in self.segments):
            raise elf.damaged(f"the kernel {name} starts outside the code")
        return LoadedKernel(name, entry, symbol.address, descriptor, None)

    @cached_property
    def lines(self) -> LineTable:
        """Empty where the code object has none."""
        from drylane.objects.lines import read_lines

        return read_lines(self.file)


def _address(symbol: elf.Symbol, base: int) -> int:
    if symbol.section == elf.SHN_UNDEF:
        refuse_undefined([symbol.name] if symbol.binding != elf.STB_WEAK else [])
        return 0
    return symbol.value + (0 if symbol.section == elf.SHN_ABS else base)

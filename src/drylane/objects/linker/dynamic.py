"""The tables through which the loader finds symbols and relocates data."""

from __future__ import annotations

from struct import pack
from typing import TYPE_CHECKING

from drylane.objects import elf

if TYPE_CHECKING:
    from collections.abc import Callable

    from drylane.objects.linker.image import Image, OutputSection

_DT_HASH, _DT_STRTAB, _DT_SYMTAB, _DT_RELA, _DT_RELASZ, _DT_RELAENT = 4, 5, 6, 7, 8, 9
_DT_STRSZ, _DT_SYMENT, _DT_GNU_HASH, _DT_RELACOUNT = 10, 11, 0x6FFFFEF5, 0x6FFFFFF9
_SIGN = 1 << 63
_BLOOM_BITS_PER_SYMBOL, _BLOOM_SHIFT = 12, 26


def is_exported(symbol: elf.Symbol) -> bool:
    visible = symbol.visibility in (elf.STV_DEFAULT, elf.STV_PROTECTED)
    return visible and symbol.binding != elf.STB_LOCAL and symbol.section != elf.SHN_UNDEF


def _is_preemptible(symbol: elf.Symbol) -> bool:
    return is_exported(symbol) and symbol.visibility == elf.STV_DEFAULT


class DynamicTables:
    """Reserves its sections in `image` when made; `fill` completes them once they are placed.

    Each of `pointers` is a section, an offset in it, and the symbol and addend whose address the
    loader must store there.
    """

    __slots__ = ("_exported", "_image", "_names", "_pointers")

    def __init__(
        self,
        image: Image,
        symbols: list[elf.Symbol],
        pointers: list[tuple[OutputSection, int, elf.Symbol, int]],
    ) -> None:
        self._image, self._pointers = image, pointers
        self._exported = exported = list(filter(is_exported, symbols))
        strings = self._add(b".dynstr", elf.SHT_STRTAB, b"\0", 1, None)
        self._names = {symbol: strings.append(symbol.name + b"\0") for symbol in exported}
        buckets = max(len(exported) // 4, 1)
        exported.sort(key=lambda symbol: _gnu_hash(symbol.name) % buckets)
        names = [symbol.name for symbol in exported]

        blank = bytes(elf.SYMBOL.size * (len(names) + 1))
        table = self._add(b".dynsym", elf.SHT_DYNSYM, blank, 8, strings)
        table.info = 1  # the first symbol that is not local
        self._add(b".gnu.hash", elf.SHT_GNU_HASH, _gnu_hash_table(names, buckets), 8, table)
        self._add(b".hash", elf.SHT_HASH, _sysv_hash_table(names), 4, table)
        if pointers:
            blank = bytes(elf.RELOCATION.size * len(pointers))
            self._add(b".rela.dyn", elf.SHT_RELA, blank, 8, table)
        self._add(b".dynamic", elf.SHT_DYNAMIC, self._tags(), 8, strings).flags |= elf.SHF_WRITE

    def fill(self, locate: Callable[[elf.Symbol], tuple[int, int]]) -> None:
        """`locate` gives a symbol's section index and address."""
        sections = self._image.sections
        entries = [symbol.pack(self._names[symbol], *locate(symbol)) for symbol in self._exported]
        sections[b".dynsym"].data[elf.SYMBOL.size :] = b"".join(entries)
        sections[b".dynamic"].data[:] = self._tags()
        numbers = {symbol: number for number, symbol in enumerate(self._exported, 1)}
        relocations = sorted(
            (numbers[symbol], section.address + offset, elf.R_ABS64, addend)
            if _is_preemptible(symbol)
            else (0, section.address + offset, elf.R_RELATIVE64, locate(symbol)[1] + addend)
            for section, offset, symbol, addend in self._pointers
        )
        if relocations:
            sections[b".rela.dyn"].data[:] = b"".join(
                elf.RELOCATION.pack(address, kind, number, (addend + _SIGN) % (2 * _SIGN) - _SIGN)
                for number, address, kind, addend in relocations
            )

    def _add(
        self, name: bytes, kind: int, data: bytes, align: int, link: OutputSection | None
    ) -> OutputSection:
        section = self._image.section(name, kind, elf.SHF_ALLOC)
        section.append(data, align)
        section.link = link
        return section

    def _tags(self) -> bytes:
        sections = self._image.sections
        tags = {}
        if self._pointers:
            table = sections[b".rela.dyn"]
            tags = {_DT_RELA: table.address, _DT_RELASZ: table.size}
            tags[_DT_RELAENT] = elf.RELOCATION.size
            if relative := sum(not _is_preemptible(pointer[2]) for pointer in self._pointers):
                tags[_DT_RELACOUNT] = relative
        tags |= {
            _DT_SYMTAB: sections[b".dynsym"].address,
            _DT_SYMENT: elf.SYMBOL.size,
            _DT_STRTAB: sections[b".dynstr"].address,
            _DT_STRSZ: sections[b".dynstr"].size,
            _DT_GNU_HASH: sections[b".gnu.hash"].address,
            _DT_HASH: sections[b".hash"].address,
            0: 0,
        }
        return b"".join(pack("<QQ", *tag) for tag in tags.items())


def _gnu_hash(name: bytes) -> int:
    value = 5381
    for byte in name:
        value = value * 33 + byte & 0xFFFFFFFF
    return value


def _gnu_hash_table(names: list[bytes], bucket_count: int) -> bytes:
    """`names` are in the order of their buckets."""
    bloom = [0] * (1 << (len(names) * _BLOOM_BITS_PER_SYMBOL // 64).bit_length())
    buckets = [0] * bucket_count
    chains: list[int] = []
    for number, value in enumerate(map(_gnu_hash, names), 1):
        bloom[value // 64 % len(bloom)] |= 1 << value % 64 | 1 << (value >> _BLOOM_SHIFT) % 64
        if buckets[value % bucket_count]:
            chains[-1] &= ~1  # the low bit marks the end of a chain
        else:
            buckets[value % bucket_count] = number
        chains.append(value | 1)
    header = bucket_count, 1, len(bloom), _BLOOM_SHIFT
    return pack(
        f"<4I{len(bloom)}Q{bucket_count + len(chains)}I", *header, *bloom, *buckets, *chains
    )


def _sysv_hash_table(names: list[bytes]) -> bytes:
    count = len(names) + 1
    buckets, chains = [0] * count, [0] * count
    for number, name in enumerate(names, 1):
        value = 0
        for byte in name:
            value = (value << 4) + byte
            value = (value ^ value >> 24 & 0xF0) & 0x0FFFFFFF
        chains[number], buckets[value % count] = buckets[value % count], number
    return pack(f"<{2 + 2 * count}I", count, count, *buckets, *chains)

"""Clang offload bundles: code objects for several chips in one file, from which HIP picks one."""

from __future__ import annotations

from struct import Struct
from typing import TYPE_CHECKING

from drylane.objects import elf
from drylane.support import limits
from drylane.support.diagnostics import DrylaneError

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Mapping
    from typing import Any

_MAGIC = b"__CLANG_OFFLOAD_BUNDLE__"
_HEADER = Struct("<24sQ")  # the magic, the number of entries
_ENTRY = Struct("<QQQ")  # offset, size, and the length of the ID that follows
# HIP expects an entry for the host, though an empty one of any triple will do.
_HOST_ID = "host-x86_64-unknown-linux-gnu-"
_DEVICE_PREFIX = "hipv4-amdgcn-amd-amdhsa--"
_ALIGNMENT = 4096

_COMPRESSED_MAGIC = b"CCOB"
_COMPRESSED_START = Struct("<4sHH")  # the magic, the version, the method
# What follows, by version: from 2 the size of the file, then the size unpacked and a hash.
_COMPRESSED_SIZES = {1: Struct("<I8x"), 2: Struct("<4xI8x"), 3: Struct("<8xQ8x")}
_ZLIB, _ZSTD = 0, 1


def check_target_ids(target_ids: Iterable[str]) -> None:
    """Refuse IDs of which two could match one device, as `gfx90a` and `gfx90a:xnack+` do."""
    first_of_chip: dict[str, tuple[str, set[str]]] = {}
    for target_id in target_ids:
        chip, *settings = target_id.split(":")
        features = {setting[:-1] for setting in settings}
        other_id, other_features = first_of_chip.setdefault(chip, (target_id, features))
        if differing := features ^ other_features:
            raise DrylaneError(
                f"{other_id} and {target_id} cannot share a bundle",
                notes=[f"either all targets for {chip} must set {min(differing)}, or none"],
            )


def write_bundle(code_objects: Mapping[str, bytes]) -> bytes:
    """Bundle code objects, given by target ID."""
    check_target_ids(code_objects)
    entries = {_HOST_ID.encode(): b""}
    entries |= {(_DEVICE_PREFIX + name).encode(): data for name, data in code_objects.items()}
    header = bytearray(_HEADER.pack(_MAGIC, len(entries)))
    header_size = len(header) + sum(_ENTRY.size + len(name) for name in entries)
    body = bytearray()
    for name, data in entries.items():
        body += bytes(-(header_size + len(body)) % _ALIGNMENT)
        header += _ENTRY.pack(header_size + len(body), len(data), len(name)) + name
        body += data
    return bytes(header + body)


def code_objects(data: bytes) -> list[bytes]:
    """The code objects in a bundle, or `data` itself if it is one."""
    if data.startswith(elf.MAGIC):
        return [data]
    if data.startswith(_COMPRESSED_MAGIC):
        data = _decompress(data)
    if not data.startswith(_MAGIC):
        raise DrylaneError(
            "this is neither a code object nor an offload bundle",
            notes=["`drylane compile` makes one from MLIR"],
        )
    found = [entry for name, entry in _entries(data) if b"-amdgcn-" in name]
    if not found:
        raise DrylaneError("this bundle has no entry for an AMD GPU")
    if not all(entry.startswith(elf.MAGIC) for entry in found):
        raise DrylaneError("this bundle holds bitcode or other data, not code objects")
    return found


def _entries(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    at, total = _HEADER.size, 0
    for _ in range(elf.record(_HEADER, data, 0, "the bundle's header")[1]):
        offset, size, name_size = elf.record(_ENTRY, data, at, "the bundle's header")
        name = elf.piece(data, at + _ENTRY.size, name_size, "the bundle's header")
        at += _ENTRY.size + name_size
        yield name, elf.piece(data, offset, size, "an entry of the bundle")
        total += size
        if total > len(data):
            raise elf.damaged("entries of the bundle overlap")


def _decompress(data: bytes) -> bytes:
    _, version, method = elf.record(_COMPRESSED_START, data, 0, "the bundle's header")
    if version not in _COMPRESSED_SIZES or method not in (_ZLIB, _ZSTD):
        raise DrylaneError(f"unknown kind of compressed bundle: version {version}, method {method}")
    sizes = _COMPRESSED_SIZES[version]
    (size,) = elf.record(sizes, data, _COMPRESSED_START.size, "the bundle's header")
    if size > limits.FILE_BYTES:
        raise DrylaneError(
            f"unpacked, the bundle exceeds the limit of {limits.FILE_BYTES >> 20} MiB"
        )
    decompressor, error_type = _decompressor(method)
    try:
        packed = data[_COMPRESSED_START.size + sizes.size :]
        unpacked: bytes = decompressor.decompress(packed, size + 1)
    except error_type as error:
        raise elf.damaged(f"the bundle does not unpack ({error})") from None
    if len(unpacked) != size or not decompressor.eof:
        raise elf.damaged("the bundle does not unpack to its stated size")
    return unpacked


def _decompressor(method: int) -> tuple[Any, type[Exception]]:
    if method == _ZLIB:
        import zlib

        return zlib.decompressobj(), zlib.error
    for name in ("compression.zstd", "backports.zstd"):
        try:
            zstd = __import__(name, fromlist=["ZstdDecompressor"])
        except ImportError:
            continue
        return zstd.ZstdDecompressor(), zstd.ZstdError
    raise DrylaneError(
        "this bundle is compressed with zstd, which Python reads from release 3.14",
        notes=["`pip install backports.zstd` adds that; or build without --offload-compress"],
    )

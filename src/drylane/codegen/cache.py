"""Results of earlier compiles, one file each, under the user's cache folder.

An entry is a checksum and then the value. It is renamed into place, so no lock is needed. Reading
and writing never fail: at worst they miss.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from hashlib import blake2b

from drylane import __version__
from drylane.codegen.device_libs import LIBRARIES, Place, find
from drylane.codegen.library import llvm_library
from drylane.codegen.workarounds import switched_off
from drylane.support.diagnostics import DrylaneError
from drylane.support.files import start_of

LIMIT_BYTES = 512 << 20
_BLOCK_BYTES = 4096  # the least that a file takes on a disk
_DIGEST_BYTES = 20
_SUFFIXES = (".entry", ".draft")
# Each write appends a byte a block to this file, so its size says when to trim without a scan.
_LEDGER = "written"
# The folders that no compile reads. Looking at their files would be a tenth of a hit's time.
UNREAD = {"__pycache__", "lookups", "passes", "portability", "profiler", "simulator", "triton"}

_installation = b""


def folder() -> str:
    base = os.environ.get("XDG_CACHE_HOME", "")
    if not os.path.isabs(base):
        usual = {"win32": os.environ.get("LOCALAPPDATA"), "darwin": "~/Library/Caches"}
        base = os.path.expanduser(usual.get(sys.platform) or "~/.cache")
    return os.path.join(base, "drylane")


def key(
    source: bytes, options: tuple[object, ...], device_libs: Place = None, llvm: str = ""
) -> str:
    """A name for all that shapes the output. The `repr` of `options` must say all about them."""
    global _installation
    _installation = _installation or _fingerprint_installation()
    tools = [_stamp(find(library, device_libs)) for library in LIBRARIES]
    tools.append(_stamp(llvm))
    return _digest(
        _installation, ascii((options, tools, switched_off())).encode(), b"\n", source
    ).hex()


def get(key: str) -> bytes | None:
    path = os.path.join(folder(), key + ".entry")
    try:
        with open(path, "rb", buffering=0) as file:
            checksum, value = file.read(_DIGEST_BYTES), file.readall()
    except OSError:
        return None
    if checksum != _digest(key.encode(), value):
        return None
    with suppress(OSError):
        os.utime(path)  # trimming goes by the last use
    return value


def put(key: str, value: bytes) -> None:
    home, headroom = folder(), LIMIT_BYTES // 8
    entry = _digest(key.encode(), value) + value
    if len(entry) > headroom or not os.path.isabs(home):  # the user may have no home folder
        return
    draft = os.path.join(home, os.urandom(8).hex() + ".draft")
    try:
        os.makedirs(home, 0o700, exist_ok=True)
        with open(draft, "xb") as file:
            file.write(entry)
        os.replace(draft, os.path.join(home, key + ".entry"))
        with open(os.path.join(home, _LEDGER), "ab") as ledger:
            ledger.write(bytes(_blocks(len(entry))))
            if ledger.tell() * _BLOCK_BYTES >= headroom:
                ledger.truncate(0)
                _trim(LIMIT_BYTES - headroom)
    except OSError:
        _remove(draft)


def usage() -> tuple[int, int]:
    """The number of entries, and the bytes that they take."""
    sizes = [size for _, size, _ in _entries()]
    return len(sizes), sum(sizes)


def clear() -> None:
    for path in [*(path for _, _, path in _entries()), os.path.join(folder(), _LEDGER)]:
        if reason := _remove(path):
            raise DrylaneError(f"cannot clear the cache: {reason}", start_of(path))


def _trim(room: int) -> None:
    for _, size, path in sorted(_entries(), reverse=True):
        room -= size
        if room < 0:
            _remove(path)


def _entries() -> Iterator[tuple[int, int, str]]:
    """The last use, size and path of each of our files, those of a killed writer included."""
    home = folder()
    try:
        names = os.listdir(home)
    except OSError:
        return
    for name in names:
        path = os.path.join(home, name)
        if name.endswith(_SUFFIXES) and (stamp := _stamp(path)):
            yield stamp[0], _blocks(stamp[1]) * _BLOCK_BYTES, path


def _remove(path: str) -> str | None:
    """The reason, if the file is still there."""
    try:
        os.unlink(path)
    except OSError as error:
        return error.strerror if os.path.lexists(path) else None
    return None


def _blocks(size: int) -> int:
    return -(-size // _BLOCK_BYTES)


def _digest(*parts: bytes) -> bytes:
    return blake2b(b"".join(parts), digest_size=_DIGEST_BYTES).digest()


def _stamp(path: str | None) -> tuple[int, int, str] | None:
    """What stands for a file's contents, as it does in Python's own bytecode cache."""
    if path is None:
        return None
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, path


def _fingerprint_installation() -> bytes:
    """Our version, the compiler's files (which a checkout changes within a version), and LLVM."""
    try:
        stamps = [_stamp(llvm_library())]
    except DrylaneError:  # the compile itself will say that it is missing
        stamps = []
    package = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    for parent, folders, names in os.walk(package):
        folders[:] = sorted(set(folders) - UNREAD)
        stamps += [_stamp(parent + os.sep + name) for name in sorted(names)]
    return _digest(ascii((__version__, stamps)).encode())

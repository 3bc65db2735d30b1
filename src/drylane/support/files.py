"""Reading input as people save it, and writing output whole or not at all."""

from __future__ import annotations

import json
import os
import stat
import sys
from collections.abc import Iterable

from drylane.support import limits
from drylane.support.diagnostics import DrylaneError, Location, Source

_CHUNK_BYTES = 1 << 20


def display_name(path: str | os.PathLike[str]) -> str:
    return "<stdin>" if path == "-" else os.fspath(path)


def start_of(name: str) -> Location:
    """Where to report what concerns a file as a whole."""
    return Location(Source(name, ""))


def place_in(file: str, line: int, column: int) -> Location:
    """A place that debugging information names. It shows its line if the file is at hand."""
    from linecache import getline

    text = getline(file, line) if os.path.isfile(file) else ""
    padded = text.rstrip("\r\n").ljust(min(column or 1, 1 << 16))
    return Source(file, padded, line).at(line, column or 1)


def encoding_of(head: bytes) -> str:
    """The codec for a file that starts with `head`."""
    return json.detect_encoding(head).removesuffix("-sig")


def decode(data: bytes) -> str:
    """Bytes that are not UTF-8, such as Latin-1 in a comment, survive as surrogates."""
    codec = encoding_of(data)
    return data.decode(codec, "surrogateescape" if codec == "utf-8" else "replace")


def source_of(text: str, name: str = "<string>") -> Source:
    """`text` without its byte order mark, and with Unix line ends."""
    if len(text) > limits.FILE_BYTES:
        raise _too_large(name)
    text = text.removeprefix("\ufeff")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return Source(name, text)


def read_bytes(path: str | os.PathLike[str]) -> bytes:
    """The file's contents; `-` is standard input."""
    name = display_name(path)
    chunks: list[bytes] = []
    size = 0
    try:
        with open(0 if path == "-" else path, "rb", closefd=path != "-") as file:
            while chunk := file.read(_CHUNK_BYTES):
                chunks.append(chunk)
                size += len(chunk)
                if size > limits.FILE_BYTES:
                    raise _too_large(name)
    except (OSError, ValueError) as error:
        raise unreadable(name, error) from None
    return b"".join(chunks)


def unreadable(name: str, error: Exception) -> DrylaneError:
    return DrylaneError(f"cannot read the file: {_reason(error)}", start_of(name))


def read_source(path: str | os.PathLike[str]) -> Source:
    return source_of(decode(read_bytes(path)), display_name(path))


def as_source(source: str | os.PathLike[str] | Source) -> Source:
    """What the Python API takes: a path object names a file, and a `str` is the text itself."""
    if isinstance(source, Source):
        return source
    if isinstance(source, str):
        return source_of(source)
    if isinstance(source, os.PathLike):
        return read_source(source)
    message = f"the source must be a Path, or text as a str, not {type(source).__name__}"
    raise DrylaneError(message, start_of("<string>"))


def write_output(path: str | os.PathLike[str], data: bytes | str | Iterable[bytes]) -> None:
    """Replace the file in one step, so that a failure leaves the old one. `-` is stdout.

    Chunks are written as they come, and an exception from their iterator is such a failure.
    """
    if isinstance(data, str):
        data = data.encode("utf-8", "surrogateescape")
    chunks = [bytes(data)] if isinstance(data, bytes | bytearray | memoryview) else data
    if path == "-":
        sys.stdout.flush()
        for chunk in chunks:
            _write_all(chunk)
        return
    try:
        _replace(os.fspath(path), chunks)
    except BrokenPipeError:
        raise
    except (OSError, ValueError) as error:
        message = f"cannot write the file: {_reason(error)}"
        raise DrylaneError(message, start_of(os.fspath(path))) from None


def _write_all(data: bytes) -> None:
    # Under `python -u` the buffer is a raw file, which may take only a part.
    rest = memoryview(data)
    while rest:
        rest = rest[sys.stdout.buffer.write(rest) :]
    sys.stdout.buffer.flush()


def _replace(path: str, chunks: Iterable[bytes]) -> None:
    mode = os.stat(path).st_mode if os.path.exists(path) else None
    if mode is not None and not stat.S_ISREG(mode):  # a device or a pipe cannot be replaced
        with open(path, "wb") as stream:
            stream.writelines(chunks)
        return
    path = os.path.realpath(path)
    draft = os.path.join(os.path.dirname(path), f".drylane-{os.urandom(6).hex()}.tmp")
    try:
        with open(draft, "xb") as file:
            file.writelines(chunks)
        if mode is not None:
            os.chmod(draft, stat.S_IMODE(mode))
        os.replace(draft, path)
    finally:
        if os.path.exists(draft):
            os.unlink(draft)


def _reason(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error)


def _too_large(name: str) -> DrylaneError:
    message = f"the input is larger than the limit of {limits.FILE_BYTES >> 20} MiB"
    return DrylaneError(message, start_of(name))

"""Reads what the user gave, and decides once what kind of file it is. It needs no IR."""

from __future__ import annotations

import os
import re
from enum import Enum

from drylane.support.diagnostics import DrylaneError, Source, listed
from drylane.support.files import as_source, decode, display_name, read_bytes, source_of, start_of


class Kind(Enum):
    """The value is the kind's name in a message."""

    MLIR = "MLIR"
    """Also a dump of Wave, Triton's llvm dialect, and a log of passes."""
    TRITON_IR = "Triton's IR above the llvm dialect"
    LLVM_IR = "LLVM IR"
    ASSEMBLY = "assembly"
    HIP = "HIP source"
    OPENCL = "OpenCL source"
    C = "C source"
    PYTHON = "Python source"
    CODE_OBJECT = "a compiled object"
    BUNDLE = "a bundle of code objects"
    MLIR_BYTECODE = "MLIR bytecode"
    BITCODE = "LLVM bitcode"
    COMPRESSED = "a compressed file"


class Input(Source):
    """A file and its kind. A binary kind has `data` and no text; the others have no `data`."""

    __slots__ = ("data", "kind")

    def __init__(self, source: Source, kind: Kind, data: bytes = b"") -> None:
        super().__init__(source.name, source.text, source.first_line)
        self.kind = kind
        self.data = data

    def expect(self, reader: str, *kinds: Kind) -> Input:
        """This input if it is of one of `kinds`. If not, the error says what to give instead."""
        if self.kind in kinds:
            return self
        wanted = listed((kind.value for kind in kinds), "or")
        message = f"this is {self.kind.value}; {reader} takes {wanted}"
        raise DrylaneError(message, start_of(self.name), _ADVICE[self.kind])


Readable = str | bytes | os.PathLike[str] | Source
"""What the Python API takes: a path object names a file, and a `str` or `bytes` is its contents."""

_MAGIC = {
    b"\x7fELF": Kind.CODE_OBJECT,
    b"__CLANG_OFFLOAD_BUNDLE__": Kind.BUNDLE,
    b"CCOB": Kind.BUNDLE,
    b"ML\xefR": Kind.MLIR_BYTECODE,
    b"BC\xc0\xde": Kind.BITCODE,
    b"\x1f\x8b": Kind.COMPRESSED,
}
_SUFFIXES = {
    Kind.MLIR: ".mlir",
    Kind.TRITON_IR: ".ttir .ttgir .glir",
    Kind.LLVM_IR: ".ll .llir",
    Kind.ASSEMBLY: ".s .asm .amdgcn",
    Kind.HIP: ".hip .cu .cuh .cpp .cc .cxx .c++ .hpp .hh .hxx",  # hipcc compiles C++ as HIP
    Kind.OPENCL: ".cl .clcpp .clh",
    Kind.C: ".c",
    Kind.PYTHON: ".py",
}
# Such a file may be in any language. It is HIP unless its text says otherwise.
_INCLUDED = (".h", ".inc", ".inl", ".ipp")

# No other language starts like these two, so they hold whatever the file's name is.
_STARTS = {
    Kind.MLIR: r'module\s*+(?:[{@]|attributes\b)|(?:func|gpu|llvm|tt)\.\w++ |"\w++\.[\w.]++"\(|'
    r"[#!][\w.]++ = ",
    Kind.LLVM_IR: r"source_filename =|target (?:datalayout|triple) =|de(?:fine|clare) [^@\n]*+@",
}
_LEADING_COMMENTS = r"(?:\s++|//.*+|;.*+)*+"
_COMMENTS = r"/\*(?s:.*?)(?:\*/|\Z)|//.*|^[ \t]*+;.*"
# Where the name does not tell, the first of these that occurs outside comments decides.
_SIGNS = (
    (Kind.MLIR, r'^[ \t]*+"?(?:module|(?:builtin|gpu|func|llvm)\.(?:module|func))\b'),
    (Kind.LLVM_IR, r"^define [^@\n]*+@"),
    (Kind.OPENCL, r"\b(?:__kernel|kernel void|__global)\b"),
    (Kind.HIP, r"__builtin_amdgcn_|__(?:global|device)__|__attribute__|\b_*+asm_*+\b[\w ]{0,40}\("),
    (
        Kind.ASSEMBLY,
        r"^[ \t]*+(?:[\w.$]++:[ \t]*+)?(?:s_(?:endpgm|waitcnt|wait_\w++|barrier|nop)\b|"
        r"(?:[sv]|ds|t?buffer|global|flat|scratch)_\w++[ \t]++(?:[^=(;\n,]++,|[vsa][\d[])|"
        r"\.(?:amd\w++|macro|set|equ|text|include|rept|if|globl)\b(?![ \t]*+[=(.]))",
    ),
    (Kind.HIP, r"^[ \t]*+#[ \t]*+(?:include|define|if|ifn?def|pragma)\b"),
    (  # in capitals, or with no operands
        Kind.ASSEMBLY,
        r"(?i)^[ \t]*+(?:[\w.$]++:[ \t]*+)?(?:[sv]|ds|t?buffer|global|flat|scratch)_\w++"
        r"(?:[ \t]++(?:[vsa][\d[]|;|\d)|[ \t\r]*+$)",
    ),
)
_TRITON_FUNCTION = r'(?m)(?:^|\{)[ \t]*+"?tt\.func\b'
_KERNELS_BELOW_TRITON = ("llvm.func", "gpu.func", "gpu.launch", "gpu.kernel")

_CHECK = "`drylane check` says which chips it is for"
_ADVICE: dict[Kind, list[str]] = {
    Kind.MLIR: ["`drylane compile` makes a code object of it"],
    Kind.TRITON_IR: ["give the .llir, .amdgcn or .hsaco that Triton's cache holds beside it"],
    Kind.LLVM_IR: ["`drylane compile` takes it; `mlir-translate --import-llvm` turns it into MLIR"],
    Kind.ASSEMBLY: ["`drylane compile` makes a code object of it"],
    Kind.HIP: [
        "give the code object that `hipcc --genco --offload-arch=CHIP` makes of it to `drylane "
        "run`, or the LLVM IR of `hipcc --offload-device-only -S -emit-llvm` to `drylane compile`",
        _CHECK,
    ],
    **{
        kind: [
            "give what `clang --target=amdgcn-amd-amdhsa -mcpu=CHIP` makes of it: the code object "
            "to `drylane run`, or with `-S -emit-llvm` the LLVM IR to `drylane compile`",
            _CHECK,
        ]
        for kind in (Kind.OPENCL, Kind.C)
    },
    Kind.PYTHON: ["give the MLIR, LLVM IR or code object that the program makes"],
    Kind.CODE_OBJECT: ["`drylane inspect` reads a code object"],
    Kind.BUNDLE: ["`drylane inspect` reads it"],
    Kind.MLIR_BYTECODE: [
        "`mlir-opt FILE -o FILE.mlir`, of the release that wrote it, turns it into text"
    ],
    Kind.BITCODE: ["`llvm-dis`, of the release that wrote it, turns it into text"],
    Kind.COMPRESSED: ["unpack it with gunzip"],
}


def as_input(given: Readable) -> Input:
    if isinstance(given, Input):
        return given
    if isinstance(given, os.PathLike):
        return read_input(given)
    if isinstance(given, bytes | bytearray | memoryview):
        return _of_bytes(bytes(given), "<bytes>")
    source = as_source(given)
    return Input(source, _kind_of_text(source))


def read_input(path: str | os.PathLike[str]) -> Input:
    """For a command line, where a `str` names a file and `-` is standard input."""
    return _of_bytes(read_bytes(path), display_name(path))


def _of_bytes(data: bytes, name: str) -> Input:
    for magic, kind in _MAGIC.items():
        if data.startswith(magic):
            return Input(Source(name, ""), kind, data)
    return as_input(source_of(decode(data), name))


def _kind_of_text(source: Source) -> Kind:
    kind, text = _language(source), source.text
    is_triton = kind is Kind.MLIR and "tt.func" in text and re.search(_TRITON_FUNCTION, text)
    if is_triton and not any(op in text for op in _KERNELS_BELOW_TRITON):
        return Kind.TRITON_IR
    return kind


def _language(source: Source) -> Kind:
    for kind, start in _STARTS.items():
        if re.match(f"{_LEADING_COMMENTS}(?:{start})", source.text):
            return kind
    suffix = os.path.splitext(source.name)[1].lower()
    for kind, suffixes in _SUFFIXES.items():
        if suffix in suffixes.split():
            return kind
    code = re.sub(_COMMENTS, "", source.text, flags=re.M)
    found = (kind for kind, sign in _SIGNS if re.search(sign, code, re.M))
    return next(found, Kind.HIP if suffix in _INCLUDED else Kind.MLIR)

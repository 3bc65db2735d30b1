"""LLVM 22's machine-code layer, called in this process. machine_code.cpp is the other half."""

import ctypes
import hashlib
import json
import struct
import tempfile
from functools import cache
from pathlib import Path
from typing import NamedTuple

from generating.programs import output_of

_SOURCE = Path(__file__).with_suffix(".cpp")
_COMPONENTS = ("amdgpuasmparser", "amdgpudisassembler", "amdgpudesc", "amdgpuutils")
_PARSER = "AMDGPUAsmParser.cpp.o"
_EXPORTS = {
    "_ZL20applyMnemonicAliasesRN4llvm9StringRefERKNS_13FeatureBitsetEj": "apply_aliases",
    "_ZNK12_GLOBAL__N_115AMDGPUAsmParser24ComputeAvailableFeaturesERKN4llvm13FeatureBitsetE": (
        "compute_predicates"
    ),
}
_TEXT_FUNCTIONS = "features alias opcodes describe register_class encode decode assemble"
_BITSET_BYTES = 48
_MATCH_ENTRY = struct.Struct("<HH2xH52x")  # mnemonic, opcode, required predicates
VARIANTS = 6
"""The assembler has a table each for plain, VOP3, SDWA, gfx9's SDWA, DPP and VOP3 with DPP."""
_ENCODING_FAMILIES = 13
_LONGEST = 24
_LITERAL = bytes.fromhex("3412000078560000") * 3


class Coded(NamedTuple):
    opcode: int
    word: int
    size: int
    text: str


class Description(NamedTuple):
    size: int
    ts_flags: int
    results: int
    operands: tuple
    """Each is its name's number, its type's number, its register class and what it is tied to."""
    traits: tuple
    defs: tuple
    uses: tuple


@cache
def _folder():
    """Holds the library, which takes a while to build and so is kept between runs."""
    version = output_of("llvm-config-22", "--version")
    digest = hashlib.sha256(version.encode() + _SOURCE.read_bytes()).hexdigest()[:16]
    folder = Path(__file__).parent / "__pycache__" / digest
    if not folder.exists():
        folder.parent.mkdir(exist_ok=True)
        building = Path(tempfile.mkdtemp(dir=folder.parent))
        _build(building)
        building.rename(folder)
    return folder


def _build(folder):
    libraries = Path(output_of("llvm-config-22", "--libdir").strip())
    output_of("llvm-ar-22", "x", f"--output={folder}", libraries / "libLLVMAMDGPUAsmParser.a")
    parser = folder / _PARSER
    output_of("llvm-objcopy-22", *(f"--redefine-sym={a}={b}" for a, b in _EXPORTS.items()), parser)
    output_of("llvm-objcopy-22", *(f"--globalize-symbol={b}" for b in _EXPORTS.values()), parser)
    flags = ("--link-static", "--cxxflags", "--ldflags", "--libs", *_COMPONENTS)
    output_of(
        "clang++-22", "-shared", "-fPIC", "-fuse-ld=lld", "-Wl,--gc-sections,--exclude-libs,ALL",
        _SOURCE, parser, *output_of("llvm-config-22", *flags).split(), "-o", folder / "library.so",
    )  # fmt: skip


@cache
def _library():
    library = ctypes.CDLL(str(_folder() / "library.so"))
    for name in _TEXT_FUNCTIONS.split():
        getattr(library, name).restype = ctypes.c_char_p
    library.open_chip.restype = ctypes.c_void_p
    return library


def _parser_table(name):
    section, path = f".rodata._ZL{len(name)}{name}", _folder() / name
    if not path.exists():
        output_of(
            "llvm-objcopy-22", f"--dump-section={section}={path}", _folder() / _PARSER, "/dev/null"
        )
    return path.read_bytes()


@cache
def match_entries():
    """Each mnemonic that the assembler knows, with its opcode, predicates and variant."""
    names, sets = _parser_table("MnemonicTable"), _parser_table("FeatureBitsets")
    return [
        (
            names[at + 1 : at + 1 + names[at]].decode(),
            opcode,
            int.from_bytes(sets[needs * _BITSET_BYTES :][:_BITSET_BYTES], "little"),
            variant,
        )
        for variant in range(VARIANTS)
        for at, opcode, needs in _MATCH_ENTRY.iter_unpack(_parser_table(f"MatchTable{variant}"))
    ]


@cache
def predicates_of(features):
    """The assembler's predicates that hold. Both are sets of bits."""
    found = ctypes.create_string_buffer(_BITSET_BYTES)
    _library().predicates(features.to_bytes(_BITSET_BYTES, "little"), found)
    return int.from_bytes(found.raw, "little")


def alias_of(mnemonic, predicates, variant):
    bits = predicates.to_bytes(_BITSET_BYTES, "little")
    return _library().alias(mnemonic.encode(), bits, variant).decode()


def _frozen(value):
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


def _tidy(text):
    return " ".join(text.decode().split())


class Machine:
    """One chip with some features changed."""

    def __init__(self, name, changes=""):
        self._call = _library()
        self._chip = ctypes.c_void_p(self._call.open_chip(name.encode(), changes.encode()))
        rows = [row or ("", False) for row in json.loads(self._call.features(self._chip))]
        self.feature_names = [name for name, _ in rows]
        self.features = frozenset(name for name, has in rows if has)
        self.feature_bits = sum(has << number for number, (_, has) in enumerate(rows))
        self.predicates = predicates_of(self.feature_bits)
        self.decodes = "gfx8-insts" in self.features

    def opcodes(self):
        return json.loads(self._call.opcodes(self._chip, _ENCODING_FAMILIES))

    def describe(self, opcode):
        return Description(*_frozen(json.loads(self._call.describe(self._chip, opcode))))

    def register_class(self, number):
        name, bits, members = json.loads(self._call.register_class(self._chip, number))
        return name, bits, dict(members)

    def register_number(self, name):
        return self._call.register_number(self._chip, name.encode())

    def encode(self, opcode, values, registers, with_text=False):
        """Bit i of `registers` says that `values[i]` is the number of a register."""
        packed = struct.pack(f"{len(values)}q", *values)
        found = self._call.encode(self._chip, opcode, packed, ctypes.c_uint64(registers), with_text)
        return self._coded(opcode, *found.split(b" ", 1))

    def decode(self, word, size):
        """A literal follows the word, in case it asks for one."""
        data = word.to_bytes(size, "little") + _LITERAL
        if found := self._call.decode(self._chip, data, _LONGEST):
            opcode, size, text = found.split(b" ", 2)
            return Coded(int(opcode), word, int(size), _tidy(text))
        return None

    def assemble(self, line):
        if found := self._call.assemble(self._chip, f"{line}\n".encode()):
            opcode, data, text = found.split(b" ", 2)
            return self._coded(int(opcode), data, text)
        return None

    @staticmethod
    def _coded(opcode, digits, text):
        data = bytes.fromhex(digits.decode())
        return Coded(opcode, int.from_bytes(data, "little"), len(data), _tidy(text))


machine = cache(Machine)

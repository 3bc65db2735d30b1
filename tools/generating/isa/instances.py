"""An example of each opcode, from which its fields are found by changing one thing at a time."""

import re
from functools import cache
from typing import NamedTuple

from generating.isa import descriptions
from generating.isa.descriptions import LITERAL_TYPES, SOURCE_TYPES
from generating.isa.machine_code import machine

DPP8_WITHOUT_FI = 0xE9
ROW_SHARE = 0x150
_SMALL_FLOAT_FORMATS = {"8": 0, "6": 2, "4": 4}
_FORMAT_OPERANDS = (("cbsz", "matrix_a_fmt"), ("blgp", "matrix_b_fmt"))
# Where these are 0 they are printed, though a line need not give them.
_OPTIONAL = ("row_mask", "bank_mask", "dst_sel", "dst_unused", "src0_sel", "src1_sel", "format")
_OPTIONAL += ("op_sel_hi",)
_BARE = ("gds", "glc", "slc", "dlc", "scc", "sc0", "sc1", "nt", "nv", "lds")
_COMMA = re.compile(r", (?![^(]*\))")
_DPP_CONTROL = re.compile("quad_perm|wave_.*|row_(?!mask).*")


class Line(NamedTuple):
    """Printed text, taken apart. Each modifier is under the name that the table gives it."""

    mnemonic: str
    operands: tuple
    modifiers: dict

    def __str__(self):
        first, _, second = self.mnemonic.partition(" :: ")
        operands = ", ".join(self.operands).replace(", ::,", f" :: {second}")
        return " ".join(filter(None, [first, operands, *self.modifiers.values()]))

    def with_operand(self, index, text):
        return self._replace(operands=(*self.operands[:index], text, *self.operands[index + 1 :]))

    def without(self, *names):
        return self._replace(modifiers={k: v for k, v in self.modifiers.items() if k not in names})

    def plain(self, keep=""):
        return self.without(*(name for name in _OPTIONAL if name != keep))


def parse_line(text):
    """The halves of a dual instruction have the operand `::` between them."""
    if " :: " in text:
        x, y = map(parse_line, text.split(" :: "))
        return Line(f"{x.mnemonic} :: {y.mnemonic}", (*x.operands, "::", *y.operands), y.modifiers)
    mnemonic, _, rest = re.sub(r" ?/\*.*?\*/", "", text).partition(" ")
    *operands, last = _COMMA.split(rest)
    words = (
        [last] if mnemonic.startswith("s_") and ":" not in last and "(" in last else last.split()
    )
    if words and (operands or not (words[0] in _BARE or re.match(r"\w+:", words[0]))):
        operands.append(words.pop(0))
    return Line(mnemonic, tuple(operands), {_modifier_name(word): word for word in words})


def without_suffix(mnemonic):
    return re.sub("(_e32|_e64|_sdwa|_dpp)+$", "", mnemonic)


def _modifier_name(word):
    name = word.partition(":")[0]
    if _DPP_CONTROL.fullmatch(name):
        return "dpp_ctrl"
    return {"mul": "omod", "div": "omod", "neg": "blgp"}.get(name, name)


class RegisterClass(NamedTuple):
    bits: int
    is_mask: bool
    members: dict
    """By file (v, a or s), each register's number under its first index."""
    has_halves: bool


@cache
def register_class(chip, number, is_mask):
    _, bits, registers = chip.register_class(number)
    if is_mask:
        bits = 32 if "wavefrontsize32" in chip.features else 64
    members = {}
    for register, value in registers.items():
        found = re.fullmatch(r"([VAS])GPR(\d+)(_LO16|(_[VAS]GPR\d+)*)", register)
        if found and (not is_mask or register.count("GPR") * 32 == bits):
            members.setdefault(found[1].lower(), {})[int(found[2])] = value
    return RegisterClass(bits, is_mask, members, "VGPR0_LO16" in registers)


@cache
def _masks(opcode):
    """Whether each operand has a bit for each lane, so that its class follows the wave size."""
    chips = [machine("gfx1030", f"+wavefrontsize{size}") for size in (32, 64)]
    pairs = zip(*(chip.describe(opcode).operands for chip in chips), strict=True)
    return [
        narrow != wide and wide[2] >= 0 and "s" in register_class(chips[1], wide[2], False).members
        for narrow, wide in pairs
    ]


class Instance:
    def __init__(self, chip, opcode, suffix):
        self.chip, self.opcode, self.suffix = chip, opcode, suffix
        self.description = description = chip.describe(opcode)
        self.names = descriptions.operand_names(description)
        self.encoding = descriptions.encoding_of(description, opcode)
        self.flags = descriptions.flags_of(chip, opcode, description)
        self.classes = [
            register_class(chip, number, is_mask) if number >= 0 else None
            for (_, _, number, _), is_mask in zip(description.operands, _masks(opcode), strict=True)
        ]
        self.ties = {i: row[3] for i, row in enumerate(description.operands) if row[3] >= 0}
        self.values, self.registers = [], 0
        for index in range(len(self.names)):
            self._add_operand(index)

    def type_of(self, index):
        return self.description.operands[index][1]

    def _add_operand(self, index):
        members = self.classes[index].members if self.classes[index] else {}
        vectors = members.get("v") or members.get("a")
        if index in self.ties:
            register = self.values[self.ties[index]]
        elif vectors:
            register = vectors[self._vector_index(index)]
        elif members and (self.type_of(index) not in SOURCE_TYPES or self.classes[index].is_mask):
            register = members["s"][0]
        else:
            self.values.append(self._number(index))
            return
        self.values.append(register)
        self.registers |= 1 << index

    def _vector_index(self, index):
        """Far enough apart not to overlap, and in the banks that a dual instruction needs."""
        place = self.registers.bit_count()
        if self.encoding == "VOPD":
            is_three = self.description.ts_flags >> 30 & 1
            return 4 * place + ("Y" in self.names[index]) * (2 if is_three else 1)
        return place % 4 * 32 + place // 4 * 16

    def _number(self, index):
        name = self.names[index]
        if self.type_of(index) in LITERAL_TYPES:
            return 0x1234
        if name == "offset" and self.encoding == "SMEM" and "gfx12" not in self.chip.features:
            return 16  # with 0 it decodes as the form that has no offset
        if name == "cpol":
            return int("atomic_return" in self.flags)
        if name == "fi" and "dpp8" in self.names:
            return DPP8_WITHOUT_FI
        formats = re.search(r"_f(\d)_f(\d)", descriptions.opcode_name(self.opcode))
        for names, bits in zip(_FORMAT_OPERANDS, formats.groups() if formats else (), strict=False):
            if name in names:
                return _SMALL_FLOAT_FORMATS[bits]
        return 0

    def encode(self, numbers=(), registers=(), with_text=True):
        """With some operands changed; each is a pair of an index and a value."""
        values, marks = list(self.values), self.registers
        for is_register, changes in enumerate((numbers, registers)):
            for index, value in changes:
                for each in (index, *(i for i, tied in self.ties.items() if tied == index)):
                    values[each] = value
                    marks = marks & ~(1 << each) | is_register << each
        return self.chip.encode(self.opcode, values, marks, with_text)

    def number_fields(self):
        """The bits that its modifiers and other numbers reach."""
        ones = [(i, -1) for i, found in enumerate(self.classes) if not found]
        return self.encode(ones, (), False).word ^ self.encode((), (), False).word

    def decoded_alike(self, word, model, size):
        """What `word` decodes as, if that is the opcode that `model` decodes as."""
        found, wanted = (self.chip.decode(each % 256**size, size) for each in (word, model))
        return found if found and wanted and found.opcode in (wanted.opcode, self.opcode) else None

    def assemble(self, line):
        """With the suffix of the instance's form, which LLVM does not always print."""
        mnemonic, _, rest = str(line).partition(" ")
        suffix = "" if self.encoding == "VOPD" else self.suffix
        return self.chip.assemble(f"{without_suffix(mnemonic)}{suffix} {rest}")

    def assembled(self):
        """The example with every modifier at its default, or None if LLVM cannot assemble it."""
        found = self.assemble(parse_line(self.encode().text).plain())
        if not found and self.encoding == "SOPK":  # gfx11's waits take no register but null
            self.values[0] = self.chip.register_number("SGPR_NULL")
        elif not found and "dpp_ctrl" in self.names:  # 64-bit operations have only this control
            self.values[self.names.index("dpp_ctrl")] = ROW_SHARE
        return found or self.assemble(parse_line(self.encode().text).plain())

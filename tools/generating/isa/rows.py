"""The rows of one family of chips."""

import re
from functools import cache

from drylane.target.requirements import any_of

from generating.isa import descriptions, modifiers, operands
from generating.isa.descriptions import LITERAL_TYPES
from generating.isa.instances import Instance, parse_line
from generating.isa.machine_code import match_entries

SUFFIXES = ("_e32", "_e64", "_sdwa", "_sdwa", "_dpp", "_e64_dpp")
"""The suffix that asks for each of the assembler's variants."""
_GRAPHICS = re.compile(r"image_|exp$|export$|v_interp_|l?ds_(param|direct)_load")
_IMAGES = ("MIMG", "VIMAGE", "VSAMPLE")
# Instructions with rules of their own, which must not share a shape with their look-alikes.
_PECULIAR = re.compile(
    "rev|movrel|lane|div_scale|accvgpr|dot|gws|swizzle|ordered|fp8|bf8|^s_(?!load|buffer_load).*"
    "|wmma|swmmac|mfma|prefetch|async|cluster|_lds|v_pk_|mix|_64|_[bifu]64"
)


def _mnemonic_only(instance, coded):
    """Image, export and interpolation instructions are known only by their name and length."""
    features, size = instance.chip.features, coded.size
    shape = {"size": size, "operands": [], "modifiers": []}
    if instance.encoding == "EXP":
        return shape | {"mask": 0xFC000000}
    if instance.encoding in _IMAGES:
        if "gfx12-insts" in features:
            return shape | {"mask": 0xFC3FC000}
        if "gfx11-insts" in features:
            return shape | {"mask": 0xFFFC0000, "size": 8, "more": 1}
        is_rdna = "gfx10-insts" in features
        return shape | {"mask": 0xFDFC0000 | is_rdna, "size": 8, "more": 6 * is_rdna}
    variable = 0
    for bit in range(8 * size):
        other = instance.chip.decode(coded.word ^ 1 << bit, size)
        variable |= (
            bit >= 32 or (bool(other) and other.text.split()[0] == coded.text.split()[0])
        ) << bit
    return shape | {"mask": ~variable % 256**size}


def _probed(instance, default):
    chip = instance.chip
    kinds = [kind for _, kind, _, _ in instance.description.operands]
    size = default.size
    if "imm" in instance.names or any(kind in LITERAL_TYPES for kind in kinds):
        size = instance.description.size - (8 if LITERAL_TYPES[2] in kinds else 4)
    found = operands.OperandProbe(instance, default, size).operands()
    after = modifiers.ModifierProbe(instance, default, size).modifiers()
    variable = 0
    for operand in found:
        variable |= operands.mask_of(operand)
    fields, mask = variable, 0
    for modifier in after:
        variable |= modifiers.mask_of(modifier)
    word = default.word % 256**size
    wanted = chip.decodes and chip.decode(word, size)
    for bit in range(8 * size):
        if not variable >> bit & 1:
            other = wanted and chip.decode(word ^ 1 << bit, size)
            mask |= (not other or other._replace(word=word) != wanted) << bit
    for modifier in after:
        if modifier["name"] == "th" and {"atomic_return", "atomic_no_return"} & instance.flags:
            mask |= 1 << modifier["bits"][0]
        if len(modifier.get("decodes", ())) == 1:
            mask |= modifiers.mask_of(modifier)
    return {"size": size, "mask": mask, "operands": found, "modifiers": after, "fields": fields}


def _is_sound(opcode, assembled, decoded):
    """Loose predicates let LLVM assemble some instructions in another generation's encoding."""
    if not decoded or decoded.opcode == opcode or assembled.opcode != opcode:
        return bool(decoded) and decoded.opcode == opcode
    operands = (parse_line(each.text.replace(".l", "")).operands for each in (assembled, decoded))
    return decoded.size == assembled.size and len(set(operands)) == 1


class Family:
    def __init__(self, machines, predicates, only=""):
        """`machines` has each chip of the family in each mode. `only` selects mnemonics."""
        self.machines, self._predicates = machines, predicates
        self._shapes = {}
        self._having = cache(self._machines_with)
        self.skipped = []
        self.rows = {}
        ways = {}
        for mnemonic, opcode, needs, variant in match_entries():
            if self._having(needs) and re.match(only, mnemonic):
                ways.setdefault(opcode, []).append((mnemonic, needs, variant))
        for opcode, entries in ways.items():
            self._add(opcode, entries)

    def _machines_with(self, needs):
        return [each for each in self.machines if not needs & ~each.predicates]

    def _add(self, opcode, entries):
        mnemonic, needs, variant = entries[0]
        is_graphics = bool(_GRAPHICS.match(mnemonic))
        if is_graphics and (mnemonic, needs) in self.rows:
            return
        chips = [chip for _, each, _ in entries for chip in self._having(each)]
        chips.sort(key=self.machines.index)
        if "fake16" in descriptions.opcode_name(opcode):
            chips.sort(key=lambda chip: "real-true16" in chip.features)
        instance = Instance(chips[0], opcode)
        default = instance.encode() if is_graphics else instance.assembled()
        if not default:
            self.skipped.append((descriptions.opcode_name(opcode), instance.encode().text))
            return
        decoded = default if is_graphics or not chips[0].decodes else chips[0].decode(*default[1:3])
        if not _is_sound(opcode, default, decoded):
            self.skipped.append((descriptions.opcode_name(opcode), default.text))
            return
        if not instance.encoding:  # LLVM marks DPP and SDWA forms only as that
            instance.encoding = {0x3F: "VOP1", 0x3E: "VOPC"}.get(default.word >> 25 & 127, "VOP2")
        printed = parse_line(default.text).mnemonic if not is_graphics else default.text.split()[0]
        shape = self._shape(instance, default, printed, is_graphics)
        name = re.sub("(_e32|_e64|_sdwa|_dpp)+$", "", printed)
        bits = default.word % 256 ** shape["size"] & ~shape.get("fields", ~shape["mask"])
        requirement = any_of(*(self._predicates.requirement(each) for _, each, _ in entries))
        key = (printed, bits, re.sub("vcc_lo", "vcc", default.text))
        row = {
            "mnemonic": printed, "name": name, "suffix": SUFFIXES[variant], "bits": bits,
            "canonical": name if is_graphics else descriptions.canonical_name(opcode),
            "shape": shape, "requires": requirement, "opcode": opcode, "chip": chips[0],
            "spellings": {each for each, _, _ in entries}, "text": default.text,
        }  # fmt: skip
        row["decoded"] = decoded.opcode == opcode
        key = (mnemonic, needs) if is_graphics else key
        if earlier := self.rows.get(key):
            requirement = any_of(earlier["requires"], requirement)
            row = row if row["decoded"] and not earlier["decoded"] else earlier
            row["requires"] = requirement
        self.rows[key] = row

    def _shape(self, instance, default, printed, is_graphics):
        description = instance.description
        peculiar = tuple(_PECULIAR.findall(printed)) if instance.encoding != "VOPD" else ()
        rest = re.sub(r"(^|:: )\w+", "", default.text)
        key = (
            description,
            rest,
            peculiar,
            frozenset(instance.flags),
            instance.encoding,
            default.size,
        )
        if key not in self._shapes or is_graphics:
            shape = _mnemonic_only(instance, default) if is_graphics else _probed(instance, default)
            self._shapes[key] = shape | {
                "encoding": instance.encoding,
                "form": descriptions.form_of(description),
                "flags": " ".join(
                    sorted(instance.flags | ({"graphics"} if is_graphics else set()))
                ),
                "defs": descriptions.implicit_registers(description.defs),
                "uses": descriptions.implicit_registers(description.uses),
            }
        return self._shapes[key]

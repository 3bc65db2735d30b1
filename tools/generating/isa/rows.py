"""The rows of one family of chips."""

import re
from functools import cache

from drylane.target.requirements import all_of, any_of

from generating.isa import descriptions, modifiers, operands
from generating.isa.descriptions import LITERAL_TYPES
from generating.isa.instances import Instance, parse_line, without_suffix
from generating.isa.machine_code import match_entries

SUFFIXES = ("_e32", "_e64", "_sdwa", "_sdwa", "_dpp", "_e64_dpp")
"""The suffix that asks for each of the assembler's variants."""
_GRAPHICS = re.compile(r"image_|exp$|export$|v_interp_|l?ds_(param|direct)_load")
_IMAGES = ("MIMG", "VIMAGE", "VSAMPLE")
# Instructions with rules of their own, which must not share a shape with their look-alikes.
_PECULIAR = re.compile(
    "rev|movrel.*|lane|div_scale|accvgpr|dot|gws|swizzle|ordered|fp8|bf8|^s_(?!load|buffer_load).*"
    "|wmma|swmmac|mfma|prefetch|async|cluster|_lds|store|v_pk_|mix|_64|_[bifu]64"
    "|_b?f\\d+|ldexp|class|cvt.*"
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
    probe = modifiers.ModifierProbe(instance, default, size)
    after = probe.modifiers()
    if "TH_STORE" in probe.samples.get("th", ""):
        instance.flags.add("store_hints")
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
    if instance.encoding == "VOP1" and not variable:
        mask |= 0x80  # LLVM passes over its src0, but some codes with this bit mean DPP or SDWA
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
        self._graphics = set()
        self.rows = {}
        ways = {}
        for mnemonic, opcode, needs, variant in match_entries():
            if self._having(needs) and re.match(only, mnemonic):
                ways.setdefault(opcode, []).append((mnemonic, needs, variant))
        for opcode, entries in ways.items():
            chips = [chip for chip in machines if any(chip in self._having(e[1]) for e in entries)]
            if not re.search("_(t|fake)16", descriptions.opcode_name(opcode)):
                self._add(opcode, entries, chips[0], "")
                continue
            # Some are assembled both with and without halves of registers, but decoded only in one.
            for has_halves in (True, False):
                if alike := [c for c in chips if ("real-true16" in c.features) == has_halves]:
                    self._add(opcode, entries, alike[0], "!" * (not has_halves) + "real-true16")
        self._share_canonical_names()

    def _share_canonical_names(self):
        """Many forms with DPP have no pseudo-instruction of their own."""
        rows = self.rows.values()
        names = {row["name"]: row["canonical"] for row in rows if not row["shape"]["form"]}
        for row in rows:
            if row["shape"]["form"]:
                row["canonical"] = names.get(row["name"], row["canonical"])

    def _machines_with(self, needs):
        return [each for each in self.machines if not needs & ~each.predicates]

    def _add(self, opcode, entries, chip, mode):
        mnemonic, needs, _ = entries[0]
        is_graphics = bool(_GRAPHICS.match(mnemonic))
        if is_graphics and (mnemonic, needs, mode) in self._graphics:
            return  # another opcode for other sizes of its operands
        self._graphics.add((mnemonic, needs, mode))
        for suffix in dict.fromkeys(SUFFIXES[variant] for _, _, variant in entries):
            instance = Instance(chip, opcode, suffix)
            if default := instance.encode() if is_graphics else instance.assembled():
                break
        asks_decoder = default and chip.decodes and not is_graphics
        decoded = chip.decode(default.word, default.size) if asks_decoder else default
        if not _is_sound(opcode, default, decoded):
            return
        if not instance.encoding:  # LLVM marks DPP and SDWA forms only as that
            instance.encoding = {0x3F: "VOP1", 0x3E: "VOPC"}.get(default.word >> 25 & 127, "VOP2")
        printed = default.text.split()[0] if is_graphics else parse_line(default.text).mnemonic
        shape = self._shape(instance, default, printed, is_graphics)
        name = without_suffix(printed)
        ways = (self._predicates.requirement(each) for _, each, _ in entries)
        row = {
            "mnemonic": printed, "name": name, "suffix": suffix, "shape": shape,
            "bits": default.word % 256 ** shape["size"] & ~shape.get("fields", ~shape["mask"]),
            "canonical": name if is_graphics else descriptions.canonical_name(opcode),
            "requires": all_of(any_of(*ways), mode), "decoded": decoded.opcode == opcode,
            "spellings": {each for each, _, _ in entries}, "text": default.text, "chip": chip,
        }  # fmt: skip
        text = default.text.replace("vcc_lo", "vcc")
        self._merge((row["bits"], row["name"]) if is_graphics else (row["bits"], text, mode), row)

    def _merge(self, key, row):
        """LLVM has further opcodes for some rows, which only its assembler uses."""
        earlier = self.rows.get(key, row)
        fuller = max(earlier, row, key=lambda r: (len(r["shape"]["modifiers"]), r["decoded"]))
        self.rows[key] = fuller | {
            "decoded": earlier["decoded"] or row["decoded"],
            "requires": any_of(earlier["requires"], row["requires"]),
            "spellings": earlier["spellings"] | row["spellings"],
        }

    def _shape(self, instance, default, printed, is_graphics):
        """Probing is slow, so it is done once for all that LLVM describes and prints alike."""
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
            instance.number_fields(),
            "real-true16" in instance.chip.features,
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

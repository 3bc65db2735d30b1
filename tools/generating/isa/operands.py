"""Finds where each operand lies in an instruction, and what LLVM lets it be."""

import re
from functools import cache

from generating.isa.descriptions import BRANCH_TYPE, LITERAL_TYPES, SDWA_RESULT_TYPE, SOURCE_TYPES
from generating.isa.instances import parse_line

LITERAL_CODE = 255
# A scalar of each group that an operand may take or refuse: its code, and its 32 and 64-bit name.
_SCALARS = {
    "s": (4, "s4", "s[4:5]"),
    "vcc": (106, "vcc_lo", "vcc"),
    "vcc_hi": (107, "vcc_hi", None),
    "exec": (126, "exec_lo", "exec"),
    "exec_hi": (127, "exec_hi", None),
    "m0": (124, "m0", None),
    "null": (125, "null", "null"),
    "flat_base": (230, "src_flat_scratch_base_lo", "src_flat_scratch_base_lo"),
    "aperture": (235, "src_shared_base", "src_shared_base"),
    "scc": (253, "src_scc", "src_scc"),
    "lds_direct": (254, "src_lds_direct", None),
    "integer": (129, "1", "1"),
    "float": (242, "1.0", "1.0"),
    "literal": (LITERAL_CODE, "0x1234", "0x1234"),
}
_SYMBOLIC = {
    "s_[gs]etreg.*": "hwreg", "s_sendmsg.*": "sendmsg", "s_waitcnt": "waitcnt",
    "s_waitcnt_depctr|s_wait_alu": "depctr", "s_delay_alu": "delay", "s_version": "version",
    "s_set_gpr_idx_(on|mode)": "gpr_idx", "s_endpgm": "optional",
}  # fmt: skip
_OP_SEL_BITS = {"src0": 11, "src1": 12, "src2": 13, "vdst": 14}
_SOURCE_MODIFIERS = {"-": "neg", "n": "neg", "|": "abs", "s": "sext"}


def position(difference):
    """Of the only bit that is set, or None."""
    return difference.bit_length() - 1 if difference.bit_count() == 1 else None


def mask_of(operand):
    bits = (operand.get(key) for key in ("vector", "scalar", "acc", "half", "neg", "abs", "sext"))
    field = (1 << operand.get("width", 0)) - 1 << operand.get("at", 0)
    return field | sum({1 << bit for bit in bits if bit is not None})


@cache
def _register(chip, name):
    return chip.register_number(name)


class OperandProbe:
    def __init__(self, instance, default, size):
        self.instance, self.chip, self.default, self.size = instance, instance.chip, default, size
        self.base = instance.encode()
        self.line = parse_line(default.text)

    def operands(self):
        """In the order of the syntax."""
        found = {}
        for index in range(len(self.instance.names)):
            if index not in self.instance.ties and (place := self._place(index)) is not None:
                found[place] = self._operand(index, place)
        for place, text in enumerate(self.line.operands):
            if place not in found and text != "::":
                found[place] = self._fixed(place, text)
        return [_pruned(found[place]) for place in sorted(found)]

    def _changed(self, coded):
        before, after = (parse_line(each.text).operands for each in (self.base, coded))
        if len(after) > len(before):
            return len(before), after[-1]
        pairs = enumerate(zip(before, after, strict=True))
        return next(((place, new) for place, (old, new) in pairs if old != new), (None, ""))

    def _place(self, index):
        instance = self.instance
        if instance.names[index].endswith("_modifiers") or instance.names[index] == "old":
            return None
        if instance.classes[index]:
            other = instance.encode(registers=[(index, _register(self.chip, "SGPR7"))])
        else:
            other = instance.encode([(index, instance.values[index] ^ 1)])
        return self._changed(other)[0]

    def _operand(self, index, place):
        instance = self.instance
        name, kind = instance.names[index], instance.type_of(index)
        written = index < instance.description.results
        ties = [instance.names[i] for i, tied in instance.ties.items() if tied == index]
        if not name:
            is_number = not instance.classes[index] and kind not in SOURCE_TYPES
            name = "simm16" if is_number else "sdst" if written else f"src{place}"
        if name.startswith("imm") and instance.encoding == "VOPD":
            name = "immX" if place < self.line.operands.index("::") else "immY"
        operand = {
            "name": name,
            "written": written,
            "ties": " ".join(t for t in ties if t != "old"),
        }
        if kind in LITERAL_TYPES or name == "imm":
            return operand | {"kind": "literal", "type": SOURCE_TYPES.get(kind, "b32")}
        if instance.classes[index] or kind in SOURCE_TYPES:
            return self._source(operand, index, place)
        return operand | self._number(index, place)

    def _fixed(self, place, text):
        operands, encoding = self.line.operands, self.instance.encoding
        if text == "off":
            is_last = place == len(operands) - 1 and encoding in ("GLOBAL", "SCRATCH")
            return {"name": "saddr" if is_last else "vaddr", "kind": "fixed", "text": text}
        if not text.startswith("vcc"):
            return {"name": "src0", "kind": "fixed", "text": text}
        rest = tuple(other for other in operands if other != text)
        short = self.instance.assemble(self.line._replace(operands=rest))
        written = place < len(operands) - 1
        return {
            "name": "sdst" if written else "src2", "kind": "fixed", "type": "mask", "text": "vcc",
            "written": written, "optional": bool(short) and short.word == self.default.word,
        }  # fmt: skip

    def _number(self, index, place):
        instance = self.instance
        flips = [instance.encode([(index, 1 << bit)]) for bit in range(32)]
        zero = instance.encode([(index, 0)]).word
        width = next((bit for bit, flip in enumerate(flips) if flip.word == zero), 32)
        at = position(flips[0].word ^ zero)
        one, full = (self._changed(instance.encode([(index, n)]))[1] for n in (1, 2**width - 1))
        kind = "hex" if one == "0x1" else "small" if full[:2] == "0x" else "decimal"
        kind = "branch" if instance.type_of(index) == BRANCH_TYPE else kind
        kind = next((k for n, k in _SYMBOLIC.items() if re.fullmatch(n, self.line.mnemonic)), kind)
        field = (1 << width) - 1 << at
        if not self.chip.decode(self.default.word | field, self.size):  # it may not be negative
            width -= 1
            field = (1 << width) - 1 << at
        decoded = self.chip.decode(self.default.word | field, self.size)
        signed = parse_line(decoded.text).operands[place].startswith("-")

        def accepts(value):
            found = self.instance.assemble(self.line.with_operand(place, str(value)))
            return bool(found) and found.word == self.default.word & ~field | value << at & field

        highest = next(n for bits in range(width - signed, 0, -1) if accepts(n := 2**bits - 1))
        lowest = -(1 << width - 1) * ((signed or width == 16) and accepts(-(1 << width - 1)))
        return {
            "kind": kind, "at": at, "width": width, "signed": signed, "lowest": lowest,
            "highest": highest, "nonzero": not self._decodes(self.default.word & ~field),
        }  # fmt: skip

    def _source(self, operand, index, place):
        instance, found = self.instance, self.instance.classes[index]
        bits = found.bits if found else 32
        kind = SOURCE_TYPES.get(instance.type_of(index), f"b{bits}")
        operand |= {"type": "mask" if found and found.is_mask else kind, "count": -(-bits // 32)}
        operand |= self._layout(index) | self._source_modifiers(index)
        members = found.members if found else {}
        if vectors := members.get("v") or members.get("a"):
            operand["limit"] = min(256, max(vectors) + operand["count"] + (1 not in vectors))
            operand["aligned"] = 1 not in vectors
        accepts, decodes = [], []
        for group, text, word in self._candidates(operand, members, place):
            if self._assembles(place, text, word, group == "literal"):
                accepts.append(group)
            # LLVM's decoder crashes on some scalars that have no place.
            is_safe = group in "va" or "s" in members or instance.type_of(index) in SOURCE_TYPES
            asks_decoder = self.chip.decodes and is_safe and group != "literal"
            if self._decodes(word) if asks_decoder else group in accepts:
                decodes.append(group)
        for group in ("neg", "abs", "sext"):
            text, word = f"{group}({self.line.operands[place]})", self.default.word
            if group in operand and self._assembles(place, text, word | 1 << operand[group]):
                accepts.append(group)
        if vectors and operand["count"] > 1 and "vgpr-align2" in self.chip.features:
            odd = re.sub(r"\d+", lambda number: str(int(number[0]) + 1), self.line.operands[place])
            if not operand["aligned"] and not instance.assemble(self.line.with_operand(place, odd)):
                operand["aligned"] = True
                decodes.append("odd")
        if "gws" in instance.flags:  # where it must be even, LLVM describes it as a pair
            operand |= {"type": "b32", "count": 1}
            operand["aligned"] = not self.instance.assemble(self.line.with_operand(place, "v1"))
        if operand["type"] == "barrier":  # a barrier's number; the form with m0 is another row
            accepts = decodes = ["integer"]
        if instance.encoding == "TENSOR":  # null is the row without the operand
            decodes = accepts
        if operand["type"] == "mask":
            del operand["count"]
        return operand | {"accepts": " ".join(accepts), "decodes": " ".join(decodes)}

    def _layout(self, index):
        instance, found = self.instance, self.instance.classes[index]

        def word(name):
            change = [(index, _register(self.chip, name))]
            return instance.encode(registers=change, with_text=False).word

        has_halves = found and found.has_halves
        is_vector = found and ("v" in found.members or "a" in found.members)
        pattern = "VGPR{}_LO16" if has_halves else "VGPR{}" if is_vector else "SGPR{}"
        zero, scalar = word(pattern.format(0)), word("SGPR0")
        places = [position(word(pattern.format(1 << bit)) ^ zero) for bit in range(7)]
        if instance.type_of(index) == SDWA_RESULT_TYPE:
            return {"kind": "sdwa_result", "at": places[0], "width": 8}
        if is_vector:
            places.append(position(word(pattern.format(128)) ^ zero))
        elif not found or "s" not in found.members or self._has_constants(index, places):
            places.append(places[6] + 1)
        used = [bit for bit, place in enumerate(places) if place is not None]
        layout = {"at": places[used[0]], "width": len(used), "shift": used[0]}
        if is_vector and (bit := position(zero ^ scalar)) is not None:
            layout["vector" if zero >> bit & 1 else "scalar"] = bit
        if is_vector and len(found.members.keys() - {"s"}) == 2:
            layout["acc"] = position(word("AGPR0") ^ zero)
        if has_halves:
            # With DPP, LLVM's encoder takes the half from op_sel, where its parser has put it.
            half = position(word("VGPR0_HI16") ^ zero)
            layout["half"] = half or _OP_SEL_BITS.get(instance.names[index])
        if instance.names[index] == "vdstY" and layout["shift"]:
            other = instance.names.index("vdstX")
            layout["parity"] = self._layout(other)["at"]
        return layout

    def _has_constants(self, index, places):
        """Whether a scalar field has the eighth bit that constants need."""
        change = [(index, _register(self.chip, "SRC_SCC"))]
        zero = [(index, _register(self.chip, "SGPR0"))]
        words = [self.instance.encode(registers=c, with_text=False).word for c in (change, zero)]
        return places[6] is not None and (words[0] ^ words[1]) >> places[6] + 1 & 1

    def _source_modifiers(self, index):
        names, found = self.instance.names, {}
        if f"{names[index]}_modifiers" in names:
            modifiers = names.index(f"{names[index]}_modifiers")
            for bit in range(5):
                other = self.instance.encode([(modifiers, 1 << bit)])
                place, text = self._changed(other)
                if place is not None and other.word != self.base.word:
                    found[_SOURCE_MODIFIERS[text[0]]] = position(other.word ^ self.base.word)
        return found

    def _candidates(self, operand, members, place):
        """A value of each group, as text and in the example's word."""
        count, at, shift = operand["count"], operand["at"], operand.get("shift", 0)
        cleared = self.default.word & ~mask_of(operand)
        is_vector = "limit" in operand
        for file in "va":
            if file in members:
                text = re.sub("^[va]", file, self.line.operands[place])
                acc = operand.get("acc")
                yield file, text, self.default.word | (file == "a" and bool(acc)) << (acc or 0)
        if is_vector and "vector" not in operand and "scalar" not in operand:
            return
        cleared |= 1 << operand["scalar"] if "scalar" in operand else 0
        for group, (code, narrow, wide) in _SCALARS.items():
            if group in ("m0", "null") and "gfx11-insts" in self.chip.features:
                code ^= 1
            if group == "literal" and self.default.size == self.size + 8:
                code = LITERAL_CODE - 1  # it shares a literal of 64 bits
            text = narrow if count == 1 or group in ("null", "aperture", "scc") else wide
            if count > 2 and code < 128 and group != "null":
                text = f"s[4:{count + 3}]" if group == "s" else None
            if operand.get("kind") == "sdwa_result":
                code = 0 if group == "vcc" else code | 128 if code < 128 else 256
            if text and not code >> shift + operand["width"] and not code % (1 << shift):
                yield group, text, cleared | code >> shift << at

    def _assembles(self, place, text, word, has_literal=False):
        line = self.line.with_operand(place, text)
        found = self.instance.assemble(line)
        if not found and "op_sel_hi" in self.instance.names and "gfx12" in self.chip.features:
            # A packed f32 instruction reads only the first of two SGPRs, and must say so.
            return bool(self.instance.assemble(f"{line} op_sel_hi:[0,0,0]")) and "_f32" in line[0]
        size = max(self.default.size, self.size + 4 * has_literal)
        return bool(found) and found.size == size and not (found.word ^ word) % 256**self.size

    def _decodes(self, word):
        found = self.instance.decoded_alike(word, self.default.word, self.size)
        return bool(found) and "/*" not in found.text


def _pruned(operand):
    """Without what the table's reader takes for granted."""
    usual = {"count": 1, "shift": 0, "limit": 256, "lowest": 0, "ties": ""}
    return {
        key: value
        for key, value in operand.items()
        if value is not False and value is not None and usual.get(key) != value
    }

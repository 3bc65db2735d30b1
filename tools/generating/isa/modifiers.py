"""Finds the modifiers that follow an instruction's operands: their bits, values and order."""

from generating.isa.instances import ROW_SHARE, parse_line
from generating.isa.operands import position

_OWN_SYNTAX = ("omod", "dpp_ctrl", "dpp8", "format", "th", "bitop3", "bound_ctrl")
# The printer has no name for larger values, and aborts.
_VALUES = {"dst_sel": 7, "src0_sel": 7, "src1_sel": 7, "dst_unused": 3}
_MOST_BITS_TRIED_WHOLE = 4


def mask_of(modifier):
    return sum(1 << bit for bit in modifier["bits"] if bit >= 0)


def _elements(word):
    return word.partition(":")[2].strip("[]").split(",")


class ModifierProbe:
    def __init__(self, instance, default, size):
        self.instance, self.chip, self.default, self.size = instance, instance.chip, default, size
        self.base = instance.encode()
        self.line = parse_line(default.text)
        self.printed = parse_line(self.base.text).modifiers
        self.flips = {}
        """By modifier and by the bit of its value: the bit of the word, and how to flip it."""
        self.samples = dict(self.line.modifiers)
        for index, name in enumerate(instance.names):
            if not instance.classes[index]:
                self._flip_each_bit(index, name)

    def modifiers(self):
        """In the order of the syntax."""
        changes = [self._first_flip(name) for name in self.flips if name != "dpp_ctrl"]
        order = list(parse_line(self._flipped(changes).text).modifiers)
        for name in [*self.line.modifiers, *self.flips]:
            if name not in order:
                order.insert(self._place(name, order), name)
        return [each for each in map(self._modifier, order) if not self._is_ignored(each)]

    def _is_ignored(self, modifier):
        """Whether the assembler refuses a flag whose bit the decoder passes over."""
        if modifier["kind"] != "flag" or modifier.get("accepts") != [0] or not self.chip.decodes:
            return False
        decoded = self.chip.decode(self.default.word | mask_of(modifier), self.default.size)
        return bool(decoded) and modifier["name"] not in decoded.text.split()

    def _place(self, name, order):
        """For a modifier that a flip took away: after the one that it follows in the example."""
        earlier = list(self.printed)[: list(self.printed).index(name)]
        return max((order.index(other) + 1 for other in earlier if other in order), default=0)

    def _first_flip(self, name):
        flips = self.flips[name]
        is_printed = name in self.printed and name not in ("th", "op_sel_hi")
        return (0, 0) if is_printed else flips[max(flips) if name == "th" else min(flips)][1]

    def _flipped(self, changes):
        values = {}
        for index, bits in changes:
            if bits:
                values[index] = values.get(index, self.instance.values[index]) ^ bits
        return self.instance.encode(values.items())

    def _flip_each_bit(self, index, operand):
        if operand == "fi" and "dpp8" in self.instance.names:
            word = self.instance.encode([(index, self.instance.values[index] ^ 1)], (), False).word
            self.flips["fi"] = {0: (position(word ^ self.base.word), (index, 3))}
            self.samples["fi"] = "fi:1"
            return
        for bit in range(24):
            change = [(index, self.instance.values[index] ^ 1 << bit)]
            place = position(self.instance.encode(change, (), False).word ^ self.base.word)
            if place is None:
                continue
            after = parse_line(self.instance.encode(change).text).modifiers
            names = [n for n in self.printed | after if self.printed.get(n) != after.get(n)]
            if operand == "dpp_ctrl" or names:
                name = operand if operand == "dpp_ctrl" else names[0]
                word = after.get(name) or self.printed[name]
                if name != "th" or "0x" not in word:
                    self.samples[name] = word
                key = bit
                if ":[" in word and name not in _OWN_SYNTAX:
                    key = self._element(self.printed.get(name), after.get(name))
                self.flips.setdefault(name, {})[key] = (place, (index, 1 << bit))

    @staticmethod
    def _element(before, after):
        """Which element differs. An array that is not printed is all at its default."""
        if before and after:
            return [a != b for a, b in zip(_elements(before), _elements(after), strict=True)].index(
                True
            )
        return _elements(after).index("1") if after else _elements(before).index("0")

    def _modifier(self, name):
        flips, sample = self.flips.get(name, {}), self.samples[name]
        modifier = {"name": name, "kind": self._kind(name, sample)}
        modifier["bits"] = [flips[key][0] for key in sorted(flips)]
        if name == "th" and 0 not in flips:  # the bit that says whether an atomic returns
            modifier["bits"].insert(0, modifier["bits"][0] - 1)
        if name in self.line.modifiers:
            short = self.instance.assemble(self.line.without(name))
            is_optional = short and short.word == self.default.word
            modifier["always" if is_optional else "required"] = True
        if modifier["kind"] == "dpp8_fi":  # two codes of the field that otherwise holds src0
            low = self.flips[name][0][0]
            modifier |= {"bits": [low, low + 1], "decodes": [1, 2]}
        elif modifier["kind"] == "array":
            modifier |= self._array(name, flips, len(_elements(sample)))
        elif name == "dpp_ctrl":
            if self.instance.values[self.instance.names.index(name)] == ROW_SHARE:
                modifier |= {"lowest": ROW_SHARE, "highest": ROW_SHARE + 15}
        elif len(flips) > _MOST_BITS_TRIED_WHOLE:
            modifier |= self._range(name, modifier)
        elif flips and name != "th":
            modifier |= self._values(name, modifier)
        return modifier

    def _kind(self, name, sample):
        value = sample.partition(":")[2]
        if name in _OWN_SYNTAX:
            return name
        if name == "fi" and "dpp8" in self.instance.names:
            return "dpp8_fi"
        if self.line.mnemonic == "ds_swizzle_b32" and name == "offset":
            return "swizzle"
        if value[:1].isalpha() or (name.startswith("matrix_") and value):
            return "named"
        return (
            "flag"
            if not value
            else "array"
            if value[0] == "["
            else "hex"
            if "x" in value
            else "decimal"
        )

    def _with(self, name, flips, wanted):
        """The example's line and word with the modifier's bits set to those of `wanted`."""
        changes = [how for place, how in flips.values() if (self.base.word ^ wanted) >> place & 1]
        mask = sum(1 << place for place, _ in flips.values())
        line = parse_line(self._flipped(changes).text).plain(keep=name)
        return line, self.default.word & ~mask | wanted

    def _assembles(self, line, word):
        found = self.instance.assemble(line)
        return bool(found) and found.word == word

    def _array(self, name, flips, length):
        bits = [flips[key][0] if key in flips else -1 for key in range(length)]
        default = self.default.word & mask_of({"bits": bits})
        accepted = 0
        for key, (place, _) in flips.items():
            line, word = self._with(name, flips, default ^ 1 << place)
            # The half of a 16-bit register is written on the register as well.
            decoded = self.chip.decode(word % 256**self.size, self.size)
            lines = [line, decoded.text] if decoded else [line]
            accepted |= any(self._assembles(each, word) for each in lines) << key
        return {"bits": bits, "changeable": accepted}

    def _values(self, name, modifier):
        accepts, decodes, names = [], [], []
        values = range(_VALUES.get(name, 1 << len(modifier["bits"])))
        for value in values:
            wanted = sum((value >> i & 1) << bit for i, bit in enumerate(modifier["bits"]))
            line, word = self._with(name, self.flips[name], wanted)
            names.append(line.modifiers.get(name, "").partition(":")[2])
            accepts += [value] * self._assembles(line, word)
            decodes += [value] * self._decodes(word)
        found = {"names": " ".join(n or "-" for n in names)} if modifier["kind"] == "named" else {}
        for key, allowed in (("accepts", accepts), ("decodes", decodes)):
            if len(allowed) < 1 << len(modifier["bits"]):
                found[key] = allowed
        return found

    def _decodes(self, word):
        alike = self.instance.decoded_alike
        return not self.chip.decodes or bool(alike(word, self.default.word, self.size))

    def _range(self, name, modifier):
        if modifier["kind"] not in ("decimal", "hex"):
            return {}
        if not self._decodes(self.default.word | mask_of(modifier)):  # it may not be negative
            modifier["bits"].pop()
        bits, field = modifier["bits"], mask_of(modifier)
        line, word = self._with(name, self.flips[name], field)
        if self.chip.decodes:
            line = parse_line(self.chip.decode(word, self.size).text)
        signed = "-" in line.modifiers[name]

        def accepts(value):
            placed = sum((value >> i & 1) << bit for i, bit in enumerate(bits))
            given = line._replace(modifiers=line.modifiers | {name: f"{name}:{value}"})
            return self._assembles(given, self.default.word & ~field | placed)

        highest = next((n for w in range(len(bits) - signed, 0, -1) if accepts(n := 2**w - 1)), 0)
        lowest = -(1 << len(bits) - 1)
        found = {
            "signed": signed, "lowest": lowest * (signed and accepts(lowest)), "highest": highest,
            "nonzero": not self._decodes(self.default.word & ~field),
        }  # fmt: skip
        return {key: value for key, value in found.items() if value}

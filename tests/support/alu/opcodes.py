"""Makes a trial of an opcode from its row in `answers.py`, and judges the outcome."""

import inspect
import math
import re
from functools import cache
from random import Random

import numpy as np

from drylane.target import Target

from support.alu.answers import BITOP, ROWS, on_chip
from support.alu.kernels import Trial, alu_rows
from support.alu.numbers import DTYPES, bits_of, sample, value_of, width

THREADS = 128
_RESULT, _SOURCES, _CARRY = 8, (40, 72, 104), 2
_PATTERNS = [(re.compile(pattern), types, function) for pattern, types, function in ROWS]


@cache
def answer_for(name):
    """Its types, its function and the pattern's groups. A packed one does its plain twin's work."""
    plain = name.replace("v_pk_", "v_")
    for pattern, types, function in _PATTERNS if name != "v_pk_mov_b32" else ():
        if match := pattern.fullmatch(plain):
            return match.expand(types).split(), function, match.groups()
    return None


@cache
def plain_rows(chip):
    """By name, the form that has no DPP or SDWA, and that names halves if any does."""
    rows = [row for row in alu_rows(chip) if not row.form and row.encoding != "VOPD"]
    rows.sort(key=lambda row: (sum(each.half >= 0 for each in row.shape.operands), row.shape.size))
    return {row.canonical: row for row in rows}


class Operand:
    """Such as `f16*2`. Its bits are one Python integer."""

    def __init__(self, text, chip, is_packed):
        type, star, count = text.partition("*")
        self.is_scale = type == "scale"
        self.type = {"c": "u1", "scale": "b32"}.get(type) or on_chip(type, chip)
        self.is_list = bool(star) or is_packed
        self.count = int(count or 2) if self.is_list else 1
        self.size = width(self.type)
        self.registers = -(-self.size * self.count // 32)

    def joined(self, codes):
        return sum(code << n * self.size for n, code in enumerate(codes))

    def codes(self, bits):
        return [bits >> n * self.size & (1 << self.size) - 1 for n in range(self.count)]

    def sample(self, random):
        if self.is_scale:
            exponent = random.choice([*range(122, 133), 0, 1, 100, 150, 254])
            return exponent << 23 | random.getrandbits(23)
        if self.size == 1:
            return random.getrandbits(1)
        return self.joined(random.choices(_pool(self.type), k=self.count))

    def value(self, bits):
        values = [value_of(code, self.type) for code in self.codes(bits)]
        return values if self.is_list else values[0]

    def agrees(self, bits, wanted):
        """Any NaN will do for another, and anything in a format that has none."""
        for code, each in zip(self.codes(bits), wanted if self.is_list else [wanted], strict=True):
            right = bits_of(each, self.type)
            if code != right and not (
                self.type in DTYPES
                and (
                    (self.size < 8 and each != each)
                    or (
                        math.isnan(value_of(code, self.type))
                        and math.isnan(value_of(right, self.type))
                    )
                )
            ):
                return False
        return True


@cache
def _pool(type):
    random = Random(type)
    return [sample(random, type) for _ in range(500)]


def _named(file, first, count):
    return f"{file}[{first}:{first + count - 1}]"


class Opcode:
    """A scalar one runs once for each lane, with its operands in the SGPRs of the same numbers."""

    def __init__(self, name, chip, modifiers=""):
        self.name, self.chip, self.row = name, chip, plain_rows(chip)[name]
        self.wave = Target.parse(chip).wave
        (result, *sources), self._function, self._groups = answer_for(name)
        result, _, self.flag = result.partition("+")
        self._is_packed, self._is_scalar = name.startswith("v_pk_"), name.startswith(("s_", "v_s_"))
        self.result = None if result == "c" else Operand(result, chip, self._is_packed)
        self.flag = self.flag or "c" * (result == "c")
        self._takes_lane = "lane" in sources
        self.sources = [Operand(each, chip, self._is_packed) for each in sources if each != "lane"]
        random = Random(name)
        self.inputs = [[each.sample(random) for _ in range(THREADS)] for each in self.sources]
        if len(self.inputs) > 1 and sources[0] == sources[1]:
            self.inputs[1][:8] = self.inputs[0][:8]
        self.trial = self._trial(modifiers + f" bitop3:{BITOP}" * ("bitop3" in name))

    def _trial(self, modifiers):
        file, count = "vs"[self._is_scalar], self.result.registers if self.result else 0
        result, places = (12, [20, 24, 28]) if self._is_scalar else (_RESULT, list(_SOURCES))
        vcc, exec, mov = (
            ("vcc", "exec", "s_mov_b64") if self.wave == 64 else ("vcc_lo", "exec_lo", "s_mov_b32")
        )
        left, firsts, texts = [n for n, each in enumerate(self.sources) if each.size > 1], {}, []
        for operand in self.row.shape.operands:
            is_mask = not self._is_scalar and (
                operand.name == "sdst" or not (operand.written or left)
            )
            if is_mask:
                texts.append(vcc)
            elif operand.kind != "source":
                number = left.pop(0)
                self.inputs[number] = [self._literal(self.sources[number])] * THREADS
                self.inputs[0][0] = self._literal(self.sources[0])
                texts.append(hex(self.inputs[number][0]))
            else:
                first = result if operand.written else firsts.setdefault(left.pop(0), places.pop(0))
                texts.append(
                    f"v{first}.l" if operand.half >= 0 else _named(file, first, operand.count)
                )
        firsts |= dict.fromkeys(left, result)
        firsts |= {n: _CARRY for n, each in enumerate(self.sources) if each.size == 1}
        inputs = {result + n: [0] * THREADS for n in range(count)}
        for number, first in firsts.items():
            for n in range(self.sources[number].registers):
                inputs[first + n] = [bits >> 32 * n & 0xFFFFFFFF for bits in self.inputs[number]]
        inputs.setdefault(_CARRY, [0] * THREADS)
        outputs = (*range(result, result + count), *[_CARRY] * bool(self.flag))
        line = f"{self.row.mnemonic} {', '.join(texts)} {modifiers}"
        if self._is_scalar:
            lines = self._for_each_lane(line, inputs, outputs)
        elif "accvgpr" in self.name:
            moves = ["v_accvgpr_mov_b32 a200, a1"] if "mov" in self.name else []
            lines = [f"v_accvgpr_write_b32 {'a1' if moves else 'a200'}, v{_SOURCES[0]}", *moves]
            lines.append(f"v_accvgpr_read_b32 v{result}, a200")
        else:
            after = [f"{mov} {vcc}, {exec}", f"{mov} {exec}, -1"] * ("cmpx" in self.name)
            lines = [
                f"v_cmp_ne_u32 {vcc}, 0, v{_CARRY}",
                line,
                *after,
                f"v_cndmask_b32 v{_CARRY}, 0, 1, {vcc}",
            ]
        return Trial("\n".join(lines), inputs, outputs)

    def _literal(self, source):
        return bits_of(
            -2.7 if source.type in DTYPES else -5 if source.type[0] == "i" else 0xFFFB, source.type
        )

    def _for_each_lane(self, line, inputs, outputs):
        return [
            "s_mov_b32 m0, 0\n1:",
            *(f"v_readlane_b32 s{10 if n == _CARRY else n}, v{n}, m0" for n in inputs),
            f"s_cmp_lg_u32 s10, 0\n{line}\ns_cselect_b32 s10, 1, 0",
            *(f"v_writelane_b32 v{n}, s{10 if n == _CARRY else n}, m0" for n in outputs),
            f"s_add_u32 m0, m0, 1\ns_cmp_lt_u32 m0, {self.wave}\ns_cbranch_scc1 1b",
        ]

    def mistake(self, outputs, adjust=None):
        """The first, in words. `adjust` changes each element that is wanted."""
        function, known = self._function, {"g": self._groups, "chip": self.chip}
        asked = inspect.getfullargspec(function).kwonlyargs if inspect.isfunction(function) else ()
        extras = {name: known[name] for name in asked}
        for thread, words in enumerate(np.ascontiguousarray(outputs.T)):
            values = [
                each.value(bits[thread])
                for each, bits in zip(self.sources, self.inputs, strict=True)
            ]
            values += [thread % self.wave] * self._takes_lane
            if self._is_packed:
                wanted = [function(*half, **extras) for half in zip(*values, strict=True)]
            else:
                wanted = function(*values, **extras)
            wanted, flag = wanted if self.flag == "c" and self.result else (wanted, wanted)
            if adjust:
                wanted = list(map(adjust, wanted)) if self.result.is_list else adjust(wanted)
            if self.flag == "z":
                flag = bits_of(wanted, self.result.type) != 0
            is_right = not self.flag or words[-1] == bool(flag)
            if not is_right or (
                self.result
                and not self.result.agrees(int.from_bytes(words.tobytes(), "little"), wanted)
            ):
                return f"{self.name} of {values} gave {list(map(hex, words))}, not {wanted}, {flag if self.flag else ''}"
        return None

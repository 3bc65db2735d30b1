"""Machine code to rows, operands and modifiers. No text is made or read here."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from functools import cache, partial
from typing import NamedTuple, TypeAlias

from drylane.isa import constants
from drylane.isa.architecture import Architecture, architecture
from drylane.isa.memo import Memo
from drylane.isa.registers import fits_file
from drylane.isa.syntax.lanes import has_dpp_control
from drylane.isa.table import NO_BIT, Modifier, Operand, Row, Shape

LONGEST = 20
"""Bytes in the longest instruction."""
_SOURCE_NUMBERS = {"src0": 0, "src1": 1, "src2": 2}
_OP_SEL_BIT = 11
_SOFFSET_ENABLE, _OFFSET_AT, _SOFFSET_AT = 1 << 14, 32, 57
_UNUSED_SOURCE_AS_ZERO = (0x100 ^ 0x080) << 50
"""What loads a WMMA's scales has no src2. LLVM 22 puts v0 there, and later releases a 0."""


class RegisterOperand(NamedTuple):
    file: str
    """v, a, s or ttmp, or a special register such as vcc, exec_lo, m0, null or src_scc."""
    first: int | None
    """None for a special register."""
    count: int  # type: ignore[assignment]
    half: int | None
    """0 or 1 for the low or high half of a VGPR."""
    type: str
    written: bool


class ConstantOperand(NamedTuple):
    kind: str
    """`inline`, `literal`, `literal64`, or `field` for a number such as simm16."""
    value: int | float
    """An inline constant's number, a literal's bits as they are stored, or a field's bits. A
    branch's distance and a signed offset have their sign."""
    code: int
    """What the operand's field holds."""
    type: str
    written: bool = False


Value: TypeAlias = "RegisterOperand | ConstantOperand"


class Decoded(NamedTuple):
    name: str
    row: Row
    size: int
    operands: Mapping[str, Value]
    """By LLVM's names, those without a field too. One that is `off` is absent."""
    modifiers: Mapping[str, int]
    """Those that the row has. In `neg`, `abs`, `sext`, `neg_lo`, `neg_hi`, `op_sel` and
    `op_sel_hi`, bit i is for source i; bit 3 of `op_sel` is for the result."""
    word: int
    """All its bytes, as a little-endian number."""
    halves: tuple[Decoded, ...] = ()
    """X and Y of a dual instruction, each named as the single one but for `dual_`."""


def operand_in(isa: Architecture, operand: Operand, word: int) -> Value | None:
    """None if the bits are no such operand. A literal comes without its value."""
    field = word >> operand.at & (1 << operand.width) - 1
    count = isa.wave_size // 32 if operand.type == "mask" else operand.count
    if operand.kind == "fixed":
        name = "vcc_lo" if (operand.text, count) == ("vcc", 1) else operand.text
        return RegisterOperand(name, None, count, None, operand.type, operand.written)
    if operand.kind == "literal":
        kind = "literal64" if operand.type == "f64" else "literal"
        return ConstantOperand(kind, 0, constants.LITERAL, operand.type)
    if operand.kind == "sdwa_result":
        return _scalar(isa, operand, field & 127 if field & 128 else 106, count)
    if operand.kind != "source":
        sign = (operand.signed or operand.kind == "branch") << operand.width >> 1
        is_valid = field or not operand.nonzero
        return ConstantOperand("field", (field ^ sign) - sign, field, "b32") if is_valid else None
    groups = operand.decodes.split()
    if operand.vector != NO_BIT:
        is_vector = bool(word >> operand.vector & 1)
    elif operand.scalar != NO_BIT:
        is_vector = not word >> operand.scalar & 1
    else:
        is_vector = "v" in groups or "a" in groups
    if is_vector:
        return _vector(isa, operand, field << operand.shift, word, groups)
    return _scalar(isa, operand, field << operand.shift, count)


def _vector(
    isa: Architecture, operand: Operand, first: int, word: int, groups: list[str]
) -> Value | None:
    half = None
    if operand.half != NO_BIT:
        half = word >> operand.half & 1
        first %= operand.limit
    if operand.parity != NO_BIT:
        first |= ~word >> operand.parity & 1
    is_acc = word >> operand.acc & 1 if operand.acc != NO_BIT else "v" not in groups
    file = "a" if is_acc else "v"
    is_odd = first & operand.aligned and "odd" not in groups
    if file not in groups or is_odd or not fits_file(isa.has, first, operand.count, operand.limit):
        return None
    return RegisterOperand(file, first, operand.count, half, operand.type, operand.written)


def _scalar(isa: Architecture, operand: Operand, code: int, count: int) -> Value | None:
    found: Value
    if code in constants.INTEGERS:
        group = "integer"
        found = ConstantOperand("inline", constants.INTEGERS[code], code, operand.type)
    elif code in constants.FLOATS:
        group, found = (
            "float",
            ConstantOperand("inline", constants.FLOATS[code], code, operand.type),
        )
    elif code == constants.LITERAL:
        group, found = "literal", ConstantOperand("literal", 0, code, operand.type)
    elif code == constants.LITERAL64 and isa.has("64-bit-literals"):
        group, found = "literal", ConstantOperand("literal64", 0, code, operand.type)
    elif place := isa.scalars.at(code, count):
        file, first, group = place
        found = RegisterOperand(file, first, count, None, operand.type, operand.written)
    else:
        return None
    return found if group in operand.decodes.split() else None


def literal_size(value: Value) -> int:
    return {"literal": 4, "literal64": 8}.get(value[0], 0)


def modifier_in(isa: Architecture, modifier: Modifier, word: int) -> int | None:
    """None if the bits mean nothing."""
    value = modifier.value_in(word)
    if (modifier.decodes is not None and value not in modifier.decodes) or (
        modifier.nonzero and not value
    ):
        return None
    if modifier.kind == "dpp_ctrl":
        is_in_range = not modifier.highest or modifier.lowest <= value <= modifier.highest
        return value if is_in_range and has_dpp_control(isa, value) else None
    return value - 1 if modifier.kind == "dpp8_fi" else value


class _Node:
    """Splits rows by the bits that they all fix. Its branches are made when first taken."""

    __slots__ = ("branches", "mask", "rows")

    def __init__(self, rows: list[Row], known: int) -> None:
        common = -1 if len(rows) > 1 else 0
        for shape in {row.shape for row in rows}:
            common &= shape.mask
        self.mask = common & ~known
        self.rows = rows
        groups: dict[int, list[Row]] = {}
        for row in rows if self.mask else ():
            groups.setdefault(row.bits & self.mask, []).append(row)
        self.branches: Memo[int, _Node] = Memo(lambda key: _Node(groups.get(key, []), common))


def decoded_rows(isa: Architecture) -> list[Row]:
    rows = [row for row in isa.rows if "synonym" not in row.flags]
    if isa.has("gfx9-insts,!gfx10-insts"):
        rows += [
            row._replace(bits=row.bits | _SOFFSET_ENABLE, shape=shape)
            for row in rows
            if row.encoding == "SMEM" and (shape := _with_own_soffset_field(row.shape))
        ]
    if isa.has("gfx1250-insts"):
        scaled = [row for row in rows if row.name.startswith(("v_wmma_scale", "v_wmma_ld_scale"))]
        rows += [row._replace(bits=row.bits ^ _UNUSED_SOURCE_AS_ZERO) for row in scaled]
    return rows


@cache
def _with_own_soffset_field(shape: Shape) -> Shape | None:
    """gfx9 has a second place for an offset register that stands alone. No assembler uses it."""
    if not any((each.name, each.at) == ("soffset", _OFFSET_AT) for each in shape.operands):
        return None
    moved = copy(shape)
    vars(moved).pop("ignored", None)
    moved.operands = tuple(
        each._replace(at=_SOFFSET_AT) if each.name == "soffset" else each for each in shape.operands
    )
    return moved


class RowFinder:
    def __init__(self, isa: Architecture) -> None:
        rows = decoded_rows(isa)
        # A scaled matrix instruction starts with one that loads the scales, and includes it.
        self._root = _Node(sorted(rows, key=lambda row: -row.shape.size), 0)

    def candidates(self, word: int) -> list[Row]:
        """A few rows, among which is the word's if it has one."""
        node = self._root
        while mask := node.mask:
            node = node.branches[word & mask]
        return node.rows


@cache
def row_finder(isa: Architecture) -> RowFinder:
    return RowFinder(isa)


class _Plan(NamedTuple):
    """How to take apart the words of one shape. Each memo goes from a field's bits to its value."""

    operands: Sequence[tuple[Sequence[str], int, Memo[int, Value | None]]]
    modifiers: Sequence[tuple[str, int, Memo[int, int | None]]]


class Decoder:
    def __init__(self, isa: Architecture) -> None:
        self.isa = isa
        self._candidates = row_finder(isa).candidates
        self._plans: Memo[Shape, _Plan] = Memo(self._plan)
        self._operand_memo = cache(lambda each: Memo(partial(operand_in, isa, each)))
        self._modifier_memo = cache(lambda each: Memo(_modifier_reader(isa, each)))

    def decode(self, data: bytes, offset: int = 0) -> Decoded | None:
        """None if the bytes there are no instruction, or are cut short."""
        word = int.from_bytes(data[offset : offset + LONGEST], "little")
        for row in self._candidates(word):
            if not (word ^ row.bits) & row.shape.mask and (found := self.decode_as(row, word)):
                return found if offset + found.size <= len(data) else None
        return None

    def decode_as(self, row: Row, word: int) -> Decoded | None:
        """For a word that has the row's fixed bits."""
        shape = row.shape
        plan = self._plans[shape]
        operands: dict[str, Value] = {}
        extra = shape.extra_size(word) if shape.more else 0
        for names, mask, memo in plan.operands:
            value = memo[word & mask]
            if value is None:
                return None
            if type(value) is ConstantOperand and (size := literal_size(value)):
                extra = max(extra, size)
                value = value._replace(value=word >> 8 * shape.size & (1 << 8 * size) - 1)
            for name in names:
                operands[name] = value
        modifiers: dict[str, int] = {}
        for name, mask, numbers in plan.modifiers:
            number = numbers[word & mask]
            if number is None:
                return None
            modifiers[name] = number
        size = shape.size + extra
        found = Decoded(row.name, row, size, operands, modifiers, word & (1 << 8 * size) - 1)
        return _with_halves(found) if shape.encoding == "VOPD" else found

    def _plan(self, shape: Shape) -> _Plan:
        operands = [
            ((each.name, *each.ties.split()), each.mask, self._operand_memo(each))
            for each in shape.operands
            if each.text != "off"
        ]
        modifiers = [(each.name, each.mask, self._modifier_memo(each)) for each in shape.modifiers]
        modifiers += [(m.name, m.mask, self._modifier_memo(m)) for m in _further_modifiers(shape)]
        return _Plan(operands, modifiers)


def _modifier_reader(isa: Architecture, modifier: Modifier) -> Callable[[int], int | None]:
    if modifier.name == "op_sel":  # its last element is the result's, however many sources it has
        return lambda bits: bits >> _OP_SEL_BIT
    return lambda bits: modifier_in(isa, modifier, bits)


def _further_modifiers(shape: Shape) -> list[Modifier]:
    """What the syntax puts among the operands: source modifiers, and a scalar load's offset."""
    found: dict[str, list[int]] = {}
    further = []
    for operand in shape.operands:
        source, half = operand.name[:4], operand.name[4:]
        for kind, bit in (("neg", operand.neg), ("abs", operand.abs), ("sext", operand.sext)):
            if bit != NO_BIT:
                found.setdefault(kind + half, [NO_BIT] * 3)[_SOURCE_NUMBERS[source]] = bit
        if operand.name == "offset":
            bits = tuple(range(operand.at, operand.at + operand.width))
            further.append(Modifier("offset", "hex", bits, signed=operand.signed))
    return further + [Modifier(name, "array", tuple(bits)) for name, bits in found.items()]


def _with_halves(dual: Decoded) -> Decoded:
    names, canonicals = dual.name.split(" :: "), dual.row.canonical.split(" :: ")
    halves = []
    for letter, name, canonical in zip("XY", names, canonicals, strict=True):
        operands = {key[:-1]: value for key, value in dual.operands.items() if key[-1] == letter}
        modifiers = {key: value for key, value in dual.modifiers.items() if key == "bitop3"}
        if f"neg{letter}" in dual.modifiers:
            modifiers["neg"] = dual.modifiers[f"neg{letter}"]
        if canonical == "v_cndmask_b32" and "src2" not in operands:
            operands["src2"] = RegisterOperand("vcc_lo", None, 1, None, "mask", False)
        row = dual.row._replace(name=name, mnemonic=name, canonical=canonical)
        halves.append(Decoded(name, row, dual.size, operands, modifiers, dual.word))
    return dual._replace(halves=tuple(halves))


@cache
def decoder_for(isa: Architecture) -> Decoder:
    return Decoder(isa)


def decoder(chip_name: str, wave_size: int | None = None, changes: Sequence[str] = ()) -> Decoder:
    """It gives a 16-bit operand as the half of a register on every chip that has halves."""
    return decoder_for(architecture(chip_name, wave_size, ("+real-true16", *changes)))

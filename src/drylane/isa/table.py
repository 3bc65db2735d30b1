"""The instruction table: its rows, and the files in generated/ that hold them.

A row is one form of one instruction. Its `shape` has all that it shares with similar rows: which
bits are fixed, and the operands and modifiers in the order of the syntax.
"""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from functools import cache, cached_property, reduce
from operator import or_
from typing import Any, NamedTuple

from drylane.target.chips import Chip

# A chip is of the first family whose requirement it meets.
FAMILIES = (
    ("gfx1250", "gfx1250-insts"),
    ("gfx12", "gfx12-insts"),
    ("gfx115", "gfx11-insts,salu-float"),
    ("gfx11", "gfx11-insts"),
    ("gfx10", "gfx10-insts"),
    ("gfx942", "gfx940-insts"),
    ("gfx90a", "gfx90a-insts"),
    ("gfx9", "gfx9-insts"),
    ("gfx8", "gfx8-insts"),
    ("gfx6", ""),
)
BUFFERS_ONLY = ("gfx6", "gfx8")
"""The families of which only the buffer instructions are known."""
NO_BIT = -1


class Operand(NamedTuple):
    """One of the fields that commas separate. Places are bits of the instruction's number."""

    name: str
    """LLVM's name for it, such as vdst or src0. In a dual instruction it ends in X or Y."""
    kind: str = "source"
    """`source` is a register or constant, `fixed` has no bits, and `literal` follows the
    instruction. The others are numbers, each kind with a syntax of its own."""
    type: str = "b32"
    """Such as f16, v2f32 or b128. A `mask` has a bit a lane, so the wave size gives its count."""
    count: int = 1  # type: ignore[assignment]
    written: bool = False
    ties: str = ""
    """The operands that are this one again, such as the src2 of v_fmac_f32."""
    at: int = 0
    width: int = 0
    shift: int = 0
    """How many low bits of a register's number the field leaves out."""
    vector: int = NO_BIT
    """The bit that is set for a vector register. SDWA has `scalar`, its opposite."""
    scalar: int = NO_BIT
    acc: int = NO_BIT
    half: int = NO_BIT
    parity: int = NO_BIT
    """The bit whose opposite is the lowest of the register's number."""
    neg: int = NO_BIT
    abs: int = NO_BIT
    sext: int = NO_BIT
    accepts: str = ""
    """The files, the groups of `registers.py` and the source modifiers that a line may give."""
    decodes: str = ""
    """The same for machine code, which may do more. With `odd` it need not be `aligned`."""
    limit: int = 256
    aligned: bool = False
    text: str = ""
    optional: bool = False
    signed: bool = False
    lowest: int = 0
    highest: int = 0
    nonzero: bool = False
    """Whether a word with 0 here belongs to another row, which lacks the field."""

    @property
    def mask(self) -> int:
        bits = {self.vector, self.scalar, self.acc, self.half, self.parity}
        bits |= {self.neg, self.abs, self.sext}
        return (1 << self.width) - 1 << self.at | sum(1 << bit for bit in bits - {NO_BIT})


class Modifier(NamedTuple):
    """One of the words after the operands. Its default is in the row's bits."""

    name: str
    kind: str
    bits: Sequence[int]
    """The place of each bit of its value, or of each element. With none, it is always set."""
    required: bool = False
    always: bool = False
    """Whether it is printed even with its default."""
    accepts: Sequence[int] | None = None
    """The values that a line may give, if not all."""
    decodes: Sequence[int] | None = None
    names: str = ""
    changeable: int = 0
    """The elements of an array that may differ from their default."""
    signed: bool = False
    lowest: int = 0
    highest: int = 0
    nonzero: bool = False

    @property
    def mask(self) -> int:
        return sum(1 << bit for bit in self.bits if bit != NO_BIT)

    def value_in(self, word: int) -> int:
        value = sum((word >> bit & 1) << i for i, bit in enumerate(self.bits) if bit != NO_BIT)
        sign = self.signed << len(self.bits) >> 1
        return (value ^ sign) - sign if self.bits else 1

    def placed(self, value: int) -> int:
        return sum((value >> i & 1) << bit for i, bit in enumerate(self.bits) if bit != NO_BIT)


class Shape:
    def __init__(self, table: Table, fields: dict[str, Any]) -> None:
        self._table, self._fields = table, fields
        self.mask = int(fields["mask"], 16)
        """The bits that tell the row from others."""
        self.size: int = fields["size"]
        """In bytes, without a literal."""
        self.more: int = fields.get("more", 0)
        """The field that counts further words of an image instruction's addresses."""
        self.encoding: str = fields["encoding"]
        self.form: str = fields.get("form", "")
        self.suffix: str = fields["suffix"]
        """The suffix by which a line can ask for it."""

    @cached_property
    def ignored(self) -> int:
        """The bits that mean nothing."""
        masks = [each.mask for each in self.operands] + [each.mask for each in self.modifiers]
        used = reduce(or_, masks, self.mask)
        return 0 if "graphics" in self.flags else ~used & (1 << 8 * self.size) - 1

    def extra_size(self, word: int) -> int:
        return 4 * ((word & self.more) // (self.more & -self.more))

    @cached_property
    def flags(self) -> frozenset[str]:
        return frozenset(self._fields.get("flags", "").split())

    @cached_property
    def defs(self) -> frozenset[str]:
        return frozenset(self._fields.get("defs", "").split())

    @cached_property
    def uses(self) -> frozenset[str]:
        return frozenset(self._fields.get("uses", "").split())

    @cached_property
    def operands(self) -> tuple[Operand, ...]:
        return tuple(map(self._table.operand, self._fields["operands"]))

    @cached_property
    def modifiers(self) -> tuple[Modifier, ...]:
        return tuple(map(self._table.modifier, self._fields["modifiers"]))


class Row(NamedTuple):
    name: str
    """Without a suffix. That of a dual instruction is its two halves' with ` :: ` between."""
    mnemonic: str
    """As it is printed."""
    canonical: str
    """The name of LLVM's pseudo-instruction, which renaming does not change."""
    bits: int
    """With every operand's field 0, and every modifier at its default."""
    shape: Shape
    requires: str

    @property
    def encoding(self) -> str:
        """Such as SOP1, SMEM, VOP3, VOPD, DS, GLOBAL or MUBUF."""
        return self.shape.encoding

    @property
    def form(self) -> str:
        """dpp16, dpp8, sdwa or nothing."""
        return self.shape.form

    @property
    def flags(self) -> frozenset[str]:
        """Those of LLVM: salu, valu, trans, packed, dot, mai, dgemm, xdl, wmma, swmmac, may_load,
        may_store, atomic_return, atomic_no_return, gws, branch, and the counters vm_cnt, lgkm_cnt,
        exp_cnt, async_cnt and tensor_cnt. Of a `graphics` row only the name and length are known.
        With `store_hints`, `th` has the names that it has for stores.
        A `synonym` is a way to write what decodes as another row."""
        return self.shape.flags

    @property
    def defs(self) -> frozenset[str]:
        """What it writes without naming it: vcc, exec, scc, m0, mode and the like."""
        return self.shape.defs

    @property
    def uses(self) -> frozenset[str]:
        return self.shape.uses


class Table:
    """One family's file. Most jobs need few of its rows, so they are made when asked for."""

    def __init__(self, family: str) -> None:
        self.family = family
        path = os.path.join(os.path.dirname(__file__), "generated", f"{family}.txt")
        with open(path, encoding="ascii") as file:
            text = file.read()
        self._data = data = json.loads(text[text.index("\n{") :])
        self.requirements: list[str] = data["requirements"]
        self.operand = cache(lambda number: Operand(**data["operands"][number]))
        self.modifier = cache(lambda number: _modifier(data["modifiers"][number]))
        self._shape = cache(lambda number: Shape(self, data["shapes"][number]))

    def _row(self, fields: list[Any]) -> Row:
        name, suffix, canonical, bits, shape, requirement = fields
        return Row(
            name, name + suffix, canonical or name, int(bits, 16), self._shape(shape),
            self.requirements[requirement],
        )  # fmt: skip

    @cached_property
    def rows(self) -> list[Row]:
        return list(map(self._row, self._data["rows"]))

    @cached_property
    def _by_name(self) -> dict[str, list[list[Any]]]:
        found: dict[str, list[list[Any]]] = {}
        for fields in self._data["rows"]:
            found.setdefault(fields[0], []).append(fields)
        return found

    @property
    def names(self) -> list[str]:
        return list(self._by_name)

    def rows_named(self, name: str) -> list[Row]:
        return list(map(self._row, self._by_name.get(name, ())))

    @cached_property
    def aliases(self) -> dict[str, list[tuple[str, list[str]]]]:
        """For another spelling, each name that it stands for and with which suffixes."""
        found: dict[str, list[tuple[str, list[str]]]] = {}
        for alias, name, suffixes in self._data["aliases"]:
            found.setdefault(alias, []).append((name, suffixes.split()))
        return found

    def symbols(self, chip_name: str) -> tuple[dict[str, int], dict[str, int]]:
        """The chip's hardware registers by name, and its messages by their text."""
        number = dict(self._data["chips"]).get(chip_name)
        registers, messages = ({}, {}) if number is None else self._data["symbols"][number]
        return registers, messages


def _modifier(fields: dict[str, Any]) -> Modifier:
    frozen: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in fields.items()}
    return Modifier(**frozen)


def family_of(chip: Chip) -> str:
    return next(family for family, requirement in FAMILIES if chip.has(requirement))


table = cache(Table)

"""An instruction with all about it that is known at compile time, and the handlers that run it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from drylane.simulator.machine.instructions.alu.formats import (
    FORMATS,
    decoded,
    encoded,
    flushed,
    sign_extended,
)
from drylane.simulator.machine.instructions.alu.meanings import FUNCTIONS, LANE, MASK
from drylane.simulator.machine.jit.control import Variable
from drylane.simulator.machine.jit.values import (
    F16,
    F32,
    I32,
    I64,
    U32,
    U64,
    Bool,
    Float,
    Int,
    Number,
    Value,
    call,
    select,
)
from drylane.simulator.machine.state import SCC, Chunk, Wave, chunks, handler

ZEROED, SIGN_FILLED, KEPT = range(3)
"""What becomes of the bits around a result, numbered as in SDWA."""
_OUTPUT_FACTORS = (1, 2, 4, 0.5)
_HOST_ROUNDINGS = (1, 2, 3, 0)


class Field(NamedTuple):
    """Bits of an operand, with their modifiers."""

    low: int
    width: int
    neg: int = 0
    abs: int = 0
    sext: int = 0


class Source(NamedTuple):
    """A row takes one word of the step, and a scalar or a mask two: its slot and its constant."""

    format: str
    is_vector: bool = False
    fields: tuple[Field, ...] = ()
    is_list: bool = False
    flushes: bool = False


class Target(NamedTuple):
    """With a `width`, the result takes only a part of its register."""

    format: str
    low: int = 0
    width: int = 0
    rest: int = ZEROED
    omod: int = 0
    clamps: bool = False
    clamps_nan: bool = False
    flushes: bool = False
    saturates: bool = False


class Form(NamedTuple):
    function: str
    sources: tuple[Source, ...]
    target: Target | None
    sets_flag: bool
    settings: tuple[tuple[str, Any], ...] = ()
    is_packed: bool = False
    widens_floats: bool = True
    widens_integers: bool = False


class _Operand:
    """Scalars are read at once, since the lanes' loop would read them again."""

    def __init__(self, wave: Wave, source: Source, words: Iterator[U64]) -> None:
        self.source = source
        self._scalars: list[Int] = []
        if source.format == LANE:
            return
        self._slot = slot = next(words)
        if source.is_vector:
            return
        constant = next(words)
        if source.format == MASK:
            self._scalars = [wave.mask(slot) | constant]
        elif source.fields[0].width == 64:
            self._scalars = [wave.scalar(U64, slot) | constant]
        else:
            count = max(field.low + field.width + 31 for field in source.fields) // 32
            parts = [constant.to(U32), (constant >> 32).to(U32), *[U32(0)] * count]
            self._scalars = [wave.scalars[slot + n] | parts[n] for n in range(count)]

    def _bits(self, field: Field, chunk: Chunk | None) -> Int:
        rows = chunk if self.source.is_vector else None
        if field.width == 64:
            return rows.read_pair(self._slot) if rows else self._scalars[0]
        first, low = divmod(field.low, 32)
        numbers = range(first, (field.low + field.width + 31) // 32)
        words = [rows.read(self._slot + n) if rows else self._scalars[n] for n in numbers]
        bits = words[0] >> low | words[1] << 32 - low if words[1:] else words[0] >> low
        return sign_extended(bits, field.width) if field.sext else bits.field(0, field.width)

    def values(self, form: Form, chunk: Chunk | None) -> list[Value]:
        source = self.source
        if source.format == MASK:
            mask = self._scalars[0].view(U64)
            return [chunk.among(mask) if chunk else mask.bit(0)]
        if chunk and source.format == LANE:
            return [chunk.numbers]
        format, found = FORMATS[source.format], list[Value]()
        for field in source.fields:
            bits = self._bits(field, chunk)
            bits = bits & ~format.sign if field.abs else bits
            bits = bits ^ format.sign if field.neg else bits
            value = decoded(flushed(bits, format) if source.flushes else bits, format)
            if isinstance(value, F16) and form.widens_floats:
                value = value.to(F32)
            found.append(value.to(I64) if form.widens_integers else value)
        return found


def _evaluated(
    form: Form, operands: list[_Operand], chunk: Chunk | None
) -> tuple[list[Int], Bool | None]:
    """The codes of the result's elements, and the flag."""
    function, settings = FUNCTIONS[form.function], dict(form.settings)
    values = [operand.values(form, chunk) for operand in operands]
    result: Any
    if form.is_packed:
        result = [function(*half, **settings) for half in zip(*values, strict=True)]
    else:
        pairs = zip(form.sources, values, strict=True)
        result = function(
            *(each if source.is_list else each[0] for source, each in pairs), **settings
        )
    if form.target is None:
        return [], result
    result, flag = result if isinstance(result, tuple) else (result, None)
    elements = result if isinstance(result, list) else [result]
    return [_code(each, form.target) for each in elements], flag


def _code(value: Number, target: Target) -> Int:
    format = FORMATS[target.format]
    if target.omod or target.clamps:
        value = value if isinstance(value, Float) and value.bits > 16 else value.to(F32)
    if target.omod:
        value = value * _OUTPUT_FACTORS[target.omod]
    if target.clamps:
        inside = select(value > 0, select(value < 1, value, 1), 0)
        value = inside if target.clamps_nan else select(value != value, value, inside)
    code = encoded(value, format, target.saturates)
    code = flushed(code, format) if target.flushes else code
    return select(code == format.sign, 0, code) if target.omod else code


def _words(codes: list[Int], bits: int) -> list[U32]:
    if bits == 64:
        return [half.to(U32) for code in codes for half in (code, code >> 32)]
    words = [U32(0)] * ((len(codes) * bits + 31) // 32)
    for number, code in enumerate(codes):
        index, low = divmod(number * bits, 32)
        words[index] |= code.view(U32) << low
        if low + bits > 32:
            words[index + 1] |= code.view(U32) >> 32 - low
    return words


def _placed(word: U32, old: U32, target: Target) -> U32:
    if target.rest == SIGN_FILLED:
        return sign_extended(word, target.width).view(U32) << target.low
    word = word.field(0, target.width) << target.low
    return word | old & ~((1 << target.width) - 1 << target.low) if target.rest == KEPT else word


@handler
def scalar(wave: Wave, slot: U64, *words: U64, form: Form) -> None:
    rest = iter(words)
    codes, flag = _evaluated(form, [_Operand(wave, each, rest) for each in form.sources], None)
    if form.target:
        bits = FORMATS[form.target.format].bits
        wave.set_scalar(slot, codes[0] if bits == 64 else _words(codes, bits)[0])
    if form.sets_flag:
        wave.scalars[SCC] = (codes[0] != 0 if flag is None else flag).to(U32)


@handler
def vector(wave: Wave, slot: U64, enabled: U64, flag_slot: U64, *words: U64, form: Form) -> None:
    """`enabled` is the slot of the lanes that take part. The flag of the others is 0."""
    rest, active, target = iter(words), wave.mask(enabled), form.target
    operands = [_Operand(wave, each, rest) for each in form.sources]
    flags = Variable(U64(0))
    for chunk in chunks(wave):
        codes, flag = _evaluated(form, operands, chunk)
        if target:
            where = chunk.among(active)
            for number, word in enumerate(_words(codes, FORMATS[target.format].bits)):
                placed = _placed(word, chunk.read(slot), target) if target.width else word
                chunk.write(slot + number, placed, where)
        if form.sets_flag and flag is not None:
            flags.value |= chunk.placed(flag)
    if form.sets_flag:
        wave.set_mask(flag_slot, flags.value & active)


@handler
def set_rounding(wave: Wave, *, mode: int) -> None:
    """The host's, from MODE's number for it."""
    call("llvm.set.rounding", "void", [I32(_HOST_ROUNDINGS[mode]).typed])

"""MFMA and WMMA: gather each wave's matrices from its lanes, multiply, and scatter the result."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np

from drylane.dialects.intrinsics import integer_of
from drylane.ir.core import Value
from drylane.ir.floats import FORMATS, FloatFormat
from drylane.simulator.host.arrays import Array
from drylane.simulator.host.bits import as_bits, regrouped, signed, wrapped
from drylane.simulator.host.masks import ALL
from drylane.simulator.source.encoding import recast
from drylane.simulator.source.floats import (
    E8M0,
    as_f64,
    decoding,
    flushed,
    may_round,
    rounded,
    small_format,
    vanishes,
)
from drylane.simulator.source.ops.modes import MFMA_FLUSHES
from drylane.simulator.source.sites import OpSite, Step, models_matching
from drylane.simulator.source.values import (
    FLOATS,
    Held,
    Partial,
    Poison,
    choose,
    data_of,
    dtype_of,
    float_dtype,
    unknown_at,
    unknown_bits,
    viewed,
    with_unknown,
)
from drylane.support.diagnostics import DrylaneError
from drylane.target import Target
from drylane.target.matrix import (
    BLGP_NEGATES,
    CDNA,
    MIXED,
    MIXED_FORMATS,
    MatrixInstruction,
    find_by_name,
)
from drylane.target.matrix_layouts import layout, undefined_modifier

_MATRICES = ("a", "b", "c", "index", "a_scale", "b_scale")
_XF32_BITS = 0xFFFFE000
"""Those of an f32 that count: the fraction has ten."""
_E5M3 = FloatFormat(width=9, exponent_bits=5, fraction_bits=3, bias=15, special="ones")
"""A scale is the eight bits below its sign."""
_SCALE_FORMATS = (E8M0, _E5M3, FORMATS["f8E4M3FN"])
_ROUNDING = "matrix products were summed in f64 and rounded once; the chip's last bits may differ"


@lru_cache(256)
def _places(
    name: tuple[str, str, str, tuple[str, ...], str, str], operand: str, wave: int, **modifiers: int
) -> tuple[Array, Array, int, tuple[int, ...]]:
    """Each element's lane and its position there, the bits of one, and the lanes' copies."""
    found = layout(MatrixInstruction(*name[:4]).with_types(*name[4:]), operand, wave, **modifiers)
    lanes, offsets = (np.array(x).reshape(found.shape) for x in (found.lanes, found.offsets))
    return lanes, offsets // found.bits, found.bits, found.lane_copies


class _Operand:
    """How to read one matrix out of a register."""

    def __init__(
        self, site: OpSite, row: MatrixInstruction, role: str, total: int, **modifiers: int
    ):
        self._geometry = site.state.geometry
        name = row.name, row.scheme, row.requires, row.operands, row.a, row.b
        lanes, positions, self.bits, copies = _places(name, role, self._geometry.wave, **modifiers)
        self.count = total // self.bits
        if positions.max() >= self.count:
            raise site.op.error(f"has too few elements in operand {role} for {row.name}")
        self.index = lanes * self.count + positions
        self.copies = [lane * self.count for lane in copies[1:]]

    def by_wave(self, register: Array) -> Array:
        elements = regrouped(register, 8 * register.itemsize, self.bits, self.count)
        return self._geometry.by_wave(elements).reshape(len(elements), self._geometry.waves, -1)

    def read(self, register: Array) -> Array:
        """As (workgroups, waves, blocks, rows, columns) of raw elements."""
        return self.by_wave(register).take(self.index, 2, mode="wrap")


class _Product:
    """The step of one matrix instruction."""

    def __init__(self, site: OpSite, row: MatrixInstruction) -> None:
        self._site, self._state = site, site.state
        roles = dict(zip(row.operands, site.operands, strict=False))
        flags = {r: site.immediate(i) for i, r in enumerate(roles) if r not in _MATRICES}
        if row.a == MIXED:
            row = row.with_types(*(MIXED_FORMATS[flags[f"{side}_format"]] for side in "ab"))
        self._row, self._flags = row, flags
        unused = _absent_scales(row, roles)
        self._roles = [role for role in _MATRICES if role in roles and role not in unused]
        site.operands = [roles[role] for role in self._roles]
        modifiers: dict[str, int] = {
            name: flags[name] for name in ("cbsz", "abid", "blgp", "opsel") if name in flags
        }
        self._operands = {}
        for role in (*self._roles, "d"):
            own = {"opsel": flags[f"{role[0]}_opsel"]} if role.endswith("scale") else modifiers
            bits = (site.type if role == "d" else roles[role].type).bits
            self._operands[role] = _Operand(site, row, role, bits, **own)
        result = self._operands["d"]
        self._result_index = np.full(site.state.geometry.wave * result.count, -1)
        """For each element of a wave's result registers, its place in D, or -1."""
        self._result_index[result.index.ravel()] = np.arange(result.index.size)
        self._has_spare = bool((self._result_index < 0).any())
        self._scales = {side: _scales(site, flags.get(f"{side}_scale_format", 0)) for side in "ab"}
        flushes = row.a in ("f16", "bf16") and site.state.target.has(MFMA_FLUSHES)
        self._flush: Step = flushed if flushes else np.asarray
        self._notes = list(_caveats(row, site.state.target, flags))
        site.is_approximate = bool(set(self._notes) - {_ROUNDING})
        site.sums_floats = row.d != "i32"
        blgp = flags["blgp"] if row.a == "f64" and site.state.target.has(BLGP_NEGATES) else 0
        negations = blgp & 1, blgp >> 1 & 1, flags.get("a_negate", 0), flags.get("b_negate", 0)
        self._negates_product = sum(negations) % 2
        c_modifier = blgp >> 2 | flags.get("c_modifier", 0)
        self._negates_c, self._takes_abs_of_c = c_modifier & 1, c_modifier & 2

    def __call__(self, *values: Held) -> Held:
        site, row = self._site, self._row
        values = tuple(map(self._without_idle_lanes, values))
        registers = dict(zip(self._roles, values, strict=True))
        for text in self._notes:
            site.note(text)
        raw = {role: self._operands[role].read(data_of(value)) for role, value in registers.items()}
        a, b, c = (self._numbers(raw[role], role) for role in "abc")
        if row.is_sparse:
            a = _expanded(a, raw["index"])
        if "a_scale" in raw:
            a = a * self._scales["a"][raw["a_scale"]].repeat(row.scale_block, -1)
        if "b_scale" in raw:
            b = b * self._scales["b"][raw["b_scale"]].repeat(row.scale_block, -2)
        c = abs(c) if self._takes_abs_of_c else c
        total = (-a if self._negates_product else a) @ b + (-c if self._negates_c else c)
        if row.d == "i32":
            total = total.clip(-(2**31), 2**31 - 1) if self._flags.get("clamp") else total
            result = wrapped(total.astype(np.int64), 32)
        else:
            dtype = float_dtype(row.d)
            if site.errors:
                total = total + site.errors(total, abs(a) @ abs(b) + abs(c), dtype)
            result = as_bits(self._flush(rounded(total, dtype)))
        data = self._scatter(result, data_of(registers["c"]))
        if any(type(value) is Partial for value in values):
            tainted = unknown_at(result, np.broadcast_to(self._tainted(registers), result.shape))
            data = with_unknown(data, self._scatter(tainted, unknown_bits(registers["c"])), values)
        if self._state.suspects and site.sums_floats and not site.errors:
            data = self._opened(data, (a, b, c), data_of(registers["c"]))
        if self._has_spare and not row.is_tied:
            spare = self._result_index.reshape(-1, data_of(data).shape[2])[:1, None] < 0
            data = self._state.unknown_where(site, data, spare)
        data = self._check_copies(registers, data)
        elements = recast(data, 8 * result.itemsize, site.type.width, site.type.count)
        return viewed(elements, dtype_of(site.type))

    def _opened(self, data: Held, terms: tuple[Array, Array, Array], accumulator: Array) -> Held:
        """With what the order of the sums may change unknown: of a zero, that is only its sign."""
        dtype, known = float_dtype(self._row.d), data_of(data)
        rounds, is_zero = (
            self._scatter(test(*terms, dtype), accumulator) != 0 for test in (may_round, vanishes)
        )
        sign = np.array(1 << 8 * known.itemsize - 1, known.dtype)
        data = with_unknown(known, unknown_bits(data) | (rounds & is_zero) * sign, [data])
        if type(data) is Partial:
            data = Partial(known, data.unknown, {self._site: None, **data.origins})
        return self._state.unknown_where(self._site, data, rounds & ~is_zero)

    def _without_idle_lanes(self, value: Held) -> Held:
        """The instruction reads them too, and their registers may hold anything."""
        state = self._state
        if state.mask is ALL or not state.sanitize:
            return value
        idle = state.geometry.idle_lanes(state.mask)
        cause = Poison("runs in part of a wave, and reads the idle lanes too", ALL)
        return (
            choose(
                idle,
                Partial(data_of(value), unknown_at(data_of(value), ALL), {self._site: cause}),
                value,
            )
            if idle.any()
            else value
        )

    def _check_copies(self, registers: dict[str, Held], result: Held) -> Held:
        state = self._state
        for role in "ab":
            operand = self._operands[role]
            for distance in operand.copies:
                lanes = operand.by_wave(data_of(registers[role]))
                first, copy = (lanes.take(operand.index.ravel() + d, 2) for d in (0, distance))
                differs = state.geometry.lanes_of((first != copy).any(2))
                why = (
                    f"needs the same {role.upper()} in each 16 lanes on this chip, but they differ"
                )
                result = state.unknown_where(self._site, result, differs, why)
        return result

    def _numbers(self, raw: Array, role: str) -> Array:
        element = getattr(self._row, role)
        if element == "xf32":
            return as_f64((raw & _XF32_BITS).view(np.float32))
        if element in FLOATS:
            return as_f64(self._flush(raw.view(float_dtype(element))))
        if element[0] == "i":
            is_signed = self._flags.get(f"{role}_sign", 1)
            return as_f64(signed(raw, int(element[1:])) if is_signed else raw)
        return decoding(small_format(element, self._state.target)).take(raw)

    def _scatter(self, matrix: Array, accumulator: Array) -> Array:
        """Halves of registers that the result leaves alone have C's, as a tied instruction does."""
        operand = self._operands["d"]
        elements = matrix.reshape(*matrix.shape[:2], -1).take(self._result_index, 2, mode="wrap")
        if self._has_spare:
            elements = np.where(self._result_index < 0, operand.by_wave(accumulator), elements)
        return elements.reshape(len(elements), -1, operand.count)

    def _tainted(self, registers: dict[str, Held]) -> Array:
        """An unknown element spoils its own row or column of the result, and no more."""
        tainted: Any = False
        for role, value in registers.items():
            if type(value) is Partial:
                unknown = self._operands[role].read(value.unknown) != 0
                along = -2 if role[0] == "b" else -1
                tainted = tainted | (unknown if role == "c" else unknown.any(along, keepdims=True))
        return tainted


def _absent_scales(row: MatrixInstruction, roles: dict[str, Value]) -> list[str]:
    """A constant 0 means no scale: for a WMMA by itself, and for an MFMA where both are."""
    zeros: list[str] = [
        role for role in ("a_scale", "b_scale") if role in roles and integer_of(roles[role]) == 0
    ]
    return zeros if len(zeros) == 2 or row.scheme != CDNA else []


def _scales(site: OpSite, format: int) -> Array:
    """The value of each code of a scale."""
    if format >= len(_SCALE_FORMATS):
        raise site.unmodelled(f"with the scale format {format}")
    return decoding(_SCALE_FORMATS[format])


def _caveats(row: MatrixInstruction, target: Target, flags: dict[str, int]) -> Iterator[str]:
    if row.d != "i32":
        yield _ROUNDING
    cbsz, abid, blgp = (flags.get(name, 0) for name in ("cbsz", "abid", "blgp"))
    if problem := undefined_modifier(row, target.chip, cbsz, abid, blgp):
        yield f"{problem}, so the result is a guess"
    elif "blgp" in flags and 0 < cbsz < row.blocks.bit_length() - 1:
        yield "cbsz below the block count follows AMD's calculator; sources differ"


def _expanded(stored: Array, index: Array) -> Array:
    """A sparse A in full: each pair of stored elements lies among four columns."""
    hits = index[..., None] == np.arange(4)
    spread = np.where(hits, stored[..., None], 0)
    return spread.reshape(*spread.shape[:-2], -1, 2, 4).sum(-2).reshape(*spread.shape[:-2], -1)


@models_matching(r"llvm\.amdgcn\.(?:mfma|smfmac|wmma|swmmac)\..*")
def multiply(site: OpSite) -> Step:
    name, target = site.name, site.state.target
    while name and not (row := find_by_name(name, target)):
        name = name.rpartition(".")[0]  # type suffixes
    if not name or not row:
        raise site.unmodelled(f"on {target.chip.name}")
    try:
        return _Product(site, row)
    except DrylaneError as error:
        if error.diagnostics[0].file:
            raise
        raise site.unmodelled(f"({error.diagnostics[0].message})") from None

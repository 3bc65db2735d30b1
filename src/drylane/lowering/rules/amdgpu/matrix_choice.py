"""Which matrix instruction does a product, and what to say where none does."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

from drylane.ir.types import BF16, F16, F32, F64, I16, I32, I64, Type, vector
from drylane.lowering.builder import Builder
from drylane.lowering.floats.small import SMALL_FLOATS, own_types
from drylane.support.diagnostics import listed
from drylane.target import Target, matrix
from drylane.target.chips import WAVE_FEATURES
from drylane.target.matrix import MatrixInstruction
from drylane.target.requirements import all_of, any_of

_LLVM_SCALARS = {
    "double": F64, "float": F32, "half": F16, "bfloat": BF16, "i16": I16, "i32": I32, "i64": I64,
}  # fmt: skip
_OP_NAMES = {"mfma": "mfma", "smfmac": "sparse_mfma", "wmma": "wmma"}


class Choice:
    """An instruction in one wave size. `types` are those of the intrinsic's `a`, `b` and `c`."""

    __slots__ = ("needs", "needs_in_wave", "op_name", "row", "types")

    def __init__(self, row: MatrixInstruction, wave: int, families: list[str]) -> None:
        self.row = row
        self.needs = all_of(row.requires, *families)
        is_fixed = len(row.wave_sizes) == 1
        self.needs_in_wave = self.needs if is_fixed else all_of(self.needs, WAVE_FEATURES[wave])
        self.types = [_llvm_type(row.llvm_type(operand, wave)) for operand in "abc"]
        self.op_name = row.name
        if row.kind == "wmma" and row.name.endswith(f"{row.a}.{row.b}"):  # rocdl's own spelling
            self.op_name = f"{row.name[:-4]}_{row.b}"


class Product:
    """What an op asks for. `types` are those of A, B and C."""

    __slots__ = ("blocks", "choices", "elements", "kind", "scale_block", "shape", "types")

    def __init__(
        self,
        kind: str,
        shape: tuple[int, int, int],
        types: tuple[Type, Type, Type],
        blocks: int,
        scale_block: int,
        reduced: bool,
    ) -> None:
        self.kind, self.shape, self.types = kind, shape, types
        self.blocks, self.scale_block = blocks, scale_block
        a, b, c = map(_element_name, types)
        self.elements = ("xf32", "xf32", c) if reduced else (a, b, c)
        rows = matrix.find_by_shape(kind, *shape, *self.elements, blocks, scale_block)
        families = [
            small.family for type in types if (small := SMALL_FLOATS.get(type.element.text))
        ]
        self.choices = [
            Choice(row, wave, families)
            for row in rows
            for wave in row.wave_sizes
            if row.c == row.d and self._fits(row, wave)
        ]

    def choose(self, b: Builder) -> Choice:
        for choice in self.choices:
            # A pass is told no wave size: the types of the op say which it is meant for.
            if b.has(choice.needs if b.is_partial else choice.needs_in_wave):
                return choice
        subject = f"'{b.current.name}' {self._description()}"
        needs = any_of(*[choice.needs_in_wave for choice in self.choices])
        verdict = (
            "is not available on {chip}"
            if needs
            else "is no instruction of {chip} or any other chip"
        )
        raise b.refusal(f"{subject} {verdict}", self._alternatives, needs)

    def _fits(self, row: MatrixInstruction, wave: int) -> bool:
        counts = tuple([type.count for type in self.types])
        full = tuple([row.elements_per_lane(operand, wave) for operand in "abc"])
        # Four 4-bit elements fill half a register, and may come without the other half.
        least = row.m * row.k // wave
        return counts == full or (row.scheme == matrix.RDNA4 and counts == (least, least, full[2]))

    def _description(self) -> str:
        a, b, c = self.types
        if self.kind == "wmma":
            types = f"on {a}{'' if a is b else f' and {b}'} into {c}"
        elif self.elements[0] == "xf32":
            types = "xf32"
        else:
            types = " by ".join(dict.fromkeys([a.element.text, b.element.text]))
        return f"{_spell_shape(*self.shape, self.blocks)} {types}"

    def _alternatives(self, target: Target) -> Iterator[str]:
        name, rows = target.chip.name, matrix.instructions_of(target.chip)
        kinds = {row.kind for row in rows}
        if self.kind not in kinds:
            others = [f"amdgpu.{op}" for kind, op in _OP_NAMES.items() if kind in kinds]
            if others:
                yield f"{name} has {listed(others)}"
            else:
                yield f"{name} has no matrix unit; vector.contract works on every chip"
            return
        for type in dict.fromkeys([type.element for type in self.types]):
            for own in own_types(_element_name(type), target.has):
                if own != type.text:
                    yield f"{name} reads these bits as {own}, not as {type}"
        if self.types[0] is vector(2, F32) and self.kind == "mfma" and self.elements[0] != "xf32":
            yield "two f32 in a lane are for xf32, which needs the attribute reducePrecision"
        yield self._shapes([row for row in rows if row.kind == self.kind], target)

    def _shapes(self, rows: list[MatrixInstruction], target: Target) -> str:
        """The chip's shapes for these elements, or else the elements that it has shapes for."""
        a, b, c = map(_element_name, self.types)
        is_small = a in matrix.MIXED_FORMATS and b in matrix.MIXED_FORMATS
        rows = [row for row in rows if row.c == row.d and not row.is_tied]
        suited = [
            row.with_types(a, b)
            for row in rows
            if row.d == c
            and ((row.a, row.b) == (a, b) or (row.a == matrix.MIXED and is_small))
            and (self.kind == "mfma" or row.scale_block == self.scale_block)
            and (row.scale_block or not self.scale_block)
        ]
        place = f"on {target.chip.name}"
        if self.scale_block and not any(row.scale_block for row in rows):
            return f"{place}, use amdgpu.{self.kind} and apply the scales with arith ops"
        if not suited:
            pairs = dict.fromkeys(f"{row.a} into {row.d}" for row in rows)
            return f"{place} the types are {listed(pairs)}"
        suited.sort(key=lambda row: (row.blocks, row.m, row.k))
        shapes = [_spell_shape(row.m, row.n, row.k, row.blocks) for row in suited]
        if self.kind != "wmma":
            return f"{place}, the shapes for {a} operands are {listed(shapes)}"
        forms = [
            f"{shape} takes {row.elements_per_lane('a', target.wave)} {a} "
            f"and {row.elements_per_lane('c', target.wave)} {c} in a lane"
            for shape, row in zip(shapes, suited, strict=True)
        ]
        return f"{place} in wave{target.wave}, {listed(dict.fromkeys(forms))}"


product = cache(Product)


def _element_name(type: Type) -> str:
    element = type.element
    if element.is_integer:
        return f"i{element.width}"
    return SMALL_FLOATS[element.text].name if element.text in SMALL_FLOATS else element.text


def _llvm_type(text: str) -> Type:
    count, _, scalar = text.strip("<>").rpartition(" x ")
    return vector(int(count), _LLVM_SCALARS[scalar]) if count else _LLVM_SCALARS[scalar]


def _spell_shape(m: int, n: int, k: int, blocks: int) -> str:
    return f"{m}x{n}x{k}" + (f" ({blocks} blocks)" if blocks > 1 else "")

"""D = A * B + C on planes, a tile of D at a time, with its sums in the host's registers.

In every layout, up to 16 rows of a column of A lie in neighbouring lanes, and so do as many columns
of a row of B and of D. So a step along k is one vector of B times a few numbers of A. Tables, made
from the layouts while tracing, say where each tile finds them.
"""

from __future__ import annotations

from collections.abc import Callable
from itertools import product
from typing import NamedTuple, TypeAlias

from drylane.simulator.machine.jit.control import Variable, span
from drylane.simulator.machine.jit.functions import subroutine
from drylane.simulator.machine.jit.memory import Span, table
from drylane.simulator.machine.jit.text import current
from drylane.simulator.machine.jit.values import F32, F64, I32, U16, U64, Float
from drylane.simulator.machine.state import lanes
from drylane.target.matrix import RDNA3, MatrixInstruction
from drylane.target.matrix_layouts import layout

_RUN = 16
_Where: TypeAlias = Callable[[int, int, int], int]
"""From block, row and column to the place in the planes."""


class Product(NamedTuple):
    """`a` and `b` settle the types of a mixed instruction. `scale_halves` are a WMMA's opsels."""

    row: MatrixInstruction
    a: str
    b: str
    cbsz: int = 0
    abid: int = 0
    blgp: int = 0
    is_scaled: bool = False
    scale_halves: tuple[int, int] = (0, 0)
    clamps: bool = False

    @property
    def instruction(self) -> MatrixInstruction:
        return self.row.with_types(self.a, self.b)

    def where(self, operand: str) -> _Where:
        opsel = self.scale_halves[operand[0] == "b"] if operand.endswith("scale") else 0
        modifiers = {"cbsz": self.cbsz, "abid": self.abid, "blgp": self.blgp, "opsel": opsel}
        found = layout(self.instruction, operand, lanes(), **modifiers)
        pitch = 32 if operand == "d" and self.row.scheme == RDNA3 else found.bits
        _, rows, columns = found.shape

        def place(block: int, row: int, column: int) -> int:
            entry = (block * rows + row) * columns + column
            return found.offsets[entry] // pitch * lanes() + found.lanes[entry]

        return place


class _Tiling:
    """`d` has an entry for each tile. The other tables have one for each tile and step along k."""

    def __init__(self, job: Product) -> None:
        row = job.row
        self.kind: type[Float] = F64 if job.a == "f64" else F32
        self.columns = min(row.n, _RUN)
        # Half of the host's vector registers hold sums.
        self.rows = min(row.m, (16 if current().chunk == 16 else 4) * 32 // self.kind.bits)
        self.depth = row.k // 2 if row.is_sparse else row.k
        rows, columns = range(0, row.m, self.rows), range(0, row.n, self.columns)
        self._tiles = list(product(range(row.blocks), rows, columns))
        self.count = len(self._tiles)
        d = job.where("d")
        self.d = table(U16, [d(*tile) for tile in self._tiles])
        self.row_distances = [d(0, n, 0) - d(0, 0, 0) for n in range(self.rows)]
        steps = range(self.depth)
        self.a = self.left(job.where("a"), list(steps))
        self.b = self.right(job.where("b"), [n // 2 * 4 if row.is_sparse else n for n in steps])

    def left(self, where: _Where, along: list[int]) -> Span[U16]:
        return table(U16, [where(block, row, k) for block, row, _ in self._tiles for k in along])

    def right(self, where: _Where, along: list[int]) -> Span[U16]:
        places = [where(block, k, column) for block, _, column in self._tiles for k in along]
        return table(U16, places)

    def at(self, planes: U64, place: U16) -> Span[Float]:
        return Span(self.kind, Span(self.kind, planes).place(place))


@subroutine
def multiply(d: U64, a: U64, b: U64, c: U64, for_a: U64, for_b: U64, *, job: Product) -> None:
    """`for_a` has the indices of a sparse A, or the scales of A, and `for_b` those of B.

    C is D or lies apart from it. An integer C and D are i32, and their products are exact in f32.
    """
    tiling = _Tiling(job)
    width, distances = tiling.columns, tiling.row_distances
    run = job.row.scale_block if job.is_scaled else tiling.depth
    runs = tiling.depth // run
    is_chained = job.a in ("f32", "f64")  # the chip too adds these products to C one by one
    if job.is_scaled:
        a_scales = tiling.left(job.where("a_scale"), list(range(runs)))
        b_scales = tiling.right(job.where("b_scale"), list(range(runs)))
    for tile in span(0, tiling.count):
        target, addend = tiling.at(d, tiling.d[tile]), Variable(c)
        for part in span(tile * runs, tile * runs + runs):
            source = tiling.at(addend.value, tiling.d[tile])
            zero = tiling.kind(-0.0).splat(width)
            sums = [Variable(source.vector(at, width) if is_chained else zero) for at in distances]
            for k in span(0, run):
                _accumulate(
                    tiling, sums, part * run + k, a, b, for_a if job.row.is_sparse else None
                )
            for number, (at, each) in enumerate(zip(distances, sums, strict=True)):
                total = each.value
                if job.is_scaled:  # in f64, since one scale may undo the other
                    scale = tiling.at(for_b, b_scales[part]).vector(0, width).to(F64)
                    scale *= tiling.at(for_a, a_scales[part])[number].to(F64)
                    total = (total.to(F64) * scale).to(F32)
                target[at] = total if is_chained else _added(total, source.vector(at, width), job)
            addend.value = d


def _accumulate(
    tiling: _Tiling, sums: list[Variable[Float]], step: U64, a: U64, b: U64, indices: U64 | None
) -> None:
    in_a = tiling.a[step]
    left, right = tiling.at(a, in_a), tiling.at(b, tiling.b[step])
    factors = right.vector(0, tiling.columns)
    for number, each in enumerate(sums):
        if indices is not None:  # the four rows of B to choose from are neighbouring planes
            index = tiling.at(indices, in_a)[number].view(I32) & 3
            factors = right.vector(index * lanes(), tiling.columns)
        each.value = factors.intrinsic("fmuladd", left[number], each.value)


def _added(products: Float, c: Float, job: Product) -> Float:
    if job.row.d != "i32":
        return products + c
    exact, old = products.to(I32), c.view(I32)
    return (exact.intrinsic("sadd.sat", old) if job.clamps else exact + old).view(F32)

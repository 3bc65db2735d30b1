"""Which lane and register holds each element of a matrix instruction's operands."""

from __future__ import annotations

from collections.abc import Callable
from itertools import product
from typing import NamedTuple

from drylane.support.diagnostics import DrylaneError
from drylane.target import Chip
from drylane.target.matrix import CDNA, ELEMENT_BITS, GFX1250, RDNA3, RDNA4, MatrixInstruction

# (block, row, column) to the lane, and the element's position among those of that lane
Place = Callable[[int, int, int], tuple[int, int]]

# By blgp, the lane that B is read from: (lane + rotation) % period + first
_B_LANE_PATTERNS = (
    (0, 64, 0), (0, 32, 0), (0, 32, 32), (16, 64, 0),
    (0, 16, 0), (0, 16, 16), (0, 16, 32), (0, 16, 48),
)  # fmt: skip
_INDEX_BITS, _SCALE_BITS = 2, 8


class MatrixLayout(NamedTuple):
    """Element (block, row, column) is entry `(block * rows + row) * columns + column`.

    It takes `bits` bits from `offsets[entry]` on, in the registers of `lanes[entry]`: its register
    is `offset // 32`. It must be repeated at that lane plus each of `lane_copies`.
    """

    shape: tuple[int, int, int]
    bits: int
    lanes: tuple[int, ...]
    offsets: tuple[int, ...]
    lane_copies: tuple[int, ...] = (0,)


def layout(
    instruction: MatrixInstruction,
    operand: str,
    wave: int,
    *,
    cbsz: int = 0,
    abid: int = 0,
    blgp: int = 0,
    opsel: int = 0,
) -> MatrixLayout:
    """Where the instruction finds `a`, `b`, `c`, `index`, `a_scale` or `b_scale`, or puts `d`.

    A sparse A is given as stored, m by k/2: its element (row, j) belongs in column
    `j // 2 * 4 + index[row, j]`. Scales are m by k/scale_block and k/scale_block by n. `opsel`
    picks the upper halves of RDNA3's 16-bit C and D, the byte of an MFMA's scale, the half of the
    wave that holds a WMMA's scales, or SWMMAC's set of indices.
    """
    if instruction.scheme == GFX1250 and instruction.is_sparse:
        raise DrylaneError(
            f"the layout of the sparse matrices of {instruction.name} is not modelled"
        )
    if operand in ("c", "d"):
        return _accumulator(instruction, ELEMENT_BITS[getattr(instruction, operand)], wave, opsel)
    if operand in ("a_scale", "b_scale"):
        return _scales(instruction, operand, opsel)
    if operand == "index":
        return _sparse_indices(instruction, wave, cbsz, abid, opsel)
    found = _source(instruction, operand, wave)
    if not _broadcasts(instruction):
        return found
    if operand == "a":
        return _from_one_block(found, cbsz, abid)
    rotation, period, first = _B_LANE_PATTERNS[blgp]
    return found._replace(lanes=tuple((lane + rotation) % period + first for lane in found.lanes))


def undefined_modifier(
    instruction: MatrixInstruction,
    chip: Chip,
    cbsz: int = 0,
    abid: int = 0,
    blgp: int = 0,
    opsel: int = 0,
) -> str:
    """Why AMD's documents give these values no meaning for the instruction, or "" if they do."""
    if opsel and instruction.scheme == RDNA4 and not instruction.is_sparse:
        return f"{instruction.name} takes no opsel on {chip.name}"
    if opsel > 1 and instruction.scale_block and instruction.scheme == GFX1250:
        return f"opsel={opsel} must be 0 or 1, since it picks the lanes that hold the scales"
    if opsel > 3 and instruction.scale_block:
        return f"opsel={opsel} must be below 4, since it picks a byte of the scale"
    if not _broadcasts(instruction):
        return ""
    if cbsz >= instruction.blocks.bit_length():
        return f"cbsz={cbsz} needs 2^{cbsz} blocks, and {instruction.name} has {instruction.blocks}"
    if abid >> cbsz:
        return f"abid={abid} names no block: cbsz={cbsz} makes groups of {1 << cbsz}"
    if blgp and chip.has("gfx940-insts") and instruction.blocks == 1 and instruction.a != "f32":
        return f"{instruction.name} takes no blgp on {chip.name}"
    return ""


def index_sets(instruction: MatrixInstruction, wave: int) -> int:
    """How many sets of sparse indices a register holds, for `abid` or `opsel` to pick from."""
    return max(1, 32 // (max(layout(instruction, "index", wave).offsets) + _INDEX_BITS))


def _broadcasts(instruction: MatrixInstruction) -> bool:
    """The f64 instructions ignore cbsz and abid, and on CDNA3 their blgp negates."""
    return "blgp" in instruction.operands and instruction.a != "f64"


def _tabulate(shape: tuple[int, int, int], bits: int, place: Place, pitch: int = 0) -> MatrixLayout:
    """`pitch` is the bits from one position in a lane to the next, if that is not `bits`."""
    places = [place(*element) for element in product(*map(range, shape))]
    lanes, positions = zip(*places, strict=True)
    return MatrixLayout(
        shape, bits, lanes, tuple(position * (pitch or bits) for position in positions)
    )


def _shifted(found: MatrixLayout, bits: int) -> MatrixLayout:
    return found._replace(offsets=tuple(offset + bits for offset in found.offsets))


def _deal(index: int, run: int, width: int, lanes: int) -> tuple[int, int]:
    """Runs of `run` elements go to the groups of `width` lanes in turn, round-robin.

    Gives the first lane of the group that gets element `index`, and its position there.
    """
    rounds, group = divmod(index // run, lanes // width)
    return group * width, rounds * run + index % run


def _in_wave64(found: MatrixLayout) -> MatrixLayout:
    """RDNA4's wave64 layout from its wave32 one: the upper registers move to the upper lanes."""
    half = max(32, (max(found.offsets) + found.bits) // 2)
    places = zip(found.lanes, found.offsets, strict=True)
    return found._replace(
        lanes=tuple(lane + 32 * (offset // half) for lane, offset in places),
        offsets=tuple(offset % half for offset in found.offsets),
    )


def _run_along_k(instruction: MatrixInstruction, bits: int, depth: int, groups: int) -> int:
    """How many elements that are neighbours along k are neighbours in a lane."""
    if instruction.scheme == RDNA4:
        return depth // (4 if bits == 16 else 2)
    if instruction.scheme == GFX1250 and bits == 8 and "a_format" not in instruction.operands:
        return 8
    return min(depth // groups, 32 if bits < 8 else 128 // bits)


def _source(instruction: MatrixInstruction, operand: str, wave: int) -> MatrixLayout:
    bits = ELEMENT_BITS[getattr(instruction, operand)]
    blocks, m, n, k = instruction.blocks, instruction.m, instruction.n, instruction.k
    depth = k // 2 if operand == "a" and instruction.is_sparse else k
    lanes = {CDNA: 64, RDNA3: 16}.get(instruction.scheme, 32)
    groups = lanes // (n * blocks)
    run = _run_along_k(instruction, bits, depth, groups)

    def place(block: int, across: int, along: int) -> tuple[int, int]:
        first_lane, position = _deal(along, run, n * blocks, lanes)
        # An A of more rows than B has columns is two such matrices, one after the other.
        return first_lane + block * n + across % n, position + across // n * (depth // groups)

    if operand == "a":
        found = _tabulate((blocks, m, depth), bits, place)
    else:
        found = _tabulate((blocks, k, n), bits, _transposed(place))
    if instruction.scheme == RDNA3:
        return found._replace(lane_copies=tuple(range(0, wave, 16)))
    return _in_wave64(found) if wave > lanes else found


def _accumulator(instruction: MatrixInstruction, bits: int, wave: int, opsel: int) -> MatrixLayout:
    blocks, m, n = shape = instruction.blocks, instruction.m, instruction.n
    run = 1 if bits == 64 else {CDNA: 4, RDNA3: 1}.get(instruction.scheme, 8)
    lanes = 32 if instruction.scheme == RDNA4 else wave

    def place(block: int, row: int, column: int) -> tuple[int, int]:
        if bits == 64:  # the blocks lie side by side, not one below the other
            first_lane, position = _deal(row, run, n * blocks, lanes)
            return first_lane + block * n + column, position
        first_lane, position = _deal(block * m + row, run, n, lanes)
        return first_lane + column, position

    if instruction.scheme == RDNA3:  # one element a register, whatever its size
        return _shifted(_tabulate(shape, bits, place, pitch=32), 16 if opsel and bits == 16 else 0)
    found = _tabulate(shape, bits, place)
    return _in_wave64(found) if wave > lanes else found


def _sparse_indices(
    instruction: MatrixInstruction, wave: int, cbsz: int, abid: int, opsel: int
) -> MatrixLayout:
    """Two bits for each stored element of A, in A's lane and order. A register has several sets."""
    a = _source(instruction, "a", wave)
    offsets = tuple(offset // a.bits * _INDEX_BITS for offset in a.offsets)
    found = a._replace(bits=_INDEX_BITS, offsets=offsets)
    set_bits = max(offsets) + _INDEX_BITS
    chosen = opsel
    if instruction.scheme == CDNA:  # any cbsz makes it take the first set
        chosen = 0 if cbsz & 3 else abid
    return _shifted(found, chosen * set_bits % 32)


def _scales(instruction: MatrixInstruction, operand: str, opsel: int) -> MatrixLayout:
    side = instruction.m if operand == "a_scale" else instruction.n
    count = instruction.k // instruction.scale_block

    def place(_: int, across: int, along: int) -> tuple[int, int]:
        if instruction.scheme == CDNA:  # one scale a lane, beside the elements that it scales
            return along * side + across, opsel
        return (across + side * opsel) % 32, along  # a lane has those of a whole row or column

    if operand == "a_scale":
        return _tabulate((1, side, count), _SCALE_BITS, place)
    return _tabulate((1, count, side), _SCALE_BITS, _transposed(place))


def _transposed(place: Place) -> Place:
    return lambda block, row, column: place(block, column, row)


def _from_one_block(a: MatrixLayout, cbsz: int, abid: int) -> MatrixLayout:
    """Each group of 2^cbsz blocks reads the A of its block number `abid`."""
    blocks, rows, columns = a.shape
    size = rows * columns
    sources = [(block >> cbsz << cbsz | abid % (1 << cbsz)) % blocks for block in range(blocks)]
    lanes = (lane for block in sources for lane in a.lanes[block * size : (block + 1) * size])
    return a._replace(lanes=tuple(lanes))

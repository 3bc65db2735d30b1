"""The steps of a matrix instruction. None of them looks at EXEC."""

from __future__ import annotations

from drylane.simulator.machine.events import Kind, record
from drylane.simulator.machine.instructions.matrix.tiles import Product, multiply
from drylane.simulator.machine.instructions.matrix.unpacking import Packing, pack, unpack
from drylane.simulator.machine.jit.control import Variable, span, when
from drylane.simulator.machine.jit.memory import buffer
from drylane.simulator.machine.jit.values import U32, U64
from drylane.simulator.machine.state import Wave, chunks, handler, lanes

RDNA3_LANES = 16
"""Those that hold all of A, or of B."""


@handler
def product(wave: Wave, *slots: U64, job: Product, packings: tuple[Packing, ...]) -> None:
    """The operands are D, A, B and C, and then the indices, or the scales of A and B."""
    rows = [wave.row(slot).address for slot in slots]
    planes = []
    for number, (address, packing) in enumerate(zip(rows, packings, strict=True)):
        if packing.is_planes and number in (0, 3):  # A and B are copied, since D may lie over them
            planes.append(address)
            continue
        planes.append(buffer(U64 if packing.bits == 64 else U32, packing.count * lanes()).address)
        if number:
            unpack(address, planes[-1], packing=packing)
    multiply(*planes, *[U64(0)] * (6 - len(planes)), job=job)
    if not packings[0].is_planes:
        pack(rows[0], planes[0], packing=packings[0])


@handler
def check_copies(wave: Wave, site: U64, complaint: U64, first: U64, count: U64) -> None:
    """Each 16 lanes must repeat the first 16."""
    differing = Variable(U64(0))
    for slot in span(first, first + count):
        row = wave.row(slot)
        for lane in range(RDNA3_LANES, lanes(), RDNA3_LANES):
            differs = row.vector(lane, RDNA3_LANES) != row.vector(0, RDNA3_LANES)
            differing.value |= differs.mask() << lane
    with when(differing.value != 0, rarely=True):
        record(wave, Kind.MISUSE, site, differing.value, region=complaint)


@handler
def fill_rows(wave: Wave, target: U64, count: U64, bits: U64) -> None:
    """The rows take the low and the high half of `bits` in turn."""
    for number in span(0, count):
        for chunk in chunks(wave):
            chunk.write(target + number, (bits >> number * 32).to(U32))


@handler
def spread_byte(wave: Wave, target: U64, source: U64, constant: U64) -> None:
    """Each byte of two rows becomes the lowest of a scalar."""
    word = ((wave.scalars[source] | constant.to(U32)) & 0xFF) * 0x01010101
    for chunk in chunks(wave):
        chunk.write(target, word)
        chunk.write(target + 1, word)


@handler
def shift_rows(wave: Wave, target: U64, source: U64, count: U64, shift: U64) -> None:
    for number in span(0, count):
        for chunk in chunks(wave):
            chunk.write(target + number, chunk.read(source + number) >> shift)

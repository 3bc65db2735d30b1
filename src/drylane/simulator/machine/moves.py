"""Plain copies between registers, which many translations need."""

from __future__ import annotations

from drylane.simulator.machine.jit.values import U32, U64
from drylane.simulator.machine.operands import Operand
from drylane.simulator.machine.plan import Plan
from drylane.simulator.machine.state import EXEC, EXECZ, VCC, VCCZ, Wave, chunks, handler


@handler
def move_scalars(wave: Wave, target: U64, source: U64, constant: U64, *, count: int) -> None:
    if count == 1:
        wave.scalars[target] = wave.scalars[source] | constant.to(U32)
    else:
        wave.set_scalar(target, wave.scalar(U64, source) | constant)


@handler
def move_rows(wave: Wave, target: U64, source: U64, *, count: int) -> None:
    active = wave.exec
    for chunk in chunks(wave):
        for number, value in enumerate([chunk.read(source + n) for n in range(count)]):
            chunk.write(target + number, value, chunk.among(active))


@handler
def _test_mask(wave: Wave, target: U64, mask: U64) -> None:
    wave.set_scalar(target, (wave.mask(mask) == 0).to(U64))


def ready_flags(plan: Plan) -> None:
    """Work out `vccz` and `execz`, if the instruction reads them."""
    for name, target, mask in (("src_vccz", VCCZ, VCC), ("src_execz", EXECZ, EXEC)):
        if plan.names_register(name):
            reads = [Operand(mask, plan.lanes // 32)]
            plan.compute(_test_mask(target, mask), reads=reads, writes=[Operand(target, 2)])


def move(plan: Plan, target: Operand, source: Operand) -> None:
    """Between scalars, of one or two slots, or between rows in the active lanes."""
    if target.is_vector:
        step = move_rows(target.slot, source.slot, count=target.count)
    else:
        step = move_scalars(target.slot, source.slot, source.constant, count=target.count)
    plan.compute(step, reads=[source], writes=[target])

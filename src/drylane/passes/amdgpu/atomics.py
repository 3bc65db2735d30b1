"""`amdgpu-emulate-atomics`: the buffer atomics that the chip lacks, as loops."""

from __future__ import annotations

from drylane.ir.core import Block, Operation, Value
from drylane.ir.spec import build
from drylane.ir.types import integer, vector
from drylane.lowering.builder import Builder
from drylane.lowering.rules import as_rule
from drylane.lowering.rules.amdgpu.atomics import PREFIX, native_requirement
from drylane.passes.manager import Run

_COMBINERS = {"fadd": "arith.addf", "fmax": "arith.maximumf"}


def emulate_atomics(run: Run) -> None:
    run.convert(rules={PREFIX + kind: as_rule(_emulate_atomic) for kind in _COMBINERS})


def _emulate_atomic(op: Operation, b: Builder) -> None:
    if b.has(native_requirement(op)):
        b.keep(op)
        return
    value = op["value"]

    def access(name: str, *data: Value) -> Value:
        place = op["memref"], op["indices"], op["sgprOffset"]
        settings = {name: op[name] for name in ("boundsCheck", "indexOffset")}
        new = build(name, *data, *place, to=value.type, loc=op.loc, **settings)
        new.attrs = op.attrs
        return b.apply(new).result

    first = access("amdgpu.raw_buffer_load")
    (loop, [expected]), done = b.source_block([value.type]), Block()
    b.op("cf.br", [first], successors=[loop])
    b.enter(loop)
    new = b.op(_COMBINERS[op.name.removeprefix(PREFIX)], value, expected).result
    found = access(PREFIX + "cmpswap", new, expected)
    expected_bits = _as_integer(b, expected)
    swapped = b.op("arith.cmpi", _as_integer(b, found), expected_bits, predicate="eq").result
    b.op("cf.cond_br", swapped, [], [found], successors=[done, loop])
    b.enter(done)


def _as_integer(b: Builder, value: Value) -> Value:
    """Floats are compared by their bits, since a NaN never equals itself."""
    word = integer(value.type.bits)
    if value.type.is_vector:
        one = b.op("vector.bitcast", value, to=vector(1, word)).result
        return b.op("vector.extract", one, to=word, static_position=(0,)).result
    return b.op("arith.bitcast", value, to=word).result

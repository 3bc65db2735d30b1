"""Cuts a kernel and the functions that it calls into segments, and gives each op its step."""

from __future__ import annotations

from collections.abc import Sequence

from drylane.dialects.intrinsics import intrinsic_call
from drylane.ir.core import Block, Operation, Value
from drylane.lowering.probes import PROBE
from drylane.simulator.checks.journal import NotModelled
from drylane.simulator.source.debugging import Debugger
from drylane.simulator.source.loops import Loop, block_order, enclosing
from drylane.simulator.source.memory import Memory
from drylane.simulator.source.ops.constants import CONSTANTS
from drylane.simulator.source.ops.poison import with_finite_floats
from drylane.simulator.source.registers import RegisterAllocator
from drylane.simulator.source.segments import Edge, Function, Segment
from drylane.simulator.source.sites import OpSite, build_step
from drylane.simulator.source.tracing import Trace


class Code:
    """A kernel and the functions that it may call. What is not modelled is refused here."""

    def __init__(
        self,
        memory: Memory,
        symbols: dict[str, Operation],
        trace: Trace | None,
        debugger: Debugger | None,
    ) -> None:
        self._trace, self._debugger = trace, debugger
        self._memory = memory
        self._symbols = symbols
        self.kernel = Function(memory.state.kernel)
        self.functions = [self.kernel]
        self._by_op = {memory.state.kernel: self.kernel}
        for function in self.functions:  # `_split` appends the callees
            self._split(function)
            RegisterAllocator(memory, function).assign()

    def _split(self, function: Function) -> None:
        segments = function.segments
        first: dict[Block | Loop, Segment] = {}
        for item, loop in block_order(function.op.body):
            segments.append(first.setdefault(item, Segment(len(segments), loop)))
            if isinstance(item, Loop):
                segments[-1].edges = [Edge(first[item.header])]
                continue
            for op in item.ops[:-1]:
                if self._add(segments[-1], op):
                    following = Segment(len(segments), loop)
                    results = op.results if segments[-1].callee else ()
                    segments[-1].exit = op
                    segments[-1].edges = [Edge(following, received=results)]
                    segments.append(following)
            end = segments[-1].exit = item.ops[-1]
            segments[-1].exit_operands = () if end.name == "llvm.br" else end.operands[:1]
        for segment in segments:
            if segment.exit and segment.exit.successors:
                segment.edges = [_edge(segment, first, *edge) for edge in segment.exit.edges()]

    def _add(self, segment: Segment, op: Operation) -> bool:
        """Returns whether the op ends the segment."""
        if op.name in CONSTANTS:
            return False
        if self._debugger and (probe := op.annotation(PROBE)):
            site = OpSite(self._memory, op, op.name, op.operands)
            segment.sites.append((site, self._debugger.step(site, probe)))
            return False
        name, operands = intrinsic_call(op) or (op.name, op.operands)
        if op.name == "llvm.call":
            if (name := op["callee"]) is None:
                raise NotModelled("the simulator does not model calls through a pointer", op.loc)
            if (callee := self._symbols[name]).regions[0].blocks:
                if callee not in self._by_op:
                    self.functions.append(self._by_op.setdefault(callee, Function(callee)))
                segment.callee, segment.exit_operands = self._by_op[callee], operands
                return True
        site = OpSite(self._memory, op, name, operands)
        if step := build_step(site):
            step = with_finite_floats(site, step, bool(self._trace))
            step = self._debugger.checking(site, step) if self._debugger else step
            segment.sites.append((site, self._trace.traced(site, step) if self._trace else step))
            segment.cost += site.cost
        return site.may_block


def _edge(
    source: Segment, first: dict[Block | Loop, Segment], block: Block, passed: Sequence[Value]
) -> Edge:
    around = list(enclosing(source.loop))
    repeated = next((loop for loop in around if loop.header is block), None)
    edge = Edge(first[repeated or block], passed, block.arguments)
    edge.enters = [loop for loop in enclosing(edge.target.loop) if loop not in around]
    return edge

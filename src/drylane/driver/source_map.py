"""From an address in compiled code back to the source, whether or not `-g` was given."""

from __future__ import annotations

from copy import copy
from functools import cached_property
from typing import NamedTuple

from drylane.codegen.generate import generate
from drylane.driver.code import Code
from drylane.driver.compiler import serve
from drylane.driver.stages import options_for
from drylane.frontend import pipeline
from drylane.frontend.kinds import Kind, as_input
from drylane.llvmir import translate
from drylane.lowering.annotations import LABEL
from drylane.objects.bundle import code_objects
from drylane.objects.lines import LineTable, SourceLine
from drylane.objects.loader import CodeObject
from drylane.support.diagnostics import Location, Source


class Trap(NamedTuple):
    """`message` is None for a bare `llvm.intr.trap`."""

    location: Location
    message: str | None


class SourceMap:
    """For one chip of a `Code`. Addresses are those of `CodeObject`.

    Each kind of answer compiles the source again, when it is first asked for. Should that change
    an instruction, it gives no answers rather than wrong ones.
    """

    def __init__(self, code: Code, chipset: str | None = None) -> None:
        self._code = code
        self._chipset = chipset or code.chipsets[0]
        self._shipped = self._loaded(code)

    @cached_property
    def lines(self) -> LineTable:
        if self._shipped.lines or not self._code._recipe:
            return self._shipped.lines
        source, request, use_cache = self._code._recipe
        request = copy(request)
        request.debug = True
        return self._if_same(self._loaded(serve(source, request, use_cache)))

    def at(self, address: int) -> SourceLine | None:
        return self.lines.at(address)

    def trap_at(self, address: int) -> Trap | None:
        """The op of an MLIR source that the `s_trap` at `address` came from."""
        traps, numbers = self._traps
        row = numbers.at(address)
        return traps.get(row.line) if row else None

    @cached_property
    def _traps(self) -> tuple[dict[int, Trap], LineTable]:
        """One op can make several traps, so each gets a line of its own, past the file's end."""
        if not self._code._recipe or as_input(self._code._recipe.source).kind is not Kind.MLIR:
            return {}, LineTable()
        source, request, _ = self._code._recipe
        unit = pipeline.load(source)
        wave = next(iter(self._code.kernels_for(self._chipset).values())).wave
        target = unit.target_for(self._chipset, wave)
        module = pipeline.lower(unit, target, options_for(request)).module
        traps: dict[int, Trap] = {}
        for op in module.walk():
            if op.name == "llvm.intr.trap":
                line = source.first_line + len(source.line_starts) + len(traps)
                traps[line] = Trap(op.loc, op.annotation(LABEL))
                op.loc = Location(Source(source.name, "trap", line))
        version = request.code_object_version
        generated = generate(
            translate(module, target=target, code_object_version=version, debug=True),
            target,
            opt_level=request.opt_level,
            code_object_version=version,
            device_libs=request.device_libs,
            llvm=request.llvm,
        )
        return traps, self._if_same(CodeObject(generated.data))

    def _loaded(self, code: Code) -> CodeObject:
        return CodeObject(code_objects(code.output)[code.chipsets.index(self._chipset)])

    def _if_same(self, twin: CodeObject) -> LineTable:
        return twin.lines if _instructions(twin) == _instructions(self._shipped) else LineTable()


def _instructions(loaded: CodeObject) -> list[tuple[int, bytes]]:
    code = (segment for segment in loaded.segments if segment.executable)
    return [(s.address, loaded.read(s.address, s.size, "the code")) for s in code]

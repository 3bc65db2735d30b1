"""From a file to llvm and rocdl ops for one chip: what compile, run and check share."""

from __future__ import annotations

from typing import TYPE_CHECKING

from drylane.dialects.gpu.kernels import known_size
from drylane.dialects.llvm_types import ArrayType, PointerType, StructType, size_and_alignment
from drylane.frontend.kinds import Kind, as_input
from drylane.frontend.unit import read_unit
from drylane.ir.types import DYNAMIC, I8, MemRefType, vector
from drylane.lowering.builder import Builder
from drylane.lowering.options import Options
from drylane.lowering.rules.func import is_one_pointer
from drylane.lowering.verdicts import WARNING
from drylane.lowering.whole import lower_module
from drylane.objects.signature import Parameter, Signature

if TYPE_CHECKING:
    from drylane.frontend.kinds import Readable
    from drylane.frontend.unit import Unit
    from drylane.ir.core import Operation
    from drylane.ir.types import Type
    from drylane.lowering.verdicts import Verdict
    from drylane.support.diagnostics import Diagnostic
    from drylane.target import Target


class Program:
    """`module` holds `llvm.func`s and globals. It is garbage if the verdict has a refusal."""

    def __init__(
        self, unit: Unit, target: Target, options: Options, module: Operation, verdict: Verdict
    ) -> None:
        self.unit = unit
        self.target = target
        self.options = options
        self.module = module
        self.verdict = verdict

    @property
    def kernels(self) -> dict[str, Signature]:
        return {name: self._signature(name, op) for name, op in self.unit.kernels.items()}

    @property
    def warnings(self) -> list[Diagnostic]:
        return self.unit.warnings + self.verdict.diagnostics(WARNING, self.target)

    def accepted(self) -> Program:
        """This program, unless the chip refused something: then raise all that it did."""
        self.verdict.raise_refusals(self.target)
        return self

    def _signature(self, name: str, kernel: Operation) -> Signature:
        launch = self.unit.launch_of(kernel)
        block, grid = known_size(kernel, "block"), known_size(kernel, "grid")
        return Signature(
            name=name,
            parameters=tuple(_parameter(t, self.options) for t in kernel["function_type"].inputs),
            known_block=block,
            known_grid=grid,
            block=block or launch.block,
            grid=grid or launch.grid,
            dynamic_lds=launch.dynamic_lds or 0,
        )


def load(source: Readable) -> Unit:
    return read_unit(as_input(source).expect("drylane", Kind.MLIR))


def lower(
    unit: Unit, target: Target, options: Options | None = None, builder: type[Builder] = Builder
) -> Program:
    """What the chip refuses is in the program's verdict. What no chip could do is raised."""
    options = options or Options()
    if unit.index_bits == 32:
        from copy import copy

        options = copy(options)
        options.index_bits = 32
    dynamic_lds = {name: unit.launch_of(op).dynamic_lds or 0 for name, op in unit.kernels.items()}
    lowered = lower_module(unit.module, target, options, dynamic_lds, builder)
    return Program(unit, target, options, *lowered)


def _parameter(type: Type, options: Options) -> Parameter:
    def static(size: int) -> int | None:
        return None if size == DYNAMIC else size

    memref = type if isinstance(type, MemRefType) else None
    item = memref.element if memref else type
    if isinstance(type, StructType | ArrayType):  # as its bytes, in rows of one to have no padding
        item = vector((size_and_alignment(type)[0], 1), I8)
    is_pointer = isinstance(type, PointerType)
    return Parameter(
        kind="memref" if memref else "pointer" if is_pointer else "scalar",
        type=type.text,
        element="" if is_pointer else item.element.text,
        element_bits=item.width or options.index_bits,
        element_shape=item.shape or ((1,) if item.is_vector else ()),
        shape=tuple(map(static, memref.shape)) if memref else (),
        strides=tuple(map(static, memref.strides or ())) if memref else (),
        offset=static(memref.offset) if memref else 0,
        is_expanded=bool(memref) and not is_one_pointer(type, options, in_kernel=True),
    )

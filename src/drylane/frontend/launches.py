"""What host code says about how a kernel is launched."""

from __future__ import annotations

from typing import TYPE_CHECKING

from drylane.dialects.gpu.kernels import known_size
from drylane.ir.attributes import IntegerAttr
from drylane.ir.symbols import symbol_table
from drylane.objects.signature import DEFAULT_WORKGROUP_LIMIT
from drylane.target import Chip

if TYPE_CHECKING:
    from typing import TypeVar

    from drylane.ir.affine import Expr
    from drylane.ir.core import Operation, Value

    T = TypeVar("T")

CONSTANTS = ("arith.constant", "index.constant", "llvm.mlir.constant")
_LIMIT = "rocdl.max_flat_work_group_size"


class Launch:
    """Each field is None where the file does not say. `Signature` describes `grid`."""

    __slots__ = ("block", "dynamic_lds", "grid", "wave")

    def __init__(
        self,
        grid: tuple[Expr, ...] | None = None,
        block: tuple[int, ...] | None = None,
        dynamic_lds: int | None = None,
        wave: int | None = None,
    ) -> None:
        self.grid = grid
        self.block = block
        self.dynamic_lds = dynamic_lds
        self.wave = wave


def integer_constant(value: Value | None) -> int | None:
    if value is None or value.op is None or value.op.name not in CONSTANTS:
        return None
    held = value.op.props.get("value")
    return held.value if isinstance(held, IntegerAttr) else held if isinstance(held, int) else None


def constant_sizes(launch: Operation, level: str) -> tuple[int, ...] | None:
    """Of a `gpu.launch` or a `gpu.launch_func`."""
    sizes = [integer_constant(launch[f"{level}Size{axis}"]) for axis in "XYZ"]
    known = tuple(size for size in sizes if size is not None and 0 < size < 1 << 31)
    return known if len(known) == 3 else None


def host_launches(module: Operation) -> dict[Operation, Launch]:
    """For each kernel of the module's `gpu.module`s, what all its `gpu.launch_func`s agree on."""
    modules = [op for op in module.body.ops if op.name == "gpu.module"]
    tables = {op["sym_name"]: symbol_table(op) for op in modules}
    found: dict[Operation, list[Operation]] = {}
    for function in (op for op in module.body.ops if not op.name.endswith(".module")):
        for op in function.walk():
            path = op["kernel"].path if op.name == "gpu.launch_func" else ("", "")
            if kernel := tables.get(path[0], {}).get(path[-1]):
                found.setdefault(kernel, []).append(op)
    launches = {}
    for kernel, ops in found.items():
        grids, blocks = ({constant_sizes(op, level) for op in ops} for level in ("grid", "block"))
        sizes = {integer_constant(op["dynamicSharedMemorySize"]) for op in ops}
        _allow_blocks(kernel, [block for block in blocks if block])
        launches[kernel] = Launch(_only(grids), _only(blocks), _only(sizes))
    return launches


def _only(found: set[T]) -> T | None:
    return found.pop() if len(found) == 1 else None


def _allow_blocks(kernel: Operation, blocks: list[tuple[int, ...]]) -> None:
    """A kernel that does not say is compiled for at most 256 threads, and no more can launch."""
    threads = max((x * y * z for x, y, z in blocks), default=0)
    says = known_size(kernel, "block") or {_LIMIT, "rocdl.flat_work_group_size"} & {*kernel.attrs}
    if threads > DEFAULT_WORKGROUP_LIMIT and not says:
        kernel.attrs = {**kernel.attrs, _LIMIT: IntegerAttr(min(threads, Chip.max_workgroup_size))}

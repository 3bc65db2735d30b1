"""The gpu ops that run inside a kernel, but for those that pass values between lanes."""

from drylane.dialects.gpu.kernels import WORKGROUP
from drylane.ir.core import Operation
from drylane.ir.props import Enum, Int, Str
from drylane.ir.spec import declare
from drylane.ir.types import DYNAMIC, I8, INDEX

_ID_OPS = (
    *("thread_id", "block_id", "block_dim", "grid_dim", "global_id"),
    *("cluster_id", "cluster_dim", "cluster_block_id", "cluster_dim_blocks"),
)

_UPPER_BOUND = {"upper_bound": Int(INDEX, None)}


def _dynamic_memory_problem(op: Operation) -> str | None:
    type = op["resultMemref"].type
    if str(type.space) != WORKGROUP or type.shape != (DYNAMIC,) or type.element is not I8:
        return f"gives only a memref<?xi8, {WORKGROUP}>"
    return None


for _name in _ID_OPS:
    declare(
        f"gpu.{_name}",
        "-> result: index",
        "$dimension {upper_bound $upper_bound}? attr-dict",
        props={"dimension": Enum("x y z", "#gpu<dim {}>"), **_UPPER_BOUND},
        names=lambda op: [(f"{op.name.removeprefix('gpu.')}_{op['dimension']}", 1)],
        effect="none",
    )
for _name in ("lane_id", "subgroup_id", "subgroup_size", "num_subgroups"):
    declare(
        f"gpu.{_name}",
        "-> result: index",
        "{upper_bound $upper_bound}? attr-dict"
        + ("" if _name == "lane_id" else " : type($result)"),
        props=_UPPER_BOUND,
        effect="none",
    )
declare("gpu.barrier", "", "attr-dict")
declare(
    "gpu.dynamic_shared_memory",
    "-> resultMemref: memref",
    "attr-dict : type($resultMemref)",
    effect="none",
    verify=_dynamic_memory_problem,
)
declare(
    "gpu.printf",
    "args*: any_int|index|float",
    "$format attr-dict{, $args : type($args)}?",
    props={"format": Str()},
)

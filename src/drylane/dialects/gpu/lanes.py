"""The gpu ops that pass values between lanes: shuffles, broadcasts and reductions."""

from drylane.dialects.shared import declare_terminator
from drylane.ir.core import Operation, types_of
from drylane.ir.props import Enum, Int, Unit
from drylane.ir.spec import declare
from drylane.ir.verifier import first_problem, mismatch

_REDUCTIONS = "add mul minui minsi minnumf maxui maxsi maxnumf and or xor minimumf maximumf"
_LANE_VALUE = "any_int|float|vector(any_int|float, *)"


def _reduction_problem(op: Operation) -> str | None:
    kind, type = op["op"], op.result.type.element
    if kind not in ("add", "mul") and kind.endswith("f") != type.is_float:
        return f"cannot reduce {op.result.type} by `{kind}`"
    return None


def _all_reduce_problem(op: Operation) -> str | None:
    blocks = op.regions[0].blocks
    if bool(blocks) == bool(op["op"]):
        return "needs the name of a reduction or a body, and not both"
    if not blocks:
        return _reduction_problem(op)
    yields = [block.ops[-1] for block in blocks if block.ops[-1].name == "gpu.yield"]
    type = op.result.type
    problems = [
        mismatch("the arguments of its region", [type, type], types_of(op.body.arguments)),
        *(mismatch("what it yields", [type], types_of(end.operands)) for end in yields),
    ]
    return first_problem(problems) if yields else "needs a gpu.yield in its body"


def _subgroup_reduce_problem(op: Operation) -> str | None:
    for name in ("cluster_size", "cluster_stride"):
        if op[name] is not None and not _is_power_of_two(op[name]):
            return f"needs a power of two as its {name.replace('_', ' ')}, not {op[name]}"
    if op["cluster_stride"] != 1 and op["cluster_size"] is None:
        return "has a cluster stride but no cluster size"
    return _reduction_problem(op)


def _rotate_problem(op: Operation) -> str | None:
    if not _is_power_of_two(op["width"]):
        return "needs a power of two as its width"
    return None if 0 <= op["offset"] < op["width"] else f"offset must be in [0, {op['width']})"


def _broadcast_problem(op: Operation) -> str | None:
    if (op["lane"] is None) == (op["broadcast_type"] == "specific_lane"):
        return "takes a lane for `specific_lane` broadcast, and only for that"
    return None


def _is_power_of_two(number: int) -> bool:
    return number > 0 and not number & number - 1


declare(
    "gpu.shuffle",
    f"value: {_LANE_VALUE}, offset: i32, width: i32 -> shuffleResult, valid: i1",
    "$mode $value, $offset, $width attr-dict : type($value)",
    props={"mode": Enum("xor down up idx", "#gpu<shuffle_mode {}>")},
    same="value shuffleResult",
)
declare(
    "gpu.rotate",
    f"value: {_LANE_VALUE} -> rotateResult, valid: i1",
    "$value, $offset, $width attr-dict : type($value)",
    props={"offset": Int(), "width": Int()},
    same="value rotateResult",
    verify=_rotate_problem,
)
declare(
    "gpu.subgroup_broadcast",
    "src, lane?: i32 -> result",
    "$src, $broadcast_type $lane attr-dict : type($result)",
    props={"broadcast_type": Enum("first_active_lane specific_lane", "#gpu<broadcast {}>")},
    same="src result",
    effect="read",
    verify=_broadcast_problem,
)
declare(
    "gpu.subgroup_reduce",
    f"value: {_LANE_VALUE} -> result",
    "$op $value {uniform$uniform}? {cluster(size = $cluster_size{, stride = $cluster_stride}?)}?"
    " attr-dict : functional-type(operands, results)",
    props={
        "op": Enum(_REDUCTIONS, "#gpu<all_reduce_op {}>"),
        "uniform": Unit(),
        "cluster_size": Int(default=None),
        "cluster_stride": Int(default=1),
    },
    same="value result",
    verify=_subgroup_reduce_problem,
)
declare(
    "gpu.all_reduce",
    "value: any_int|float -> result",
    "{$op}? $value {uniform$uniform}? $body attr-dict : functional-type(operands, results)",
    props={"op": Enum(_REDUCTIONS, "#gpu<all_reduce_op {}>", None), "uniform": Unit()},
    same="value result",
    regions="body",
    traits="isolated",
    verify=_all_reduce_problem,
)
declare_terminator(
    "gpu.yield",
)

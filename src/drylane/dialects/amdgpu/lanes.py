"""Movement of values between the lanes of a wave."""

from drylane.ir.attributes import UNIT, ArrayAttr, IntegerAttr
from drylane.ir.core import Operation
from drylane.ir.props import Bool, Enum, Int, Prop
from drylane.ir.spec import declare
from drylane.ir.types import I32

_MOVABLE = "int|float|vector(int|float, *)"
_ROW_SHIFTS = ("row_shl", "row_shr", "row_ror")
_DPP_KINDS = (
    "quad_perm row_shl row_shr row_ror wave_shl wave_shr wave_ror wave_rol "
    "row_mirror row_half_mirror row_bcast_15 row_bcast_31"
)


def _dpp_problem(op: Operation) -> str | None:
    kind, argument, type = op["kind"], op["permArgument"], op.result.type
    if type.width > 64:
        return f"moves elements of at most 64 bits, not '{type.element}'"
    if kind == "quad_perm":
        if not isinstance(argument, ArrayAttr) or len(argument.items) != 4:
            return "needs a list of 4 lanes for quad_perm"
        if not all(isinstance(i, IntegerAttr) and 0 <= i.value <= 3 for i in argument.items):
            return "takes only lanes 0 to 3 in quad_perm"
    elif kind in _ROW_SHIFTS:
        if argument is None:
            return f"needs a distance, as in {kind}(1 : i32)"
        if not isinstance(argument, IntegerAttr) or argument.type is not I32:
            return f"attribute 'permArgument' of {kind} must be an i32, as in {kind}(1 : i32)"
        if not 1 <= argument.value <= 15:
            return f"moves by 1 to 15 lanes, not {argument.value}"
    elif argument is not None and argument is not UNIT:
        return f"takes no argument for {kind}, but has {argument}"
    return None


def _row_length_problem(op: Operation) -> str | None:
    return None if op["row_length"] in (16, 32) else "takes rows of 16 or 32 lanes"


declare(
    "amdgpu.dpp",
    "old, src -> result",
    "$old $src $kind{($permArgument)}? attr-dict : type($result)",
    props={
        "kind": Enum(_DPP_KINDS, "#amdgpu<dpp_perm {}>"),
        "permArgument": Prop(default=None),
        "row_mask": Int(I32, 15),
        "bank_mask": Int(I32, 15),
        "bound_ctrl": Bool(False),
    },
    same="result old src",
    verify=_dpp_problem,
    effect="none",
    summary="""Gives each lane the `src` of another, by a fixed pattern: `quad_perm` within four
    lanes, `row_shl`, `row_shr`, `row_ror`, `row_mirror` and `row_half_mirror` within a row of 16,
    and before RDNA also `wave_shl`, `wave_shr`, `wave_rol`, `wave_ror`, `row_bcast_15` and
    `row_bcast_31`. A lane that `row_mask` or `bank_mask` leaves out keeps `old`. So does one with
    no source lane, unless `bound_ctrl` makes that 0.""",
)
declare(
    "amdgpu.swizzle_bitmode",
    f"src: {_MOVABLE} -> result",
    "$src $and_mask $or_mask $xor_mask attr-dict : type($result)",
    props={"and_mask": Int(), "or_mask": Int(), "xor_mask": Int()},
    same="result src",
    effect="none",
    summary="""Within each group of 32 lanes, gives lane `i` the `src` of lane
    `((i & and_mask) | or_mask) ^ xor_mask`. The value may have any width.""",
)
declare(
    "amdgpu.permlane_swap",
    f"src: {_MOVABLE} -> result",
    "$src $row_length attr-dict : type($result)",
    props={"row_length": Int(), "fetch_inactive": Bool(False), "bound_ctrl": Bool(False)},
    same="result src",
    verify=_row_length_problem,
    effect="none",
    summary="""Exchanges `src` between neighbouring rows of 16 or 32 lanes: lane `i` gets that of
    lane `i ^ row_length`. The value may have any width.""",
)

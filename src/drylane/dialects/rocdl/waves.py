"""The rocdl ops for a lane's place in the launch, exchange between lanes, barriers and waiting."""

from drylane.dialects.functions import ATTRIBUTE_LISTS
from drylane.dialects.llvm.props import RANGE
from drylane.dialects.rocdl.rows import BIT, SHORT, WORD, each, pure, row
from drylane.ir.registry import ATTRIBUTE_OWNERS
from drylane.ir.spec import declare

_TYPES = "attr-dict : functional-type(operands, results)"
_REGISTER = "-> res: llvm", "{range $range}? attr-dict : type($res)"

SIZE_QUERIES = {
    f"rocdl.{name}.dim.{axis}": (function, dimension)
    for name, function in (
        ("workgroup", "__ockl_get_local_size"),
        ("grid", "__ockl_get_num_groups"),
    )
    for dimension, axis in enumerate("xyz")
}
"""These are no intrinsics. Each stands for a function of AMD's ockl library and its argument."""

pure(
    each("{}.id.{}", "workitem workgroup cluster", "x y z") + " wavefrontsize",
    *_REGISTER,
    props={"range": RANGE},
)
for _name in SIZE_QUERIES:
    declare(_name, *_REGISTER, props={"range": RANGE}, effect="none")
pure(
    "mbcnt.lo mbcnt.hi",
    "in0: i32, in1: i32 -> res: i32",
    f"$in0, $in1 {_TYPES}",
    props=ATTRIBUTE_LISTS,
)

# Between lanes
_BOUNDS = {"fi": BIT, "boundControl": BIT}
row("ballot", "pred: i1 -> res: llvm", "$pred attr-dict : type($res)")
row("readfirstlane", "src -> res: llvm", "$src attr-dict : type($res)", same="src res")
row("readlane", "src0: llvm, src1: i32 -> res", f"$src0, $src1 {_TYPES}", same="src0 res")
row("ds_swizzle", "src: i32, offset: i32 -> res: i32", f"$src, $offset {_TYPES}")
row("ds_bpermute", "index: i32, src: i32 -> res: i32", f"$index, $src {_TYPES}")
row(
    "update.dpp",
    "old, src: llvm -> res",
    "attr-dict $old, $src with $dppCtrl, $rowMask, $bankMask, $boundCtrl : type($src)",
    props={"dppCtrl": WORD, "rowMask": WORD, "bankMask": WORD, "boundCtrl": BIT},
    same="old src res",
)
row(
    "permlanex16",
    "old, src0: llvm, src1: llvm, src2 -> res",
    "attr-dict $old, $src0, $src1, $src2, $fi, $boundControl : type($src0), type($src1)",
    props=_BOUNDS,
    same="old src0 res; src1 src2",
)
row(
    "permlane16.swap permlane32.swap",
    "old: i32, src: i32 -> res: !llvm.struct<(i32, i32)>",
    "attr-dict $old, $src, $fi, $boundControl : (type($old), type($src)) -> @bare_struct($res)",
    props=_BOUNDS,
)

# Barriers. `rocdl.barrier` is `s.barrier` between two fences.
_NAMED = "ptr: !llvm.ptr<3>"
declare("rocdl.barrier", "", "attr-dict")
row("s.barrier", "", "attr-dict")
row("s.barrier.signal", "", "id = $id attr-dict", props={"id": WORD})
row("s.barrier.wait s.barrier.leave", "", "id = $id attr-dict", props={"id": SHORT})
for _name, _result in (("s.barrier.signal.isfirst", "i1"), ("s.get.barrier.state", "i32")):
    row(_name, f"-> res: {_result}", "id = $id attr-dict -> type($res)", props={"id": WORD})
row(
    "s.barrier.init s.barrier.signal.var",
    _NAMED,
    "$ptr member_cnt = $memberCnt attr-dict : type($ptr)",
    props={"memberCnt": WORD},
)
row("s.barrier.join s.wakeup.barrier", _NAMED, "$ptr attr-dict : type($ptr)")
row(
    "s.get.named.barrier.state",
    f"{_NAMED} -> res: i32",
    "$ptr attr-dict : type($ptr) -> type($res)",
)

# Waiting and scheduling
row("s.waitcnt", "", "attr-dict $bitfield", props={"bitfield": WORD})
row("s.sleep", "", "attr-dict $count", props={"count": WORD})
row("s.nop", "", "attr-dict $count", props={"count": SHORT})
row(
    each("s.wait.{}cnt", "async ds exp load store tensor"),
    "",
    "$count attr-dict",
    props={"count": SHORT},
)
row("s.setprio", "", "$priority attr-dict", props={"priority": SHORT})
row("iglp.opt", "", "$variant attr-dict", props={"variant": WORD})
row("sched.barrier", "", "$mask attr-dict", props={"mask": WORD})
row(
    "sched.group.barrier",
    "",
    "$mask, $size, $groupId attr-dict",
    props={"mask": WORD, "size": WORD, "groupId": WORD},
)

ATTRIBUTE_OWNERS["rocdl.kernel"] = "llvm.func"

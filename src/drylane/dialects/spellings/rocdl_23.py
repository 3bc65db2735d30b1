"""rocdl as MLIR 23 has it, which FlyDSL and Triton emit.

There, what must be constant is an attribute and no operand, and most such numbers have names.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import Any

from drylane.dialects.amdgpu.matrix import LANE_PATTERNS
from drylane.dialects.intrinsics import intrinsic_name
from drylane.dialects.llvm.props import ALIAS_ANALYSIS, RANGE
from drylane.dialects.spellings.shared import renamed, respelled, todays_op
from drylane.ir.attributes import Attribute, DialectAttr, IntegerAttr
from drylane.ir.core import Operation, Value, types_of
from drylane.ir.literals.parser import LiteralParser
from drylane.ir.parsing.spellings import Fields, other_spelling
from drylane.ir.props import Int
from drylane.ir.registry import find_spec
from drylane.ir.spec import build
from drylane.ir.types import I16, I32, Type


class _Named(Int):
    """A number, or names of numbers with `|` between them."""

    def __init__(self, names: Mapping[str, int], type: Type = I32) -> None:
        super().__init__(type, default=0)
        self._names = {"none": 0, **names}

    def read(self, attribute: Attribute) -> Any:
        if not isinstance(attribute, DialectAttr):
            return super().read(attribute)
        names = re.findall(r"\w+", attribute.text)[2:]  # after the dialect and the kind
        return self._number(names) if names and set(names) <= self._names.keys() else None

    def parse(self, parser: LiteralParser) -> Any:
        if parser.at_integer():
            return super().parse(parser)
        names: list[str] = []
        while not names or parser.accept("|"):
            if parser.token not in self._names:
                raise parser.expected("a number or the name of one")
            names.append(parser.advance())
        return self._number(names)

    def _number(self, names: Iterable[str]) -> int:
        number = 0
        for name in names:
            number |= self._names[name]
        return number


class _CachePolicy(Int):
    """A number, or a family's names for its bits, as in `gfx942<sc0|nt>`."""

    def read(self, attribute: Attribute) -> Any:
        named = re.match(r"#rocdl<(\w+)_cache_policy\b", attribute.text)
        family = _CACHE_POLICIES.get(named[1]) if named else None
        return family.read(attribute) if family else super().read(attribute)

    def parse(self, parser: LiteralParser) -> Any:
        if parser.token not in _CACHE_POLICIES:
            return super().parse(parser)
        family = _CACHE_POLICIES[parser.advance()]
        parser.expect("<")
        number = family.parse(parser)
        parser.expect(">")
        return number


def _in_order(names: Iterable[str]) -> dict[str, int]:
    return {name: number for number, name in enumerate(names)}


def _bits(names: str) -> dict[str, int]:
    return {name: 1 << bit for bit, name in enumerate(names.split())}


_ANY_FAMILY = {"volatile": -(1 << 31)}
_SCOPED = {"scope_se": 8, "scope_dev": 16, "scope_sys": 24, "nv": 32} | _ANY_FAMILY
_TEMPORAL = _in_order(("none", "nt", "ht", "lu", "nt_rt", "rt_nt", "nt_ht", "nt_wb"))
_CACHE_POLICIES = {
    "pre_gfx12": _Named(_bits("glc slc dlc swz scc") | {"all": 23} | _ANY_FAMILY),
    "gfx942": _Named({"sc0": 1, "nt": 2, "swz": 8, "sc1": 16} | _ANY_FAMILY),
    "gfx12": _Named(_TEMPORAL | {"swz": 64, "scal": 2048} | _SCOPED),
    "gfx12_atomic": _Named(_bits("return nt cascade") | _SCOPED),
}
_INSTRUCTION_KINDS = _bits(
    "non_mem_non_sideeffect valu salu mfma_wmma all_vmem vmem_read vmem_write"
    " all_ds ds_read ds_write transcendental ldsdma"
)
_FORMAT = _Named(_in_order(("fp8_e4m3", "fp8_e5m2", "fp6_e2m3", "fp6_e3m2", "fp4_e2m1")))
_NAMED = {
    **dict.fromkeys(("aux", "cpol", "cachePolicy"), _CachePolicy(I32, 0)),
    **dict.fromkeys(("fmtA", "fmtB"), _FORMAT),
    **dict.fromkeys(("scaleAType", "scaleBType"), _Named({"row0": 0, "row1": 1})),
    **dict.fromkeys(("fmtScaleA", "fmtScaleB"), _Named({"e8": 0, "e5m3": 1, "e4m3": 2})),
    "modC": _Named({"neg": 1, "abs": 2, "neg_abs": 3}, I16),
    "mask": _Named(_INSTRUCTION_KINDS | {"all": sum(_INSTRUCTION_KINDS.values())}),
}
_POLICY = {**ALIAS_ANALYSIS, "aux": _NAMED["aux"]}
_WMMA_CLAUSES = ("fmtA", "fmtB", "modC", "scaleAType", "fmtScaleA", "scaleBType", "fmtScaleB")
_REGISTER = "-> res: i32", "{range $range}? attr-dict : type($res)"

# For each family, the intrinsic's arguments, and those of them that are attributes
_WORD = Int(I32)
_BLGP = _Named({**LANE_PATTERNS.cases, **_bits("neg_a neg_b neg_c")})
_MFMA_FAMILIES = {
    "rocdl.mfma.scale.": (
        "a b c cbsz blgp opselA scaleA opselB scaleB",
        {"cbsz": _FORMAT, "blgp": _FORMAT, "opselA": _WORD, "opselB": _WORD},
    ),
    "rocdl.mfma.": ("a b c cbsz abid blgp", {"cbsz": _WORD, "abid": _WORD, "blgp": _BLGP}),
    "rocdl.smfmac.": ("a b c index cbsz abid", {"cbsz": _WORD, "abid": _WORD}),
}


def declare_later_form(name: str) -> None:
    spec = find_spec(name)
    family = next((prefix for prefix in _MFMA_FAMILIES if name.startswith(prefix)), None)
    if family:
        _declare_mfma(name, *_MFMA_FAMILIES[family])
    elif "aux: i32" in spec.signature:
        _declare_buffer_access(name)
    elif "dgroup3" in spec.signature:
        _declare_tensor_copy(name)
    elif named := {key: _NAMED[key] for key in spec.props if key in _NAMED}:
        syntax = spec.syntax_text or ""
        if clauses := "".join(f", {key} = ${key}" for key in _WMMA_CLAUSES if key in named):
            syntax = syntax.replace(" attr-dict", f"{clauses} attr-dict")
        other_spelling(name, spec.signature, syntax, props={**spec.props, **named})(respelled)


def _declare_mfma(name: str, order: str, immediates: Mapping[str, Int]) -> None:
    arguments = order.split()
    operands = ", ".join(f"{each}: llvm" for each in arguments if each not in immediates)
    syntax = f"${', $'.join(arguments)} attr-dict : functional-type(operands, $res)"

    @other_spelling(name, f"{operands} -> res: llvm", syntax, props=immediates)
    def upgrade(op: Operation, old: Fields) -> list[Operation]:
        constants = {key: _constant(old[key]) for key in immediates}
        values: list[Value] = [
            constants[key].result if key in constants else old[key] for key in arguments
        ]
        return [*constants.values(), todays_op(op, values, {})]


def _declare_buffer_access(name: str) -> None:
    spec = find_spec(name)
    signature = spec.signature.replace(", aux: i32", "")
    details: dict[str, Any] = {"props": _POLICY}
    upgrade = _with_policy
    if name.endswith("cmpswap"):
        details["same"] = "src cmp res"
    elif ".atomic." in name:  # these have gained the old value as a result
        signature, details["same"], upgrade = f"{signature} -> res", "vdata res", _with_old_value
    other_spelling(name, signature, spec.syntax_text, **details)(upgrade)


def _declare_tensor_copy(name: str) -> None:
    """It has gained a fifth group of words, which no chip reads."""
    spec = find_spec(name)
    groups = ", ".join(f"$dgroup{i}" for i in range(5))
    other_spelling(
        name,
        f"{spec.signature}, dgroup4: vector<8xi32>",
        f"{groups}, $cachePolicy attr-dict : type($dgroup0), type($dgroup1)",
        props={**spec.props, "cachePolicy": _NAMED["cachePolicy"]},
    )(lambda op, old: [todays_op(op, op.operands[:-1], old)])


def _with_policy(op: Operation, old: Fields) -> list[Operation]:
    policy = _constant(old["aux"])
    return [policy, todays_op(op, [*op.operands, policy.result], old)]


def _with_old_value(op: Operation, old: Fields) -> list[Operation]:
    policy = _constant(old["aux"])
    operands, name = [*op.operands, policy.result], intrinsic_name(op.name)
    return [policy, build("llvm.call_intrinsic", operands, to=types_of(op.results), intrin=name)]


@other_spelling("rocdl.wave.id", *_REGISTER, props={"range": RANGE})
@other_spelling("rocdl.cluster.workgroup.id.x", *_REGISTER, props={"range": RANGE})
@other_spelling("rocdl.cluster.workgroup.id.y", *_REGISTER, props={"range": RANGE})
@other_spelling("rocdl.cluster.workgroup.id.z", *_REGISTER, props={"range": RANGE})
@other_spelling("rocdl.wave.barrier", "", "attr-dict")
@other_spelling("rocdl.rsq", "arg -> res: llvm_float", find_spec("rocdl.rcp").syntax_text)
def _new_op(op: Operation, old: Fields) -> list[Operation]:
    """Release 22 has the intrinsic, and no op for it."""
    name = op.name.replace("rocdl.", "llvm.amdgcn.")
    return [build("llvm.call_intrinsic", op.operands, to=types_of(op.results), intrin=name)]


# LLVM 23 counts the loads to LDS that lie between marks. LLVM 22 has the same instructions and no
# marks, so each wait is for all loads: later than it need be, and never too early.
_NO_LOADS_IN_FLIGHT = 0x3F70  # vmcnt(0) on gfx9 and gfx10, whose instructions these are

other_spelling("rocdl.asyncmark", "", "attr-dict")(lambda op, old: [])
other_spelling("rocdl.wait.asyncmark", "", "$count attr-dict", props={"count": Int(I16)})(
    lambda op, old: [build("rocdl.s.waitcnt", bitfield=_NO_LOADS_IN_FLIGHT)]
)
other_spelling(
    "rocdl.global.load.async.lds",
    find_spec("rocdl.global.load.lds").signature,
    f"{find_spec('rocdl.global.load.lds').syntax_text} : type($globalPtr), type($ldsPtr)",
    props={**find_spec("rocdl.global.load.lds").props, **_POLICY},
)(renamed("rocdl.global.load.lds"))


@other_spelling(
    "rocdl.raw.ptr.buffer.load.async.lds",
    find_spec("rocdl.raw.ptr.buffer.load.lds").signature.replace(", aux: i32", ""),
    find_spec("rocdl.raw.ptr.buffer.load.lds").syntax_text,
    props=_POLICY,
)
def _async_buffer_load(op: Operation, old: Fields) -> list[Operation]:
    policy = _constant(old["aux"])
    return [
        policy,
        todays_op(op, [*op.operands, policy.result], old, op.name.replace(".async", "")),
    ]


def _constant(number: int) -> Operation:
    return build("llvm.mlir.constant", to=I32, value=IntegerAttr(number, I32))

"""What an instruction's registers hold, as far as its mnemonic tells."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

import numpy as np

from drylane.isa.decoding import Decoded
from drylane.simulator.host.arrays import Array
from drylane.simulator.host.elements import element_dtypes
from drylane.simulator.machine.observers.counting import is_matrix
from drylane.simulator.machine.operands import HIGH_HALF, Operand, operand_of, register_name
from drylane.simulator.machine.plan import Compute, Plan
from drylane.simulator.machine.state import M0, SCC, VGPR

FLOATS = ("f16", "bf16", "f32", "f64")
RAW = "b32"
_TYPE = re.compile(r"(?:_|(?<=x\d)|(?<=x\d\d))((?:bf|fp|[fiub]|iu|xf)\d+)(?=_|$)")
_SDWA_HIGH_WORD = 5
_PASSES_ON = re.compile(r"v_(cmp|div_scale|rcp_iflag)|s_cmp")
_INTEGER_SECOND = re.compile(r"v_(ldexp|trig_preop)")


class Typed(NamedTuple):
    """`element` is a type such as f16, or `mask` for a bit a lane. `half` picks 16 bits."""

    operand: Operand
    element: str
    half: int | None = None

    def name(self, plan: Plan) -> str:
        first, last = (register_name(self.operand.slots[n], plan.chip) for n in (0, -1))
        file = first.rstrip("0123456789")
        return first if first == last else f"{file}[{first[len(file) :]}:{last[len(file) :]}]"

    def decoded(self, words: Array, lanes: int) -> Array:
        """From a row for each register, to a row for each lane."""
        if self.element == "mask":
            return np.unpackbits(words.ravel().view(np.uint8), bitorder="little")[:lanes] != 0
        values = np.ascontiguousarray(np.broadcast_to(words, (len(words), lanes)).T)
        values = values.view(_dtype(self.element))
        values = values if self.half is None else values[:, self.half : self.half + 1]
        return values[:, 0] if values.shape[1] == 1 else values


def _dtype(element: str) -> Any:
    bits = int(element.lstrip("bfiu"))
    return element_dtypes(element if element in FLOATS else element.replace("b", "u"), bits)[0]


def _result(decoded: Decoded, operand: Operand, is_whole: bool) -> Typed:
    """`is_whole` is for an instruction that fills its registers with elements."""
    name, modifiers = decoded.name, decoded.modifiers
    if name[0] == "v" and not operand.is_vector and not re.match(r"v_(read|s_)", name):
        return Typed(operand, "mask")
    element = next(iter(_TYPE.findall(name)), RAW)
    is_wide = element[1:] == "64" and operand.count % 2 == 0
    if element not in ("f16", "bf16", "i16", "u16", "f32", "i32", "u32") and not is_wide:
        return Typed(operand, RAW)
    if "16" not in element or is_whole or "_pk" in name:
        return Typed(operand, element)
    is_high = operand.halves == HIGH_HALF or modifiers.get("op_sel", 0) & 8 or "mixhi" in name
    return Typed(
        operand, element, int(bool(is_high or modifiers.get("dst_sel") == _SDWA_HIGH_WORD))
    )


def shown_registers(plan: Plan) -> list[Typed]:
    """The results; or what a store stores."""

    def own(operands: list[Operand]) -> list[Operand]:
        return [each for each in dict.fromkeys(operands) if each.slot <= M0 or each.slot >= VGPR]

    if plan.accesses:
        results = own([access.result for access in plan.accesses if access.result])
        moved = results or own([each for access in plan.accesses for each in access.data])
        return [Typed(each, RAW) for each in moved]
    written = [each for part in plan.parts if isinstance(part, Compute) for each in part.writes]
    halves = {operand_of(half, "vdst", plan.mode).slot: half for half in plan.decoded.halves}
    found = [_result(halves.get(w.slot, plan.decoded), w, is_matrix(plan)) for w in own(written)]
    return found or [Typed(each, RAW) for each in written if each.slot == SCC][:1]


class FloatOperation(NamedTuple):
    result: Typed
    inputs: list[Typed]
    crosses_lanes: bool


def float_operations(plan: Plan) -> list[FloatOperation]:
    """Those that could make a NaN or an infinity, and whose inputs can be judged."""
    found = []
    for decoded in plan.decoded.halves or [plan.decoded]:
        types, name = _TYPE.findall(decoded.name), decoded.name
        target = next((each for each in ("vdst", "sdst") if each in decoded.operands), None)
        if (
            plan.accesses
            or not target
            or not types
            or types[0] not in FLOATS
            or _PASSES_ON.match(name)
        ):
            continue
        if re.search(r"[fb][fp][468](?!\d)", name.replace("f64", "")):  # 8 bits or fewer
            continue
        inputs = [
            Typed(operand_of(decoded, source, plan.mode), element)
            for source in ("src0", "src1", "src2", "imm")
            if source in decoded.operands
            and (element := _input_type(decoded, source, types)) in FLOATS
        ]
        result = _result(decoded, operand_of(decoded, target, plan.mode), is_matrix(plan))
        found.append(FloatOperation(result, inputs, is_matrix(plan) or "dpp" in decoded.row.form))
    return found


def _input_type(decoded: Decoded, source: str, types: list[str]) -> str:
    name = decoded.name
    if (source == "src1" and _INTEGER_SECOND.match(name)) or (source == "src0" and "fixup" in name):
        return ""
    if "_mix" in name:
        return "f16" if decoded.modifiers.get("op_sel_hi", 0) >> int(source[-1]) & 1 else "f32"
    if source == "src2" and re.search("smfmac|swmmac|_sr_", name):
        return ""
    return types[0] if source == "src2" else types[-1].replace("xf", "f")

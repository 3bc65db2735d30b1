"""rocdl ops in the input, and the check of every intrinsic against the chip."""

from __future__ import annotations

from functools import lru_cache

from drylane.diagnostics import listed
from drylane.dialects.intrinsics import integer_of, intrinsic_call, intrinsic_name
from drylane.dialects.llvm_types import is_llvm_value_type
from drylane.dialects.signatures import base_name, checked_form
from drylane.ir.core import types_of
from drylane.llvmir.spelling import TYPES
from drylane.lowering.rules import defer, lowers
from drylane.target import intrinsics

TYPE_CHECKING = False
if TYPE_CHECKING:
    from drylane.dialects.signatures import Form
    from drylane.ir.core import Operation, Value
    from drylane.ir.types import Type
    from drylane.lowering.builder import Builder
    from drylane.target import Target

_FORMS_SHOWN = 12
_ACROSS_LANES = (
    *("readlane", "readfirstlane", "writelane", "set.inactive", ".dpp", ".dpp8"),
    *("permlane16", "permlanex16", "permlane64"),
)

defer(
    "drylane.lowering.rules.llvm.launch",
    " ".join([f"rocdl.{kind}.dim.{axis}" for kind in ("workgroup", "grid") for axis in "xyz"]),
)
defer("drylane.lowering.rules.llvm.math", "rocdl.exp")
defer("drylane.lowering.rules.llvm.buffers", "rocdl.buffer.load rocdl.buffer.store")


@lowers("rocdl.*")
def keep(op: Operation, b: Builder) -> Value | None:
    for value in (*op.operands, *op.results):
        if not is_llvm_value_type(value.type):
            raise op.error(f"cannot take or give {value.type}, which is no LLVM type")
    new = op.like(b.each(op.operands))
    return admit_written(new, b, used=any(map(b.is_used, op.results)))


@lowers("rocdl.barrier")
def barrier(op: Operation, b: Builder) -> None:
    """LLVM splits `s.barrier` into a signal and a wait on the chips that have those."""
    b.effect("llvm.fence", ordering="release", syncscope="workgroup")
    b.rocdl_effect("s.barrier")
    b.effect("llvm.fence", ordering="acquire", syncscope="workgroup")


def admit_written(op: Operation, b: Builder, used: bool) -> Value | None:
    """Append an intrinsic that the input calls itself, on lowered operands. Return its result."""
    name = op.props.get("intrin") or intrinsic_name(op.name) or ""
    if "buffer." in name:
        from drylane.lowering.rules.llvm.buffers import admit_buffer_op

        return admit_buffer_op(op, b, used)
    b.admit(op, used)
    if name.endswith(_ACROSS_LANES):
        from drylane.lowering.rules.llvm.forms import check_across_lanes

        check_across_lanes(op)
    elif name.endswith("f8f6f4"):
        from drylane.lowering.rules.llvm.forms import check_formats

        check_formats(op, b)
    return op.results[0] if op.results else None


def check_intrinsic(op: Operation, b: Builder, used: bool) -> None:
    """Raise a refusal unless the chip has this op in this form, and an error if no chip has."""
    call = intrinsic_call(op)
    if call is None:
        return
    name, arguments = call
    form = checked_form(op, name, arguments)
    constants = tuple([integer_of(arguments[position]) for position, _ in form.immediates])
    types = tuple(types_of(arguments))
    needs = _requirement(form, types, constants, used and bool(op.results))
    if b.is_partial:  # which knows no wave size, and leaves the forms to whatever comes after it
        if needs is None or b.ask(_has_in_some_wave, needs):
            return
    elif needs is None:
        raise _no_such_form(base_name(name), b)
    if not b.has(needs):
        says_it_all = b.current.name == op.name != "llvm.call_intrinsic" and form.name == name
        b.require(needs, "" if says_it_all else f"({form.name})")


@lru_cache(4096)
def _requirement(
    form: Form, types: tuple[Type, ...], constants: tuple[int | None, ...], used: bool
) -> str | None:
    name = base_name(form.name)
    if not name.startswith(intrinsics.PREFIX):
        return ""
    positions = (position for position, _ in form.immediates)
    known = {at: n for at, n in zip(positions, constants, strict=True) if n is not None}
    return intrinsics.requirement(name, TYPES[form.result], [TYPES[t] for t in types], known, used)


def _has_in_some_wave(target: Target, requirement: str) -> bool:
    return target.chip.has(requirement)


def _no_such_form(name: str, b: Builder) -> Exception:
    forms = [form for group in intrinsics.variants(name).values() for form in group if form]
    if not forms:
        return b.current.error(f"calls {name}, which LLVM 22 compiles for no kernel")
    shown = [f"({form})" if ";" in form else form for form in forms[:_FORMS_SHOWN]]
    shown += ["others"] * (len(forms) > _FORMS_SHOWN)
    notes = [f"some chip takes {listed(shown, 'or')}", f"`drylane explain {name}` has the chips"]
    return b.current.error(f"calls {name} with types or constants that no chip takes", notes)

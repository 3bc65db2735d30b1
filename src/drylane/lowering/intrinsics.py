"""What each call of an intrinsic needs of the chip."""

from __future__ import annotations

from functools import lru_cache

from drylane.dialects.intrinsics import integer_of, intrinsic_call
from drylane.dialects.signatures import Form, base_name, checked_form
from drylane.ir.core import Operation, types_of
from drylane.ir.types import Type
from drylane.llvmir.spelling import TYPES
from drylane.support.diagnostics import listed
from drylane.target import intrinsics

_FORMS_SHOWN = 12


def intrinsic_needs(op: Operation, used: bool) -> tuple[str, str, str | None]:
    """The intrinsic that `op` calls, its form, and what it needs: None if no chip has that."""
    call = intrinsic_call(op)
    if call is None:
        return "", "", ""
    name, arguments = call
    form = checked_form(op, name, arguments)
    constants = tuple([integer_of(arguments[position]) for position, _ in form.immediates])
    types = tuple(types_of(arguments))
    return name, form.name, _requirement(form, types, constants, used and bool(op.results))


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


def no_such_form(op: Operation, name: str) -> Exception:
    name = base_name(name)
    forms = [form for group in intrinsics.variants(name).values() for form in group if form]
    if not forms:
        return op.error(f"calls {name}, which LLVM 22 compiles for no kernel")
    shown = [f"({form})" if ";" in form else form for form in forms[:_FORMS_SHOWN]]
    shown += ["others"] * (len(forms) > _FORMS_SHOWN)
    notes = [f"some chip takes {listed(shown, 'or')}", f"`drylane explain {name}` has the chips"]
    return op.error(f"calls {name} with types or constants that no chip takes", notes)

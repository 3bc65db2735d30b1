"""Checks each call of an intrinsic against the chip."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING

from drylane.dialects.intrinsics import integer_of, intrinsic_call
from drylane.dialects.signatures import base_name, checked_form
from drylane.ir.core import types_of
from drylane.llvmir.spelling import TYPES
from drylane.support.diagnostics import listed
from drylane.target import intrinsics

if TYPE_CHECKING:
    from drylane.dialects.signatures import Form
    from drylane.ir.core import Operation
    from drylane.ir.types import Type
    from drylane.lowering.builder import Builder
    from drylane.target import Target

_FORMS_SHOWN = 12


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

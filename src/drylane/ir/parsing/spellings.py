"""Reads another release's spelling of an op into today's form."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import TYPE_CHECKING, Any, TypeAlias

from drylane.ir.core import EMPTY, Operation, types_of
from drylane.ir.declaration import UNDECLARED, OpSpec
from drylane.ir.loading import DIALECTS, import_family
from drylane.ir.registry import find_spec
from drylane.ir.verifier import verify_op
from drylane.support.diagnostics import Diagnostic, DrylaneError

if TYPE_CHECKING:
    from drylane.ir.parsing.parser import Head, Parser

Fields: TypeAlias = dict[str, Any]
"""An op's operands, results and properties, by the names that its other spelling gives them."""
Upgrade: TypeAlias = Callable[[Operation, Fields], list[Operation] | None]
_FORMS: dict[str, list[tuple[Callable[[], OpSpec], Upgrade, Mapping[str, str]]]] = {}


def other_spelling(
    name: str,
    signature: str = "",
    syntax: str | None = None,
    *,
    ignored: Mapping[str, str] = EMPTY,
    **details: Any,
) -> Callable[[Upgrade], Upgrade]:
    """Declare an op as another release has it, on the function that gives today's ops for it.

    The form is tried when today's fails to parse or verify, or leaves over an attribute that the
    form declares. The function returns today's ops, the last of which gives the results, or None
    to decline. `ignored` has the properties that draw a warning, each with why it means nothing.
    """

    def register(upgrade: Upgrade) -> Upgrade:
        make_spec = cache(partial(OpSpec, name, signature, syntax, **details))
        _FORMS.setdefault(name, []).append((make_spec, upgrade, ignored))
        return upgrade

    return register


def upgrade(
    parser: Parser, head: Head, op: Operation | None
) -> tuple[Operation | None, list[Operation] | None]:
    """Read an op again in each other spelling. `op` is what today's form made of it, if any.

    If one fits better, return None and today's ops for it. Otherwise return `op` and None, with
    the parser after `op`, or after the name where there is none.
    """
    import_family(f"{DIALECTS}.spellings", head.name.partition(".")[0])
    forms = _FORMS.get(head.name)
    if not forms:
        return op, None
    is_new = find_spec(head.name) is UNDECLARED  # then a bare name is a match too
    reached = parser.previous_end if op else -1 if is_new else head.end
    left_over = op.attrs if op else EMPTY
    for make_spec, make_ops, ignored in forms:
        spec = make_spec()
        parser.rewind(head)
        try:
            old = parser.operation_as(spec, head)
        except DrylaneError:
            continue
        if parser.previous_end <= reached and not any(name in spec.props for name in left_over):
            continue
        if (ops := _todays_ops(spec, old, make_ops)) is not None:
            for name in ignored.keys() & old.props.keys():
                message = f"'{name}' is ignored: {ignored[name]}"
                parser.warnings.append(Diagnostic(message, old.loc, severity="warning"))
            return None, ops
    parser.rewind(head)
    # Rewinding took back the uses that `op` makes of values defined later, so read it once more.
    return op and parser.operation_as(op.spec, head), None


def _todays_ops(spec: OpSpec, old: Operation, make_ops: Upgrade) -> list[Operation] | None:
    """None if they turn out not to mean what `old` says."""
    values = {name: spec.slots[name].pick(group) for name, group in spec.group(old).items()}
    ops = make_ops(old, {**spec.defaults, **old.props, **values})
    if not ops:
        return ops
    if any(name in op.spec.props for op in ops for name in op.attrs):
        return None  # today's property, with a value that today's form refused
    for op in ops:
        op.loc = old.loc
        verify_op(op, op.spec)
    return ops if types_of(ops[-1].results) == types_of(old.results) else None

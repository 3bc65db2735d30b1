"""The means of reading an earlier release's spelling of an op into today's form."""

from __future__ import annotations

from drylane.ir.registry import OLDER_FORM_MODULES
from drylane.ir.spec import OpSpec

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeAlias

    from drylane.ir.core import Operation

Upgrade: TypeAlias = "Callable[[Operation, dict[str, Any], Callable[[str], None]], list[Operation]]"

_FORMS: dict[str, list[tuple[OpSpec, Upgrade]]] = {}


def older_form(
    name: str, signature: str = "", syntax: str | None = None, **details: Any
) -> Callable[[Upgrade], Upgrade]:
    """Declare an op as it once was, on the function that upgrades it.

    The form is tried when today's fails to parse or verify, or leaves over an attribute that the
    form declares. The function gets the op, its operands, results and properties by their old
    names, and a function to warn with. It returns today's ops; the last gives the results.
    """

    def register(upgrade: Upgrade) -> Upgrade:
        _FORMS.setdefault(name, []).append((OpSpec(name, signature, syntax, **details), upgrade))
        return upgrade

    return register


def older_forms(name: str) -> list[tuple[OpSpec, Upgrade]]:
    for module in OLDER_FORM_MODULES:
        __import__(module)
    return _FORMS.get(name, [])

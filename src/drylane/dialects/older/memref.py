"""Older spellings of memref ops."""

from __future__ import annotations

from drylane.dialects.memref.views import REASSOCIATION
from drylane.ir.older import older_form
from drylane.ir.spec import build

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from drylane.ir.core import Operation


@older_form(
    "memref.expand_shape",
    "src: memref -> result: memref",
    "$src $reassociation attr-dict : type($src) into type($result)",
    props=REASSOCIATION,
    verify=lambda op: "needs an output_shape" if op.result.type.count < 0 else None,
)
def _expand_without_shape(
    op: Operation, old: dict[str, Any], warn: Callable[..., None]
) -> list[Operation]:
    type, groups = op.result.type, old["reassociation"]
    return [
        build(op.name, old["src"], to=type, reassociation=groups, static_output_shape=type.shape)
    ]

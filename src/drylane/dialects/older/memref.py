"""Older spellings of memref ops."""

from __future__ import annotations

from drylane.dialects.memref.views import REASSOCIATION
from drylane.ir.older import older_form
from drylane.ir.props import Enum
from drylane.ir.spec import build
from drylane.ir.types import I64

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


@older_form(
    "memref.atomic_rmw",
    "value, memref: memref, indices*: index -> result",
    "$kind $value, $memref[$indices] attr-dict : (type($value), type($memref)) -> type($result)",
    props={"kind": Enum("maxf minf", I64)},  # until MLIR 17; both keep a NaN
)
def _extreme_of_floats(
    op: Operation, old: dict[str, Any], warn: Callable[..., None]
) -> list[Operation]:
    kind = f"{old['kind'][:3]}imumf"
    return [build(op.name, old["value"], old["memref"], old["indices"], kind=kind)]

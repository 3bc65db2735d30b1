"""The chips that a module names: by `#rocdl.target`, or as Triton does."""

from __future__ import annotations

from typing import TYPE_CHECKING

from drylane.ir.attributes import DialectAttr, StringAttr
from drylane.support.diagnostics import DrylaneError
from drylane.target import DEFAULT_ROCDL_CHIP, Target

if TYPE_CHECKING:
    from drylane.ir.core import Operation


def rocdl_targets(module: Operation) -> list[DialectAttr]:
    given = module.props.get("targets", ())
    return [item for item in given if isinstance(item, DialectAttr) and item.name == "rocdl.target"]


def triton_chip(module: Operation) -> str | None:
    """None unless Triton made the module for an AMD GPU."""
    target = module.attrs.get("ttg.target")
    if isinstance(target, StringAttr) and target.value.startswith("hip:"):
        return target.value.removeprefix("hip:")
    return None


def attached_targets(module: Operation, wave: int | None = None) -> list[Target]:
    try:
        if chip := triton_chip(module):
            return [Target.parse(chip, wave)]
        return list(dict.fromkeys(target_of(item, wave) for item in rocdl_targets(module)))
    except DrylaneError as error:
        raise error.located(module.loc) from None


def target_of(attribute: DialectAttr, wave: int | None = None) -> Target:
    """With upstream's defaults: its chip, and waves of 64 lanes even on RDNA."""
    given = {key: value.strip('"') for key, value in attribute.parameters.items()}
    features = given.get("features", "").split(",")
    settings = [item[1:] + item[0] for item in features if item[1:] in ("sramecc", "xnack")]
    target_id = ":".join([given.get("chip", DEFAULT_ROCDL_CHIP), *settings])
    if wave is None:
        narrow = "no_wave64" in given.get("flags", "") or "+wavefrontsize32" in features
        wave = 32 if narrow else 64
        wave = wave if wave in Target.parse(target_id).chip.wave_sizes else None
    return Target.parse(target_id, wave)

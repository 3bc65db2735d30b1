"""The `#rocdl.target` attributes of a `gpu.module`."""

from __future__ import annotations

from drylane.diagnostics import DrylaneError
from drylane.ir.attributes import DialectAttr
from drylane.target import Target

TYPE_CHECKING = False
if TYPE_CHECKING:
    from drylane.ir.core import Operation


def rocdl_targets(module: Operation) -> list[DialectAttr]:
    given = module.props.get("targets", ())
    return [item for item in given if isinstance(item, DialectAttr) and item.name == "rocdl.target"]


def attached_targets(module: Operation, wave: int | None = None) -> list[Target]:
    try:
        return list(dict.fromkeys(target_of(item, wave) for item in rocdl_targets(module)))
    except DrylaneError as error:
        raise error.located(module.loc) from None


def target_of(attribute: DialectAttr, wave: int | None = None) -> Target:
    """With upstream's defaults: gfx900, and waves of 64 lanes even on RDNA."""
    given = {key: value.strip('"') for key, value in attribute.parameters.items()}
    features = given.get("features", "").split(",")
    settings = [item[1:] + item[0] for item in features if item[1:] in ("sramecc", "xnack")]
    target_id = ":".join([given.get("chip", "gfx900"), *settings])
    if wave is None:
        narrow = "no_wave64" in given.get("flags", "") or "+wavefrontsize32" in features
        wave = 32 if narrow else 64
        wave = wave if wave in Target.parse(target_id).chip.wave_sizes else None
    return Target.parse(target_id, wave)

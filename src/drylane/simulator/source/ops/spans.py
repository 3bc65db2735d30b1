"""Holds each index of an access to its own dimension of the memref."""

from __future__ import annotations

from drylane.lowering.checked import SPAN
from drylane.simulator.host.bits import signed
from drylane.simulator.host.masks import both, item_at
from drylane.simulator.source.sites import OpSite, Step, models
from drylane.simulator.source.values import Held, Partial, data_of


@models("drylane.", "span")
def span(site: OpSite) -> Step | None:
    state, promised = site.state, site.op.annotation(SPAN)
    if not state.sanitize or not promised:
        return None
    memref, dimension, extent = promised

    def step(index: Held, size: Held, base: Held) -> None:
        if type(index) is Partial or type(size) is Partial:  # the access has reported that
            return
        if size.size == 1 and int(index.max()) + extent <= size.item():
            return
        if (faulty := both(state.mask, (index >= size) | (size - index < extent))).any():
            who = state.culprits(faulty)
            first, count = (item_at(signed(x), who.first) for x in (index, size))
            what = f"index {first}" if extent == 1 else f"indices {first} to {first + extent - 1}"
            message = (
                f"{what} in dimension {dimension} of {memref}, whose size is {count}, by {who}"
            )
            buffer = site.memory.addresses.label_at(
                item_at(data_of(base), who.first), site.space(2)
            )
            state.journal.add("out-of-bounds", [site], message, who, buffer)

    return step

"""The packets through which the device library calls the host.

A wave takes a packet from a stack of free ones, fills in 8 words for each lane, puts it on the
stack of ready ones, and sleeps until the host has cleared its flag. A kernel can write anything
here, so only what the host itself keeps is trusted.
"""

from __future__ import annotations

import numpy as np

from drylane.simulator.machine.device import DeviceMemory
from drylane.simulator.machine.services.messages import Messages
from drylane.support.diagnostics import DrylaneError

_PACKETS, _LANES, _WORDS = 64, 64, 8
_PRINTF = 2
_OTHER_SERVICES = {1: "function calls", 3: "malloc", 4: "the address sanitizer's reports"}
_HEADER = np.dtype([("next", "<u8"), ("lanes", "<u8"), ("service", "<u4"), ("is_ready", "<u4")])
_BUFFER = np.dtype(
    [
        *((name, "<u8") for name in ("headers_at", "payloads_at", "signal_at")),
        *((name, "<u8") for name in ("free", "ready", "index_mask")),
        ("signal", "<u8", 8),
        ("headers", _HEADER, _PACKETS),
        ("payloads", "<u8", (_PACKETS, _LANES, _WORDS)),
    ]
)


class Hostcalls:
    def __init__(self, memory: DeviceMemory, messages: Messages) -> None:
        self._messages = messages
        data = np.zeros(_BUFFER.itemsize, np.uint8)
        self.address = memory.map(data, "the hostcall buffer", is_checked=False).address
        self._buffer = buffer = data.view(_BUFFER)[0]
        for name in ("headers", "payloads", "signal"):
            buffer[f"{name}_at"] = self.address + buffer.dtype.fields[name][1]
        # A link has a tag above the index, so that one to packet 0 is not null.
        buffer["index_mask"], buffer["free"] = _PACKETS - 1, 2 * _PACKETS - 1
        buffer["headers"]["next"][1:] = _PACKETS + np.arange(_PACKETS - 1)

    def answer(self) -> None:
        buffer, ready = self._buffer, list[int]()
        link, buffer["ready"] = int(buffer["ready"]), 0
        while link and link % _PACKETS not in ready:
            ready.append(link % _PACKETS)
            link = int(buffer["headers"][ready[-1]]["next"])
        for packet in reversed(ready):
            header, payload = buffer["headers"][packet], buffer["payloads"][packet]
            service, lanes = int(header["service"]), int(header["lanes"])
            if service != _PRINTF:
                name = _OTHER_SERVICES.get(service, f"service {service}")
                raise DrylaneError(f"the kernel calls the host for {name}, which is not simulated")
            for lane in range(lanes.bit_length()):
                if lanes >> lane & 1:
                    payload[lane, 0] = self._messages.add(*payload[lane].tolist())
            header["is_ready"] = 0

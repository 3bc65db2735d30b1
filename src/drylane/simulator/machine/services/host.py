"""The services that one launch asks for, by its hidden arguments."""

from __future__ import annotations

from math import prod

import numpy as np

from drylane.objects.loader import LoadedKernel
from drylane.simulator.checks.journal import Journal
from drylane.simulator.host.geometry import Geometry
from drylane.simulator.machine.device import DeviceMemory
from drylane.simulator.machine.services.hostcall import Hostcalls
from drylane.simulator.machine.services.messages import Messages
from drylane.simulator.machine.services.printf_buffer import PrintfBuffer


class Host:
    """`addresses` are the values of the hidden arguments."""

    def __init__(
        self, kernel: LoadedKernel, geometry: Geometry, memory: DeviceMemory, journal: Journal
    ) -> None:
        info = kernel.info
        kinds = {slot.kind for slot in info.arguments} if info else set()
        self.addresses: dict[str, int] = {}
        self.on_sleep = None
        self._journal, self._messages = journal, Messages(journal.output)
        self._buffer: PrintfBuffer | None = None
        if "hidden_hostcall_buffer" in kinds:
            calls = Hostcalls(memory, self._messages)
            self.addresses["hostcall_buffer"], self.on_sleep = calls.address, calls.answer
        self.prints = bool(kinds & {"hidden_hostcall_buffer", "hidden_printf_buffer"})
        if "hidden_multigrid_sync_arg" in kinds:
            # The device libraries' `mg_info`, for one grid. Its barrier counts in words 8 and 9.
            threads = geometry.groups * prod(geometry.block)
            state = np.array([0, 0, 0, 1, 0, 0, threads, threads >> 32, 0, 0, geometry.groups, 0])
            mapping = memory.map(state.astype("<u4"), "the state of the grid's barrier")
            self.addresses["multigrid_sync_arg"] = mapping.address
        if info and "hidden_printf_buffer" in kinds:
            self._buffer = PrintfBuffer(memory, info.printf_formats)
            self.addresses["printf_buffer"] = self._buffer.address

    def finish(self) -> None:
        """After the kernel, however it ended."""
        if self._buffer:
            self._journal.output += self._buffer.texts()

    def complaint(self) -> str | None:
        """What a failed assertion has printed, which is why the kernel then traps."""
        return self._messages.complaint

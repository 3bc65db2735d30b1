"""The services that one launch asks for, by its hidden arguments."""

from __future__ import annotations

from drylane.objects.loader import LoadedKernel
from drylane.simulator.checks.journal import Journal
from drylane.simulator.machine.device import DeviceMemory
from drylane.simulator.machine.services.hostcall import Hostcalls
from drylane.simulator.machine.services.messages import Messages
from drylane.simulator.machine.services.printf_buffer import PrintfBuffer


class Host:
    """`addresses` are the values of the hidden arguments."""

    def __init__(self, kernel: LoadedKernel, memory: DeviceMemory, journal: Journal) -> None:
        info = kernel.info
        kinds = {slot.kind for slot in info.arguments} if info else set()
        self.addresses: dict[str, int] = {}
        self.on_sleep = None
        self._journal, self._messages = journal, Messages(journal.output)
        self._buffer: PrintfBuffer | None = None
        if "hidden_hostcall_buffer" in kinds:
            calls = Hostcalls(memory, self._messages)
            self.addresses["hostcall_buffer"], self.on_sleep = calls.address, calls.answer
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

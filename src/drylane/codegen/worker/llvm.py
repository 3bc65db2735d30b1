"""What the worker asks of LLVM. `llvmlite` and `c_api` answer, each for its kind of library."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from ctypes import CDLL, byref, c_char_p
from typing import Any, ClassVar

TRIPLE = b"amdgcn-amd-amdhsa"
RELEASE = 22
"""The release whose IR we write."""
_EXPORTED_LINKAGES = 0, 5, 6  # external, weak, weak_odr
_INTERNAL_LINKAGE = 8
_OPTION_OF_MACHINES = "amdgpu-spill-sgpr-to-vgpr"  # each reads it once
_SPARE_CONTEXTS = 16


class LlvmError(Exception):
    """A failure after which the worker can go on."""


class UnfitError(Exception):
    """This job needs a pass that an earlier one switched off."""


class Llvm(ABC):
    """A loaded library. Each name of SIGNATURES is a method, and each handle an int."""

    PREFIX: ClassVar[str]
    SIGNATURES: ClassVar[dict[str, tuple[Any, ...]]]
    """The result's type, then the arguments'."""

    def __init__(self, library: CDLL) -> None:
        self._library = library
        self._machines: dict[tuple[object, ...], int] = {}
        self._options: dict[str, object] = {}
        self._spares: list[int] | None = None
        self._contexts: list[int] = []

    def __getattr__(self, name: str) -> Any:
        function = getattr(self._library, self.PREFIX + name)
        function.restype, *arguments = self.SIGNATURES[name]
        function.argtypes = arguments
        setattr(self, name, function)
        return function

    def set_option(self, name: str, value: object) -> None:
        """One of LLVM's command-line options. It holds for later jobs too."""
        if self._options.get(name) != value:
            self._options[name] = value
            self._parse_option(f"-{name}={value}".encode())

    def new_context(self) -> int:
        """It lasts until `end_job`, so that no job shapes the next."""
        if self._spares == []:
            raise UnfitError
        self._contexts.append(self._spares.pop() if self._spares else self.ContextCreate())
        return self._contexts[-1]

    def context_without(self, machine: int, passes: tuple[str, ...]) -> int:
        """As `new_context`, for a job that skips `passes`. Every such job must name the same.

        LLVM cannot switch them on again, but goes on running them in a context that has run
        any pass before. So some of those are put aside for the other jobs.
        """
        if self._spares is None:
            self._spares = [self.ContextCreate() for _ in range(_SPARE_CONTEXTS)]
            for spare in self._spares:
                self.optimize(machine, self.parse(spare, b""), 0)
            self.set_option("opt-disable", ",".join(passes))
        self._contexts.append(self.ContextCreate())
        return self._contexts[-1]

    def end_job(self) -> None:
        while self._contexts:
            self.ContextDispose(self._contexts.pop())

    def machine(self, chip: str, features: str, opt_level: int) -> int:
        """Machines are kept, since each builds its chip's tables on first use."""
        key = chip, features, opt_level, self._options.get(_OPTION_OF_MACHINES, 1)
        if key not in self._machines:
            machine = self._new_machine(chip.encode(), features.encode(), opt_level)
            self.SetTargetMachineAsmVerbosity(machine, True)
            self._machines[key] = machine
        return self._machines[key]

    def exported_functions(self, module: int) -> set[bytes]:
        found = self.definitions(module, "Function")
        return {name for name, value in found if self.GetLinkage(value) in _EXPORTED_LINKAGES}

    def internalize(self, value: int) -> None:
        self.SetLinkage(value, _INTERNAL_LINKAGE)

    def definitions(self, module: int, *kinds: str) -> Iterator[tuple[bytes, int]]:
        """Each `Function` or `Global` that `module` defines, with its name."""
        for kind in kinds:
            for value in self._values(module, kind):
                if not self.IsDeclaration(value):
                    yield self.GetValueName(value), value

    @abstractmethod
    def parse(self, context: int, text: bytes) -> int:
        """A module that has been verified."""

    @abstractmethod
    def parse_bitcode(self, context: int, data: bytes, name: str) -> int: ...

    @abstractmethod
    def link(self, module: int, library: int, name: str) -> None:
        """Move into `module` what it needs of `library`, which may be from an older LLVM."""

    @abstractmethod
    def optimize(self, machine: int, module: int, opt_level: int) -> None:
        """Do what `opt -O<opt_level>` does.

        Unused functions go even at level 0: what a device library brought may not suit the chip.
        """

    @abstractmethod
    def text_of(self, module: int) -> bytes: ...

    @abstractmethod
    def bitcode_of(self, module: int) -> bytes: ...

    @abstractmethod
    def emit(self, machine: int, module: int, as_object: bool) -> bytes: ...

    @abstractmethod
    def _parse_option(self, option: bytes) -> None: ...

    @abstractmethod
    def _new_machine(self, chip: bytes, features: bytes, opt_level: int) -> int: ...

    @abstractmethod
    def _values(self, module: int, kind: str) -> Iterator[int]: ...

    @abstractmethod
    def _take(self, text: c_char_p) -> bytes:
        """The bytes of a string that LLVM allocated, which is freed."""

    def _checked(self, failure: str, function: Callable[..., int], *arguments: object) -> int:
        """Call a function whose last argument receives an error message."""
        message = c_char_p()
        result = function(*arguments, byref(message))
        if words := self._take(message):
            raise LlvmError(f"{failure}: {words.decode(errors='replace')}")
        return result

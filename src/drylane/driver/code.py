"""What `drylane.compile` returns."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from drylane.support.diagnostics import DrylaneError, listed

if TYPE_CHECKING:
    from typing import Any

    from drylane.driver.request import Request
    from drylane.objects.metadata import KernelInfo
    from drylane.objects.occupancy import Occupancy
    from drylane.objects.signature import Parameter, Signature
    from drylane.support.diagnostics import Diagnostic, Source
    from drylane.target import Chip


class Argument:
    """A parameter of a kernel, and the bytes that it takes in the kernarg segment."""

    __slots__ = ("is_expanded", "kind", "offset", "size", "type")

    def __init__(self, parameter: Parameter, offset: int, size: int) -> None:
        self.type = parameter.type
        self.kind = parameter.kind
        self.is_expanded = parameter.is_expanded
        self.offset = offset
        self.size = size

    def __repr__(self) -> str:
        return f"<Argument {self.type}, {self.size} bytes at {self.offset}>"


class Kernel:
    """A compiled kernel. Sizes are in bytes: `lds` for a workgroup, `scratch` for a lane."""

    def __init__(self, signature: Signature, info: KernelInfo, chip: Chip) -> None:
        self.name = signature.name
        self.block = signature.block
        self.wave = info.wave
        self.max_workgroup_size = info.max_workgroup_size
        self.vgprs, self.agprs, self.sgprs = info.vgprs, info.agprs, info.sgprs
        self.vgpr_spills, self.sgpr_spills = info.vgpr_spills, info.sgpr_spills
        self.lds, self.scratch = info.lds, info.scratch
        self.dynamic_lds = signature.dynamic_lds or info.dynamic_lds
        self.kernarg_size = info.kernarg_size
        self._signature, self._info, self._chip = signature, info, chip
        self._slots = [slot for slot in info.arguments if not slot.hidden]
        self.arguments: list[Argument] = []
        first = 0
        for parameter in signature.parameters:
            start, last = self._slots[first].offset, self._slots[first + parameter.slot_count - 1]
            self.arguments.append(Argument(parameter, start, last.offset + last.size - start))
            first += parameter.slot_count

    def pack(self, *arguments: Any) -> bytes:
        """The kernarg bytes, without the hidden arguments that the runtime adds after them.

        A scalar takes a number, and a struct its `bytes`. A memref or a pointer takes a device
        address or a PyTorch tensor; one with dynamic sizes takes a tensor, `(address, shape)` or
        `(address, shape, strides)`.
        """
        from drylane.driver.packing import pack

        return pack(self._signature, self._slots, self._chip, arguments)

    @property
    def occupancy(self) -> Occupancy:
        """With the dynamic LDS that the file gives. If that is unknown, it is only a bound."""
        return self.occupancy_with(self.dynamic_lds or 0)

    def occupancy_with(self, dynamic_lds: int) -> Occupancy:
        from drylane.objects.occupancy import occupancy

        if type(dynamic_lds) is not int or dynamic_lds < 0:
            raise DrylaneError(f"dynamic_lds must be a number of bytes, not {dynamic_lds!r:.60}")
        return occupancy(self._info, self._chip, dynamic_lds)

    def __repr__(self) -> str:
        counts = (
            f"{self.vgprs} VGPRs, {self.sgprs} SGPRs, {self.lds} B LDS, {self.scratch} B scratch"
        )
        return f"<Kernel {self.name}: {counts}, {self.vgpr_spills + self.sgpr_spills} spills>"


class Recipe(NamedTuple):
    """How to make a `Code` again."""

    source: Source
    request: Request
    use_cache: bool


class Code:
    """`output` is what was asked for with `emit`, as the command would write it."""

    def __init__(
        self,
        emit: str,
        output: bytes,
        chipsets: list[str],
        signatures: list[Signature],
        warnings: list[Diagnostic],
    ) -> None:
        self.emit = emit
        self.output = output
        self.chipsets = chipsets
        self.warnings = warnings
        self._recipe: Recipe | None = None
        self._signatures = signatures
        self._kernels: dict[str, dict[str, Kernel]] = {}

    @property
    def hsaco(self) -> bytes:
        """The code object, or for several chips the bundle of them."""
        self._require("hsaco", "hsaco")
        return self.output

    @property
    def text(self) -> str:
        self._require("text", "asm", "llvm", "mlir")
        return self.output.decode("utf-8", "surrogateescape")

    @property
    def kernels(self) -> dict[str, Kernel]:
        """By name. In a bundle they are those of the first chip."""
        return self.kernels_for(self.chipsets[0])

    def kernels_for(self, chipset: str) -> dict[str, Kernel]:
        """The kernels of one of `chipsets`. Their arguments are the same on all."""
        self._require("kernels", "hsaco", "obj")
        if not self._kernels:
            from drylane.objects.bundle import code_objects
            from drylane.objects.metadata import read_code_object
            from drylane.target import Target

            for name, data in zip(self.chipsets, code_objects(self.output), strict=True):
                infos = {info.name: info for info in read_code_object(data).kernels}
                chip = Target.parse(name).chip
                self._kernels[name] = {
                    s.name: Kernel(s, infos[_as_read(s.name)], chip) for s in self._signatures
                }
        if chipset not in self._kernels:
            raise DrylaneError(f"this code is for {listed(self.chipsets)}, not {chipset}")
        return self._kernels[chipset]

    def _require(self, what: str, *emits: str) -> None:
        if self.emit not in emits:
            choices = listed(map(repr, emits), "or")
            raise DrylaneError(f"there is no {what} with emit={self.emit!r}: it takes {choices}")

    def __repr__(self) -> str:
        return f"<Code {self.emit} for {listed(self.chipsets)}, {len(self.output)} bytes>"


def _as_read(name: str) -> str:
    """The metadata's reader spells out the bytes that are not UTF-8."""
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")

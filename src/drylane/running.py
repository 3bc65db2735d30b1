"""`drylane.run`: a kernel on the CPU, as a given chip would run it."""

from __future__ import annotations

import operator
import sys
from collections.abc import Callable, Iterable, Sequence
from math import prod
from os import PathLike
from typing import Any, TextIO

from drylane import pipeline
from drylane.abi import DEFAULT_WORKGROUP_LIMIT, Signature
from drylane.diagnostics import DrylaneError, Source, listed, nearest
from drylane.ir.core import Operation
from drylane.simulator.arguments import Binding
from drylane.simulator.findings import Report
from drylane.simulator.geometry import Geometry, Triple
from drylane.simulator.labels import name_buffers
from drylane.simulator.launch import Launch

MAX_STEPS = 3_000_000
_GRID_THREADS = 1 << 32
"""The dispatch packet counts the threads along each axis in 32 bits."""

Size = int | Sequence[int]


def run(
    source: str | PathLike[str] | Source,
    *arguments: Any,
    chipset: str | None = None,
    grid: Size | None = None,
    block: Size | None = None,
    kernel: str | None = None,
    wave: int | None = None,
    sanitize: bool = True,
    workgroups: Iterable[Size] | None = None,
    dynamic_lds: int | None = None,
    max_steps: int = MAX_STEPS,
) -> Report:
    """Run a kernel, update its arrays in place, and report its faults.

    source       A `Path`, or MLIR text.
    arguments    An array or a CPU DLPack tensor for each memref or pointer; a number for a scalar.
    grid, block  In workgroups and in threads. They default to what the file says.
    kernel       Its name, where the file has several.
    sanitize     False turns the checks off, for speed.
    workgroups   Run only these: each is (x, y, z), or a number that counts x fastest.
    dynamic_lds  Bytes of dynamic shared memory.
    max_steps    Where a wave is said to hang. An op is 1 step, an access 16 and an atomic 64.
    """
    return Simulation(source, chipset, kernel, wave).run(
        arguments,
        grid=grid,
        block=block,
        sanitize=sanitize,
        workgroups=workgroups,
        dynamic_lds=dynamic_lds,
        max_steps=max_steps,
        echo=sys.stdout,
    )


class Simulation:
    """One kernel, lowered for one chip."""

    def __init__(
        self,
        source: str | PathLike[str] | Source,
        chipset: str | None,
        kernel: str | None,
        wave: int | None,
    ) -> None:
        unit = pipeline.load(source)
        self.location = unit.module.loc
        self.target = (
            unit.own_targets(wave)[0] if chipset is None else unit.target_for(chipset, wave)
        )
        name = self._pick(list(unit.kernels), kernel)
        self.location = unit.kernels[name].loc
        self._program = pipeline.lower(unit, self.target).accepted()
        self.signature = self._program.kernels[name]
        self._labels = name_buffers(unit.kernels[name], self._program.module)
        self._most_threads = _most_threads(unit.kernels[name], self.signature)

    def run(
        self,
        arguments: Sequence[Any],
        *,
        grid: Size | None,
        block: Size | None,
        sanitize: bool,
        workgroups: Iterable[Size] | None,
        dynamic_lds: int | None,
        max_steps: int,
        echo: TextIO | None,
        progress: Callable[[int, int], None] | None = None,
    ) -> Report:
        signature = self.signature
        try:
            binding = Binding(signature, arguments, self._labels)
            notes = [f"{w.message} (line {w.line})" for w in self._program.warnings] + binding.notes
            if grid is None and signature.grid is None:
                notes.append("no grid was given, so one workgroup ran")
            sizes = self._grid(grid, arguments), self._block(block)
            if prod(sizes[1]) > (self._most_threads or DEFAULT_WORKGROUP_LIMIT):
                notes.append(
                    f"as compiled, the kernel launches with at most {DEFAULT_WORKGROUP_LIMIT}"
                    " threads in a workgroup; give it a known_block_size"
                )
            chosen = None if workgroups is None else _chosen(workgroups, sizes[0])
            launch = Launch(
                self._program.module,
                signature.name,
                binding.slots,
                self.target,
                _geometry(*sizes, self.target.wave, chosen),
                sanitize=bool(sanitize),
                dynamic_lds=_count("dynamic_lds", dynamic_lds, signature.dynamic_lds),
                max_steps=_count("max_steps", max_steps, MAX_STEPS),
            )
        except DrylaneError as error:
            raise error.located(self.location) from None
        try:
            report = launch.run(progress)
        finally:
            binding.write_back()
            if echo and launch.output:
                echo.write(launch.output)
        report.notes[:0] = notes
        return report

    def _pick(self, names: list[str], wanted: str | None) -> str:
        if wanted is None and len(names) == 1:
            return names[0]
        if isinstance(wanted, str) and (name := wanted.removeprefix("@")) in names:
            return name
        notes = [f"it has {listed('@' + name for name in names)}"]
        if wanted is None:
            message = f"the file has {len(names)} kernels: choose one with kernel= or --kernel"
        else:
            message = f"the file has no kernel @{wanted}"
            notes += nearest(str(wanted), names) if len(names) > 1 else []
        raise DrylaneError(message, self.location, notes)

    def _grid(self, given: Size | None, arguments: Sequence[Any]) -> Triple:
        signature = self.signature
        if given is None and (own := signature.grid_for(arguments)) and 0 in own:
            return 0, 1, 1
        grid = _triple("grid", own or 1 if given is None else given)
        self._check_known("grid", grid, signature.known_grid)
        return grid

    def _block(self, given: Size | None) -> Triple:
        signature, chip = self.signature, self.target.chip
        if given is None and signature.block is None:
            note = "give one with block= or --block, or give the kernel a known_block_size"
            raise DrylaneError(f"kernel @{signature.name} has no block size", notes=[note])
        block = _triple("block", signature.block if given is None else given)
        self._check_known("block", block, signature.known_block)
        if prod(block) > chip.max_workgroup_size:
            raise DrylaneError(
                f"the block {block} has {prod(block)} threads,"
                f" but {chip.name} allows at most {chip.max_workgroup_size}"
            )
        if prod(block) > (self._most_threads or prod(block)):
            raise DrylaneError(
                f"the block {block} has {prod(block)} threads,"
                f" but kernel @{signature.name} is compiled for at most {self._most_threads}"
            )
        return block

    def _check_known(self, what: str, given: Triple, known: Sequence[int] | None) -> None:
        if known and tuple(known) != given:
            name = self.signature.name
            raise DrylaneError(f"kernel @{name} needs the {what} {tuple(known)}, but got {given}")


def _most_threads(kernel: Operation, signature: Signature) -> int | None:
    """The largest workgroup that the kernel says it is for."""
    for name in ("rocdl.flat_work_group_size", "rocdl.max_flat_work_group_size"):
        largest = str(getattr(kernel.attrs.get(name), "value", "")).rpartition(",")[2].strip()
        if largest.isdecimal():
            return int(largest[:9])
    return prod(signature.known_block) if signature.known_block else None


def _integers(value: Any) -> list[int]:
    """Empty if it is neither an integer nor a sequence of them."""
    try:
        return [*map(operator.index, value if hasattr(value, "__len__") else [value])]
    except TypeError:
        return []


def _triple(what: str, value: Any) -> Triple:
    sizes = _integers(value)
    if not 1 <= len(sizes) <= 3 or min(sizes) < 1:
        raise DrylaneError(f"the {what} must be 1 to 3 positive integers, but got {value!r:.60}")
    x, y, z, *_ = *sizes, 1, 1
    return x, y, z


def _count(what: str, value: Any, default: int) -> int:
    numbers = [default] if value is None else _integers([value])
    if not numbers or numbers[0] < 0:
        raise DrylaneError(f"{what} must be an integer of 0 or more, but got {value!r:.60}")
    return numbers[0]


def _geometry(grid: Triple, block: Triple, wave: int, chosen: list[Triple] | None) -> Geometry:
    for axis, groups, threads in zip("xyz", grid, block, strict=True):
        if groups * threads >= _GRID_THREADS:
            count = f"{groups * threads} threads along {axis}"
            raise DrylaneError(f"the grid {grid} has {count}, but must have fewer than 2^32")
    return Geometry(grid, block, wave, chosen)


def _chosen(workgroups: Iterable[Size], grid: Triple) -> list[Triple]:
    if not isinstance(workgroups, Iterable):
        raise DrylaneError(f"workgroups must be a list of them, but got {workgroups!r:.60}")
    chosen: dict[Triple, None] = {}
    for entry in workgroups:
        ids = _integers(entry)
        if ids and not hasattr(entry, "__len__") and grid[0]:
            ids = [ids[0] % grid[0], ids[0] // grid[0] % grid[1], ids[0] // (grid[0] * grid[1])]
        x, y, z, *_ = *ids, 0, 0, 0
        inside = all(0 <= i < size for i, size in zip((x, y, z), grid, strict=True))
        if not 1 <= len(ids) <= 3 or not inside:
            raise DrylaneError(f"the grid {grid} has no workgroup {entry!r:.60}")
        chosen[x, y, z] = None
    if not chosen:
        raise DrylaneError("workgroups is empty, so nothing would run")
    return list(chosen)

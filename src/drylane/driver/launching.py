"""What both simulators are told of a launch."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from math import prod
from typing import TYPE_CHECKING, Any, NamedTuple, TextIO

from drylane.objects.signature import DEFAULT_WORKGROUP_LIMIT, Signature
from drylane.simulator.debugging.questions import Questions
from drylane.simulator.host import sizes
from drylane.simulator.host.geometry import Geometry
from drylane.simulator.host.sizes import Size
from drylane.simulator.machine.device import DeviceMemory
from drylane.support.diagnostics import DrylaneError, Location, listed, nearest
from drylane.target import Target

if TYPE_CHECKING:
    from drylane.simulator.machine.instrumenting import Observation

MAX_STEPS = 3_000_000


class LaunchOptions(NamedTuple):
    """Those of `drylane.run`. What the kernel prints goes to `echo` too, even if the run fails."""

    grid: Size | None = None
    block: Size | None = None
    sanitize: bool = True
    workgroups: Iterable[Size] | None = None
    dynamic_lds: int | None = None
    max_steps: int = MAX_STEPS
    memory: DeviceMemory | None = None
    echo: TextIO | None = None
    progress: Callable[[int, int], None] | None = None
    questions: Questions | None = None
    observation: Observation | None = None

    def checked(self, signature: Signature) -> LaunchOptions:
        """With the file's dynamic LDS, if none was given."""
        if self.memory is not None and not isinstance(self.memory, DeviceMemory):
            raise DrylaneError(
                f"memory must be a drylane.DeviceMemory, but got {self.memory!r:.60}"
            )
        lds = signature.dynamic_lds if self.dynamic_lds is None else self.dynamic_lds
        return self._replace(
            sanitize=bool(self.sanitize),
            dynamic_lds=sizes.checked_count("dynamic_lds", lds),
            max_steps=sizes.checked_count("max_steps", self.max_steps),
        )

    def geometry(
        self,
        signature: Signature,
        target: Target,
        thread_limit: int | None,
        arguments: Sequence[Any],
        notes: list[str],
    ) -> Geometry:
        """`thread_limit` is the largest workgroup that the kernel is for. Adds to `notes`."""
        if self.grid is None and signature.grid is None:
            notes.append("no grid was given, so one workgroup ran")
        grid = sizes.grid_size(signature, self.grid, arguments)
        block = sizes.block_size(signature, self.block, target.chip, thread_limit)
        sizes.check_threads(grid, block)
        if thread_limit is None and prod(block) > DEFAULT_WORKGROUP_LIMIT:
            notes.append(
                f"as compiled, the kernel launches with at most {DEFAULT_WORKGROUP_LIMIT}"
                " threads in a workgroup; give it a known_block_size"
            )
        chosen = None if self.workgroups is None else sizes.chosen_workgroups(self.workgroups, grid)
        return Geometry(grid, block, target.wave, chosen)


def kernel_name(names: list[str], wanted: str | None, location: Location) -> str:
    if wanted is None and len(names) == 1:
        return names[0]
    if isinstance(wanted, str) and (name := wanted.removeprefix("@")) in names:
        return name
    if not names:
        raise DrylaneError("the file has no kernel", location)
    notes = [f"it has {listed('@' + name for name in names)}"]
    if wanted is None:
        message = f"the file has {len(names)} kernels: choose one with kernel= or --kernel"
    else:
        message = f"the file has no kernel @{wanted}"
        notes += nearest(str(wanted), names) if len(names) > 1 else []
    raise DrylaneError(message, location, notes)

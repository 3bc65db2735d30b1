"""What each amdgpu op does and becomes, found by lowering its examples for every chip."""

from __future__ import annotations

from dataclasses import dataclass

from drylane.dialects.amdgpu.examples import EXAMPLES, Example
from drylane.ir.core import Operation
from drylane.ir.reading import read_module
from drylane.ir.registry import find_spec
from drylane.lowering.options import Options
from drylane.lowering.partial import PartialBuilder
from drylane.lowering.verdicts import EMULATED, UNSUPPORTED, Verdict
from drylane.support.files import source_of
from drylane.target import CHIPS, Chip, Target


@dataclass(frozen=True)
class Outcome:
    """`ops` are the rocdl ops and fences, in order. Without any, the op is only arithmetic."""

    ops: tuple[str, ...]
    is_emulated: bool


@dataclass(frozen=True)
class OpReference:
    name: str
    summary: str
    examples: dict[Example, dict[Outcome, list[Chip]]]
    """What each becomes on which chips. Those that refuse it are left out."""

    @property
    def chips(self) -> list[Chip]:
        """Those on which some example works."""
        groups = [chips for outcomes in self.examples.values() for chips in outcomes.values()]
        return [chip for chip in CHIPS.values() if any(chip in group for group in groups)]


def describe(name: str) -> OpReference:
    """`name` is a key of `EXAMPLES`, such as `amdgpu.mfma`."""
    summary = " ".join(find_spec(name).summary.split())
    return OpReference(name, summary, {example: _outcomes(example) for example in EXAMPLES[name]})


def _outcomes(example: Example) -> dict[Outcome, list[Chip]]:
    module = read_module(source_of(example.function))[0]
    lowerings: list[tuple[Verdict, Outcome | None]] = []
    found: dict[Outcome, list[Chip]] = {}
    for chip in CHIPS.values():
        target = Target(chip)
        if not any(verdict.holds_for(target) for verdict, _ in lowerings):
            lowerings.append(_lower(module, target))
        if outcome := next(outcome for verdict, outcome in lowerings if verdict.holds_for(target)):
            found.setdefault(outcome, []).append(chip)
    return found


def _lower(module: Operation, target: Target) -> tuple[Verdict, Outcome | None]:
    b = PartialBuilder(module, target, Options(), lambda name: name.startswith("amdgpu."), {})
    lowered = b.copy(module)
    kinds = {reason.kind for reason in b.verdict.reasons}
    if UNSUPPORTED in kinds:
        return b.verdict, None
    shown = [op.name for op in lowered.walk() if op.name.startswith(("rocdl.", "llvm.fence"))]
    return b.verdict, Outcome(tuple(shown), EMULATED in kinds)

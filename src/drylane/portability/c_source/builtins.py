"""What the uses of builtins, and of intrinsics declared by name, demand of the chip."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from drylane.portability.c_source.functions import ASM
from drylane.portability.c_source.reach import Compiled
from drylane.portability.c_source.uses import Code, Fault, Use
from drylane.portability.findings import UNDECIDED, UNSUPPORTED
from drylane.support.diagnostics import nearest
from drylane.target import Target, intrinsics
from drylane.target.builtins import (
    BUILTINS,
    DECIDING_ARGUMENTS,
    PREFIX,
    argument_requires,
    back_end_selects,
    chips_compiling,
    clang_accepts,
    compiles,
)
from drylane.target.wording import COMPILES_FOR, describe_chips, needs_note, other_wave_note


class Builtin(NamedTuple):
    name: str
    argument: int | None = None
    """The value of the one that decides the chips, if there is one."""

    def faults(self, target: Target) -> list[Fault]:
        fault = _fault(self.name, target)
        if not fault and self.name in DECIDING_ARGUMENTS:
            fault = _argument_fault(self.name, self.argument, target)
        return [fault] if fault else []


class Intrinsic(NamedTuple):
    label: str
    """As in `f(...) __asm("llvm.amdgcn.raw.buffer.load.f32")`."""

    def faults(self, target: Target) -> list[Fault]:
        parts = self.label.split(".")[:20]
        stems = (".".join(parts[:count]) for count in range(len(parts), 2, -1))
        needs = next(filter(None, map(intrinsics.variants, stems)), {})
        lacking = [needed for needed in needs if not target.has(needed)]
        if needs and len(lacking) == len(needs):
            message = f"'{self.label}' is not available on {target.chip}"
            return [Fault(UNSUPPORTED, message, target.why_not(lacking[0]))]
        why = "it depends on the call's operands" if needs else "LLVM 22 has no such intrinsic"
        return (
            [Fault(UNDECIDED, f"'{self.label}' is not judged: {why}")]
            if lacking or not needs
            else []
        )


def builtin_uses(code: Code) -> Iterator[Use]:
    words = code.outline.words
    for index, word in enumerate(words):
        if word.startswith(PREFIX) and word not in BUILTINS:
            # An unknown name is an error even in code that is left out, but for a template's.
            function = code.names.function_at[index]
            is_sure = not (function and function.is_template)
            yield Use(index, Builtin(word), Compiled.SURELY if is_sure else code.reach.of(index))
        elif word in DECIDING_ARGUMENTS and index not in code.reach.dead:
            span = code.outline.argument(index, DECIDING_ARGUMENTS[word][0])
            for instance in code.names.instances(index):
                value = code.constants.value(span, instance)
                yield Use(index, Builtin(word, value), code.reach.of(index, instance))
        elif word in BUILTINS and index not in code.reach.dead:
            yield Use(index, Builtin(word), code.reach.of(index))
        elif word in ASM and words[index + 2].startswith(f'"{intrinsics.PREFIX}'):
            function, label = code.names.function_at[index], words[index + 2].strip('"')
            for call in (
                code.names.mentions[words[function.names[-1]]]
                if function and function.names
                else ()
            ):
                if function and call not in function.extent and call not in code.reach.dead:
                    yield Use(call, Intrinsic(label), code.reach.of(call))


def _fault(name: str, target: Target) -> Fault | None:
    if name not in BUILTINS:
        return Fault(UNSUPPORTED, f"use of unknown builtin '{name}'", _nearest_builtins(name))
    builtin, chip = BUILTINS[name], target.chip
    if not clang_accepts(name, target):
        message = f"'{name}' needs target feature {builtin.clang_requires}"
        notes = [_where_it_compiles(name)]
    elif not back_end_selects(name, target):
        message = f"clang accepts '{name}' on {chip}, but the back end cannot select it"
        notes = [_where_it_compiles(name)]
        if builtin.back_end_requires is not None:
            notes = [needs_note(builtin.back_end_requires)]
    else:
        return None
    waves = (wave for wave in chip.wave_sizes if compiles(name, Target(chip, wave)))
    return Fault(UNSUPPORTED, message, notes + [other_wave_note(chip, wave) for wave in waves])


def _argument_fault(name: str, value: int | None, target: Target) -> Fault | None:
    position = DECIDING_ARGUMENTS[name][0] + 1
    if value is None:
        return Fault(
            UNDECIDED, f"argument {position} of '{name}' decides, and its value is not known"
        )
    needed = argument_requires(name, value)
    if needed is not None and target.has(needed):
        return None
    message = f"'{name}' does not take {value} ({value:#x}) as argument {position} on {target.chip}"
    return Fault(
        UNSUPPORTED, message, ["no chip takes it"] if needed is None else target.why_not(needed)
    )


@cache
def _where_it_compiles(name: str) -> str:
    return COMPILES_FOR + describe_chips(chips_compiling(name))


@cache
def _nearest_builtins(name: str) -> list[str]:
    return nearest(name, BUILTINS, PREFIX)

"""Judges the template of a HIP or OpenCL `asm` statement, with registers chosen as LLVM might."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from drylane.isa.program import assemble_program
from drylane.portability.assembly import verdicts
from drylane.portability.findings import UNDECIDED, UNSUPPORTED, WARNING
from drylane.support.diagnostics import Source
from drylane.target import Target

_REFERENCE = re.compile(r"%(?:([%=])|([a-zA-Z]?)(?:(\d{1,3})|\[(\w+)\])|)")
_FILES = {"v": "v", "a": "a", "s": "s", "r": "s"}
_CONSTANTS = "inIJABCD"
_WIDTHS = (1, 2, 4, 8, 16, 3, 6, 12, 32, 5)
_REGISTERS = {"v": 256, "a": 256, "s": 96}
_MOST_TRIALS = 500
# Operands whose width differs between the chips that have the instruction.
_WIDTH_BY_CHIP = {
    "s": re.compile(r"v_(?:cmp|cndmask|addc|subb|div_scale|mad_[ui]64|\w+_co_)"),
    "v": re.compile(r"v_s?wmma"),
}


class Operand(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def constraint(self) -> str: ...
    @property
    def value(self) -> int | None: ...
    @property
    def size(self) -> int | None: ...


class Verdict(NamedTuple):
    kind: str
    message: str
    notes: tuple[str, ...] = ()


class _Choice(NamedTuple):
    """A register `file` and a width, or with no file, the `text` itself."""

    file: str
    width: int = 0
    text: str = ""


class _CannotJudge(Exception):
    def __init__(self, kind: str, message: str, *notes: str) -> None:
        self.verdict = Verdict(kind, message, notes)


def judge_template(
    template: str, operands: Sequence[Operand], is_extended: bool, target: Target
) -> list[Verdict]:
    try:
        return _Search(template, operands, is_extended, target).judge()
    except _CannotJudge as stop:
        return [stop.verdict]


class _Search:
    """Where an operand's type is not known, its width is changed while the error moves on."""

    def __init__(
        self, template: str, operands: Sequence[Operand], is_extended: bool, target: Target
    ) -> None:
        self._template, self._operands, self._target = template, operands, target
        self._is_extended = is_extended
        self._options = [self._choices(operand) for operand in operands]
        self._trials = 0

    def judge(self) -> list[Verdict]:
        chosen = [options[0] for options in self._options]
        progress, found, culprits = self._attempt(chosen)
        while found and self._trials < _MOST_TRIALS:
            trials = (
                [*chosen[:number], choice, *chosen[number + 1 :]]
                for number in culprits
                for choice in self._options[number]
                if choice != chosen[number]
            )
            better = next(((t, r) for t in trials if (r := self._attempt(t))[0] > progress), None)
            if better is None:
                break
            chosen, (progress, found, culprits) = better
        if found and self._trials >= _MOST_TRIALS:
            return [
                Verdict(UNDECIDED, "this inline assembly is not judged: too many types are unknown")
            ]
        return found or self._doubts()

    def _choices(self, operand: Operand) -> list[_Choice]:
        code = operand.constraint.lstrip("=+&%")
        if code.isdecimal():
            return [_Choice("=", int(code[:9]))]
        if fixed := re.fullmatch(r"\{(.+)\}", code):
            return [_Choice("", text=fixed[1])]
        letters = "va" if code in ("VA", "^VA") else code
        files = dict.fromkeys(_FILES[letter] for letter in letters if letter in _FILES)
        if [*files] == ["a"] and not self._target.has("mai-insts"):
            message = f"the constraint '{code}' needs AGPRs, which {self._target.chip} lacks"
            raise _CannotJudge(UNSUPPORTED, message, *self._target.why_not("mai-insts"))
        widths = _WIDTHS if operand.size is None else (max(-(-operand.size // 4), 1),)
        choices = [_Choice(file, width) for file in files for width in widths]
        if any(letter in _CONSTANTS for letter in letters) and not (
            files and operand.value is None
        ):
            values = (0, 1) if operand.value is None else (operand.value,)
            choices[:0] = [_Choice("", text=str(value)) for value in values]
        if not choices:
            raise _CannotJudge(
                UNDECIDED, f"this inline assembly is not judged: it has the constraint '{code}'"
            )
        return choices

    def _attempt(self, chosen: list[_Choice]) -> tuple[tuple[int, int], list[Verdict], list[int]]:
        """How far the assembler came, what it then said, and the operands on that line."""
        self._trials += 1
        spellings = _spellings(chosen)
        lines = self._template.split("\n")
        filled = [self._filled(line, spellings) for line in lines]
        source = Source("<inline assembly>", "\n".join(filled))
        program = assemble_program(source, self._target, wave=self._target.wave, include_dirs=None)
        refused = [finding for finding in verdicts(program) if finding.kind != WARNING]
        if not refused:
            return (len(lines) + 1, 0), [], []
        kind, first = min(refused, key=lambda finding: finding.kind != UNSUPPORTED)
        line = lines[first.line - 1]
        used = [
            self._number(match)
            for match in _REFERENCE.finditer(line)
            if self._is_extended and (match[3] or match[4])
        ]
        tied = [chosen[number].width if chosen[number].file == "=" else number for number in used]
        words = len(re.findall(r"[\s,]+", first.excerpt[: first.column]))
        notes = (*first.notes, f"in the line: {line.strip()[:200]}")
        return (first.line, words), [Verdict(kind, first.message, notes)], list(dict.fromkeys(tied))

    def _number(self, match: re.Match[str]) -> int:
        names = [operand.name for operand in self._operands]
        number = int(match[3]) if match[3] else [*names, match[4]].index(match[4])
        if match[2] == "l":
            raise _CannotJudge(
                UNDECIDED, "this inline assembly is not judged: it jumps to a label of C"
            )
        if number >= len(names):
            raise _CannotJudge(UNSUPPORTED, f"the inline assembly has no operand {match[0]}")
        return number

    def _filled(self, line: str, spellings: list[str]) -> str:
        def spelling(match: re.Match[str]) -> str:
            if match[0] == "%":
                raise _CannotJudge(
                    UNSUPPORTED, "a % in inline assembly with operands is written %%"
                )
            if match[1]:
                return "%" if match[1] == "%" else "0"
            return "-" * (match[2] == "n") + spellings[self._number(match)]

        return _REFERENCE.sub(spelling, line) if self._is_extended else line

    def _doubts(self) -> list[Verdict]:
        """It assembles with what was guessed. Would the true values do on this chip?"""
        for line in self._template.split("\n") if self._is_extended else ():
            for match in _REFERENCE.finditer(line):
                options = self._options[self._number(match)] if match[3] or match[4] else []
                if len(options) < 2:
                    continue
                pattern = _WIDTH_BY_CHIP.get(options[0].file)
                if not options[1].file or (
                    pattern and pattern.search(line) and len(options) >= len(_WIDTHS)
                ):
                    what = "type" if options[1].file else "value"
                    message = f"this inline assembly is not judged: {match[0]} has no known {what}"
                    return [Verdict(UNDECIDED, message)]
        return []


def _spellings(chosen: list[_Choice]) -> list[str]:
    """Each operand has registers of its own, aligned as the strictest chip wants."""
    spellings, free = [], dict.fromkeys(_REGISTERS, 0)
    for file, width, text in chosen:
        if file in _REGISTERS:
            first = free[file] + -free[file] % (4 if width > 1 else 1)
            first *= first + width <= _REGISTERS[file]
            free[file] = first + width
            text = f"{file}{first}" if width == 1 else f"{file}[{first}:{first + width - 1}]"
        spellings.append(text)
    for number, (file, twin, _) in enumerate(chosen):
        if file == "=":
            if twin >= len(chosen):
                raise _CannotJudge(UNSUPPORTED, f"the constraint '{twin}' names no output")
            spellings[number] = spellings[twin]
    return spellings

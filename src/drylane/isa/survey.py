"""Which chips accept the buffer instructions of an assembly file, for `drylane check`."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from drylane.isa import messages
from drylane.isa.instruction_set import InstructionSet, instruction_set
from drylane.isa.source import batches_of
from drylane.isa.statements import VERSION_SYMBOLS, StatementReader, with_chip_name
from drylane.isa.tokens import Refusal, Tokens, Unresolved, is_name
from drylane.support.diagnostics import Diagnostic, Source
from drylane.target import Chip

_PREPROCESSOR = re.compile(r"\s*#\s*(if|ifdef|ifndef|elif|else|endif|define)\b\s*(\w*)")
_MNEMONIC = re.compile(r"\s*([\w.$]*)")
_REPEATS = (".rept", ".rep", ".irp", ".irpc")
_METADATA = (".amdgpu_metadata", ".amdgpu_pal_metadata", ".amd_kernel_code_t")


@dataclass
class Survey:
    refused: dict[Chip, list[Diagnostic]] = field(default_factory=dict)
    """Every chip is a key, with an empty list if it accepts all that was judged."""
    warnings: dict[Chip, list[Diagnostic]] = field(default_factory=dict)
    """Lines that assemble, but lose something, such as the top of a large offset."""
    judged: int = 0
    other: int = 0
    """Instructions of other classes, which are passed over."""
    unjudged: list[Diagnostic] = field(default_factory=list)
    """A note for each buffer instruction that rests on a macro or an unknown symbol."""


def survey(source: Source, chips: Iterable[Chip]) -> Survey:
    """Bad lines are reported, never raised."""
    by_version = any(name in source.text for names in VERSION_SYMBOLS for name in names)
    result = Survey()
    readers: list[_Surveyor] = []
    for chip in chips:
        reader = None if by_version else next((r for r in readers if r.answers_like(chip)), None)
        if reader is None:
            reader = _Surveyor(instruction_set(chip), source.name)
            for lines in batches_of(source.text, source.name):
                reader.read(lines)
            readers.append(reader)
        found = [with_chip_name(diagnostic, chip.name) for diagnostic in reader.diagnostics]
        result.refused[chip] = [d for d in found if d.severity == "error"]
        result.warnings[chip] = [d for d in found if d.severity == "warning"]
    unjudged = {note.line: note for reader in readers for note in reader.unjudged}
    result.unjudged = [unjudged[line] for line in sorted(unjudged)]
    result.judged = len(set().union(*(reader.judged for reader in readers)) - unjudged.keys())
    result.other = max((reader.other for reader in readers), default=0)
    return result


class _Surveyor(StatementReader):
    """Macros are not expanded, so what they define or assign is unknown."""

    def __init__(self, isa: InstructionSet, name: str) -> None:
        super().__init__(isa, name)
        self.judged: set[int] = set()
        self.unjudged: list[Diagnostic] = []
        self.other = 0
        self._macros: dict[str, set[str]] = {}
        """The symbols that each macro assigns."""
        self._open_macros: list[str] = []
        self._repeats: list[set[str]] = []
        self._defines: set[str] = set()
        self._metadata_end = ""

    def answers_like(self, chip: Chip) -> bool:
        answers = list(self.isa.answers.items())
        return chip.has(self.isa.family.requires) and all(chip.has(q) == a for q, a in answers)

    def read_line(self, line: str) -> None:
        if self._metadata_end:
            if line.strip().startswith(self._metadata_end):
                self._metadata_end = ""
        elif not (match := _PREPROCESSOR.match(line)):
            super().read_line(line)
        elif match[1] == "define":
            self._defines.add(match[2])
        elif line.lstrip()[1] != " " or self._defines:  # "# if so, ..." is a comment
            self._unknown_condition("." + match[1].replace("elif", "elseif"))

    def on_instruction(self, code: str, start: int) -> None:
        match = _MNEMONIC.match(code, start)
        mnemonic, at = (match[1].lower(), match.start(1)) if match else ("", start)
        if mnemonic in self._macros:
            self._forget(self._macros[mnemonic])
        if not is_name(mnemonic) and "buffer_" in code:
            self._pass_over(Refusal("the line does not start with an instruction", at))
        elif not messages.is_buffer_mnemonic(mnemonic):
            self.other += not self._open_macros
        elif reason := self._obstacle(mnemonic, code):
            self._pass_over(Refusal(reason, at))
        else:
            self._judge(code, start)

    def _obstacle(self, mnemonic: str, code: str) -> str:
        if mnemonic in self._macros:
            return "it is a macro"
        if self._open_macros or "\\" in code:
            return "it is part of a macro"
        if self.active is None:
            return "it is under a condition that cannot be decided"
        if self._defines and not self._defines.isdisjoint(re.findall(r"\w+", code)):
            return "it uses a #define"
        return ""

    def _judge(self, code: str, start: int) -> None:
        try:
            self.encode(code, start)
        except Unresolved as unresolved:
            self._pass_over(unresolved)
            return
        except Refusal as refusal:
            self.diagnostics.append(self.located(refusal))
        self.judged.add(self.line_number)

    def _pass_over(self, why: Refusal) -> None:
        self.unjudged.append(self.located(Refusal(f"not judged: {why.message}", why.at), "note"))

    def on_directive(self, name: str, tokens: Tokens, at: int) -> None:
        if name == ".macro":
            macro = tokens.peek().lower() if is_name(tokens.peek()) else ""
            self._macros[macro] = set()
            self._open_macros.append(macro)
        elif name in (".endm", ".endmacro") and self._open_macros:
            self._open_macros.pop()
        elif name in _REPEATS:
            self._repeats.append(set())
        elif name == ".endr" and self._repeats:
            self._forget(self._repeats.pop())
        elif name in _METADATA:
            self._metadata_end = ".end_" + name[1:]

    def assign(self, name: str, directive: str, code: str, start: int, at: int) -> None:
        if self._open_macros:
            self._macros[self._open_macros[-1]].add(name)
            return
        if self._repeats:
            self._repeats[-1].add(name)
        try:
            super().assign(name, directive, code, start, at)
        except Refusal:
            self.symbols[name] = None

    def is_defined(self, symbol: str) -> bool | None:
        # An include or the command line may define what this file does not.
        return True if self.symbols.get(symbol) is not None else None

    def _forget(self, names: set[str]) -> None:
        if self._open_macros:
            self._macros[self._open_macros[-1]] |= names
            return
        if self._repeats:
            self._repeats[-1] |= names
        for name in names:
            self.symbols[name] = None

    def _unknown_condition(self, name: str) -> None:
        try:
            self.condition(name, None, 0)
        except Refusal as refusal:
            self.on_refusal(refusal)

    def on_refusal(self, refusal: Refusal) -> None:
        """Only buffer instructions are judged."""

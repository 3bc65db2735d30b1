"""Counts what macros, repeats and includes add to a file, and foresees when that is too much."""

from __future__ import annotations

from itertools import takewhile

from drylane.isa.program.conditions import CONDITIONAL
from drylane.isa.program.text import Frame, Misplaced, Place, TooMuch
from drylane.support import limits

_FORECAST_EVERY = 2000
_LINES_AHEAD = 100
# Where one turn may differ from the next, a forecast needs this many lines, and this margin.
_TELLING_LINES, _MARGIN = 20_000, 4


class Growth:
    def __init__(self) -> None:
        self.choices = 0
        """How often something was read that could expand otherwise the next time."""
        self._uses = self._lines = self._characters = 0
        self._next_forecast = _FORECAST_EVERY
        self._counts: dict[tuple[str, int], int] = {}

    def note_count(self, place: Place, count: int) -> None:
        """Of a repeat. Unless it is written as a number, it is a choice until it is seen again."""
        source, key = place.frame.source, (place.frame.source.name, place.line)
        if self._counts.get(key) != count:
            self._counts[key] = count
            self.choices += source.line_text(place.line).split()[1:2] != [str(count)]

    def begin_turn(self, frame: Frame) -> None:
        frame.turns_left -= 1
        if frame.turn_count - frame.turns_left == 2:
            frame.before = *frame.before[:2], self.choices

    def charge(self, lines: int, characters: int = 0) -> None:
        self._lines += lines
        self._characters += characters
        _check(self._uses, self._lines)
        if self._characters > limits.ASSEMBLY_CHARACTERS:
            limit = limits.ASSEMBLY_CHARACTERS >> 20
            raise _too_much(f"expand to more than the limit of {limit} MiB")

    def open(self, frame: Frame, lines: int, outer: list[Frame]) -> None:
        """`lines` are the frame's own, in all its turns."""
        if len(outer) > limits.ASSEMBLY_DEPTH:
            raise _too_much(f"are nested deeper than the limit of {limits.ASSEMBLY_DEPTH}")
        self._uses += 1
        self.charge(lines)
        frame.own_lines, frame.before = lines, (self._uses, self._lines, self.choices)
        if self._lines >= self._next_forecast:
            self._next_forecast = self._lines + _FORECAST_EVERY
            self._forecast(frame)

    def _forecast(self, frame: Frame) -> None:
        """A limit takes seconds to reach, so the turns and uses so far stand for those to come."""
        uses = lines = 0  # to come, within the frame
        while place := frame.opened_at:
            uses_before, lines_before, choices_before = frame.before
            inner_uses, inner_lines = self._uses - uses_before, self._lines - lines_before
            if turns := frame.turns_left:
                begun = frame.turn_count - turns or 1
                uses += (inner_uses + uses) * turns // begun
                lines += (inner_lines + lines) * turns // begun
            again = _same_uses(place.frame, place.code) if frame.kind != "repeat" else 0
            uses += (1 + inner_uses + uses) * again
            lines += (frame.own_lines + inner_lines + lines) * again
            try:
                if self.choices == choices_before:
                    _check(self._uses + uses, self._lines + lines)
                elif inner_lines > _TELLING_LINES:
                    _check(uses // _MARGIN, lines // _MARGIN)
                else:
                    uses = lines = 0
            except TooMuch as refusal:
                raise Misplaced(refusal, place) from None
            frame = place.frame


def _same_uses(frame: Frame, code: str) -> int:
    """How often the macro or file of this line is sure to be used again soon."""
    name = code.split()[: 1 + (".include" in code)]
    ahead = frame.lines[frame.next : frame.next + _LINES_AHEAD]
    if name[0] not in "".join(ahead):
        return 0
    sure = takewhile(lambda line: not CONDITIONAL.match(line) and ".exitm" not in line, ahead)
    return sum(line.split()[: len(name)] == name for line in sure)


def _check(uses: int, lines: int) -> None:
    if lines > limits.ASSEMBLY_LINES:
        raise _too_much(f"expand to more than the limit of {limits.ASSEMBLY_LINES:,} lines")
    if uses > limits.ASSEMBLY_EXPANSIONS:
        raise _too_much(f"are used more than the limit of {limits.ASSEMBLY_EXPANSIONS:,} times")


def _too_much(how: str) -> TooMuch:
    return TooMuch(f"macros, repeats and includes {how}")

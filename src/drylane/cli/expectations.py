"""`--verify-diagnostics`: holds the diagnostics to the input's `expected-*` comments."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from drylane.support.diagnostics import Diagnostic, DrylaneError, Location, Source

_COMMENT = re.compile(
    r"expected-(error|warning|remark)(-re)?\s*(?:@([-+]\d{1,9}|above|below))?\s*\{\{(.*)\}\}"
)


class _Expectation(NamedTuple):
    severity: str
    line: int
    pattern: re.Pattern[str]
    if_missing: Diagnostic

    def is_met_by(self, diagnostic: Diagnostic) -> bool:
        if (diagnostic.severity, diagnostic.line) != (self.severity, self.line):
            return False
        return bool(self.pattern.search("\n".join([diagnostic.message, *diagnostic.notes])))


def mismatches(source: Source, found: list[Diagnostic]) -> list[Diagnostic]:
    """An error for each diagnostic that no comment expects, and for each that did not come."""
    waiting, problems = list(_expectations(source)), []
    for diagnostic in found:
        if met := next((each for each in waiting if each.is_met_by(diagnostic)), None):
            waiting.remove(met)
        else:
            message = f"unexpected {diagnostic.severity}: {diagnostic.message}"
            where = source.at(diagnostic.line, diagnostic.column)
            problems.append(Diagnostic(message, where, diagnostic.notes))
    return problems + [expectation.if_missing for expectation in waiting]


def _expectations(source: Source) -> Iterator[_Expectation]:
    comments = [_COMMENT.search(line) for line in source.text.split("\n")]
    for row, comment in enumerate(comments):
        if not comment:
            continue
        severity, is_regex, where, text = comment.groups()
        step = {"above": -1, "below": 1}.get(where, 0)
        meant = row + (step or int(where or 0))
        while step and 0 <= meant < len(comments) and comments[meant]:
            meant += step
        place = source.at(source.first_line + row, comment.start() + 1)
        pattern = _with_regexes(text, place) if is_regex else re.compile(re.escape(text))
        missing = Diagnostic(f'expected {severity} "{text}" was not produced', place)
        yield _Expectation(severity, source.first_line + meant, pattern, missing)


def _with_regexes(text: str, place: Location) -> re.Pattern[str]:
    """What stands in double braces is a regular expression, and the rest is literal."""
    pieces = re.split(r"\{\{(.*?)\}\}", text)
    pieces[::2] = map(re.escape, pieces[::2])
    try:
        return re.compile("".join(pieces))
    except re.error as error:
        raise DrylaneError(f"invalid regular expression: {error}", place) from None

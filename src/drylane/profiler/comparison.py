"""What changed between two profiles, given as their JSON."""

from __future__ import annotations

import json
from collections import Counter, defaultdict
from typing import Any

from drylane.profiler.profiles import FORMAT
from drylane.profiler.summary import COLUMNS, Json, aligned, count_in, heading, shortened
from drylane.support.diagnostics import DrylaneError, Source, printable

_SHOWN_LINES = 8
_LARGEST = 1 << 100


def read_profile(source: Source) -> Json:
    try:
        profile = json.loads(source.text)
    except json.JSONDecodeError as error:
        note = "drylane profile --json writes one"
        at = source.at(error.lineno, error.colno)
        raise DrylaneError(f"this is no profile: {error.msg.lower()}", at, [note]) from None
    except (ValueError, RecursionError):
        profile = None
    version = profile.get("format") if isinstance(profile, dict) else None
    if isinstance(version, int) and version > FORMAT:
        raise DrylaneError(f"a later drylane wrote this profile, in format {version}", source.at(1))
    if version != FORMAT or not _is_whole(profile):
        raise DrylaneError("this is not what drylane profile --json writes", source.at(1))
    return dict(profile)


def _is_whole(profile: Any) -> bool:
    """Whether it has all that a comparison reads."""
    try:
        lines, totals = profile["lines"], profile["totals"]
        texts = [profile["kernel"], profile["chipset"], *(line["text"] for line in lines)]
        numbers = [totals["waves"], totals["workgroups"], *totals.values()]
        numbers += [count for line in lines for count in line["counts"].values()]
        return all(isinstance(text, str) for text in texts) and all(
            0 <= number < _LARGEST for number in numbers
        )
    except (KeyError, TypeError, AttributeError):
        return False


def changes(before: Json, after: Json) -> Json:
    """Each changed count as a pair. Lines are matched by their text, since edits move them."""
    old, new = _by_text(before), _by_text(after)
    lines = [
        {"text": text, "counts": {name: [old[text][name], new[text][name]] for name in COLUMNS}}
        for text in {**new, **old}
        if old[text] != new[text]
    ]
    lines.sort(key=_moved, reverse=True)
    names = [name for name in after["totals"] if name in before["totals"]]
    pairs = {name: [before["totals"][name], after["totals"][name]] for name in names}
    return {"totals": {name: p for name, p in pairs.items() if p[0] != p[1]}, "lines": lines}


def _moved(line: Json) -> int:
    return sum(abs(new - old) for old, new in line["counts"].values())


def _by_text(profile: Json) -> dict[str, Counter[str]]:
    found: dict[str, Counter[str]] = defaultdict(Counter)
    for line in profile["lines"]:
        found[line["text"]].update({name: count_in(line, *keys) for name, keys in COLUMNS.items()})
    return found


def comparison(before: Json, after: Json) -> str:
    changed = changes(before, after)
    lines = [f"before: {heading(before)}", f"after:  {heading(after)}", ""]
    rows = [
        [_number(old), _number(new), f"{new / old - 1:+.0%}" if old else "new", name]
        for name, (old, new) in changed["totals"].items()
    ]
    lines += aligned([["before", "after", "change", ""], *rows]) if rows else ["no total changed"]
    rows = [
        [f"{new - old:+,}" if new != old else "" for old, new in line["counts"].values()]
        + [shortened(line["text"], 64)]
        for line in changed["lines"][:_SHOWN_LINES]
    ]
    lines += ["", *aligned([[*COLUMNS, "line"], *rows])] if rows else []
    return "\n".join(map(printable, lines))


def _number(value: float) -> str:
    return f"{value:,}" if isinstance(value, int) else f"{value:.3g}"

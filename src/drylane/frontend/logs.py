"""Finds the IR to use in what `--mlir-print-ir-after-all` and its like write."""

from __future__ import annotations

import re

from drylane.support.diagnostics import Diagnostic, Location, Source

_BANNER = r"^// (?:-----//|\*\*\*) IR Dump .*+\n"
_MODULE = r'"?(?:builtin\.)?module\b'
_ALIASES = r"(?:[#!].*+\n)*+"
# With `2>&1`, the tool's own output follows the last dump, with no banner.
_BEFORE_OUTPUT = rf"^\}}.*+\n{_ALIASES}\n++(?={_ALIASES}{_MODULE})"
_DIAGNOSTIC = r"^[^\s/].{0,999}?:\d++:\d++: (?:error|warning|remark|note): "
_KERNEL = r"(?:gpu\.(?:func|launch|kernel)|rocdl\.kernel|stream\.executable|amdgpu_kernelcc)\b"


def latest_ir(source: Source) -> tuple[Source, list[Diagnostic]]:
    """The text with all else blanked out, so that its lines keep their numbers.

    Passes keep the meaning, so the last dump of the whole module that still has a kernel will do.
    A pass that runs on the ops inside it dumps only those. Where there is nothing else, the last
    dump of each is used.
    """
    text = source.text
    dumps = _dumps(text)
    if not dumps or (len(dumps) == 1 and dumps[0][1] == len(text)):
        return source, []
    bodies = {span: text[span[0] : span[1]] for span in dumps if not _has_failed(text, span[0])}
    whole = [
        span
        for span, body in bodies.items()
        if re.search(f"^{_MODULE}", body, re.M) and re.search(_KERNEL, body)
    ]
    # A function that calls a kernel does not verify outside its module.
    parts = {_subject(body): span for span, body in bodies.items() if "gpu.launch_func" not in body}
    chosen = whole[-1:] or sorted(parts.values()) or dumps[-1:]
    pieces: list[str] = []
    done = 0
    for start, end in chosen:
        pieces += "\n" * text.count("\n", done, start), text[start:end]
        done = end
    kept = Source(source.name, "".join(pieces), source.first_line)
    which = "this one is used" if len(chosen) == 1 else "the last of each op is used"
    message = f"the file holds several IR dumps; {which}"
    warning = Diagnostic(message, Location(kept, len(pieces[0])), severity="warning")
    return kept, [warning] if len(dumps) > 1 else []


def _dumps(text: str) -> list[tuple[int, int]]:
    """Where each starts and ends."""
    starts = [banner.start() for banner in re.finditer(_BANNER, text, re.M)]
    if starts and (output := re.compile(_BEFORE_OUTPUT, re.M).search(text, starts[-1])):
        starts.append(output.end())
    spans = []
    for start, end in zip(starts, [*starts[1:], len(text)], strict=False):
        diagnostic = re.compile(_DIAGNOSTIC, re.M).search(text, start, end)
        spans.append((start, diagnostic.start() if diagnostic else end))
    return spans


def _has_failed(text: str, banner: int) -> bool:
    return " Failed " in text[banner : text.find("\n", banner)]


def _subject(dump: str) -> str:
    """The name of the op that is dumped."""
    found = re.search(r'^[a-z][\w.]*+ (?:\w++ )?(@\S[^\s(]*+)|sym_name = ("[^"]*+")', dump, re.M)
    return found[1] or found[2] if found else ""

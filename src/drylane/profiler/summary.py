"""A profile in a few lines of text. It works from the JSON, so a stored profile will do."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from drylane.objects.occupancy import RESOURCES
from drylane.profiler.records import Cause, counted, share
from drylane.profiler.work import UNITS
from drylane.support.diagnostics import listed, printable

Json = dict[str, Any]
_SHOWN_CAUSES = _SHOWN_LINES = 5
_TEXT_WIDTH = 96


def summary(profile: Json) -> str:
    lines = [heading(profile), *(f"  {name:<14}{text}" for name, text in overview(profile)), ""]
    causes = causes_in(profile)
    for line, cause in causes[:_SHOWN_CAUSES]:
        lines.append(f"{place_of(line)}: {cause.kind}: {cause}")
        lines += [f"    {shortened(line['text'])}"] if line["file"] and line["text"] else []
    if len(causes) > _SHOWN_CAUSES:
        lines.append(f"and {len(causes) - _SHOWN_CAUSES} more, which --html and --json show")
    lines += [""] if causes else ["no bank conflicts, scratch traffic or wasted requests", ""]
    total = sum(line["cost"] for line in profile["lines"])
    rows = [
        [
            share(line["cost"], total),
            *(f"{count_in(line, *names):,}" for names in COLUMNS.values()),
            f"{line['line']}: " * bool(line["file"]) + shortened(line["text"], _TEXT_WIDTH // 2),
        ]
        for line in profile["lines"][:_SHOWN_LINES]
    ]
    lines += aligned([["cost", *COLUMNS, "line"], *rows])
    lines += [f"note: {note}" for note in profile["notes"]]
    return "\n".join(map(printable, lines))


COLUMNS = {
    "instructions": ["instructions"],
    "conflicts": ["lds_conflict_cycles"],
    "requests": ["read_requests", "write_requests"],
}


def count_in(entry: Json, *names: str) -> int:
    return sum(entry["counts"].get(name, 0) for name in names)


def causes_in(profile: Json) -> list[tuple[Json, Cause]]:
    pairs = [(line, Cause(**cause)) for line in profile["lines"] for cause in line["causes"]]
    return sorted(pairs, key=lambda pair: -pair[1].waste)


def place_of(line: Json) -> str:
    return f"{line['file']}:{line['line']}" if line["file"] else "(no line)"


def shortened(text: str, width: int = _TEXT_WIDTH) -> str:
    text = text.replace("\t", " ")
    return text if len(text) <= width else text[: width - 3] + "..."


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """Numbers to the right, and then a last column of text."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    widths[-1] = 0
    return ["  ".join(map(str.rjust, row, widths)).rstrip() for row in rows]


def heading(profile: Json) -> str:
    totals = profile["totals"]
    size = f"{counted(totals['waves'], 'wave')} in {counted(totals['workgroups'], 'workgroup')}"
    return f"{profile['kernel']} on {profile['chipset']}: {size}"


def overview(profile: Json) -> Iterator[tuple[str, str]]:
    """A title and a sentence for each resource that the kernel uses."""
    totals, occupancy = profile["totals"], profile["occupancy"]
    counts = sorted(((totals[f"{unit}_instructions"], unit) for unit in UNITS), reverse=True)
    mix = ", ".join(f"{share(n, totals['instructions'])} {unit}" for n, unit in counts if n)
    yield "instructions", f"{totals['instructions']:,}: {mix}" if mix else "0"
    if idle := totals["idle_lanes"]:
        yield "idle lanes", share(idle, idle + totals["active_lanes"])
    if totals["lds_bytes"]:
        cycles = counted(totals["lds_conflict_cycles"], "conflict cycle")
        yield "LDS", f"{totals['lds_bytes']:,} bytes moved, {cycles}"
    if totals["bytes_requested"]:
        read = f"{totals['bytes_read']:,} bytes read in {totals['read_requests']:,} requests"
        written = f"{totals['bytes_written']:,} written in {totals['write_requests']:,}"
        used = totals["bytes_used"] / totals["bytes_requested"]
        yield "global", f"{read}, {written}; {used:.0%} of the requested bytes used"
    if totals["scratch_bytes"] or totals["vgpr_spills"] or totals["sgpr_spills"]:
        moved = f"{totals['scratch_bytes']:,} bytes moved, {totals['spill_bytes']:,} for spills"
        spilled = f"{totals['vgpr_spills']:,} VGPRs and {totals['sgpr_spills']:,} SGPRs spilled"
        yield "scratch", f"{moved}; {spilled}"
    if totals["flops"]:
        text = f"{totals['flops']:,} FLOPs, {totals['flops_per_byte']:.3g} a byte"
        if totals["matrix_flops"]:
            part = share(totals["matrix_flops"], totals["flops"])
            text += f"; {part} in the matrix cores"
        if totals["matrix_cycles"]:
            text += f", in {totals['matrix_cycles']:,} cycles"
        yield "arithmetic", text
    limits = listed(RESOURCES[name] for name in occupancy["limited_by"])
    waves = f"{occupancy['waves']} of {occupancy['max_waves']} waves a SIMD"
    uses = f"{totals['vgprs']} VGPRs, {totals['lds_size']:,} bytes of LDS"
    yield "occupancy", f"{waves}{f', limited by {limits}' if limits else ''} ({uses})"

"""Decode a buffer descriptor (V#) field by field, or encode one.

  drylane descriptor --chipset gfx1100 0x1000 0 256 0x31027000
  drylane descriptor --chipset gfx1100 base=0x1000 num_records=256

It says how the descriptor will be range-checked, and warns of bits that are wrong for the chip.
Fields that are not given are those of a raw buffer, as the compiler makes it.
"""

from __future__ import annotations

import argparse
import json
import sys
from typing import Any

from drylane.cli import flags
from drylane.cli.usage import UsageError
from drylane.isa.syntax.formats import Formats
from drylane.support.diagnostics import Diagnostic
from drylane.target import Chip, Target
from drylane.target.descriptor import FIELD_MEANINGS, WORDS, DescriptorLayout, layout_of
from drylane.target.descriptor_problems import descriptor_problems, looks_indexed
from drylane.target.range_check import RangeCheck

_WORD_BITS = 32


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("values", nargs="+", metavar="WORD|FIELD=VALUE", help="four words, lowest first, or fields")
    flags.add_chipset(parser)
    add("--unchecked", action="store_true", help="encode a buffer with no range check")
    add("--indexed", action=argparse.BooleanOptionalAction,
        help="whether accesses use idxen (default: if there is a stride)")  # fmt: skip
    flags.add_json(parser)


def run(args: argparse.Namespace) -> int:
    chip = Target.parse_real(args.chipset).chip
    layout = layout_of(chip)
    values = " ".join(args.values).replace(",", " ").split()
    if values and all("=" in value for value in values):
        words = _encode(layout, values, checked=not args.unchecked)
    elif len(values) != WORDS or any("=" in value for value in values):
        raise UsageError("give either the four words of a descriptor, or FIELD=VALUE pairs")
    elif args.unchecked:
        raise UsageError("--unchecked is for encoding fields, not for decoding words")
    else:
        words = [_word(value) for value in values]

    report = _report(chip, layout, words, args.indexed)
    if args.json:
        print(json.dumps(report, indent=2))
        return 0
    print(*_lines(chip, layout, report), sep="\n", flush=True)
    for problem in report["warnings"]:
        print(Diagnostic(problem, severity="warning"), file=sys.stderr)
    return 0


def _number(text: str) -> int:
    try:
        return int(text[:200], 0)
    except ValueError:
        raise UsageError(f"{text!r} is not a number; write hexadecimal with 0x") from None


def _word(text: str) -> int:
    value = _number(text)
    if not -(1 << _WORD_BITS - 1) <= value < 1 << _WORD_BITS:  # MLIR prints an i32 signed
        raise UsageError(f"{text!r} does not fit a word of {_WORD_BITS} bits")
    return value % (1 << _WORD_BITS)


def _encode(layout: DescriptorLayout, pairs: list[str], checked: bool) -> list[int]:
    given: dict[str, int] = {}
    for pair in pairs:
        name, _, value = pair.partition("=")
        name = name.lower().replace("-", "_")
        if name in given:
            raise UsageError(f"{name!r} is given twice")
        given[name] = _number(value)
    bits = layout.fields.pack(**layout.raw_fields(checked) | given)
    return [bits >> _WORD_BITS * word & (1 << _WORD_BITS) - 1 for word in range(WORDS)]


def _report(
    chip: Chip, layout: DescriptorLayout, words: list[int], indexed: bool | None
) -> dict[str, Any]:
    if indexed is None:
        indexed = looks_indexed(layout, words)
    check = RangeCheck(layout, words, indexed)
    in_order = sorted(layout.fields.spans, key=layout.fields.spans.__getitem__)
    return {
        "chipset": chip.name,
        "words": words,
        "fields": {name: layout.fields.extract(name, words) for name in in_order},
        "range_check": {
            "indexed": indexed,
            "mode": check.mode,
            "rule": str(check),
            "soffset_counts": check.soffset_counts,
            "disputed": check.disputed,
        },
        "warnings": descriptor_problems(layout, words, indexed),
    }


def _lines(chip: Chip, layout: DescriptorLayout, report: dict[str, Any]) -> list[str]:
    lines = [" ".join(f"{word:#010x}" for word in report["words"]), ""]
    lines.append(f"{'field':<20}{'bits':<9}value")
    formats = Formats(chip.has)
    for name, value in report["fields"].items():
        low, width = layout.fields.spans[name]
        bits = f"{low + width - 1}:{low}" if width > 1 else str(low)
        lines.append(f"{name:<20}{bits:<9}{_value_text(name, value, formats)}")
    check = report["range_check"]
    access = "an indexed" if check["indexed"] else "a raw"
    lines += ["", f"range check of {access} access on {chip.name}: {check['rule']}"]
    if check["mode"] not in ("unbound", "none", "empty"):
        lines.append(f"soffset {'counts' if check['soffset_counts'] else 'does not count'} in it")
    return lines + [f"disputed: {note}" for note in check["disputed"]]


def _value_text(name: str, value: int, formats: Formats) -> str:
    if name == "base":
        return hex(value)
    named = {"format": formats.unified, "data_format": formats.data, "num_format": formats.number}
    meanings = list(named.get(name) or FIELD_MEANINGS.get(name, ()))
    return f"{value} ({meanings[value]})" if value < len(meanings) else str(value)

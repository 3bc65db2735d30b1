"""Show which lane and register holds each element of a matrix instruction's operands.

  drylane layout v_mfma_f32_16x16x16_f16 --chipset gfx942
  drylane layout wmma.f32.16x16x16.f16 --chipset gfx1200 --svg wmma.svg

C is the accumulator that is read, and D the result.
"""

from __future__ import annotations

import argparse
import json
import shutil
from collections.abc import Iterator

from drylane.cli import flags
from drylane.cli.styled import Line, show
from drylane.cli.usage import UsageError
from drylane.lookups.layout_picture import MATRICES, Panel, Picture, picture_of
from drylane.lookups.layout_svg import svg_of
from drylane.support.files import write_output
from drylane.target import Target
from drylane.target.matrix import MIXED_FORMATS

_WIDTH_FOR_32_COLUMNS = 115
# How many values each has, and what it means
_MODIFIERS = {
    "cbsz": (8, "MFMA: each 2^N blocks share one A"),
    "abid": (16, "MFMA: the block whose A they share; SMFMAC: the set of indices"),
    "blgp": (8, "MFMA: the pattern in which B's lanes are permuted"),
    "opsel": (8, "the half of a 16-bit result, where the scales are, or SWMMAC's set of indices"),
}


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("instruction", metavar="INSTRUCTION", help="a mnemonic, builtin, intrinsic or rocdl op")
    flags.add_chipset(parser)
    flags.add_wave(parser)
    only = f"only this one: {', '.join(MATRICES)}"
    add("--matrix", metavar="NAME", action="append", choices=MATRICES, help=only)
    for name, (count, meaning) in _MODIFIERS.items():
        add(f"--{name}", metavar="N", type=int, choices=range(count), default=0, help=meaning)
    for name in "ab":
        meaning = f"the type of {name.upper()} in an f8f6f4 instruction (default: fp8)"
        add(f"--{name}-type", choices=MIXED_FORMATS, help=meaning)
    add("--svg", metavar="OUT.svg", nargs="?", const="-", help="draw it (default: standard output)")
    flags.add_json(parser)


def run(args: argparse.Namespace) -> int:
    if args.json and args.svg == "-":
        raise UsageError("--json and --svg cannot both go to standard output")
    picture = picture_of(
        args.instruction,
        Target.parse_real(args.chipset, args.wave),
        matrices=args.matrix,
        types=(args.a_type, args.b_type),
        modifiers={name: getattr(args, name) for name in _MODIFIERS},
    )
    if args.svg:
        write_output(args.svg, svg_of(picture))
    if args.json:
        print(json.dumps(picture.as_json()))
    elif not args.svg:
        show(_lines(picture))
    return 0


def _lines(picture: Picture) -> Iterator[Line]:
    yield [(picture.title, "bold")]
    yield from ([line] for line in picture.legend)
    terminal = shutil.get_terminal_size(fallback=(_WIDTH_FOR_32_COLUMNS, 0))
    columns = 32 if terminal.columns >= _WIDTH_FOR_32_COLUMNS else 16
    for panel in picture.panels(columns):
        yield []
        yield [(panel.title, "bold")]
        yield from _grid(panel)


def _grid(panel: Panel) -> Iterator[Line]:
    margin = max(len(label) for label, _ in (*panel.headers, *panel.rows))
    width = 1 + max(2, *(len(text) for _, texts in panel.headers for text in texts))
    for label, texts in panel.headers:
        yield [(f"{label:>{margin}} " + "".join(text.rjust(width) for text in texts), "dim")]
    for label, cells in panel.rows:
        spans = [
            (
                f"{cell.lane:>{width}}",
                f"{'bold white' if cell.is_marked else 'black'} on {cell.fill}",
            )
            for cell in cells
        ]
        yield [(f"{label:>{margin}} ", "dim"), *spans]

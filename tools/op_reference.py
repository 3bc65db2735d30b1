"""Writes docs/ops.md from the op declarations and the lowering. `--check` only compares."""

import argparse
import re
import sys
import textwrap
from itertools import groupby
from pathlib import Path

from drylane.ir.attributes import split_outside_brackets
from drylane.ir.registry import dialects, find_spec, op_names
from drylane.lowering.amdgpu_reference import describe
from drylane.lowering.rules import find_rule
from drylane.target.wording import describe_chips

PAGE = Path(__file__).resolve().parent.parent / "docs" / "ops.md"
WIDTH = 100

INTRODUCTION = """\
# Op reference

`tools/op_reference.py` writes this page from the op declarations. What an example lowers to, and
on which chips, comes from lowering it for every chip; a chip that is not listed refuses it. A
generic target such as `gfx11-generic` has what all of its chips have.

An op takes more shapes and types than its examples show. `drylane check FILE` gives the chips for
your own kernel, and [upstream.md](upstream.md) lists where drylane differs from MLIR 22.

## amdgpu
"""
OTHER_DIALECTS = """\
## Other dialects

These ops can stand in device code, with the syntax and the meaning that they have in MLIR 22. The
rest are read, verified and printed, so a file may have them in its host code. `drylane explain
rocdl.NAME` gives the chips of a rocdl op.
"""


def paragraph(text):
    return textwrap.fill(text, WIDTH, break_long_words=False, break_on_hyphens=False) + "\n"


def code_block(example):
    """The op, with its types on a line of their own where it is long, under what it works on."""
    lines = []
    for statement in example.body.split("\n"):
        head, colon, types = statement.rpartition(" : ")
        is_long = colon and len(statement) > WIDTH
        for part in [head, f"    : {types}"] if is_long else [statement]:
            lines += textwrap.wrap(part, WIDTH, subsequent_indent="    ", break_on_hyphens=False)
    given = [item.replace(" ", "\0") for item in split_outside_brackets(example.parameters, ",")]
    comment = textwrap.wrap(", ".join(given), WIDTH - 3, break_long_words=False)
    return "\n".join(["```mlir", *(f"// {line}" for line in comment), *lines, "```\n"]).replace(
        "\0", " "
    )


def spell_outcome(outcome):
    runs = [(name, len(list(run))) for name, run in groupby(outcome.ops)]
    ops = ", ".join(f"{count} of `{name}`" if count > 1 else f"`{name}`" for name, count in runs)
    return ("emulated: " if outcome.is_emulated else "") + (ops or "integer arithmetic")


def section(name):
    reference = describe(name)
    parts = [f"### {name}\n", paragraph(reference.summary)]
    for example, outcomes in reference.examples.items():
        rows = [
            f"| {describe_chips(chips)} | {spell_outcome(outcome)} |\n"
            for outcome, chips in outcomes.items()
        ]
        parts += [code_block(example), "| Chips | Lowers to |\n|---|---|\n" + "".join(rows)]
    return parts


def is_device_op(name):
    """A terminator or a module has no rule: the op around it, or the driver, deals with it."""
    traits = find_spec(name).traits
    return bool(find_rule(name)) or "terminator" in traits or "symbol_table" in traits


def dialect_list(dialect):
    def names(on_device):
        chosen = [name for name in op_names(dialect) if is_device_op(name) == on_device]
        return ", ".join(f"`{name.removeprefix(f'{dialect}.')}`" for name in chosen)

    parts = [f"### {dialect}\n", paragraph(names(True))]
    return [*parts, paragraph(f"Not in device code: {names(False)}")] if names(False) else parts


def page():
    amdgpu = op_names("amdgpu")
    links = [f"[{name.partition('.')[2]}](#{re.sub(r'[.]', '', name)})" for name in amdgpu]
    parts = [INTRODUCTION, paragraph(", ".join(links))]
    parts += [part for name in amdgpu for part in section(name)]
    parts.append(OTHER_DIALECTS)
    parts += [part for name in dialects() if name != "amdgpu" for part in dialect_list(name)]
    return "\n".join(parts)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="fail if the page is out of date")
    if not parser.parse_args().check:
        PAGE.write_text(page(), encoding="utf-8")
    elif PAGE.read_text(encoding="utf-8") != page():
        sys.exit(f"{PAGE} is out of date: run python tools/op_reference.py")


if __name__ == "__main__":
    main()

"""Writes a generated table, or checks that the one in the tree is up to date."""

import argparse
import difflib
import sys
import textwrap
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[2] / "src" / "drylane"
LLVM = "LLVM 22's programs"


def words_literal(words, indent):
    """A string literal of `words`, wrapped so that `str.split` gives them back."""
    lines = textwrap.wrap(
        " ".join(words), 96 - indent, break_on_hyphens=False, break_long_words=False
    )
    if len(lines) <= 1:
        return f'"{"".join(lines)}"'
    return f"\n{' ' * indent}".join([*(f'"{line} "' for line in lines[:-1]), f'"{lines[-1]}"'])


def main(description, table_name, render, source=LLVM):
    """Write `render()` to the table, a path within the package, or with --check compare the two."""
    main_for_several(description, lambda: {table_name: render()}, source)


def main_for_several(description, render, source=LLVM):
    """`render()` gives the text of each table, by its path."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--check", action="store_true", help="fail if the table is out of date")
    check = parser.parse_args().check
    header = f"# Written by tools/{Path(sys.argv[0]).name} from {source}. Do not edit.\n"
    for table_name, body in render().items():
        path, text = PACKAGE / table_name, header + "# fmt: off\n" + body
        if not check:
            path.write_text(text)
        elif (stored := path.read_text()) != text:
            changes = difflib.unified_diff(
                stored.splitlines(), text.splitlines(), "checked in", "generated", lineterm=""
            )
            sys.exit("\n".join([f"{table_name} is out of date:", *changes]))

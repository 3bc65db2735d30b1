"""What the table generators share: running LLVM 22's programs, and writing or checking a table."""

import argparse
import difflib
import subprocess
import sys
import textwrap
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TARGET = ROOT / "src" / "drylane" / "target"
TRIPLE = "amdgcn-amd-amdhsa"


def attempt(*command, input=""):
    return subprocess.run(list(map(str, command)), input=input, capture_output=True, text=True)


def output_of(*command, input=""):
    done = attempt(*command, input=input)
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stderr[:4000]}")
    return done.stdout


def include_folder():
    return Path(output_of("llvm-config-22", "--includedir").strip())


def words_literal(words, indent):
    """A string literal of `words`, wrapped so that `str.split` gives them back."""
    lines = textwrap.wrap(
        " ".join(words), 96 - indent, break_on_hyphens=False, break_long_words=False
    )
    if len(lines) <= 1:
        return f'"{"".join(lines)}"'
    return f"\n{' ' * indent}".join([*(f'"{line} "' for line in lines[:-1]), f'"{lines[-1]}"'])


def main(description, table_name, render, source="LLVM 22's programs"):
    """Write `render()` to the table, or with --check compare the two."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--check", action="store_true", help="fail if the table is out of date")
    check = parser.parse_args().check
    path = TARGET / table_name
    header = f"# Written by tools/{Path(sys.argv[0]).name} from {source}. Do not edit.\n"
    text = header + "# fmt: off\n" + render()
    if not check:
        path.write_text(text)
    elif (stored := path.read_text()) != text:
        changes = difflib.unified_diff(
            stored.splitlines(), text.splitlines(), "checked in", "generated", lineterm=""
        )
        sys.exit("\n".join([f"{table_name} is out of date:", *changes]))

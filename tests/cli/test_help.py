"""`--help` reads alike in every command."""

import argparse
import re
from importlib import import_module

import pytest

from drylane.cli.dispatch import COMMANDS

from support import ROOT


@pytest.mark.parametrize("name", COMMANDS)
def test_every_argument_is_explained_in_one_style(name):
    parser = argparse.ArgumentParser()
    import_module(f"drylane.cli.{name}").configure(parser)
    assert parser.format_help()
    for action in parser._actions:
        assert action.help and not action.help.startswith("default"), action.dest
        assert not action.help.endswith("."), action.dest
        if action.nargs != 0 and not action.choices:
            assert re.match(r"[A-Z+.]", action.metavar or ""), action.dest


def test_the_manual_lists_every_command():
    table = (ROOT / "docs/commands.md").read_text("utf-8").partition("\n## ")[0]
    assert [name for name in COMMANDS if f"`{name}`" not in table] == []

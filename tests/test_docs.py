"""Runs the commands and the Python of the README and the manual, beside a copy of the examples."""

import doctest
import re
import shlex
import shutil

import pytest

from drylane.cli import main

from support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# The other pages need files of their own, and are run by the tests of their subjects.
SELF_CONTAINED = ["README.md", "docs/getting-started.md", "docs/commands.md", "docs/python.md"]


@pytest.mark.parametrize("page", SELF_CONTAINED)
def test_examples(page, tmp_path, monkeypatch, capsys):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(
        r"(?ms)^```(python|console|mlir)\n(.*?)^```", (ROOT / page).read_text("utf-8")
    )
    assert blocks
    names = {}
    for language, block in blocks:
        if language == "python":
            exec(block, names)
        elif language == "mlir":
            examples = "".join(path.read_text() for path in (tmp_path / "examples").iterdir())
            assert " ".join(block.split()) in " ".join(examples.split())
        else:
            for command, expected in re.findall(r"(?m)^\$ drylane (.*)\n((?:(?!\$ ).*\n)*)", block):
                main(shlex.split(command))
                printed = "".join(capsys.readouterr())
                assert doctest.OutputChecker().check_output(expected, printed, doctest.ELLIPSIS), (
                    printed
                )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?ms)^```.*?^```|`[^`\n]*`", "", page.read_text("utf-8"))
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", prose):
        assert (page.parent / target).exists(), target


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []

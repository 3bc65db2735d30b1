"""Runs the code blocks of a page of the manual, in order, in the current folder.

| Block          | What must hold                                                        |
|----------------|-----------------------------------------------------------------------|
| console        | Each `$` command prints what follows it, where `...` stands for any.  |
| python, pycon  | It runs, with the names of the blocks before it.                      |
| LANGUAGE FILE  | Nothing: it is saved as FILE, for the blocks after it.                |
| mlir           | It is a piece of a file in examples/.                                 |
"""

import doctest
import io
import re
import shlex
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

from drylane.cli import main

from support import ROOT

_BLOCK = re.compile(r"(?ms)^```(\w*) ?(\S*)\n(.*?)^```")
_COMMAND = re.compile(r"(?m)^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)")
_PROGRESS = re.compile(r"(?m)^\d+ of \d+ workgroups done after .*\n")  # on a slow machine


def blocks_of(page):
    """The language, the file name or nothing, and the text of each."""
    return _BLOCK.findall((ROOT / page).read_text("utf-8"))


def run_page(page):
    """Gives the names that its Python defines."""
    names = {}
    for language, file, text in blocks_of(page):
        if file:
            Path(file).write_text(text, "utf-8")
        elif language in _RUNNERS:
            _RUNNERS[language](text, names)
    return names


def _run_console(text, _):
    commands = _COMMAND.findall(text)
    assert commands, text
    for command, shown in commands:
        printed = _PROGRESS.sub("", _output_of(command.replace("\\\n", "")))
        matches = doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS)
        assert matches, f"$ {command}\n{printed}"


def _output_of(command):
    program, *arguments = shlex.split(command)
    if program == "drylane" and not {"|", "<", ">"} & {*arguments}:
        stream = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True)
        with redirect_stdout(stream), redirect_stderr(stream):
            main(arguments)
        return stream.buffer.getvalue().decode()
    python = f'python() {{ {shlex.quote(sys.executable)} "$@"; }}'
    script = f'{python}; drylane() {{ python -m drylane "$@"; }}; ({command}) 2>&1'
    return subprocess.run(["sh", "-c", script], capture_output=True, text=True, timeout=600).stdout


def _run_doctest(text, names):
    test = doctest.DocTestParser().get_doctest(text, names, "page", None, 0)
    failed, attempted = doctest.DocTestRunner().run(test, clear_globs=False)
    assert attempted and not failed


def _check_excerpt(text, _):
    examples = "".join(path.read_text() for path in (ROOT / "examples").iterdir())
    assert " ".join(text.split()) in " ".join(examples.split())


_RUNNERS = {"console": _run_console, "python": exec, "pycon": _run_doctest, "mlir": _check_excerpt}

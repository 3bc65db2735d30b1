import json

import pytest

from drylane.cli import main


@pytest.fixture
def output(capsys):
    """Runs a command in this process. Gives its output, parsed if JSON, or else its errors."""

    def run(*arguments, status=0):
        assert main(list(arguments)) == status
        captured = capsys.readouterr()
        text = captured.err if status else captured.out
        return json.loads(text) if "--json" in arguments and not status else text

    return run

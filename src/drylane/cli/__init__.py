"""The `drylane` command. Each subcommand is a module with `configure(parser)` and `run(args)`."""

from __future__ import annotations

import gc
import sys

from drylane import __version__


def main(argv: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if argv is None else argv
    if arguments == ["--version"]:  # answered before anything else is imported
        print(f"drylane {__version__}")
        return 0
    try:
        from drylane.cli.dispatch import dispatch

        return dispatch(arguments)
    except KeyboardInterrupt:
        print("drylane: interrupted", file=sys.stderr)
        return 130


def run_and_exit() -> None:
    """The installed command. Collecting and freeing a large IR takes a fifth as long as making it,
    so the commands that make one and then end do neither.
    """
    if sys.argv[1:2] in (["compile"], ["mc"], ["opt"], ["translate"]):
        gc.disable()
    status = main()
    import signal

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the work is done, and the workers must be ended
    if sys.argv[1:2] != ["exec"]:  # a script's objects must be finalised
        gc.freeze()
    sys.exit(status)

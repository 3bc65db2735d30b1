"""Helpers for tests that read and print MLIR."""

import pytest

import drylane
from drylane.ir.printer import print_ir

from support import run_oracle


def upstream_reprint(text, *flags):
    """What `mlir-opt-22` prints for `text`."""
    return run_oracle("mlir-opt-22", "--allow-unregistered-dialect", *flags, input=text).stdout


def assert_agrees_with_upstream(text):
    """We read `text` and upstream's two printings of it, and upstream reads ours as the same IR."""
    expected = upstream_reprint(text)
    module = drylane.parse(text, allow_unregistered_dialects=True)
    printed = str(module)
    assert upstream_reprint(printed) == expected
    assert upstream_reprint(print_ir(module, generic=True)) == expected
    for theirs in (expected, upstream_reprint(text, "--mlir-print-op-generic")):
        again = drylane.parse(theirs, allow_unregistered_dialects=True)
        assert upstream_reprint(str(again)) == expected
    assert str(drylane.parse(printed, allow_unregistered_dialects=True)) == printed


def parse_error(text):
    """The first diagnostic of reading `text`, which must fail."""
    with pytest.raises(drylane.DrylaneError) as caught:
        drylane.parse(text)
    return caught.value.diagnostics[0]


def assert_refused_like_upstream(text, message):
    """Both refuse `text`, and our error has `message` in it."""
    assert message in parse_error(text).message
    assert run_oracle("mlir-opt-22", input=text, check=False).returncode != 0

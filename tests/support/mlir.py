"""Helpers for tests that read and print MLIR."""

import re
from pathlib import Path

import pytest

import drylane
from drylane.ir.printer import print_ir

from support import lacking, run_oracle


def in_function(body):
    return f"func.func @f(%n: index, %c: i1, %x: f32, %m: memref<8x16xf32>) {{\n{body}\nreturn\n}}"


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


def assert_upstream_refuses_each(texts):
    pieces = "\n// -----\n".join(texts)
    done = run_oracle("mlir-opt-22", "--split-input-file", input=pieces, check=False)
    assert "module" not in done.stdout  # it prints each piece that it accepts
    assert "error:" in done.stderr


def assert_refused_like_upstream(text, message):
    """Both refuse `text`, and our error has `message` in it."""
    assert message in parse_error(text).message
    assert_upstream_refuses_each([text])


def assert_each_refused_like_upstream(cases, complete=in_function):
    """Each case is a body, which `complete` makes a file of, and words of our error."""
    for body, words in cases:
        assert words in parse_error(complete(body)).message, body
    assert_upstream_refuses_each(complete(body) for body, _ in cases)


def assert_read_alike(other, today):
    assert str(drylane.parse(other)) == str(drylane.parse(today))


def upstream_op_names(header):
    """The ops in one of upstream's generated headers, such as `Arith/IR/ArithOps`."""
    folder = Path(run_oracle("llvm-config-22", "--includedir").stdout.strip())
    path = folder / f"mlir/Dialect/{header}.h.inc"
    if not path.exists():
        lacking("libmlir-22-dev")
    return set(re.findall(r'StringLiteral\("(\w+\.[\w.]+)"\)', path.read_text()))

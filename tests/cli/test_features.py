"""`drylane features`."""

import re

import pytest


def test_features_prints_one_line_or_the_difference(output):
    line = output("features", "gfx1100", "--wave", "64")
    assert re.fullmatch(r"\+16-bit-insts,\S+,\+wavefrontsize64\n", line)
    assert output("features", "gfx940") == output("features", "MI300X")
    assert output("features", "gfx90a:xnack-").endswith(",-xnack\n")
    assert output("features", "gfx942", "gfx950").startswith("only gfx942: +xf32-insts\n")
    assert "+gfx950-insts" in output("features", "gfx942", "gfx950", "--json")["only"]["gfx950"]
    assert "the same features" in output("features", "gfx940", "gfx942")
    facts = output("features", "MI300X", "--json")
    assert (facts["chipset"], facts["wave"], "+dpp" in facts["features"]) == ("gfx942", 64, True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [],
)
def test_errors_say_what_would_work(output, arguments, message):
    assert re.search(message, output(*arguments.split(), status=1))

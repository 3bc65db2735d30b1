"""`drylane chips`."""

import re

import pytest

from drylane.target import CHIPS


def test_chips_lists_every_chip_with_its_facts(output):
    rows = {line.split()[0]: re.split(r"  +", line) for line in output("chips").splitlines()[1:]}
    assert list(rows) == list(CHIPS)
    assert rows["gfx942"][1:6] == ["CDNA3", "64", "64 KiB", "MFMA", "FNUZ"]
    assert rows["gfx1201"][1:6] == ["RDNA4", "32, 64", "64 KiB", "WMMA", "OCP"]
    assert "MI300X" in rows["gfx942"][6]


def test_chips_filters(output):
    def listed(*arguments):
        return list(output("chips", "--json", *arguments)["chips"])

    assert listed("--has", "xf32-insts") == ["gfx940", "gfx941", "gfx942"]
    assert listed("--has", "+mai-insts", "--has", "!gfx90a-insts") == ["gfx908"]
    assert listed("RX 7900 XTX", "mi100") == ["gfx1100", "gfx908"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("chips --has mai-inst", "unknown feature 'mai-inst'\nnote: did you mean mai-insts"),
        ("chips --has fp8", "did you mean .*fp8-fnuz, fp8-insts or fp8-ocp"),
        ("chips gfx000", "stands for no chip"),
        ("chips --has dpp,,", "not a feature expression"),
    ],
)
def test_errors_say_what_would_work(output, arguments, message):
    assert re.search(message, output(*arguments.split(), status=1))

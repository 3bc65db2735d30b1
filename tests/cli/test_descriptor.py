"""`drylane descriptor`."""

import json

import pytest

from drylane.cli import main


def descriptor(capsys, chip, *values):
    status = main(["descriptor", "--chipset", chip, *values])
    return status, *capsys.readouterr()


def test_gfx000_has_no_descriptor(capsys):
    status, _, err = descriptor(capsys, "gfx000", "base=0")
    assert (status, "stands for no chip" in err) == (1, True)


def test_decoding(capsys):
    status, out, err = descriptor(capsys, "gfx1030", "0x1000", "0x7f", "256", "0x31016fac")
    rows = {line.split()[0]: line.split(None, 2)[1:] for line in out.splitlines() if line}
    assert (status, err) == (0, "")
    assert rows["base"] == ["47:0", "0x7f00001000"]
    assert rows["num_records"] == ["95:64", "256"]
    assert rows["format"] == ["114:108", "22 (BUF_FMT_32_FLOAT)"]
    assert rows["dst_sel_w"] == ["107:105", "7 (w)"]
    assert "raw access on gfx1030: out of range if offset + size > num_records" in out


def test_a_descriptor_of_another_generation_is_a_warning(capsys):
    status, _, err = descriptor(capsys, "gfx1100", "0, 0, -1, 159744")
    assert status == 0
    assert "warning: oob_select is 0" in err
    assert "meant for gfx9" in err


@pytest.mark.parametrize(
    ("chip", "flags", "words"),
    [
        ("gfx942", [], [0x1000, 1, 0x100, 0x27000]),
        ("gfx1100", [], [0x1000, 1, 0x100, 0x31027000]),
        ("gfx1100", ["--unchecked"], [0x1000, 1, 0x100, 0x21027000]),
        ("gfx1100", ["stride=16", "oob_select=0"], [0x1000, 0x100001, 0x100, 0x01027000]),
        ("gfx1250", [], [0x1000, 1, 2, 0]),
    ],
)
def test_encoding_and_back(chip, flags, words, capsys):
    _, out, _ = descriptor(capsys, chip, "base=0x100001000", "num_records=256", *flags, "--json")
    report = json.loads(out)
    assert (report["words"], report["warnings"]) == (words, [])
    assert json.loads(descriptor(capsys, chip, *map(str, words), "--json")[1]) == report


def test_indexed_chooses_the_check(capsys):
    def mode(*flags):
        out = descriptor(capsys, "gfx90a", "stride=16", "--json", *flags)[1]
        return json.loads(out)["range_check"]["mode"]

    assert (mode(), mode("--no-indexed")) == ("index", "bytes")


@pytest.mark.parametrize(
    ("value", "words"),
    [("stride=16384", "from 0 to 16383"), ("num_record=1", "did you mean num_records")],
)
def test_a_bad_field(value, words, capsys):
    status, _, err = descriptor(capsys, "gfx942", value)
    assert status == 1
    assert words in err


@pytest.mark.parametrize(
    "values", ["1 2 3", "1 2 3 ff", "1 2 3 0x100000000", "1 2 3 base=4", "base=1 base=2", ","]
)
def test_wrong_usage(values, capsys):
    with pytest.raises(SystemExit) as raised:
        descriptor(capsys, "gfx942", *values.split())
    assert raised.value.code == 2

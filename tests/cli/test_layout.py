"""`drylane layout`."""

import re
import sys
from xml.etree import ElementTree

import pytest

from drylane.target import CHIPS
from drylane.target.matrix import GFX1250, instructions_of

from support import ROOT

MFMA = ("layout", "v_mfma_f32_16x16x16_f16", "--chipset", "gfx942")


def test_layout_draws_lanes_with_registers_in_the_margin(output):
    text = output(*MFMA)
    assert re.search(r"m=1 +1  1  1  1 17 17 17 17 33", text)
    assert re.search(r"v1\[31:16\] k=7 +16 17 18", text)
    assert re.search(r"C and D: 16 x 16 f32(.|\n)*v2 m=6 +16 17", text)
    assert "\x1b" not in text


def test_layout_as_json(output):
    matrices = output(*MFMA, "--json")["matrices"]
    assert list(matrices) == ["A", "B", "C", "D"]
    element = {"block": 0, "row": 2, "column": 7, "lane": 18, "register": 1, "bit": 16}
    assert matrices["A"]["elements"][2 * 16 + 7] == element


@pytest.mark.parametrize(
    "name",
    [
        "mfma_f32_32x32x4_2b_f16",
        "V_MFMA_F32_32X32X4F16",
        "rocdl.mfma.f32.32x32x4f16",
        "llvm.amdgcn.mfma.f32.32x32x4f16",
        "__builtin_amdgcn_mfma_f32_32x32x4f16",
    ],
)
def test_layout_takes_any_spelling(output, name):
    text = output("layout", name, "--chipset", "MI300X", "--matrix", "A", "--cbsz", "1")
    assert text.startswith("v_mfma_f32_32x32x4_2b_f16 on gfx942, wave64, cbsz=1\n")
    assert re.findall(r"^\w+: .*", text, re.M) == [f"A: 32 x 4 f16, block {n}" for n in (0, 1)]


def test_a_scaled_wmma_has_its_scales(output):
    name = "v_wmma_scale16_f32_16x16x128_f8f6f4"
    text = output("layout", name, "--chipset", "gfx1250", "--matrix", "B-scale", "--opsel", "1")
    assert re.search(r"B-scale: 8 x 16 8-bit(.|\n)*v1\[15:8\] +k/16=5 +16 17", text)


def test_the_picture_in_the_docs_is_what_the_command_draws(output, tmp_path):
    output(*MFMA, "--svg", str(tmp_path / "a.svg"))
    assert (tmp_path / "a.svg").read_text() == (ROOT / "docs" / "mfma-layout.svg").read_text()
    assert len(list(ElementTree.parse(tmp_path / "a.svg").iterfind(".//{*}rect"))) == 1 + 3 * 256


@pytest.mark.exhaustive
@pytest.mark.parametrize("chip", ["gfx90a", "gfx950", "gfx1100", "gfx1200", "gfx1250"])
def test_every_instruction_can_be_drawn(output, chip):
    for row in instructions_of(CHIPS[chip]):
        if not (row.scheme == GFX1250 and row.is_sparse):
            assert f"B: {row.k} x {row.n}" in output("layout", row.name, "--chipset", chip)
            ElementTree.fromstring(output("layout", row.name, "--chipset", chip, "--svg"))


@pytest.mark.parametrize(("no_color", "coloured"), [("", True), ("1", False)])
def test_a_terminal_gets_colour_unless_told_not_to(output, monkeypatch, no_color, coloured):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("NO_COLOR", no_color)
    monkeypatch.setenv("TERM", "xterm-256color")
    assert ("\x1b[" in output(*MFMA)) == coloured


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("layout v_mfma_f32_16x16x17_f16 --chipset gfx942", "did you mean v_mfma_f32_16x16x16_f16"),
        ("layout v_mfma_f32_16x16x16_f16 --chipset gfx1100", "mai-insts(.|\n)*v_wmma_f32_16x16x16"),
        ("layout __builtin_amdgcn_wmma_f32_16x16x16_f16_w64 --chipset gfx1100", "--wave 64"),
        ("layout swmmac.f32.16x16x32.f16 --chipset gfx1200 --opsel 2", "must be below 2"),
        ("layout smfmac.f32.16x16x32.f16 --chipset gfx942 --abid 4", "must be below 4"),
        ("layout wmma.scale.f32.16x16x128.f8f6f4 --chipset gfx1250 --opsel 2", "must be 0 or 1"),
        (f"{' '.join(MFMA)} --cbsz 1", "needs 2\\^1 blocks"),
        (f"{' '.join(MFMA)} --opsel 1", "opsel has no effect"),
        (f"{' '.join(MFMA)} --a-type fp4", "types of .* are fixed"),
        (f"{' '.join(MFMA)} --matrix index", "has no layout for index"),
    ],
)
def test_errors_say_what_would_work(output, arguments, message):
    assert re.search(message, output(*arguments.split(), status=1))

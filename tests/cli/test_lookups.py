"""`chips`, `features`, `explain` and `layout`."""

import json
import re
import sys
from xml.etree import ElementTree

import pytest

from drylane.cli import main
from drylane.lookups.explain import _explainers, explain
from drylane.target import CHIPS
from drylane.target.matrix import GFX1250, instructions_of

from support import ROOT

MFMA = ("layout", "v_mfma_f32_16x16x16_f16", "--chipset", "gfx942")


@pytest.fixture
def output(capsys):
    def run(*arguments, status=0):
        assert main(list(arguments)) == status
        captured = capsys.readouterr()
        text = captured.err if status else captured.out
        return json.loads(text) if "--json" in arguments and not status else text

    return run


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


def test_features_prints_one_line_or_the_difference(output):
    line = output("features", "gfx1100", "--wave", "64")
    assert re.fullmatch(r"\+16-bit-insts,\S+,\+wavefrontsize64\n", line)
    assert output("features", "gfx940") == output("features", "MI300X")
    assert output("features", "gfx90a:xnack-").endswith(",-xnack\n")
    assert output("features", "gfx942", "gfx950").startswith("only gfx942: +xf32-insts\n")
    assert "+gfx950-insts" in output("features", "gfx942", "gfx950", "--json")["only"]["gfx950"]
    assert "the same features" in output("features", "gfx940", "gfx942")
    assert "+dpp" in output("features", "gfx942", "--json")["features"]


XF32 = {
    "builtins": "__builtin_amdgcn_mfma_f32_16x16x8_xf32",
    "intrinsics": "llvm.amdgcn.mfma.f32.16x16x8.xf32",
    "ops": "rocdl.mfma.f32.16x16x8.xf32",
    "instructions": "v_mfma_f32_16x16x8_xf32",
}


@pytest.mark.parametrize("level", XF32)
def test_explain_leads_from_each_level_to_the_others(output, level):
    found = output("explain", XF32[level], "--json")
    assert found["chips"] == ["gfx940", "gfx941", "gfx942"]
    assert "xf32-insts" in found["forms"][0]["requires"]
    assert "amdgpu.mfma" in found["counterparts"]["ops"]
    for other in XF32.keys() - {level}:
        assert XF32[other] in found["counterparts"][other]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("__builtin_amdgcn_global_atomic_fadd_f32", "needs +feature atomic-fadd-rtn-insts"),
        ("global_atomic_fadd_f32", "LLVM IR +atomicrmw fadd\nops +llvm.atomicrmw"),
        (XF32["builtins"], "back end cannot select it, on\\sgfx908"),
        ("llvm.amdgcn.update.dpp.i32", "row_bcast\nneeds +feature dpp-wave-insts"),
        ("rocdl.ds_swizzle", "chips +all\n(.|\n)*amdgpu.swizzle_bitmode"),
        ("amdgpu.raw_buffer_atomic_fadd", r"\(emulated\)\nchips +gfx900"),
        ("amdgpu.mfma", "16x16x8 xf32 to f32.*\nneeds +feature xf32-insts"),
        ("+fp8-fnuz", "0x80 is NaN(.|\n)*chips +gfx940, gfx941, gfx942\n"),
        ("xf32-insts", XF32["builtins"]),
        ("buffer_wbinvl1_sc", "chips +gfx600, gfx601, gfx602\n"),
        ("gpu.shuffle", "`drylane check` tells"),
    ],
)
def test_explain(output, name, expected):
    assert re.search(expected, output("explain", name))


@pytest.mark.exhaustive
def test_every_name_has_an_explanation():
    for name in _explainers():
        assert explain(name)["name"] == name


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
        ("chips --has mai-inst", "unknown feature 'mai-inst'\nnote: did you mean mai-insts"),
        ("chips --has fp8", "did you mean .*fp8-fnuz, fp8-insts or fp8-ocp"),
        ("explain mfma", "did you mean amdgpu.mfma"),
        ("chips --has dpp,,", "not a feature expression"),
        ("features gfx924", "Invalid chipset name: gfx924\nnote: did you mean"),
        ("features gfx000", "stands for no chip"),
        ("features gfx942 --wave 32", "gfx942 has no wave size 32"),
        ("explain amdgpu.mfmaa", "did you mean amdgpu.mfma"),
        ("explain __builtin_amdgcn_s_barier", "did you mean __builtin_amdgcn_s_barrier"),
        ("explain llvm.amdgcn.buffer.load.f32", "is no builtin, intrinsic"),
        ("explain xf32", "did you mean xf32-insts"),
        ("explain gfx942", "drylane features gfx942"),
        ("layout v_mfma_f32_16x16x17_f16 --chipset gfx942", "did you mean v_mfma_f32_16x16x16_f16"),
        ("layout v_mfma_f32_16x16x16_f16 --chipset gfx1100", "mai-insts(.|\n)*v_wmma_f32_16x16x16"),
        ("layout __builtin_amdgcn_wmma_f32_16x16x16_f16_w64 --chipset gfx1100", "--wave 64"),
        (f"{' '.join(MFMA)} --cbsz 1", "needs 2\\^1 blocks"),
        (f"{' '.join(MFMA)} --opsel 1", "opsel has no effect"),
        (f"{' '.join(MFMA)} --a-type fp4", "types of .* are fixed"),
        (f"{' '.join(MFMA)} --matrix index", "has no layout for index"),
    ],
)
def test_errors_say_what_would_work(output, arguments, message):
    assert re.search(message, output(*arguments.split(), status=1))

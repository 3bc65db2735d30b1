import gzip
import json

import pytest

from drylane import DrylaneError
from drylane.target import CHIPS, Target
from drylane.target.matrix import (
    ELEMENT_BITS,
    GFX1250,
    MIXED,
    MIXED_FORMATS,
    find_by_name,
    instructions_of,
)
from drylane.target.matrix_layouts import layout, undefined_modifier

from support import corpus_path

CALCULATOR_CHIPS = {
    "cdna1": "gfx908",
    "cdna2": "gfx90a",
    "cdna3": "gfx942",
    "rdna3": "gfx1100",
    "rdna4": "gfx1200",
}


@pytest.fixture(scope="module")
def calculator():
    """The output of AMD's matrix instruction calculator."""
    with gzip.open(corpus_path("../matrix-layouts.json.gz")) as file:
        return json.load(file)


def as_the_calculator_has_it(found, sparse):
    """It gives each column of a sparse matrix the place of the pair stored for its four."""
    table = {"shape": list(found.shape), "bits": found.bits, "lane_copies": list(found.lane_copies)}
    if not sparse:
        return table | {"lane": list(found.lanes), "bit": list(found.offsets)}
    assert found.lanes[1::2] == found.lanes[::2]
    assert found.offsets[1::2] == tuple(offset + found.bits for offset in found.offsets[::2])
    return table | {
        "shape": [*found.shape[:2], 2 * found.shape[2]],
        "bits": 2 * found.bits,
        "lane": [lane for lane in found.lanes[::2] for _ in range(4)],
        "bit": [offset for offset in found.offsets[::2] for _ in range(4)],
    }


@pytest.mark.parametrize("architecture", CALCULATOR_CHIPS)
def test_every_layout_is_the_calculators(calculator, architecture):
    chip = CHIPS[CALCULATOR_CHIPS[architecture]]
    ours = {row.mnemonic(chip): row for row in instructions_of(chip)}
    theirs = calculator["instructions"][architecture]
    assert ours.keys() == theirs.keys()
    for mnemonic, entry in theirs.items():
        row, info = ours[mnemonic], entry["info"]
        assert [row.m, row.n, row.k, row.blocks] == [info[key] for key in ("m", "n", "k", "blocks")]
        if row.kind == "mfma" and row.a != "f64":
            assert info["blgp"] == (not undefined_modifier(row, chip, blgp=1))
            assert info["cbsz_abid"] == (not undefined_modifier(row, chip, cbsz=1))
        for wave, keys in entry["layouts"].items():
            for key, number in keys.items():
                letter, *settings = key.split(",")
                modifiers = {name: int(value) for name, value in (s.split("=") for s in settings)}
                operand = "index" if letter == "K" else letter.lower()
                found = layout(row, operand, int(wave[4:]), **modifiers)
                table = as_the_calculator_has_it(found, row.is_sparse and letter in "AK")
                assert table == calculator["tables"][number], (mnemonic, wave, key)


def instruction(name, chip, element=None):
    row = find_by_name(name, Target.parse(chip))
    return row.with_types(element, element) if element else row


def first_k_of_each_register(row, operand, lane):
    found = layout(row, operand, 32 if row.scheme == GFX1250 else 64)
    _, rows, columns = found.shape
    starts = {
        offset // 32: entry % columns if operand == "a" else entry // columns % rows
        for entry, (holder, offset) in enumerate(zip(found.lanes, found.offsets, strict=True))
        if holder == lane and offset % 32 == 0
    }
    return [starts[register] for register in sorted(starts)]


# The tables of AMD's CDNA4 (7.1.5.1, 7.5.1.3) and CDNA5 (7.12.2, 7.12.6.1) ISA manuals.
@pytest.mark.parametrize(
    ("chip", "name", "element", "operand", "lane", "expected"),
    [
        ("gfx950", "mfma.f32.16x16x32.bf16", None, "a", 16, [8, 10, 12, 14]),
        ("gfx950", "mfma.i32.16x16x64.i8", None, "b", 50, [48, 52, 56, 60]),
        ("gfx950", "mfma.i32.32x32x32.i8", None, "a", 16, [0, 4, 8, 12]),
        ("gfx950", "mfma.i32.32x32x32.i8", None, "a", 32, [16, 20, 24, 28]),
        ("gfx950", "mfma.scale.f32.32x32x64.f8f6f4", "fp4", "a", 33, [32, 40, 48, 56]),
        ("gfx950", "smfmac.f32.16x16x64.f16", None, "b", 16, [8, 10, 12, 14, 40, 42, 44, 46]),
        ("gfx950", "smfmac.f32.32x32x32.f16", None, "b", 32, [8, 10, 12, 14, 24, 26, 28, 30]),
        ("gfx950", "smfmac.i32.16x16x128.i8", None, "b", 16, [16, 20, 24, 28, 80, 84, 88, 92]),
        ("gfx950", "smfmac.i32.32x32x64.i8", None, "b", 0, [0, 4, 8, 12, 32, 36, 40, 44]),
        ("gfx1250", "wmma.f32.16x16x4.f32", None, "a", 16, [2, 3]),
        ("gfx1250", "wmma.f32.16x16x32.f16", None, "a", 16, [8, 10, 12, 14, 24, 26, 28, 30]),
        ("gfx1250", "wmma.i32.16x16x64.iu8", None, "b", 16, [8, 12, 24, 28, 40, 44, 56, 60]),
        ("gfx1250", "wmma.f32.16x16x128.f8f6f4", "fp4", "a", 0, [0, 8, 16, 24, 64, 72, 80, 88]),
    ],
)
def test_newer_shapes_follow_the_manuals(chip, name, element, operand, lane, expected):
    assert first_k_of_each_register(instruction(name, chip, element), operand, lane) == expected


def test_a_lane_of_a_scaled_mfma_holds_the_scale_of_its_own_fp4_elements():
    row = instruction("mfma.scale.f32.16x16x128.f8f6f4", "gfx950", "fp4")
    scales = layout(row, "a_scale", 64, opsel=2)
    assert scales.lanes == layout(row, "a", 64).lanes[::32]
    assert set(scales.offsets) == {16}
    assert layout(row, "b_scale", 64).lanes == tuple(range(64))


# The tables of the CDNA5 ISA manual, 7.12.6.2: a row and a block along k, to the lane and the bit
@pytest.mark.parametrize(
    ("name", "opsel", "element", "place"),
    [
        ("wmma.scale.f32.16x16x128.f8f6f4", 0, (15, 2), (15, 16)),
        ("wmma.scale.f32.16x16x128.f8f6f4", 1, (1, 3), (17, 24)),
        ("wmma.scale16.f32.16x16x128.f8f6f4", 0, (9, 5), (9, 40)),
        ("wmma.scale.f32.32x16x128.f4", 0, (20, 1), (20, 8)),
        ("wmma.scale16.f32.32x16x128.f4", 1, (24, 7), (24, 56)),
    ],
)
def test_the_scales_of_a_wmma_follow_the_manual(name, opsel, element, place):
    row, (across, along) = instruction(name, "gfx1250"), element
    a, b = (layout(row, operand, 32, opsel=opsel) for operand in ("a_scale", "b_scale"))
    entry = across * a.shape[2] + along
    assert (a.lanes[entry], a.offsets[entry]) == place
    entry = along * 16 + across % 16
    assert (b.lanes[entry], b.offsets[entry]) == (16 * opsel + across % 16, place[1])


@pytest.mark.parametrize("name", ["gfx908", "gfx942", "gfx950", "gfx1100", "gfx1200", "gfx1250"])
def test_elements_never_overlap_and_stay_inside_the_operand(name):
    rows = [r for r in instructions_of(CHIPS[name]) if not (r.scheme == GFX1250 and r.is_sparse)]
    rows += [row.with_types(t, t) for row in rows if row.a == MIXED for t in MIXED_FORMATS]
    for row in (row for row in rows if row.a != MIXED):
        for wave in CHIPS[name].wave_sizes:
            for operand in "abcd":
                found = layout(row, operand, wave)
                room = row.elements_per_lane(operand, wave) * ELEMENT_BITS[getattr(row, operand)]
                assert len(set(zip(found.lanes, found.offsets, strict=True))) == len(found.lanes)
                assert max(found.offsets) + found.bits <= room
                assert max(found.lanes) + max(found.lane_copies) < wave


def test_broadcasts():
    row = instruction("mfma.f32.16x16x1f32", "gfx90a")
    assert layout(row, "a", 64, cbsz=1, abid=1).lanes[::16] == (16, 16, 48, 48)
    assert layout(row, "b", 64, blgp=3).lanes[::16] == (16, 32, 48, 0)
    assert "needs 2^3 blocks" in undefined_modifier(row, CHIPS["gfx90a"], cbsz=3)
    assert "names no block" in undefined_modifier(row, CHIPS["gfx90a"], cbsz=1, abid=2)


def test_what_is_not_modelled_is_refused():
    with pytest.raises(DrylaneError, match="not modelled"):
        layout(instruction("swmmac.f32.16x16x64.f16", "gfx1250"), "a", 32)

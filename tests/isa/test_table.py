"""A line or a word matches at most one row on any chip, whatever the table's order."""

import random
from itertools import combinations

import pytest

from drylane.isa.assembler import Assembler
from drylane.isa.buffer_table import ROWS
from drylane.isa.decoder import Decoder
from drylane.isa.encodings import FAMILIES
from drylane.isa.instruction_set import InstructionSet
from drylane.isa.old_registers import SCALARS
from drylane.target import CHIPS

from support.mc import DISTINCT_CHIPS, varied_lines, varied_words


def rows_on(chip):
    """By the table's two conditions alone, not through the assembler's index."""
    needs = {row.family.requires for row in ROWS} | {row.requires for row in ROWS}
    met = {need: chip.has(need) for need in needs}
    return [row for row in ROWS if met[row.family.requires] and met[row.requires]]


def share_a_word(first, second):
    (first_mask, first_bits), (second_mask, second_bits) = first, second
    return not (first_bits ^ second_bits) & first_mask & second_mask


def test_every_chip_is_in_one_family():
    for chip in CHIPS.values():
        assert sum(chip.has(family.requires) for family in FAMILIES) == 1, chip


def test_no_two_rows_share_a_word_or_a_line_on_any_chip():
    patterns = {id(row): (row.mask, row.bits) for row in ROWS}
    for chip in CHIPS.values():
        for first, second in combinations(rows_on(chip), 2):
            overlap = share_a_word(patterns[id(first)], patterns[id(second)])
            assert not overlap, (chip, first, second)
            if not set(first.names).isdisjoint(second.names):
                # The name gives the opcode, and `lds` or the return bit tells the rows apart.
                assert (first.names, first.opcode) == (second.names, second.opcode), chip
                assert first.variant != second.variant, (chip, first, second)


def test_rows_that_only_a_feature_keeps_apart_do_share_words():
    """So the test above would see one condition overwrite the other."""
    packed, unpacked = (
        row
        for row in ROWS
        if row.family.name == "gfx8" and "buffer_load_format_d16_xy" in row.names
    )
    assert share_a_word((packed.mask, packed.bits), (unpacked.mask, unpacked.bits))


def test_the_differential_tests_reach_every_row():
    reached = {id(row) for name in DISTINCT_CHIPS for row in rows_on(CHIPS[name])}
    assert reached == {id(row) for chip in CHIPS.values() for row in rows_on(chip)}


def test_a_scalar_has_one_code_and_a_code_one_name():
    for name in DISTINCT_CHIPS:
        scalars = [scalar for scalar in SCALARS if CHIPS[name].has(scalar.encodes)]
        assert len({s.name for s in scalars}) == len({s.code for s in scalars}) == len(scalars)


@pytest.mark.parametrize("name", ["gfx700", "gfx803", "gfx908", "gfx950", "gfx1030", "gfx1250"])
def test_a_shuffled_table_gives_the_same_bytes_and_text(name):
    rng, chip = random.Random(name), CHIPS[name]
    lines, words = varied_lines(rng, chip, 1), varied_words(rng, chip, 2)
    results = []
    for table in (ROWS, rng.sample(ROWS, len(ROWS)), ROWS[::-1]):
        isa = InstructionSet(chip, table=table)
        assembler, decoder = Assembler(isa, "lines.s"), Decoder(isa)
        assembler.read(lines)
        for word in words:
            decoder.decode(word, 0, 1, assembler.output)
        results.append((assembler.output, [(d.line, d.message) for d in assembler.diagnostics]))
    assert results[0] == results[1] == results[2]
    assert len(results[0][0]) > 100

"""`drylane.isa`, its messages, and what no input may do to it."""

import contextlib
import random
import warnings

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from drylane import DrylaneError
from drylane.isa import Register, assemble, disassemble
from drylane.isa.assembler import Assembler
from drylane.isa.instruction_set import instruction_set
from drylane.isa.survey import survey
from drylane.support.diagnostics import Source
from drylane.target import CHIPS

from support.mc import DISTINCT_CHIPS, varied_lines, varied_words

LOAD = "buffer_load_dword v1, off, s[4:7], s0"


def test_an_instruction_is_structured():
    (load,) = assemble("buffer_load_dwordx2 a[2:3], v1, s[4:7], 0.5 offen offset:16 nt", "gfx942")
    assert load.mnemonic == "buffer_load_dwordx2"
    assert load.operands == {
        "vdata": Register("a", 2, 2),
        "vaddr": Register("v", 1),
        "srsrc": Register("s", 4, 4),
        "soffset": 0.5,
    }
    assert load.modifiers == {"offen": True, "offset": 16, "nt": True}
    assert bytes(load).hex() == "101056e0010281f0"
    assert str(load.operands["srsrc"]) == "s[4:7]"
    assert disassemble(bytes(load), "MI300X") == [load]


def test_instructions_with_fewer_operands_and_named_values():
    to_lds, flush = assemble("buffer_load_dword off, s[4:7], m0 lds\nbuffer_wbinvl1", "tonga")
    assert to_lds.operands == {
        "vaddr": None,
        "srsrc": Register("s", 4, 4),
        "soffset": Register("m0"),
    }
    assert (flush.operands, flush.modifiers) == ({}, {})
    line = "tbuffer_load_format_d16_x v1, off, s[4:7], null format:22 th:TH_LOAD_NT"
    (typed,) = assemble(line, "gfx1200")
    assert typed.mnemonic == "tbuffer_load_d16_format_x"
    assert typed.modifiers == {"format": "BUF_FMT_32_FLOAT", "th": "TH_LOAD_NT"}


def test_a_path_is_read_and_named(tmp_path):
    path = tmp_path / "k.s"
    path.write_text(f"x = 2\n{LOAD} offset:x\nnonsense\n{LOAD} sc0\n")
    with pytest.raises(DrylaneError) as raised:
        assemble(path, "gfx900")
    places = [(d.file, d.line, d.column) for d in raised.value.diagnostics]
    assert places == [(str(path), 3, 1), (str(path), 4, 39)]


@pytest.mark.parametrize(
    ("chip", "line", "column", "words"),
    [
        ("gfx942", "buffer_load_b32 v1, off, s[4:7], 0", 1,
         ["not available on gfx942", "gfx1100 to gfx1251 have it", "called buffer_load_dword"]),
        ("gfx1030", "buffer_atomic_min_num_f64 v[2:3], off, s[4:7], 0", 1,
         ["gfx1250 and gfx1251 have it", "called buffer_atomic_fmin_x2"]),
        ("gfx90a", "buffer_atomic_fmax_x2 v[2:3], off, s[4:7], 0", 1, ["called buffer_atomic_max_f64"]),
        ("gfx942", "buffer_wbinvl1", 1, ["controlled by buffer_wbl2 and buffer_inv"]),
        ("gfx908", "buffer_atomic_add_f32 v1, off, s[4:7], 0 glc", 42, ["returns a value", "gfx90a"]),
        ("gfx942", "buffer_load_dwordx4 off, s[4:7], 0 lds", 36, ["to LDS", "gfx950 has it"]),
        ("gfx942", f"{LOAD} glc", 39, ["sc0, nt and sc1"]),
        ("gfx900", f"{LOAD} offn", 39, ["unknown modifier", "did you mean offen"]),
        ("gfx900", f"{LOAD} glc offset:4", 43, ["offset must come before glc"]),
        ("gfx900", f"{LOAD} glc glc", 43, ["glc is given twice"]),
        ("gfx900", f"{LOAD} offen", 23, ["must be 1 VGPR here, not off"]),
        ("gfx900", "buffer_store_dword v[1:2], off, s[4:7], 0 tfe", 43, ["no meaning for a store"]),
        ("gfx90a", "buffer_load_dwordx2 v[1:2], off, s[4:7], 0", 21, ["even register on gfx90a"]),
        ("gfx1200", "buffer_load_b32 v1, off, s[4:7], 0", 34, ["null is 0"]),
        ("gfx1200", f"{LOAD} th:TH_STORE_NT", 39, ["takes a TH_LOAD_* hint"]),
        ("gfx900", "  v_mov_b32 v0, v1", 3, ["not a buffer instruction", "outside drylane mc"]),
        ("gfx900", "bufer_load_dword v1", 1, ["did you mean buffer_load_dword"]),
        ("gfx900", f"\x1b[1m{LOAD}", 1, ["found '\\x1b'", "colour codes"]),
        ("gfx900", ".macro m", 1, ["the directive .macro is outside"]),
        ("gfx900", f"{LOAD} offset:1/0", 47, ["division by zero"]),
        ("gfx900", f"{LOAD} offset:{'(' * 5000}", 247, ["nested deeper than the limit"]),
        ("gfx900", f"{LOAD} offset:{'9' * 5000}", 46, ["does not fit 64 bits"]),
        ("gfx900", f"{LOAD} {'glc ' * 20000}", 1, ["longer than the limit"]),
        ("gfx900", "/* never closed", 1, ["has no '*/'"]),
        ("gfx900", ".if 1", 1, ["has no .endif"]),
    ],
    ids=lambda value: str(value)[:40],
)  # fmt: skip
def test_an_error_says_where_and_why(chip, line, column, words):
    with pytest.raises(DrylaneError) as raised:
        assemble(line, chip)
    assert str(raised.value).startswith(f"<string>:1:{column}: error: ")
    for expected in words:
        assert expected in str(raised.value)


def test_symbols_that_wait_on_each_other_or_on_a_long_chain_are_errors():
    chain = "".join(f"x{n} = x{n + 1} + x{n + 1}\n" for n in range(3000))
    for text in ("x0 = y\ny = x0\n", f"{chain}x3000 = 0\n"):
        with pytest.raises(DrylaneError, match="'x0' has no value"):
            assemble(f"{text}{LOAD} offset:x0", "gfx900")


def test_a_word_follows_its_symbol():
    line = "buffer_load_dword v[x], off, s[4:7], x offset:x*4\n"
    first, second = assemble(f"x = 1\n{line}x = x + 1\n{line}", "gfx900")
    assert str(first) == "buffer_load_dword v1, off, s[4:7], 1 offset:4"
    assert str(second) == "buffer_load_dword v2, off, s[4:7], 2 offset:8"


@pytest.mark.parametrize(
    ("chip", "line", "words"),
    [
        ("gfx900", f"{LOAD} offset:5000", "encoded as 904"),
        ("gfx1030", "buffer_atomic_add v1, off, s[4:7], 0 dlc", "no bit for dlc"),
        ("gfx1200", "buffer_load_b32 v1, off, s[4:7], src_scc", "does not fit the soffset field"),
    ],
)
def test_what_llvm_drops_in_silence_is_a_warning(chip, line, words):
    with pytest.warns(UserWarning, match=words):
        assert len(assemble(line, chip)) == 1


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (bytes.fromhex("000050e000010100 000080bf"), "1:9: error: .* no buffer instruction"),
        (bytes.fromhex("000050e0"), "1:1: error: .* is 8 bytes"),
        (bytes.fromhex("000050e0000101d1"), "no operands of buffer_load_dword"),
        ("0x00", "must be bytes, not str"),
    ],
)
def test_bad_bytes(data, words):
    with pytest.raises(DrylaneError, match=words):
        disassemble(data, "gfx900")


def test_an_unknown_chip():
    with pytest.raises(DrylaneError, match="Invalid chipset name: gfx9000"):
        assemble(LOAD, "gfx9000")


@pytest.mark.parametrize("name", [*DISTINCT_CHIPS, "gfx940"])
def test_decoding_what_was_encoded_gives_it_back(name):
    assembler = Assembler(instruction_set(CHIPS[name]), "lines.s")
    kept = []
    for line in varied_lines(random.Random(name), CHIPS[name], 1):
        assembler.read([line])
        if not assembler.diagnostics:
            kept += assembler.output
        assembler.output.clear()
        assembler.diagnostics.clear()
    decoded = disassemble(b"".join(encoding for _, encoding in kept), name)
    assert [(found.text, found.encoding) for found in decoded] == kept
    # The printer names a cascade below device scope by number, which no assembler reads.
    readable = [found for found in decoded if "0x" not in found.text]
    assert assemble("\n".join(map(str, readable)), name) == readable
    assert len(readable) > 50


@pytest.mark.parametrize("name", DISTINCT_CHIPS)
def test_random_words_give_an_instruction_or_an_error(name):
    rng = random.Random(name)
    words = varied_words(rng, CHIPS[name], 2) + [rng.randbytes(n % 17) for n in range(100)]
    decoded = 0
    for word in words:
        with contextlib.suppress(DrylaneError):
            decoded += len(disassemble(word, name))
    assert decoded > 30


SAMPLE = """\
.set base, 4 ; comment
.macro m a
  buffer_load_dword v[\\a], off, s[4:7], 0
.endm
loop: tbuffer_load_format_x v[base+1], v2, s[4:7], 0.5 format:[BUF_DATA_FORMAT_32] idxen
.if base > 2 /* block */
buffer_atomic_add [v1], off, ttmp[4:7], m0 offset:max('a', 0x10) glc th:TH_ATOMIC_RETURN
.endif
"""


@settings(max_examples=300)
@given(
    st.lists(
        st.tuples(st.integers(0, len(SAMPLE)), st.integers(0, 9), st.text(max_size=3)), max_size=4
    ),
    st.sampled_from(["gfx700", "gfx90a", "gfx1200"]),
)
def test_any_mutation_gives_a_result_or_an_error(edits, chip):
    text = SAMPLE
    for start, length, new in edits:
        text = text[:start] + new + text[start + length :]
    found = survey(Source("k.s", text), [CHIPS[chip]])
    with warnings.catch_warnings(action="ignore"):
        try:
            assemble(text, chip)
        except DrylaneError as error:
            found.unjudged += error.diagnostics
    for diagnostic in found.unjudged + found.refused[CHIPS[chip]]:
        assert diagnostic.line >= 1
        assert str(diagnostic).replace("\n", "").isprintable()

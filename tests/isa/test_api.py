"""`drylane.isa`, its messages, and what no input may do to it."""

import random
import re
from contextlib import suppress

import pytest

from drylane import DrylaneError
from drylane.isa import Register, assemble, disassemble
from drylane.isa.encoding import Encoder
from drylane.isa.lexer import Refusal
from drylane.isa.printing import printer_for
from drylane.isa.syntax.reader import Reader

from support.mc import compute_rows, configured, spoilt, word_for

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
        ("gfx942", "s_and_not1_b32 s0, s1, s2", 1, ["called s_andn2_b32"]),
        ("gfx942", "buffer_wbinvl1", 1, ["controlled by buffer_inv and buffer_wbl2"]),
        ("gfx908", "buffer_atomic_add_f32 v1, off, s[4:7], 0 glc", 42, ["no glc on gfx908", "gfx90a"]),
        ("gfx942", "buffer_load_dwordx4 off, s[4:7], 0 lds", 36, ["gfx950 has it with lds"]),
        ("gfx942", f"{LOAD} glc", 39, ["takes no glc on gfx942", "sc0, nt, sc1"]),
        ("gfx900", f"{LOAD} offn", 39, ["unknown modifier", "did you mean offen"]),
        ("gfx900", f"{LOAD} glc offset:4", 43, ["offset must come before glc"]),
        ("gfx900", f"{LOAD} glc glc", 43, ["glc is given twice"]),
        ("gfx900", f"{LOAD} offen", 23, ["vaddr must be a VGPR, not off"]),
        ("gfx90a", "buffer_load_dwordx2 v[1:2], off, s[4:7], 0", 21, ["multiple of 2 on gfx90a"]),
        ("gfx1200", "buffer_load_b32 v1, off, s[4:7], 0", 34, ["soffset must be an SGPR, not 0"]),
        ("gfx1200", f"{LOAD} th:TH_STORE_NT", 39, ["it can be TH_LOAD_RT, TH_LOAD_NT"]),
        ("gfx803", "  v_mov_b32 v0, v1", 3, ["only the buffer instructions"]),
        ("gfx900", "image_load v0, v1, s[0:7]", 1, ["image, export or interpolation"]),
        ("gfx900", "bufer_load_dword v1", 1, ["did you mean buffer_load_dword"]),
        ("gfx900", "v_add_f32 v0, s1, s2", 1, ["2 scalar values", "constant bus"]),
        ("gfx900", "v_add_f32 v0, v1", 17, ["takes 3 operands, not 2", "vdst, src0 and src1"]),
        ("gfx900", "v_add_f32 v0, v1, v2 row_share:1", 22, ["gfx1010 to gfx1251 have it"]),
        ("gfx900", "v_add_f32 v0, v1, v2 row_shl:1 dst_sel:DWORD", 32, ["not go with row_shl"]),
        ("gfx900", "v_fma_f32_e32 v0, v1, v2, v3", 1, ["has no _e32 form"]),
        ("gfx900", "s_waitcnt vmcnt(64)", 17, ["vmcnt must be from 0 to 63"]),
        ("gfx900", "s_mov_b32 s0, null", 15, ["null is not available on gfx900"]),
        ("gfx1030", "v_fma_f32 v0, 1.5, 2.5, v1", 1, ["only one literal"]),
        ("gfx1030", "v_cmp_lt_f32 vcc, v0, v1", 14, ["this is wave32"]),
        ("gfx1100", "v_add_co_ci_u32_e32 v1, vcc, v2, v3, vcc", 25, ["this is wave32"]),
        ("gfx1100", "v_dual_mov_b32 v0, v1 :: v_dual_mov_b32 v2, v3", 1, ["the other an odd one"]),
        ("gfx1100", "v_dual_mov_b32 v0, v1 :: v_dual_mov_b32 v3, v5", 1, ["in one bank"]),
        ("gfx1100", "v_dual_and_b32 v0, v1, v2 :: v_dual_mov_b32 v3, v6", 1, ["cannot be issued"]),
        ("gfx900", f"\x1b[1m{LOAD}", 1, ["found '\\x1b'", "colour codes"]),
        ("gfx900", f"{LOAD} offset:1/0", 47, ["division by zero"]),
        ("gfx900", f"{LOAD} offset:{'(' * 5000}", 246, ["nested deeper than the limit"]),
        ("gfx900", f"{LOAD} offset:{'9' * 5000}", 46, ["does not fit 64 bits"]),
    ],
    ids=lambda value: str(value)[:40],
)  # fmt: skip
def test_an_error_says_where_and_why(chip, line, column, words):
    with pytest.raises(DrylaneError) as raised:
        assemble(line, chip)
    assert str(raised.value).startswith(f"<string>:1:{column}: error: ")
    for expected in words:
        assert expected in str(raised.value)


def test_a_word_follows_its_symbol():
    line = "buffer_load_dword v[x], off, s[4:7], x offset:x*4\n"
    first, second = assemble(f"x = 1\n{line}x = x + 1\n{line}", "gfx900")
    assert str(first) == "buffer_load_dword v1, off, s[4:7], 1 offset:4"
    assert str(second) == "buffer_load_dword v2, off, s[4:7], 2 offset:8"


@pytest.mark.parametrize(
    ("chip", "line", "words"),
    [
        ("gfx900", f"{LOAD} offset:4100", "offset must be from 0 to 4095, not 4100"),
        ("gfx1030", "buffer_atomic_add v1, off, s[4:7], 0 dlc", "takes no dlc"),
        ("gfx1200", "buffer_load_b32 v1, off, s[4:7], src_scc", "soffset must be an SGPR"),
        ("gfx90a", "flat_atomic_add_f64 v[0:1], v[2:3] scc", "takes no scc"),
        ("gfx900", "v_rcp_f64 v[0:1], 1.1", "only the high 32 bits"),
        ("gfx900", "v_add_u16 v0, 1.5, v1", "this operand is an integer"),
        ("gfx900", "s_nop 0x10000", "must be from -32768 to 65535"),
        ("gfx900", "s_setreg_imm32_b32 hwreg(1), 1.0", "must be an integer"),
        ("gfx1250", "v_sqrt_f64 v[0:1], lit(1.5)", "lit64"),
    ],
)
def test_what_llvm_would_encode_as_something_else_is_an_error(chip, line, words):
    with pytest.raises(DrylaneError, match=words):
        assemble(line, chip)


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (bytes.fromhex("000050e000010100 ffffffff"), "1:9: error: .* unknown opcode"),
        (bytes.fromhex("000050e0"), "1:1: error: .* end within an instruction"),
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


def test_vector_instructions_branches_and_the_wave_size():
    text = "top: v_cmp_lt_f16 s[2:3], -v1.h, 1.5 op_sel:[1,0]\ns_cbranch_execz top"
    compare, branch = assemble(text, "gfx1100", wave=64)
    assert compare.mnemonic == "v_cmp_lt_f16_e64"
    assert compare.operands == {
        "sdst": Register("s", 2, 2),
        "src0": Register("v", 1, 1, half=1),
        "src1": 0x3E00,
    }
    assert compare.modifiers == {"op_sel": (1, 0, 0), "neg": ("src0",)}
    assert (str(branch), branch.operands) == ("s_cbranch_execz top", {"simm16": -4})
    assert disassemble(bytes(compare), "gfx1100", wave=64) == [compare]


@pytest.mark.parametrize("chip", ["gfx950", "gfx1100", "gfx1250"])
def test_the_shortcut_agrees_with_reading_every_token(chip):
    rng, isa = random.Random(chip), configured(chip)
    encoder, symbols, taken = Encoder(isa), {"two": 2, "offset": 8, "v": 1, "off": 3}.get, 0
    words = [word_for(rng, row) for row in rng.sample(compute_rows(isa), 500)]
    for line, _ in filter(None, map(printer_for(isa).text_at, words)):
        named = re.sub(r"\bv(\d+)\b", r"v[\1+two-2]", line).replace("offset:", "offset:offset*0+")
        gaps = [",", " ", " , ", "\t", ",  ", ", ", ", ", ", ", ",,"]
        loose = re.sub(",? ", lambda _, gaps=gaps: rng.choice(gaps), rng.choice([line, named]))
        for text in (line, spoilt(rng, line), named, loose):
            with suppress(Refusal):
                found = encoder.encode(text, symbols)
                taken += 1
                try:
                    assert encoder.encode_tokens(Reader(text, 0, isa, symbols)) == found
                except Refusal as refusal:
                    pytest.fail(f"{text}: {refusal.message}")
    assert taken > 500


@pytest.mark.parametrize("chip", ["gfx700", "gfx940", "gfx1030", "gfx1250"])
def test_any_change_to_a_line_gives_an_instruction_or_an_error(chip):
    rng, isa, results = random.Random(chip), configured(chip), set()
    words = [word_for(rng, row) for row in rng.sample(compute_rows(isa), 300)]
    for line, _ in filter(None, map(printer_for(isa).text_at, words)):
        at = rng.randrange(len(line))
        stray = rng.choice(["", "", *"[]():,|-+.'\"{}@0a \t\x1bé", "::", "9" * 30, "1e999"])
        changed = line[:at] + stray + line[at + rng.randrange(4) :]
        try:
            [found] = assemble(changed, chip)
        except DrylaneError as error:
            assert "".join(str(error).split()).isprintable()
            results.add("refused")
        else:
            results.add("assembled" if found.encoding else "")
    assert results == {"assembled", "refused"}


def test_a_misaligned_pair_is_no_instruction():
    with pytest.raises(DrylaneError, match="no operands of v_min_num_f64") as caught:
        disassemble(bytes.fromhex("000080bf 0811021a"), "gfx1250")
    assert caught.value.diagnostics[0].column == 5


def test_a_scaled_wmma_decodes_as_later_llvm_encodes_it():
    text = "v_wmma_scale_f32_16x16x128_f8f6f4 v[0:7], v[8:23], v[24:39], v[40:47], v1, v2"
    [ours] = assemble(text, "gfx1250")
    data = bytearray(bytes(ours))
    data[7] ^= 0x06
    assert [each.text for each in disassemble(bytes(data), "gfx1250")] == [ours.text]

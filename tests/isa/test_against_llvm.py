"""The assembler and the disassembler beside llvm-mc-22: the same text, bytes and refusals."""

import random
import re

import pytest

from drylane.isa.encoding import encoder_for
from drylane.isa.lexer import Refusal
from drylane.isa.printing import printer_for

from support import corpus_files
from support.mc import (
    CONFIGURATIONS,
    OTHER_CHIPS,
    compute_rows,
    configured,
    drylane_mc,
    llvm_assembled,
    llvm_disassembled,
    llvm_mc,
    spoilt,
    word_for,
)

# Each configuration, and one row in how many to try
SWEEPS = [
    *((each, 25) for each in CONFIGURATIONS),
    *(pytest.param(each, 1, marks=pytest.mark.exhaustive) for each in CONFIGURATIONS[2::2]),
    *(pytest.param(each, 1, marks=pytest.mark.exhaustive) for each in ("gfx90a", "gfx1100")),
    *(pytest.param(each, 40, marks=pytest.mark.exhaustive) for each in OTHER_CHIPS),
    ("gfx803 -unpacked-d16-vmem", 5),
    ("gfx908 +atomic-fadd-rtn-insts,-dot1-insts", 25),
]
# Lines, with our reason after them, that llvm-mc takes though it should not
LAX = (
    r"f8f6f4.*lie apart",  # it holds other instructions to this rule
    r"must be (a label or )?an integer|is an integer|not -?\d+\.\d",  # it takes a real's low bits
    r"^s_.*lit\(|v_dual.*lds_direct|s_barrier",
    r"(src_\w+), \1 src",  # a mask and a source that are one register
)
# Lines on which it goes wrong
ERRATIC = "|".join(
    [
        r"v_dual_dot2acc_f32_bf16",  # gfx1250 has this only in part
        r"v_dual.*neg\(|v_pk_fmac_f16.*lit\(",
        r"v_cvt_pk_[bf][fp]8_f16.*[ \t,(|]-?\d|_bf16.*-17",  # it misprints the literal
        r"neg\(0\.15915494\d|[biu]16_sdwa.* 0\.15915494",  # it fails to see an inline constant
    ]
)


def ours_assembled(line, isa):
    """The text and bytes, or the reason for a refusal."""
    try:
        encoded = encoder_for(isa).encode(line)
    except Refusal as refusal:
        return refusal.message
    return encoder_for(isa).text(encoded), encoded.data


def differences(lines, isa, path, originals=()):
    """`originals` has, for a line that was changed, what llvm-mc made of it before."""
    theirs, different = llvm_assembled(lines, isa, path), []
    for line, expected, before in zip(lines, theirs, originals or lines, strict=True):
        ours = ours_assembled(line, isa)
        if isinstance(ours, str) and expected:
            # A refusal is right too if llvm-mc's bytes do not say what the line says.
            decoded = printer_for(isa).text_at(expected[1])
            is_dropped = expected == before or not decoded or decoded[0] != expected[0]
            if not is_dropped and not re.search("|".join(LAX), f"{line} {ours}"):
                different.append((line, ours, expected))
        elif not isinstance(ours, str) and ours != expected:
            different.append((line, ours, expected))
    return [found for found in different if not re.search(ERRATIC, found[0])], theirs


@pytest.mark.parametrize(("configuration", "one_in"), SWEEPS)
def test_random_operands_and_modifiers(configuration, one_in, tmp_path):
    isa, rng, path = configured(configuration), random.Random(configuration), tmp_path / "k.s"
    rows = compute_rows(isa)
    words = [word_for(rng, row) for row in rng.sample(rows, max(50, len(rows) // one_in))]
    ours = [found and found[0] for found in map(printer_for(isa).text_at, words)]
    if isa.has("gfx8-insts"):  # llvm-mc reads no older
        theirs = llvm_disassembled(words, isa, path)
        pairs = list(zip(ours, theirs, strict=True))
        # llvm-mc misreads a few words. Then its assembler must side with us.
        disputed = [
            (w, *pair)
            for w, pair in zip(words, pairs, strict=True)
            if pair[0] and pair[0] != pair[1]
        ]
        disputed = [found for found in disputed if not re.search(ERRATIC, found[1])]
        again = llvm_assembled([text for _, text, _ in disputed], isa, path)
        assert len(disputed) <= 1 + len(words) / 200
        for (word, text, expected), found in zip(disputed, again, strict=True):
            assert not found or printer_for(isa).text_at(found[1])[0] == text, (word, expected)
        # Of the words that llvm-mc prints, we decline only those that it cannot read back.
        declined = [expected for text, expected in pairs if expected and not text]
        declined = [text for text in declined if not re.search(r"/\*|s_barrier", text)]
        assert [found for found in llvm_assembled(declined, isa, path) if found] == []
    lines = [text for text in ours if text and "/*" not in text]
    different, before = differences(lines, isa, path)
    assert different == []
    assert sum(map(bool, before)) > len(words) / 2
    different, after = differences([spoilt(rng, line) for line in lines], isa, path, before)
    assert different == []
    assert 0 < sum(map(bool, after)) < len(after)


SYMBOLIC = """\
s_waitcnt vmcnt(0) & lgkmcnt(3)|s_waitcnt vmcnt(63), expcnt(1)|s_waitcnt lgkmcnt_sat(99)
s_waitcnt vmcnt(64)|s_waitcnt lgkmcnt(16)|s_waitcnt vmcnt(0) &|s_waitcnt 0|s_waitcnt vscnt(0)
s_waitcnt_depctr depctr_va_vdst(0) depctr_sa_sdst(0)|s_waitcnt_depctr depctr_hold_cnt(0)
s_waitcnt_depctr depctr_va_vcc(0) depctr_va_vcc(0)|s_wait_alu 0xfffe
s_getreg_b32 s0, hwreg(HW_REG_MODE, 4, 2)|s_getreg_b32 s0, hwreg(HW_REG_HW_ID)
s_getreg_b32 s0, {size: 3, id: 1}|s_setreg_b32 hwreg(64), s0|s_setreg_b32 hwreg(1, 0, 33), s0
s_sendmsg sendmsg(MSG_INTERRUPT)|s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)|s_sendmsg sendmsg(2, 0, 0)
s_sendmsg sendmsg(MSG_GS, GS_OP_EMIT)|s_sendmsg sendmsg(MSG_GS)|s_sendmsg sendmsg(MSG_INTERRUPT, 0)
s_sendmsg_rtn_b32 s0, sendmsg(MSG_RTN_GET_REALTIME)|s_set_gpr_idx_on s0, gpr_idx(SRC0,DST)
s_set_gpr_idx_on s0, gpr_idx(DST,DST)|s_delay_alu instid1(SALU_CYCLE_1)|s_delay_alu instskip(X)
ds_swizzle_b32 v0, v1 offset:swizzle(QUAD_PERM,3,0,1,2)|ds_swizzle_b32 v0, v1 offset:swizzle(SWAP,3)
ds_swizzle_b32 v0, v1 offset:swizzle(BITMASK_PERM,"01pi0")
ds_swizzle_b32 v0, v1 offset:swizzle(BROADCAST,8,7)|ds_swizzle_b32 v0, v1 offset:swizzle(REVERSE,8)
ds_swizzle_b32 v0, v1 offset:swizzle(ROTATE,1,5)|ds_swizzle_b32 v0, v1 offset:swizzle(FFT,5)
tbuffer_load_format_x v0, off, s[0:3], dfmt:4, nfmt:7, s0
tbuffer_load_format_x v0, off, s[0:3], format:22, s0 offset:4
tbuffer_load_format_x v0, off, s[0:3], s0 format:[BUF_NUM_FORMAT_SINT, BUF_DATA_FORMAT_32]
ds_load_b128 v[254:257], v0|ds_load_b128 v[256:259], v0|v_pk_mul_f32 v[0:1], s[0:1], v[0:1]
v_pk_mul_f32 v[0:1], s[0:1], v[0:1] op_sel_hi:[0,1]|v_pk_mul_f32 v[0:1], null, v[0:1]
s_load_b32 s0, s[0:1], s2 scope:3|s_load_b32 s0, s[0:1], s2 scope:4
s_load_dword s0, s[0:1]|s_buffer_load_dword s0, s[0:3] glc|s_load_dword s0|s_atc_probe 7, s[0:1]
v_dual_mul_f32 v0, v1, v2, v3 :: v_dual_mul_f32 v6, v7
v_dual_mul_f32 v0,v1,v2::v_dual_mul_f32 v3,v6,v7
v_cmp_lt_f32 v0, v1|v_add_f32 v0 v1 v2|V_ADD_F32 v0, v1, v2|s_add_i32 s0, scc, s0|s_endpgm 3
"""


@pytest.mark.parametrize("chip", ["gfx90a", "gfx1010", "gfx1030", "gfx1100", "gfx1201", "gfx1250"])
def test_operands_with_a_syntax_of_their_own(chip, tmp_path):
    lines = [
        *re.split(r"[|\n]", SYMBOLIC.strip()),
        "s_delay_alu instid0(VALU_DEP_1) | instskip(NEXT)",
    ]
    different, theirs = differences(lines, configured(chip), tmp_path / "k.s")
    assert different == []
    assert sum(map(bool, theirs)) > 20


@pytest.mark.parametrize("chip", ["gfx900", "gfx1030", "gfx1100", "gfx1201"])
def test_graphics_instructions_have_their_name_and_length(chip, tmp_path):
    isa, rng = configured(chip), random.Random(chip)
    rows = [row for row in isa.rows if "graphics" in row.flags]
    words = [
        (row.bits | rng.getrandbits(3) & row.shape.more).to_bytes(20, "little") for row in rows
    ]
    ours = [printer_for(isa).text_at(word) for word in words]
    path = tmp_path / "k.txt"
    whole, short = (
        llvm_disassembled(
            [w[: size - less] for w, (_, size) in zip(words, ours, strict=True)], isa, path
        )
        for less in (0, 1)
    )
    pairs = [(name, text.split()[0]) for (name, _), text in zip(ours, whole, strict=True) if text]
    assert len(pairs) > len(rows) / 3
    assert [(name, expected) for name, expected in pairs if name != expected] == []
    assert [text for text, found in zip(short, whole, strict=True) if found and text == found] == []


def same_output(text, tmp_path, capsys, *flags):
    path = tmp_path / "input.s"
    path.write_text(text)
    ours, theirs = drylane_mc(capsys, path, *flags), llvm_mc(path, *flags)
    assert ours.out == theirs.out
    assert ours.lines_with("error") == theirs.lines_with("error")
    assert ours.status == theirs.status
    assert ours.out


AROUND_INSTRUCTIONS = """\
// comment
; comment
# comment
x=4
.set y, x+1
.equ z, 0x10
.text
.text
.globl first, second
.p2align 8
first: buffer_wbinvl1 ; trailing
second: # comment
  buffer_load_dword v[x], off, s[x:x+3], y offset:z // trailing
/* a comment */ buffer_load_dword v1, /* inside */ off, s[4:7], ';' - 50
1: 1: "a b": .L1:
x=x+1
.equiv e, -3
.equiv e, 4
buffer_load_dword v[y], off, s[4:7], y offset : y
\t
.if x == 5
  buffer_wbinvl1
  .ifdef nothing
    not an instruction
  .elseif .option.machine_version_major >= 9
    buffer_wbinvl1_vol
  .else
    x = 0
  .endif
.else
  buffer_gl0_inv
.endif
buffer_store_dword v[x], off, s[4:7], 0
buffer_store_dword v1, off, s[4:7], 0 # not a comment here
buffer_wbinvl1"""


FIXUPS = """\
back: s_branch nowhere
s_mov_b32 s0, far@rel32@lo+4
s_cbranch_scc0 back
1: s_branch 1b
v_mov_b32 v0, far@abs32@hi
"""


def test_fixups_are_listed(tmp_path, capsys):
    same_output(FIXUPS, tmp_path, capsys, "-mcpu=gfx942", "-show-encoding")


@pytest.mark.parametrize("flags", [(), ("-show-encoding",)])
def test_comments_labels_symbols_and_conditions(flags, tmp_path, capsys):
    same_output(AROUND_INSTRUCTIONS, tmp_path, capsys, "-mcpu=gfx900", *flags)


@pytest.mark.parametrize(
    "flags",
    [
        "",
        "-mcpu=tahiti",
        "-mcpu tonga --show-encoding",
        "-triple=amdgcn-amd-amdhsa -mcpu=gfx90a",
        "-triple=amdgcn--amdhsa -mcpu=gfx90a -mattr=+xnack,-sramecc",
        "-triple=amdgcn-amd-amdhsa-opencl -mcpu=fiji",
        "-triple=amdgcn-amd-amdpal -mcpu=gfx900",
    ],
)
def test_flags(flags, tmp_path, capsys):
    same_output("buffer_wbinvl1\n", tmp_path, capsys, *flags.split())


@pytest.mark.parametrize("chip", ["gfx1010", "gfx1100"])
def test_literals_and_every_way_to_write_a_byte(chip, tmp_path, capsys):
    load = "0377, 0X2 # comment\n 0o0\n 0b1111110"
    literals = ["0 0 0 0", "65,0,0,0", "0 0 0x80 0x3f", "0xff 0xff 0xff 0xff", "1 2 3 4"]
    text = "".join(f"{load} {literal}\n\n" for literal in literals)
    same_output(text, tmp_path, capsys, f"-mcpu={chip}", "-disassemble", "-show-encoding")


@pytest.mark.parametrize(
    ("chip", "words"),
    [
        ("gfx900", "024000c000000004 024022c0341200f8"),  # soffset in its own field
        ("gfx942", "024000c000000004 000080d201070200"),
        ("gfx1250", "0811021a"),  # a pair that starts at an odd register
    ],
)
def test_words_that_no_assembler_makes(chip, words, tmp_path, capsys):
    text = " ".join(f"{byte:#04x}" for byte in bytes.fromhex(words))
    same_output(text, tmp_path, capsys, f"-mcpu={chip}", "-disassemble")


DROPPED_IN_TESTS = r"offset:(409[6-9]|4[1-9]\d\d|65535)|atomic.* dlc"


@pytest.mark.parametrize("path", corpus_files("llvm/mc/*"))
def test_llvms_own_tests(path, tmp_path, capsys):
    text = path.read_text()
    runs = re.findall(r"RUN: (?:not )?llvm-mc (.*?)(?:<|%s|2>)", text)
    assert runs
    for run in {(*(f for f in run.split() if f != "-show-encoding"),) for run in runs}:
        ours = drylane_mc(capsys, path, *run, "-show-encoding")
        theirs = llvm_mc(path, *run, "-show-encoding")
        # Ours are more only by the lines of which llvm-mc leaves a part out of the bits.
        more = sorted({*ours.lines_with("error")} - {*theirs.lines_with("error")})
        assert {*theirs.lines_with("error")} <= {*ours.lines_with("error")}
        lines = text.splitlines()
        if more:
            lines = [line for number, line in enumerate(lines, 1) if number not in more]
            kept = tmp_path / path.name
            kept.write_text("".join(f"{line}\n" for line in lines))
            theirs = llvm_mc(kept, *run, "-show-encoding")
        assert all(re.search(DROPPED_IN_TESTS, text.splitlines()[number - 1]) for number in more)
        assert ours.out.split() == theirs.out.split()

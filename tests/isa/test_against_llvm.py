"""`drylane mc` beside llvm-mc-22: the same text, the same bytes, the same refused lines."""

import random
import re

import pytest

from drylane.isa.instruction_set import instruction_set
from drylane.target import CHIPS

from support import corpus_files
from support.mc import (
    DISTINCT_CHIPS,
    OTHER_CHIPS,
    as_text,
    drylane_mc,
    llvm_mc,
    varied_lines,
    varied_words,
)


def sweep(requirement=""):
    """Chips and how many rounds of their rows to try."""
    slow = [pytest.mark.exhaustive]
    return [
        pytest.param(name, rounds, marks=marks)
        for names, rounds, marks in (
            (DISTINCT_CHIPS, 1, []),
            (DISTINCT_CHIPS, 30, slow),
            (OTHER_CHIPS, 4, slow),
        )
        for name in names
        if CHIPS[name].has(requirement)
    ]


def verdicts(printed, count):
    """What each line gave, where lines alternate with blank ones. A refused one gives None."""
    refused = {(number - 1) // 2 for number in printed.lines_with("error")}
    found, text = [], ""
    for line in printed.out.splitlines():
        if line:
            text += line
        else:
            found.append(None if len(found) in refused else text)
            text = ""
    assert len(found) == count
    return found


def differences(lines, chip, tmp_path, capsys, *flags):
    path = tmp_path / "lines.s"
    path.write_text("".join(f"{line}\n\n" for line in lines))
    flags = (f"-mcpu={chip}", "-show-encoding", *flags)
    ours = verdicts(drylane_mc(capsys, path, *flags), len(lines))
    theirs = verdicts(llvm_mc(path, *flags), len(lines))
    return [row for row in zip(lines, ours, theirs, strict=True) if row[1] != row[2]], ours


@pytest.mark.parametrize(("chip", "rounds"), sweep())
def test_varied_lines(chip, rounds, tmp_path, capsys):
    lines = varied_lines(random.Random(f"{chip} {rounds}"), CHIPS[chip], rounds)
    different, ours = differences(lines, chip, tmp_path, capsys)
    assert different == []
    assert 0.1 < ours.count(None) / len(ours) < 0.9


@pytest.mark.parametrize("chip", DISTINCT_CHIPS)
def test_every_row_assembles_as_in_llvm(chip, tmp_path, capsys):
    isa = instruction_set(CHIPS[chip])
    returning = isa.flags.get("glc", "th:TH_ATOMIC_RETURN")
    lines = []
    for row in isa.rows:
        data = f"v[2:{1 + row.dwords}], " if row.dwords else ""
        operands = f"{data}{'off, ' * (row.kind != 'store from LDS')}s[4:7], s1"
        last = {"plain": "", "lds": "lds", "returning": returning}[row.variant]
        rest = "" if row.kind.startswith("cache") else f"{operands} {last}"
        lines += [f"{name} {rest}" for name in row.names]
    different, ours = differences(lines, chip, tmp_path, capsys)
    assert different == []
    assert None not in ours


@pytest.mark.parametrize(
    ("chip", "features"),
    [
        ("gfx803", "-unpacked-d16-vmem"),
        ("gfx908", "+atomic-fadd-rtn-insts"),
        ("gfx1010", "+gfx10_b-encoding,+wavefrontsize64"),
        ("gfx900", "-xnack"),
    ],
)
def test_mattr(chip, features, tmp_path, capsys):
    lines = varied_lines(random.Random(features), CHIPS[chip], 1)
    assert differences(lines, chip, tmp_path, capsys, f"-mattr={features}")[0] == []


@pytest.mark.parametrize(("chip", "rounds"), sweep("gfx8-insts"))  # llvm-mc reads no older
def test_varied_words(chip, rounds, tmp_path, capsys):
    words = varied_words(random.Random(f"{chip} {rounds}"), CHIPS[chip], 4 * rounds)
    path = tmp_path / "words.txt"
    path.write_text("".join(f"[{as_text(word)}]\n" for word in words))
    flags = (f"-mcpu={chip}", "-show-encoding", "-disassemble")
    ours, theirs = drylane_mc(capsys, path, *flags), llvm_mc(path, *flags)
    assert ours.lines_with("warning") == theirs.lines_with("warning")
    assert ours.out.splitlines() == theirs.out.splitlines()
    assert ours.status == theirs.status
    assert len(ours.out.splitlines()) > len(words) / 8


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
 w = later + 1
.text
.text
.globl first, second
.p2align 8
first: buffer_wbinvl1 ; trailing
second: # comment
  buffer_load_dword v[x], off, s[x:x+3], y offset:z // trailing
/* a comment

of three lines */ buffer_load_dword v1, /* inside */ off, s[4:7], ';' - 50
/* alone */
1: 1: "a b": .L1:
x=x+1
.equiv e, -3
.equiv e, 4
first:
.set later, 2
buffer_load_dword v[w], off, s[4:7], w offset : w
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
    load = "0 0X0 0b1100000 0340, 0o0\n 1 # comment\n 2 255"
    literals = ["0 0 0 0", "65,0,0,0", "0 0 0x80 0x3f", "0xff 0xff 0xff 0xff", "1 2 3 4"]
    text = "".join(f"{load} {literal}\n\n" for literal in literals)
    same_output(text, tmp_path, capsys, f"-mcpu={chip}", "-disassemble", "-show-encoding")


@pytest.mark.parametrize("path", corpus_files("llvm/mc/*"))
def test_corpus(path, tmp_path, capsys):
    text = path.read_text()
    runs = re.findall(r"RUN: (?:not )?llvm-mc (.*?)(?:<|%s|2>)", text)
    kept = tmp_path / path.name
    kept.write_text(re.sub(r"(?m)^global_.*", "", text))
    assert runs
    for run in {(*(f for f in run.split() if f != "-show-encoding"),) for run in runs}:
        ours = drylane_mc(capsys, kept, *run, "-show-encoding")
        theirs = llvm_mc(kept, *run, "-show-encoding")
        assert ours.lines_with("error") == theirs.lines_with("error")
        assert ours.out == theirs.out
        assert ours.status == theirs.status

"""Which chips accept an assembly file."""

import random

from drylane.isa.assembler import Assembler
from drylane.isa.instruction_set import instruction_set
from drylane.isa.survey import survey
from drylane.support.diagnostics import Source
from drylane.target import CHIPS

from support.mc import varied_lines

KERNEL = """\
    .amdgcn_target "amdgcn-amd-amdhsa--gfx90a"
    .set vgprA, 4
    .set sgprSrd, vgprA * 2
kernel:
    s_load_dwordx4 s[8:11], s[0:1], 0x0
    buffer_load_dwordx2 v[vgprA+0:vgprA+1], v0, s[sgprSrd:sgprSrd+3], 0 offen
    buffer_atomic_add_f32 v[vgprA], v0, s[8:11], 0 offen glc ; returns
    buffer_store_dword v[vgprElsewhere], v0, s[8:11], 0 offen
    buffer_store_dword v1, v0, s[8:11], s0 offen offset:5000
    s_endpgm
    .amdgpu_metadata
    buffer_size: 4
    buffer_load_dword is only a word here
    .end_amdgpu_metadata
"""


def surveyed(text, *names):
    found = survey(Source("k.s", text), [CHIPS[name] for name in names])
    return found, {chip.name: [d.line for d in lines] for chip, lines in found.refused.items()}


def test_a_kernel():
    found, refused = surveyed(KERNEL, "gfx906", "gfx908", "gfx90a", "gfx942", "gfx1100", "gfx1200")
    assert refused == {
        "gfx906": [7], "gfx908": [7], "gfx90a": [], "gfx942": [7], "gfx1100": [], "gfx1200": [6, 7],
    }  # fmt: skip
    assert (found.judged, found.other) == (3, 2)
    assert [(d.line, d.severity) for d in found.unjudged] == [(8, "note")]
    assert "vgprElsewhere" in found.unjudged[0].message
    assert [d.line for d in found.warnings[CHIPS["gfx90a"]]] == [9]
    assert found.warnings[CHIPS["gfx1200"]] == []


def test_chips_that_share_a_verdict_are_each_named():
    found, _ = surveyed("buffer_gl0_inv", "gfx900", "gfx906")
    for chip, (diagnostic,) in found.refused.items():
        assert diagnostic.message == f"buffer_gl0_inv is not available on {chip.name}"


def test_conditions_are_decided_for_each_chip():
    text = """\
.if .amdgcn.gfx_generation_number >= 10
  buffer_gl0_inv
.elseif .amdgcn.gfx_generation_stepping == 10
  buffer_invl2
.else
  buffer_wbinvl1
.endif
"""
    found, refused = surveyed(text, "gfx900", "gfx90a", "gfx942", "gfx1030", "gfx1200")
    assert refused == {"gfx900": [], "gfx90a": [], "gfx942": [6], "gfx1030": [], "gfx1200": [2]}
    assert found.judged == 3


def test_what_cannot_be_known_is_counted_and_never_refused():
    text = """\
.set x, 2
.macro buffer_next reg
  buffer_load_b32 v[\\reg], off, s[4:7], 0
  .set x, x + 1
.endm
buffer_load_dwordx2 v[x:x+1], off, s[4:7], 0
buffer_next 3
buffer_load_dwordx2 v[x-1:x], off, s[4:7], 0
.ifdef FROM_THE_COMMAND_LINE
  buffer_gl0_inv
.endif
#if defined(__GFX11__)
  buffer_gl1_inv
#endif
#define POLICY glc
buffer_load_dword v1, off, s[4:7], 0 POLICY
y = 0
.rept 4
  buffer_load_dword v[y], off, s[4:7], 0
  y = y + 1
.endr
buffer_load_dword v[y-4], off, s[4:7], 0
\x1b[1mbuffer_gl0_inv
"""
    found, refused = surveyed(text, "gfx90a")
    assert refused == {"gfx90a": []}
    assert [d.line for d in found.unjudged] == [3, 7, 8, 10, 13, 16, 22, 23]
    assert found.judged == 2


def test_the_verdict_is_the_assemblers_on_every_chip():
    rng = random.Random(0)
    pool = [
        line for n in ("gfx801", "gfx950", "gfx1200") for line in varied_lines(rng, CHIPS[n], 1)
    ]
    lines = [*rng.sample(pool, 60), "buffer_load_dword v1, off, s[4:7], xnack_mask_lo"]
    found, refused = surveyed("\n".join(lines), *CHIPS)
    passed_over = {d.line for d in found.unjudged}
    for name, chip in CHIPS.items():
        assembler = Assembler(instruction_set(chip), "k.s")
        assembler.read(lines)
        expected = {d.line for d in assembler.diagnostics if d.severity == "error"}
        assert set(refused[name]) - passed_over == expected - passed_over, name

"""Seeded words and lines for every row of the instruction table, and llvm-mc's verdict on them."""

import re
from typing import NamedTuple

from drylane.cli import main
from drylane.isa.architecture import architecture
from drylane.isa.table import NO_BIT
from drylane.target import CHIPS

from support import run_oracle

# A chip of each family of encodings, and each other way to run one
CONFIGURATIONS = [
    "gfx700", "gfx803", "gfx908", "gfx90a", "gfx950", "gfx1010", "gfx1030 +wavefrontsize64",
    "gfx1100", "gfx1100 +wavefrontsize64,-real-true16", "gfx1151", "gfx1201",
    "gfx1201 +wavefrontsize64,+real-true16", "gfx1250", "gfx1251 +real-true16",
]  # fmt: skip
OTHER_CHIPS = [n for n, chip in CHIPS.items() if chip.has_backend and n not in CONFIGURATIONS]

_OPERANDS = """s0 s7 s101 s102 s104 s106 s[2:3] s[3:4] s[4:7] s[100:103] s[8:15] vcc_lo vcc_hi vcc
    m0 null exec_lo exec_hi exec flat_scratch_lo flat_scratch xnack_mask_hi tba_lo ttmp0 ttmp15
    ttmp[2:3] ttmp[4:7] src_scc scc vccz execz shared_base private_limit pops_exiting_wave_id
    lds_direct src_flat_scratch_base_lo off v0 v127 v200 v256 v[1:2] v[2:3] v[4:6] v[4:7] v3.l v3.h
    v200.h a1 a[2:3] acc[4:7] [v2,v3] [s4,s5] [vcc_lo,vcc_hi] v[1+1] s[2*2:8-3] -v1 |v1| -|v1| -s1
    abs(v1) neg(v[2:3]) sext(v1) 0 64 65 -1 -16 -17 0.5 -4.0 1.5 0.15915494 0x3c00 0xffff 0x10000
    0x3f800000 0xffffffff 0x100000001 0.0 -0.0 1e-45 1e50 neg(1.0) |-2.0| lit(1) lit(0x1234) 1+2
    'a'-90 0b11 010 1ull -1>>60 3!1 -7/2 max(1,2) 1/0"""
_MODIFIERS = """idxen offen lds tfe gds glc slc dlc scc sc0 sc1 nt nv noglc clamp mul:2 mul:1 div:2
    mul:3 offset:0 offset:4095 offset:4100 offset:65535 offset:65536 offset:-1 offset:-4096
    offset:8388608 offset:2*8 offset0:255 offset1:256 format:1 format:128 th:TH_DEFAULT
    th:TH_LOAD_NT th:TH_STORE_WB th:TH_LOAD_BYPASS th:TH_ATOMIC_RETURN th:TH_ATOMIC_CASCADE_NT
    scope:SCOPE_CU scope:SCOPE_SYS scale_offset op_sel:[0,0] op_sel:[1,0,0] op_sel:[0,1]
    op_sel:[0,0,0,1] op_sel_hi:[0,1,0] neg_lo:[1,0,0] neg_hi:[0,0,1] row_shl:1 row_shl:0 row_mirror
    wave_ror:1 row_bcast:15 row_share:3 row_newbcast:3 quad_perm:[3,2,1,0] row_mask:0x3
    bank_mask:16 bound_ctrl:0 bound_ctrl:1 fi:1 dpp8:[1,0,3,2,5,4,7,6] dst_sel:WORD_1
    dst_unused:UNUSED_PAD src0_sel:BYTE_2 src1_sel:DWORD cbsz:1 abid:16 blgp:2 neg:[1,0,1] bitop3:7
    byte_sel:2 index_key:1 matrix_a_fmt:MATRIX_FMT_BF8 matrix_b_reuse"""
_CODES = (106, 107, 108, 124, 125, 126, 127, 128, 150, 200, 235, 240, 248, 251, 253, 255, 255)
_LITERALS = (0x1234, 0x12345678, 1, 0xFFFFFFFF, 0x3F800000, 0x3C00, 0x40490FDB)
_MARK, _MARK_BYTES = "s_nop 0x1092", bytes.fromhex("921080bf")


def configured(configuration):
    name, _, changes = configuration.partition(" ")
    return architecture(name, None, changes.split(",") if changes else ())


def compute_rows(isa):
    return [row for row in isa.rows if "graphics" not in row.flags]


class Printed(NamedTuple):
    status: int
    out: str
    err: str

    def lines_with(self, severity):
        return sorted(
            {int(n) for n in re.findall(rf"^\S+?:(\d+):\d+: {severity}:", self.err, re.M)}
        )


def llvm_mc(path, *flags):
    done = run_oracle("llvm-mc-22", "-triple=amdgcn", *flags, path, check=False)
    return Printed(done.returncode, done.stdout, done.stderr)


def drylane_mc(capsys, path, *flags):
    status = main(["mc", "-triple=amdgcn", *flags, str(path)])
    return Printed(status, *capsys.readouterr())


def as_text(data):
    return ",".join(f"{byte:#04x}" for byte in data)


def _llvm_each(items, mark, isa, path, *flags):
    """What it prints for each item, and whether it complained. None for one that crashes it."""
    path.write_text("".join(f"{item}\n{mark}\n" for item in items))
    printed = llvm_mc(path, f"-mcpu={isa.chip}", f"-mattr={','.join(isa.changes)}", *flags)
    if printed.status < 0:
        step = -(-len(items) // 8)
        parts = [items[at : at + step] for at in range(0, len(items), step) if len(items) > 1]
        return [one for part in parts for one in _llvm_each(part, mark, isa, path, *flags)] or [
            None
        ]
    complained = {n // 2 for kind in ("error", "warning") for n in printed.lines_with(kind)}
    outputs = re.split(rf"\t{_MARK}\b.*\n", printed.out)[:-1]
    assert len(outputs) == len(items)
    return [
        (" ".join(out.partition("\n")[0].split()), n in complained) for n, out in enumerate(outputs)
    ]


def llvm_assembled(lines, isa, path):
    """For each line its text and bytes, or None if llvm-mc refuses it or warns."""
    found = []
    for answer in _llvm_each(lines, _MARK, isa, path, "-show-encoding"):
        text, _, data = answer[0].partition(" ; encoding: ") if answer else ("", "", "")
        digits = re.sub("0x|[],[]", "", re.sub(r"\bA\b", "00", data))
        found.append((text, bytes.fromhex(digits)) if data and not answer[1] else None)
    return found


def llvm_disassembled(words, isa, path):
    """The text of the first instruction in each, or None."""
    blocks = [f"[{as_text(word)}]" for word in words]
    answers = _llvm_each(blocks, f"[{as_text(_MARK_BYTES)}]", isa, path, "-disassemble")
    return [(answer and answer[0].partition(" ;")[0]) or None for answer in answers]


def _operand_bits(rng, operand):
    """Usually those of a value that it can have."""
    bits = rng.getrandbits(160) & operand.mask
    if operand.kind != "source":
        return bits & rng.getrandbits(160) & rng.getrandbits(160) if rng.random() < 0.5 else bits
    field, groups = (1 << operand.width) - 1 << operand.at, operand.decodes.split()
    flags = sum(1 << bit for bit in (operand.vector, operand.scalar) if bit != NO_BIT)
    is_vector = bool({"v", "a"} & {*groups}) and (len(groups) < 3 or rng.random() < 0.6)
    if is_vector:
        code = rng.randrange(
            0, operand.limit - operand.count * (rng.random() < 0.9), 1 + operand.aligned
        )
        bits = bits & ~flags | (operand.vector != NO_BIT) << max(0, operand.vector)
    else:
        code = rng.choice(_CODES) if rng.random() < 0.5 else rng.randrange(0, 80, 4)
        if operand.count > 2:
            code = rng.randrange(0, 80, 4) if "s" in groups else rng.choice([128, 200, 242])
        code = 130 if code == 255 and "literal" not in groups else code  # it crashes llvm-mc
        bits = bits & ~flags | (operand.scalar != NO_BIT) << max(0, operand.scalar)
    half = bits & 1 << operand.half if operand.half != NO_BIT and is_vector else 0
    return bits & ~field | code >> operand.shift << operand.at & field | half


def word_for(rng, row):
    """The row's fixed bits, random operands and modifiers, and a literal in case it has one."""
    word = row.bits
    for modifier in row.shape.modifiers:
        if modifier.bits and (modifier.required or rng.random() < 0.5):
            values = modifier.decodes or range(1 << len(modifier.bits))
            word = word & ~modifier.mask | modifier.placed(rng.choice(values))
    for operand in row.shape.operands:
        word = word & ~operand.mask | _operand_bits(rng, operand)
    word = word & ~row.shape.mask | row.bits & row.shape.mask
    return word.to_bytes(row.shape.size, "little") + rng.choice(_LITERALS).to_bytes(4, "little") * 2


def spoilt(rng, line):
    """The line with one thing changed, which may or may not leave it right."""
    mnemonic, _, rest = line.partition(" ")
    operands = rest.split(", ")
    operands[-1], *modifiers = operands[-1].split(" ")
    how = rng.randrange(10)
    if how < 5:
        operands[rng.randrange(len(operands))] = rng.choice(_OPERANDS.split())
    elif how < 8:
        modifiers.insert(rng.randint(0, len(modifiers)), rng.choice(_MODIFIERS.split()))
    elif how == 8 and modifiers:
        modifiers.pop(rng.randrange(len(modifiers)))
    else:
        mnemonic = re.sub("_e32|_e64|_dpp|_sdwa", "", mnemonic) + rng.choice(["", "", "_e64"])
    separator = rng.choice([", "] * 8 + [",", " ,\t"])
    return " ".join([mnemonic, separator.join(operands), *modifiers]).strip()

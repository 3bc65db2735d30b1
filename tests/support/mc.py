"""Seeded lines and words for the assembler's tests, and llvm-mc's verdict beside ours."""

import re
from typing import NamedTuple

from drylane.cli import main
from drylane.isa.buffer_table import ROWS
from drylane.target import CHIPS

from support import run_oracle

# One chip for each way in which the buffer instructions differ.
DISTINCT_CHIPS = [
    "gfx600", "gfx700", "gfx803", "gfx810", "gfx900", "gfx908", "gfx90a", "gfx942", "gfx950",
    "gfx1010", "gfx1030", "gfx1100", "gfx1200", "gfx1250",
]  # fmt: skip
OTHER_CHIPS = [n for n, chip in CHIPS.items() if chip.has_backend and n not in DISTINCT_CHIPS]

_SCALARS = """s0 s7 s101 s102 s103 s104 s105 s106 vcc_lo vcc_hi vcc m0 null exec_lo exec_hi exec
    flat_scratch_lo flat_scratch_hi xnack_mask_lo xnack_mask_hi tba_lo tba_hi tma_lo tma_hi ttmp0
    ttmp11 ttmp12 ttmp15 ttmp16 src_scc scc vccz execz src_vccz src_execz shared_base shared_limit
    src_private_base private_limit pops_exiting_wave_id lds_direct src_flat_scratch_base_lo
    src_flat_scratch_base_hi pc off v0 0 64 65 -1 -16 -17 0.5 -0.5 1.0 -1.0 2.0 -2.0 4.0 -4.0 3.0
    0.15915494 0.15915494309189532 0x3e22f983 0x3f800000 0xffffffff 0x100000001 -0xffffffff 0.0
    -0.0 1e0 1. .5 1.0000000001 1e-45 1e50 0x1p0 +1.0 --1 -(1) ~0 !0 1+2 'a'-90 0b11 010 08 10h 1ull
    1.0+1 (1.0) [s1] s[1] s[1:1] s[1+1] s01 S1 [m0] s1.l -s1 |s1| abs(1) lit(1) nowhere max(1,2)
    or(1,2) 1/0 1<<65 -1>>60 1==1 1<2 1&&2 3!1 1<>2 -7/2 -7%2 1+2&4 2*3|1 [3] s[0:1] 6^3 2>=3"""
_DESCRIPTORS = """s[96:99] s[100:103] s[104:107] s[2:5] ttmp[0:3] ttmp[8:11] ttmp[12:15] null s4 0
    [s4,s5,s6,s7] [s4,s6,s5,s7] s[4:5] s[0:7] [ttmp4,ttmp5,ttmp6,ttmp7] [s[4],s5,s6,s7] v[4:7]
    [s[4:5],s[6:7]] s[2*2:8-1] s[7:4]"""
_MODIFIERS = """idxen offen addr64 lds tfe glc slc dlc scc sc0 sc1 nt nv noglc noslc nodlc noscc nosc0
    nont nonv notfe swz gds GLC offset offset:0 offset:4095 offset:4096 offset:65535 offset:65536
    offset:-1 offset:8388607 offset:8388608 offset:2*8 offset:0x10 offset:010 offset:1.0 format:1
    format:128 th:0 th:TH_DEFAULT th:TH_LOAD_WB th:TH_STORE_LU scope:1 scope:4 scope:X dfmt:1 0 ,
    offset:4slc"""
_HINTS = """RT NT HT LU WB BYPASS NT_RT RT_NT NT_HT NT_WB RETURN RT_RETURN NT_RETURN CASCADE_RT
    CASCADE_NT"""
_DATA_FORMATS = """INVALID 8 16 8_8 32 16_16 10_11_11 11_11_10 10_10_10_2 2_10_10_10 8_8_8_8 32_32
    16_16_16_16 32_32_32 32_32_32_32 RESERVED_15"""
_NUMBER_FORMATS = "UNORM SNORM USCALED SSCALED UINT SINT SNORM_OGL RESERVED_6 FLOAT"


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
    assert done.returncode >= 0, done.stderr[-2000:]
    return Printed(done.returncode, done.stdout, done.stderr)


def drylane_mc(capsys, path, *flags):
    status = main(["mc", "-triple=amdgcn", *flags, str(path)])
    return Printed(status, *capsys.readouterr())


def _vector(rng, count, file="v"):
    first = rng.choice([rng.randrange(0, 250, 2)] * 8 + [rng.randrange(256), 256 - count])
    return f"{file}{first}" if count == 1 else f"{file}[{first}:{first + count - 1}]"


def _policy(rng, row, chip):
    if chip.has("gfx12-insts"):
        hint = f"th:TH_{row.kind.split()[0].upper()}_{rng.choice(_HINTS.split())}"
        scope = f"scope:SCOPE_{rng.choice(['CU', 'SE', 'DEV', 'SYS'])}"
        words, returning = [hint, scope] + ["nv"] * chip.has("gfx1250-insts"), "th:TH_ATOMIC_RETURN"
    elif chip.has("gfx940-insts"):
        words, returning = ["sc0", "sc1", "nt"], "sc0"
    else:
        words = ["glc", "slc"] + ["dlc"] * chip.has("gfx10-insts") + ["scc"] * chip.has("mai-insts")
        returning = "glc"
    chosen = [word for word in words if rng.random() < 0.3]
    if row.variant == "returning" and words[0] not in chosen:
        chosen.append(returning)
    rng.shuffle(chosen)
    return chosen


def _format(rng):
    """What stands before soffset, and what after."""
    data, number = rng.choice(_DATA_FORMATS.split()), rng.choice(_NUMBER_FORMATS.split())
    pair = rng.sample([f"BUF_DATA_FORMAT_{data}", f"BUF_NUM_FORMAT_{number}"], rng.randint(1, 2))
    split = rng.sample([f"dfmt:{rng.randrange(17)}", f"nfmt:{rng.randrange(9)}"], rng.randint(1, 2))
    return rng.choice(
        [
            ([], []),
            ([], [f"format:{rng.randrange(128)}"]),
            ([], [f"format:[BUF_FMT_{data}_{number}]"]),
            ([], [f"format:[{rng.choice([',', ', ']).join(pair)}]"]),
            (split, []),
            ([f"format:{rng.randrange(130)}"], []),
        ]
    )


def line_for(rng, row, chip):
    """A line that is usually right for `row`: its mnemonic, operands and modifiers."""
    name, policy = rng.choice(row.names), _policy(rng, row, chip)
    if row.kind.startswith("cache"):
        return name, [], policy * (rng.random() < 0.5)
    scalars = ["s[8:11]" if rng.random() < 0.5 else f"s[{(n := 4 * rng.randrange(25))}:{n + 3}]"]
    scalars.append(f"s{rng.randrange(100)}" if rng.random() < 0.8 else str(rng.randint(-16, 64)))
    offset = [f"offset:{rng.randrange(4096)}"] * rng.randrange(2)
    if row.kind == "store from LDS":
        return name, scalars, [*offset, "lds", *policy]
    modes = [[], ["offen"], ["idxen"], ["idxen", "offen"]] + [["addr64"]] * (chip.major < 8)
    mode = rng.choice(modes)
    address = _vector(rng, 2 if "addr64" in mode else len(mode)) if mode else "off"
    tfe = rng.random() < 0.15
    file = "a" if chip.has("mai-insts") and rng.random() < 0.3 else "v"
    data = [_vector(rng, row.dwords + tfe, file)] if row.dwords else []
    before, after = _format(rng) if row.is_typed else ([], [])
    last = ["lds"] * (row.variant == "lds") + ["tfe"] * tfe
    operands = [*data, address, scalars[0], *before, scalars[1]]
    return name, operands, [*after, *mode, *offset, *policy, *last]


def _spoil(rng, name, operands, modifiers):
    how = rng.randrange(10)
    if how < 2 and operands:
        operands[-1] = rng.choice(_SCALARS.split())
    elif how == 2 and operands:
        operands[-2] = rng.choice(_DESCRIPTORS.split())
    elif how == 3 and operands:
        other = _vector(rng, rng.randint(1, 5), rng.choice(["v", "v", "a", "acc", "s"]))
        operands[rng.randrange(2)] = rng.choice([other, other, "off", "v256", "[v2,v3]", "v2.l"])
    elif how == 4 and operands:
        operands.pop(rng.randrange(len(operands)))
    elif how == 5:
        rng.shuffle(modifiers)
    elif how == 6 and modifiers:
        modifiers[rng.randrange(len(modifiers))] += ","
    elif how == 7:
        name = rng.choice([name.upper(), name + "_e32", name + "_e64", name + ",", name[:-1]])
    else:
        modifiers.insert(rng.randint(0, len(modifiers)), rng.choice(_MODIFIERS.split()))
    return name, operands, modifiers


def varied_lines(rng, chip, rounds):
    """Lines for every row of the chip's family, half of them spoilt, and one for every name."""
    own = [row for row in ROWS if chip.has(row.family.requires)]
    named = {name: row._replace(names=(name,)) for row in ROWS for name in row.names}
    lines = []
    for index, row in enumerate([*named.values(), *own * 2 * rounds]):
        name, operands, modifiers = line_for(rng, row, chip)
        if index >= len(named) + len(own) * rounds:
            name, operands, modifiers = _spoil(rng, name, operands, modifiers)
        separator = rng.choice([", "] * 8 + [",", " ", " ,\t"])
        lines.append(" ".join([name, separator.join(operands), *modifiers]).strip())
    return lines


def varied_words(rng, chip, rounds):
    """Bytes with the opcode of every row of the family, or any opcode, and random other bits."""
    found = []
    for row in [row for row in ROWS if chip.has(row.family.requires)] * rounds:
        size, fields = row.encoding.size, row.encoding.fields
        noise = rng.getrandbits(8 * size)
        for _ in range(rng.randrange(3)):
            noise &= rng.getrandbits(8 * size)
        fixed = row.mask if rng.random() < 0.8 else fields.mask("encoding")
        word = row.bits & fixed | noise & ~fixed
        data = word.to_bytes(size, "little")
        if fields.unpack(word)["soffset"] == 255:
            continue  # a literal, on which llvm-mc crashes before gfx10
        found.append(data)
    return found


def as_text(data):
    return ",".join(f"{byte:#04x}" for byte in data)

"""Other spellings of mnemonics, and the names of hardware registers and messages."""

import re
from functools import cache
from pathlib import Path

from generating.isa import descriptions
from generating.isa.machine_code import VARIANTS, alias_of, match_entries
from generating.isa.rows import SUFFIXES
from generating.programs import output_of

# LLVM's aliases are compiled into code, so they can only be tried. Most are some chip's mnemonic.
_REWRITES = (
    (r"_b32$", ""),
    (r"^(v_s?mfmac?_\w+x\d+)_", r"\1"),
    (r"^(v_s?mfmac?_\w+x\d+)(_\d+b)?_(\w+)", r"\1\3"),
    (r"^(v_mfma_\w+x\d+)(_\d+b)?_bf16", r"\1bf16_1k"),
    (r"_num_", "_"),
    (r"_t_", "_tru_"),
    (r"_rsub_", "_subrev_"),
    (r"_xad_", "_xor_add_"),
    (r"_u32$", "_nc_u32"),
    (r"(x\d+)_([bf][fp]8)_([bf][fp]8)", r"\1\2\3"),
    (r"_b(\d+)$", r"_tr_b\1"),
    (r"_tr\d+_", "_tr_"),
    (r"_tr\d+_(b\d+)", r"_\1_tr_b8"),
    (r"_tr(\d+)_(b\d+)", r"_\2_tr_b\1"),
    (r"^buffer_(\w+)_d16_(hi_)?format_(\w+)", r"buffer_\1_format_d16_\2\3"),
)


@cache
def _candidates():
    names = {mnemonic for mnemonic, *_ in match_entries()}
    names |= {descriptions.canonical_name(opcode) for _, opcode, *_ in match_entries()}
    names = {name for name in names if " " not in name}
    return sorted(names | {re.sub(old, new, name) for name in names for old, new in _REWRITES})


def aliases(family):
    """[alias, the name that it stands for, the suffixes with which it does]"""
    suffixes = {}
    for row in family.rows.values():
        suffixes.setdefault(row["name"].partition(" ")[0], set()).add(row["suffix"])
    found = {}
    for predicates in {chip.predicates for chip in family.machines}:
        for name in _candidates():
            for variant in range(VARIANTS):
                target = alias_of(name, predicates, variant)
                if target != name and SUFFIXES[variant] in suffixes.get(target, ()):
                    found.setdefault((name, target), set()).add(SUFFIXES[variant])
    by_target = {}
    for (name, target), known in found.items():
        by_target.setdefault(target, []).append((name, known))
    for row in family.rows.values():
        for name, known in by_target.get(row["name"], ()):
            line = f"{name}{row['suffix']} {row['text'].partition(' ')[2]}"
            if row["suffix"] not in known and row["chip"].assemble(line):
                known.add(row["suffix"])
        for spelling in row["spellings"] - {row["name"].partition(" ")[0]}:
            found.setdefault((spelling, row["name"]), set()).add(row["suffix"])
    return [[*pair, " ".join(sorted(found[pair]))] for pair in sorted(found)]


@cache
def _register_names():
    library = Path(output_of("llvm-config-22", "--libdir").strip()) / "libLLVMAMDGPUUtils.a"
    return sorted({name.decode() for name in re.findall(rb"HW_REG_\w+", library.read_bytes())})


def hardware_registers(chip):
    """Numbers by name. Of two names for one register, the first is the one that is printed."""
    found = []
    for name in _register_names():
        if coded := chip.assemble(f"s_getreg_b32 s0, hwreg({name})"):
            found.append((coded.word & 63, f"({name})" not in coded.text, name))
    return {name: number for number, _, name in sorted(found)}


def messages(chip):
    """Numbers by what stands in `sendmsg(...)`."""
    texts = {value: chip.assemble(f"s_sendmsg {value}").text for value in range(1024)}
    texts = dict(
        reversed(texts.items())
    )  # of the numbers with one text, the least has no stray bit
    found = {text[18:-1]: value for value, text in texts.items() if "(MSG" in text}
    return dict(sorted(found.items(), key=lambda item: item[1]))

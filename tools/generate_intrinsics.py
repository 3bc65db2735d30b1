"""Derive which chips have each intrinsic by compiling it for each, which takes a few minutes."""

import collections
import os
import re
import sys
from concurrent.futures import ProcessPoolExecutor

from drylane.target.matrix import matrix_instructions
from drylane.target.requirements import names_in

from generating.builtin_uses import builtins, intrinsic_calls
from generating.fitting import WAVES, fit, mask_of, mask_where
from generating.probes import all_probes, same_as
from generating.sweep import compiling, target_groups
from generating.tables import main_for_several

# Features that name the reason for an intrinsic whose builtin names none, or a wrong one. They
# only choose the words: the chips come from the compiler.
REASONS = {
    r"buffer\.atomic\.fadd": "atomic-fadd-rtn-insts atomic-fadd-no-rtn-insts "
    "atomic-buffer-global-pk-add-f16-insts atomic-buffer-global-pk-add-f16-no-rtn-insts "
    "atomic-buffer-pk-add-bf16-inst flat-buffer-global-fadd-f64-inst",
    r"buffer\.atomic\.fm": "atomic-fmin-fmax-global-f32 atomic-fmin-fmax-global-f64",
    r"\.dpp$": "dpp dpp-wave-insts",
    r"load\.(to\.)?lds": "vmem-to-lds-load-insts",
    r"^image\.bvh\.intersect": "gfx10_a-encoding",
    r"^image": "image-insts extended-image-insts",
    r"^sdot[48]": "dot1-insts dot8-insts",
    r"^tanh": "tanh-insts",
    r"^wave\.shuffle": "bpermute-spans-wave64",
    r"^(exp2|log)$": "16-bit-insts",
    r"gws": "gws",
}
# What LLVM compiles for chips that lack it, into poison or an instruction that does something else.
MISCOMPILED = {
    r"cluster\.(id|workgroup)\..*|s\.cluster\.barrier": "clusters",
    r"cooperative\.atomic\..*": "gfx1250-insts",
}


def sweep(calls):
    """For each call, the mask of the targets that compile it."""
    groups = target_groups()
    with ProcessPoolExecutor(min(os.cpu_count(), 8)) as pool:
        found = pool.map(compiling, [group[0] for group in groups], [calls] * len(groups))
        masks = [
            (mask_where(group.__contains__), passed)
            for group, passed in zip(groups, found, strict=True)
        ]
    return {call: sum(mask for mask, passed in masks if call in passed) for call in calls}


def preferred_words(name):
    gates = {builtin.name: builtin.features for builtin in builtins()}
    reaching = [b for b, calls in intrinsic_calls().items() if name in (c.name for c in calls)]
    clangs = sorted(gates[builtin] for builtin in reaching)
    rows = [row.requires for row in matrix_instructions() if row.name == name]
    rows += [f"{row},{wave}" for row in rows for wave in WAVES]
    listed = [words.split() for pattern, words in REASONS.items() if re.search(pattern, name)]
    features = sorted({f for gate in clangs for f in names_in(gate) if "wavefrontsize" not in f})
    return tuple(
        dict.fromkeys([*rows, *(w for words in listed for w in words), *clangs, *features])
    )


def requirements_of(name, probes, masks):
    """By variant, for those that some chip has."""
    limits = [limit for pattern, limit in MISCOMPILED.items() if re.fullmatch(pattern, name)]
    found, words = {}, preferred_words(name)
    for call in probes.calls:
        if mask := masks[call] & mask_of(",".join(limits)):
            try:
                found[probes.variant(call)] = fit(mask, (*limits, *words))
            except LookupError as error:
                sys.exit(f"{call}: {error}; add one to REASONS")
    return found


def varied_row(name, selectors, requirements):
    groups = collections.defaultdict(list)
    for variant, expression in requirements.items():
        groups[expression].append(variant)
    lines = [f'    "{name}": ("{selectors}", {{']
    for expression, variants in groups.items():
        lines.append(f'        "{expression}": (')
        for variant in variants:
            item = f' "{variant}",'
            if lines[-1].endswith("(") or len(lines[-1] + item) > 100:
                lines.append(" " * 11)
            lines[-1] += item
        lines.append("        ),")
    return [*lines, "    }),"]


def render():
    probes = all_probes()
    masks = sweep([call for entry in probes.values() for call in entry.calls])
    fixed, varied, shared = [], [], []
    for name, entry in probes.items():
        if (model := same_as(name)) != name:
            if any(
                masks[a] != masks[b] for a, b in zip(entry.calls, probes[model].calls, strict=False)
            ):
                sys.exit(f"{name} is not on the same chips as {model}")
            shared.append(f'    "{name}": "{model}",')
        elif requirements := requirements_of(name, entry, masks):
            if entry.selectors:
                varied += varied_row(name, entry.selectors, requirements)
            else:
                fixed.append(f'    "{name}": "{requirements[""]}",')
    fixed_table = [
        '"""The requirement of each intrinsic, by the name that follows `llvm.amdgcn.`."""',
        "",
        *("FIXED = {", *fixed, "}"),
        "",
        *("SAME_AS = {", *shared, "}"),
    ]
    variant_table = [
        '"""The intrinsics whose requirement depends on the call, by the name after '
        '`llvm.amdgcn.`."""',
        "",
        "# name: the selectors (see variants.py), and each requirement with its variants",
        *("VARIED: dict[str, tuple[str, dict[str, tuple[str, ...]]]] = {", *varied, "}"),
    ]
    return {
        "target/generated/intrinsic_table.py": "\n".join(fixed_table) + "\n",
        "target/generated/variant_table.py": "\n".join(variant_table) + "\n",
    }


if __name__ == "__main__":
    main_for_several(__doc__, render)

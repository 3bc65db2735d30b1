"""Derive the chip table from LLVM 22: versions, features, wave sizes and ELF numbers."""

import re
import tempfile
from pathlib import Path

from generating.programs import TRIPLE, attempt, include_folder, output_of
from generating.tables import main, words_literal

# Settings of one compile, not facts about a chip.
SETTINGS = {"wavefrontsize16", "wavefrontsize32", "wavefrontsize64", "xnack", "sramecc"}
CLANG = ("clang-22", "-target", TRIPLE, "-nogpulib", "-x", "cl", "-cl-no-stdinc", "-")


def back_end_rows():
    flags = output_of("llvm-config-22", "--cxxflags", "--ldflags", "--libs").split()
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "subtarget_features"
        source = Path(__file__).parent / "generating" / "subtarget_features.cpp"
        output_of("clang++-22", source, *flags, "-o", program)
        return [line.split() for line in output_of(program).splitlines()]


def clang_features(target_id, *flags):
    """None where clang refuses the target."""
    command = (*CLANG, f"-mcpu={target_id}", *flags, "-S", "-emit-llvm", "-o", "-")
    found = re.search(r'"target-features"="([^"]*)', attempt(*command, input="void f(){}").stdout)
    return found and {feature[1:] for feature in found[1].split(",")}


def wave_sizes(name):
    """The default size, then the other if the chip has it."""
    if "wavefrontsize64" in clang_features(name):
        return (64,)
    return (32, 64) if clang_features(name, "-mwavefrontsize64") else (32,)


def elf_machines():
    header = (include_folder() / "llvm/BinaryFormat/ELF.h").read_text()
    rows = re.findall(r"EF_AMDGPU_MACH_AMDGCN_(GFX\w+)\s*= (0x\w+)", header)
    return {name.lower().replace("_", "-"): int(number, 16) for name, number in rows}


def presets(table_name, features_of):
    """Each chip as its differences from the most alike of those before it."""
    lines, earlier = [f"{table_name}: dict[str, tuple[str, str]] = {{"], {"": set()}
    for name, features in features_of.items():
        base = min(earlier, key=lambda other: len(earlier[other] ^ features))
        changes = [
            *(f"+{feature}" for feature in sorted(features - earlier[base])),
            *(f"-{feature}" for feature in sorted(earlier[base] - features)),
        ]
        literal = words_literal(changes, 8)
        gap = " " if len(literal) < 55 else "\n        "
        lines.append(f'    "{name}": ("{base}",{gap}{literal}),')
        earlier[name] = features
    return [*lines, "}"]


def render():
    rows, machines = back_end_rows(), elf_machines()
    chips = [row for row in rows if row[0] == row[1]]
    chips.sort(key=lambda row: (row[0].endswith("-generic"), tuple(map(int, row[2:5]))))
    lines = [
        '"""The chips that LLVM 22 knows."""',
        "",
        "# name: (major, minor, stepping), ELF machine, wave sizes with the default first,",
        "#       what a target ID may set, old names",
        "ROWS: dict[str, tuple[tuple[int, int, int], int, tuple[int, ...], str, str]] = {",
    ]
    for name, _, major, minor, stepping, *_ in chips:
        settings = " ".join(s for s in ("sramecc", "xnack") if clang_features(f"{name}:{s}+"))
        old_names = " ".join(row[0] for row in rows if row[1] == name != row[0])
        lines.append(
            f'    "{name}": (({major}, {minor}, {stepping}), {machines[name]:#x}, '
            f'{wave_sizes(name)}, "{settings}", "{old_names}"),'
        )
    back_end = {row[0]: set(row[5 : row.index("/")]) - SETTINGS for row in chips}
    clang = {row[0]: set(row[row.index("/") + 1 :]) - SETTINGS for row in chips}
    unprinted = sorted(set().union(*(clang[name] - clang_features(name) for name in clang)))
    every = sorted(set().union(*back_end.values(), *clang.values()))
    lines += [
        "}",
        "",
        "# name: the chip to start from, and the features to add and take away",
        *presets("BACK_END_FEATURES", back_end),
        "",
        *presets("CLANG_FEATURES", clang),
        "",
        "# clang holds builtins against these too, but leaves them out of `target-features`",
        f"CLANG_UNPRINTED = {words_literal(unprinted, 4)}",
        "",
        f"FEATURE_NAMES = (\n    {words_literal(every, 4)}\n)",
    ]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    main(__doc__, "target/generated/chip_table.py", render)

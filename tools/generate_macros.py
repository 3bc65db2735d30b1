"""Derive the macros that clang predefines for device code in each language."""

import re

from drylane.target import Target
from drylane.target.macros import chip_macros

from generating.programs import TRIPLE, output_of
from generating.tables import main, words_literal

# HIP's device pass sees the host's macros too, so the host is pinned.
DEVICE_FLAGS = {
    "c": f"-x c --target={TRIPLE} -mcpu=",
    "opencl": f"-x cl --target={TRIPLE} -mcpu=",
    "hip": "-x hip --target=x86_64-linux-gnu --cuda-device-only -nogpuinc --offload-arch=",
}
# It changes with each point release, and nothing sensible depends on it.
UNSTABLE = {"__clang_patchlevel__"}


def clang_macros(language, target_id):
    """Those with an integer value or none, and those that name the chip."""
    flags = (DEVICE_FLAGS[language] + target_id).split()
    text = output_of("clang-22", *flags, "-nogpulib", "-dM", "-E", "-")
    usable = r'(?:\(?-?(?:0x[0-9a-f]+|\d+)[UL]*(?:-1)?\)?|"gfx.*")?'
    pairs = re.findall(rf"^#define (\w+) ({usable})$", text, re.MULTILINE)
    return {name: value for name, value in pairs if name not in UNSTABLE}


def render():
    target = Target.parse("gfx942")
    definitions = {
        language: {
            f"{name}={value}"
            for name, value in clang_macros(language, target.id).items()
            if name not in chip_macros(target, language)
        }
        for language in DEVICE_FLAGS
    }
    shared = set.intersection(*definitions.values())
    lines = [
        '"""clang 22\'s predefined macros that have an integer value or none, as NAME=VALUE."""',
        "",
        f"EVERY_LANGUAGE = (\n    {words_literal(sorted(shared), 4)}\n)",
        "LANGUAGES = {",
    ]
    for language, own in definitions.items():
        lines.append(f'    "{language}":\n        {words_literal(sorted(own - shared), 8)},')
    return "\n".join([*lines, "}"]) + "\n"


if __name__ == "__main__":
    main(__doc__, "target/generated/macro_table.py", render)

"""The macros that clang 22 predefines for device code, as far as an `#if` can use them."""

from __future__ import annotations

from drylane.target import Target
from drylane.target.generated.macro_table import EVERY_LANGUAGE, LANGUAGES


def language_macros(language: str) -> dict[str, str]:
    """Those that are the same on every chip. `language` is hip, opencl or c."""
    definitions = f"{EVERY_LANGUAGE} {LANGUAGES[language]}".split()
    return {name: value for name, _, value in (word.partition("=") for word in definitions)}


def chip_macros(target: Target, language: str) -> dict[str, str]:
    chip = target.chip
    processor = chip.name.replace("-", "_")
    macros = {
        f"__{processor}__": "1",
        f"__GFX{chip.major}__": "1",
        "__amdgcn_processor__": f'"{processor}"',
        "__amdgcn_target_id__": f'"{target.id}"',
        "__AMDGCN_CUMODE__": str(int(target.has("!gfx10-insts|cumode"))),
    }
    for name, value in (("sramecc", target.sramecc), ("xnack", target.xnack)):
        if value is not None:
            macros[f"__amdgcn_feature_{name}__"] = str(int(value))
    if target.has("fast-fmaf"):
        macros["FP_FAST_FMAF"] = "1"
    if language == "hip" and "image-insts" not in chip.clang_features:
        macros |= {"__HIP_NO_IMAGE_SUPPORT": "1", "__HIP_NO_IMAGE_SUPPORT__": "1"}
    return macros

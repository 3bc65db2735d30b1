"""Intrinsics that LLVM 22 selects wrongly: scaled matrix products, copies, fences and traps."""

from __future__ import annotations

import re

from drylane.codegen.workarounds.module import VALUE, Module

_MFMA = "@llvm.amdgcn.mfma.scale."
_WMMA = "@llvm.amdgcn.wmma.scale"
_ONE_BY_FORMAT = 0x7F, 0x78, 0x38  # E8M0, E5M3, E4M3
_ONES = str(0x7F7F7F7F)  # four scales of 1
_CLOBBER = 'call void asm sideeffect "", "~{memory}"()'
_READS_LATE = (
    r" = [fsu](?:div|rem) "
    r"|@llvm\.(?:amdgcn\.)?(?:s?wmma|exp|log|pow|sqrt|rcp|rsq|sin|cos|tan|fdiv)"
)
_I32 = r"\s*i32\s+(?:noundef\s+)?"


def issue_singly(module: Module) -> None:
    """On gfx1250, a dual instruction may overwrite what a WMMA or a transcendental still reads."""
    if re.search(_READS_LATE, module.text):
        module.options["amdgpu-enable-vopd"] = 0


def mark_unscaled(module: Module) -> None:
    """Two literal zeros ask for no scaling. As ones, they differ from scales that prove to be 0."""
    if _MFMA in module.text:
        gap = r"(?:(?!\bcall\b)[^@])*?"
        zeros = rf"({re.escape(_MFMA)}{gap},{_I32})0(\s*,{_I32}\d\s*,{_I32})0(?=\s*\))"
        module.text = re.sub(zeros, rf"\g<1>{_ONES}\g<2>{_ONES}", module.text)


def hide_zero_scales(module: Module) -> None:
    """For two scales whose bits are 0, which is 2^-127, LLVM selects the unscaled MFMA."""

    def hide(start: str, a: str, between: str, b: str) -> str | None:
        if a == b == _ONES:
            return f"{start}0{between}0"
        if {a, b} <= {"0", "undef", "poison"} or not module.opt_level:
            return f"{start}{module.in_vgpr('i32', a)}{between}{b}"
        return None

    if _MFMA in module.text:
        scales = rf"({VALUE})(,{_I32}\d,{_I32})({VALUE})(?=\)(?: #\d+)?(?:, !.*)?\n)"
        module.rewrite(rf"(.*{re.escape(_MFMA)}.*,{_I32}){scales}", hide)


def spell_out_no_scale(module: Module) -> None:
    """A WMMA's literal 0 asks for no scaling too. In a VGPR, that takes ones of its format."""

    def ones(scale: re.Match[str]) -> str:
        one = _ONE_BY_FORMAT[int(scale[2])]
        return f"{scale[1]}{int.from_bytes(bytes([one]) * (int(scale[3]) // 8))}"

    if _WMMA in module.text:
        # The last arguments are lanes, format and scale for A, the same for B, and two flags.
        scale = rf"({_I32}([012])\s*,\s*i(32|64)\s+(?:noundef\s+)?)0"
        end = r"(?=(?:(?:\s*,\s*i\d+[^,()\n]+){3})?\s*,\s*i1 [^,()]+,\s*i1 [^,()]+\))"
        call = rf"{re.escape(_WMMA)}[^@]*?i1 [^,()]+,\s*i1 [^,()]+\)"
        module.text = re.sub(call, lambda found: re.sub(scale + end, ones, found[0]), module.text)


def keep_scales_in_vgprs(module: Module) -> None:
    """Of an SGPR, a WMMA reads only the first scale, and the constant 0 is 1 (CDNA5, 7.12.6.2)."""

    def hide(start: str, type: str, a: str, between: str, b: str) -> str:
        hidden = {scale: module.in_vgpr(type, scale) for scale in dict.fromkeys((a, b))}
        return f"{start}{hidden[a]}{between}{hidden[b]}"

    if _WMMA in module.text:
        start = r"(.*@llvm\.amdgcn\.wmma\.scale.*, (i32|i64) (?:noundef )?)"
        between = rf"((?:,{_I32}\d+){{2}}, \2 (?:noundef )?)"
        module.rewrite(rf"{start}({VALUE}){between}({VALUE})(?=, i1 )", hide)


def clobber_memory_at_copies(module: Module) -> None:
    """Tensor copies, and the waits for them and for other copies, seem to touch no memory.

    So the optimiser deletes stores that only a copy reads, and moves accesses over a wait.
    """
    names = r"@llvm\.amdgcn\.(?:tensor\.(?:load|store)|s\.wait\.(?:tensor|async)cnt)"
    if re.search(names, module.text):
        module.tidy()
        module.rewrite(
            rf"((?:tail )?call [^@\n]*{names}.*)",
            lambda call: f"{_CLOBBER}\n  {call}\n  {_CLOBBER}",
        )


def keep_fences_apart(module: Module) -> None:
    """Of two neighbouring fences one is deleted, even if the other is only for LDS."""
    tags = r"\sfence [^!\n]*(?:.*!mmra (.*?\}|!\d+))?"
    if "!mmra" in module.text and len(set(re.findall(tags, module.text))) > 1:
        module.tidy()
        module.rewrite(r"(fence .*)", lambda fence: f"call void @llvm.sideeffect()\n  {fence}")


def keep_traps_apart(module: Module) -> None:
    """Each trap keeps an instruction of its own, whose address tells which one it was."""
    module.text = module.text.replace("call void @llvm.trap()", "call void @llvm.trap() nomerge")


def follow_traps(module: Module) -> None:
    """On gfx11.0, the blocks after one that ends in a trap are left unfinished, and LLVM aborts.

    The statement also stops the code generator from merging such blocks.
    """
    if "@llvm.trap()" in module.text:
        module.rewrite(
            r"(.*call void @llvm\.trap\(\).*)",
            lambda trap: f'{trap}\n  call void asm sideeffect "", ""()',
        )

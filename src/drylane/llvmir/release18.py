"""How the intrinsics of LLVM 18 differ from those of LLVM 22."""

from __future__ import annotations

import re

from drylane.dialects import signatures
from drylane.support.diagnostics import DrylaneError

_NEWER = r"""
    a(cos|sin|tan2?) | (cos|sin)h | tanh? | sincos | [su]cmp | m..imumnum | readsteadycounter
    | vector\.reverse | vp\.reduce\.fm..imum
    | amdgcn\.(
        (add\.m|ashr\.pk|cluster|cooperative|pk\.add|sat\.pk4|perm\.pk|permlane\.|tensor).*
        | addrspacecast\.nonnull | bitop3 | dead | tanh | prng\.b32 | pops.* | .*whole\.wave
        | cvt\.(scale|off|f16|pk\.f16|sr\.(pk|b?f16)).* | cvt\..*(8\.f16|e5m3) | fdot2c.*
        | ds\.(atomic|bpermute\.fi|bvh\.stack\.push|load|read).* | load\.to\.lds
        | (flat|global)\.(load\.(monitor|async|tr)|store|prefetch).*
        | image\.(bvh\.dual|bvh8).* | .*nortn | interp\..*rtz.* | permlane..\.swap
        | .*atomic\.(buffer\.load|sub\.clamp\.u32) | wave\.(shuffle|reduce\.(?!um).*)
        | s\.(.*prefetch\.data|cluster.*|get\.named.*|monitor.*|setprio\.inc\.wg)
        | s\.(wait\.(async|tensor)cnt|barrier\.(init|join|leave|signal\.var)|wakeup\.barrier)
        | mfma\.(scale.*|f32\.(16x16x32|32x32x16)\.b?f16|i32\.(16x16x64|32x32x32).*)
        | smfmac\..32\.((16x16x128|32x32x64).*|(16x16x64|32x32x32)\.b?f16)
        | swmmac\..*(x128.*|x64\.b?f16) | wmma\.(?!.*16x16x16|i32\.16x16x32).*
    )
"""
"""Those that it lacks, or has for another purpose."""

_LANE_PERMUTE = "i32(i32 i32 i32 i32 #i1 #i1)"
_SIGNATURES = {
    "amdgcn.buffer.load": "any(v4i32 i32 i32 #i1 #i1)",
    "amdgcn.buffer.store": "(any v4i32 i32 i32 #i1 #i1)",
    "amdgcn.fdot2.bf16.bf16": "i16(v2i16 v2i16 i16)",
    "amdgcn.fdot2.f32.bf16": "f32(v2i16 v2i16 f32 #i1)",
    "amdgcn.make.buffer.rsrc": "p8(pointer i16 i32 i32)",
    "amdgcn.permlane16": _LANE_PERMUTE,
    "amdgcn.permlane64": "i32(i32)",
    "amdgcn.permlanex16": _LANE_PERMUTE,
    "amdgcn.readfirstlane": "i32(i32)",
    "amdgcn.readlane": "i32(i32 i32)",
    "amdgcn.writelane": "i32(i32 i32 i32)",
    "lifetime.end": "(#i64 pointer)",
    "lifetime.start": "(#i64 pointer)",
    "masked.gather": "vector(pointers #i32 $0.mask $0)",
    "masked.load": "vector(pointer #i32 $0.mask $0)",
    "masked.scatter": "(vector pointers #i32 $0.mask)",
    "masked.store": "(vector pointer #i32 $0.mask)",
}
_OLDER_NAMES = {"llvm.stepvector": "llvm.experimental.stepvector"}


def signature_of(name: str) -> tuple[str, str]:
    if name.removeprefix("llvm.") not in _SIGNATURES:
        name = signatures.base_name(name)
    short = name.removeprefix("llvm.")
    if re.fullmatch(_NEWER, short, re.VERBOSE):
        raise DrylaneError(f"calls {name}, which is newer than LLVM 18")
    return _OLDER_NAMES.get(name, name), _SIGNATURES.get(short) or signatures.signature_of(name)[1]

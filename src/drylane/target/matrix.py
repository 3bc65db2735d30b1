"""The matrix instructions: MFMA on CDNA and WMMA on RDNA, dense, sparse and scaled.

Element types go by AMD's names: f64 f32 xf32 f16 bf16 i32 i8 i4, fp8 (E4M3), bf8 (E5M2),
fp6 (E2M3), bf6 (E3M2) and fp4. Whether fp8 and bf8 are FNUZ or OCP is a feature of the chip.
"""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from drylane.target import Chip, Target

ELEMENT_BITS = {
    "f64": 64, "f32": 32, "xf32": 32, "i32": 32, "f16": 16, "bf16": 16,
    "i8": 8, "fp8": 8, "bf8": 8, "fp6": 6, "bf6": 6, "i4": 4, "fp4": 4,
}  # fmt: skip
MIXED = "f8f6f4"
"""The element type of an instruction that takes the types of A and B from operands."""
MIXED_FORMATS = ("fp8", "bf8", "fp6", "bf6", "fp4")
"""By the value of that operand."""
BLGP_NEGATES = "gfx940-insts"
"""Where the blgp of an f64 MFMA negates A, B and C, as it does from CDNA3 on."""

# How a generation spreads matrices over lanes.
CDNA, RDNA3, RDNA4, GFX1250 = "cdna", "rdna3", "rdna4", "gfx1250"

_DENSE = "a b c cbsz abid blgp"
_SPARSE = "a b c index cbsz abid"
_SIGNED = "a_sign a b_sign b c clamp"
_REUSE = "a_reuse b_reuse"
_FORMATS = "a_format a b_format b c_modifier c"
_SCALES = f"a_opsel a_scale_format a_scale b_opsel b_scale_format b_scale {_REUSE}"

# (scheme, requirement, the intrinsic's operands): names. `*` is each pair of fp8 and bf8.
_GROUPS = {
    (CDNA, "mai-insts", _DENSE): """
        mfma.f32.32x32x1f32 mfma.f32.16x16x1f32 mfma.f32.4x4x1f32 mfma.f32.32x32x2f32
        mfma.f32.16x16x4f32 mfma.f32.32x32x4f16 mfma.f32.16x16x4f16 mfma.f32.4x4x4f16
        mfma.f32.32x32x8f16 mfma.f32.16x16x16f16 mfma.i32.32x32x4i8 mfma.i32.16x16x4i8
        mfma.i32.4x4x4i8""",
    (CDNA, "mai-gfx908-insts", _DENSE): """
        mfma.i32.32x32x8i8 mfma.i32.16x16x16i8 mfma.f32.32x32x2bf16 mfma.f32.16x16x2bf16
        mfma.f32.4x4x2bf16 mfma.f32.32x32x4bf16 mfma.f32.16x16x8bf16""",
    (CDNA, "gfx90a-insts", _DENSE): """
        mfma.f32.32x32x4bf16.1k mfma.f32.16x16x4bf16.1k mfma.f32.4x4x4bf16.1k
        mfma.f32.32x32x8bf16.1k mfma.f32.16x16x16bf16.1k mfma.f64.16x16x4f64 mfma.f64.4x4x4f64""",
    (CDNA, "gfx940-insts", _DENSE): "mfma.i32.16x16x32.i8 mfma.i32.32x32x16.i8",
    (CDNA, "xf32-insts", _DENSE): "mfma.f32.16x16x8.xf32 mfma.f32.32x32x4.xf32",
    (CDNA, "fp8-insts", _DENSE): "mfma.f32.16x16x32.* mfma.f32.32x32x16.*",
    (CDNA, "gfx950-insts", _DENSE): """
        mfma.f32.16x16x32.f16 mfma.f32.32x32x16.f16 mfma.f32.16x16x32.bf16 mfma.f32.32x32x16.bf16
        mfma.i32.16x16x64.i8 mfma.i32.32x32x32.i8""",
    (CDNA, "gfx950-insts", "a b c a_format b_format a_opsel a_scale b_opsel b_scale"): """
        mfma.scale.f32.16x16x128.f8f6f4 mfma.scale.f32.32x32x64.f8f6f4""",
    (CDNA, "gfx940-insts", _SPARSE): """
        smfmac.f32.16x16x32.f16 smfmac.f32.32x32x16.f16 smfmac.f32.16x16x32.bf16
        smfmac.f32.32x32x16.bf16 smfmac.i32.16x16x64.i8 smfmac.i32.32x32x32.i8""",
    (CDNA, "fp8-insts", _SPARSE): "smfmac.f32.16x16x64.* smfmac.f32.32x32x32.*",
    (CDNA, "gfx950-insts", _SPARSE): """
        smfmac.f32.16x16x64.f16 smfmac.f32.32x32x32.f16 smfmac.f32.16x16x64.bf16
        smfmac.f32.32x32x32.bf16 smfmac.i32.16x16x128.i8 smfmac.i32.32x32x64.i8
        smfmac.f32.16x16x128.* smfmac.f32.32x32x64.*""",
    (RDNA3, "wmma-256b-insts", "a b c"): "wmma.f32.16x16x16.f16 wmma.f32.16x16x16.bf16",
    (RDNA3, "wmma-256b-insts", "a b c opsel"): """
        wmma.f16.16x16x16.f16 wmma.bf16.16x16x16.bf16
        wmma.f16.16x16x16.f16.tied wmma.bf16.16x16x16.bf16.tied""",
    (RDNA3, "wmma-256b-insts", _SIGNED): "wmma.i32.16x16x16.iu8 wmma.i32.16x16x16.iu4",
    (RDNA4, "wmma-128b-insts", "a b c"): """
        wmma.f32.16x16x16.f16 wmma.f32.16x16x16.bf16 wmma.f32.16x16x16.*""",
    (RDNA4, "wmma-128b-insts", "a b c opsel"): "wmma.f16.16x16x16.f16 wmma.bf16.16x16x16.bf16",
    (RDNA4, "wmma-128b-insts", _SIGNED): """
        wmma.i32.16x16x16.iu8 wmma.i32.16x16x16.iu4 wmma.i32.16x16x32.iu4""",
    (RDNA4, "wmma-128b-insts", "a b c index"): """
        swmmac.f32.16x16x32.f16 swmmac.f32.16x16x32.bf16 swmmac.f16.16x16x32.f16
        swmmac.bf16.16x16x32.bf16 swmmac.f32.16x16x32.*""",
    (RDNA4, "wmma-128b-insts", "a_sign a b_sign b c index clamp"): """
        swmmac.i32.16x16x32.iu8 swmmac.i32.16x16x32.iu4 swmmac.i32.16x16x64.iu4""",
    (GFX1250, "gfx1250-insts", f"a_negate a b_negate b c_modifier c {_REUSE}"): """
        wmma.f32.16x16x4.f32 wmma.f32.16x16x32.f16 wmma.f32.16x16x32.bf16 wmma.f16.16x16x32.f16
        wmma.bf16.16x16x32.bf16 wmma.bf16f32.16x16x32.bf16""",
    (GFX1250, "gfx1250-insts", f"a b c_modifier c {_REUSE}"): """
        wmma.f32.16x16x64.* wmma.f16.16x16x64.* wmma.f32.16x16x128.* wmma.f16.16x16x128.*""",
    (GFX1250, "gfx1250-insts", f"a_sign a b_sign b c {_REUSE} clamp"): "wmma.i32.16x16x64.iu8",
    (GFX1250, "gfx1250-insts", _FORMATS): "wmma.f32.16x16x128.f8f6f4",
    (GFX1250, "gfx1250-insts", "a b c_modifier c"): "wmma.f32.32x16x128.f4",
    (GFX1250, "gfx1250-insts", f"{_FORMATS} {_SCALES}"): """
        wmma.scale.f32.16x16x128.f8f6f4 wmma.scale16.f32.16x16x128.f8f6f4""",
    (GFX1250, "gfx1250-insts", f"a b c_modifier c {_SCALES}"): """
        wmma.scale.f32.32x16x128.f4 wmma.scale16.f32.32x16x128.f4""",
    (GFX1250, "gfx1250-insts", f"a_negate a b_negate b c index {_REUSE}"): """
        swmmac.f32.16x16x64.f16 swmmac.f32.16x16x64.bf16 swmmac.f16.16x16x64.f16
        swmmac.bf16.16x16x64.bf16 swmmac.bf16f32.16x16x64.bf16""",
    (GFX1250, "gfx1250-insts", f"a b c index {_REUSE}"): """
        swmmac.f32.16x16x128.* swmmac.f16.16x16x128.*""",
    (GFX1250, "gfx1250-insts", f"a_sign a b_sign b c index {_REUSE} clamp"): """
        swmmac.i32.16x16x128.iu8""",
}
_FP8_PAIRS = ("fp8.fp8", "fp8.bf8", "bf8.fp8", "bf8.bf8")
_SCALE_BLOCKS = {"scale": 32, "scale16": 16}
_WAVE_SIZES = {CDNA: (64,), RDNA3: (32, 64), RDNA4: (32, 64), GFX1250: (32,)}
_SPELLINGS = {"iu8": "i8", "iu4": "i4", "f4": "fp4"}
_LLVM_ELEMENTS = {"f64": "double", "f32": "float", "xf32": "float", "f16": "half", "i32": "i32"}


class MatrixInstruction:
    """D = A * B + C on each of `blocks` blocks, where A is m by k and B is k by n.

    `name` is that of the rocdl op, and of the intrinsic after `llvm.amdgcn.`. `operands` names
    the intrinsic's operands in order. A sparse A stores two of every four elements along k.
    `scale_block` elements along k share a scale, or it is 0.
    """

    __slots__ = (
        "a", "b", "blocks", "c", "d", "k", "kind", "m", "n", "name", "operands", "requires",
        "scale_block", "scheme",
    )  # fmt: skip

    def __init__(self, name: str, scheme: str, requires: str, operands: tuple[str, ...]) -> None:
        self.name, self.scheme, self.requires, self.operands = name, scheme, requires, operands
        # KIND[.SCALE].RESULT.MxNxK[.]A[.B], and then perhaps .1k or .tied
        self.kind, *words = name.split(".")
        self.scale_block = _SCALE_BLOCKS.get(words[0], 0)
        result, shape, *types = words[1:] if self.scale_block else words
        m, n, depth = shape.split("x")
        if attached := depth.lstrip("0123456789"):
            types.insert(0, attached)
        self.m, self.n, self.k = int(m), int(n), int(depth.removesuffix(attached))
        self.a = _SPELLINGS.get(types[0], types[0])
        self.b = types[-1] if types[-1] in ("fp8", "bf8") else self.a
        self.c, self.d = ("f32", "bf16") if result == "bf16f32" else (result, result)
        self.blocks = 1
        if self.kind == "mfma":
            # Too short a k to fill 64 lanes leaves room for more blocks.
            has_four = self.a in ("f16", "i8") or name.endswith(".1k")
            per_lane = 4 if has_four else 2 if self.a == "bf16" else 1
            self.blocks = max(1, 64 * per_lane // (self.m * self.k))

    @property
    def intrinsic(self) -> str:
        return f"llvm.amdgcn.{self.name}"

    @property
    def wave_sizes(self) -> tuple[int, ...]:
        """Those of the chips that have it."""
        return _WAVE_SIZES[self.scheme]

    @property
    def is_sparse(self) -> bool:
        return "index" in self.operands

    @property
    def is_tied(self) -> bool:
        """Whether the half of each register that `opsel` does not pick keeps C's value."""
        return self.name.endswith(".tied")

    def mnemonic(self, chip: Chip) -> str:
        """CDNA3 renamed the MFMA instructions, so the name depends on the chip."""
        name = self.name.removesuffix(".tied")
        if self.kind == "mfma" and not self.scale_block and chip.has("gfx940-insts"):
            blocks = f".{self.blocks}b" if self.blocks > 1 else ""
            types = f"{self.a}.{self.b}" if self.a in ("fp8", "bf8") else self.a
            name = f"mfma.{self.d}.{self.m}x{self.n}x{self.k}{blocks}.{types}"
        return "v_" + name.replace(".", "_")

    def cycles(self, chip: Chip) -> int | None:
        """By ROCm/amd_matrix_instruction_calculator and the CDNA4 manual. None if not published.

        A mixed instruction needs its types settled.
        """
        if self.scheme == RDNA3:
            return 16 if self.a == "i4" else 32
        if self.scheme == RDNA4:
            return 16 if ELEMENT_BITS[self.a] == 16 else 8
        if self.scheme != CDNA:
            return None
        if self.a == "f64":
            return (16 if self.m == 4 else 32) * (2 if chip.has("gfx950-insts") else 1)
        if self.name.endswith(MIXED):
            return self.m * (2 if 8 in (ELEMENT_BITS[self.a], ELEMENT_BITS[self.b]) else 1)
        is_quick = chip.has("gfx940-insts") and self.blocks == 1 and self.a != "f32"
        return self.m * (1 if is_quick else 2)

    def with_types(self, a: str, b: str) -> MatrixInstruction:
        """A `MIXED` instruction with the types of A and B settled."""
        settled = MatrixInstruction(self.name, self.scheme, self.requires, self.operands)
        settled.a, settled.b = a, b
        return settled

    def elements_per_lane(self, operand: str, wave: int) -> int:
        """The length of the vector for `a`, `b`, `c` or `d`, with the slots that go unused."""
        if operand in ("c", "d"):
            halves = 2 if self.scheme == RDNA3 and ELEMENT_BITS[self.d] == 16 else 1
            return halves * self.blocks * self.m * self.n // wave
        stored = self.n * self.k if operand == "b" else self.m * self.k // (1 + self.is_sparse)
        lanes = 16 if self.scheme == RDNA3 else wave
        return max(self.blocks * stored // lanes, 32 // ELEMENT_BITS[getattr(self, operand)])

    def llvm_type(self, operand: str, wave: int) -> str:
        """The intrinsic's type for `a`, `b`, `c` or `d`. Small elements travel as integers."""
        if operand == "d" and self.is_sparse:  # these accumulate in place
            operand = "c"
        element, count = getattr(self, operand), self.elements_per_lane(operand, wave)
        if element == "bf16":
            scalar = "bfloat" if self.requires in ("gfx950-insts", "gfx1250-insts") else "i16"
        elif element in _LLVM_ELEMENTS:
            scalar = _LLVM_ELEMENTS[element]
        else:
            scalar, count = "i32", count * ELEMENT_BITS[element] // 32
            if count == 2 and self.kind == "mfma":
                return "i64"
        return scalar if count == 1 else f"<{count} x {scalar}>"

    def __repr__(self) -> str:
        return f"<MatrixInstruction {self.name} of {self.scheme}>"


@cache
def matrix_instructions(shape: str = "") -> tuple[MatrixInstruction, ...]:
    """All rows, or those with `shape` in their name. A compile needs few, so each is made late."""
    return tuple(
        _row(pattern.replace("*", pair), *group)
        for group, patterns in _GROUPS.items()
        for pattern in patterns.split()
        if shape in pattern
        for pair in (_FP8_PAIRS if "*" in pattern else [""])
    )


@cache
def _row(name: str, scheme: str, requires: str, operands: str) -> MatrixInstruction:
    return MatrixInstruction(name, scheme, requires, tuple(operands.split()))


def find_by_shape(
    kind: str, m: int, n: int, k: int, a: str, b: str, d: str, blocks: int = 1, scale_block: int = 0
) -> list[MatrixInstruction]:
    """The instructions of any chip for this product; each says what it `requires`.

    `kind` is mfma, smfmac, wmma or swmmac. One made for the types comes before a mixed one.
    """
    shape = (kind, m, n, k, d, blocks, scale_block)
    rows = [
        row
        for row in matrix_instructions(f"{m}x{n}x{k}")
        if (row.kind, row.m, row.n, row.k, row.d, row.blocks, row.scale_block) == shape
        and not row.is_tied
    ]
    found = [row for row in rows if (row.a, row.b) == (a, b)]
    if a in MIXED_FORMATS and b in MIXED_FORMATS:
        found += [row.with_types(a, b) for row in rows if row.a == MIXED]
    return found


def find_by_name(name: str, target: Target) -> MatrixInstruction | None:
    """The target's instruction for an intrinsic, with or without `llvm.amdgcn.` or `rocdl.`."""
    name = name.removeprefix("llvm.amdgcn.").removeprefix("rocdl.")
    rows = (row for row in matrix_instructions() if row.name == name and target.has(row.requires))
    return next(rows, None)


def instructions_of(chip: Chip) -> list[MatrixInstruction]:
    return [row for row in matrix_instructions() if chip.has(row.requires)]

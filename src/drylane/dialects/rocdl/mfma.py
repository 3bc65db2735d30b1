"""The rocdl ops for CDNA's matrix instructions. `target.matrix` has their shapes and chips."""

from drylane.dialects.rocdl.rows import each, row

_FP8_PAIRS = "fp8.fp8 fp8.bf8 bf8.fp8 bf8.bf8"

# These take every argument as an operand, the immediates too.
for _names in (
    each("mfma.f32.{}f32", "4x4x1 16x16x1 16x16x4 32x32x1 32x32x2"),
    each("mfma.f32.{}{}", "4x4x4 16x16x4 16x16x16 32x32x4 32x32x8", "f16 bf16.1k"),
    each("mfma.f32.{}bf16", "4x4x2 16x16x2 16x16x8 32x32x2 32x32x4"),
    each("mfma.f32.{}.xf32", "16x16x8 32x32x4"),
    each("mfma.f32.{}.{}", "16x16x32 32x32x16", f"f16 bf16 {_FP8_PAIRS}"),
    each("mfma.f64.{}f64", "4x4x4 16x16x4"),
    each("mfma.i32.{}i8", "4x4x4 16x16x4 16x16x16 32x32x4 32x32x8"),
    each("mfma.i32.{}.i8", "16x16x32 16x16x64 32x32x16 32x32x32"),
    each("mfma.scale.f32.{}.f8f6f4", "16x16x128 32x32x64"),
    each("smfmac.f32.{}.{}", "16x16x32 16x16x64 32x32x16 32x32x32", "f16 bf16"),
    each("smfmac.f32.{}.{}", "16x16x64 16x16x128 32x32x32 32x32x64", _FP8_PAIRS),
    each("smfmac.i32.{}.i8", "16x16x64 16x16x128 32x32x32 32x32x64"),
):
    row(_names, "args*: llvm -> res: llvm", "$args attr-dict : functional-type($args, $res)")

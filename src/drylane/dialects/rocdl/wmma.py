"""The rocdl ops for RDNA's matrix instructions. `target.matrix` has their shapes and chips."""

from drylane.dialects.rocdl.rows import each, row
from drylane.ir.props import Bool, Int
from drylane.ir.types import I16, I32

_WMMA_PROPS = {
    **dict.fromkeys(("signA", "signB", "opsel", "clamp", "reuseA", "reuseB"), Bool(False)),
    "modC": Int(I16, 0),
    **dict.fromkeys(
        ("fmtA", "fmtB", "scaleAType", "scaleBType", "fmtScaleA", "fmtScaleB"), Int(I32, 0)
    ),
}
_INTEGERS = "any_int"
_WMMA_FP8 = "fp8_fp8 fp8_bf8 bf8_fp8 bf8_bf8"
_SIGNED = "signA a signB b"
_REUSE = "reuseA reuseB"
_SCALES = f"scaleAType fmtScaleA scaleA scaleBType fmtScaleB scaleB {_REUSE}"

# The names, the intrinsic's arguments, and the elements of A and B, of C, and of the result
_UNSCALED = (
    ("f32.16x16x16.f16", "a b c", "f16", "f32", "f32"),
    (each("f32.16x16x16.{}", f"bf16 {_WMMA_FP8}"), "a b c", _INTEGERS, "f32", "f32"),
    ("f16.16x16x16.f16", "a b c opsel", "f16", "f16", "f16"),
    ("bf16.16x16x16.bf16", "a b c opsel", _INTEGERS, _INTEGERS, _INTEGERS),
    (
        "i32.16x16x16.iu8 i32.16x16x16.iu4 i32.16x16x32.iu4",
        f"{_SIGNED} c clamp",
        _INTEGERS,
        _INTEGERS,
        _INTEGERS,
    ),
    ("i32.16x16x64.iu8", f"{_SIGNED} c {_REUSE} clamp", _INTEGERS, _INTEGERS, _INTEGERS),
    ("f32.16x16x4.f32", f"{_SIGNED} modC c {_REUSE}", "f32", "f32", "f32"),
    ("f32.16x16x32.f16", f"{_SIGNED} modC c {_REUSE}", "f16", "f32", "f32"),
    ("f32.16x16x32.bf16", f"{_SIGNED} modC c {_REUSE}", "bf16", "f32", "f32"),
    ("f16.16x16x32.f16", f"{_SIGNED} modC c {_REUSE}", "f16", "f16", "f16"),
    ("bf16.16x16x32.bf16", f"{_SIGNED} modC c {_REUSE}", "bf16", "bf16", "bf16"),
    ("bf16f32.16x16x32.bf16", f"{_SIGNED} modC c {_REUSE}", "bf16", "f32", "bf16"),
    (each("f32.16x16x{}.{}", "64 128", _WMMA_FP8), f"a b modC c {_REUSE}", _INTEGERS, "f32", "f32"),
    (each("f16.16x16x{}.{}", "64 128", _WMMA_FP8), f"a b modC c {_REUSE}", _INTEGERS, "f16", "f16"),
)


def _wmma(names: str, order: str, source: str, c: str, result: str, scale: str = "") -> None:
    scales = f", scaleA: {scale}, scaleB: {scale}" if scale else ""
    row(
        each("wmma.{}", names),
        f"a: like({source}), b: like({source}), c: like({c}){scales} -> res: like({result})",
        f"$a, $b, $c{', $scaleA, $scaleB' if scale else ''}"
        " attr-dict : functional-type(operands, $res)",
        props={name: _WMMA_PROPS[name] for name in order.split() if name in _WMMA_PROPS},
        order=order,
    )


for _row in _UNSCALED:
    _wmma(*_row)
for _stem, _scale in (("scale", "i32"), ("scale16", "i64")):
    for _shape, _sources in (("16x16x128.f8f6f4", "fmtA a fmtB b"), ("32x16x128.f4", "a b")):
        _order = f"{_sources} modC c {_SCALES}"
        _wmma(f"{_stem}.f32.{_shape}", _order, _INTEGERS, "f32", "f32", _scale)

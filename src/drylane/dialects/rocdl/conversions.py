"""The rocdl ops that convert to and from the small floats."""

from drylane.dialects.rocdl.rows import BIT, WORD, each, pure

_FP8, _FP6 = "fp8 bf8", "fp6 bf6"


def _convert(names: str, signature: str, syntax: str, immediates: str = "") -> None:
    """A selector of halves is an i1, and any other an i32."""
    kinds = {
        name: BIT if "LoHi" in name or name == "wordSel" else WORD for name in immediates.split()
    }
    pure(names, signature, f"attr-dict {syntax} : type($res)", props=kinds)


# Without a scale
_convert("cvt.pkrtz", "srcA: f32, srcB: f32 -> res: llvm", "$srcA, $srcB")
_convert(each("cvt.f32.{}", _FP8), "srcA: i32 -> res: llvm", "$srcA[$byteSel]", "byteSel")
_convert(each("cvt.pk.f32.{}", _FP8), "src: i32 -> res: llvm", "$src[$wordSel]", "wordSel")
for _kind, _second, _selector in (("pk", "f32", "wordSel"), ("sr", "i32", "byteSel")):
    _convert(
        each(f"cvt.{_kind}.{{}}.f32", _FP8),
        f"srcA: f32, srcB: {_second}, old: i32 -> res: llvm",
        f"$srcA, $srcB -> $old[${_selector}]",
        _selector,
    )

# With a scale, for one type only
_convert(
    each("cvt.scalef32.f32.{}", _FP8),
    "src: i32, scale: f32 -> res: f32",
    "$src[$srcSelIndex], $scale",
    "srcSelIndex",
)
_convert(
    each("cvt.scalef32.f16.{}", _FP8),
    "oldVdst: vector<2xf16>, src: i32, scale: f32 -> res: vector<2xf16>",
    "$src[$srcSelIndex], $scale -> $oldVdst[$dstLoHiSel]",
    "srcSelIndex dstLoHiSel",
)
_convert(
    each("cvt.scalef32.2xpk16.{}.f32", _FP6),
    "src0: vector<16xf32>, src1: vector<16xf32>, scale: f32 -> res: vector<6xi32>",
    "$src0, $src1, $scale",
)

# How many values go together, their small types, and what holds them
_PACKS = (
    (8, "fp4", "i32"),
    (8, _FP8, "vector<2xi32>"),
    (16, _FP6, "vector<3xi32>"),
    (32, _FP6, "vector<6xi32>"),
)

for _wide in ("f32", "f16", "bf16"):
    _pair = f"vector<2x{_wide}>"

    # One or two values, from or into a part of a register
    for _small, _selector in ((_FP8, "srcLoHiSel"), ("fp4", "srcSelIndex")):
        _convert(
            each(f"cvt.scalef32.pk.{_wide}.{{}}", _small),
            f"src: i32, scale: f32 -> res: {_pair}",
            f"$src[${_selector}], $scale",
            _selector,
        )
    for _small, _source, _holder, _selector in (
        (_FP8, "src0", "vector<2xi16>", "dstLoHiSel"),
        ("fp4", "src", "i32", "dstSelIndex"),
    ):
        _operands, _spelled = f"{_source}: {_pair}", f"${_source}"
        if _wide == "f32":
            _operands, _spelled = "src0: f32, src1: f32", "$src0, $src1"
        _convert(
            each(f"cvt.scalef32.pk.{{}}.{_wide}", _small),
            f"oldVdst: {_holder}, {_operands}, scale: f32 -> res: {_holder}",
            f"{_spelled}, $scale -> $oldVdst[${_selector}]",
            _selector,
        )
    for _small, _source, _type in ((_FP8, "src0", _wide), ("pk.fp4", "src", _pair)):
        _convert(
            each(f"cvt.scalef32.sr.{{}}.{_wide}", _small),
            f"oldVdst: i32, {_source}: {_type}, seed: i32, scale: f32 -> res: i32",
            f"${_source}, $seed, $scale -> $oldVdst[$dstSelIndex]",
            "dstSelIndex",
        )

    # Whole registers
    for _count, _small, _holder in _PACKS:
        _values = f"vector<{_count}x{_wide}>"
        _convert(
            each(f"cvt.scalef32.sr.pk{_count}.{{}}.{_wide}", _small),
            f"src: {_values}, seed: i32, scale: f32 -> res: {_holder}",
            "$src, $seed, $scale",
        )
        if (_count, _wide) != (32, "f32"):  # that one is 2xpk16
            _convert(
                each(f"cvt.scalef32.pk{_count}.{{}}.{_wide}", _small),
                f"src: {_values}, scale: f32 -> res: {_holder}",
                "$src, $scale",
            )
        if _count == 32:
            _convert(
                each(f"cvt.scalef32.pk32.{_wide}.{{}}", _small),
                f"src: {_holder}, scale: f32 -> res: {_values}",
                "$src, $scale",
            )
        else:
            _convert(
                each(f"cvt.scale.pk{_count}.{_wide}.{{}}", _small),
                f"src: {_holder}, scale: i32 -> res: {_values}",
                "$src, $scale[$scaleSel]",
                "scaleSel",
            )

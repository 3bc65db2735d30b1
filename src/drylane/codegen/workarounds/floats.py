"""Floating-point arithmetic that LLVM 22 gets wrong."""

from __future__ import annotations

import re

from drylane.codegen.workarounds.module import (
    NAME,
    TYPE,
    VALUE,
    Module,
    bits_of,
    count_of,
    element_of,
    literal,
    named,
    with_element,
)

_FLOAT = r"(?:<\d+ x )?(?:half|bfloat|float|double)>?"
_BF16 = r"(?:bfloat|<\d+ x bfloat>)"
_CALL = r"[^@\n]*@llvm\."
_MAY_MULTIPLY = (  # sums of equal terms, and most math functions, end in a product
    r" = f(?:mul|div|rem) | (?:reassoc|fast) |@llvm\.(?!amdgcn\.(?:s?mfma|s?wmma|raw))[\w.]*f32"
)
_ZERO = r"zeroinitializer|0\.0+e\+00|0x[HR]0000"
_HAS_ZERO = rf"(?<![-\w.%])(?:{_ZERO})\b"
_HAS_ANY_ZERO = rf"(?<![\w.%])(?:{_ZERO}|0x[HR]8000)\b"
_ZERO_OR_INFINITY = (
    r"(?:splat \(\w+ )?(?:zeroinitializer|-?0\.0+e\+00|0x[7F]FF0{13}|0xH[7F]C00|0xH[08]000)\)?"
)
_MINUS_ZERO_IN_16_BITS = "0x[HR]8000"
_PAIRS = r"<\d+ x (?:half|bfloat)>"
_ON_PAIRS = (
    rf"f(?:neg|add|sub|mul|div|rem) [a-z ]*{_PAIRS}|fptrunc .* to {_PAIRS}"
    rf"|(?:tail )?call [^@<\n]*{_PAIRS} @llvm\.(?!amdgcn|masked)"
)
_ENDS_FOLDING = r"phi |load |.*(?:@llvm\.amdgcn| asm )"
_BELOW_ONE = "0xH3BFF|0xR3F7F|0x3FEFFFFFE0000000|0x3FEFFFFFFFFFFFFF"
_KEPT_BITS = 16
"""Of an integer on its way to bf16: more than rounding looks at, and exact in f32."""


def hide_compared_constants(module: Module) -> None:
    """`select(x one K, y, K)` becomes `select(x one K, y, x)`, which lets a NaN through.

    Unoptimised, other comparisons may yet combine into `one`, and any value prove to be constant.
    """

    def hide(start: str, type: str, *operands: str) -> str | None:
        if any(re.fullmatch(_ZERO_OR_INFINITY, each) for each in operands):
            return None
        may_fold = not module.opt_level or count_of(type)
        left, right = (
            module.obscured(type, value) if may_fold or value[0] != "%" else value
            for value in operands
        )
        return f"{start} {type} {left}, {right}"

    if " = fcmp " in module.text and " = select " in module.text:
        test = "(?:one|ueq)" if module.opt_level else r"\w+"
        module.rewrite(rf"({NAME} = fcmp (?:\w+ )*?{test}) ({_FLOAT}) ({VALUE}), ({VALUE})", hide)


def hide_selected_zeros(module: Module) -> None:
    """`select(x < 0, x, 0)` becomes a minimum, which is -0 for -0. A maximum with +0 is right."""

    def hide(start: str, flag: str, type: str, *arms: str) -> str | None:
        test = re.match(
            rf"fcmp (?:\w+ )*?([ou][gl][te]) {TYPE} ({VALUE}), ({VALUE})", definitions.get(flag, "")
        )
        if not test or not any(arm in test.groups() for arm in arms if arm[0] == "%"):
            return None
        zeros = [bool(re.search(_HAS_ANY_ZERO, arm)) for arm in arms]
        maximum = {"ogt": arms, "ule": arms[::-1]}.get(test[1])
        if not any(zeros) or (
            maximum and maximum[0] == test[2] and re.fullmatch(_ZERO, maximum[1])
        ):
            return None
        yes, no = (module.obscured(type, a) if z else a for a, z in zip(arms, zeros, strict=True))
        return f"{start}{type} {yes}, {type} {no}"

    if " = fcmp " in module.text and " = select " in module.text:
        for _ in module.functions():
            definitions = module.definitions()
            start = rf"({NAME} = select (?:\w+ )*?{TYPE} ({NAME}), )"
            module.rewrite(rf"{start}({_FLOAT}) ({VALUE}), \3 ({VALUE})", hide)


def hide_added_zeros(module: Module) -> None:
    """`0 - x` becomes a modifier that negates x, so `0 - 0` is -0. `-x + 0` becomes `0 - x`."""

    def hidden(type: str, value: str) -> str:
        is_exposed = re.search(_HAS_ZERO, value) or not module.opt_level
        return module.obscured(type, value) if is_exposed else value

    def in_sum(start: str, type: str, left: str, right: str) -> str:
        right = hidden(type, right) if " fadd " in start else right
        return f"{start}{type} {hidden(type, left)}, {right}"

    def in_fma(start: str, type: str, a: str, b: str, c: str) -> str | None:
        if a[0] == b[0] == "%" and module.opt_level:
            return None
        return f"{start}{type} {a}, {type} {b}, {type} {hidden(type, c)}"

    zero = rf"(?=.*(?:{_ZERO}))" if module.opt_level else ""
    if " = fsub " in module.text or " = fadd " in module.text:
        sum = rf"({NAME} = f(?:add|sub) {zero}(?:\w+ )*?)({_FLOAT}) ({VALUE}), ({VALUE})"
        module.rewrite(sum, in_sum)
    if "@llvm.fm" in module.text:
        call = rf"({NAME} = {_CALL}(?:fma|fmuladd)\.\w+\(){zero}"
        module.rewrite(rf"{call}({TYPE}) ({VALUE}), \2 ({VALUE}), \2 ({VALUE})", in_fma)


def hide_packed_minus_zeros(module: Module) -> None:
    """A pair of 16-bit floats of which one is -0 is packed as if that were +0."""

    def hide(operand: re.Match[str]) -> str:
        is_variable = not module.opt_level and operand[2][0] == "%"
        is_exposed = is_variable or re.search(_MINUS_ZERO_IN_16_BITS, operand[2])
        return f"{operand[1]} {module.obscured(*operand.groups())}" if is_exposed else operand[0]

    def in_line(line: str) -> str:
        return re.sub(rf"({_BF16}|<\d+ x half>|half) ({VALUE})(?=, )", hide, line)

    if re.search(_MINUS_ZERO_IN_16_BITS if module.opt_level else " half| bfloat", module.text):
        packing = rf"store|{NAME} = (?:insertelement|shufflevector)"
        module.rewrite(rf"((?:{packing}) .*(?:half|bfloat).*)", in_line)


def hide_constant_lanes(module: Module) -> None:
    """So it is where the code generator works out that -0, from a lane that is a constant."""

    def hide(result: str, kind: str, *rest: str) -> str | None:
        if result not in sources:
            return None
        operands = []
        for type, value in (rest[:2], rest[2:]):
            is_known = value[0] != "%" and value not in ("poison", "undef") and bits_of(type) > 1
            operands.append(f"{type} {module.obscured(type, value) if is_known else value}")
        return f"{result} = {kind} {', '.join(operands)}"

    if re.search(f" = (?:{_ON_PAIRS})", module.text):
        for _ in module.functions():
            sources: set[str] = set()
            for name, definition in reversed(module.definitions().items()):
                is_passed = name in sources and not re.match(_ENDS_FOLDING, definition)
                if is_passed or re.match(_ON_PAIRS, definition):
                    sources.update(re.findall(NAME, definition))
            operand = rf"({TYPE}) ({VALUE})"
            module.rewrite(rf"({NAME}) = (insertelement|shufflevector) {operand}, {operand}", hide)


def form_no_fract(module: Module) -> None:
    """`min(x - floor(x), 0.99...)` becomes `v_fract`, which is NaN for an infinity."""

    def hide(start: str, type: str, bound: str) -> str | None:
        return start + module.obscured(type, bound) if re.search(_BELOW_ONE, bound) else None

    if "@llvm.floor." in module.text:
        call = rf"({NAME} = {_CALL}min(?:imum)?(?:num)?\.\w+\(({TYPE}) {NAME}, \2 )"
        module.rewrite(rf"{call}({VALUE})", hide)


def hide_converted_signs(module: Module) -> None:
    """`copysign` looks through a conversion of the sign's source, and then takes another bit.

    It looks through one of the result too, and aborts on a bf16 with the sign of an f16.
    """

    def hide(start: str, type: str, sign: str) -> str | None:
        if bits_of(type) == 16:
            return start + module.obscured(type, sign)
        return start + module.hidden(type, sign) if has_both_halves else None

    if "@llvm.copysign." in module.text and " = fptrunc " in module.text:
        has_both_halves = "bfloat" in module.text and "half" in module.text
        call = rf"({NAME} = {_CALL}copysign\.\w+\(({TYPE}) {VALUE}, \2 )"
        module.rewrite(rf"{call}({NAME})", hide)


def hide_medians(module: Module) -> None:
    """A negated median becomes the median of the negated, but for a NaN both are the least.

    A minimum and a maximum with constants become a median too.
    """

    def hide(result: str, call: str, type: str) -> str:
        return named(result, type, module.hidden(type, module.add(call)))

    def hide_if_clamped(result: str, call: str, type: str, *operands: str) -> str | None:
        has_no_median = bits_of(type) == 64 or "x half" in type
        is_nested = any(re.match(extreme, definitions.get(each, "")) for each in operands)
        is_bounded = not module.opt_level or any(each[0] != "%" for each in operands)
        return hide(result, call, type) if is_nested and is_bounded and not has_no_median else None

    extreme = rf"{_CALL}m(?:in|ax)(?:imum)?num\.\w+\("
    if re.search(r"@llvm\.min(?:imum)?num\.", module.text) and "@llvm.max" in module.text:
        for _ in module.functions():
            definitions = module.definitions()
            call = rf"({NAME}) = ({extreme}({TYPE}) ({VALUE}), \3 ({VALUE})\))[^,\n]*"
            module.rewrite(call, hide_if_clamped)
    if "@llvm.amdgcn.fmed3." in module.text:
        module.rewrite(rf"({NAME}) = ({_CALL}amdgcn\.fmed3\.\w+\((\w+) [^()\n]*\))[^,\n]*", hide)


def hide_operands_from_folds(module: Module) -> None:
    """The optimiser gives zeros the wrong sign in a median of constants and in a legacy product."""

    def hide(start: str, type: str, a: str, b: str) -> str:
        second = b if "fmed3" in start else module.hidden(type, b)
        return f"{start}{type} {module.hidden(type, a)}, {type} {second}"

    names = r"amdgcn\.(?:fmed3|fm(?:ul|a)\.legacy)"
    if module.opt_level and re.search(rf"@llvm\.{names}", module.text):
        module.tidy()
        call, noundef = rf"({NAME} = {_CALL}{names}[.\w]*\()", "(?:noundef )?"
        module.rewrite(rf"{call}(\w+) {noundef}({VALUE}), \2 {noundef}({VALUE})", hide)


def keep_scalings_apart(module: Module) -> None:
    """The optimiser makes one `ldexp` of two, and the sum of their exponents can wrap."""

    def hide(start: str, type: str, value: str) -> str | None:
        other = r"f(?:add|sub|mul|div)|[su]itofp|[^@]*@llvm\.(?!ldexp)"
        if re.match(other, definitions.get(value, "")):
            return None
        return f"{start}{type} {module.hidden(type, value)}"

    if module.opt_level and "@llvm.ldexp" in module.text:
        module.tidy()
        for _ in module.functions():
            definitions = module.definitions()
            module.rewrite(
                rf"({NAME} = {_CALL}ldexp\.[.\w]*\()({TYPE}) (?:noundef )?({NAME})", hide
            )


def round_before_narrowing(module: Module) -> None:
    """An f32 product or fma that is narrowed becomes `v_fma_mixlo`, which rounds only once.

    For a product it also adds +0, which loses -0.
    """
    module.switch_off("fma-mix-bf16-insts")  # f16's feature would take the whole generation along
    if " = fptrunc " not in module.text or not re.search(_MAY_MULTIPLY, module.text):
        return
    module.rewrite(
        rf"({NAME} = fptrunc (?:\w+ )*?)(float|<\d+ x float>) ({NAME})(?= to (?:<\d+ x )?half)",
        lambda start, type, value: f"{start}{type} {module.in_vgpr(type, value)}",
    )


def extend_bf16_by_shifting(module: Module) -> None:
    """The optimiser does arithmetic in f16 if no operand has more digits, whatever their range."""

    def shift(result: str, type: str, value: str, to: str) -> str:
        short, word, single = (with_element(type, each) for each in ("i16", "i32", "float"))
        bits = module.add(f"bitcast {type} {value} to {short}")
        wide = module.add(f"zext {short} {bits} to {word}")
        moved = module.add(f"shl {word} {wide}, {literal(word, 16)}")
        exact = module.add(f"bitcast {word} {moved} to {single}")
        return f"{result} = {'bitcast' if to == single else 'fpext'} {single} {exact} to {to}"

    if all(word in module.text for word in ("bfloat", "half", "fpext", "fptrunc")):
        module.tidy()
        module.rewrite(rf"({NAME}) = fpext (?:\w+ )*?({_BF16}) ({VALUE}) to ({TYPE})", shift)


def round_integers_to_odd(module: Module) -> None:
    """An integer becomes a bf16 by way of f32. With its low bits cut to one, that rounds once."""

    def cut(start: str, sign: str, type: str, value: str) -> str | None:
        bits, word = bits_of(type), element_of(type)

        def to_odd(x: str) -> str:
            size = x
            if sign == "s":
                size = module.add(f"xor {word} {x}, {module.add(f'ashr {word} {x}, {bits - 1}')}")
            size = module.add(f"or {word} {size}, 1")
            zeros = module.add(f"call {word} @llvm.ctlz.{word}({word} {size}, i1 true)")
            mask = module.add(f"lshr {word} {(1 << bits - _KEPT_BITS) - 1}, {zeros}")
            carried = module.add(f"add {word} {module.add(f'and {word} {x}, {mask}')}, {mask}")
            odd, kept = (
                module.add(f"or {word} {x}, {carried}"),
                module.add(f"xor {word} {mask}, -1"),
            )
            return module.add(f"and {word} {odd}, {kept}")

        return f"{start}{type} {module.by_element(type, to_odd, value)}" if bits > 24 else None

    if "bfloat" in module.text and "itofp " in module.text:
        start = rf"({NAME} = ([su])itofp (?:nneg )?)"
        module.rewrite(rf"{start}({TYPE}) ({VALUE})(?= to {_BF16})", cut)


def fuse_bf16_in_f64(module: Module) -> None:
    """An fma of bf16 is done in f32, and so rounds twice.

    In f64 that matters only for an addend that vanishes, which must still move the product.
    """

    def fused(*operands: str) -> str:
        a, b, c = (module.add(f"fpext bfloat {each} to double") for each in operands)
        product = module.add(f"fmul double {a}, {b}")
        total = module.add(f"fadd double {product}, {c}")
        side = module.add(f"fmul double {product}, {c}")
        step = module.add(f"call double @llvm.copysign.f64(double 1.0e-12, double {side})")
        moved = module.add(f"fmul double {product}, {module.add(f'fadd double {step}, 1.0')}")
        is_same = module.add(f"fcmp oeq double {total}, {product}")
        has_addend = module.add(f"fcmp one double {c}, 0.0")
        is_lost = module.add(f"and i1 {is_same}, {has_addend}")
        chosen = module.add(f"select i1 {is_lost}, double {moved}, double {total}")
        return module.add(f"fptrunc double {chosen} to bfloat")

    if "bfloat" in module.text and "@llvm.fma." in module.text:
        call = rf"({NAME}) = {_CALL}fma\.\w+"
        module.rewrite(
            rf"{call}\(({_BF16}) ({VALUE}), \2 ({VALUE}), \2 ({VALUE})\)[^,\n]*",
            lambda result, type, *abc: named(result, type, module.by_element(type, fused, *abc)),
        )

"""Integer arithmetic that LLVM 22's code generator gets wrong."""

from __future__ import annotations

import re
from collections import Counter
from functools import cache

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

_INTEGER = r"(?:<\d+ x )?i\d+>?"
_SETS_A_WORD = r"bitcast |x?or .*, (?:-|\d{10})"
_SPLAT = r"shufflevector .* zeroinitializer"
_CONSTANT_FLAG = rf"select {TYPE} {VALUE}, {TYPE} [^%]*$"
_OVERFLOW = rf"{NAME} = [^@\n]*@llvm\.u(?:add|sub)\.(?:with\.overflow|sat)\.\w+\("
_SUM = r"(?:add|sub) (?:n[su]w )*"
_WIDE = r"(?:<\d+ x )?i(?:3[3-9]|[4-9]\d|\d{3,})\b>?"


def form_no_bitop3(module: Module) -> None:
    """Where logic uses a value twice, the truth table of `v_bitop3` can be that of another."""

    def hide(result: str, logic: str, type: str) -> str | None:
        if bits_of(type) == 1:
            return None
        return named(result, type, module.hidden(type, module.add(logic)))

    if "@llvm.amdgcn.bitop3" not in module.text:
        module.switch_off("bitop3-insts")
    else:
        logic = rf"(?:and|x?or) (?:disjoint )?({_INTEGER}) {VALUE}, {VALUE}"
        module.rewrite(rf"({NAME}) = ({logic})", hide)


def keep_carries_apart(module: Module) -> None:
    """`(x + y) + carry` becomes one instruction, whose own carry is also that of `x + y`."""

    def is_flag(value: str, depth: int = 3) -> bool:
        definition = definitions.get(value, "")
        if re.match(r"[sz]ext (?:nneg )?(?:<\d+ x )?i1\b", definition):
            return True
        if re.match(r"[sz]ext|trunc|and|freeze|bitcast|\w+element|shuffle", definition) and depth:
            return any(is_flag(each, depth - 1) for each in re.findall(NAME, definition))
        return bool(re.match(_CONSTANT_FLAG, definition))

    def hide(start: str, type: str, *operands: str) -> str | None:
        flags = [*map(is_flag, operands)]
        if not any(flags) or bits_of(type) < 32:
            return None
        left, right = (
            module.obscured(type, value) if flag else value
            for value, flag in zip(operands, flags, strict=True)
        )
        return f"{start}{type} {left}, {f'{type} ' * start.endswith('(')}{right}"

    def hide_if_compared(start: str, result: str, *rest: str) -> str | None:
        """The code generator finds an overflow in a sum and a comparison with its operands."""
        return hide(start, *rest) if not compared.isdisjoint((result, *rest[1:])) else None

    extends = re.search(r"ext (?:nneg )?(?:<\d+ x )?i1\b", module.text)
    if extends or re.search(r" = select [^,]*, [^%\n]*\n", module.text):
        for function in module.functions():
            definitions = module.definitions()
            compared = set(re.findall(NAME, "".join(re.findall(r" = icmp .*", function))))
            if "@llvm.uadd." in function or "@llvm.usub." in function:
                module.rewrite(rf"({_OVERFLOW})({TYPE}) ({VALUE}), \2 ({VALUE})", hide)
            sum = rf"(({NAME}) = {_SUM})({TYPE}) ({VALUE}), ({VALUE})"
            module.rewrite(sum, hide_if_compared)


def keep_high_words_apart(module: Module) -> None:
    """So does `(x + y) + 0 + carry` in a wide sum, of which one operand has a word of zeros."""

    def hidden(type: str, value: str) -> str:
        element, count = element_of(type), -(-bits_of(type) // 32)
        whole, words = f"i{32 * count}", f"<{count} x i32>"

        def by_words(one: str) -> str:
            split = module.cast("zext", element, one, whole)
            split = module.obscured(words, module.add(f"bitcast {whole} {split} to {words}"))
            joined = module.add(f"bitcast {words} {split} to {whole}")
            return module.cast("trunc", whole, joined, element)

        return module.by_element(type, by_words, value)

    def in_call(start: str, type: str, right: str) -> str | None:
        return start + hidden(type, right) if bits_of(type) > 32 else None

    def in_sum(start: str, result: str, type: str, left: str, right: str) -> str | None:
        """The last word's carry is used only where a comparison asks for it."""
        tests = [(result, left), (result, right)]
        if right == literal(type, 1):
            tests += [(result, "0"), (result, "zeroinitializer"), (left, literal(type, -1))]
        if bits_of(type) > 64 or any({*test} in compared() for test in tests):
            return start + hidden(type, right)
        return None

    def comparisons() -> set[frozenset[str]]:
        found = re.findall(rf" = icmp [a-z ]+ {_WIDE} ({VALUE}), ({VALUE})", module.text)
        return set(map(frozenset, found))

    if "@llvm.uadd." in module.text or "@llvm.usub." in module.text:
        module.rewrite(rf"({_OVERFLOW}({TYPE}) {VALUE}, \2 )({VALUE})", in_call)
    if re.search(rf" = {_SUM}{_WIDE}", module.text):
        for _ in module.functions():
            compared = cache(comparisons)
            module.rewrite(rf"(({NAME}) = {_SUM}({_WIDE}) ({VALUE}), )({VALUE})", in_sum)


def form_no_wide_mul24(module: Module) -> None:
    """A 24-bit product loses its operands' masks, and a 64-bit sum then makes it a 32-bit one."""
    if re.search(r" = mul (?:n[su]w )*(?:<\d+ x )?i(?:3[3-9]|[4-6]\d)\b", module.text):
        module.options["amdgpu-codegenprepare-mul24"] = 0


def count_zeros_in_32_bits(module: Module) -> None:
    """With -1 selected for zero, the leading zeros of a narrow value are counted in 32 bits."""

    def widen(result: str, type: str, value: str) -> str | None:
        if not 1 < bits_of(type) < 32:
            return None

        def count(one: str) -> str:
            wide = module.cast("zext", element_of(type), one, "i32")
            zeros = module.add(f"call i32 @llvm.ctlz.i32(i32 {wide}, i1 false)")
            own = module.add(f"sub i32 {module.obscured('i32', zeros)}, {32 - bits_of(type)}")
            return module.cast("trunc", "i32", own, element_of(type))

        return named(result, type, module.by_element(type, count, value))

    if "@llvm.ctlz." in module.text:
        module.rewrite(rf"({NAME}) = [^@\n]*@llvm\.ctlz\.\w+\(({TYPE}) ({VALUE}),[^,\n]*", widen)


def hide_bits_tested_twice(module: Module) -> None:
    """A test that a bit is clear replaces the `and`, whose SCC a test that it is set relied on.

    An index into a short vector is compared once for each element.
    """

    def hide(result: str, masking: str, type: str, mask: str) -> str | None:
        if tests[result] < 2 or (int(mask) % (1 << bits_of(type))).bit_count() != 1:
            return None
        return named(result, type, module.obscured(type, module.add(masking)))

    if module.opt_level and (" = icmp " in module.text or "element <" in module.text):
        for function in module.functions():
            tests = Counter(re.findall(rf" = icmp (?:\w+ )+({NAME}), [-\d]", function))
            tests.update(2 * re.findall(rf"element <.*, i\d+ ({NAME})(?:, !.*)?\n", function))
            if max(tests.values(), default=0) > 1:
                casts = re.findall(rf"({NAME}) = (?:zext|trunc) (?:\w+ )+({NAME})", function)
                tests.update({source: tests[result] for result, source in casts})
                module.rewrite(rf"({NAME}) = (and (i\d+) {NAME}, (-?\d+))", hide)


def mask_signs_by_element(module: Module) -> None:
    """Logic on the signs of a pair of words becomes a select's modifier, and LLVM can abort."""

    def split(result: str, operator: str, type: str, *operands: str) -> str:
        each = module.by_element(
            type, lambda a, b: module.add(f"{operator} i32 {a}, {b}"), *operands
        )
        return named(result, type, each)

    if "splat (i32 2147483647)" in module.text or "splat (i32 -2147483648)" in module.text:
        mask = r"splat \(i32 (?:2147483647|-2147483648)\)"
        logic = rf"({NAME}) = (and|x?or) (?:disjoint )?(<\d+ x i32>) ({VALUE}), ({mask})"
        module.rewrite(logic, split)


def hide_wide_constants(module: Module) -> None:
    """LLVM aborts on a select by a comparison with a constant that needs over 64 bits."""

    def hide(start: str, type: str, *operands: str) -> str | None:
        if bits_of(type) <= 64:
            return None
        return start + ", ".join(
            module.obscured(type, each) if re.search(r"\d{19}", each) else each for each in operands
        )

    if re.search(r" = icmp [^\n]*\d{19}", module.text):
        module.rewrite(rf"({NAME} = icmp (?:[a-z]+ )+({_INTEGER}) )({VALUE}), ({VALUE})", hide)


def hide_choices_that_are_cast(module: Module) -> None:
    """Arithmetic is folded into a select of constants, even through a cast to other lanes."""

    def hide(result: str, start: str, type: str, yes: str, no: str) -> str | None:
        if "%" in yes + no or result not in cast:
            return None
        return f"{result} = {start}{type} {module.obscured(type, yes)}, {type} {no}"

    if re.search(r" x i1> [^,\n]*, [^%\n]*\n", module.text) and " = bitcast <" in module.text:
        for function in module.functions():
            cast = set(re.findall(rf" = bitcast {TYPE} ({NAME})", function))
            start = rf"(select (?:\w+ )*?<\d+ x i1> {VALUE}, )"
            module.rewrite(rf"({NAME}) = {start}({TYPE}) ({VALUE}), \3 ({VALUE})", hide)


def hide_zero_bounds(module: Module) -> None:
    """A converted float that is cut off at 0 becomes a saturating conversion to no bits."""

    def hide(start: str, type: str, value: str, bound: str) -> str | None:
        if module.opt_level and not re.search(r" 0[,>]", bound):
            return None
        return start + ", ".join(f"{type} {module.obscured(type, x)}" for x in (value, bound))

    if re.search(r" = fpto[su]i ", module.text):
        call = rf"({NAME} = [^@\n]*@llvm\.[su]min\.\w+\()"
        module.rewrite(rf"{call}({TYPE}) ({VALUE}), \2 ({VALUE})", hide)


def freeze_indices(module: Module) -> None:
    """To load two elements alone, the optimiser freezes their one index twice, and aborts."""

    def freeze(start: str, type: str, index: str) -> str:
        return f"{start}{type} {module.add(f'freeze {type} {index}')}"

    if module.opt_level and re.search(r"extractelement[^,\n]*,\s*i\d+\s+%", module.text):
        module.tidy()
        module.rewrite(rf"({NAME} = extractelement {TYPE} {NAME}, )(i\d+) ({NAME})", freeze)


def join_by_words(module: Module) -> None:
    """An `or` of 64 bits is split after selection, and then `x | -1` in one half is folded to x.

    With a literal it is split in time. A disjoint one must stay whole to serve as a sum.
    """

    def split(result: str, disjoint: str, type: str, *operands: str) -> str | None:
        if bits_of(type) < 32 or (bits_of(type) == 32 and not count_of(type)):
            return None
        if not count_of(type) and (
            any(each[0] != "%" for each in operands)
            or (
                disjoint and not any(re.match(_SETS_A_WORD, defined().get(x, "")) for x in operands)
            )
        ):
            return None
        is_counting = operands[1][0] == "<" and "-" not in operands[1]
        if disjoint and is_counting and re.match(_SPLAT, defined().get(operands[0], "")):
            return None
        count = -(-bits_of(type) // 32)
        whole = with_element(type, f"i{32 * count}")
        words = f"<{count * (count_of(type) or 1)} x i32>"

        def as_words(value: str) -> str:
            wide = module.cast("zext", type, value, whole)
            return module.add(f"bitcast {whole} {wide} to {words}")

        joined = module.by_element(
            words, lambda a, b: module.add(f"or i32 {a}, {b}"), *map(as_words, operands)
        )
        back = module.add(f"bitcast {words} {joined} to {whole}")
        return named(result, type, module.cast("trunc", whole, back, type))

    if module.opt_level and re.search(
        r" = or (?:disjoint )?(?:<|i(?!32 )\d+ [^,]*, %)", module.text
    ):
        for _ in module.functions():
            defined = cache(module.definitions)
            either = rf"({NAME}) = or (disjoint )?(?!i32 )({_INTEGER}) ({VALUE}), ({VALUE})"
            module.rewrite(either, split)

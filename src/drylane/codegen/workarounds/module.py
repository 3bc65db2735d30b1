"""LLVM IR as text, and the means to edit it. llvmlite's library can read IR but not change it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

NAME = r'%(?:[-\w.$]+|"[^"]*")'
TYPE = r"(?:<\d+ x \w+>|\w+)"
VALUE = rf"(?:{NAME}|<[^>]*>|\w+ \((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)|[-+.\w]+)"
_FLOAT_BITS = {"half": 16, "bfloat": 16, "float": 32, "double": 64}
_ZERO_BITS = 26
"""How many low bits of `Module.unknown_zero` LLVM does not know."""

DEFINITION = re.compile(rf"\n  ({NAME}) = (.*)")
_PURE = "nounwind willreturn memory(none)"


def element_of(type: str) -> str:
    return type.rstrip(">").rpartition(" ")[2]


def count_of(type: str) -> int:
    """0 for a scalar."""
    return int(type[1:].partition(" ")[0]) if type[0] == "<" else 0


def bits_of(type: str) -> int:
    """Of one element; 0 for what is not a number."""
    element = element_of(type)
    return int(element[1:]) if element[1:].isdigit() else _FLOAT_BITS.get(element, 0)


def with_element(type: str, element: str) -> str:
    return f"<{count_of(type)} x {element}>" if count_of(type) else element


def literal(type: str, value: int) -> str:
    return f"splat ({element_of(type)} {value})" if count_of(type) else str(value)


def named(result: str, type: str, value: str) -> str:
    """An instruction that only gives `value` another name."""
    return f"{result} = bitcast {type} {value} to {type}"


class Module:
    """The text has a character for each byte. Inline assembly that is added here is empty."""

    def __init__(
        self, text: bytes, opt_level: int, print: Callable[[bytes], bytes] | None = None
    ) -> None:
        """`print` is for a text that LLVM has not printed itself."""
        self.text = text.decode("latin-1")
        self.opt_level = opt_level
        self.features_off = ""
        self.may_vectorize = True
        self.options = {
            "amdgpu-codegenprepare-mul24": 1,
            "amdgpu-enable-vopd": int(opt_level > 0),
            "amdgpu-spill-sgpr-to-vgpr": 1,
            "amdgpu-prealloc-sgpr-spill-vgprs": 0,
        }
        """Those of LLVM's command line that a workaround may change."""
        self._print, self._prefix = print, "%workaround"
        while self._prefix + "." in self.text:
            self._prefix += "_"
        self._added: list[str] = []
        self._count = 0

    def __bytes__(self) -> bytes:
        return self.text.encode("latin-1")

    def tidy(self) -> None:
        """Spell it as LLVM does, which `rewrite` relies on."""
        if self._print:
            self.text, self._print = self._print(bytes(self)).decode("latin-1"), None

    def functions(self) -> Iterator[str]:
        """Each is `text` in turn, since local names mean something only within one."""
        functions = self.text.split("\ndefine ")
        for i in range(1, len(functions)):
            self.text = "\ndefine " + functions[i]
            yield self.text
            functions[i] = self.text
        self.text = "".join(functions)

    def definitions(self) -> dict[str, str]:
        return dict(DEFINITION.findall(self.text))

    def switch_off(self, *features: str) -> None:
        """For the code generator. A function's own list of features replaces the machine's."""
        off = "".join(f",-{feature}" for feature in features)
        self.features_off += off
        self.text = re.sub(r'"target-features"="[^"]*', lambda own: own[0] + off, self.text)

    def rewrite(self, pattern: str, rule: Callable[..., str | None]) -> None:
        """Replace the start of each instruction that matches with `rule(*groups)`, unless None."""
        self.text = re.sub(
            rf"\n  {pattern}(?=(?:.*(, !dbg !\d+))?)",
            lambda found: self._replacement(found, rule),
            self.text,
        )

    def _replacement(self, found: re.Match[str], rule: Callable[..., str | None]) -> str:
        *groups, location = found.groups("")
        self._added = []
        if (start := rule(*groups)) is None:
            return found[0]
        return "".join(f"\n  {line}{location}" for line in self._added) + f"\n  {start}"

    def add(self, instruction: str) -> str:
        """Put it before the one that is being rewritten, and return its result."""
        name = self.name()
        self._added.append(f"{name} = {instruction}")
        return name

    def name(self) -> str:
        self._count += 1
        return f"{self._prefix}.{self._count}"

    def by_element(self, type: str, rule: Callable[..., str], *values: str, to: str = "") -> str:
        """`rule` of scalars, or of each element of vectors, which gives one of type `to`."""
        if not count_of(type):
            return rule(*values)
        result, to = "poison", to or type
        for i in range(count_of(type)):
            element = rule(*(self.add(f"extractelement {type} {each}, i32 {i}") for each in values))
            result = self.add(f"insertelement {to} {result}, {element_of(to)} {element}, i32 {i}")
        return result

    def cast(self, kind: str, type: str, value: str, to: str) -> str:
        """By element, since LLVM aborts on some casts of vectors with odd widths."""

        def cast_one(one: str) -> str:
            return self.add(f"{kind} {element_of(type)} {one} to {element_of(to)}")

        return value if type == to else self.by_element(type, cast_one, value, to=to)

    def in_vgpr(self, type: str, value: str) -> str:
        """The same value of 32 or 64 bits. It takes no instruction, but counts as divergent."""
        call = f'call {element_of(type)} asm "", "=v,0"({element_of(type)} '
        return self.by_element(type, lambda one: self.add(f"{call}{one}) {_PURE}"), value)

    def hidden(self, type: str, value: str) -> str:
        """As `in_vgpr`, for a narrower type too. One of over 64 bits stays as it is."""
        if bits_of(type) >= 64 or bits_of(type) == 32:
            return self.in_vgpr(type, value) if bits_of(type) <= 64 else value
        own = with_element(type, f"i{bits_of(type)}")
        wide = with_element(type, "i32" if bits_of(type) < 32 else "i64")
        extended = self.cast("zext", own, self.cast("bitcast", type, value, own), wide)
        return self.cast(
            "bitcast", own, self.cast("trunc", wide, self.in_vgpr(wide, extended), own), type
        )

    def unknown_zero(self, type: str = "i32") -> str:
        zero = self.add(f'call range(i32 0, {1 << _ZERO_BITS}) i32 asm "", "=s,0"(i32 0) {_PURE}')
        if type == "i32":
            return zero
        return self.add(f"{'trunc' if bits_of(type) < 32 else 'zext'} i32 {zero} to {type}")

    def obscured(self, type: str, value: str) -> str:
        """The same value, with its low bits unknown. It stays uniform if it was."""
        word = f"i{bits_of(type)}"
        words, zero = with_element(type, word), self.unknown_zero(word)
        if count := count_of(type):
            first = self.add(f"insertelement {words} poison, {word} {zero}, i32 0")
            mask = f"<{count} x i32> zeroinitializer"
            zero = self.add(f"shufflevector {words} {first}, {words} poison, {mask}")
        if words == type:
            return self.add(f"xor {type} {value}, {zero}")
        bits = self.add(f"bitcast {type} {value} to {words}")
        return self.add(f"bitcast {words} {self.add(f'xor {words} {bits}, {zero}')} to {type}")

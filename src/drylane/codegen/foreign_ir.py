"""LLVM IR that another compiler or a person wrote, made ready for `generate`."""

from __future__ import annotations

import re

from drylane.codegen import newer_ir, pool
from drylane.codegen.assembler import QUOTED
from drylane.support.diagnostics import DrylaneError, Location, Source
from drylane.target import CHIPS, DEFAULT_ROCDL_CHIP, Target
from drylane.target.target_id import SETTINGS

_HEADER = re.compile(r'^[ \t]*+target\s++(triple|datalayout)\s*+=\s*+"([^"\n]*+)"', re.M)
_CHIP = re.compile(r'"target-cpu"\s*+=\s*+"(?!generic)([^"\n]++)"')
_FEATURES = re.compile(r'("target-features"\s*+=\s*+")([^"\n]*+)"')
_VERSION = re.compile(r'(!"amdhsa_code_object_version", i32 )(\d+)00\}')
_KERNEL = re.compile(
    r'^\s{0,99}define [^@\n]*\bamdgpu_kernel [^@\n]*+@("[^"]*+"|[-\w$.]++)\(', re.M
)
_INLINE_ASSEMBLY = re.compile(r'\basm [a-z ]{0,60}("[^"]*+")')
_PLACE = re.compile(r"<string>:(\d+):(\d+): error: (.*)")
_ARGUMENT_PIECE = re.compile(r'"[^"]*"|[^"]')
_NEWER = (
    "this IR is from a newer LLVM than drylane's, which is release 22; the assembly or the code "
    "object that its compiler makes may do instead"
)


class ForeignIr:
    """`text` is the module as LLVM 22 prints it, so that one way of writing is left."""

    def __init__(self, source: Source, data_layout: str) -> None:
        self.source = source
        self._is_newer = newer_ir.is_newer(source.text)
        self._chip: tuple[str, int] | None = None
        for match in _HEADER.finditer(source.text):
            if match[1] == "triple":
                self._read_triple(match[2], match.start(2))
        if stated := _CHIP.search(source.text):
            self._chip = stated[1], stated.start(1)
        if (nul := source.text.find("\0")) >= 0:
            raise DrylaneError("LLVM IR cannot hold a zero byte", Location(source, nul))
        body = _HEADER.sub(lambda match: re.sub(".", " ", match[0]), source.text)
        if not body.isascii():  # the no-break spaces of text that was copied from a page
            body = re.sub(r'("[^"\n]*+")|\xa0', lambda match: match[1] or " ", body)
        body = newer_ir.respelt(body) if self._is_newer else body
        header = f'target datalayout = "{data_layout}" target triple = "amdgcn-amd-amdhsa"\n'
        self.text = self._printed(header + body)

    def _read_triple(self, triple: str, at: int) -> None:
        architecture, _, system, *_ = [*triple.split("-"), "", ""]
        newer = newer_ir.TRIPLE.fullmatch(architecture)
        if triple and not (newer or architecture == "amdgcn"):
            notes = ["for HIP, `--offload-device-only` gives the GPU's part"]
            message = f"this IR is for {triple}, not for an AMD GPU"
            raise DrylaneError(message, Location(self.source, at), notes)
        if system not in ("", "unknown", "amdhsa"):
            message = f"this IR is for {system}, a graphics driver, not for HIP or OpenCL"
            raise DrylaneError(message, Location(self.source, at))
        if newer and newer[1]:
            self._chip = f"gfx{newer[1]}{newer[2]}", at

    def _printed(self, text: str) -> str:
        data = text.encode(errors="surrogateescape")
        try:
            (printed, _), _ = pool.run(
                pool.job_for(Target(CHIPS[DEFAULT_ROCDL_CHIP]), data, as_text=True)
            )
        except DrylaneError as error:
            if place := _PLACE.search(str(error)):
                line = self.source.first_line + int(place[1]) - 2
                error = DrylaneError(place[3], self.source.at(line, int(place[2])))
            raise self.explained(error) from None
        result: str = printed.decode(errors="surrogateescape")
        return re.sub(r"\A; ModuleID.*\n", "", result)

    def explained(self, error: DrylaneError) -> DrylaneError:
        """With a place: if LLVM gave none, that of the inline assembly or kernel that it names."""
        if self._is_newer:
            error.diagnostics[0].notes += (_NEWER,)
        message = str(error)
        quoted = next((n for n in error.diagnostics[0].notes if n.startswith(QUOTED)), "")
        words = quoted.removeprefix(QUOTED).split()[:1]
        for statement in _INLINE_ASSEMBLY.finditer(self.source.text) if words else ():
            if words[0] in statement[1]:
                return error.located(Location(self.source, statement.start()))
        kernels = list(_KERNEL.finditer(self.source.text))
        named = [kernel for kernel in kernels if kernel[1].strip('"') in message] or kernels[:1]
        at = max(named, key=lambda kernel: len(kernel[1])).start(1) if named else 0
        return error.located(Location(self.source, at))

    def target(self, chipset: str, wave: int | None) -> Target:
        """What the IR states and the user does not is kept. Where both do, they must agree."""
        if not chipset and self._chip is None:
            raise DrylaneError(
                "no chip is named", notes=['give --chipset, or a "target-cpu" in the IR']
            )
        given = Target.parse_real(chipset or (self._chip or "")[0])
        if self._chip and Target.parse(self._chip[0]).chip is not given.chip:
            message = f"this IR is for {self._chip[0]}, not {given.chip}"
            note = "its compiler chose intrinsics and a wave size; compile the source again"
            raise DrylaneError(message, Location(self.source, self._chip[1]), [note])
        wanted = {"wave": wave, **{name: getattr(given, name) for name in SETTINGS}}
        for match in _FEATURES.finditer(self.source.text):
            for name, value, feature in _choices(match[2], given):
                if wanted[name] not in (None, value):
                    message = f"this IR has {feature}, which does not agree with what is asked for"
                    raise DrylaneError(message, Location(self.source, match.start(2)))
                wanted[name] = value
        return Target(
            given.chip,
            wanted["wave"],
            *(None if wanted[n] is None else bool(wanted[n]) for n in SETTINGS),
        )

    def for_target(self, target: Target, version: int) -> tuple[str, int]:
        """The text, and its code object version: the IR's own, unless `version` is lower."""

        def with_features(match: re.Match[str]) -> str:
            features = dict.fromkeys([*match[2].split(","), *target.llvm_features.split(",")])
            return f'{match[1]}{",".join(filter(None, features))}"'

        text = _FEATURES.sub(with_features, self.text)
        if stated := _VERSION.search(text):
            version = min(version, int(stated[2]))
            return _VERSION.sub(rf"\g<1>{version}00}}", text), version
        number = max(map(int, re.findall(r"^!(\d+) =", text, re.M)), default=-1) + 1
        flag = f'!{number} = !{{i32 1, !"amdhsa_code_object_version", i32 {version}00}}'
        return f"{text}\n!llvm.module.flags = !{{!{number}}}\n{flag}\n", version

    def argument_types(self) -> dict[str, list[str]]:
        """The first word of each parameter, such as `i32`, `ptr` or `ptr<7>`, for each kernel."""
        kernels = {}
        for kernel in _KERNEL.finditer(self.text):
            line = self.text[kernel.end() : self.text.find("\n", kernel.end())]
            line = re.sub(r" addrspace\((\d+)\)", r"<\1>", line)
            depth, parameters = 0, [""]
            for piece in _ARGUMENT_PIECE.findall(line):
                depth += (piece in "([{<") - (piece in ")]}>")
                if depth < 0:
                    break
                parameters[-1] += piece
                parameters += [""] * (piece == "," and not depth)
            kernels[kernel[1].strip('"')] = [each.split()[0] for each in parameters if each.strip()]
        return kernels


def _choices(features: str, target: Target) -> list[tuple[str, int, str]]:
    found = []
    for feature in features.split(","):
        if feature in ("+wavefrontsize32", "+wavefrontsize64"):
            found.append(("wave", int(feature[-2:]), feature))
        elif feature[1:] in target.chip.settings:
            found.append((feature[1:], feature[0] == "+", feature))
    return found

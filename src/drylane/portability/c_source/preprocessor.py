"""Preprocesses C-family source as clang would for one chip."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from drylane.portability.c_source.conditions import Undecidable, evaluate
from drylane.portability.c_source.macros import Expander, Macro, read_definition
from drylane.portability.c_source.tokens import Directive, Piece, Token, pieces_of
from drylane.portability.findings import UNDECIDED, UNSUPPORTED, Finding
from drylane.support import limits
from drylane.support.diagnostics import Diagnostic, DrylaneError, Source
from drylane.support.files import read_source
from drylane.target import CHIPS, Target
from drylane.target.builtins import BUILTINS, clang_accepts
from drylane.target.macros import chip_macros, language_macros

_OTHER_TARGETS = re.compile(r"__builtin_(amdgcn|r600|nvvm|ptx|ia32|arm|neon|sve|riscv|spirv|wasm)")
_SANITIZERS = re.compile(r"sanitizer|modules|objc|coverage")
# These serve every chip, and hold none of the user's code.
_SYSTEM_HEADER = re.compile(
    r"\w+|(?:hip|sys|CL)/.*|(?:std\w+|assert|ctype|errno|float|inttypes|limits|math|string|time|"
    r"unistd|opencl-c.*|cuda\w*)\.h"
)
_DEPENDS_ON_CHIP = re.compile(r"__builtin_amdgcn_\w+|_*asm_*|__shared__|_*local")
_VERSION = re.compile(r"(?:HIP|ROCM)_VERSION\w*")
_OPERATORS = frozenset([
    "__has_builtin", "__has_constexpr_builtin", "__has_include", "__has_include_next",
    "__has_feature", "__has_extension", "__has_attribute", "__has_cpp_attribute",
    "__has_c_attribute", "__has_declspec_attribute", "__has_warning",
])  # fmt: skip


class Project:
    """What the passes for all chips share: the options, and the files as tokens."""

    def __init__(self, language: str, defines: Iterable[str], include_dirs: Sequence[str]) -> None:
        self.language = language
        self.include_dirs = include_dirs
        self.predefined = {
            name: Macro(tuple(re.findall(r"\w+|\S", value)))
            for name, value in language_macros(language).items()
        }
        options = (option.partition("=") for option in defines)
        lines = [f"#define {name} {value if equals else 1}" for name, equals, value in options]
        self.command_line = Source("<command line>", "\n".join(lines))
        self._sources: dict[str, Source] = {}
        self._pieces: dict[Source, list[Piece]] = {}

    def source_at(self, path: str) -> Source:
        key = os.path.realpath(path)
        if key not in self._sources:
            self._sources[key] = read_source(os.path.normpath(path))
        return self._sources[key]

    def pieces(self, source: Source) -> list[Piece]:
        if source not in self._pieces:
            self._pieces[source] = pieces_of(source)
        return self._pieces[source]

    @cached_property
    def chip_tests(self) -> set[str]:
        """The names by which a condition can tell chips apart."""
        targets = (Target(chip, wave) for chip in CHIPS.values() for wave in chip.wave_sizes)
        return {"__has_builtin"}.union(*(chip_macros(each, self.language) for each in targets))

    def find_header(self, spelling: str, includer: Source, after: bool) -> str | None:
        """`after` goes on from the includer's folder, as `#include_next` does."""
        if len(spelling) < 3 or spelling[0] + spelling[-1] not in ('""', "<>"):
            return None
        beside = [os.path.dirname(includer.name)] if spelling[0] == '"' and not after else []
        paths = [os.path.join(folder, spelling[1:-1]) for folder in (*beside, *self.include_dirs)]
        paths = [path for path in paths if os.path.isfile(path)]
        if after and includer.name in (normal := list(map(os.path.normpath, paths))):
            paths = paths[normal.index(includer.name) + 1 :]
        return paths[0] if paths else None


@dataclass
class _Conditional:
    opening: Token
    settled: bool
    """Whether no later branch can be taken."""
    active: bool = False
    names: set[str] = field(default_factory=set)
    """Those in its conditions so far."""
    guess: tuple[str, Token] | None = None
    """What was assumed for want of knowing, in this one or one around it, and where."""


class Preprocessed:
    """The result for one chip. `tokens` is the output, `findings` has each #error and what
    was skipped but may matter, and `notes` all that was skipped.
    """

    def __init__(self, project: Project, source: Source, target: Target) -> None:
        self.tokens: list[Token] = []
        self.findings: list[Finding] = []
        self.notes: list[Diagnostic] = []
        self._project, self._target = project, target
        self._of_chip = chip_macros(target, project.language)
        self._macros: dict[str, Macro | None] = dict(project.predefined)
        self._saved: dict[str, list[Macro | None]] = {}
        self._macros_asked: set[str] = set()
        self._builtins_asked: set[str] = set()
        self._expander = Expander(self._find_macro)
        self._unexpanded: list[Token] = []
        self._included_once: set[Source] = set()
        self._includes_left = limits.INCLUDES
        self._lacks_header = False
        self._skipped_definitions: set[str] = set()
        """The macros that branches not taken would have defined."""
        self._read(project.command_line, 0)
        self._read(source, 0)

    def holds_for(self, target: Target) -> bool:
        """Whether a pass for `target` would get the same answers, and so the same output."""
        theirs = chip_macros(target, self._project.language)
        differing = (name for name, _ in theirs.items() ^ self._of_chip.items())
        return self._macros_asked.isdisjoint(differing) and all(
            clang_accepts(name, target) == clang_accepts(name, self._target)
            for name in self._builtins_asked
        )

    def _find_macro(self, name: str) -> Macro | None:
        if name not in self._macros:
            self._macros_asked.add(name)
            value = self._of_chip.get(name)
            self._macros[name] = None if value is None else Macro((value,))
        return self._macros[name]

    def _read(self, source: Source, depth: int) -> None:
        conditionals: list[_Conditional] = []
        for piece in self._project.pieces(source):
            active = not conditionals or conditionals[-1].active
            if not active and conditionals[-1].guess and _may_matter(piece):
                self._doubt(*conditionals[-1].guess)
                conditionals[-1].guess = None
            if isinstance(piece, list):
                self._unexpanded += piece if active else ()
            elif piece.name.text in ("if", "ifdef", "ifndef"):
                guess = None if active else conditionals[-1].guess
                conditionals.append(_Conditional(piece.name, settled=not active, guess=guess))
                self._next_branch(piece, conditionals)
            elif piece.name.text in ("elif", "elifdef", "elifndef", "else", "endif"):
                self._next_branch(piece, conditionals)
            elif active and piece.name.text == "error":
                self._error(piece, conditionals[-1].names if conditionals else set())
            elif active:
                self._run_directive(piece, depth)
            elif piece.name.text == "define" and piece.operands:
                self._skipped_definitions.add(piece.operands[0].text)
        if conditionals:
            opening = conditionals[-1].opening
            raise DrylaneError(f"#{opening.text} without #endif", opening.location)
        self._flush()

    def _flush(self) -> None:
        """Expand the text so far. It waits this long since a macro call may span an #if."""
        tokens, index = self._expander.expand(self._unexpanded), 0
        while index < len(tokens):
            token = tokens[index]
            if token.text == "__has_builtin" and len(call := tokens[index : index + 4]) == 4:
                answer = self._ask(token.text, call[2].text, token)
                token, index = token._replace(text=str(int(answer))), index + 3
            self.tokens.append(token)
            index += 1
        self._unexpanded = []

    def _next_branch(self, directive: Directive, conditionals: list[_Conditional]) -> None:
        name = directive.name
        if not conditionals:
            raise DrylaneError(f"#{name.text} without #if", name.location)
        if name.text == "endif":
            conditionals.pop()
            return
        last, noted = conditionals[-1], len(self.notes)
        last.active = not last.settled and (
            name.text == "else" or self._is_taken(directive, last.names)
        )
        last.settled |= last.active
        versions = sorted(filter(_VERSION.fullmatch, last.names)) if self._lacks_header else []
        if self.notes[noted:]:
            last.guess = self.notes[-1].message, name
        elif versions and not last.guess and not self._is_defined(versions[0]):
            last.guess = f"{versions[0]} is from a missing header; give it with -D", last.opening

    def _is_taken(self, directive: Directive, names: set[str]) -> bool:
        """Adds to `names` those that the condition uses."""
        name, operands = directive
        names.update(token.text for token in operands if token.is_name)
        if name.text.endswith("def"):
            defined = self._is_defined(operands[0].text if operands else "")
            return defined != name.text.endswith("ndef")
        words = [token.text for token in self._expander.expand(operands, in_condition=True)]
        names.update(filter(str.isidentifier, words))
        try:
            return evaluate(words, lambda word, text: self._ask(word, text, name)) != 0
        except Undecidable as fault:
            self._note(f"cannot evaluate this #{name.text} ({fault}), so it counts as false", name)
            return False

    def _is_defined(self, name: str) -> bool:
        return self._find_macro(name) is not None or name in _OPERATORS

    def _ask(self, word: str, argument: str, place: Token) -> int:
        if word == "defined":
            return self._is_defined(argument)
        if word not in _OPERATORS:
            if word != "__building_module":  # most often for want of a header
                self._note(f"the macro '{word}' is not defined, so its call counts as 0", place)
            return 0
        if word.startswith("__has_include"):
            return bool(self._project.find_header(argument, place.source, word.endswith("next")))
        if word != "__has_builtin":
            return not _SANITIZERS.search(argument)
        if argument in BUILTINS:
            self._builtins_asked.add(argument)
            return clang_accepts(argument, self._target)
        return argument.startswith("__") and not _OTHER_TARGETS.match(argument)

    def _error(self, directive: Directive, names: set[str]) -> None:
        """`names` are those in the conditions that led here."""
        message = f"#error {directive.text}".strip()
        undefined = {name for name in names if not self._is_defined(name)} - {"defined"}
        if (
            self._lacks_header
            and undefined
            and undefined.isdisjoint(self._skipped_definitions)
            and names.isdisjoint(self._project.chip_tests)
        ):
            message += f" (conditional: a missing header may define {min(undefined)})"
            self._doubt(message, directive.name)
        else:
            self.findings.append(Finding(UNSUPPORTED, Diagnostic(message, directive.name.location)))

    def _run_directive(self, directive: Directive, depth: int) -> None:
        name, operands = directive
        if name.text == "pragma":
            self._pragma(directive)
        elif name.text in ("include", "include_next", "import"):
            self._include(directive, depth)
        elif name.text == "define":
            self._set_macro(*read_definition(directive))
        elif name.text == "undef" and operands:
            self._set_macro(operands[0].text, None)

    def _set_macro(self, name: str, macro: Macro | None) -> None:
        self._flush()
        self._macros[name] = macro

    def _pragma(self, directive: Directive) -> None:
        if directive.text == "once":
            self._included_once.add(directive.name.source)
        elif stacking := re.fullmatch(r'(push|pop)_macro ?\( ?"(\w+)" ?\)', directive.text):
            saved = self._saved.setdefault(stacking[2], [])
            if stacking[1] == "push":
                saved.append(self._find_macro(stacking[2]))
            elif saved:
                self._set_macro(stacking[2], saved.pop())

    def _include(self, directive: Directive, depth: int) -> None:
        name, spelling = directive.name, directive.text
        if not spelling.startswith(('"', "<")):
            spelling = "".join(token.text for token in self._expander.expand(directive.operands))
        path = self._project.find_header(spelling, name.source, name.text == "include_next")
        if path is None:
            self._lacks_header = True
            message = f"{spelling} was not found, so its macros and builtins are not seen"
            self._note(message, name)
            if not _SYSTEM_HEADER.fullmatch(spelling[1:-1]) or (
                spelling[0] == '"' and "." not in spelling
            ):
                self._doubt(message, name)
            elif spelling[1:].startswith("hip/"):
                self._set_macro("__HIP_PLATFORM_AMD__", Macro(("1",)))
            return
        self._includes_left -= 1
        if depth >= limits.NESTING or self._includes_left < 0:
            limit = (
                f"{limits.NESTING} levels" if depth >= limits.NESTING else f"{limits.INCLUDES:,}"
            )
            raise DrylaneError(f"#include goes beyond the limit of {limit}", name.location)
        header = self._project.source_at(path)
        if header not in self._included_once:
            self._read(header, depth + 1)

    def _note(self, message: str, place: Token) -> None:
        self.notes.append(Diagnostic(message, place.location, severity="note"))

    def _doubt(self, message: str, place: Token) -> None:
        self.findings.append(
            Finding(UNDECIDED, Diagnostic(message, place.location, severity="warning"))
        )


def _may_matter(skipped: Piece) -> bool:
    if isinstance(skipped, Directive):
        return skipped.name.text in ("define", "undef", "include", "error")
    return any(_DEPENDS_ON_CHIP.fullmatch(token.text) for token in skipped)

"""What the dialects have declared. A dialect's module is imported when it is first needed."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from drylane.ir.literals import LiteralParser
    from drylane.ir.spec import OpSpec
    from drylane.ir.types import Type

DIALECT_MODULES: dict[str, str] = {}
"""For each dialect, the module that declares its ops."""
_PARTS: dict[str, list[str]] = {}
TYPE_MODULES: dict[str, str] = {}
"""For each dialect whose types have structure, the module that fills in `TYPE_PARSERS`."""
OLDER_FORM_MODULES: list[str] = []
"""The modules that declare older spellings. They are imported only when today's fails."""

ATTRIBUTE_OWNERS: dict[str, str] = {}
"""The dialect attributes that only one op may carry, and that op."""

SPECS: dict[str, OpSpec] = {}
TYPE_PARSERS: dict[str, Callable[[LiteralParser], Type]] = {}


def declared_in(package: str, modules: str) -> None:
    """A dialect's modules, which are tried in this order for each op. A dotted name is whole."""
    _PARTS[package] = [name if "." in name else f"{package}.{name}" for name in modules.split()]


def _modules_of(dialect: str) -> Iterator[str]:
    if package := DIALECT_MODULES.get(dialect):
        yield package
        yield from _PARTS.get(package, ())  # which importing the package has filled in


def find_spec(name: str) -> OpSpec:
    """The op's declaration, or one that says nothing if it has none."""
    spec = SPECS.get(name)
    if spec is None:
        from drylane.ir.spec import UNDECLARED

        for module in _modules_of(name.partition(".")[0]):
            __import__(module)
            if name in SPECS:
                break
        spec = SPECS.get(name, UNDECLARED)
    return spec


def find_type_parser(dialect: str) -> Callable[[LiteralParser], Type] | None:
    if dialect not in TYPE_PARSERS and dialect in TYPE_MODULES:
        __import__(TYPE_MODULES[dialect])
    return TYPE_PARSERS.get(dialect)


def op_names(*dialects: str) -> list[str]:
    """The declared ops of the given dialects, or of all."""
    dialects = dialects or tuple(DIALECT_MODULES)
    for dialect in dialects:
        for module in _modules_of(dialect):
            __import__(module)
    return sorted(name for name in SPECS if name.partition(".")[0] in dialects)

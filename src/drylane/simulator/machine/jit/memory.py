"""Loads, stores and records. An address is a U64."""

from __future__ import annotations

import ctypes
import itertools
from collections.abc import Sequence
from typing import Any, ClassVar, Generic, Self, TypeVar

from drylane.objects.elf import align_up
from drylane.simulator.machine.jit.text import current, do, emit
from drylane.simulator.machine.jit.values import U8, U64, Int, V, Value, call

R = TypeVar("R", bound="Record")
_LINE_BYTES = 64
_TABLE_NUMBERS = itertools.count()


def pointer(address: U64) -> str:
    return "ptr " + emit(f"inttoptr {address.typed} to ptr")


def load(kind: type[V], address: U64, width: int = 0) -> V:
    return kind.named(emit(f"load {kind.spelled(width)}, {pointer(address)}, align 1"), width)


def store(address: U64, value: Value) -> None:
    do(f"store {value.typed}, {pointer(address)}, align 1")


def copy(target: U64, source: U64, size: U64 | int) -> None:
    arguments = [pointer(target), pointer(source), U64.of(size).typed, "i1 false"]
    call("llvm.memmove", "void", arguments)


def fill(target: U64, byte: int, size: U64 | int) -> None:
    call("llvm.memset", "void", [pointer(target), U8(byte).typed, U64.of(size).typed, "i1 false"])


class Span(Generic[V]):
    """Values that follow each other in memory."""

    def __init__(self, kind: type[V], address: U64) -> None:
        self.kind = kind
        self.address = address

    def place(self, index: Int | int) -> U64:
        offset = index if isinstance(index, int) else index.to(U64)
        return self.address + offset * (self.kind.bits // 8)

    def __getitem__(self, index: Int | int) -> V:
        return load(self.kind, self.place(index))

    def __setitem__(self, index: Int | int, value: V | float) -> None:
        """A vector fills the entries from `index` on."""
        store(self.place(index), self.kind.of(value))

    def vector(self, index: Int | int, width: int) -> V:
        return load(self.kind, self.place(index), width)


def buffer(kind: type[V], count: int) -> Span[V]:
    """Room on the stack, for the length of the function."""
    body = current()
    place = "%" + body.fresh()
    body.variables.append(f"{place} = alloca [{count} x {kind.element}], align {_LINE_BYTES}")
    return Span(kind, U64.named(emit(f"ptrtoint ptr {place} to i64")))


def table(kind: type[V], constants: Sequence[float]) -> Span[V]:
    body = current()
    name = f"@table.{next(_TABLE_NUMBERS)}"
    contents = f"[{len(constants)} x {kind.element}] [{kind.vector(constants).ref[1:-1]}]"
    body.constants.append(f"{name} = private constant {contents}, align {_LINE_BYTES}")
    return Span(kind, U64.named(emit(f"ptrtoint ptr {name} to i64")))


class _Member:
    """A member takes its place as its record's class is made."""

    def __init__(self, host_type: Any, alignment: int) -> None:
        self.host_type = host_type
        self._alignment = alignment
        self.offset = 0

    def __set_name__(self, record: type[Record], name: str) -> None:
        self.offset = align_up(record.size, self._alignment)
        record.size = self.offset + ctypes.sizeof(self.host_type)


class Word(_Member):
    """A U64 in a record."""

    def __init__(self) -> None:
        super().__init__(ctypes.c_uint64, 8)

    def __get__(self, record: Record, _: object = None) -> U64:
        return load(U64, record.address + self.offset)

    def __set__(self, record: Record, value: U64 | int) -> None:
        store(record.address + self.offset, U64.of(value))


class Array(_Member, Generic[V]):
    def __init__(self, kind: type[V], count: int) -> None:
        host_type = getattr(ctypes, f"c_uint{kind.bits}") * count
        super().__init__(host_type, _LINE_BYTES if count * kind.bits >= 8 * _LINE_BYTES else 8)
        self._kind = kind

    def __get__(self, record: Record, _: object = None) -> Span[V]:
        return Span(self._kind, record.address + self.offset)


class Link(_Member, Generic[R]):
    """The address of a record, or of the first of several."""

    def __init__(self, kind: type[R]) -> None:
        super().__init__(ctypes.c_uint64, 8)
        self._kind = kind

    def __get__(self, record: Record, _: object = None) -> R:
        return self._kind(load(U64, record.address + self.offset))

    def __set__(self, record: Record, value: R) -> None:
        store(record.address + self.offset, value.address)


class Part(_Member, Generic[R]):
    """A record, or `count` of them, inside another."""

    def __init__(self, kind: type[R], count: int = 0) -> None:
        host_type = kind.host_type
        super().__init__(host_type * count if count else host_type, kind.alignment)
        self._kind = kind

    def __get__(self, record: Record, _: object = None) -> R:
        return self._kind(record.address + self.offset)


class Record:
    """A struct that both sides use: traced code through an instance, and Python through `at`."""

    size: ClassVar[int] = 0
    alignment: ClassVar[int] = 8
    host_type: ClassVar[Any]

    def __init__(self, address: U64) -> None:
        self.address = address

    def __init_subclass__(cls) -> None:
        cls.size = align_up(cls.size, cls.alignment)
        cls.host_type = _structure(cls)

    def __getitem__(self, index: U64 | int) -> Self:
        return type(self)(self.address + index * self.size)

    @classmethod
    def at(cls, address: int) -> Any:
        return cls.host_type.from_address(address)


def _structure(record: type[Record]) -> Any:
    fields, end = [], 0
    for name, member in vars(record).items():
        if isinstance(member, _Member):
            if member.offset > end:
                fields.append((f"before_{name}", ctypes.c_uint8 * (member.offset - end)))
            fields.append((name, member.host_type))
            end = member.offset + ctypes.sizeof(member.host_type)
    fields.append(("padding", ctypes.c_uint8 * (record.size - end)))
    return type(record.__name__, (ctypes.Structure,), {"_fields_": fields})

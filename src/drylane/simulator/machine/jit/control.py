"""Variables, branches and loops at run time."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Generic

from drylane.simulator.machine.jit.text import current, do, emit
from drylane.simulator.machine.jit.values import U64, Bool, V, Value, call


class Variable(Generic[V]):
    """What a branch or a loop changes. Other values exist only in the block that makes them."""

    def __init__(self, first: V) -> None:
        body = current()
        self._first = first
        self._place = "%" + body.fresh()
        body.variables.append(f"{self._place} = alloca {first.spelled(first.width)}")
        self.value = first

    @property
    def value(self) -> V:
        first = self._first
        text = f"load {first.spelled(first.width)}, ptr {self._place}"
        return first.named(emit(text), first.width)

    @value.setter
    def value(self, new: V | float) -> None:
        do(f"store {self._first.of(new).splat(self._first.width).typed}, ptr {self._place}")


@contextmanager
def when(condition: Bool, rarely: bool = False) -> Iterator[None]:
    name = current().fresh()
    test = call("llvm.expect", "i1", [condition.typed, "i1 false"]) if rarely else condition.ref
    do(f"br i1 {test}, label %{name}.then, label %{name}.else")
    do(f"{name}.then:")
    yield
    for line in (f"br label %{name}", f"{name}.else:", f"br label %{name}", f"{name}:"):
        do(line)


@contextmanager
def otherwise() -> Iterator[None]:
    """Directly after a `when`."""
    lines = current().lines
    if not lines[-3].endswith(".else:"):
        raise TypeError("`otherwise` must directly follow a `when`")
    ending = lines[-2:]
    del lines[-2:]
    yield
    lines += ending


class Loop:
    def __init__(self) -> None:
        self.name = current().fresh()

    def stop_if(self, condition: Bool) -> None:
        rest = current().fresh()
        do(f"br i1 {condition.ref}, label %{self.name}.end, label %{rest}")
        do(f"{rest}:")


@contextmanager
def forever() -> Iterator[Loop]:
    loop = Loop()
    do(f"br label %{loop.name}")
    do(f"{loop.name}:")
    yield loop
    do(f"br label %{loop.name}")
    do(f"{loop.name}.end:")


def span(start: U64 | int, stop: U64 | int, step: U64 | int = 1) -> Iterator[U64]:
    """`for index in span(0, count):` is a native loop."""
    counter = Variable(U64.of(start))
    never_empty = isinstance(start, int) and isinstance(stop, int) and start < stop
    with forever() as loop:
        index = counter.value
        if not never_empty:
            loop.stop_if(index >= stop)
        yield index
        counter.value = following = index + step
        if never_empty:
            loop.stop_if(following >= stop)


def set_bits(mask: U64) -> Iterator[U64]:
    """A native loop over the places of the bits that are 1, lowest first."""
    left = Variable(mask)
    with forever() as loop:
        bits = left.value
        loop.stop_if(bits == 0)
        left.value = bits & bits - 1
        yield bits.trailing_zeros()


def finish(result: Value | None = None) -> None:
    """Return from the native function. A handler returns the step to run next."""
    body = current()
    result = body.following if result is None else result
    do("ret void" if result is None else f"ret {result.typed}")
    do(f"{body.fresh()}:")

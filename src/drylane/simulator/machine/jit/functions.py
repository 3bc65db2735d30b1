"""Native functions. Their positional arguments are values of the run. Their keyword arguments are
known at compile time: each choice of them is a function of its own, so each needs a stable `repr`.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from hashlib import blake2b
from typing import Any, NamedTuple, TypeVar, cast

from drylane.simulator.machine.jit import values
from drylane.simulator.machine.jit.control import finish
from drylane.simulator.machine.jit.memory import Record, load
from drylane.simulator.machine.jit.text import Body, current, emit, tracing
from drylane.simulator.machine.jit.values import U64, Value

F = TypeVar("F", bound=Callable[..., Any])
WORD_BYTES = 8


class Function(NamedTuple):
    """One specialisation. A handler has `words` arguments in its step; other functions have -1."""

    python: Callable[..., Any]
    parameters: tuple[Any, ...]
    settings: tuple[tuple[str, Any], ...] = ()
    words: int = -1

    @property
    def symbol(self) -> str:
        python = self.python
        kinds = [kind.__name__ for kind in self.parameters]
        identity = repr((python.__module__, kinds, self.settings, self.words)).encode()
        return f"{python.__name__}.{blake2b(identity, digest_size=10).hexdigest()}"

    def trace(self, body: Body) -> str:
        """Its definition, but for the attributes. `body` also learns what it needs."""
        is_handler = self.words >= 0
        scalars = [U64 if issubclass(kind, Record) else kind for kind in self.parameters]
        incoming = [kind.named(f"%a{n}") for n, kind in enumerate(scalars + [U64] * is_handler)]
        with tracing(body):
            pairs = zip(self.parameters, incoming, strict=False)
            arguments = [kind(v) if issubclass(kind, Record) else v for kind, v in pairs]
            if is_handler:
                places = [incoming[-1] + WORD_BYTES * n for n in range(1, self.words + 2)]
                body.here, body.following = incoming[-1], places.pop()
                arguments += [load(U64, place) for place in places]
            finish(self.python(*arguments, **dict(self.settings)))
        result = U64 if is_handler else _result_of(self.python)
        header = ", ".join(value.typed for value in incoming)
        lines = "\n".join([*body.variables, *body.lines, "unreachable"])
        return f"define {_spelled(result)} @{self.symbol}({header}) #0 {{\n{lines}\n}}"


def _result_of(python: Callable[..., Any]) -> type[Value] | None:
    result = python.__annotations__["return"]
    return None if result == "None" else cast("type[Value]", getattr(values, result))


def _spelled(result: type[Value] | None) -> str:
    return result.element if result else "void"


def subroutine(python: F) -> F:
    """Compiled once and called, where a plain Python function is traced into each caller.

    It takes scalars and records, or a Python int for a U64, and returns a scalar or nothing.
    """

    @wraps(python)
    def caller(*arguments: Value | Record | int, **settings: Any) -> Value | None:
        given = [U64(each) if isinstance(each, int) else each for each in arguments]
        function = Function(python, tuple(map(type, given)), tuple(settings.items()))
        current().callees.append(function)
        texts = [(each.address if isinstance(each, Record) else each).typed for each in given]
        result = _result_of(python)
        name = values.call(function.symbol, _spelled(result), texts)
        return result.named(name) if result else None

    return cast("F", caller)


class Step(NamedTuple):
    """A piece of threaded code. In memory it is the handler's address and then the words."""

    function: Function
    words: tuple[Any, ...]

    @property
    def size(self) -> int:
        return WORD_BYTES * (1 + len(self.words))


def handler_of(state: type[Record]) -> Callable[[Callable[..., U64 | None]], Callable[..., Step]]:
    """A decorator for handlers. Each takes a `state` and then the words of its step.

    It returns the address of the step to run next, or nothing for the one that follows. Calling the
    decorated function with the words and the settings makes a step.
    """

    def handler(python: Callable[..., U64 | None]) -> Callable[..., Step]:
        def step(*words: Any, **settings: Any) -> Step:
            return Step(Function(python, (state,), tuple(settings.items()), len(words)), words)

        return step

    return handler


def here() -> U64:
    """In a handler, the address of its step."""
    return cast("U64", current().here)


def following() -> U64:
    """In a handler, the address of the next step."""
    return cast("U64", current().following)


def run_step(state: Record, step: U64) -> U64:
    """Call the handler of a step, and give the address of the next."""
    from_memory = emit(f"inttoptr {load(U64, step).typed} to ptr")
    return U64.named(emit(f"call i64 {from_memory}({state.address.typed}, {step.typed})"))

"""The LDS that each kernel's `__shared__` or `local` variables take."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from drylane.portability.c_source.functions import Function
from drylane.portability.c_source.names import Instance
from drylane.portability.c_source.reach import Compiled
from drylane.portability.c_source.uses import Code, Fault, Use
from drylane.portability.findings import UNDECIDED, UNSUPPORTED
from drylane.target import CHIPS, Target
from drylane.target.wording import describe_chips

_ALIGNMENT = 16
"""LLVM may give a variable that much."""


class Lds(NamedTuple):
    kernel: str
    size: int | None

    def faults(self, target: Target) -> list[Fault]:
        chip, size = target.chip, self.size
        if size is None:
            message = f"the LDS of '{self.kernel}' is not judged: this variable's size is not known"
            return [Fault(UNDECIDED, message)]
        if size <= chip.lds_bytes:
            return []
        enough = [other for other in CHIPS.values() if other.lds_bytes >= size]
        others = f"it fits on {describe_chips(enough)}" if enough else "no chip has that much"
        message = f"'{self.kernel}' needs {size} bytes of LDS, more than {chip} has"
        return [Fault(UNSUPPORTED, message, [f"{chip} has {chip.lds_bytes} bytes; {others}"])]


class _Variable(NamedTuple):
    at: int
    instance: Instance
    size: int | None


def lds_uses(code: Code) -> Iterator[Use]:
    by_user: dict[Function | None, list[_Variable]] = defaultdict(list)
    for variable in _variables(code):
        mentions = code.names.mentions[code.outline.words[variable.at]]
        owner = code.names.function_at[variable.at]
        # LLVM drops one that nothing uses.
        users = {code.names.function_at[index] for index in mentions if index > variable.at}
        for user in users & {owner} if owner and owner.has_body else users:
            by_user[user].append(variable)
    defined = [each for each in code.names.functions if by_user and each.has_body and each.names]
    kernels = [each for each in defined if each.is_kernel]
    for kernel in kernels or [each for each in defined if each in by_user]:
        called = code.reach.called_from({kernel: Compiled.SURELY})
        used = {each: how for user, how in called.items() for each in by_user.get(user, ())}
        for instance in code.names.instances(kernel.extent.start):
            sizes: dict[tuple[int, int | None], Compiled] = {}
            for (at, calls, size), how in used.items():
                callers = [code.names.function_at[index] for index in (at, *calls)]
                if kernel in callers and calls[callers.index(kernel) :] not in (instance, ()):
                    continue  # of another instance of this kernel
                if calls and kernel not in callers:  # it may be of another kernel
                    how = min(how, called.get(callers[-1], Compiled.NEVER))
                how = min(how, code.reach.of(at, calls))
                sizes[at, size] = max(how, sizes.get((at, size), how))
            name = code.outline.words[kernel.names[-1]]
            yield from _totals(name, sizes, code.reach.of(kernel.extent.start, instance))


def _totals(
    name: str, own: dict[tuple[int, int | None], Compiled], compiled: Compiled
) -> Iterator[Use]:
    """One for what the kernel surely uses, and one for what it may."""
    for (at, size), how in own.items():
        if size is None:
            yield Use(at, Lds(name, None), min(how, compiled))
    for least in (Compiled.SURELY, Compiled.MAYBE):
        if sizes := [(size, at) for (at, size), how in own.items() if size and how >= least]:
            padding = _ALIGNMENT if least is Compiled.MAYBE else 1
            total = sum(size + -size % padding for size, _ in sizes)
            yield Use(max(sizes)[1], Lds(name, total), min(least, compiled))


def _variables(code: Code) -> Iterator[_Variable]:
    outline, words = code.outline, code.outline.words
    is_opencl = code.language == "opencl"
    for word in ("local", "__local") if is_opencl else ("__shared__", "shared"):
        span = range(0)
        for index in code.names.mentions[word]:
            opener = outline.opener_around[index]
            if opener is not None and words[opener] == "(":
                outer = outline.opener_around[opener]
                if outer is None or words[outer - 1] != "__attribute__":
                    continue
                index = outer
            elif word == "shared" or index in span:
                continue
            before = outline.statement_before(index)
            span = range(min(before, default=index), outline.end_of_statement(index))
            declared = {words[i] for i in outline.outside_groups(span.start, span.stop)}
            # In OpenCL, `local int *p` is a private pointer.
            if declared & {"extern", "typedef"} or (is_opencl and "*" in declared):
                continue
            for instance in code.names.instances(index):
                for at, layout in code.constants.variables(span, instance).items():
                    yield _Variable(at, instance, layout and layout.size)

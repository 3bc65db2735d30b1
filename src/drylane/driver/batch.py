"""`drylane.compile_many`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from drylane.driver.compiler import compile
from drylane.frontend.kinds import as_input
from drylane.support.diagnostics import DrylaneError

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Sequence
    from concurrent.futures import Executor
    from os import PathLike
    from typing import Any

    from drylane.driver.code import Code


def compile_many(
    sources: Iterable[str | PathLike[str] | Mapping[str, Any]],
    chipset: str | Sequence[str] | None = None,
    *,
    executor: Executor | None = None,
    progress: Callable[[int, Code | DrylaneError], object] | None = None,
    **options: Any,
) -> list[Code | DrylaneError]:
    """Compile on every core. The result has, for each source in order, its `Code` or its error.

    An item is a source, or a dictionary of `compile`'s arguments that overrides the shared ones.
    `executor` runs the jobs instead, on this machine or others. `progress` is called as each one
    ends, with its position and its result.
    """
    if isinstance(sources, str) or not hasattr(sources, "__iter__"):
        raise DrylaneError("compile_many takes a list of sources; for one, there is compile")
    jobs = [
        {"chipset": chipset, **options, **(item if isinstance(item, Mapping) else {"source": item})}
        for item in sources
    ]
    results: dict[int, Code | DrylaneError] = {}
    for number, result in _on_executor(jobs, executor) if executor else _on_cores(jobs):
        results[number] = result
        if progress:
            progress(number, result)
    return [results[number] for number in range(len(jobs))]


def _attempt(job: dict[str, Any]) -> Code | DrylaneError:
    try:
        return compile(**job)
    except DrylaneError as error:
        return error


def _with_text(job: dict[str, Any]) -> dict[str, Any]:
    """Files are read here, since another process or machine may not have them."""
    return job | {"source": as_input(job.get("source"))}  # type: ignore[arg-type]


def _on_cores(jobs: list[dict[str, Any]]) -> Iterator[tuple[int, Code | DrylaneError]]:
    from drylane.driver.processes import on_every_core

    return on_every_core(_attempt, lambda number: (_with_text(jobs[number]),), len(jobs))


def _on_executor(
    jobs: list[dict[str, Any]], executor: Executor
) -> Iterator[tuple[int, Code | DrylaneError]]:
    from concurrent.futures import as_completed

    futures = {}
    try:
        for number, job in enumerate(jobs):
            try:
                jobs[number] = job = _with_text(job)
            except DrylaneError as error:
                yield number, error
            else:
                futures[executor.submit(_attempt, job)] = number
        for future in as_completed(futures):
            try:
                result = future.result()
            except Exception as error:  # a lost machine fails its own jobs, and no others
                place = jobs[futures[future]]["source"].at(1)
                result = DrylaneError(f"the executor failed: {error!r}", place)
            yield futures[future], result
    finally:
        for future in futures:
            future.cancel()

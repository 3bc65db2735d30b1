"""`triton.autotune` and `do_bench` where there are no times to measure."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import Any

import torch
import triton.testing
from triton.compiler.errors import CompileTimeAssertionFailure
from triton.runtime.autotuner import Autotuner
from triton.runtime.errors import OutOfResources

from drylane.support.diagnostics import DrylaneError
from drylane.triton.arguments import tensors_in
from drylane.triton.launcher import Launcher
from drylane.triton.patches import Patches
from drylane.triton.session import current


def _choose(prune: Any, tuner: Any, options: dict[str, Any]) -> list[Any]:
    """It leaves one configuration, so that there is nothing to compare."""
    configs = list(prune(tuner, options))
    if len(configs) < 2:
        return configs
    fitting = _fitting(tuner, configs, options)
    chosen = next(fitting, configs[0])  # if none fits, its launch raises Triton's own error
    if current().autotune == "all":
        for config in fitting:
            _try(tuner, config, options)
    tuner.pre_hook({**tuner.nargs, **options, **chosen.all_kwargs()}, reset_only=True)
    return [chosen]


def _run(tuner: Any, config: Any, options: dict[str, Any]) -> Any:
    options = {**options, **config.all_kwargs()}
    if config.pre_hook:
        config.pre_hook({**tuner.nargs, **options})
    return tuner.fn.run(*tuner.nargs.values(), **options)


def _fitting(tuner: Any, configs: list[Any], options: dict[str, Any]) -> Iterator[Any]:
    for config in configs:
        try:
            kernel = _run(tuner, config, {"grid": None, **options, "warmup": True})
            if isinstance(kernel.run, Launcher):  # Triton puts a known error in its place
                yield config
        except (OutOfResources, CompileTimeAssertionFailure):
            continue


def _try(tuner: Any, config: Any, options: dict[str, Any]) -> None:
    """Run it for its findings alone: the tensors get their values back."""
    named = {**tuner.nargs, **options, **config.all_kwargs()}
    storages = {id(s := t.untyped_storage()): s for t in tensors_in(tuple(named.values()))}
    with torch._C.DisableTorchFunction():
        saved = [(storage, storage.clone()) for storage in storages.values()]
    try:
        tuner.pre_hook(named)
        _run(tuner, config, options)
        tuner.post_hook(named, exception=None)
    except DrylaneError as error:
        error.diagnostics[-1].notes += (f"with the configuration {config}",)
        raise
    finally:
        for storage, copy in saved:
            storage.copy_(copy)


def _untimed(
    function: Callable[[], Any],
    warmup: Any = None,
    rep: Any = None,
    grad_to_none: Any = None,
    quantiles: Any = None,
    return_mode: str = "mean",
) -> float | list[float]:
    """It runs once, and takes NaN milliseconds."""
    function()
    if quantiles is not None and len(quantiles) > 1:
        return [math.nan] * len(quantiles)
    return [math.nan] if return_mode == "all" and quantiles is None else math.nan


def _untimed_graph(function: Callable[[], Any], *arguments: Any, **options: Any) -> Any:
    return _untimed(function, None, *arguments, **options)


def _refuse_timing() -> None:
    raise DrylaneError(
        "a simulated chip has no run times to measure",
        notes=["do_bench gives NaN if it is imported after the simulation has begun"],
    )


def _choices(tuner: Any) -> dict[Any, Any]:
    own = vars(tuner).get("cache", {})
    return current().tuned.setdefault(tuner, {}) if type(own) is dict else own


def install(patches: Patches) -> None:
    patches.wrap(Autotuner, "prune_configs", _choose)
    # Before release 3.8 Triton times even a lone configuration, and may store it for a real GPU.
    patches.set(Autotuner, _bench=lambda *_, **__: [math.nan] * 3)
    patches.set(Autotuner, check_disk_cache=lambda tuner, key, configs, choose: choose())
    patches.set(Autotuner, cache=property(_choices, lambda t, cache: vars(t).update(cache=cache)))
    patches.set(triton.testing, do_bench=_untimed, do_bench_cudagraph=_untimed_graph)
    patches.set(triton.runtime.driver.active, get_empty_cache_for_benchmark=_refuse_timing)

"""Kernels that libraries register with torch for "cuda".

torch sees only CPU tensors, so it would never call them, and their tests would test nothing.
"""

from __future__ import annotations

import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import torch

from drylane.triton.cuda.mode import OVERRIDERS, DeviceMode
from drylane.triton.cuda.places import GPU, any_on_device, tensors_among, unmarked_is_on_device
from drylane.triton.patches import Patches
from drylane.triton.session import SESSIONS

Kernel = Callable[..., Any]
"""It takes the dispatch keys, and then the operator's arguments."""


class Choice:
    """An operator's one kernel for the CPU, which goes by where the tensors count as being."""

    def __init__(self, name: str, device: Kernel) -> None:
        self.name, self.device = name, device
        self.host: Kernel | None = None
        with suppress(RuntimeError):
            self.host = torch.library.get_kernel(name, "CPU").call_boxed

    def __call__(self, keys: Any, /, *arguments: Any, **options: Any) -> Any:
        is_factory = "device" in options and not tensors_among(arguments)
        on_device = any_on_device(arguments, options) or (
            is_factory and unmarked_is_on_device.get()
        )
        if SESSIONS and on_device:
            if options.get("device") is not None:
                options["device"] = GPU
            with torch._C._EnableTorchFunction(), DeviceMode():
                return self.device(keys, *arguments, **options)
        if self.host is None:
            raise NotImplementedError(f"{self.name} has no kernel for the CPU")
        return self.host(keys, *self._with_tensors(arguments), **options)

    def _with_tensors(self, arguments: Any) -> Iterator[Any]:
        """torch gives Python a number where it has wrapped one in a tensor, but takes none back."""
        namespace, name, overload = re.split(r"::|\.", self.name + ".default")[:3]
        schema = getattr(getattr(getattr(torch.ops, namespace), name), overload)._schema
        other = next((each for each in arguments if isinstance(each, torch.Tensor)), None)
        for parameter, value in zip(schema.arguments, arguments, strict=False):
            if isinstance(value, int | float | complex) and str(parameter.type) == "Tensor":
                dtype = torch.result_type(value if other is None else other, value)
                if other is not None and other.ndim and other.is_floating_point():
                    dtype = torch.promote_types(dtype, torch.float64)  # `other` has the say
                value = torch.tensor(value, dtype=dtype, device="cpu")
            yield value


def _register(
    original: Any,
    library: Any,
    operator: Any,
    function: Any,
    dispatch_key: str = "",
    *,
    with_keyset: bool = False,
    **options: Any,
) -> None:
    key = dispatch_key or library.dispatch_key
    name = operator if isinstance(operator, str) else operator.name()
    name = name if "::" in name else f"{library.ns}::{name}"
    kernel = function if with_keyset else lambda _, /, *a, **k: function(*a, **k)
    choices = vars(library).setdefault("_drylane_choices", {})
    if key == "CPU" and name in choices:
        choices[name].host = kernel
        return
    original(library, operator, function, dispatch_key, with_keyset=with_keyset, **options)
    if key == "CUDA":
        choices[name] = Choice(name, kernel)
        with warnings.catch_warnings(action="ignore"):  # of overriding the CPU's kernel
            original(library, operator, choices[name], "CPU", with_keyset=True)
        if library.ns == "aten":
            OVERRIDERS.add(library)


def install(patches: Patches) -> None:
    patches.wrap(torch.library.Library, "impl", _register)

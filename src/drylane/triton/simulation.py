"""`simulate`: puts the simulator in the GPU's place, and everything back afterwards."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module

from drylane.support.diagnostics import DrylaneError, listed
from drylane.triton.session import SESSIONS, Session

_TRITON_RELEASES = ("3.7", "3.8", "3.9")
"""Its driver interface is private, and changes with nearly every release."""
_INSTALL = 'install it with: pip install "drylane[triton]"'


@contextmanager
def simulate(
    chipset: str,
    *,
    sanitize: bool = True,
    allow: Iterable[str] = (),
    autotune: str = "first",
    max_steps: int | None = None,
    profile: bool = False,
    bounds: str = "view",
) -> Iterator[Session]:
    """Within it, "cuda" is a simulated chip. A launch with a finding raises `DrylaneError`.

    sanitize   False turns the checks off, for speed.
    allow      Kinds of finding, such as "race", that are only reported.
    autotune   "first" takes the first configuration that fits the chip; "all" also runs the rest.
    max_steps  Where a wave is said to hang, as for `drylane.run`.
    profile    True adds a `drylane.Profile` of each launch to the session's `profiles`.
    bounds     "view" keeps a kernel to each argument's elements; "storage" lets it reach the rest.
    """
    session = Session(chipset, sanitize, allow, autotune, max_steps, profile, bounds)
    with ExitStack() as stack:
        if not SESSIONS:
            _check_releases()
            _install(stack)
        from drylane.triton.driver import forget_device

        SESSIONS.append(session)
        stack.callback(SESSIONS.remove, session)
        forget_device()
        stack.callback(forget_device)
        yield session


def _install(stack: ExitStack) -> None:
    from drylane.triton import autotuning, driver
    from drylane.triton.cuda import api, generators, graphs, mode, operators, tensors
    from drylane.triton.patches import Patches

    patches = Patches(stack)
    for part in (api, generators, graphs, operators, tensors, mode, driver, autotuning):
        part.install(patches)


def _check_releases() -> None:
    try:
        torch, triton = import_module("torch"), import_module("triton")
    except ModuleNotFoundError as error:
        raise DrylaneError(f"running Triton kernels needs {error.name}", notes=[_INSTALL]) from None
    version = getattr(triton, "__version__", "of an unknown release")
    if ".".join(version.split(".")[:2]) not in _TRITON_RELEASES:
        raise DrylaneError(
            f"drylane knows the driver interface of Triton {listed(_TRITON_RELEASES)},"
            f" but this is Triton {version}",
            notes=[
                f'install one that it knows with: pip install "triton=={_TRITON_RELEASES[-1]}.*"'
            ],
        )
    if not hasattr(torch.overrides, "redispatch_function"):
        raise DrylaneError(
            f"torch {torch.__version__} is too old to have its GPU simulated", notes=[_INSTALL]
        )
    if triton.knobs.runtime.interpret:
        raise DrylaneError(
            "TRITON_INTERPRET is set, so Triton would compile nothing for drylane to run",
            notes=["unset it"],
        )

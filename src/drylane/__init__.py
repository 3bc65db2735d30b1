"""Compile, run, check and profile AMD GPU kernels, with no GPU."""

__version__ = "0.2.0"

# Each name is imported on first use, so that a command loads only what it runs.
# __init__.pyi repeats them for type checkers.
_HOME = {
    "Code": "drylane.driver.code",
    "DeviceMemory": "drylane.simulator.machine.device",
    "Finding": "drylane.simulator.checks.findings",
    "Kernel": "drylane.driver.code",
    "Profile": "drylane.profiler.profiles",
    "Report": "drylane.simulator.checks.findings",
    "compile": "drylane.driver.compiler",
    "compile_many": "drylane.driver.batch",
    "Diagnostic": "drylane.support.diagnostics",
    "DrylaneError": "drylane.support.diagnostics",
    "check": "drylane.portability.checking",
    "parse": "drylane.frontend.parsing",
    "profile": "drylane.driver.profiling",
    "run": "drylane.driver.running",
}
__all__ = sorted(_HOME)


def __getattr__(name: str) -> object:
    if name in ("ir", "isa", "triton"):  # the public subpackages
        return __import__(f"drylane.{name}", fromlist=[name])
    if name not in _HOME:
        raise AttributeError(f"module 'drylane' has no attribute {name!r}")
    value = globals()[name] = getattr(__import__(_HOME[name], fromlist=[name]), name)
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOME})

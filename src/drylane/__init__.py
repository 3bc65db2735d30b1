"""Compile, check and simulate AMD GPU kernels written in MLIR."""

from typing import TYPE_CHECKING

__version__ = "0.1.0"

# Each name is imported on first use, so that a command loads only what it runs.
_HOME = {
    "Code": "drylane.driver.code",
    "DeviceMemory": "drylane.simulator.machine.device",
    "Finding": "drylane.simulator.checks.findings",
    "Kernel": "drylane.driver.code",
    "Report": "drylane.simulator.checks.findings",
    "compile": "drylane.driver.compiler",
    "compile_many": "drylane.driver.batch",
    "Diagnostic": "drylane.support.diagnostics",
    "DrylaneError": "drylane.support.diagnostics",
    "check": "drylane.portability.checking",
    "parse": "drylane.frontend.parsing",
    "run": "drylane.driver.running",
}

__all__ = [
    "Code",
    "DeviceMemory",
    "Diagnostic",
    "DrylaneError",
    "Finding",
    "Kernel",
    "Report",
    "check",
    "compile",
    "compile_many",
    "parse",
    "run",
]

if TYPE_CHECKING:
    from drylane.driver.batch import compile_many
    from drylane.driver.code import Code, Kernel
    from drylane.driver.compiler import compile
    from drylane.driver.running import run
    from drylane.frontend.parsing import parse
    from drylane.portability.checking import check
    from drylane.simulator.checks.findings import Finding, Report
    from drylane.simulator.machine.device import DeviceMemory
    from drylane.support.diagnostics import Diagnostic, DrylaneError
else:

    def __getattr__(name):
        if name in ("ir", "isa", "triton"):  # the public subpackages
            return __import__(f"drylane.{name}", fromlist=[name])
        if name not in _HOME:
            raise AttributeError(f"module 'drylane' has no attribute {name!r}")
        value = globals()[name] = getattr(__import__(_HOME[name], fromlist=[name]), name)
        return value

    def __dir__():
        return sorted({*globals(), *_HOME})

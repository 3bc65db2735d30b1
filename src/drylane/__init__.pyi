from drylane.driver.batch import compile_many
from drylane.driver.code import Code, Kernel
from drylane.driver.compiler import compile
from drylane.driver.profiling import profile
from drylane.driver.running import run
from drylane.frontend.parsing import parse
from drylane.portability.checking import check
from drylane.profiler.profiles import Profile
from drylane.simulator.checks.findings import Finding, Report
from drylane.simulator.machine.device import DeviceMemory
from drylane.support.diagnostics import Diagnostic, DrylaneError

__version__: str
__all__ = [
    "Code",
    "DeviceMemory",
    "Diagnostic",
    "DrylaneError",
    "Finding",
    "Kernel",
    "Profile",
    "Report",
    "check",
    "compile",
    "compile_many",
    "parse",
    "profile",
    "run",
]

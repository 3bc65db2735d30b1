"""Sweeps that take minutes, and run again only when what they read has changed.

`pytest -m exhaustive` skips one whose hash is as recorded. `tools/verify_tables.py` records it.
"""

import hashlib
import json
import shutil
from functools import cache
from pathlib import Path
from typing import NamedTuple

from generating.programs import output_of

ROOT = Path(__file__).resolve().parents[2]
RECORD = Path(__file__).with_suffix(".json")


class Sweep(NamedTuple):
    tests: tuple[str, ...]
    """The exhaustive tests whose IDs start so. Their files are inputs too."""
    inputs: tuple[str, ...]
    """Patterns for its generator, its tables, and the code through which it reads them."""


def _files(folder, names):
    return tuple(f"{folder}/{name}.py" for name in names.split())


_CHIPS = _files("src/drylane/target", "chips corrections requirements target_id generated/chip_*")
_INTRINSICS = (
    *_CHIPS,
    *_files("src/drylane/target", "intrinsics matrix variants generated/[iv]*_table"),
    *_files("tools/generating", "builtin_uses calls fitting probes signatures sweep"),
)
SWEEPS = {
    "intrinsics": Sweep(
        ("tests/target/test_intrinsics.py",), (*_INTRINSICS, "tools/generate_intrinsics.py")
    ),
    "isa": Sweep(
        ("tests/isa/test_table.py::test_the_generator_agrees",),
        (
            *_CHIPS,
            "src/drylane/isa/generated/*.txt",
            "src/drylane/isa/table.py",
            "tools/generate_isa.py",
            "tools/generating/isa/*.py",
            "tools/generating/isa/*.cpp",
        ),
    ),
    "assembler": Sweep(
        ("tests/isa/test_against_llvm.py",),
        (
            *_CHIPS,
            *_files("src/drylane/isa", "* syntax/*"),
            "src/drylane/isa/generated/*.txt",
            "src/drylane/target/wait_counters.py",
            "tests/support/mc.py",
        ),
    ),
    "coefficients": Sweep(
        ("tests/lowering/rules/math/test_functions.py::test_the_generator_agrees",),
        ("tools/generate_coefficients.py", "src/drylane/lowering/generated/coefficients.py"),
    ),
    "opcodes": Sweep(
        ("tests/machine/alu/test_opcodes.py",),
        (
            *_CHIPS,
            *_files("src/drylane/simulator/machine", "operands plan instructions/alu/**/* jit/*"),
            "src/drylane/isa/generated/*.txt",
            "tests/support/alu/*.py",
        ),
    ),
    "builtins": Sweep(
        ("tests/target/test_builtins.py",),
        (
            *_INTRINSICS,
            *_files("src/drylane/target", "builtins macros generated/[bm]*_table"),
            *_files("tools", "generate_builtins generate_chips generate_macros"),
            "tools/generating/subtarget_features.cpp",
        ),
    ),
}


@cache
def fingerprint(name):
    """Of the sweep's files and of LLVM's release."""
    tests, inputs = SWEEPS[name]
    release = output_of("llvm-config-22", "--version") if shutil.which("llvm-config-22") else ""
    digest = hashlib.sha256(release.encode())
    for pattern in (*(test.partition("::")[0] for test in tests), *inputs):
        paths = sorted(ROOT.glob(pattern))
        if not paths:
            raise FileNotFoundError(f"no file matches {pattern}, an input of the sweep '{name}'")
        for path in paths:
            digest.update(hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()


def is_verified(name):
    return json.loads(RECORD.read_text()).get(name) == fingerprint(name)


def record(name):
    hashes = json.loads(RECORD.read_text()) | {name: fingerprint(name)}
    RECORD.write_text(json.dumps(hashes, indent=2, sort_keys=True) + "\n")

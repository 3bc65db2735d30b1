"""Runs LLVM 22's programs."""

import subprocess
import sys
from pathlib import Path

TRIPLE = "amdgcn-amd-amdhsa"


def attempt(*command, input=""):
    return subprocess.run(list(map(str, command)), input=input, capture_output=True, text=True)


def output_of(*command, input=""):
    done = attempt(*command, input=input)
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stderr[:4000]}")
    return done.stdout


def include_folder():
    return Path(output_of("llvm-config-22", "--includedir").strip())

"""Installing the checkout, and timing whole processes."""

import compileall
import os
import shutil
import subprocess
import sys
import sysconfig
import time
import tomllib
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PACKAGE = ROOT / "src" / "drylane"

# As most releases of pip write it, with the import of re.
_LAUNCHER = r"""#!{0}/bin/python
import re
import sys
from {1} import {2}
sys.argv[0] = re.sub(r"(-script\.pyw|\.exe)?$", "", sys.argv[0])
sys.exit({2}())
"""

# A child's peak starts at its parent's size, so a small process has to be the parent.
_MEASURE_MEMORY = """
import os, sys
pid = os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ)
with open(sys.argv[1], "w") as file:
    file.write(str(os.wait4(pid, 0)[2].ru_maxrss))
"""


def install(folder):
    """What pip leaves in a new environment, with no download. Gives its folder of packages."""
    venv.create(folder, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
    shutil.copytree(PACKAGE, packages / "drylane", ignore=shutil.ignore_patterns("__pycache__"))
    compileall.compile_dir(packages, quiet=1)
    ours = (f"{entry}\n" for entry in sys.path if entry.endswith("-packages"))
    (packages / "dependencies.pth").write_text("".join(ours))
    entry = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["scripts"]["drylane"]
    (folder / "bin" / "drylane").write_text(_LAUNCHER.format(folder, *entry.split(":")))
    (folder / "bin" / "drylane").chmod(0o755)
    return packages


def run(*commands, output=os.devnull):
    """Wall seconds of `commands`, each piped into the next, and the last into `output`."""
    with open(output, "wb") as file:
        start = time.perf_counter()
        started, source = [], subprocess.DEVNULL
        for command in commands:
            sink = file if command is commands[-1] else subprocess.PIPE
            started.append(subprocess.Popen(command, stdin=source, stdout=sink))
            if len(started) > 1:
                source.close()
            source = started[-1].stdout
        failed = [process.args for process in started if process.wait()]
        seconds = time.perf_counter() - start
    if failed:
        sys.exit(f"failed: {' '.join(map(str, failed[0]))}")
    return seconds


def peak_mib(*commands, folder):
    """The peak resident memory of the largest of `commands`."""
    records = [folder / f"peak{i}" for i in range(len(commands))]
    launcher = [sys.executable, "-S", "-c", _MEASURE_MEMORY]
    run(*([*launcher, record, *rest] for record, rest in zip(records, commands, strict=True)))
    unit = 1 << 20 if sys.platform == "darwin" else 1 << 10
    return max(int(record.read_text()) for record in records) / unit

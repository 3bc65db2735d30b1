"""Time `drylane check` for every chip beside upstream MLIR 22 compiling for one.

python benchmarks/check.py [--runs 3]
"""

import argparse
import sys
import tempfile
from pathlib import Path

from processes import install, run

from workloads import upstream


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3, help="the fastest counts")
    runs = range(parser.parse_args().runs)
    gemms = {p: chip for p, chip in upstream.corpus_kernels().items() if p.parent.name == "gemms"}
    print("| Kernel | Lines | `check`, every chip | Upstream, one chip | Ratio |")
    print("|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        install(folder / "env")
        toolkit, table = upstream.lay_out_toolkit(folder / "rocm"), folder / "table"
        for path, chip in gemms.items():
            command = [folder / "env" / "bin" / "drylane", "check", path]
            ours = min(run(command, output=table) for _ in runs)
            if not table.read_text().splitlines()[1].startswith("ok"):
                sys.exit(f"wrong output: no chip takes {path.name}")
            theirs = min(run(upstream.to_code_object(path, chip, toolkit)) for _ in runs)
            lines = path.read_text().count("\n")
            print(
                f"| {path.stem} | {lines} | {ours:.2f} s | {theirs:.2f} s | {theirs / ours:.1f}x |"
            )


if __name__ == "__main__":
    main()

"""Run the long sweeps whose inputs have changed, and record each that passes."""

import argparse
import os
import subprocess
import sys

from generating.verified import ROOT, SWEEPS, is_verified, record


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=SWEEPS, help=", ".join(SWEEPS))
    parser.add_argument("-n", default="auto", help="how many processes")
    args = parser.parse_args()
    for name in args.names:
        if not is_verified(name):
            command = [sys.executable, "-m", "pytest", "-q", "-n", args.n, "-m", "exhaustive"]
            strict = os.environ | {"CI": "true"}  # a missing program fails, and verifies nothing
            if subprocess.run([*command, *SWEEPS[name].tests], cwd=ROOT, env=strict).returncode:
                sys.exit(f"the sweep '{name}' failed")
            record(name)


if __name__ == "__main__":
    main()

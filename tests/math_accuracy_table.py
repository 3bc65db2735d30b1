"""Prints the table of docs/math.md: the largest error of each built-in function, in ULP."""

import argparse

import numpy as np

from support.math_accuracy import FUNCTIONS, worst_error

TYPES = ("f32", "f16", "bf16")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=FUNCTIONS, help="ops, such as tan")
    parser.add_argument("--count", type=int, default=1 << 20, help="random arguments for each")
    options = parser.parse_args()
    print(f"| Op | {' | '.join(TYPES)} | OpenCL's bound for f32 |\n|---|---|---|---|---|")
    for name in options.names:
        errors = [np.ceil(100 * worst_error(name, type, options.count)[0]) / 100 for type in TYPES]
        cells = " | ".join(f"{error:.2f}" for error in errors)
        print(f"| `{name}` | {cells} | {FUNCTIONS[name][1]} |", flush=True)


if __name__ == "__main__":
    main()

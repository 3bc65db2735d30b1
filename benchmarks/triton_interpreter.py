"""Time Triton kernels in the machine simulator, with every check on, beside TRITON_INTERPRET=1.

    python benchmarks/triton_interpreter.py [--chipset gfx942] [--runs 5]

The kernels are those of the corpus's triton/test_right.py, and a layer norm. Each side has a
process of its own, and runs each launch once before it is timed, so Triton's cache is warm. Times
are the median CPU time of a launch. Every result is checked against torch.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from contextlib import nullcontext

from workloads.corpus import CORPUS


def measure(chipset, runs):
    """On the chip, or without one in Triton's interpreter."""
    import torch

    from drylane.triton import simulate

    sys.path.insert(0, str(CORPUS / "triton"))
    from workloads.triton_launches import launches

    torch.set_num_threads(1)
    seconds = {}
    with simulate(chipset) if chipset else nullcontext():
        for name, launch, result, want in launches("cuda" if chipset else "cpu"):
            times = []
            for _ in range(runs + 1):
                result.zero_()
                start = time.process_time()
                launch()
                times.append(time.process_time() - start)
                torch.testing.assert_close(result.float(), want, atol=5e-2, rtol=1e-2)
            seconds[name] = statistics.median(times[1:])
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--chipset", default="gfx942")
    parser.add_argument("--runs", type=int, default=5)
    args = parser.parse_args()
    if os.environ.get("TRITON_INTERPRET") == "1":
        print(json.dumps(measure(None, args.runs)))
        return
    environment = os.environ | {"TRITON_INTERPRET": "1"}
    theirs = json.loads(subprocess.check_output([sys.executable, *sys.argv], env=environment))
    ours = measure(args.chipset, args.runs)
    print(f"{'ms':<32}{'drylane':>10}{'interpreter':>13}{'ratio':>8}")
    for name in ours:
        ratio = ours[name] / theirs[name]
        print(f"{name:<32}{ours[name] * 1e3:>10.2f}{theirs[name] * 1e3:>13.2f}{ratio:>8.2f}")
    ratios = [ours[name] / theirs[name] for name in ours][:-1]
    print(f"geometric mean of the first four: {statistics.geometric_mean(ratios):.2f}")


if __name__ == "__main__":
    main()

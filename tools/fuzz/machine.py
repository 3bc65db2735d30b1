"""Fuzz the machine simulator: any code object must give a Report or a DrylaneError, and soon.

    python tools/fuzz/machine.py FIRST COUNT [KIND ...]

Each seed makes one case. A child process runs them, with a guard page after every array and every
block of the simulator's own. It prints the seeds that fail, and `--show` prints their code.
"""

import argparse
import contextlib
import ctypes
import io
import mmap
import resource
import signal
import subprocess
import sys
import traceback
from random import Random

import numpy as np
from machine_cases import KINDS, listing

import drylane
from drylane.simulator.machine.allocation import Block

SECONDS, MOST_KIB = 30, 2 << 20
CANARY = 0xA5
_protect = ctypes.CDLL(None).mprotect
_protect.argtypes = ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int


def fenced(size, alignment=1):
    """Whole pages between two that nothing may touch, and the last `size` bytes of them."""
    page = mmap.PAGESIZE
    room = -(-size // page) * page
    whole = np.frombuffer(mmap.mmap(-1, room + 2 * page, access=mmap.ACCESS_COPY), np.uint8)
    for offset in (0, page + room):
        assert _protect(whole.ctypes.data + offset, page, 0) == 0
    pages = whole[page : page + room]
    return pages, pages[(room - size) // alignment * alignment :][:size]


def _fenced_block(block, size):
    _, block.data = fenced(size, 64)
    block.address = block.data.ctypes.data


class Arrays:
    """Dense, of an odd length, with gaps, reversed and read-only. All other bytes are canaries."""

    def __init__(self, random):
        self._pages, self.all = [], []
        for size, step in ((4096, 1), (1001, 1), (2048, 2), (512, -1), (256, 1)):
            pages, data = fenced(size)
            pages[:] = CANARY
            array = data if size % 4 else data.view(np.uint32)[::step]
            array[:] = np.random.default_rng(random.getrandbits(32)).integers(0, 99, len(array))
            self._pages.append(pages)
            self.all.append(array)
        self.all[-1][:] = CANARY * 0x01010101
        self.all[-1].flags.writeable = False

    def check(self):
        for array in self.all[:-1]:
            array[:] = CANARY * 0x01010101 % (1 << 8 * array.itemsize)
        assert all((pages == CANARY).all() for pages in self._pages), "a canary has changed"


def run_case(seed, kinds, show=False):
    """Whether the kernel ran to its end."""
    random = Random(seed)
    arrays, memory = Arrays(random), drylane.DeviceMemory()
    spans = [(memory.add(array), array.nbytes) for array in arrays.all]
    code, arguments, options = KINDS[kinds[seed % len(kinds)]](random, spans)
    options |= {"sanitize": random.random() < 0.6, "max_steps": 2000, "memory": memory}
    if show:
        print(options, listing(code), sep="\n", file=sys.stderr)
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            str(drylane.run(code, *arguments, **options))
    except drylane.DrylaneError as error:
        str(error)
        return False
    finally:
        arrays.check()
        assert resource.getrusage(resource.RUSAGE_SELF).ru_maxrss < MOST_KIB, "too much memory"
    return True


def _child(seeds, kinds, show):
    Block.__init__ = _fenced_block
    for seed in seeds:
        signal.setitimer(signal.ITIMER_PROF, SECONDS)  # which kills
        try:
            print("ran" if run_case(seed, kinds, show) else "refused", flush=True)
        except Exception as error:
            print(traceback.format_exc(-4), flush=True, file=sys.stderr)
            sys.exit(repr(error)[:200])


def outcomes(first, count, kinds=tuple(KINDS)):
    """For each seed `ran`, `refused`, or else what went wrong."""
    found = {}
    while (seed := first + len(found)) < first + count:
        command = [sys.executable, "-X", "faulthandler", __file__, "--child"]
        command += [str(seed), str(count - len(found)), *kinds]
        done = subprocess.run(command, capture_output=True, text=True)
        found |= dict(enumerate(done.stdout.split(), seed))
        if done.returncode:
            found[first + len(found)] = f"status {done.returncode}\n{done.stderr[:1500]}"
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first", type=int)
    parser.add_argument("count", type=int)
    parser.add_argument("kinds", nargs="*", default=list(KINDS), help=", ".join(KINDS))
    parser.add_argument("--show", action="store_true")
    parser.add_argument("--child", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.child or options.show:
        seeds = range(options.first, options.first + options.count)
        return _child(seeds, options.kinds, options.show)
    found = outcomes(options.first, options.count, options.kinds)
    faults = {seed: text for seed, text in found.items() if text not in ("ran", "refused")}
    for seed, text in faults.items():
        print(f"seed {seed}: {text}")
    print(f"{len(faults)} faults; {[*found.values()].count('ran')} kernels ran to their end")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())

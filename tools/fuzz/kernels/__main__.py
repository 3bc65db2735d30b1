"""Hunt for miscompiles with random kernels. In the folder `tools`:

    python -m fuzz.kernels FAULTS [--kernels 1000] [--seed 0] [--chips gfx942,...] [--levels 0,2]

Each kernel that differs, aborts or has a finding is reduced, and goes to the folder FAULTS with its
LLVM IR and assembly. With --bare the workarounds are off, and it names
the one that each fault needs.
"""

import argparse
import gc
import os
import sys
from collections import Counter
from contextlib import suppress
from pathlib import Path

from drylane import DrylaneError

from .hunting import CHIPS, KERNELS, LEVELS, batch
from .judging import SWITCH, Build, faults, needed_row
from .program import kernel_text, module_text
from .reducing import reduce


def save(path, results, setting, kind):
    def is_faulty(candidate):
        [fault] = faults([candidate], setting)
        return fault and fault.kind == kind

    results = reduce(results, is_faulty)
    [fault], text = faults([results], setting), kernel_text(results, "k")
    lines = [str(setting), *(fault or (kind, "only among the other kernels of its seed"))]
    comment = "".join(f"// {line}\n" for line in "\n".join(lines).splitlines())
    path.with_suffix(".mlir").write_text(comment + module_text([text]))
    with suppress(DrylaneError):
        build = Build([results], setting)
        path.with_suffix(".ll").write_text(build.llvm_ir)
        path.with_suffix(".s").write_bytes(build.generated("asm"))


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition(".")[0])
    parser.add_argument("faults", type=Path)
    parser.add_argument("--kernels", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0, help=f"the first; each is {KERNELS} kernels")
    parser.add_argument("--chips", type=lambda text: text.split(","), default=CHIPS)
    parser.add_argument("--levels", type=lambda text: [*map(int, text.split(","))], default=LEVELS)
    parser.add_argument("--reduce", type=int, default=30, help="at most so many of one kind")
    parser.add_argument("--bare", action="store_true", help="switch the workarounds off")
    args = parser.parse_args()
    if args.bare:
        os.environ[SWITCH] = "all"
    args.faults.mkdir(parents=True, exist_ok=True)
    gc.set_threshold(50_000)
    count, kinds = 0, Counter()
    with suppress(KeyboardInterrupt):
        while count < args.kernels:
            seed = args.seed + count // KERNELS
            kernels, setting = batch(seed, args.chips, args.levels)
            found = [(i, fault.kind) for i, fault in enumerate(faults(kernels, setting)) if fault]
            count += KERNELS
            for i, kind in found:
                row = needed_row(kernels[i], setting) if args.bare else None
                kind = f"needs {row}" if row else kind
                kinds[kind] += 1
                print(f"{seed}-{i} {setting.chip} -O{setting.opt_level}: {kind}", flush=True)
                if not row and kinds[kind] <= args.reduce:
                    save(args.faults / f"{seed}-{i}", kernels[i], setting, kind)
            if count % 500 == 0 and count < args.kernels:
                print(f"{count} kernels so far", flush=True)
    print(f"{count} kernels, {kinds.total()} faults")
    return bool(kinds)


sys.exit(main())

"""Fuzz every path that MLIR takes: any input must give a result or a located DrylaneError.

    python tools/fuzz/mlir.py FAULTS [--seconds 180] [--llvm 0.02] [--dialect vector] [FILE ...]
    python tools/fuzz/mlir.py FAULTS --atheris       # after `pip install atheris`

It swaps the types, numbers, operands and attributes of valid files: the tests' samples of every op,
and the ops of each FILE. With --atheris, the reader's coverage guides changes to the bytes.
The shortest input for each kind of fault goes to the folder FAULTS, with the traceback beside it.
Run again without --atheris, it first tries what is there, and removes what no longer fails.
"""

import argparse
import contextlib
import random
import re
import resource
import signal
import sys
import tempfile
import time
import traceback
import zlib
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[2] / "tests"))

SLOW_SECONDS = 4
MEMORY_BYTES = 3 << 30


class Faults:
    def __init__(self, folder):
        self.folder = folder
        self.shortest = {}
        folder.mkdir(parents=True, exist_ok=True)

    def try_again(self):
        for path in sorted(self.folder.glob("*.mlir")):
            text = path.read_text(errors="surrogateescape")
            report = path.with_suffix(".txt")
            seed, through_llvm = map(int, report.read_text().split()[:2])
            path.unlink()
            report.unlink()
            self.attempt(text, seed, through_llvm)

    def attempt(self, text, seed, through_llvm=False):
        from support.fuzzing import check_everything

        signal.setitimer(signal.ITIMER_PROF, SLOW_SECONDS)
        try:
            check_everything(text, random.Random(seed), through_llvm)
        except Exception as error:
            signal.setitimer(signal.ITIMER_PROF, 0)
            kind = kind_of(error)
            if len(text) < self.shortest.get(kind, sys.maxsize):
                self.shortest[kind] = len(text)
                report = f"{seed} {through_llvm:d}\n{traceback.format_exc(limit=-6)}"
                for suffix, content in ((".mlir", text), (".txt", report)):
                    (self.folder / (kind + suffix)).write_text(content, errors="surrogateescape")
        signal.setitimer(signal.ITIMER_PROF, 0)


def kind_of(error):
    """Where it was raised; for a broken promise, its words without the names and numbers."""
    frames = traceback.extract_tb(error.__traceback__)
    place = next((f for f in reversed(frames) if "drylane" in f.filename), frames[-1])
    if isinstance(error, AssertionError):
        words = re.sub(r"<string>\S*|(?<!\w)'.*?'|<.*>|\w*\d\w*", "", str(error).partition("\n")[0])
        return "-".join(re.findall(r"[A-Za-z]+", words))[:90]
    return f"{type(error).__name__}-{Path(place.filename).stem}-{place.name.strip('<>')}"


def too_slow(*_):
    raise TimeoutError


def by_structure(args, faults):
    from drylane import DrylaneError

    from support.fuzzing import mutate
    from support.samples import one_op_kernels, samples

    groups = {name: dict.fromkeys(texts) for name, texts in samples().items()}
    for path in args.files:
        with contextlib.suppress(DrylaneError):
            for dialect, text in one_op_kernels(path.read_text()):
                groups.setdefault(dialect, {})[text] = None
    chosen = [list(groups[name]) for name in args.dialect or groups]
    weights = [len(texts) ** 0.5 for texts in chosen]
    rng, end, count = random.Random(args.seed), time.monotonic() + args.seconds, 0
    while time.monotonic() < end:
        [texts] = rng.choices(chosen, weights)
        text = mutate(rng.choice(texts), rng, donor=rng.choice(texts))
        faults.attempt(text, rng.getrandbits(32), rng.random() < args.llvm)
        count += 1
    print(f"{count} inputs, {len(faults.shortest)} kinds of fault")


def by_coverage(args, faults):
    import atheris

    with atheris.instrument_imports(include=["drylane"]):
        from drylane.support.files import decode

        from support.samples import samples

        texts = [text for group in samples().values() for text in group[:: len(group) // 40 + 1]]
    with tempfile.TemporaryDirectory() as seeds:
        for i, text in enumerate(texts):
            Path(seeds, str(i)).write_text(text)
        flags = f"-max_total_time={args.seconds} -max_len=3000 -verbosity=0 -print_final_stats=1"
        atheris.Setup(
            [sys.argv[0], seeds, *flags.split()],
            lambda data: faults.attempt(decode(data), zlib.crc32(data)),
        )
        atheris.Fuzz()


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("faults", type=Path)
    parser.add_argument("files", type=Path, nargs="*")
    parser.add_argument("--seconds", type=int, default=180)
    parser.add_argument("--seed", type=int)
    parser.add_argument("--llvm", type=float, default=0.02, help="the share that goes on to LLVM")
    parser.add_argument("--dialect", action="append", help="also `whole` or `spellings`")
    parser.add_argument("--atheris", action="store_true")
    args = parser.parse_intermixed_args()
    signal.signal(signal.SIGPROF, too_slow)
    faults = Faults(args.faults)
    if args.atheris:
        by_coverage(args, faults)
    else:
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
        faults.try_again()
        by_structure(args, faults)


if __name__ == "__main__":
    main()

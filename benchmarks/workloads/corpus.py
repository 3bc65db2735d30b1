"""Where the corpus is, and the launches and the values of its kernels."""

import os
from pathlib import Path

import ml_dtypes
import numpy as np

_BESIDE = Path(__file__).resolve().parents[3] / "shared" / "corpus"
CORPUS = Path(os.environ.get("DRYLANE_CORPUS", _BESIDE))


def arrays(entry):
    """The arguments, and what they must be afterwards."""
    with np.load(CORPUS / f"{entry['stem']}.npz") as file:

        def load(prefix, i):
            array, name = file[f"{prefix}{i}"], entry.get("dtypes", {}).get(f"arg{i}")
            return array.view(getattr(ml_dtypes, name)) if name else array

        numbers = range(sum(name.startswith("arg") for name in file))
        wants = [load("want" if f"want{i}" in file else "arg", i) for i in numbers]
        return [load("arg", i) for i in numbers], wants


def launch(entry):
    return {key: entry.get(key) for key in ("chipset", "grid", "block", "kernel", "wave")}


def agree(entry, found, wants):
    with np.errstate(invalid="ignore"):
        return all(
            np.allclose(a.astype(float), b.astype(float), entry["rtol"], entry["atol"], True)
            for a, b in zip(found, wants, strict=True)
        )

"""The launches and the values of the corpus's kernels. The compile benchmark shares this."""

import ml_dtypes
import numpy as np

from support import corpus_path


def arrays(entry):
    """The arguments, and what they must be afterwards."""
    with np.load(corpus_path(f"{entry['stem']}.npz")) as file:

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

"""A wait, a barrier or an s_nop that is taken out of the corpus's assembly is reported."""

import pytest
from mutate_assembly import correct_entries, trials

from support import corpus_path


def outcomes(kind, each, keep=lambda stem: True):
    corpus_path("wave/index.json")
    entries = (entry for entry in correct_entries() if keep(entry["stem"]))
    return [trial.outcome for entry in entries for trial in trials(entry, [kind], each, 0)]


@pytest.mark.parametrize(
    ("kind", "stem"),
    [
        ("s_waitcnt", "kernels/matmul_lds"),
        ("s_waitcnt", "wave/gfx1201_gemm_wmma"),
        ("s_barrier", "kernels/matmul_lds"),
        ("s_nop", "wave/gfx950_gemm_gather_to_lds"),
    ],
)
def test_omissions_are_reported(kind, stem):
    assert outcomes(kind, 3, stem.__eq__).count("reported") >= 2


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    ("kind", "rate"), [("s_waitcnt", 0.85), ("s_barrier", 0.75), ("s_nop", 0.65)]
)
def test_the_rates_over_the_corpus(kind, rate):
    """The manuals do not ask for a fifth of LLVM's s_nops; docs/two-simulators.md has them."""
    found = outcomes(kind, 4)
    assert found.count("reported") >= rate * (len(found) - found.count("unreached"))

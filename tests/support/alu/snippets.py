"""A few lines of assembly on one wave, against a function of NumPy arrays."""

from types import SimpleNamespace
from typing import NamedTuple

import numpy as np

from drylane.target import Target

from support.alu.kernels import Trial, run_trials

ACTIVE = 0xF7FEDFFB_BFFFF6DE


class Snippet(NamedTuple):
    """v1 to v4 hold random `a`, `b`, `c` and `d`. `answer` gives v4, or a tuple of it and v3."""

    text: str
    answer: object
    active: int = 2**64 - 1


def low(x):
    return x & 0xFFFF


def high(x):
    return x >> 16


def halves(lower, upper):
    return low(bits(lower)) | bits(upper) << 16


def f16(x):
    return low(x).astype(np.uint16).view(np.float16)


def f32(x):
    return x.view(np.float32)


def bits(x):
    x = np.asarray(x)
    return (x.view(f"u{x.itemsize}") if x.dtype.kind in "fV" else x).astype(np.uint32)


def check_snippets(snippets, chip, wave=None, **options):
    """The random words are ordinary numbers as an f32, and as two f16 or bf16."""
    size = Target.parse(chip, wave).wave
    random = np.random.default_rng(0).normal(0, 2, (4, 2 * size))
    a, b, c, d = random.astype(np.float16).view(np.uint32)
    move = "s_mov_b32 exec_lo, {}" + "\ns_mov_b32 exec_hi, {}" * (size == 64)
    trials = [
        Trial(
            "\n".join(
                [
                    move.format(each.active % 2**32, each.active >> 32),
                    each.text,
                    move.format(-1, -1),
                ]
            ),
            {1: a, 2: b, 3: c, 4: d},
            (4, 3),
        )
        for each in snippets
    ]
    wrong = []
    for snippet, outputs in zip(snippets, run_trials(trials, chip, wave, **options), strict=True):
        active = np.array([snippet.active >> lane & 1 for lane in range(size)], bool)
        with np.errstate(all="ignore"):
            wanted = snippet.answer(
                SimpleNamespace(a=a, b=b, c=c, d=d, lane=np.arange(size), active=active)
            )
        for got, each in zip(
            outputs, wanted if isinstance(wanted, tuple) else [wanted], strict=False
        ):
            if (differs := got != (right := np.broadcast_to(bits(each), size))).any():
                lane = differs.argmax()
                wrong.append(
                    f"{snippet.text}: lane {lane} has {got[lane]:#x}, not {right[lane]:#x}"
                )
    assert not wrong, "\n".join(wrong)

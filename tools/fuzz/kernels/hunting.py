"""The kernels and the setting that a seed stands for."""

import random

from . import recipes  # noqa: F401
from .generating import Generator
from .judging import Setting

CHIPS = "gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1201"
LEVELS = 0, 2, 3
KERNELS = 20
"""For each seed."""


def batch(seed, chips=CHIPS, levels=LEVELS):
    """Seeds in a row take the chips and levels in turn. Every fifth runs with the checks on."""
    rng, chip = random.Random(seed), chips[seed % len(chips)]
    level = levels[seed // len(chips) % len(levels)]
    wave = 64 if chip[:5] in ("gfx10", "gfx11") or chip.startswith("gfx120") else None
    setting = Setting(chip, level, wave if rng.random() < 0.2 else None, seed // 50, seed % 5 == 0)
    return [Generator(rng).kernel() for _ in range(KERNELS)], setting

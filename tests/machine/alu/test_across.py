"""Instructions that reach other lanes, other registers or EXEC."""

import pytest

from support.alu.across import SNIPPETS
from support.alu.snippets import check_snippets


@pytest.mark.parametrize(("chip", "wave"), SNIPPETS)
def test_values(chip, wave):
    check_snippets(SNIPPETS[chip, wave], chip, wave)

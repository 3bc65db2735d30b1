"""A seeded part of the hunt for miscompiles, which is in tools/fuzz/kernels."""

import re
from pathlib import Path

import pytest
from fuzz.kernels.hunting import CHIPS, LEVELS, batch
from fuzz.kernels.judging import SWITCH, faults, needed_row
from fuzz.kernels.program import kernel_text, load
from fuzz.kernels.recipes.floats import number
from fuzz.kernels.recipes.pieces import op
from fuzz.kernels.reducing import reduce
from fuzz.kernels.values import Type

from drylane.codegen.workarounds.table import WORKAROUNDS


@pytest.mark.exhaustive
@pytest.mark.parametrize("seed", range(len(CHIPS) * len(LEVELS)))
def test_machine_code_agrees_with_its_source(seed):
    assert not list(filter(None, faults(*batch(seed))))


def test_a_fault_is_found_reduced_and_named(monkeypatch):
    kernels, setting = batch(7)
    x, y = load(Type("f32"), 0), load(Type("f32"), 1)
    negated = op("arith.subf", number(x.type, 0.0), op("math.floor", x))
    kernel = [kernels[0][0], op("math.absf", y), op("arith.mulf", negated, op("math.ceil", y))]
    assert faults([kernel], setting) == [None]
    monkeypatch.setenv(SWITCH, "all")
    assert faults([kernel], setting)[0].kind == "difference"
    assert needed_row(kernel, setting) == "added-zero"
    small = reduce(kernel, lambda candidate: faults([candidate], setting) != [None])
    assert re.findall(r"arith\.\w+f\b|math\.\w+", kernel_text(small, "k")) == [
        "arith.subf",
        "arith.mulf",
    ]


def test_the_docs_list_every_workaround():
    page = (Path(__file__).parents[2] / "docs/llvm-faults.md").read_text()
    listed = re.findall(r"^\| `([-\w]+)` \|", page, re.MULTILINE)
    assert sorted(listed) == sorted(row.name for row in WORKAROUNDS)

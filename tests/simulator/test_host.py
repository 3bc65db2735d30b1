"""What both simulators share: the caller's arrays and numbers, and the folding of findings."""

import numpy as np
import pytest

from drylane.simulator.checks.findings import Culprits
from drylane.simulator.checks.journal import Journal
from drylane.simulator.checks.sites import Site
from drylane.simulator.host.arguments import fitted
from drylane.simulator.host.arrays import Span

from support.simulator import ints, kernel, run

BASE = np.arange(120, dtype=np.int16).reshape(4, 5, 6)
WHO = Culprits((0, 0, 0), [0])


@pytest.mark.parametrize("view", [BASE, BASE.T, BASE[::-1, 1::2, ::-3], BASE[2, 3, 4:5], BASE[:0]])
def test_a_span_knows_the_element_of_each_byte(view):
    span, found = Span(view), set()
    for offset in range(span.size):
        index = span.element_at(offset)
        assert (index is not None) == span.owned[offset] == span.covers(np.array(offset), 1)
        if index is not None:
            assert view[index] == span.data.view(np.int16)[offset // 2]
            found.add(index)
    assert len(found) == view.size


def test_a_number_is_fitted_to_a_size():
    assert fitted(-2, 2) == fitted(65534, 2) == np.int16(-2).tobytes()
    assert fitted(0, 12) == bytes(12)
    for dtype in (np.float16, np.float32, np.float64):
        assert fitted(1.5, dtype().itemsize) == dtype(1.5).tobytes()
    for value in (65536, -32769, 70000.0, np.int32(1), b"abc", "ab"):
        with pytest.raises(ValueError, match="fits 2 bytes"):
            fitted(value, 2)


def test_stray_accesses_to_three_buffers_on_one_line_are_three_findings():
    body = " ".join(f"memref.store %ti, %{name}[%t]" for name in "abdd")
    text = kernel(", ".join(f"%{name}: memref<?xi32>" for name in "abd"), body)
    report = run(text, ints(1), ints(2), ints(3))
    assert [f.buffer[:10] for f in report.findings] == [f"argument {i}" for i in range(3)]
    assert repr(report) == str(report)
    assert report.findings[2].message in repr(report.findings)


def test_instructions_without_lines_fold_by_site():
    journal = Journal()
    first, second = (Site(None, "ds_read_b32 v1, v0", address) for address in (0x10, 0x18))
    for site in (first, second, first):
        journal.add("hazard", [site], "too soon", WHO)
    findings = journal.report().findings
    assert [(f.address, f.lines) for f in findings] == [(0x10, ()), (0x18, ())]
    assert "0x18: ds_read_b32 v1, v0" in str(findings[1])

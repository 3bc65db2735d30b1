"""What fails a launch, and what it says."""

import linecache
import math

import pytest
import torch
import triton
import triton.language as tl
from triton.language.extra import libdevice

from drylane import DrylaneError
from drylane.triton import simulate


@triton.jit
def copy(x, y, N: tl.constexpr):
    i = tl.arange(0, N)
    tl.store(y + i, tl.load(x + i))


def test_a_finding_names_the_line_the_parameter_and_the_element(session):
    with pytest.raises(DrylaneError) as caught:
        copy[(1,)](torch.ones(256).cuda(), torch.ones(300).cuda()[:250], 256)
    [finding] = session.findings
    assert linecache.getline(__file__, finding.lines[0]).startswith("    tl.store(y + i")
    first, source, *_ = str(caught.value).splitlines()
    assert first.startswith(f"{__file__}:{finding.lines[0]}:5: out-of-bounds: store of 4 bytes")
    assert "at element 250 of y, which has 250 elements" in first
    assert source == "    tl.store(y + i, tl.load(x + i))"


def test_an_error_of_the_whole_launch_shows_the_definition(session):
    with pytest.raises(DrylaneError, match=r"py:\d+:1: error: .* negative size\ndef copy\(x, y"):
        copy[(-1,)](torch.ones(256), torch.ones(256), 256)


def test_views_of_one_storage_keep_their_own_bounds(session):
    left, right = torch.ones(256, 2, device="cuda").unbind(1)
    with pytest.raises(DrylaneError, match="at element 1 of x, between its elements"):
        copy[(1,)](left, right, 256)
    assert [finding.buffer for finding in session.findings] == ["x", "y"]


@triton.jit
def move(x, y, source, target, n):
    i = tl.arange(0, 64)
    tl.store(y + i + target, tl.load(x + i + source, i < n), i < n)


@pytest.mark.parametrize("session", ["gfx942", "gfx1250"], indirect=True)
def test_a_buffer_instruction_does_not_hide_a_negative_offset(session):
    x, y = torch.arange(60.0), torch.zeros(60)
    move[(1,)](x, y, 2, 3, 57)  # with masked lanes, whose offset is negative too
    assert y.tolist() == [0, 0, 0, *range(2, 59)]
    with pytest.raises(DrylaneError, match=r"load of 4 bytes at element -2 of x, .* lanes 0-1 of"):
        move[(1,)](x, y, -2, 3, 57)
    with pytest.raises(DrylaneError, match=r"store of 4 bytes at element -1 of y, .* lane 0 of"):
        move[(1,)](x, y, 2, -1, 57)


@triton.jit
def load_unmasked(x, y, n):
    i = tl.arange(0, 1024)
    tl.store(y + i, tl.load(x + i), i < n)


def test_a_vector_load_may_not_run_past_the_end_though_the_rest_is_unused(session):
    with pytest.raises(DrylaneError, match="16 bytes at element 1020 of x, which has 1023"):
        load_unmasked[(1,)](torch.ones(1023), torch.ones(1023), 1023)
    assert len(session.findings) == 1


def test_a_kernel_may_be_allowed_the_whole_storage():
    y = torch.zeros(300)
    with simulate("gfx942"), pytest.raises(DrylaneError, match="use --drylane-bounds storage"):
        copy[(1,)](torch.ones(256), y[4:8], 256)
    with simulate("gfx942", bounds="storage"):
        copy[(1,)](torch.ones(256), y[4:8], 256)
        assert y.tolist() == [0] * 4 + [1] * 256 + [0] * 40
        with pytest.raises(DrylaneError, match="at element 300 of the storage of y, which has 300"):
            copy[(1,)](torch.ones(256), y[48:], 256)


@pytest.mark.parametrize("options", [{"sanitize": False}, {"allow": ["out-of-bounds"]}])
def test_checks_can_be_turned_off(options):
    y = torch.zeros(256)
    with simulate("gfx942", **options) as session:
        copy[(1,)](torch.ones(256), y[:250], 256)
    assert y.sum() == 250 and len(session.findings) == ("allow" in options)


@triton.jit
def count(counter, out, BARRIER: tl.constexpr, USE: tl.constexpr):
    """Every wave loads the counter, and only the first stores it."""
    tl.debug_barrier()
    old = tl.load(counter)
    if BARRIER:
        tl.debug_barrier()
    tl.store(counter, old + 1)
    if USE:
        tl.store(out + tl.arange(0, 256), old != 0)


@pytest.mark.parametrize("session", ["gfx942", "gfx1201"], indirect=True)
def test_a_spare_wave_races_only_if_it_uses_what_it_read(session):
    counter, out = torch.tensor([5]).cuda(), torch.zeros(256).cuda()
    count[(1,)](counter, out, False, False)
    count[(1,)](counter, out, True, True)
    assert counter.item() == 7
    with pytest.raises(DrylaneError, match=r"race: this read of counter .* no barrier lies"):
        count[(1,)](counter, out, False, True)
    assert len(session.findings) == 1


@triton.jit
def branch(x, out, STORES: tl.constexpr):
    old = tl.load(x)
    tl.store(x, libdevice.tanh(old))
    if STORES and old > 0:
        tl.store(out + tl.arange(0, 256), 1)


def test_a_spare_wave_may_branch_if_it_stores_nothing(session):
    x, out = torch.tensor([0.9]).cuda(), torch.zeros(256).cuda()
    branch[(1,)](x, out, False)
    assert x.item() == pytest.approx(math.tanh(0.9))
    with pytest.raises(DrylaneError, match="race: this read of x"):
        branch[(1,)](x, out, True)


@triton.jit
def add_rows(x, rows):
    for row in range(rows):
        i = row * 32 + tl.arange(0, 32)
        tl.store(x + i, tl.load(x + i) + 1)


def test_spare_waves_do_not_overtake_in_a_long_loop(session):
    add_rows[(1,)](x := torch.zeros(5000, 32).cuda(), 5000)
    assert x.eq(1).all()


@triton.jit
def shift(x):
    i = tl.arange(0, 256)
    tl.store(x + i, tl.load(x + i + 1))


def test_waves_that_shift_a_tensor_in_place_race(session):
    with pytest.raises(DrylaneError, match="race: this write of x at element 64"):
        shift[(1,)](torch.arange(257.0).cuda())


@pytest.mark.parametrize(
    ("chip", "options", "message"),
    [
        ("gfx9-generic", {}, "Triton compiles for one chip"),
        ("gfx900", {}, "Triton does not compile for gfx900"),
        ("gfx942", {"allow": "races"}, "did you mean race"),
        ("gfx942", {"autotune": True}, "autotune must be"),
    ],
)
def test_bad_options(chip, options, message):
    with pytest.raises(DrylaneError, match=message), simulate(chip, **options):
        pass


def test_an_unknown_release_is_refused(monkeypatch):
    monkeypatch.setattr(triton, "__version__", "3.90.0")
    with pytest.raises(DrylaneError, match=r"this is Triton 3\.90\.0"), simulate("gfx942"):
        pass


@triton.jit
def fetch(x, out, distance):
    tl.store(out, tl.load(x + distance + tl.arange(0, 1)).sum())


def test_the_distance_to_another_tensor_does_not_lead_back_into_this_one(session):
    x, y, out = (torch.full((4096,), value, device="cuda") for value in (1.0, 2.0, 0.0))
    try:
        fetch[(1,)](x, out, (y.data_ptr() - x.data_ptr()) // 4)
    except DrylaneError as error:
        assert "out-of-bounds" in str(error)
    else:
        assert out[0] == 2

"""Loads that transpose. Each case lists the lanes that fetch for the first teams of lanes."""

import numpy as np
import pytest

from drylane.target import Target

from support.registers import run_on_registers, wait_for_all

CASES = [
    ("gfx950", "ds_read_b64_tr_b16", 16, [[0, 4, 8, 12], [1, 5, 9, 13], [2, 6, 10, 14], [3, 7, 11, 15]]),
    ("gfx950", "ds_read_b64_tr_b8", 8, [range(0, 16, 2), range(1, 16, 2)]),
    ("gfx950", "ds_read_b96_tr_b6", 6, [range(16)]),
    ("gfx950", "ds_read_b64_tr_b4", 4, [range(16)]),
    ("gfx1201", "global_load_tr_b128", 16, [range(8)]),
    ("gfx1201", "global_load_tr_b64", 8, [range(8)]),
    ("gfx1250", "ds_load_tr16_b128", 16, [range(8)]),
    ("gfx1250", "ds_load_tr8_b64", 8, [[0, 1, 2, 3, 8, 9, 10, 11], [4, 5, 6, 7, 12, 13, 14, 15]]),
    ("gfx1250", "global_load_tr8_b64", 8, [[0, 1, 2, 3, 8, 9, 10, 11], [4, 5, 6, 7, 12, 13, 14, 15]]),
    ("gfx1250", "ds_load_tr4_b64", 4, [[*range(8), *range(16, 24)], [*range(8, 16), *range(24, 32)]]),
]  # fmt: skip


def run(chip, name, words, wave=None, before="", after="", offset=0):
    """Each lane fetches its own 16 bytes. Gives those, the result in v8 on, and the report."""
    target = Target.parse(chip, wave)
    registers = np.zeros((12, target.wave), np.uint32)
    fetched = np.random.default_rng(1).integers(0, 2**32, (target.wave, 4), np.uint32)
    registers[4:8], result = fetched.T, f"v[8:{7 + words}]"
    text = f"v_lshlrev_b32 v2, 4, v0\ns_load_dwordx2 s[4:5], s[0:1], 8\n{wait_for_all(target)}"
    if name.startswith("ds"):
        text += f"ds_write_b128 v2, v[4:7]\n{before}\n{name} {result}, v2 offset:{offset}\n{after}"
    else:
        text += f"{name} {result}, v2, s[4:5]"
    lds = {"group_segment_fixed_size": 2048}
    held = fetched if name.startswith("ds") else fetched[:32]
    registers, report = run_on_registers(text, target, registers, held, directives=lds)
    return fetched, np.ascontiguousarray(registers[8 : 8 + words].T), report


def elements(words, bits, count):
    flat = np.unpackbits(words.view(np.uint8), axis=1, bitorder="little")
    return flat[:, : bits * count].reshape(len(words), count, bits) @ (1 << np.arange(bits))


def transposed(fetched, bits, teams):
    teams = np.array([list(team) for team in teams])
    count = teams.shape[1]
    sources = np.concatenate([teams + first for first in range(0, len(fetched), teams.size)])
    return elements(fetched, bits, count)[sources].swapaxes(1, 2).reshape(-1, count)


@pytest.mark.parametrize(("chip", "name", "bits", "teams"), CASES, ids=[c[1] for c in CASES])
def test_each_lane_gets_one_element_from_each_lane_of_its_team(chip, name, bits, teams):
    count = len(teams[0])
    fetched, got, report = run(chip, name, bits * count // 32)
    np.testing.assert_array_equal(elements(got, bits, count), transposed(fetched, bits, teams))
    assert not report.findings


def test_in_wave64_half_of_the_lanes_fetch_for_all():
    fetched, got, report = run("gfx1201", "global_load_tr_b128", 2, wave=64)
    want = transposed(fetched[:32], 16, [range(8)])
    np.testing.assert_array_equal(elements(got, 16, 4), np.concatenate(np.split(want, 2, 1)))
    assert not report.findings


def test_gfx1250_ignores_exec_in_lds():
    masks = {"before": "s_mov_b32 exec_lo, 1", "after": "s_mov_b32 exec_lo, -1"}
    fetched, got, report = run("gfx1250", "ds_load_tr16_b128", 4, **masks)
    np.testing.assert_array_equal(elements(got, 16, 8), transposed(fetched, 16, [range(8)]))
    assert not report.findings


@pytest.mark.parametrize(
    ("changes", "kind", "words"),
    [
        ({"before": "s_mov_b64 exec, 7", "after": "s_mov_b64 exec, -1"}, "undefined-behavior", "all lanes"),
        ({"offset": 4}, "undefined-behavior", "not aligned to 8"),
        ({"offset": 1024}, "uninitialized", "LDS"),
        ({"after": "v_mov_b32 v3, v9"}, "missing-wait", "v9"),
    ],
)  # fmt: skip
def test_misuse_is_reported(changes, kind, words):
    *_, report = run("gfx950", "ds_read_b64_tr_b16", 2, **changes)
    assert {finding.kind for finding in report.findings} == {kind}
    assert words in report.findings[0].message

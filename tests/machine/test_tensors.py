"""gfx1250's tensor copies, against NumPy's slicing."""

import numpy as np
import pytest

from drylane.support.diagnostics import DrylaneError
from drylane.target import tensor_descriptor as tdm

from support.machine import run_assembly

LDS_BYTES = 4096
LOAD, STORE = "tensor_load_to_lds", "tensor_store_from_lds"


def descriptor(first, argument, rows=None, **fields):
    """Instructions that put it into 20 SGPRs, for the array at that byte of the arguments."""
    fields = {"count": 1, "type": tdm.IMAGE_TYPE} | fields
    third = tdm.ITERATION if fields.get("iterate") else tdm.FOURTH_DIMENSION
    layouts, words = (tdm.ADDRESSES, tdm.SHAPE, third, tdm.FIFTH_DIMENSION), []
    for layout, count in zip(layouts, tdm.GROUP_WORDS, strict=True):
        bits = layout.pack(**{name: value for name, value in fields.items() if name in layout})
        words += [bits >> 32 * n & 0xFFFFFFFF for n in range(count)]
    if rows is not None:
        words[12:] = np.frombuffer(rows.tobytes().ljust(32, b"\0"), np.uint32).tolist()
    text = "".join(f"s_mov_b32 s{first + n}, {word}\n" for n, word in enumerate(words))
    text += f"s_load_b64 s[{first + 2}:{first + 3}], s[0:1], {argument}\ns_wait_kmcnt 0\n"
    return text + f"s_bitset1_b32 s{first + 3}, 31\n"


def copy(name, first):
    groups = ((0, 3), (4, 11), (12, 15), (16, 19))
    return f"{name} {', '.join(f's[{first + a}:{first + b}]' for a, b in groups)}\n"


def run(text, *arrays, **options):
    lds = {"group_segment_fixed_size": LDS_BYTES}
    return run_assembly(text, "gfx1250", *arrays, directives=lds, **options)


def through_lds(name, array, **fields):
    """LDS starts as the bytes 1, 2, 3 and so on. Gives what it holds in the end, and the report."""
    lds = (np.arange(LDS_BYTES) % 251 + 1).astype(np.uint8)
    text = descriptor(8, 0, size0=LDS_BYTES, tile0=LDS_BYTES) + descriptor(28, 8, **fields)
    text += "s_mov_b32 exec_lo, 0\n" + copy(LOAD, 8) + copy(name, 28) + copy(STORE, 8)
    report = run(text + "s_wait_tensorcnt 0", lds, array)
    return lds.view(array.dtype), report


def numbers(shape, dtype):
    return (np.arange(np.prod(shape)) + 1).astype(dtype).reshape(shape)


def shape_fields(array, tile):
    fields = {"log2_bytes": array.itemsize.bit_length() - 1}
    for n, (size, extent) in enumerate(zip(array.shape[::-1], tile[::-1], strict=True)):
        fields |= {f"size{n}": size, f"tile{n}": extent}
    strides = array.strides[::-1][1:]
    return fields | {f"stride{n}": stride // array.itemsize for n, stride in enumerate(strides)}


TILES = [
    (np.uint16, (20, 40), (16, 32)),
    (np.uint16, (5, 11), (8, 16)),
    (np.uint8, (9, 7), (10, 5)),
    (np.uint64, (2, 3, 2, 3, 4), (3, 2, 2, 4, 3)),
]


@pytest.mark.parametrize(("dtype", "shape", "tile"), TILES)
def test_a_load_gives_zeros_outside_the_tensor(dtype, shape, tile):
    array = numbers(shape, dtype)
    lds, report = through_lds(LOAD, array, **shape_fields(array, tile))
    want = np.pad(array, [(0, extent) for extent in tile])[tuple(map(slice, tile))]
    np.testing.assert_array_equal(lds[: want.size].reshape(tile), want)
    assert lds[want.size :].all() and not report.findings


@pytest.mark.parametrize(("dtype", "shape", "tile"), TILES)
def test_a_store_drops_what_is_outside_the_tensor(dtype, shape, tile):
    array = np.zeros(shape, dtype)
    lds, report = through_lds(STORE, array, **shape_fields(array, tile))
    want = np.pad(lds[: np.prod(tile)].reshape(tile), [(0, size) for size in shape])
    np.testing.assert_array_equal(array, want[tuple(map(slice, shape))])
    assert not report.findings


@pytest.mark.parametrize("interval", [0, 2])
def test_padding_skips_lds(interval):
    array, words = numbers((6, 16), np.uint32), 2 << interval
    fields = shape_fields(array, (6, 16)) | {"pad": 1, "pad_interval": interval, "pad_amount": 2}
    lds, _ = through_lds(LOAD, array, lds_address=8, **fields)
    padded = lds[2:][: array.size // words * (words + 3)].reshape(-1, words + 3)
    np.testing.assert_array_equal(padded[:, :words].ravel(), array.ravel())
    assert (padded[:, words:] > array.size).all()


@pytest.mark.parametrize("dtype", [np.uint16, np.uint32])
def test_a_gather_takes_the_listed_rows(dtype):
    array, rows = numbers((30, 8), np.uint32), np.array([3, 3, 0, 9, 20, 29, 30], dtype)
    fields = shape_fields(array, (len(rows), 8)) | {"gather": 1, "wide_rows": rows.itemsize // 4}
    lds, report = through_lds(LOAD, array, rows=rows, **fields)
    np.testing.assert_array_equal(lds[:56].reshape(7, 8), np.pad(array, [(0, 1), (0, 0)])[rows])
    assert not report.findings


def test_iteration_repeats_the_tile():
    array = numbers((6, 8), np.uint32)
    steps = {"iterate": 1, "repeats": 1, "global_step": 8, "lds_step": 24}
    lds, _ = through_lds(LOAD, array, **shape_fields(array[::2], (3, 8)), **steps)
    np.testing.assert_array_equal(lds[:48].reshape(6, 8), np.vstack([array[::2], array[1::2]]))


@pytest.mark.parametrize("changes", [{"size1": 9}, {"lds_address": LDS_BYTES - 16}])
def test_bounds_are_checked(changes):
    array = numbers((8, 8), np.uint32)
    _, report = through_lds(LOAD, array, **shape_fields(array, (9, 8)) | changes)
    assert [finding.kind for finding in report.findings] == ["out-of-bounds"]


@pytest.mark.parametrize("wait", ["", "s_wait_tensorcnt 0"])
def test_lds_must_not_be_read_before_the_wait(wait):
    text = descriptor(8, 0, size0=64, tile0=64) + copy(LOAD, 8)
    report = run(f"{text}{wait}\nds_load_u8 v1, v0", np.zeros(64, np.uint8))
    assert [finding.kind for finding in report.findings] == ([] if wait else ["missing-wait"])
    assert wait or "s_wait_tensorcnt 0" in str(report)


def test_a_copy_arrives_at_its_barrier_once():
    out = np.zeros(1, np.uint64)
    text = "v_mov_b32 v1, 128\nv_mov_b64 v[2:3], 5\nds_store_b64 v1, v[2:3]\ns_wait_dscnt 0\n"
    for signals in (1, 0, 1):
        fields = {"signal_barrier": signals, "barrier_address": 128 // 8}
        text += descriptor(8, 0, size0=64, tile0=64, **fields) + copy(LOAD, 8)
    text += """s_load_b64 s[4:5], s[0:1], 8
        ds_load_b64 v[2:3], v1
        s_wait_dscnt 0
        s_wait_kmcnt 0
        global_store_b64 v1, v[2:3], s[4:5] offset:-128"""
    assert not run(text, np.zeros(64, np.uint8), out).findings and out[0] == 3


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"workgroup_mask": 3}, "for several workgroups"),
        ({f"tile{n}": 0x8000 for n in range(5)}, "with a tile that no LDS holds"),
    ],
)
def test_what_is_not_modelled_is_refused(fields, words):
    with pytest.raises(DrylaneError, match=f"does not model {LOAD} {words}"):
        run(descriptor(8, 0, **fields) + copy(LOAD, 8), np.zeros(64, np.uint8), sanitize=False)

"""Loads, stores and atomics of every kind, against NumPy."""

import ml_dtypes
import numpy as np
import pytest

from drylane.target import Target
from drylane.target.descriptor import layout_of

from support.machine import prologue, run_assembly

RANDOM = np.random.default_rng(0)
BYTES = RANDOM.integers(0, 256, 4096).astype(np.uint8)
CHIPS = ["gfx908", "gfx942", "gfx1030", "gfx1100", "gfx1250"]
ELEMENTS = {
    "ubyte": "u1", "sbyte": "i1", "ushort": "u2", "sshort": "i2", "dword": "u4", "dwordx2": "2u4",
    "dwordx3": "3u4", "dwordx4": "4u4",
}  # fmt: skip
LDS_NAMES = dict(
    zip(ELEMENTS, ["u8", "i8", "u16", "i16", "b32", "b64", "b96", "b128"], strict=True)
)
STORED = {"ubyte": "byte", "sbyte": "byte", "ushort": "short", "sshort": "short"}
DIRECTIVES = {"group_segment_fixed_size": 4096, "private_segment_fixed_size": 64}


def wait(chip):
    if Target.parse(chip).has("gfx12-insts"):
        return "s_wait_loadcnt_dscnt 0\ns_wait_kmcnt 0\n"
    return "s_waitcnt vmcnt(0) lgkmcnt(0)\n"


def registers(first, count):
    return f"v[{first}:{first + count - 1}]" if count > 1 else f"v{first}"


def descriptor(chip, records, pointer="s[4:5]", **fields):
    """Makes one in s[8:11]."""
    layout = layout_of(Target.parse(chip).chip)
    words = layout.fields.to_words(4, **layout.raw_fields() | {"num_records": records} | fields)
    return f"s_mov_b64 s[8:9], {pointer}\ns_or_b32 s9, s9, {words[1]}\ns_mov_b32 s10, {words[2]}\ns_mov_b32 s11, {words[3]}\n"


def run(body, chip, *arrays, **options):
    report = run_assembly(prologue(chip) + body, chip, *arrays, directives=DIRECTIVES, **options)
    assert not [each for each in report.findings if each.kind != "hazard"], report
    return report


def results(body, chip, count, given=BYTES, **options):
    """Each lane's registers from v4 on."""
    lanes = Target.parse(chip).wave
    out = np.zeros((count, lanes), np.uint32)
    stores = [
        f"global_store_dword v1, v{4 + n}, s[6:7] offset:{4 * lanes * n}\n" for n in range(count)
    ]
    run(body + wait(chip) + "".join(stores), chip, given, out, **options)
    return out.T


@pytest.mark.parametrize("pitch", [0, "size", 19])
@pytest.mark.parametrize("element", ELEMENTS)
@pytest.mark.parametrize(("chip", "space"), [("gfx942", "global"), ("gfx1100", "buffer"), ("gfx1030", "flat"), ("gfx908", "lds")])  # fmt: skip
def test_loads(chip, space, element, pitch):
    dtype, lanes = np.dtype(ELEMENTS[element]), Target.parse(chip).wave
    pitch, count = dtype.itemsize if pitch == "size" else pitch, -(-dtype.itemsize // 4)
    rows = registers(4, count)
    body = f"v_mul_u32_u24 v2, {pitch}, v0\n" + {
        "global": f"global_load_{element} {rows}, v2, s[4:5] offset:5\n",
        "buffer": descriptor(chip, 4096) + f"buffer_load_{element} {rows}, v2, s[8:11], 2 offen offset:3\n",
        "flat": f"v_add_nc_u32 v2, s4, v2\nv_mov_b32 v3, s5\nflat_load_{element} {rows}, v[2:3] offset:5\n",
        "lds": "v_lshlrev_b32 v3, 5, v0\n"
        + "".join(f"global_load_dwordx4 v[8:11], v3, s[4:5] offset:{n}\n{wait(chip)}ds_write_b128 v3, v[8:11] offset:{n}\n" for n in (0, 16))
        + f"ds_read_{LDS_NAMES[element]} {rows}, v2 offset:5\n",
    }[space]  # fmt: skip
    want = [
        np.frombuffer(BYTES, dtype, 1, 5 + lane * pitch).astype(np.uint32) for lane in range(lanes)
    ]
    np.testing.assert_array_equal(results(body, chip, count), np.reshape(want, (lanes, count)))


@pytest.mark.parametrize("pitch", ["size", 20])
@pytest.mark.parametrize("element", ["ubyte", "ushort", "dword", "dwordx2", "dwordx3", "dwordx4"])
@pytest.mark.parametrize(("chip", "space"), [("gfx942", "global"), ("gfx1250", "buffer")])
def test_stores_by_some_lanes(chip, space, element, pitch):
    size, lanes = np.dtype(ELEMENTS[element]).itemsize, Target.parse(chip).wave
    pitch, rows, name = (
        size if pitch == "size" else pitch,
        registers(4, -(-size // 4)),
        STORED.get(element, element),
    )
    body = f"""v_lshlrev_b32 v3, 4, v0
        global_load_dwordx4 v[4:7], v3, s[4:5]
        v_mul_u32_u24 v2, {pitch}, v0
        {descriptor(chip, 4096, "s[6:7]")}{wait(chip)}s_bitset0_b32 exec_lo, 3
        """
    body += (
        f"global_store_{name} v2, {rows}, s[6:7]"
        if space == "global"
        else f"buffer_store_{name} {rows}, v2, s[8:11], null offen"
    )
    out, want = np.zeros((2, 2048), np.uint8)
    for lane in set(range(lanes)) - {3}:
        want[lane * pitch :][:size] = BYTES[16 * lane :][:size]
    run(body, chip, BYTES, out)
    np.testing.assert_array_equal(out, want)


@pytest.mark.parametrize(("chip", "kept"), [("gfx1030", True), ("gfx942", False), ("gfx908:sramecc-", True)])  # fmt: skip
def test_a_load_to_one_half_keeps_the_other_without_ecc(chip, kept):
    body = """v_mov_b32 v4, -1
        v_mov_b32 v5, -1
        global_load_sbyte_d16 v4, v1, s[4:5]
        global_load_short_d16_hi v5, v1, s[4:5]
        """
    low, high = results(body, chip, 2).T
    words = BYTES.view(np.uint32)[: len(low)]
    assert (low == words.astype(np.int8).astype(np.uint16) | np.uint32(0xFFFF0000 * kept)).all()
    assert (high == words << 16 | 0xFFFF * kept).all()


@pytest.mark.parametrize("chip", CHIPS)
def test_the_range_check_goes_dword_by_dword(chip):
    zero = "null" if chip == "gfx1250" else "0"
    body = (
        descriptor(chip, 42)
        + f"v_lshlrev_b32 v2, 4, v0\nbuffer_load_dwordx4 v[4:7], v2, s[8:11], {zero} offen\n"
    )
    found = results(body, chip, 4).ravel()
    assert (found[:10] == BYTES.view(np.uint32)[:10]).all() and not found[10:].any()


@pytest.mark.parametrize(("chip", "inside"), [("gfx942", 8), ("gfx1100", 4)])
def test_whether_soffset_counts_in_the_range_check(chip, inside):
    body = descriptor(chip, 32) + "buffer_load_dword v4, v1, s[8:11], 16 offen\n"
    (found,) = results(body, chip, 1).T
    assert (found[:inside] == BYTES.view(np.uint32)[4:][:inside]).all() and not found[inside:].any()


def test_indexed_and_swizzled_buffers():
    body = (
        descriptor("gfx942", 20, stride=12)
        + "buffer_load_dword v4, v0, s[8:11], 0 idxen offset:8\n"
    )
    body += (
        descriptor("gfx942", 64, stride=12, swizzle=1, index_stride=1)
        + "buffer_load_dword v5, v0, s[8:11], 0 idxen offset:8\n"
    )
    plain, swizzled = results(body, "gfx942", 2).T
    words, index = BYTES.view(np.uint32), np.arange(64)
    assert (plain == np.where(index < 20, words[3 * index + 2], 0)).all()
    assert (swizzled == words[(index // 16 * 3 + 2) * 16 + index % 16]).all()


@pytest.mark.parametrize("sanitize", [True, False])
@pytest.mark.parametrize("chip", ["gfx942", "gfx1100"])
def test_each_element_of_a_wide_access_is_swizzled(chip, sanitize):
    words, lanes = BYTES.view(np.uint32), Target.parse(chip).wave
    index, out = np.arange(lanes)[:, None], np.zeros(1024, np.uint32)
    places = (index // 16 * 4 + np.arange(1, 4)) * 16 + index % 16
    fields = {"stride": 16, "swizzle": 1, "index_stride": 1}
    body = descriptor(chip, 4096, **fields) + "v_mov_b32 v4, v0\n"
    body += "buffer_load_dwordx3 v[4:6], v4, s[8:11], 0 idxen offset:4\n" + wait(chip)
    assert (results(body, chip, 3, sanitize=sanitize) == words[places]).all()
    body += descriptor(chip, 4096, "s[6:7]", **fields)
    body += "buffer_store_dwordx3 v[4:6], v0, s[8:11], 0 idxen offset:4"
    run(body, chip, BYTES, out, sanitize=sanitize)
    assert (out[places] == words[places]).all() and np.count_nonzero(out) == places.size


@pytest.mark.parametrize("chip", ["gfx90a", "gfx1100"])
def test_append_and_consume_count_the_active_lanes(chip):
    suffix = "b64 exec" if chip == "gfx90a" else "b32 exec_lo"
    body = f"""v_mov_b32 v2, 100
        ds_write_b32 v1, v2
        v_mov_b32 v5, 0
        s_mov_b32 m0, 16
        ds_append v4 offset:8
        s_mov_{suffix}, 0x70
        ds_consume v5 offset:8
        s_mov_{suffix}, -1
        ds_read_b32 v6, v1
        """
    first, second, last = results(body, chip, 3).T
    lane = np.arange(len(first))
    assert (first == 100).all() and (second == np.isin(lane, (4, 5, 6)) * (100 + len(lane))).all()
    assert (last == 100 + (lane == 6) * (len(lane) - 3)).all()


@pytest.mark.parametrize("chip", ["gfx908", "gfx1030"])
def test_vccz_and_execz_are_sources(chip):
    body = """s_mov_b64 vcc, 0
        v_mov_b32 v4, vccz
        s_mov_b64 vcc, 4
        v_mov_b32 v5, vccz
        v_mov_b32 v6, execz
        s_mov_b64 s[10:11], exec
        s_mov_b64 exec, 0
        s_add_u32 s8, execz, 6
        s_mov_b64 exec, s[10:11]
        v_mov_b32 v7, s8
        """
    assert (results(body, chip, 4) == [1, 0, 0, 7]).all()


def test_lds_pairs_and_lane_addresses():
    body = """global_load_dword v2, v1, s[4:5]
        s_waitcnt vmcnt(0)
        ds_write2st64_b32 v1, v2, v0 offset0:1 offset1:3
        v_mov_b32 v4, v1
        ds_read2_b32 v[4:5], v4 offset0:192 offset1:64
        s_mov_b32 m0, 200
        s_nop 0
        ds_read_addtid_b32 v6 offset:56
        """
    lane, first, second = results(body, "gfx942", 3).T
    assert (lane == np.arange(64)).all() and (first == second).all()
    assert (first == BYTES.view(np.uint32)[:64]).all()


def test_flat_addresses_reach_lds_and_scratch_lane_by_lane():
    body = """s_mov_b64 s[8:9], src_shared_base
        s_mov_b64 s[10:11], src_private_base
        v_cmp_gt_u32 vcc, 20, v0
        v_mov_b32 v3, s9
        v_mov_b32 v6, s11
        v_cndmask_b32 v3, v6, v3, vcc
        v_cndmask_b32 v2, 8, v1, vcc
        v_mov_b32 v4, -1
        ds_write_b32 v1, v4
        scratch_store_dword off, v4, off offset:8
        flat_store_dword v[2:3], v0
        ds_read_b32 v4, v1
        scratch_load_dword v5, off, off offset:8
        flat_load_dword v6, v[2:3]
        """
    lds, scratch, flat = results(body, "gfx942", 3).view(np.int32).T
    lane = np.arange(64)
    assert (lds == np.where(lane < 20, lane, -1)).all() and (flat == lane).all()
    assert (scratch == np.where(lane < 20, -1, lane)).all()


@pytest.mark.parametrize(("name", "size", "pitch"), [("ushort", 2, 4), ("dword", 4, 4), ("dwordx3", 12, 16), ("dwordx4", 16, 16)])  # fmt: skip
def test_loads_to_lds(name, size, pitch):
    count = -(-size // 4)
    body = f"""v_mul_u32_u24 v2, 24, v0
        s_mov_b32 m0, 64
        s_nop 0
        global_load_lds_{name} v2, s[4:5] offset:16
        s_waitcnt vmcnt(0)
        v_mul_u32_u24 v2, {pitch}, v0
        ds_read_b{32 * count} {registers(4, count)}, v2 offset:80
        """
    want = np.zeros((64, 4 * count), np.uint8)
    want[:, :size] = BYTES[16:][: 64 * 24].reshape(64, 24)[:, :size]
    np.testing.assert_array_equal(results(body, "gfx950", count), want.view(np.uint32))


def test_a_load_to_lds_skips_a_wave_that_is_masked():
    body = """ds_write_b32 v1, v0
        s_brev_b32 m0, -2
        s_nop 0
        global_load_lds_dword v1, s[4:5]
        s_waitcnt vmcnt(0)
        ds_read_b32 v4, v1
        """
    assert results(body, "gfx950", 1).ravel().tolist() == [*range(64)]


def test_asynchronous_copies_skip_the_lanes_that_are_masked():
    body = """v_cmp_gt_u32 vcc_lo, 5, v0
        v_cndmask_b32 v2, 0x7fffffff, v1, vcc_lo
        ds_store_b32 v1, v0
        global_load_async_to_lds_b32 v2, v1, s[4:5]
        s_wait_asynccnt 0
        global_store_async_from_lds_b32 v1, v1, s[6:7]"""
    out = np.zeros(32, np.uint32)
    run(body, "gfx1250", BYTES[:20], out)
    assert out.tolist() == [*BYTES[:20].view(np.uint32), *range(5, 32)]


def test_scalar_accesses():
    body = f"""{descriptor("gfx942", 24)}s_mov_b32 s12, 8
        s_load_dwordx16 s[16:31], s[4:5], s12 offset:4
        s_buffer_load_dwordx4 s[32:35], s[8:11], 16
        s_mov_b32 s36, 5
        s_atomic_add s36, s[6:7], 32 glc
        s_waitcnt lgkmcnt(0)
        s_store_dwordx4 s[28:31], s[6:7], 0
        s_store_dwordx4 s[32:35], s[6:7], 16
        s_store_dword s36, s[6:7], 36"""
    out, words = np.full(10, 7, np.uint32), BYTES.view(np.uint32)
    run(body, "gfx942", BYTES, out)
    assert out.tolist() == [*words[15:19], *words[4:6], 0, 0, 12, 7]


UPDATES = {
    "swap": lambda old, x: x, "add": np.add, "sub": np.subtract, "min": np.fmin, "max": np.fmax,
    "and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor, "pk_add": np.add,
    "inc": lambda old, x: np.where(old >= x, 0, old + 1),
    "dec": lambda old, x: np.where((old == 0) | (old > x), x, old - 1),
    "rsub": lambda old, x: x - old,
    "sub_clamp": lambda old, x: np.where(old < x, 0, old - x),
    "cond_sub": lambda old, x: np.where(old < x, old, old - x),
}  # fmt: skip
TYPES = {"b": "u", "u": "u", "i": "i", "f": "f"}
INTEGER_ATOMICS = ["swap_b", "add_u", "sub_u", "min_i", "min_u", "max_i", "max_u", "and_b", "or_b", "xor_b", "inc_u", "dec_u"]  # fmt: skip
ATOMICS = [name + bits for name in INTEGER_ATOMICS for bits in ("32", "64")]
ATOMICS += ["sub_clamp_u32", "cond_sub_u32", "add_f32", "add_f64", "pk_add_f16", "pk_add_bf16"]
ATOMICS += [f"{name}_num_f{bits}" for name in ("min", "max") for bits in (32, 64)]


@pytest.mark.parametrize("space", ["global", "ds"])
@pytest.mark.parametrize("name", ATOMICS)
def test_atomics_take_the_lanes_in_order(space, name):
    operation, _, kind = name.rpartition("_")
    dtype = np.dtype(
        ml_dtypes.bfloat16 if kind == "bf16" else TYPES[kind[0]] + str(int(kind[1:]) // 8)
    )
    size = max(dtype.itemsize, 4)
    values = RANDOM.integers(-3, 9, (32 + 4, size // dtype.itemsize)).astype(dtype)
    data, old, bits = registers(4, size // 4), registers(6, size // 4), 8 * size
    body = f"""v_mul_u32_u24 v2, {size}, v0
        v_and_b32 v3, {4 * size - 1}, v2
        global_load_b{bits} {data}, v2, s[4:5] offset:{4 * size}
        global_load_b{bits} {old}, v3, s[4:5]
        {wait("gfx1250")}"""
    if space == "global":
        body += f"global_atomic_{name} {old}, v3, {data}, s[4:5] th:TH_ATOMIC_RETURN\n"
    else:
        body += f"""ds_store_b{bits} v3, {old}
            ds_{operation.replace("swap", "storexchg")}_rtn_{kind} {old}, v3, {data}
            ds_load_b{bits} {data}, v3
            s_wait_dscnt 0
            global_store_b{bits} v3, {data}, s[4:5]
            """
    want, seen, returned = values.copy(), [], np.zeros_like(values[4:])
    for lane in range(32):
        seen.append(want[lane % 4].copy())
        want[lane % 4] = UPDATES[operation.removesuffix("_num")](want[lane % 4], want[4 + lane])
    run(
        f"{body}{wait('gfx1250')}global_store_b{bits} v2, {old}, s[6:7]",
        "gfx1250",
        values,
        returned,
    )
    assert values.tobytes() == want.tobytes() and returned.tobytes() == np.array(seen).tobytes()


@pytest.mark.parametrize(
    ("chip", "line", "want"),
    [
        ("gfx942", "ds_cmpst_rtn_b32 v4, v1, v2, v3", lambda lane: np.where(lane == 5, 9, lane)),
        ("gfx1100", "ds_cmpstore_rtn_b32 v4, v1, v3, v2", lambda lane: np.where(lane == 5, 9, lane)),
        ("gfx942", "ds_mskor_b32 v1, v2, v3", lambda lane: lane & ~5 | 9),
        ("gfx942", "ds_rsub_u32 v1, v3", lambda lane: 9 - lane),
        ("gfx942", "ds_wrap_rtn_b32 v4, v1, v2, v3", lambda lane: np.where(lane < 5, lane + 9, lane - 5)),
        ("gfx942", "ds_wrxchg2st64_rtn_b32 v[6:7], v1, v2, v3 offset0:1", lambda lane: lane * 0 + 9),
    ],
)  # fmt: skip
def test_lds_atomics_with_two_operands(chip, line, want):
    body = f"v_mov_b32 v2, 5\nv_mov_b32 v3, 9\nds_write_b32 v1, v0\n{line}\nds_read_b32 v4, v1\n"
    (found,) = results(body, chip, 1).view(np.int32).T
    assert (found == want(np.arange(len(found)))).all()


@pytest.mark.parametrize(("chip", "total"), [("gfx942", 0), ("gfx1201", 3)])
def test_the_f32_add_to_global_memory_flushes_before_gfx12(chip, total):
    subnormal = np.array([1], np.uint32)
    run("s_mov_b32 exec_lo, 4\ns_mov_b32 exec_hi, 0\nglobal_atomic_add_f32 v1, v0, s[4:5] offset:-8", chip, subnormal, None)  # fmt: skip
    assert subnormal[0] == total


@pytest.mark.parametrize(("addend", "kinds"), [(2, []), (2 << 16, ["out-of-bounds"])])
def test_an_atomic_reaches_the_last_half_through_its_dword(addend, kinds):
    halves = np.array([1, 7], np.uint16)
    body = f"v_mov_b32 v2, {addend}\nglobal_atomic_add v1, v2, s[4:5]"
    report = run_assembly(prologue("gfx942") + body, "gfx942", halves[:1], None, block=1)
    assert [finding.kind for finding in report.findings] == kinds
    assert halves.tolist() == [1 + addend % (1 << 16), 7]

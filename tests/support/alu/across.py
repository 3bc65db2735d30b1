"""Snippets for the instructions that are not lane-wise, by chip and wave size."""

import numpy as np

from support.alu.answers import LOGIC
from support.alu.numbers import every_value
from support.alu.snippets import ACTIVE, Snippet, halves, high, low

WAIT = "\ns_waitcnt 0"


def moved(text, source, zeroes=False, inactive=False, written=lambda lane: True, plus=0):
    """`source` is a function of the lanes' numbers, or of everything. It gives -1 for no lane."""

    def answer(v):
        lanes = np.broadcast_to(source(v), v.lane.shape).astype(int)
        found = (lanes >= 0) & (v.active[lanes] | inactive)
        value = np.where(found, v.a[lanes], 0) + plus * v.b
        return np.where(v.active & (found | zeroes) & written(v.lane), value, v.d)

    return Snippet(text, answer, ACTIVE)


def in_rows(places):
    """The same places in every group of that many lanes."""
    size, listed = len(places), np.array(places)
    return lambda v: np.where(
        listed[v.lane % size] < 0, -1, v.lane // size * size + listed[v.lane % size]
    )


def dpp(control, source, **options):
    return moved(f"v_mov_b32_dpp v4, v1 {control}", source, **options)


def swizzle(pattern, places):
    return moved(f"ds_swizzle_b32 v4, v1 offset:{pattern}{WAIT}", in_rows(places), zeroes=True)


def pushed(v, span):
    result = np.zeros_like(v.a)
    for lane in v.lane[v.active]:
        result[lane // span * span + (int(v.b[lane]) + 8) // 4 % span] = v.a[lane]
    return np.where(v.active, result, v.d)


def permutes(span):
    def source(v):
        return v.lane // span * span + (v.b + 8) // 4 % span

    return [
        moved(f"ds_bpermute_b32 v4, v2, v1 offset:8{WAIT}", source, zeroes=True),
        Snippet(f"ds_permute_b32 v4, v2, v1 offset:8{WAIT}", lambda v: pushed(v, span), ACTIVE),
    ]


def swapped(v, size, inactive=False, zeroes=False):
    results = [v.d.copy(), v.c.copy()]
    for lane in v.lane[v.active]:
        is_even = lane // size % 2 == 0
        partner = lane + size if is_even else lane - size
        if v.active[partner] or inactive:
            results[int(is_even)][lane] = (v.d if is_even else v.c)[partner]
        elif zeroes:
            results[int(is_even)][lane] = 0
    return tuple(results)


def exec_changes(bits, old=0x0FF00FF0_33CC33CC, given=0x00FF00FF_0F0F0F0F):
    """The new EXEC goes to v4, and the destination to v3; of 64 bits, their halves' sum."""
    target, source = ("s[10:11]", "s[12:13]") if bits == 64 else ("s10", "s12")
    names = [(each, "save") for each in LOGIC] + [("andn1", "wr"), ("andn2", "wr")]

    def folded(mask):
        return mask % 2**32 + (mask >> 32) % 2**32 * (bits == 64)

    def snippet(operation, kind):
        new = LOGIC[operation](given, old)
        text = f"""s_mov_b32 s12, {given % 2**32}\ns_mov_b32 s13, {given >> 32}\ns_mov_b32 s11, 0
            s_cmp_eq_u32 0, 1\ns_{operation}_{kind}exec_b{bits} {target}, {source}
            s_addc_u32 s12, exec_lo, {"exec_hi" if bits == 64 else 0}\ns_add_u32 s10, s10, s11
            s_mov_b{bits} exec{"_lo" * (bits == 32)}, -1\nv_mov_b32 v4, s12\nv_mov_b32 v3, s10"""
        wanted = folded(new) + 1, folded(old if kind == "save" else new)
        return Snippet(text, lambda v: wanted, old)

    return [snippet(*each) for each in names]


def scaled_block(name, selector, byte):
    """The last element of the result goes to v4. All words of the source are `a`."""
    _, _, _, count, wide, small = name.split("_")
    count, size = int(count[2:]), int(small[2])
    registers, results = count * size // 32, count // (1 if wide == "f32" else 2)
    text = f"""v_mov_b32 v10, v1\nv_mov_b32 v11, v1\nv_mov_b32 v12, v1
        v_and_b32 v2, 0x03030303, v2\nv_add_nc_u32 v2, 0x7a7a7a7a, v2
        {name} v[20:{19 + results}], v[10:{9 + registers}], v2 scale_sel:{selector}
        {"v_mov_b32" if wide == "f32" else f"v_cvt_f32_{wide}"} v4, v{19 + results}{".h" * (wide != "f32")}"""

    def answer(v):
        scales = v.b[v.lane % 16 + 16 * (selector & 1)] >> 8 * byte(v.lane // 16) & 3
        return (np.array(every_value(small))[v.a >> 32 - size] * 2.0 ** (scales - 5)).astype("f4")

    return Snippet(text, answer)


_ROW = list(range(16))
_SELECTS = [3, 2, 1, 0, 15, 15, 9, 8, 4, 12, 7, 7, 6, 5, 11, 10]
_SET_SELECTS = "s_mov_b32 s10, 0x89ff0123\ns_mov_b32 s11, 0xab5677c4\n"
_FILL = "v_mov_b32 v10, v1\nv_mov_b32 v11, v2\nv_mov_b32 v12, v3\nv_mov_b32 v13, v4\n"
_SCALARS = "s_mov_b32 s20, 7\ns_mov_b32 s21, 8\ns_mov_b32 s22, 9\ns_mov_b32 s23, 10\n"
_FFT = [0, 16, 8, 24, 4, 20, 12, 28, 2, 18, 10, 26, 6, 22, 14, 30]

# fmt: off
EVERYWHERE = [
    dpp("quad_perm:[3,0,0,1]", in_rows([3, 0, 0, 1])),
    dpp("row_shl:3", in_rows(_ROW[3:] + [-1] * 3)),
    dpp("row_shr:2", in_rows([-1] * 2 + _ROW[:-2])),
    dpp("row_shr:2 bound_ctrl:1", in_rows([-1] * 2 + _ROW[:-2]), zeroes=True),
    dpp("row_ror:5", in_rows(_ROW[-5:] + _ROW[:-5])),
    dpp("row_mirror row_mask:0xa bank_mask:0x3", in_rows(_ROW[::-1]), written=lambda lane: (lane % 32 >= 16) & (lane % 16 < 8)),
    dpp("row_half_mirror", in_rows(_ROW[7::-1])),
    Snippet("v_mov_b32_dpp v4, v4 row_mirror", lambda v: v.d[v.lane ^ 15]),
    swizzle("swizzle(QUAD_PERM,1,3,3,0)", [1, 3, 3, 0]),
    swizzle("swizzle(SWAP,16)", [*range(16, 32), *_ROW]),
    swizzle("swizzle(BROADCAST,8,3)", [3] * 8),
    swizzle("0xe000", _FFT + [each + 1 for each in _FFT]),
    swizzle("0xc020", [*range(1, 32), 0]),
    swizzle("0xc420", [31, *range(31)]),
    Snippet("v_readfirstlane_b32 s10, v1\nv_mov_b32 v4, s10", lambda v: np.where(v.active, v.a[1], v.d), ACTIVE),
    Snippet("s_mov_b32 s11, 69\nv_readlane_b32 s10, v1, s11\nv_mov_b32 v4, s10", lambda v: np.where(v.active, v.a[5], v.d), ACTIVE),
    Snippet("v_readfirstlane_b32 s10, v1\nv_writelane_b32 v4, s10, 7", lambda v: np.where(v.lane == 7, v.a[0], v.d), 0),
    Snippet("v_swap_b32 v4, v3", lambda v: (np.where(v.active, v.c, v.d), np.where(v.active, v.d, v.c)), ACTIVE),
    Snippet("v_swap_b32 v4, v4\nv_nop", lambda v: v.d),
    Snippet(f"{_SCALARS}s_mov_b32 m0, 2\ns_movrels_b32 s10, s21\nv_mov_b32 v4, s10", lambda v: 10),
    Snippet(f"{_SCALARS}s_mov_b32 m0, 2\ns_movrels_b64 s[10:11], s[20:21]\nv_mov_b32 v4, s11", lambda v: 10),
    Snippet(f"{_SCALARS}s_mov_b32 m0, 3\ns_movreld_b32 s20, 55\nv_mov_b32 v4, s23\nv_mov_b32 v3, s20", lambda v: (55, 7)),
    Snippet(f"{_SCALARS}s_mov_b32 m0, 2\ns_movreld_b64 s[20:21], s[20:21]\nv_mov_b32 v4, s23", lambda v: 8),
    Snippet(f"{_SCALARS}s_mov_b32 m0, -1\ns_movreld_b32 s21, 55\nv_mov_b32 v4, s20", lambda v: 7),
]
SNIPPETS = {
    ("gfx950", 64): [
        *EVERYWHERE,
        *permutes(64),
        *exec_changes(64),
        dpp("wave_shl:1", in_rows([*range(1, 64), -1])),
        dpp("wave_rol:1", in_rows([*range(1, 64), 0])),
        dpp("wave_shr:1", lambda v: v.lane - 1),
        dpp("wave_ror:1", in_rows([63, *range(63)])),
        dpp("row_bcast:15", in_rows([-1] * 16 + [15] * 16 + [31] * 16 + [47] * 16)),
        dpp("row_bcast:31", in_rows([-1] * 32 + [31] * 32)),
        dpp("row_newbcast:6", in_rows([6] * 16)),
        moved("v_add_u32_dpp v4, v1, v2 row_shr:1 bound_ctrl:1", in_rows([-1, *_ROW[:-1]]), zeroes=True, plus=1),
        Snippet(f"{_FILL}v_mov_b64_dpp v[12:13], v[10:11] row_newbcast:1\nv_mov_b32 v4, v13", lambda v: v.b[v.lane // 16 * 16 + 1]),
        Snippet("v_permlane16_swap_b32 v4, v3", lambda v: swapped(v, 16), ACTIVE),
        Snippet("v_permlane16_swap_b32 v4, v3 bound_ctrl:1", lambda v: swapped(v, 16, zeroes=True), ACTIVE),
        Snippet("v_permlane32_swap_b32 v4, v3 fi:1", lambda v: swapped(v, 32, inactive=True), ACTIVE),
        Snippet("v_permlane32_swap_b32 v4, v3\nv_clrexcp", lambda v: swapped(v, 32)),
        Snippet(f"{_FILL}v_pk_mov_b32 v[10:11], v[10:11], v[10:11] op_sel:[1,0]\nv_mov_b32 v4, v10\nv_mov_b32 v3, v11", lambda v: (v.b, v.a)),
        Snippet(f"{_SCALARS}v_pk_mov_b32 v[10:11], 5, s[20:21] op_sel:[0,1]\nv_mov_b32 v4, v10\nv_mov_b32 v3, v11", lambda v: (5, 8)),
        Snippet("s_setvskip 1, 0\nv_mov_b32 v4, 1\nglobal_load_dword v4, v[0:1], off\ns_setvskip 0, 0\nv_mov_b32 v3, 2", lambda v: (v.d, 2)),
        Snippet("s_mov_b32 s10, 4\ns_setvskip s10, 2\nv_mov_b32 v4, 1\ns_setvskip s10, 3\nv_mov_b32 v3, 2", lambda v: (v.d, 2)),
        Snippet("s_set_gpr_idx_on 2, gpr_idx(SRC0)\nv_sub_u32 v4, v1, v1\ns_set_gpr_idx_off", lambda v: v.c - v.a),
        Snippet("s_set_gpr_idx_on 0, gpr_idx(SRC1,DST)\ns_set_gpr_idx_idx 1\nv_sub_u32 v3, v1, v1\ns_set_gpr_idx_off", lambda v: (np.where(v.active, v.a - v.b, v.d), v.c), ACTIVE),
        Snippet("s_set_gpr_idx_on 1, gpr_idx(DST)\ns_set_gpr_idx_mode gpr_idx(SRC2)\nv_add3_u32 v4, v1, 0, v2\ns_set_gpr_idx_off", lambda v: v.a + v.c),
        Snippet("s_set_gpr_idx_on 1, gpr_idx(SRC0)\nv_readlane_b32 s10, v1, 3\ns_set_gpr_idx_off\nv_mov_b32 v4, s10", lambda v: v.b[3]),
        Snippet("s_mov_b32 m0, -1\ns_set_gpr_idx_on 3, gpr_idx(SRC1)\ns_set_gpr_idx_off\nv_mov_b32 v4, m0", lambda v: 0xFFFF2F03),
    ],
    ("gfx1100", 64): [
        *permutes(32),
        moved("v_permlane64_b32 v4, v1", lambda v: v.lane ^ 32, inactive=True),
        moved(f"{_SET_SELECTS}v_permlanex16_b32 v4, v1, s10, s11", in_rows([each + 16 for each in _SELECTS] + _SELECTS)),
    ],
    ("gfx1201", 64): permutes(64),
    ("gfx1201", 32): [
        *EVERYWHERE,
        *permutes(32),
        *exec_changes(32),
        dpp("row_share:5", in_rows([5] * 16)),
        dpp("row_xmask:6 fi:1", lambda v: v.lane ^ 6, inactive=True),
        dpp("dpp8:[7,7,0,1,2,6,5,4]", in_rows([7, 7, 0, 1, 2, 6, 5, 4]), zeroes=True),
        dpp("dpp8:[7,7,0,1,2,6,5,4] fi:1", in_rows([7, 7, 0, 1, 2, 6, 5, 4]), inactive=True),
        moved("v_add3_u32_e64_dpp v4, v1, v2, v2 row_xmask:1", lambda v: v.lane ^ 1, plus=2),
        Snippet("v_cmp_eq_u32_dpp vcc_lo, v1, v1 quad_perm:[0,1,3,2] row_mask:1\nv_mov_b32 v4, vcc_lo", lambda v: 0x3333),
        moved(f"{_SET_SELECTS}v_permlane16_b32 v4, v1, s10, s11", in_rows(_SELECTS)),
        moved(f"{_SET_SELECTS}v_permlane16_b32 v4, v1, s10, s11 op_sel:[1,0]", in_rows(_SELECTS), inactive=True),
        moved(f"{_SET_SELECTS}v_permlane16_b32 v4, v1, s10, s11 op_sel:[0,1]", in_rows(_SELECTS), zeroes=True),
        moved("v_permlane16_var_b32 v4, v1, v2", lambda v: v.lane // 16 * 16 + v.b % 16),
        moved("v_permlanex16_var_b32 v4, v1, v2", lambda v: 16 - v.lane // 16 * 16 + v.b % 16),
        moved(f"ds_bpermute_fi_b32 v4, v2, v1{WAIT}", lambda v: v.b // 4 % 32, inactive=True),
        Snippet("v_permlane64_b32 v4, v1\nv_pipeflush", lambda v: v.d),
        Snippet("v_swap_b16 v4.h, v3.l", lambda v: (halves(v.d, low(v.c)), halves(high(v.d), high(v.c)))),
        Snippet("s_mov_b32 m0, 1\nv_movrels_b32 v4, v1", lambda v: v.b),
        Snippet("s_mov_b32 m0, 2\nv_movreld_b32 v2, 9", lambda v: np.where(v.active, 9, v.d), ACTIVE),
        Snippet("s_mov_b32 m0, 1\nv_movrelsd_b32 v3, v1", lambda v: (v.b, v.c)),
        Snippet("s_mov_b32 m0, 0x30001\nv_movrelsd_2_b32 v1, v1", lambda v: v.b),
        Snippet("s_mov_b32 m0, 0x30002\nv_swaprel_b32 v1, v1", lambda v: (v.c, v.d)),
        Snippet("s_mov_b32 m0, -1\nv_movreld_b32 v5, 9\nv_movrels_b32 v3, v1", lambda v: (v.d, 4 * v.lane)),
        Snippet(f"{_SCALARS}s_mov_b32 m0, 0x30001\ns_movrelsd_2_b32 s20, s20\nv_mov_b32 v4, s23", lambda v: 8),
    ],
    ("gfx1250", 32): [
        Snippet("v_permlane16_swap_b32 v4, v3", lambda v: swapped(v, 16, inactive=True), ACTIVE),
        moved("v_permlane_bcast_b32 v4, v1, 3, 8", in_rows([3] * 8), inactive=True),
        moved("v_permlane_up_b32 v4, v1, 3, 8", in_rows([0, 1, 2, 0, 1, 2, 3, 4]), inactive=True),
        moved("v_permlane_down_b32 v4, v1, 3, 8", in_rows([3, 4, 5, 6, 7, 5, 6, 7]), inactive=True),
        moved("v_permlane_xor_b32 v4, v1, 4, 4", in_rows([0, 1, 2, 3, 0, 1, 2, 3]), inactive=True),
        Snippet("v_permlane_idx_gen_b32 v4, v1, 8", lambda v: 4 * (v.lane // 8 * 8 + v.a % 8)),
        *(
            scaled_block(f"v_cvt_scale_pk{count}_{wide}_{small}", selector, byte)
            for count, small, selector, byte in [
                (8, "fp8", 7, lambda row: 3 + 0 * row), (8, "bf8", 4, lambda row: 1 + 0 * row),
                (8, "fp4", 2, lambda row: 2 + row), (16, "fp6", 5, lambda row: 2 * row),
                (16, "bf6", 6, lambda row: 1 + 2 * row),
            ]
            for wide in ("f32", "f16", "bf16")
        ),
    ],
}
# fmt: on

"""Constants, modifiers, halves, SDWA and dual issue."""

import ml_dtypes
import numpy as np
import pytest

from support.alu.snippets import ACTIVE, Snippet, bits, check_snippets, f16, f32, halves, high, low

_PAIRS = "v_mov_b32 v10, v1\nv_mov_b32 v11, v2\nv_mov_b32 v12, v3\nv_mov_b32 v13, v4\n"
_RESULTS = "\nv_mov_b32 v4, v10\nv_mov_b32 v3, v11"


def byte(x, number):
    return x >> 8 * number & 255


def fused(a, b, c):
    return a.astype("f8") * b + c


def fp8(x):
    return x.astype(np.uint8).view(ml_dtypes.float8_e4m3fn).astype("f4")


def mask_of(flags):
    return np.packbits(flags, bitorder="little").view(np.uint32)


# fmt: off
COMMON = [
    Snippet("v_fma_f32 v4, -|v1|, 2.0, -v2", lambda v: -abs(f32(v.a)) * 2 - f32(v.b)),
    Snippet("v_sub_f32 v4, 0x40490fdb, v1", lambda v: np.where(v.active, np.float32(np.pi) - f32(v.a), f32(v.d)), ACTIVE),
    Snippet("s_mov_b32 s10, 3.0\nv_mul_f32_e64 v4, v1, -s10 clamp", lambda v: np.clip(-3 * f32(v.a), 0, 1)),
    Snippet("v_cndmask_b32_e64 v4, -v1, |v2|, exec{lo}", lambda v: abs(f32(v.b))),
    Snippet("v_cmp_lt_f32 vcc{lo}, v1, v2\nv_writelane_b32 v4, vcc_lo, 0", lambda v: np.where(v.lane, v.d, mask_of(v.active & (f32(v.a) < f32(v.b)))[0]), ACTIVE),
    Snippet("v_add_co_u32 v3, vcc{lo}, -1, v1\nv_writelane_b32 v4, vcc_lo, 0", lambda v: np.where(v.lane, v.d, ACTIVE % 2**32), ACTIVE),
    Snippet("v_pk_add_f16 v4, v1, v2 op_sel:[1,0] op_sel_hi:[0,0] neg_lo:[0,1] neg_hi:[1,0]", lambda v: halves(f16(high(v.a)) - f16(v.b), f16(v.b) - f16(v.a))),
    Snippet("v_pk_mul_f16 v4, v1, 2.0 op_sel_hi:[1,0] clamp", lambda v: halves(*(np.clip(2 * f16(x), 0, 1) for x in (v.a, high(v.a))))),
    Snippet("v_pk_add_u16 v4, v1, 5", lambda v: halves(v.a + 5, high(v.a))),
    Snippet("v_pk_add_u16 v4, v1, -2", lambda v: halves(v.a - 2, high(v.a) - 1)),
    Snippet("v_fma_mix_f32 v4, -v1, |v2|, 1.0 op_sel:[1,0,0] op_sel_hi:[1,0,0]", lambda v: fused(-f16(high(v.a)), abs(f32(v.b)), 1).astype("f4")),
    Snippet("v_fma_mixhi_f16 v4, v1, 2.0, v2 op_sel_hi:[1,1,0]", lambda v: halves(v.d, fused(f16(v.a), 2, f32(v.b)).astype("f2"))),
    Snippet("v_fma_mixlo_f16 v4, v1, v2, 0", lambda v: halves(fused(f32(v.a), f32(v.b), 0).astype("f2"), high(v.d))),
    Snippet("s_ashr_i64 s[10:11], -0x80000000, 40\nv_mov_b32 v4, s10", lambda v: -1),
    Snippet("s_mov_b64 s[10:11], 0x80000000\ns_mov_b64 s[12:13], -2\nv_mov_b32 v4, s11\nv_mov_b32 v3, s13", lambda v: (0, -1)),
    Snippet("v_cvt_f32_f64 v4, 2.5\nv_cvt_f32_f64 v3, 4.0", lambda v: (np.float32(2.5), np.float32(4))),
]
SDWA = [
    Snippet("v_or_b32_sdwa v4, v1, sext(v2) src0_sel:BYTE_2 src1_sel:WORD_1", lambda v: byte(v.a, 2) | bits(v.b.view("i4") >> 16)),
    Snippet("v_mov_b32_sdwa v4, v1 dst_sel:BYTE_1 dst_unused:UNUSED_PAD src0_sel:BYTE_3", lambda v: byte(v.a, 3) << 8),
    Snippet("v_mov_b32_sdwa v4, v1 dst_sel:BYTE_1 dst_unused:UNUSED_SEXT", lambda v: v.a.astype("i1").astype("i4") << 8),
    Snippet("v_add_f16_sdwa v4, -v1, |v2| dst_sel:WORD_1 dst_unused:UNUSED_PRESERVE src0_sel:WORD_1", lambda v: halves(v.d, abs(f16(v.b)) - f16(high(v.a)))),
    Snippet("v_cvt_f32_f16_sdwa v4, v1 src0_sel:WORD_1", lambda v: f16(high(v.a)).astype("f4")),
    Snippet("v_cvt_f32_i32_sdwa v4, sext(v1) src0_sel:BYTE_1", lambda v: byte(v.a, 1).astype("i1").astype("f4")),
    Snippet("v_cvt_f32_ubyte0_sdwa v4, v1 src0_sel:BYTE_2", lambda v: byte(v.a, 2).astype("f4")),
    Snippet("v_cmp_lt_i16_sdwa vcc{lo}, sext(v1), v2 src0_sel:BYTE_1 src1_sel:BYTE_0\nv_cndmask_b32 v4, 0, 1, vcc{lo}", lambda v: byte(v.a, 1).astype("i1") < byte(v.b, 0)),
]
HALVES = [
    Snippet("v_add_f16 v4.h, v1.l, v2.h", lambda v: halves(v.d, f16(v.a) + f16(high(v.b)))),
    Snippet("v_add_f16_e64 v4.l, -v1.h, 1.0", lambda v: halves(1 - f16(high(v.a)), high(v.d))),
    Snippet("v_fmac_f16 v4.h, v1.l, v2.l", lambda v: halves(v.d, fused(f16(v.a), f16(v.b), f16(high(v.d))).astype("f2"))),
    Snippet("s_mov_b32 s10, 0x70003\nv_add_nc_u16 v4.h, s10, v1.h op_sel:[1,1,1]", lambda v: halves(v.d, 7 + high(v.a))),
    Snippet("v_mov_b16 v4.l, v1.h\nv_cvt_f32_f16 v3, v2.h", lambda v: (halves(high(v.a), high(v.d)), f16(high(v.b)).astype("f4"))),
    Snippet("v_cndmask_b16 v4.h, v1.l, -v2.h, exec_lo", lambda v: halves(v.d, -f16(high(v.b)))),
    Snippet("v_cmp_lt_f16 vcc_lo, v1.h, v2.l\nv_cndmask_b32 v4, 0, 1, vcc_lo", lambda v: f16(high(v.a)) < f16(v.b)),
    Snippet("v_pack_b32_f16 v4, v1.h, -v2.l", lambda v: halves(high(v.a), -f16(v.b))),
    Snippet("v_mov_b16_dpp v4.h, v1.h row_mirror", lambda v: halves(v.d, high(v.a[v.lane ^ 15]))),
    Snippet("v_pk_fmac_f16 v4, 0x40004000, v1", lambda v: halves(*(fused(f16(x(v.a)), 2, f16(x(v.d))).astype("f2") for x in (low, high)))),
]
DUAL = [
    Snippet("v_dual_mov_b32 v4, v3 :: v_dual_mov_b32 v3, v4", lambda v: (np.where(v.active, v.c, v.d), np.where(v.active, v.d, v.c)), ACTIVE),
    Snippet("v_dual_cndmask_b32 v4, v1, v1 :: v_dual_lshlrev_b32 v3, 3, v4", lambda v: (v.a, v.d << 3)),
    Snippet("v_dual_fmac_f32 v4, v1, v2 :: v_dual_fmaak_f32 v3, v2, v1, 3.0", lambda v: tuple(fused(f32(v.a), f32(v.b), x).astype("f4") for x in (f32(v.d), 3))),
    Snippet("v_dual_fmamk_f32 v4, v1, 3.0, v2 :: v_dual_add_nc_u32 v3, 3.0, v1", lambda v: (fused(f32(v.a), 3, f32(v.b)).astype("f4"), v.a + 0x40400000)),
    Snippet("v_dual_add_f32 v4, v1, v2 :: v_dual_fmamk_f32 v3, v2, 3.0, v1", lambda v: (f32(v.a) + f32(v.b), fused(f32(v.b), 3, f32(v.a)).astype("f4"))),
]
OWN = {
    "gfx950": [
        *SDWA,
        Snippet("v_add_f16 v4, v1, v2", lambda v: f16(v.a) + f16(v.b)),
        Snippet("v_mad_legacy_u16 v4, v1, v2, 1", lambda v: low(v.a * v.b + 1)),
        Snippet("v_mad_u16 v4, v1, v2, 1", lambda v: halves(v.a * v.b + 1, high(v.d))),
        Snippet("v_max3_u16 v4, v1, v2, 0 op_sel:[1,0,0,1]", lambda v: halves(v.d, np.maximum(high(v.a), low(v.b)))),
        Snippet("v_mad_u32_u16 v4, v1, v2, v3 op_sel:[0,1,0,0]", lambda v: low(v.a) * high(v.b) + v.c),
        Snippet("v_cmpx_lt_u32 vcc, v1, v2\nv_mov_b32 v4, vcc_hi", lambda v: np.where(v.a < v.b, mask_of(v.a < v.b)[1], v.d)),
        Snippet(f"{_PAIRS}v_pk_mul_f32 v[10:11], v[10:11], v[12:13] op_sel:[1,0] op_sel_hi:[0,1] neg_hi:[0,1]{_RESULTS}", lambda v: (f32(v.b) * f32(v.c), f32(v.a) * -f32(v.d))),
        Snippet(f"{_PAIRS}s_mov_b32 s10, 2.0\ns_mov_b32 s11, 3.0\nv_pk_fma_f32 v[10:11], v[10:11], s[10:11], 1.0 op_sel_hi:[1,1,0]{_RESULTS}", lambda v: (2 * f32(v.a) + 1, fused(f32(v.b), 3, 1).astype("f4"))),
        Snippet("v_cvt_f32_fp8_sdwa v4, v1 src0_sel:BYTE_3", lambda v: fp8(byte(v.a, 3))),
        Snippet("v_cvt_pk_f32_fp8_sdwa v[10:11], v1 src0_sel:WORD_1\nv_mov_b32 v4, v11", lambda v: fp8(byte(v.a, 3))),
        Snippet("v_cvt_pk_fp8_f32 v4, 1.0, -2.0 op_sel:[0,0,1]", lambda v: halves(v.d, 0xC038)),
    ],
    "gfx1030": [*SDWA, Snippet("v_add_f16 v4, v1, v2", lambda v: halves(f16(v.a) + f16(v.b), high(v.d)))],
    "gfx1100": [
        *HALVES,
        *DUAL,
        Snippet("v_dot4_i32_iu8 v4, v1, v2, 0 neg_lo:[0,1,0]", lambda v: sum(byte(v.a, n) * byte(v.b, n).astype("i1") for n in range(4))),
        Snippet("v_dual_dot2acc_f32_f16 v4, 0, v1 :: v_dual_dot2acc_f32_bf16 v3, 1.0, v2", lambda v: (v.d, (f32(v.b << 16).astype("f8") + f32(v.c) + f32(high(v.b) << 16)).astype("f4"))),
    ],
    "gfx1250": [
        *HALVES,
        *DUAL,
        Snippet("v_dual_fma_f32 v4, -v1, v1, v3 :: v_dual_bitop2_b32 v3, v2, v4 bitop3:0x14", lambda v: (fused(-f32(v.a), f32(v.a), f32(v.c)).astype("f4"), v.b ^ v.d)),
        Snippet("v_cmp_lt_u32 s10, v1, v2\nv_dual_cndmask_b32 v4, v1, v2, s10 :: v_dual_sub_nc_u32 v3, v2, v1", lambda v: (np.maximum(v.a, v.b), v.b - v.a)),
        Snippet(f"{_PAIRS}s_mov_b32 s10, 2.0\nv_pk_mul_f32 v[10:11], v[10:11], s[10:11] op_sel_hi:[1,0]{_RESULTS}", lambda v: (2 * f32(v.a), 2 * f32(v.b))),
        Snippet(f"v_mov_b64 v[10:11], 0x123456789{_RESULTS}", lambda v: (0x23456789, 1)),
        Snippet("v_cvt_f32_fp8 v4, v1 byte_sel:3", lambda v: fp8(byte(v.a, 3))),
        Snippet("s_set_vgpr_msb 0x40\nv_mov_b32 v1, v2\ns_set_vgpr_msb 0x01\nv_sub_nc_u32 v4, v1, v1\ns_set_vgpr_msb 0", lambda v: v.b - v.a),
    ],
}
# fmt: on


@pytest.mark.parametrize(("chip", "wave"), [*zip(OWN, (64, 64, 32, 32), strict=True)])
def test_operands(chip, wave):
    suffix = "_lo" * (wave == 32)
    snippets = [each._replace(text=each.text.format(lo=suffix)) for each in COMMON + OWN[chip]]
    check_snippets(snippets, chip, wave)

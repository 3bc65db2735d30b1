"""What MODE changes. The values are worked out from the manuals."""

import pytest

from support.alu.snippets import Snippet, check_snippets

ONE, INFINITY, NAN, SIGNALLING, MINUS = 0x3F800000, 0x7F800000, 0x7FC00000, 0x7F800001, 1 << 31
LEAST_NORMAL, TINY, HUGE = 0x00800000, 0x0D800000, 0x49742400


def check(chip, cases, **directives):
    """A case is an instruction, the bits of v1 and v2, and those of the result."""
    snippets = [
        Snippet(
            f"v_mov_b32 v1, {a}\nv_mov_b32 v2, {b}\nv_mov_b32 v4, 0\n{text}", lambda _, x=result: x
        )
        for text, a, b, result in cases
    ]
    check_snippets(snippets, chip, directives=directives)


@pytest.mark.parametrize("mode", range(4))
def test_subnormals(mode):
    keeps_inputs, keeps_outputs = mode & 1, mode >> 1
    cases = [
        ("v_add_f32 v4, v1, v2", 1, LEAST_NORMAL, LEAST_NORMAL + keeps_inputs),
        ("v_mul_f32 v4, -0.5, v1", LEAST_NORMAL, 0, MINUS | keeps_outputs << 22),
        ("v_cmp_lt_f32 vcc, 0, v1\nv_cndmask_b32 v4, 0, 1, vcc", 1, 0, keeps_inputs),
        ("v_cmp_class_f32 vcc, v1, v2\nv_cndmask_b32 v4, 0, 1, vcc", 1, 1 << 7, 1),
        ("v_add_f16 v4, v1, v2", 1, 0x400, 0x401 - keeps_inputs),
        ("v_mul_f16 v4, 0.5, v1", 0x400, 0, 0 if keeps_outputs else 0x200),
    ]
    check("gfx950", cases, float_denorm_mode_32=mode, float_denorm_mode_16_64=3 - mode)


@pytest.mark.parametrize("mode", range(4))
def test_rounding(mode):
    up, down, to_zero = (mode == each for each in (1, 2, 3))
    cases = [
        ("v_add_f32 v4, v1, v2", ONE, TINY, ONE + up),
        ("v_sub_f32 v4, v2, v1", ONE, TINY, MINUS + ONE - (up or to_zero)),
        ("v_cvt_f32_u32 v4, v1", 2**24 + 1, 0, 0x4B800000 + up),
        ("v_cvt_f32_u32 v4, v1", 0, 0, 0),
        ("v_cvt_f64_u32 v[4:5], v1\nv_mov_b32 v4, v5", 0, 0, 0),
        ("v_cvt_f16_f32 v4, v1", MINUS + ONE + 1, 0, 0xBC00 + down),
        ("v_fma_f16 v4, v1, v1, v2", 1, 0x3C00, 0x3C00 + up),
        ("v_cvt_f16_f32 v4, v1", HUGE, 0, 0x7C00 - (down or to_zero)),
        ("v_cvt_pk_bf16_f32 v4, v1, v2", ONE + 1, 0, 0x3F80),
    ]
    check("gfx950", cases, float_round_mode_32=mode, float_round_mode_16_64=mode)


@pytest.mark.parametrize("is_set", [0, 1])
def test_ieee_mode_and_dx10_clamp(is_set):
    cases = [
        ("v_max_f32 v4, v1, v2", SIGNALLING, ONE, NAN + 1 if is_set else ONE),
        ("v_min_f16 v4, v1, v2", 0x3C00, 0x7C01, 0x7E01 if is_set else 0x3C00),
        ("v_add_f32 v4, v1, v2 clamp", NAN, ONE, 0 if is_set else NAN),
        ("v_add_f32 v4, v1, v2 mul:4", 0, ONE, ONE if is_set else 0x40800000),
        ("v_mul_f32 v4, v1, v2 div:2", MINUS, ONE, MINUS * is_set),
        ("v_cmp_class_f32 vcc, v1, v2\nv_cndmask_b32 v4, 0, 1, vcc", SIGNALLING, 1, 1),
        ("v_cmp_class_f16 vcc, v1, v2\nv_cndmask_b32 v4, 0, 1, vcc", 0x7C01, 2, 0),
    ]
    check("gfx950", cases, ieee_mode=is_set, dx10_clamp=is_set, float_denorm_mode_32=0)


def test_gfx12_has_neither_bit():
    cases = [
        ("v_max_num_f32 v4, v1, v2", SIGNALLING, ONE, ONE),
        ("v_add_f32 v4, v1, v2 clamp", NAN, ONE, 0),
        ("v_add_f32 v4, v1, v2 mul:4", 0, ONE, 0x40800000),
        ("v_add_f32 v4, v1, v2 div:2", 0, LEAST_NORMAL, 0),
    ]
    check("gfx1201", cases)


@pytest.mark.parametrize(
    ("chip", "fp8", "bf8"), [("gfx942", 0xFF7F, 0xFF7F), ("gfx950", 0xFE7E, 0xFB7B)]
)
def test_fp16_overflow_saturates(chip, fp8, bf8):
    cases = [
        ("v_cvt_f16_f32 v4, v1", HUGE, 0, 0x7BFF),
        ("v_cvt_f16_f32 v4, v1", INFINITY, 0, 0x7C00),
        ("v_pk_mul_f16 v4, v1, v1 neg_hi:[1,0]", 0x70007000, 0, 0xFBFF7BFF),
        ("v_exp_f16 v4, v1", 0x7000, 0, 0x7BFF),
        ("v_exp_f16 v4, v1", 0x7C00, 0, 0x7C00),
        ("v_cvt_pk_fp8_f32 v4, v1, -v2", HUGE, INFINITY, fp8),
        ("v_cvt_pk_bf8_f32 v4, v1, -v2", HUGE, INFINITY, bf8),
    ]
    check(chip, cases, fp16_overflow=1)


def test_a_narrow_fma_rounds_once():
    """In f32 the sum would lose the addend, and then tie."""
    check("gfx950", [("v_fma_f16 v4, v1, v2, 1", 0x5E00, 0x3C03, 0x5E05)])

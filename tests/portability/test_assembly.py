"""`check` on assembly, in files and inline."""

import pytest

import drylane

from support import ROOT, corpus_path
from support.assembly import kernel

MFMA = "v_mfma_f32_16x16x16_f16 v[0:3], v[4:5], v[6:7], v[0:3]"


def statuses(source, chips, **options):
    return " ".join(
        chip["status"] for chip in drylane.check(source, chips, **options)["chips"].values()
    )


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        (f".macro m\n{MFMA}\n.endm\nm", "ok unsupported"),
        (f".if .amdgcn.gfx_generation_number < 10\n{MFMA}\n.endif\ns_endpgm", "ok ok"),
        ("i = 0\n.rept 3\nv_mov_b32 v[254 + i], 0\ni = i + 1\n.endr", "unsupported unsupported"),
        ("v_cmp_eq_u32 vcc, v0, v1", "ok ok"),
        (f".macro m\n{MFMA}\n.endm", "undecided undecided"),
        (f'{MFMA}\n.include "absent.inc"\nits_macro v0', "undecided unsupported"),
        (".if UNKNOWN\n.macro m\n.endm\n.endif\nm", "undecided undecided"),
        ("v_mov_b32 v[elsewhere], 0", "undecided undecided"),
        ("s_mov_b32 s0, elsewhere", "undecided undecided"),
        (f"#if defined(A)\n{MFMA}\n#endif", "undecided undecided"),
        (kernel(), "ok unsupported"),
        (kernel().replace(".globl k", ""), "unsupported unsupported"),
    ],
)
def test_files(text, wanted):
    assert statuses(text, "gfx942,gfx1100", language="asm") == wanted


def test_defines_and_the_stated_target():
    assert statuses(".if A\ns_endpgm\n.endif", "gfx942", language="asm", defines=["A"]) == "ok"
    assert statuses(ROOT / "examples/fill.s", "gfx942,gfx950") == "ok unsupported"


@pytest.mark.parametrize(
    ("name", "chips", "wanted"),
    [
        ("included_macro.s", "gfx942", "ok"),
        ("mfma.s", "gfx942,gfx1100", "ok unsupported"),
        ("assembly.inc", "gfx900,gfx1100", "unsupported ok"),
        ("inline_asm.hip", "gfx90a,gfx942,gfx1201", "ok unsupported unsupported"),
    ],
)
def test_the_corpus(name, chips, wanted):
    assert statuses(corpus_path(f"wrong-answers/{name}"), chips) == wanted


@pytest.mark.parametrize(
    ("statement", "wanted"),
    [
        ('"v_add_f32 %0, %[a], %0" : "+v"(x) : [a] "s"(n)', "ok ok"),
        ('"v_add_f32 %0, %1, %0" : "=v"(x) : "0"(x)', "ok ok"),
        ('"v_add_f64 %0, %0, %0" : "+v"(x)', "unsupported unsupported"),
        ('"v_mfma_f32_16x16x16_f16 %0, %1, %2, %0" : "+v"(p->c) : "v"(p->a), "v"(p->b)', "ok unsupported"),
        ('"buffer_load_dwordx4 %0, %1, %2, 0 offen glc" : "=v"(p->c) : "v"(p->a), "s"(p->b)', "unsupported ok"),
        ('"v_wmma_f32_16x16x16_f16 %0, %1, %1, %0" : "+v"(p->c) : "v"(p->a)', "unsupported undecided"),
        ('"v_accvgpr_write_b32 %0, 0" : "=a"(x)', "ok unsupported"),
        ('"ds_read_b32 %0, %1 offset:%2" : "=v"(x) : "v"(n), "n"(64)', "ok ok"),
        ('"ds_read_b32 %0, %1 offset:%2" : "=v"(x) : "v"(n), "n"(65536)', "unsupported unsupported"),
        ('"ds_read_b32 %0, %1 offset:%2" : "=v"(x) : "v"(n), "n"(f())', "undecided undecided"),
        (r'"again%=: s_sleep 1\n s_cbranch_scc1 again%=" :::', "ok ok"),
        ('"s_branch elsewhere"', "undecided undecided"),
        ('"s_mov_b32 s0, %3" : "=s"(n)', "unsupported unsupported"),
    ],
)  # fmt: skip
def test_inline_assembly(statement, wanted):
    source = f"__global__ void k(T *p, float x, int n) {{ asm volatile({statement}); }}"
    assert statuses(source, "gfx942,gfx1100", language="hip") == wanted

"""LLVM 22's faults, by the values that the machine code gives.

With its row switched off each case must be wrong, so the test fails once LLVM no longer needs it.
"""

import numpy as np
import pytest

import drylane
from drylane import DrylaneError
from drylane.codegen.workarounds.table import WORKAROUNDS
from drylane.target import CHIPS

from support.kernels import kernel
from support.llvm_faults import CASES, LANES, RESOURCE, Case, N, loads, mfma, wmma, zeros
from support.llvm_ir import build, own_llvm

SWITCH = "DRYLANE_WITHOUT_WORKAROUNDS"


def wrong_elements(case, level, **options):
    """A zero has a sign, and a NaN none."""
    inputs, got = case.arrays(), zeros(case.to or case.type)
    with np.errstate(all="ignore"):
        want = np.broadcast_to(case.want(*inputs), got.shape).astype(got.dtype)
        code = build(case.text, case.chip, opt_level=level, **options)
        if drylane.run(
            code, *inputs, got, N, grid=1, block=LANES, sanitize=case.is_a_finding
        ).findings:
            return np.arange(LANES)
        bits = f"u{got.itemsize}"
        return np.argwhere((got.view(bits) != want.view(bits)) & ((got == got) | (want == want)))


def test_every_row_has_a_case():
    assert {row.name for row in WORKAROUNDS} == {case.row for case in CASES.values()}


@pytest.mark.parametrize("name", CASES)
def test_a_fault_is_there_only_without_its_row(name, monkeypatch):
    case = CASES[name]
    for level in range(4):
        assert not wrong_elements(case, level).size, level
    monkeypatch.setenv(SWITCH, case.row)
    for level in map(int, case.levels):
        if case.aborts:
            with pytest.raises(DrylaneError, match=r"LLVM failed|crashed"):
                wrong_elements(case, level)
        else:
            assert wrong_elements(case, level).size, level


@pytest.mark.parametrize("name", CASES)
def test_a_fault_is_worked_around_in_the_users_own_llvm_too(name):
    assert not wrong_elements(CASES[name], int(CASES[name].levels[-1]), llvm=own_llvm()).size


def test_masks_are_kept_beside_a_function_too(monkeypatch):
    monkeypatch.setattr(Case, "text", CASES["many ways out of loops"].text + "\ndefine void @f() {\nret void\n}")  # fmt: skip
    assert not wrong_elements(CASES["many ways out of loops"], 0).size


def test_a_bf16_from_an_intrinsic_may_leave_a_loop():
    body = (
        "br label %loop; loop:; %i = phi i32 [0, %entry], [%j, %loop]; %a = phi bfloat [%x, %entry], [%s, %loop]; "
        "%s = fadd bfloat %a, 1.0; %r = call bfloat @llvm.minnum(bfloat %s, bfloat 3.0); %j = add i32 %i, 1; "
        "store volatile bfloat %r, ptr addrspace(1) %py; %c = icmp ult i32 %i, %t; br i1 %c, label %loop, label %end; end:"
    )
    want = lambda *_: np.minimum(np.arange(LANES) + 1, 3)  # noqa: E731
    case = Case("", "gfx942", "", "bfloat", body, want, "", lambda x, y, z: x.fill(0))
    assert not wrong_elements(case, 2).size


def test_the_names_that_workarounds_add_are_new():
    body = "%workaround.1 = fsub float 0.0, %x; %r = fsub float 0.0, %workaround.1"
    case = Case("", "gfx942", "", "float", body, lambda x, y, z: 0 - (0 - x))
    assert not wrong_elements(case, 0).size


def computing(type, body):
    return Case("", "gfx942", "", type, body, None).text


@pytest.mark.parametrize(
    ("text", "chip", "instruction"),
    [
        (computing("i32", RESOURCE.format("ys") + loads("i32", ["shl i32 %x, 3", "add i32 %o0, 4"])), "gfx942", "buffer_load_dwordx2"),
        (computing("i32", RESOURCE.format("ys") + loads("i32", ["and i32 %x, 1020", "add i32 %o0, 4"])), "gfx942", "buffer_load_dwordx2"),
        (mfma("0", "0", 128).text, "gfx950", "v_mfma_f32"),
        (wmma("0", 128).text, "gfx1250", "0x7f7f7f7f"),
        (computing("i32", "%d = load i32, ptr addrspace(1) %xs; %r = udiv i32 %n, %d"), "gfx942", "s_mul_hi_u32"),
        (computing("i64", "%r = udiv i64 %x, %y"), "gfx942", "s_cbranch_execz"),
        (computing("half", "%c = fcmp ogt half %x, 0.0; %r = select i1 %c, half %x, half 0.0"), "gfx942", "v_max_f16"),
        (CASES["an fma of bf16"].text, "gfx1250", "v_pk_fma_bf16"),
        (CASES["beside a bitop3"].text, "gfx950", "bitop3:0x96"),
    ],
    ids=["aligned", "bounded", "no MFMA scales", "no WMMA scale", "uniform", "the short cut for small values", "ReLU", "a true fma of bf16", "an asked-for bitop3"],
)  # fmt: skip
def test_what_is_right_stays(text, chip, instruction):
    assert instruction in build(text, chip, emit="asm").decode()


@pytest.mark.exhaustive
@pytest.mark.parametrize("chip", [name for name, chip in CHIPS.items() if chip.has_backend])
def test_switching_features_off_changes_nothing_else(chip, monkeypatch):
    """LLVM also clears each feature that implies one that is switched off."""
    text = computing("half", "%r = fdiv half %x, %y")
    made = build(text, chip)
    monkeypatch.setenv(SWITCH, "all")
    assert made == build(text, chip)


@pytest.mark.parametrize("element", ["f16", "f32"])
@pytest.mark.parametrize("is_own", [False, True])
def test_the_vectorisers_leave_a_halo_alone(element, is_own):
    buffer = f"memref<64x{element}, #amdgpu.address_space<fat_raw_buffer>>"
    body = f"%b = amdgpu.fat_raw_buffer_cast %x : memref<64x{element}> to {buffer}\n%i0 = arith.addi %t, %n : index\n%c1 = arith.constant 1 : index"
    for i in range(4):
        body += (
            f"\nmemref.store %v, %b[%i{i}] : {buffer}\n%i{i + 1} = arith.addi %i{i}, %c1 : index"
        )
    source = kernel(f"%x: memref<64x{element}>, %n: index, %v: {element}", body)
    for level in (2, 3):
        llvm = own_llvm() if is_own else ""
        text = drylane.compile(source, "gfx942", emit="asm", opt_level=level, llvm=llvm).text
        assert text.count("buffer_store") == 4

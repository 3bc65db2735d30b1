"""LLVM 22's faults, read from the assembly.

Each case is compiled twice. With its row switched off it must show the fault, so the test fails
once LLVM no longer needs the row.
"""

import json
import re

import pytest

import drylane
from drylane import DrylaneError
from drylane.codegen.workarounds.table import WORKAROUNDS
from drylane.target import CHIPS

from support import corpus_path
from support.kernels import kernel
from support.llvm_ir import build, own_llvm

SWITCH = "DRYLANE_WITHOUT_WORKAROUNDS"


def computing(type, body, to=None, more=""):
    """`%r` from each lane's own `%x` and `%y`."""
    return f"""define amdgpu_kernel void @k(ptr addrspace(1) %p, ptr addrspace(8) %rsrc, i32 %n) {{
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %px = getelementptr [2 x {type}], ptr addrspace(1) %p, i32 %t, i32 0
  %py = getelementptr [2 x {type}], ptr addrspace(1) %p, i32 %t, i32 1
  %x = load {type}, ptr addrspace(1) %px
  %y = load {type}, ptr addrspace(1) %py
  {body.replace("; ", chr(10))}
  store {to or type} %r, ptr addrspace(1) %px
  ret void
}}
{more}"""


def has(pattern):
    return lambda assembly: bool(re.search(pattern, assembly))


def byte_products(last, extend="zext", type="i32", more=""):
    lines = [
        f"%{v}b{i} = extractelement <4 x i8> %{v}, i32 {i}; %{v}{i} = {extend} i8 %{v}b{i} to {type}"
        for v in "xy"
        for i in range(3)
    ]
    lines += [f"%m{i} = mul {type} %x{i}, %y{i}" for i in range(3)]
    return computing("<4 x i8>", "; ".join([*lines, last + more]), type)


MASKED = "%s = and i32 %m0, 4095; %r = add i32 %s, %m1"
UDOT = "; %u = call i32 @llvm.amdgcn.udot4(i32 %t, i32 %t, i32 7, i1 0); store volatile i32 %u, ptr addrspace(1) %p"
SDOT = UDOT.replace("udot", "sdot").replace("%u", "%v")


def dot4s(asked):
    return lambda assembly: assembly.count("\tv_dot4") > asked


def selects_what_it_compared(assembly):
    compared = re.findall(r"v_cmp_n?lg_f\d+\w* (?:[^,]*, )*\|?v\[?(\d+)", assembly)
    selected = re.findall(r"v_cndmask\w* v\d+, v(\d+), v(\d+)", assembly)
    constants = re.findall(r"v_mov_b32\w* v(\d+), (?:0x|s\d)", assembly)
    return any(v in compared and v not in constants for pair in selected for v in pair)


def select(type, constant, test="one %x, K", arms="%y, K", flag="i1"):
    predicate, operands = test.split(" ", 1)
    body = f"%c = fcmp {predicate} {type} {operands}; %r = select {flag} %c, {type} {arms.replace(', ', f', {type} ')}"
    return computing(type, body.replace("K", constant))


def narrow(operator, type, how, bottom="%d"):
    """`how` leaves few bits of each operand."""
    return computing(
        type,
        f"%a = {how.replace('_', f'{type} %x')}; %d = {how.replace('_', f'{type} %y')}; %r = {operator} {type} %a, {bottom}",
    )


def narrowed(source, body, to):
    return computing(source, f"{body}; %r = fptrunc {source} %f to {to}", to)


def loads(type, offsets, call="raw.ptr.buffer.load", index=""):
    lines = [
        f"%o{i} = {offset}; %v{i} = call {type} @llvm.amdgcn.{call}(ptr addrspace(8) %rsrc, {index}i32 %o{i}, i32 0, i32 0)"
        for i, offset in enumerate(offsets)
    ]
    return computing("i32", "; ".join([*lines, f"%r = xor {type} %v0, %v1"]), type)


NEXT = ["add i32 %x, 0", "add i32 %x, 4"]
STORE = "call void @llvm.amdgcn.raw.ptr.buffer.store(i32 %y, ptr addrspace(8) %rsrc, i32 {}, i32 0, i32 0)"
FAT = "%f = addrspacecast ptr addrspace(8) %rsrc to ptr addrspace(7); %a = getelementptr i32, ptr addrspace(7) %f, i32 %x; %b = getelementptr i32, ptr addrspace(7) %a, i32 1; "
MERGED = has(r"buffer_(load|store)_(dwordx[234]|b64|b96|b128)")
LATE_ZERO = "%q = alloca T, addrspace(5); store T 0, ptr addrspace(5) %q; %z = load T, ptr addrspace(5) %q; "


def mfma(a, b, shape="16x16x128", count=4):
    result = f"<{count} x float>"
    call = f"%r = call {result} @llvm.amdgcn.mfma.scale.f32.{shape}.f8f6f4(<8 x i32> %x, <8 x i32> %y, {result} zeroinitializer, i32 0, i32 0, i32 0, i32 {a}, i32 0, i32 {b})"
    return computing("<8 x i32>", LATE_ZERO.replace("T", "i32") + call, result)


def wmma(a, b, type="i32", before=""):
    name = "scale16" if type == "i64" else "scale"
    call = f"%r = call <8 x float> @llvm.amdgcn.wmma.{name}.f32.16x16x128.f8f6f4(i32 0, <16 x i32> %x, i32 0, <16 x i32> %y, i16 0, <8 x float> zeroinitializer, i32 0, i32 0, {type} {a}, i32 0, i32 0, {type} {b}, i1 false, i1 false)"
    return computing("<16 x i32>", LATE_ZERO.replace("T", type) + before + call, "<8 x float>")


def trapping(condition):
    return computing(
        "double",
        f"%c = {condition}; br i1 %c, label %bad, label %good; bad:; call void @llvm.trap(); unreachable; good:; %w = sext i32 %n to i64; %q = getelementptr double, ptr addrspace(1) %p, i64 %w; store double %x, ptr addrspace(1) %q; %r = fadd double %x, %y",
    )


def aborts(assembly):
    return "LLVM failed" in assembly or "crashed" in assembly


IN_F32 = has(r"v_trunc_f32(?s:.*)v_cmp_ge_f32|s_trunc_f32")
MIXED = has(r"v_(fma|mad)_mix(lo|hi)")
UNSCALED = has(r"v_mfma_f32")
NOT_IN_VGPRS = has(r"v_wmma_scale.*\], 0, (?!v[^,]*, v)")
# The row, what shows the fault, the kernel, the chip, and the levels at which LLVM has the fault.
CASES = {
    "a masked product": ("dot4", dot4s(0), byte_products(MASKED), "gfx942", "12"),
    "a signed, xor-ed product": ("dot4", dot4s(0), byte_products("%s = xor i32 %m0, 77; %r = add i32 %m1, %s", "sext"), "gfx1100", "2"),
    "beside an unsigned dot": ("dot4", dot4s(1), byte_products(MASKED, more=UDOT), "gfx1201", "2"),
    "beside both dots": ("dot4", dot4s(2), byte_products(MASKED, more=UDOT + SDOT), "gfx90a", "2"),
    "one": ("select-one", selects_what_it_compared, select("float", "1000.0"), "gfx942", "123"),
    "ueq": ("select-one", selects_what_it_compared, select("float", "-3.0", "ueq K, %x", "K, %y"), "gfx1100", "2"),
    "one in f16": ("select-one", selects_what_it_compared, select("half", "100.0"), "gfx1201", "2"),
    "one in f64": ("select-one", selects_what_it_compared, select("double", "100.0"), "gfx90a", "2"),
    "one in a vector": ("select-one", selects_what_it_compared, select("<2 x float>", "<float 9.0, float 7.0>", flag="<2 x i1>"), "gfx942", "2"),
    "less or greater": ("select-one", selects_what_it_compared, computing("float", "%l = fcmp olt float %x, 9.0; %g = fcmp ogt float %x, 9.0; %c = or i1 %l, %g; %r = select i1 %c, float %y, float 9.0"), "gfx942", "2"),
    "-2^31 / -1": ("most-negative-dividend", has(r"v_ashrrev_i32_e32 v1, 31, v0\s+global_store_dwordx2"), narrow("sdiv", "i64", "ashr _, 32"), "gfx942", "2"),
    "-128 / -1": ("most-negative-dividend", has(r"v_bfe_i32 v1, v1, 0, 8\s+global_store"), computing("i8", "%a = sext i8 %x to i32; %b = sext i8 %y to i32; %r = sdiv i32 %a, %b", "i32"), "gfx942", "2"),
    "-2048 / -1": ("most-negative-dividend", has(r"v_bfe_i32 v1, v1, 0, 12\s+(s_wait.*\s+)?global_store"), narrow("sdiv", "i16", "ashr _, 4"), "gfx942", "02"),
    "udiv of 24 bits": ("narrow-division", IN_F32, narrow("udiv", "i32", "lshr _, 8"), "gfx942", "123"),
    "urem of 23 bits": ("narrow-division", IN_F32, narrow("urem", "i32", "lshr _, 9"), "gfx1201", "02"),
    "sdiv of 24 bits": ("narrow-division", IN_F32, narrow("sdiv", "i32", "ashr _, 8"), "gfx1030", "02"),
    "srem in i64": ("narrow-division", IN_F32, narrow("srem", "i64", "ashr _, 40"), "gfx90a", "02"),
    "i24": ("narrow-division", IN_F32, narrow("udiv", "i24", "add _, 1"), "gfx942", "2"),
    "three of i24": ("narrow-division", IN_F32, narrow("udiv", "<3 x i24>", "add _, splat (i24 1)"), "gfx942", "2"),
    "a vector": ("narrow-division", IN_F32, narrow("urem", "<2 x i32>", "lshr _, splat (i32 8)"), "gfx950", "2"),
    "leading ones": ("narrow-division", IN_F32, computing("i32", "%d = lshr i32 %y, 20; %r = urem i32 -3, %d"), "gfx1030", "0"),
    "a product": ("narrowed-product", MIXED, narrowed("float", "%f = fmul float %x, %y", "half"), "gfx1100", "0123"),
    "a pair": ("narrowed-product", MIXED, narrowed("<2 x float>", "%f = fmul <2 x float> %x, %y", "<2 x half>"), "gfx1030", "2"),
    "an fma": ("narrowed-product", MIXED, narrowed("float", "%f = call float @llvm.fma.f32(float %x, float %y, float %x)", "half"), "gfx906", "2"),
    "a quotient by 4": ("narrowed-product", MIXED, narrowed("float", "%f = fdiv float %x, 4.0", "half"), "gfx942", "2"),
    "a cube": ("narrowed-product", MIXED, narrowed("float", "%f = call float @llvm.powi.f32.i32(float %x, i32 3)", "half"), "gfx942", "2"),
    "to bf16": ("narrowed-product", MIXED, narrowed("float", "%f = fmul float %x, %y", "bfloat"), "gfx1250", "2"),
    "bytes to i4": ("byte-truncation", aborts, computing("<8 x i8>", "%r = trunc <8 x i8> %x to <8 x i4>", "<8 x i4>"), "gfx942", "02"),
    "dwords": ("merged-buffer-access", MERGED, loads("i32", NEXT), "gfx942", "123"),
    "pairs, backwards": ("merged-buffer-access", has("buffer_load_b128"), loads("i64", ["add i32 %x, 24", "add i32 %x, 16"]), "gfx1201", "2"),
    "with an index": ("merged-buffer-access", MERGED, loads("i32", NEXT, "struct.ptr.buffer.load", "i32 %y, "), "gfx1030", "2"),
    "stores": ("merged-buffer-access", MERGED, computing("i32", f"%r = add i32 %x, 4; {STORE.format('%x')}; {STORE.format('%r')}"), "gfx90a", "2"),
    "loads by fat pointers": ("merged-buffer-access", MERGED, computing("i32", FAT + "%u = load i32, ptr addrspace(7) %a; %v = load i32, ptr addrspace(7) %b; %r = xor i32 %u, %v"), "gfx942", "2"),
    "stores by fat pointers": ("merged-buffer-access", MERGED, computing("i32", FAT + "store i32 %y, ptr addrspace(7) %a; store i32 %t, ptr addrspace(7) %b; %r = add i32 %x, 1"), "gfx1100", "2"),
    "two late zeros": ("zero-scales", UNSCALED, mfma("%z", "%z"), "gfx950", "123"),
    "one late zero": ("zero-scales", UNSCALED, mfma("0", "%z", "32x32x64", 16), "gfx950", "2"),
    "an argument": ("uniform-scales", NOT_IN_VGPRS, wmma("%n", "%t"), "gfx1250", "023"),
    "eight scales": ("uniform-scales", NOT_IN_VGPRS, wmma("%w", "%w", "i64", "%w = sext i32 %n to i64; "), "gfx1250", "2"),
    "a late zero": ("uniform-scales", NOT_IN_VGPRS, wmma("%t", "%z"), "gfx1250", "2"),
    "a uniform trap": ("trap", aborts, trapping("icmp eq i32 %n, 3"), "gfx1101", "2"),
}  # fmt: skip


def assembly(text, chip, level=2):
    try:
        return build(text, chip, emit="asm", opt_level=level).decode()
    except DrylaneError as error:
        return str(error)


def test_every_row_has_a_case():
    assert {row.name for row in WORKAROUNDS} == {case[0] for case in CASES.values()}


@pytest.mark.parametrize("name", CASES)
def test_a_fault_is_worked_around_in_the_users_own_llvm_too(name):
    _, is_faulty, text, chip, levels = CASES[name]
    made = build(text, chip, emit="asm", opt_level=int(levels[-1]), llvm=own_llvm()).decode()
    assert "s_endpgm" in made and not is_faulty(made), made


@pytest.mark.parametrize("name", CASES)
def test_a_fault_is_there_only_without_its_row(name, monkeypatch):
    row, is_faulty, text, chip, levels = CASES[name]
    for level in range(4):
        made = assembly(text, chip, level)
        assert "s_endpgm" in made and not is_faulty(made), made
    assert build(text, chip)[:4] == b"\x7fELF"
    monkeypatch.setenv(SWITCH, row)
    for level in levels:
        made = assembly(text, chip, int(level))
        assert is_faulty(made), made


FAULTS = {
    "dot4_masked_term": dot4s(0),
    "select_one_nan": selects_what_it_compared,
    "udiv_24_bits": IN_F32,
    "udiv_all_ones": IN_F32,
    "mul_then_f16": MIXED,
    "halo_merged_raw": MERGED,
    "scale_zero_late": UNSCALED,
    "scale_uniform": NOT_IN_VGPRS,
    "assert_then_store": aborts,
}


@pytest.mark.parametrize("name", FAULTS)
def test_the_corpus(name):
    chip = json.loads(corpus_path("wrong-code/index.json").read_text())[name]["chipset"]
    for level in range(4):
        path = corpus_path(f"wrong-code/{name}.mlir")
        assert not FAULTS[name](drylane.compile(path, chip, emit="asm", opt_level=level).text)


@pytest.mark.parametrize(
    ("text", "chip", "pattern"),
    [
        (loads("i32", ["shl i32 %x, 3", "add i32 %o0, 4"]), "gfx942", "buffer_load_dwordx2"),
        (loads("i32", ["and i32 %x, 1020", "add i32 %o0, 4"]), "gfx942", "buffer_load_dwordx2"),
        (mfma("0", "0"), "gfx950", "v_mfma_f32"),
        (wmma("0", "%t"), "gfx1250", "0x7f7f7f7f"),
        (computing("i32", "%d = load i32, ptr addrspace(1) %p; %r = udiv i32 %n, %d"), "gfx942", "s_mul_hi_u32"),
        (computing("i64", "%r = udiv i64 %x, %y"), "gfx942", "s_cbranch_execz"),
    ],
    ids=["aligned", "bounded", "no MFMA scales", "no WMMA scale", "uniform", "the short cut for small values"],
)  # fmt: skip
def test_what_is_right_stays(text, chip, pattern):
    assert pattern in assembly(text, chip)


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

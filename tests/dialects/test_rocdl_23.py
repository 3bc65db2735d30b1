"""rocdl's immediates as MLIR 23 spells them. Each must make the call that release 22's makes."""

import pytest

import drylane

from support.mlir import parse_error

HEAD = """
llvm.func @k(%r: !llvm.ptr<8>, %i: i32, %f: f32, %d: f64, %w: vector<4xi32>, %W: vector<8xi32>,
    %h: vector<4xf16>, %H: vector<8xf16>, %x: vector<16xf16>, %c: vector<4xf32>, %C: vector<8xf32>,
    %q: vector<16xi32>, %g: !llvm.ptr<1>, %s: !llvm.ptr<3>) attributes {gpu.kernel} {
"""
CONSTANTS = "".join(
    f"%c{n} = llvm.mlir.constant({n} : i32) : i32\n" for n in (0, 1, 2, 3, 4, 5, 19)
)
HALVES = "vector<4xf16>, vector<4xf16>, vector<4xf32>"
SPARSE = "vector<4xf16>, vector<8xf16>, vector<4xf32>, i32"
MIXED = "vector<4xi32>, vector<8xi32>, vector<4xf32>, i32, i32"
WMMA = ": (vector<16xf16>, vector<16xf16>, vector<8xf32>) -> vector<8xf32>"
SCALED = ": (vector<16xi32>, vector<8xi32>, vector<8xf32>, i32, i32) -> vector<8xf32>"
GROUPS = ": vector<4xi32>, vector<8xi32>"

SPELLINGS = {
    "gfx950": {
        "raw.ptr.buffer.load %r, %i, %i, 3 : f32": "raw.ptr.buffer.load %r, %i, %i, %c3 : f32",
        "raw.ptr.buffer.store %f, %r, %i, %i, gfx942<sc0|nt|sc1> : f32": "raw.ptr.buffer.store %f, %r, %i, %i, %c19 : f32",
        "raw.buffer.load %w, %i, %i, pre_gfx12<slc> : f32": "raw.buffer.load %w, %i, %i, %c2 : f32",
        "raw.ptr.buffer.atomic.smax %i, %r, %i, %i, 0 : i32": "raw.ptr.buffer.atomic.smax %i, %r, %i, %i, %c0 : i32",
        "raw.ptr.buffer.atomic.cmpswap %i, %i, %r, %i, %i, 2 : i32": "raw.ptr.buffer.atomic.cmpswap %i, %i, %r, %i, %i, %c2 : i32",
        f"mfma.f32.4x4x4f16 %h, %h, %c, 2, 1, rotate_16_right : ({HALVES}) -> vector<4xf32>": f"mfma.f32.4x4x4f16 %h, %h, %c, %c2, %c1, %c3 : ({HALVES}, i32, i32, i32) -> vector<4xf32>",
        "mfma.f64.4x4x4f64 %d, %d, %d, 0, 0, neg_a|neg_c : (f64, f64, f64) -> f64": "mfma.f64.4x4x4f64 %d, %d, %d, %c0, %c0, %c5 : (f64, f64, f64, i32, i32, i32) -> f64",
        f"smfmac.f32.16x16x32.f16 %h, %H, %c, %i, 0, 1 : ({SPARSE}) -> vector<4xf32>": f"smfmac.f32.16x16x32.f16 %h, %H, %c, %i, %c0, %c1 : ({SPARSE}, i32, i32) -> vector<4xf32>",
        f"mfma.scale.f32.16x16x128.f8f6f4 %w, %W, %c, fp4_e2m1, fp8_e5m2, 2, %i, 3, %i : ({MIXED}) -> vector<4xf32>": f"mfma.scale.f32.16x16x128.f8f6f4 %w, %W, %c, %c4, %c1, %c2, %i, %c3, %i : ({MIXED}, i32, i32, i32, i32) -> vector<4xf32>",
        "global.load.async.lds %g, %s, 16, 4, gfx942<nt> : !llvm.ptr<1>, !llvm.ptr<3>": "global.load.lds %g, %s, 16, 4, 2",
        "raw.ptr.buffer.load.async.lds %r, %s, %c4, %i, %i, %c0, 1": "raw.ptr.buffer.load.lds %r, %s, %c4, %i, %i, %c0, %c1",
        "sched.barrier none": "sched.barrier 0",
        "sched.group.barrier valu|ds_write, 1, 0": "sched.group.barrier 514, 1, 0",
    },
    "gfx1250": {
        f"wmma.f32.16x16x32.f16 %x, %x, %C, modC = neg {{reuseA = true}} {WMMA}": f"wmma.f32.16x16x32.f16 %x, %x, %C {{modC = 1 : i16, reuseA = true}} {WMMA}",
        f"wmma.scale.f32.16x16x128.f8f6f4 %q, %W, %C, %i, %i, fmtA = fp8_e5m2, fmtB = fp4_e2m1, modC = none, scaleAType = row1, fmtScaleA = e8, scaleBType = row0, fmtScaleB = e4m3 {SCALED}": f"wmma.scale.f32.16x16x128.f8f6f4 %q, %W, %C, %i, %i {{fmtA = 1 : i32, fmtB = 4 : i32, scaleAType = 1 : i32, fmtScaleB = 2 : i32}} {SCALED}",
        f"tensor.load.to.lds %w, %W, %w, %w, %W, gfx12<nt|scope_dev> {GROUPS}": f"tensor.load.to.lds %w, %W, %w, %w cachepolicy 17 {GROUPS}",
    },
}


def kernel(op):
    return f"{HEAD}{CONSTANTS}{op}\nllvm.return\n}}"


def call(op, chipset="gfx950"):
    """The call of the intrinsic, with the result kept where there is one."""
    text = kernel(op)
    try:
        drylane.parse(kernel(f"%v = {op}"))
    except drylane.DrylaneError:
        pass
    else:
        type = op.rpartition(": ")[2].rpartition("-> ")[2]
        null = "%null = llvm.mlir.zero : !llvm.ptr<1>"
        text = kernel(f"%v = {op}\n{null}\nllvm.store %v, %null : {type}, !llvm.ptr<1>")
    lines = drylane.compile(text, chipset, emit="llvm").text.splitlines()
    [line] = [line for line in lines if "call " in line and "@llvm.amdgcn" in line]
    return line.partition("call ")[2]


@pytest.mark.parametrize(
    ("chipset", "later"),
    [(chipset, later) for chipset, pairs in SPELLINGS.items() for later in pairs],
    ids=lambda text: text.split()[0],
)
def test_the_later_spelling_makes_todays_call(chipset, later):
    today = SPELLINGS[chipset][later]
    assert call(f"rocdl.{later}", chipset) == call(f"rocdl.{today}", chipset)


def test_the_generic_form_is_read_too():
    later = '"rocdl.raw.ptr.buffer.store"(%f, %r, %i, %i) <{aux = #rocdl<gfx942_cache_policy sc0|nt>}> : (f32, !llvm.ptr<8>, i32, i32) -> ()'
    assert call(later) == call("rocdl.raw.ptr.buffer.store %f, %r, %i, %i, %c3 : f32")


def test_a_new_op_calls_its_intrinsic():
    assert call("rocdl.wave.barrier") == "void @llvm.amdgcn.wave.barrier()"
    assert call("rocdl.rsq %f f32 -> f32").startswith("float @llvm.amdgcn.rsq.f32(")
    assert call("rocdl.wave.id : i32", "gfx1250") == "i32 @llvm.amdgcn.wave.id()"


def test_a_wait_for_a_mark_is_a_wait_for_all_loads():
    text = kernel("rocdl.asyncmark loc(unknown)\nrocdl.wait.asyncmark 1")
    assert "s_waitcnt vmcnt(0)\n" in drylane.compile(text, "gfx950", emit="asm").text
    with pytest.raises(drylane.DrylaneError, match="not available on gfx1250"):
        drylane.compile(text, "gfx1250")  # whose loads to LDS have another counter


def test_a_call_of_a_wmma_without_its_sign_flags():
    flags = "%m = llvm.mlir.constant(1 : i16) : i16\n%t = llvm.mlir.constant(true) : i1\n"
    later = """%v = llvm.call_intrinsic "llvm.amdgcn.wmma.f32.16x16x32.f16"(%x, %x, %m, %C, %t, %t)
        : (vector<16xf16>, vector<16xf16>, i16, vector<8xf32>, i1, i1) -> vector<8xf32>
        llvm.store %v, %g : vector<8xf32>, !llvm.ptr<1>"""
    today = f"rocdl.wmma.f32.16x16x32.f16 %x, %x, %C {{modC = 1 : i16, reuseA = true, reuseB = true}} {WMMA}"
    assert (
        call(today, "gfx1250")
        in drylane.compile(kernel(flags + later), "gfx1250", emit="llvm").text
    )


def test_a_call_of_a_tensor_copy_with_a_fifth_group():
    later = """llvm.call_intrinsic "llvm.amdgcn.tensor.store.from.lds"(%w, %W, %w, %w, %W, %c3)
        : (vector<4xi32>, vector<8xi32>, vector<4xi32>, vector<4xi32>, vector<8xi32>, i32) -> ()"""
    today = f"rocdl.tensor.store.from.lds %w, %W, %w, %w cachepolicy 3 {GROUPS}"
    assert call(today, "gfx1250") in drylane.compile(kernel(later), "gfx1250", emit="llvm").text


def test_an_unknown_name_is_an_error_at_its_line():
    text = kernel("rocdl.sched.barrier valu|nothing")
    assert text.splitlines()[parse_error(text).line - 1].endswith("nothing")

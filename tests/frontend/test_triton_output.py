"""Triton's output in the llvm dialect."""

import numpy as np
import pytest

import drylane
from drylane import DrylaneError
from drylane.objects.loader import CodeObject

REVERSE = """
module attributes {"ttg.num-warps" = 2 : i32, ttg.shared = 512 : i32, ttg.target = "hip:gfx1100", "ttg.threads-per-warp" = 64 : i32} {
  llvm.mlir.global external @global_smem() {addr_space = 3 : i32, alignment = 16 : i64} : !llvm.array<0 x i8>
  llvm.func @reverse(%data: !llvm.ptr<1> {tt.divisibility = 16 : i32}) attributes {noinline = false, nvvm.kernel = 1 : ui1, nvvm.reqntid = array<i32: 64>} {
    %last = llvm.mlir.constant(127 : i32) : i32
    %i = rocdl.workitem.id.x : i32
    %j = llvm.sub %last, %i : i32
    %lds = llvm.mlir.addressof @global_smem : !llvm.ptr<3>
    %own = llvm.getelementptr %data[%i] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, i32
    %to = llvm.getelementptr %lds[%i] : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, i32
    %from = llvm.getelementptr %lds[%j] : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, i32
    %x = llvm.load %own : !llvm.ptr<1> -> i32
    llvm.store %x, %to : i32, !llvm.ptr<3>
    rocdl.barrier
    %y = llvm.load %from : !llvm.ptr<3> -> i32
    llvm.store %y, %own : i32, !llvm.ptr<1>
    llvm.return
  }
}
"""


def test_the_module_gives_the_chip_the_wave_size_and_the_block():
    code = drylane.compile(REVERSE)
    kernel = code.kernels["reverse"]
    assert (kernel.block, kernel.wave) == ((128, 1, 1), 64)
    assert code.hsaco == drylane.compile(REVERSE, "gfx1100").hsaco


def test_the_module_gives_the_dynamic_lds():
    data = np.arange(128, dtype=np.int32)
    assert not drylane.run(REVERSE, data).findings
    assert data.tolist() == list(range(128))[::-1]
    [finding, *_] = drylane.run(REVERSE.replace("shared = 512", "shared = 256"), data).findings
    assert finding.kind == "out-of-bounds"


@pytest.mark.parametrize(("storing", "kinds"), [(1, []), (128, ["race"])])
def test_a_spare_wave_races_only_if_it_uses_what_it_read(storing, kinds):
    """Both waves load the first element, which the first lane stores."""
    body = f"""%bound = llvm.mlir.constant({storing} : i32) : i32
    %x = llvm.load %data : !llvm.ptr<1> -> i32
    %y = llvm.add %x, %last : i32
    %stores = llvm.icmp "ult" %i, %bound : i32
    llvm.cond_br %stores, ^store, ^end
    ^store:
    llvm.store %y, %own : i32, !llvm.ptr<1>
    llvm.br ^end
    ^end:
    """
    text = REVERSE[: REVERSE.index("%x = ")] + body + REVERSE[REVERSE.index("llvm.return") :]
    data = np.ones(128, np.int32)
    assert [each.kind for each in drylane.run(text, data).findings] == kinds and data[0] == 128


def test_the_kernel_needs_no_mark_and_its_helpers_are_internal():
    text = REVERSE.replace(", nvvm.kernel = 1 : ui1, nvvm.reqntid = array<i32: 64>", "").replace(
        "  llvm.func @reverse", "  llvm.func internal @helper() { llvm.return }\nllvm.func @reverse"
    )
    assert list(drylane.compile(text).kernels) == ["reverse"]


def test_assembly_may_have_a_void_result():
    text = REVERSE.replace(
        "rocdl.barrier",
        '%v = llvm.inline_asm has_side_effects "s_waitcnt lgkmcnt(0)\\0As_barrier", "" : () -> !llvm.void',
    )
    assert "  call void asm sideeffect" in drylane.compile(text, emit="llvm").text
    assert not drylane.run(text, np.arange(128, dtype=np.int32)).findings


@pytest.mark.parametrize("sign", "iu")
@pytest.mark.parametrize("width", [32, 64])
def test_the_high_half_of_a_product_needs_no_library(sign, width):
    name, type = f"__ockl_mul_hi_{sign}{width}", f"i{width}"
    text = f"""
    llvm.func @{name}({type}, {type}) -> {type}
    llvm.func @k(%out: !llvm.ptr<1>, %x: {type}, %y: {type}) attributes {{gpu.kernel}} {{
      %high = llvm.call @{name}(%x, %y) : ({type}, {type}) -> {type}
      llvm.store %high, %out : {type}, !llvm.ptr<1>
      llvm.return
    }}"""
    x, y = (-3 if sign == "i" else 3) << width - 3, (1 << width - 1) - 12345
    x += (sign == "u") << width - 1
    out = np.zeros(1, f"{sign}{width // 8}")
    drylane.run(text, out, x, y, chipset="gfx942", block=1)
    assert int(out[0]) == x * y >> width


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("hip:gfx1100", "cuda:90", "the file has no kernel"),
        ("hip:gfx1100", "hip:gfx942x", "gfx942x"),
        ('warps" = 2', 'warps" = 0', "cannot have a ttg.num-warps of 0"),
        ('warps" = 2', 'warps" = 32', "2048"),
        ("shared = 512 : i32", 'shared = "a"', "cannot have a ttg.shared"),
    ],
)
def test_a_wrong_module_is_refused(old, new, message):
    with pytest.raises(DrylaneError, match=message):
        drylane.compile(REVERSE.replace(old, new), emit="llvm")


@pytest.mark.parametrize(("size", "status"), [(65536, "ok"), (65537, "unsupported")])
def test_the_dynamic_lds_must_fit(size, status):
    source = REVERSE.replace("ttg.shared = 512", f"ttg.shared = {size}")
    chips = drylane.check(source, "gfx942,gfx950")["chips"]
    assert [chip["status"] for chip in chips.values()] == [status, "ok"]
    if status == "unsupported":
        with pytest.raises(DrylaneError, match=f":3:.*needs {size} bytes of LDS"):
            drylane.compile(source)


@pytest.fixture
def located(tmp_path):
    """Its load from LDS is in Triton's library, inlined into a helper in the user's file."""
    script = tmp_path / "käse.py"
    script.write_text("def reverse(data):\n    y = tl.flip(x)\n")
    name = str(script).replace("ä", "\\C3\\A4")
    text = REVERSE.replace("3> -> i32", "3> -> i32 loc(#call)").replace(
        "  }\n}", "  } loc(#def)\n}"
    )
    return script, text + (
        f'#def = loc("{name}":1:1)\n#line = loc("{name}":2:9)\n#y = loc("y"(#line))\n'
        '#flip = loc("/lib/triton/language/standard.py":70:5)\n#call = loc(callsite(#flip at #y))\n'
    )


def test_a_finding_is_at_the_python_line(located):
    script, text = located
    report = drylane.run(text, np.arange(128, dtype=np.int32), dynamic_lds=508)
    assert any(
        str(each).startswith(f"{script}:2:9: out-of-bounds: load") for each in report.findings
    )
    assert "    y = tl.flip(x)\n        ^" in str(report)


def test_line_tables_lead_to_the_python_line(located):
    script, text = located
    rows = CodeObject(drylane.compile(text, debug=True).hsaco).lines.rows
    assert (str(script), 2, 9) in [line[:3] for _, line in rows if line]

"""The dumps of Wave and IREE."""

import re

import numpy as np
import pytest

import drylane
from drylane import DrylaneError
from drylane.ir.printer import print_ir
from drylane.ir.reading import read_module
from drylane.support.files import source_of

from support import corpus_files, run_drylane, run_oracle
from support.samples import WAVE_DUMP

HOST = WAVE_DUMP[WAVE_DUMP.index("  func.func @isolated") : -len("}\n")]
DEVICE_ONLY = WAVE_DUMP.replace(HOST, "")


def llvm_ir(text, chipset="gfx942"):
    return drylane.compile(text, chipset, emit="llvm").text


def error_of(text, chipset="gfx942", **options):
    with pytest.raises(DrylaneError) as caught:
        drylane.compile(text, chipset, emit="llvm", **options)
    [diagnostic] = caught.value.diagnostics
    return diagnostic


def shifted(text, count=192, **options):
    given, out = np.arange(count, dtype=np.float32), np.zeros(count, np.float32)
    assert not drylane.run(text, given, out, 0.5, count, chipset="gfx942", **options).findings
    return out - given


def test_the_dump_gives_the_grid_and_the_block():
    assert shifted(WAVE_DUMP).tolist() == [0.5] * 192


def test_each_binding_is_one_pointer_and_the_scalars_follow():
    kernel = drylane.compile(WAVE_DUMP, "gfx1100").kernels["shift"]
    assert [(a.offset, a.size) for a in kernel.arguments] == [(0, 8), (8, 8), (16, 4), (24, 8)]
    assert (kernel.block, kernel.wave) == ((64, 1, 1), 64)


def test_the_wave_size_of_the_dump_is_binding():
    narrow = WAVE_DUMP.replace("subgroup_size = 64", "subgroup_size = 32")
    assert "waves of 32 lanes, which gfx942 lacks" in error_of(narrow).message
    assert "waves of 32 lanes, not 64" in error_of(narrow, "gfx1100", wave=64).message


HOSTS = {
    "a function of another dialect": "util.func public @f(%a: !hal.buffer_view) -> !t.r {\n%0 = hal.tensor.import wait(%a) => %a : !hal.buffer_view -> tensor<4xf32>\nutil.return %0 : !t.r\n}",
    "globals and initializers": 'util.global private mutable @g = #hal.device.target<"hip", [#hal.executable.target<"rocm", {a = 1}>]> : !hal.device\nutil.initializer {\nutil.return\n}',
    "ops over several lines": 'func.func @f(%a: tensor<4xf32>) -> tensor<4xf32> {\n%r = linalg.generic {iterator_types = ["parallel"]}\nins(%a : tensor<4xf32>)\nouts(%a : tensor<4xf32>) {\n^bb0(%x: f32, %y: f32):\nlinalg.yield %x : f32\n} -> tensor<4xf32>\nreturn %r : tensor<4xf32>\n}',
    "ops on one line": "func.func @f(%a: i32) -> i32 { %0 = t.a %a : i32 %1:2 = t.b %0 : i32 t.c %1#1 return %0 : i32 }",
    "branches of another dialect": "func.func @f(%a: i32) {\nt.br ^next(%a : i32)\n^next(%b: i32):\nreturn\n}",
    "known ops in forms that no kernel has": "func.func @f(%a: vector<[4]xf32>) {\n%0 = arith.addf %a, %a : vector<[4]xf32>\n%1 = arith.constant dense<(1.0, 2.0)> : tensor<complex<f32>>\nreturn\n}",
    "brackets in strings and comments": 'func.func @f() {\nt.say "}{ gpu.launch " {a = "gpu.launch ", b = ">"} // ) "\nreturn\n}',
    "the generic form": '"util.func"() <{sym_name = "f"}> ({\n%0 = "t.a"() : () -> !t.r<"x">\n"util.return"(%0) : (!t.r<"x">) -> ()\n}) : () -> ()',
}


@pytest.mark.parametrize("name", HOSTS)
def test_host_code_is_passed_over_wherever_it_stands(name):
    host, expected = HOSTS[name] + "\n", llvm_ir(DEVICE_ONLY)
    before = DEVICE_ONLY.replace(
        "  stream.executable private", host + "  stream.executable private"
    )
    for text in (WAVE_DUMP.replace(HOST, host), before, host + DEVICE_ONLY, DEVICE_ONLY + host):
        assert llvm_ir(text) == expected


def test_on_one_line():
    assert llvm_ir(" ".join(WAVE_DUMP.split())) == llvm_ir(WAVE_DUMP)


@pytest.mark.parametrize(
    "flags", [["--mlir-print-op-generic"], ["--mlir-print-debuginfo"], ["--mlir-print-local-scope"]]
)
def test_as_upstream_prints_it_without_knowing_the_stream_dialect(flags):
    generic = print_ir(read_module(source_of(DEVICE_ONLY), "skip")[0], generic=True)
    text = run_oracle("mlir-opt-22", "--allow-unregistered-dialect", *flags, input=generic).stdout
    assert '"stream.binding.subspan"' in text
    assert llvm_ir(text) == llvm_ir(WAVE_DUMP)
    assert shifted(text).tolist() == [0.5] * 192


def test_with_debug_locations():
    text = re.sub(r"(?m)^( +(?:%|\}|return|stream.return|memref).*)$", r"\1 loc(#loc1)", WAVE_DUMP)
    text = re.sub(r"(%arg\d: [\w.!]+)([,)])", r"\1 loc(#loc)\2", text)
    text = f'#loc = loc("k.py":1:0)\n{text[:-1]} loc(unknown)\n#loc1 = loc(callsite("f"(#loc) at #loc))\n'
    assert llvm_ir(text) == llvm_ir(WAVE_DUMP)


def test_several_executables():
    start, end = WAVE_DUMP.index("  stream.executable private"), WAVE_DUMP.index(HOST)
    other = WAVE_DUMP[start:end].replace("addf", "subf").replace("private @shift", "private @back")
    text = WAVE_DUMP[:end] + other + WAVE_DUMP[end:]
    assert list(drylane.compile(text, "gfx942").kernels) == ["shift", "back_shift"]
    assert set(shifted(text, kernel="shift")) == {0.5}
    assert set(shifted(text, kernel="back_shift")) == {-0.5}


def test_the_dispatch_ops():
    text = WAVE_DUMP.replace("gpu.block_id  x", "stream.dispatch.workgroup.id[0] : index").replace(
        "%4 = arith.addf %3, %arg2 : f32",
        "%groups = stream.dispatch.workgroup.count[0] : index\n"
        "%threads = stream.dispatch.workgroup.size[0] : index\n"
        "%all = arith.muli %groups, %threads : index\n%n = arith.index_cast %all : index to i32\n"
        "%f = arith.sitofp %n : i32 to f32\n%4 = arith.addf %3, %f : f32",
    )
    assert set(shifted(text)) == {192}


def test_a_grid_that_takes_many_ops_to_compute():
    steps = "".join(f"%s{i + 1} = arith.muli %s{i}, %c1 : index\n" for i in range(40))
    text = WAVE_DUMP.replace(
        "%0 = affine.apply #map()[%arg0]", "%s0 = affine.apply #map()[%arg0]\n" + steps
    )
    text = text.replace("stream.return %0", "stream.return %s40")
    assert set(shifted(text)) == {0.5}
    doubling = re.sub(r"muli (%s\d+), %c1", r"muli \1, \1", text)
    assert set(shifted(doubling, grid=3)) == {0.5}


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ("arith.addf %3, %arg2", "iree_gpu.thing %3, %arg2", 19, "no dialect 'iree_gpu'"),
        ("arith.addf %3, %arg2", "arith.adf %3, %arg2", 19, "unsupported op 'arith.adf'"),
        ("arith.addf %3, %arg2 : f32", '"t.op"(%3) : (f32) -> f32', 19, "unknown op 't.op'"),
        ("arith.addf %3, %arg2 : f32", "t.op (%3) {\nt.end %3\n}", 19, "unknown op 't.op'"),
        ("arith.addf %3, %arg2 : f32", "arith.addf %3, %arg3 : f32", 19, "but is used as"),
        ("export public @shift", "export public @lost", 5, "exports @lost, which is not defined"),
        ("[64, 1, 1]", "[0, 1, 1]", 11, "workgroup_size of [0, 1, 1]"),
        ("[64, 1, 1]", "[64, 64, 1]", 11, "4096 threads is too large"),
    ],
)
def test_a_fault_in_the_kernel_is_one_error_at_its_line(old, new, line, words):
    error = error_of(WAVE_DUMP.replace(old, new))
    assert words in error.message
    assert error.line == line


def test_a_grid_that_divides_by_zero():
    text = WAVE_DUMP.replace("(s0 ceildiv 64)", "(64 ceildiv s0)")
    with pytest.raises(DrylaneError, match="grid"):
        shifted(text, count=0)


@pytest.mark.parametrize("path", corpus_files("*/*.wave.mlir"))
def test_every_public_dump_lowers(path):
    chips = drylane.check(path, "gfx942,gfx950,gfx1201")["chips"]
    assert {chip["status"] for chip in chips.values()} & {"ok", "emulated"}


def test_opt_reads_a_dump_in_a_process_that_has_compiled_nothing():
    printed = run_drylane("opt", "--cse", input=WAVE_DUMP)
    assert (printed.returncode, printed.stderr) == (0, "")
    assert shifted(printed.stdout).tolist() == [0.5] * 192


def test_the_function_attributes_of_the_dump_reach_llvm():
    asked = '"amdgpu-waves-per-eu" = "2", "denormal-fp-math-f32" = "preserve-sign"'
    info = f"subgroup_size = 64, {{llvm_func_attrs = {{{asked}}}}}"
    found = llvm_ir(WAVE_DUMP.replace("subgroup_size = 64", info))
    assert '"amdgpu-waves-per-eu"="2"' in found
    assert '"denormal-fp-math-f32"="preserve-sign"' in found

"""Files with host code, and the passes that take it apart."""

import re

import numpy as np
import pytest

import drylane
from drylane import DrylaneError
from drylane.ir.literals.scanner import Scanner
from drylane.objects.metadata import read_code_object
from drylane.support.diagnostics import Source

from support import corpus_files, run_oracle
from support.mlir import upstream_reprint
from support.samples import HOST_MODULE, KERNEL

LAUNCH = HOST_MODULE[HOST_MODULE.index("  gpu.launch") : HOST_MODULE.rindex("  return")]


def assert_scales(text, **options):
    data = np.arange(128, dtype=np.float32)
    assert not drylane.run(text, data, 3.0, chipset="gfx90a", **options).findings
    assert data.tolist() == [3 * i + 1 + i % 2 for i in range(128)]


def error_of(text):
    with pytest.raises(DrylaneError) as caught:
        drylane.compile(text, "gfx942", emit="llvm")
    [diagnostic] = caught.value.diagnostics
    return diagnostic


def test_a_launch_is_a_kernel_with_its_sizes_and_all_that_it_uses():
    assert_scales(HOST_MODULE)
    kernel = drylane.compile(HOST_MODULE, "gfx90a").kernels["main_kernel"]
    assert [argument.type for argument in kernel.arguments] == ["memref<128xf32>", "f32"]


@pytest.mark.parametrize(
    "around",
    [
        "scf.for %n = %c1 to %c2 step %c1 {\n@}",
        "%t = async.execute [%u] (%v as %w: !async.value<i1>) {\n@async.yield\n}",
    ],
)
def test_a_launch_is_found_inside_any_op(around):
    assert_scales(HOST_MODULE.replace(LAUNCH, around.replace("@", LAUNCH) + "\n"))


def test_a_launch_is_found_in_a_function_of_any_dialect():
    text = HOST_MODULE.replace("func.func @main", "util.func @main").replace(
        "  return\n", "  util.return\n"
    )
    assert_scales(text)


def test_launches_of_one_function_get_names_of_their_own():
    text = HOST_MODULE.replace(LAUNCH, LAUNCH.replace("addf", "subf") * 2 + LAUNCH)
    assert list(drylane.compile(text, "gfx90a").kernels) == [
        "main_kernel",
        "main_kernel_0",
        "main_kernel_1",
    ]
    assert_scales(text, kernel="main_kernel_1")


def test_a_kernel_does_not_take_the_name_of_what_it_calls():
    assert_scales(HOST_MODULE.replace("@scaled", "@main_kernel"))


def test_a_kernel_cannot_launch():
    inner = re.sub(r"%(?!c\d|data|factor)", "%inner_", LAUNCH)
    error = error_of(HOST_MODULE.replace("    gpu.terminator\n", inner + "gpu.terminator\n"))
    assert (error.line, error.message) == (21, "'gpu.launch' op cannot be used in device code")


def test_a_fault_in_a_host_function_counts_only_if_a_kernel_needs_it():
    broken = (
        "func.func @broken(%x: f32) -> f32 {\n%y = arith.addi %x, %x : f32\nreturn %y : f32\n}\n"
    )
    assert_scales(broken + HOST_MODULE)
    needed = HOST_MODULE.replace("@scaled(%x, %factor) : (f32, f32)", "@broken(%x) : (f32)")
    for text in (broken + needed, broken):
        assert error_of(text).line == 2
    assert error_of(HOST_MODULE.replace("64 : index", "64 : indx")).line == 9


def module(name, number, kernel="k", helper="value"):
    return f"""gpu.module @{name} {{
  func.func @{helper}() -> i32 {{
    %n = arith.constant {number} : i32
    return %n : i32
  }}
  gpu.func @{kernel}(%out: memref<?xi32>) kernel {{
    %i = gpu.global_id x
    %n = func.call @{helper}() : () -> i32
    memref.store %n, %out[%i] : memref<?xi32>
    gpu.return
  }}
}}
"""


def test_modules_that_share_names_keep_their_own_functions():
    text = (
        module("a", 1)
        + module("b", 2)
        + module("c", 3, "own", "k")
        + module("d", 4, "value", "own")
    )
    expected = {"k": 1, "b_k": 2, "own": 3, "value": 4}
    assert list(drylane.compile(text, "gfx942").kernels) == list(expected)
    for kernel, number in expected.items():
        out = np.zeros(1, np.int32)
        drylane.run(text, out, chipset="gfx942", kernel=kernel, grid=1, block=1)
        assert out[0] == number


def test_a_declaration_does_not_find_the_function_of_another_module():
    declared = re.sub(
        r"(?s)func.func @value\(\) -> i32 \{.*?\}",
        "func.func private @value() -> i32",
        module("b", 2),
    )
    with pytest.raises(DrylaneError, match="value"):
        drylane.compile(module("a", 1) + declared, "gfx942")


def launching(*sizes):
    launches = "".join(
        f"%n{i} = arith.constant {size} : index\n"
        f"gpu.launch_func @a::@k blocks in (%c2, %c1, %c1) threads in (%n{i}, %c1, %c1) args(%out : memref<?xi32>)\n"
        for i, size in enumerate(sizes)
    )
    constants = "%c1 = arith.constant 1 : index\n%c2 = arith.constant 2 : index\n"
    host = f"func.func @main(%out: memref<?xi32>) {{\n{constants}{launches}return\n}}"
    return f"module attributes {{gpu.container_module}} {{\n{module('a', 7)}{host}\n}}"


def test_launch_func_supplies_the_launch():
    out = np.zeros(1100, np.int32)
    drylane.run(launching(512, 512), out, chipset="gfx942")
    assert out.tolist() == [7] * 1024 + [0] * 76


def test_launches_that_differ_supply_only_a_bound():
    kernel = drylane.compile(launching(64, 512), "gfx942").kernels["k"]
    assert (kernel.block, kernel.max_workgroup_size) == (None, 512)


@pytest.mark.parametrize("path", corpus_files("llvm/mlir/Integration/GPU/ROCM/*.mlir"))
def test_the_device_code_of_upstreams_integration_tests_compiles(path):
    assert drylane.compile(path, "gfx90a").kernels


ASYNC = HOST_MODULE.replace(
    "  gpu.launch",
    "  %w = gpu.wait async\n%size = arith.constant 8 : i32\n%t = gpu.launch async [%w]",
).replace(
    "%sz = %c1)",
    "%sz = %c1) dynamic_shared_memory_size %size workgroup(%lds: memref<4xf32, 3>) private(%own: memref<2xi8, 5>)",
)
OUTLINED = {
    "one": HOST_MODULE,
    "several": HOST_MODULE.replace(
        LAUNCH, LAUNCH + f"scf.for %n = %c1 to %c2 step %c1 {{\n{LAUNCH}}}\n" + LAUNCH
    ),
    "async, with buffers": ASYNC,
    "named": HOST_MODULE.replace("%sz = %c1)", "%sz = %c1) module(@there) function(@named)"),
    "unknown sizes": HOST_MODULE.replace("%c64 = arith.constant 64", "%c64 = arith.addi %c1, %c2"),
    "blocks": HOST_MODULE.replace("    memref.store", "cf.br ^next\n^next:\nmemref.store"),
    "clusters": HOST_MODULE.replace(
        "gpu.launch", "gpu.launch clusters(%cx, %cy, %cz) in (%p = %c1, %q = %c2, %r = %c1)"
    ),
}


@pytest.mark.parametrize("name", OUTLINED)
def test_outlining_gives_what_upstreams_gives(name, opt):
    expected = upstream_reprint(OUTLINED[name], "--gpu-kernel-outlining")
    assert upstream_reprint(opt(OUTLINED[name], "--gpu-kernel-outlining")) == expected


@pytest.mark.parametrize(
    "options",
    [
        "",
        "chip=gfx90a O=3 features=+xnack abi=500",
        "chip=gfx1100 wave64=false fast daz finite-only unsafe-math correct-sqrt=false",
        "module=^b chip=gfx942",
    ],
)
def test_attaching_a_target_gives_what_upstreams_gives(options, opt):
    text, flags = module("a", 1) + module("b", 2) + KERNEL, [f"--rocdl-attach-target={options}"] * 2
    assert upstream_reprint(opt(text, *flags)) == upstream_reprint(text, *flags)


def objects_in(text):
    """As upstream reads them."""
    literals = re.findall(
        r'#gpu.object<#rocdl.target<[^>]*>, (?:\w+ = )?("[^"]*")', upstream_reprint(text)
    )
    return [Scanner(Source("", x)).string().encode("utf-8", "surrogateescape") for x in literals]


def test_a_binary_has_a_code_object_for_each_target(opt):
    targets = ["--rocdl-attach-target=chip=gfx90a", "--rocdl-attach-target=chip=gfx1100"]
    text = opt(HOST_MODULE, "--gpu-kernel-outlining", *targets, "--gpu-module-to-binary")
    assert "gpu.launch_func" in text and "gpu.module" not in text
    found = [read_code_object(data) for data in objects_in(text)]
    assert [(code.target, code.kernels[0].name) for code in found] == [
        ("gfx90a", "main_kernel"),
        ("gfx1100", "main_kernel"),
    ]


def test_a_binary_of_assembly_or_of_bitcode(opt):
    [assembly] = objects_in(opt(KERNEL, "--gpu-module-to-binary=format=isa"))
    assert b".amdhsa_kernel step" in assembly
    [bitcode] = objects_in(opt(KERNEL, "--gpu-module-to-binary=format=llvm"))
    assert bitcode.startswith(b"BC\xc0\xde")
    assert (
        b"amdgpu_kernel void @step" in run_oracle("opt-22", "-S", input=bitcode, text=False).stdout
    )


def test_a_large_binary_is_read():
    text = f'gpu.binary @b [#gpu.object<#rocdl.target, bin = "{"x" * (2 << 20)}">]'
    assert error_of(text).message == "the file has no kernel: it is compiled already"

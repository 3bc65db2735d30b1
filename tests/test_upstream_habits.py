"""What users bring over from upstream: its pipeline, its names, its resources and old spellings."""

import numpy as np
import pytest

import drylane
from drylane.cli import main
from drylane.ir.printer import print_ir

from support.mlir import assert_agrees_with_upstream, upstream_reprint


def kernel(arguments, body, before=""):
    return (
        f"gpu.module @m {{ {before}\ngpu.func @k({arguments}) kernel {{\n{body}\ngpu.return }} }}"
    )


def run(source, *arguments, block=1):
    assert not drylane.run(source, *arguments, chipset="gfx942", grid=1, block=block).findings


@pytest.fixture
def opt(tmp_path, capsys):
    def call(source, *flags):
        (tmp_path / "k.mlir").write_text(source)
        assert main(["opt", str(tmp_path / "k.mlir"), *flags]) == 0
        return capsys.readouterr().out

    return call


NAMED = """
func.func @f(%m: memref<4x?xf32>, %c: i1, %w: i32) {
  %a = arith.constant 0 : index
  %b = arith.constant 0 : index
  %d = arith.constant -1 : i32
  %e = arith.constant true
  %g = arith.constant 1.0 : f32
  %h = index.constant 3
  %p:6 = memref.extract_strided_metadata %m
    : memref<4x?xf32> -> memref<f32>, index, index, index, index, index
  %q:2 = arith.mului_extended %d, %w : i32
  %s:2 = gpu.shuffle xor %g, %q#0, %q#1 : f32
  %r:2 = scf.if %c -> (index, f32) {
    %x = arith.constant 2.0 : f32
    %y = arith.addi %p#3, %h : index
    scf.yield %y, %x : index, f32
  } else {
    %x = arith.constant 3.0 : f32
    %y = gpu.thread_id y
    scf.yield %y, %x : index, f32
  }
  scf.for %i = %a to %r#0 step %h {
    %t = memref.alloca() : memref<4xf32>
    %u = memref.cast %t : memref<4xf32> to memref<?xf32>
    %v = memref.dim %u, %b : memref<?xf32>
  }
  %z = arith.addf %r#1, %s#0 : f32
  return
}"""


def test_values_are_named_as_upstream_names_them():
    assert str(drylane.parse(NAMED)).split() == upstream_reprint(NAMED).split()


def test_the_generic_form_is_numbered_as_upstream_numbers_it():
    def names(text):
        return [word for word in text.replace("(", " ").split() if word[0] == "%"]

    ours = print_ir(drylane.parse(NAMED), generic=True)
    assert names(ours) == names(upstream_reprint(NAMED, "--mlir-print-op-generic"))


RESOURCES = (
    kernel(
        "%out: memref<4xf32>",
        """%c0 = arith.constant 0 : index
        %table = memref.get_global @table : memref<4xf32>
        %x = vector.load %table[%c0] : memref<4xf32>, vector<4xf32>
        %n = arith.constant dense_resource<numbers> : vector<4xi8>
        %y = arith.sitofp %n : vector<4xi8> to vector<4xf32>
        %z = arith.mulf %x, %y : vector<4xf32>
        vector.store %z, %out[%c0] : memref<4xf32>, vector<4xf32>""",
        'memref.global "private" constant @table : memref<4xf32> = dense_resource<weights>',
    )
    + """
{-# dialect_resources: { builtin: {
  weights: "0x040000000000803F000000400000404000008040", numbers: "0x0100000005FF0002"
} } #-}"""
)


def test_resources_have_their_values_and_survive_a_pass(opt):
    assert_agrees_with_upstream(RESOURCES)
    for source in (
        RESOURCES,
        opt(RESOURCES, "--cse"),
        opt(RESOURCES, "--convert-gpu-to-rocdl=use-bare-ptr-memref-call-conv"),
    ):
        out = np.zeros(4, np.float32)
        run(source, out)
        assert out.tolist() == [5, -2, 0, 8]


def test_a_resource_of_the_wrong_size_is_an_error():
    with pytest.raises(drylane.DrylaneError, match="3 bytes are no constant of type vector<4xi8>"):
        drylane.parse(RESOURCES.replace("05FF0002", "05FF00"))


def test_reshape_reads_its_sizes():
    source = kernel(
        "%a: memref<12xi32>, %shape: memref<2xi32>",
        """%m = memref.reshape %a(%shape) : (memref<12xi32>, memref<2xi32>) -> memref<?x?xi32>
        %x = affine.load %m[2, 1] : memref<?x?xi32>
        affine.store %x, %a[0] : memref<12xi32>""",
    )
    assert_agrees_with_upstream(source)
    for shape in ((3, 4), (4, 3)):
        data = np.arange(12, dtype=np.int32)
        run(source, data, np.array(shape, np.int32))
        assert data[0] == np.arange(12).reshape(shape)[2, 1]


def test_spellings_of_release_15():
    view = "memref<1xf32, offset: ?, strides: [1]>"
    source = kernel(
        "%a: memref<4xf32>",
        f"""%t = gpu.thread_id x
        %c0 = arith.constant 0 : index
        %own = memref.subview %a[%t] [1] [1] : memref<4xf32> to {view}
        %x = memref.load %own[%c0] : {view}
        %least = "gpu.all_reduce"(%x) ({{}}) {{op = #gpu<all_reduce_op min>}} : (f32) -> f32
        %most = gpu.all_reduce max %x {{}} : (f32) -> f32
        %span = arith.subf %most, %least : f32
        %old = memref.atomic_rmw minf %span, %own[%c0] : (f32, {view}) -> f32""",
    )
    data = np.array([2, 9, 4, 8], np.float32)
    run(source, data, block=4)
    assert data.tolist() == [2, 7, 4, 7]


def test_the_whole_of_upstreams_pipeline_is_accepted(opt):
    source = kernel(
        "%a: memref<3x4xf32>",
        """%c0 = arith.constant 0 : index
        %pad = ub.poison : f32
        %x = vector.transfer_read %a[%c0, %c0], %pad : memref<3x4xf32>, vector<4x4xf32>
        %y = arith.addf %x, %x : vector<4x4xf32>
        vector.transfer_write %y, %a[%c0, %c0] : vector<4x4xf32>, memref<3x4xf32>""",
    )
    early = "convert-vector-to-llvm, convert-arith-to-llvm, convert-ub-to-llvm"
    partly = upstream_reprint(opt(source, f"--pass-pipeline=builtin.module({early})"))
    assert not {"vector.transfer_read", "arith.addf", "ub.poison"} & set(partly.split())
    passes = f"""convert-arith-to-amdgpu{{chipset=gfx942}}, convert-vector-to-scf,
        expand-strided-metadata, amdgpu-resolve-strided-metadata, lower-affine,
        arith-expand{{include-f8e8m0=true}}, convert-scf-to-cf,
        convert-gpu-to-rocdl{{chipset=gfx942 runtime=HIP use-bare-ptr-memref-call-conv=true}},
        {early}, canonicalize, cse, reconcile-unrealized-casts"""
    data = np.arange(12, dtype=np.float32).reshape(3, 4)
    run(opt(source, f"--pass-pipeline=builtin.module(gpu.module({passes}))"), data)
    np.testing.assert_array_equal(data.ravel(), 2 * np.arange(12))


@pytest.mark.parametrize("level", [0, 3])
def test_opencls_printf_compiles_with_no_library(opt, tmp_path, level):
    source = kernel("%n: i32", 'gpu.printf "n is %d", %n : i32')
    lowered = opt(source, "--convert-gpu-to-rocdl=runtime=OpenCL")
    options = {"opt_level": level, "device_libs": tmp_path, "cache": False}
    code = drylane.compile(lowered, "gfx942", **options).hsaco
    assert b"hidden_printf_buffer" in code
    assert b"n is %d" in code


@pytest.mark.parametrize("space", ["2", "#amdgpu.address_space<buffer_rsrc>", "9"])
def test_a_memref_that_llvm_cannot_access_is_refused_before_it(space):
    type = f"memref<f32, {space}>"
    source = kernel(f"%a: {type}, %x: f32", f"memref.store %x, %a[] : {type}")
    with pytest.raises(drylane.DrylaneError, match="cannot load or store in the space of"):
        drylane.compile(source, "gfx942", emit="llvm")


@pytest.mark.parametrize(
    "write",
    [
        "memref.store %x, %a[%i] : {}",
        "vector.maskedstore %a[%i], %mask, %v : {}, vector<2xi1>, vector<2xf32>",
        "memref.atomic_rmw addf %x, %a[%i] : (f32, {}) -> f32",
    ],
)
def test_a_write_to_constant_memory_is_not_dropped_in_silence(write):
    type = "memref<4xf32, 4>"
    arguments = f"%a: {type}, %i: index, %x: f32, %v: vector<2xf32>, %mask: vector<2xi1>"
    with pytest.raises(drylane.DrylaneError, match=r":3:1: error: .* in constant memory"):
        drylane.compile(kernel(arguments, write.format(type)), "gfx942", emit="llvm")


@pytest.mark.parametrize("entry", ["index = 32 : i64", "#dlti.dl_entry<index, 32 : i32>"])
@pytest.mark.parametrize("module", ["gpu.module @m", "module"])
def test_the_data_layout_gives_the_width_of_index(opt, entry, module):
    body = "%n = memref.dim %a, %i : memref<?xindex>\nmemref.store %n, %a[%i] : memref<?xindex>"
    source = f"module {{ {kernel('%a: memref<?xindex>, %i: index', body)} }}"
    source = source.replace(
        module, f"{module} attributes {{dlti.dl_spec = #dlti.dl_spec<{entry}>}}", 1
    )
    parameters = (
        "(%arg0: !llvm.ptr, %arg1: !llvm.ptr, " + "%arg2: i32, %arg3: i32, %arg4: i32, %arg5: i32)"
    )
    assert parameters in upstream_reprint(source, "--convert-gpu-to-rocdl")
    assert parameters in opt(source, "--convert-gpu-to-rocdl")
    assert parameters in drylane.compile(source, "gfx942", emit="mlir").text
    data = np.zeros(3, np.int32)
    run(source, data, 0)
    assert data.tolist() == [3, 0, 0]


def test_every_part_of_an_inreg_memref_is_preloaded():
    source = kernel(
        "%a: memref<?xf32> {llvm.inreg}, %x: f32 {llvm.inreg}",
        "affine.store %x, %a[1] : memref<?xf32>",
    )
    assert "kernarg_preload_length 11" in drylane.compile(source, "gfx942", emit="asm").text


def test_a_bound_on_the_subgroup_size_becomes_a_range(opt):
    source = kernel("", "%n = gpu.subgroup_size upper_bound 32 : index")
    assert "rocdl.wavefrontsize range <i32, 1, 33>" in opt(source, "--convert-gpu-to-rocdl")


def test_spellings_of_release_16():
    reduction = """scf.reduce(%x) : i32 {{
        ^bb0(%p: i32, %q: i32):
          %z = arith.{} %p, %q : i32
          scf.reduce.return %z : i32
        }}"""
    source = kernel(
        "%a: memref<?xi32>",
        f"""%c0 = arith.constant 0 : index
        %c1 = arith.constant 1 : index
        %one = arith.constant 1 : i32
        %m = memref.expand_shape %a [[0, 1]] : memref<?xi32> into memref<?x4xi32>
        %rows = memref.dim %m, %c0 : memref<?x4xi32>
        %unused = "memref.alloca"(%rows) {{operand_segment_sizes = array<i32: 1, 0>}}
          : (index) -> memref<?xi32>
        %r:2 = scf.parallel (%i) = (%c0) to (%rows) step (%c1) init (%one, %one) -> (i32, i32) {{
          %x = memref.load %m[%i, %c1] : memref<?x4xi32>
          {reduction.format("addi")}
          {reduction.format("muli")}
          scf.yield
        }}
        affine.store %r#0, %a[0] : memref<?xi32>
        affine.store %r#1, %a[1] : memref<?xi32>""",
    )
    assert_agrees_with_upstream(str(drylane.parse(source)))
    data = np.arange(12, dtype=np.int32)
    run(source, data)
    assert data[:2].tolist() == [1 + 1 + 5 + 9, 1 * 5 * 9]

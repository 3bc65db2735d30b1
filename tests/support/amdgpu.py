"""Short ways to write amdgpu ops in tests. `%name{type}` in an op declares a parameter."""

import re

import pytest

import drylane
from drylane.ir.attributes import split_outside_brackets
from drylane.lowering.options import Options
from drylane.lowering.partial import convert
from drylane.target import Target

from support import kernels

FAT = "#amdgpu.address_space<fat_raw_buffer>"
BASE = "!amdgpu.tdm_base<i32>"
GATHER_BASE = "!amdgpu.tdm_gather_base<i32, i16>"
_LANES = """%c0 = arith.constant 0 : index
%lane = gpu.thread_id x
%lane32 = arith.index_cast %lane : index to i32"""


def _split(body):
    declaration = re.compile(r"(%\w+)\{([^}]*)\}")
    parameters = [f"{name}: {type}" for name, type in declaration.findall(body)]
    return parameters, declaration.sub(r"\1", body)


def function(body):
    parameters, statements = _split(body)
    # mlir-opt knows the dialect's types only once it has met one of its ops.
    first = "amdgpu.lds_barrier\n" if "!amdgpu" in "".join(parameters) else ""
    return f"{first}func.func private @f({', '.join(parameters)}) {{\n{statements}\nreturn\n}}\n"


def kernel(body):
    """A kernel that stores the result of the last op, so that the optimiser must keep it."""
    parameters, statements = _split(body)
    last = [op for op in drylane.parse(function(body)).walk() if op.name.startswith("amdgpu.")][-1]
    type = last.results[0].type if last.results else None
    if type and type.text.startswith(("vector", "f", "bf", "i")):
        *before, line = statements.split("\n")
        line = re.sub(r"^%\w+ = ", "", line)
        parameters.append(f"%out: memref<{type}>")
        store = f"memref.store %result, %out[] : memref<{type}>"
        statements = "\n".join([*before, f"%result = {line}", store])
    return f"gpu.func @f({', '.join(parameters)}) kernel {{\n{statements}\ngpu.return\n}}\n"


def gpu_module(texts):
    return f"gpu.module @kernels {{\n{module(texts)}}}\n"


def body_of(example):
    """An example of the op reference, in this notation."""
    body = example.body
    for parameter in split_outside_brackets(example.parameters, ","):
        name, type = parameter.split(": ", 1)
        body = re.sub(rf"{name}\b", f"{name}{{{type}}}", body, count=1)
    return body


def to_rocdl(text, chip, **options):
    """What `convert-amdgpu-to-rocdl` makes of `text`."""
    root = drylane.parse(text)
    convert(root, root, Target.parse(chip), Options(**options), lambda name: "amdgpu." in name)
    return str(root)


def module(texts):
    return "\n".join(re.sub("@(f|example)", f"@f{i}", text) for i, text in enumerate(texts))


def product(name, shape, a, b, c, rest=""):
    return f"amdgpu.{name} {shape} %a{{{a}}} * %b{{{b}}} + %c{{{c}}} {rest} : {a}, {b}, {c}"


def mfma(shape, a, c, attributes="", blgp="none", b=None):
    return product("mfma", shape, a, b or a, c, f"{attributes} blgp = {blgp}")


def wmma(a, b, c, attributes=""):
    return product("wmma", "16x16x16", *(f"vector<{type}>" for type in (a, b, c)), attributes)


def sparse(shape, a, b, c, indices, attributes=""):
    rest = f"sparse(%i{{vector<{indices}>}} : vector<{indices}>) {attributes}"
    return product("sparse_mfma", shape, *(f"vector<{type}>" for type in (a, b, c)), rest)


def scaled_wmma(m, a, b, c, scale_a="f8E8M0FNU", scale_b="f8E8M0FNU", lane=0):
    types = [f"vector<{type}>" for type in (f"4x{scale_a}", a, f"4x{scale_b}", b, c)]
    return (
        "amdgpu.scaled_wmma {}x16x128 (%s{{{}}} * %a{{{}}}) * (%t{{{}}} * %b{{{}}}) + %c{{{}}}"
    ).format(m, *types) + (
        f" {{a_first_scale_lane = {lane} : i32, b_first_scale_lane = 0 : i32}} : {', '.join(types)}"
    )


def ext_matrix(source, block, lane, byte, result="8xf32"):
    return (
        f"amdgpu.scaled_ext_packed_matrix %x{{vector<{source}>}} scale(%s{{vector<4xf8E8M0FNU>}})"
        f" blockSize({block}) firstScaleLane({lane}) firstScaleByte({byte})"
        f" : vector<{source}>, vector<4xf8E8M0FNU> -> vector<{result}>"
    )


def cast(source, result, clauses=""):
    types = f"memref<{source}> to memref<{result}>"
    return f"amdgpu.fat_raw_buffer_cast %m{{memref<{source}>}} {clauses} : {types}"


def gather(type, source, target):
    return (
        f"amdgpu.gather_to_lds %s{{memref<{source}>}}[%i{{index}}], %d{{memref<{target}>}}[%i]"
        f" : {type}, memref<{source}>, memref<{target}>"
    )


def dma_base(tensor, tile):
    return (
        f"amdgpu.make_dma_base %g{{memref<{tensor}>}}[%i{{index}}], %l{{memref<{tile}>}}[%i]"
        f" : memref<{tensor}>, memref<{tile}> -> {BASE}"
    )


def descriptor(sizes, strides, tile, rest="", rows=""):
    extents = f"globalSize [{sizes}] globalStride [{strides}] sharedSize [{tile}] {rest}"
    if rows:
        operands, types = f"%b{{{GATHER_BASE}}}[%r{{{rows}}}]", f"{GATHER_BASE}, {rows}"
    else:
        operands, types = f"%b{{{BASE}}}", BASE
    name = "make_gather_dma_descriptor" if rows else "make_dma_descriptor"
    return f"amdgpu.{name} {operands} {extents} : {types} -> !amdgpu.tdm_descriptor"


def dpp(pattern, type="f32"):
    return f"amdgpu.dpp %x{{{type}}} %x {pattern} : {type}"


def source(parameters, body):
    """A kernel in which `%lane` and `%lane32` number the threads."""
    return kernels.kernel(parameters, f"{_LANES}\n{body}")


def run(parameters, body, *arguments, chip="gfx942", lanes=64):
    kernels.run(source(parameters, body), *arguments, chipset=chip, block=lanes)


def refusal(body, chip, **options):
    """The first diagnostic of lowering the ops, as the user sees it."""
    with pytest.raises(drylane.DrylaneError) as caught:
        to_rocdl(function(body), chip, **options)
    diagnostic = caught.value.diagnostics[0]
    return "\n".join([diagnostic.message, *diagnostic.notes])

"""Valid MLIR of every dialect, for tests and fuzzers that then spoil it."""

from functools import cache

from dialects import (
    test_affine,
    test_amdgpu,
    test_arith_math_index,
    test_gpu,
    test_llvm,
    test_memref,
    test_rocdl,
    test_scf,
    test_vector,
)

import drylane
from drylane.dialects.amdgpu.examples import EXAMPLES
from drylane.dialects.llvm_types import pointer
from drylane.ir import Block, Region, Value, build
from drylane.ir.attributes import UNIT
from drylane.ir.core import types_of
from drylane.ir.printer import print_ir
from drylane.ir.registry import op_names
from drylane.ir.symbols import reachable, symbol_table
from drylane.ir.types import function, memref

from support.llvm_dialect import function as llvm_function
from support.llvm_dialect import rocdl_sample

# out[i] = in[i] + bias, for as many groups of 64 as the last argument asks for.
WAVE_DUMP = """\
#map = affine_map<()[s0] -> (s0 ceildiv 64)>
#translation = #iree_codegen.translation_info<pipeline = None workgroup_size = [64, 1, 1] subgroup_size = 64>
module attributes {transform.with_named_sequence} {
  stream.executable private @shift {
    stream.executable.export public @shift workgroups(%arg0: index) -> (index, index, index) {
      %c1 = arith.constant 1 : index
      %0 = affine.apply #map()[%arg0]
      stream.return %0, %c1, %c1 : index, index, index
    }
    builtin.module {
      func.func @shift(%arg0: !stream.binding, %arg1: !stream.binding, %arg2: f32, %arg3: index) attributes {translation_info = #translation} {
        %c0 = arith.constant 0 : index
        %0 = stream.binding.subspan %arg0[%c0] : !stream.binding -> memref<?xf32>{%arg3}
        %1 = stream.binding.subspan %arg1[%c0] : !stream.binding -> memref<?xf32>{%arg3}
        %block_id_x = gpu.block_id  x
        %thread_id_x = gpu.thread_id  x upper_bound 64
        %2 = affine.apply affine_map<()[s0, s1] -> (s0 * 64 + s1)>()[%block_id_x, %thread_id_x]
        %3 = memref.load %0[%2] : memref<?xf32>
        %4 = arith.addf %3, %arg2 : f32
        memref.store %4, %1[%2] : memref<?xf32>
        return
      }
    }
  }
  func.func @isolated_benchmark$async(%arg0: !hal.buffer_view, %arg1: !hal.buffer_view, %arg2: f32, %arg3: !hal.fence) -> !hal.buffer_view {
    %0 = hal.buffer_view.dim<%arg0 : !hal.buffer_view>[0] : index
    %1 = hal.tensor.import wait(%arg3) => %arg0 : !hal.buffer_view -> tensor<?xf32>{%0}
    %2 = hal.tensor.import wait(%arg3) => %arg1 : !hal.buffer_view -> tensor<?xf32>{%0}
    %c0 = arith.constant 0 : index
    %dim = tensor.dim %1, %c0 : tensor<?xf32>
    %3 = flow.dispatch @shift::@shift[%dim](%1, %2, %arg2, %dim) : (tensor<?xf32>{%dim}, tensor<?xf32>{%dim}, f32, index) -> %2{%dim}
    %4 = hal.tensor.export %3 : tensor<?xf32>{%dim} -> !hal.buffer_view
    return %4 : !hal.buffer_view
  }
}
"""

# data[i] = data[i] * factor + table[i % 2], for 128 elements.
HOST_MODULE = """\
memref.global "private" constant @table : memref<2xf32> = dense<[1.0, 2.0]>
func.func private @scaled(%x: f32, %by: f32) -> f32 {
  %product = arith.mulf %x, %by : f32
  return %product : f32
}
func.func @main(%data: memref<128xf32>, %factor: f32) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c64 = arith.constant 64 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c2, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c64, %sy = %c1, %sz = %c1) {
    %first = arith.muli %bx, %sx : index
    %i = arith.addi %first, %tx : index
    %x = memref.load %data[%i] : memref<128xf32>
    %y = func.call @scaled(%x, %factor) : (f32, f32) -> f32
    %table = memref.get_global @table : memref<2xf32>
    %parity = arith.remui %i, %c2 : index
    %bias = memref.load %table[%parity] : memref<2xf32>
    %sum = arith.addf %y, %bias : f32
    memref.store %sum, %data[%i] : memref<128xf32>
    gpu.terminator
  }
  return
}
"""

# data[i] += 1, then doubled twice, for 64 elements.
KERNEL = """\
// Adds one, then doubles twice.
module attributes {gpu.container_module} {
  gpu.module @kernels [#rocdl.target<chip = "gfx942">] {
    gpu.func @step(%data: memref<64xi32>) workgroup(%tile: memref<64xi32, #gpu.address_space<workgroup>>) kernel
        attributes {known_block_size = array<i32: 64, 1, 1>} {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c2 = arith.constant 2 : index
      %one = arith.constant 1 : i32
      %i = gpu.thread_id x
      %x = memref.load %data[%i] : memref<64xi32>
      %y = arith.addi %x, %one : i32
      memref.store %y, %tile[%i] : memref<64xi32, #gpu.address_space<workgroup>>
      gpu.barrier
      %start = memref.load %tile[%i] : memref<64xi32, #gpu.address_space<workgroup>>
      %z = scf.for %k = %c0 to %c2 step %c1 iter_args(%sum = %start) -> (i32) {
        %twice = arith.addi %sum, %sum : i32
        scf.yield %twice : i32
      }
      %any = arith.cmpi ne, %z, %x : i32
      cf.cond_br %any, ^write(%z : i32), ^done
    ^write(%value: i32):
      memref.store %value, %data[%i] : memref<64xi32>
      cf.br ^done
    ^done:
      gpu.return
    }
  }
}
"""
WHOLE_FILES = (WAVE_DUMP, HOST_MODULE, KERNEL)


@cache
def samples():
    """For each dialect, short files. Most hold a kernel of one op, in the custom or generic form."""
    arith = test_arith_math_index
    plain = set(op_names("arith", "math", "index")) - {line.split()[0] for line in arith.SPECIAL}
    structure = [tests.SAMPLE for tests in (test_scf, test_affine, test_memref, test_gpu)]
    modules = [
        arith.in_function(*arith.SPECIAL, *map(arith.plain_use, sorted(plain))),
        test_vector.in_function(test_vector.EVERY_OP),
        *(example.function for examples in EXAMPLES.values() for example in examples),
        *map(test_amdgpu.function, test_amdgpu.VALID),
        *map(rocdl_sample, test_rocdl.NAMES),
        *test_llvm.SAMPLES,
        *structure,
    ]
    found = {
        "whole": [*WHOLE_FILES, *structure, test_llvm.SYMBOLS],
        "spellings": [
            *(test_amdgpu.function(other) for other, _ in test_amdgpu.SPELLINGS),
            *(llvm_function(other, test_llvm.TYPED) for other in test_llvm.SPELLINGS),
        ],
    }
    for text in modules:
        for dialect, kernel in one_op_kernels(text):
            found.setdefault(dialect, []).append(kernel)
    return found


def one_op_kernels(text):
    """Each op of the text's functions in a kernel of its own, with its dialect."""
    for module in drylane.parse(text, allow_unregistered_dialects=True).walk():
        if module.name.endswith(".module"):
            table = symbol_table(module)
            bodies = [op.regions[0] for op in module.body.ops if op.name.endswith(".func")]
            for op in (op for body in bodies for block in body.blocks for op in block.ops[:-1]):
                used = reachable([op], table)
                symbols = [symbol for symbol in table.values() if symbol in used]
                alone = _alone(op, symbols)
                for generic in (False, True):
                    yield op.name.partition(".")[0], print_ir(alone, generic=generic, aliases=False)


def _alone(op, symbols):
    """What it uses is an argument or a constant, and what it makes is stored."""
    inside = op.walk()
    own = {value for inner in inside for value in inner.results}
    own |= {v for inner in inside for r in inner.regions for b in r.blocks for v in b.arguments}
    used = dict.fromkeys(value for inner in inside for value in inner.operands if value not in own)
    constants = [value.op for value in used if value.op and value.op.name.endswith(".constant")]
    arguments = {value: Value(value.type) for value in used if value.op not in constants}
    body = Block()
    body.arguments += arguments.values()
    body.ops += [inner.clone(arguments) for inner in (*constants, op)]
    for result in body.ops[-1].results:
        if "!llvm" in result.type.text:
            body.arguments.append(Value(pointer(1)))
            body.ops.append(build("llvm.store", result, body.arguments[-1]))
        elif not result.type.text.startswith(("!", "(", "memref", "tensor")):
            body.arguments.append(Value(memref((), result.type)))
            body.ops.append(build("memref.store", result, body.arguments[-1]))
    body.ops.append(build("func.return"))
    type = function(types_of(body.arguments), ())
    kernel = build("func.func", regions=[Region([body])], sym_name="k", function_type=type)
    kernel.attrs = {"gpu.kernel": UNIT}
    return build("gpu.module", regions=[Region([Block(ops=[*symbols, kernel])])], sym_name="m")

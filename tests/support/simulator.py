"""Short kernels for the simulator's tests."""

import re

import numpy as np
import pytest

import drylane

SPACES = {"LDS": "#gpu.address_space<workgroup>", "PRIVATE": "#gpu.address_space<private>"}
_CONSTANT_TYPES = {"c": "index", "i": "i32", "l": "i64", "f": "f32"}
_PRELUDE = """\
%t = gpu.thread_id x
%g = gpu.block_id x
%gid = gpu.global_id x
%ti = arith.index_cast %t : index to i32
%gi = arith.index_cast %g : index to i32
%gidi = arith.index_cast %gid : index to i32
%true = arith.constant true
%false = arith.constant false
"""


def kernel(parameters, body, lds="", before=""):
    """The body may use the ids of the prelude, and `%c4`, `%i4`, `%l4` and `%f4` for constants.

    A load, store or atomic on a declared memref may leave out its type.
    """
    declared = dict(re.findall(r"(%\w+): (memref<(?:[^<>]|<[^<>]*>)*>)", f"{parameters} {lds}"))
    body = re.sub(
        r"(memref\.atomic_rmw \w+ %\w+, (%\w+)\[[^]]*\])(?! :)",
        lambda m: f"{m[1]} : (i32, {declared[m[2]]}) -> i32",
        body,
    )
    body = re.sub(
        r"(memref\.(?:load|store %\w+,) (%\w+)\[[^]]*\])(?! :)",
        lambda m: f"{m[1]} : {declared[m[2]]}",
        body,
    )
    constants = "".join(
        f"%{kind}{number} = arith.constant {number}{'.0' * (kind == 'f')} : {_CONSTANT_TYPES[kind]}\n"
        for kind, number in sorted(set(re.findall(r"%([cilf])(-?\d+)\b", body)))
    )
    text = (
        f"gpu.module @m {{\n{before}\ngpu.func @k({parameters}) {f'workgroup({lds})' * bool(lds)} kernel {{\n"
        f"{_PRELUDE}{constants}{body}\ngpu.return\n}}\n}}\n"
    )
    return re.sub(r"\b(LDS|PRIVATE)>", lambda m: SPACES[m[1]] + ">", text)


def run(text, *arguments, chipset="gfx942", grid=1, block=64, **options):
    return drylane.run(text, *arguments, chipset=chipset, grid=grid, block=block, **options)


def run_clean(text, *arguments, **options):
    report = run(text, *arguments, **options)
    assert not report.findings, report
    return report


def refusal(*arguments, **options):
    """The text of the error that the source's run ends in, which must say where."""
    with pytest.raises(drylane.DrylaneError) as caught:
        run(*arguments, **{"level": "source"} | options)
    assert caught.value.diagnostics[0].file == "<string>"
    return str(caught.value)


def marked_lines(text):
    return tuple(n for n, line in enumerate(text.splitlines(), 1) if line.endswith("// here"))


def the_finding(kind, text, *arguments, **options):
    """The one finding of the run, which must be of that kind and on the lines marked `// here`."""
    report = run(text, *arguments, **options)
    assert [(f.kind, f.lines) for f in report.findings] == [(kind, marked_lines(text))], report
    return report.findings[0]


def ints(count, fill=0):
    return np.full(count, fill, np.int32)


def intrinsic(name, arguments, result="i32"):
    """The call of `llvm.NAME`. `arguments` maps names to types, or lists i32s and booleans."""
    if isinstance(arguments, dict):
        types = arguments.values()
    else:
        types = ["i1" if x in ("%true", "%false") else "i32" for x in arguments]
    return f'llvm.call_intrinsic "llvm.{name}"({", ".join(arguments)}) : ({", ".join(types)}) -> {result}'


def each_lane(lines, inputs, output, **options):
    """Run lines that make `%r` from `%a`, `%b`, ... and return the bytes of each lane's `%r`.

    `inputs` has an (llvm type, array) for each; an array has a row for each lane.
    """
    lanes = len(inputs[0][1])
    arrays = [np.ascontiguousarray(array).reshape(lanes, -1).view(np.uint8) for _, array in inputs]
    result = np.zeros((lanes, output[1]), np.uint8)
    names, body = "abcdefh"[: len(inputs)], ""
    for name, array in zip(f"{names}r", [*arrays, result], strict=True):
        body += f"%q{name} = llvm.getelementptr %p{name}[%gidi] : (!llvm.ptr, i32) -> !llvm.ptr, !llvm.array<{array.shape[1]} x i8>\n"
    for name, (type, _) in zip(names, inputs, strict=True):
        body += f"%{name} = llvm.load %q{name} : !llvm.ptr -> {type}\n"
    body += f"{lines}\nllvm.store %r, %qr : {output[0]}, !llvm.ptr"
    text = kernel(", ".join(f"%p{name}: !llvm.ptr" for name in f"{names}r"), body)
    block = options.pop("block", min(lanes, 256))
    run_clean(text, *arrays, result, grid=lanes // block, block=block, **options)
    return result

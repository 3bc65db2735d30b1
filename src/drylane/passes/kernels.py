"""The passes between host code and device code."""

from __future__ import annotations

import os
import re

from drylane.codegen.generate import generate
from drylane.driver.request import Request
from drylane.driver.stages import build
from drylane.frontend.outlining import outline_launches
from drylane.frontend.targets import rocdl_targets, target_of
from drylane.frontend.unit import Unit
from drylane.ir.attributes import DialectAttr, quoted
from drylane.ir.core import Operation
from drylane.ir.spec import build as build_op
from drylane.passes.manager import Run
from drylane.passes.table import PASSES
from drylane.support.diagnostics import DrylaneError
from drylane.target import Target

# For each option of rocdl-attach-target, the flag that says it differs from its default.
_FLAGS = {
    "daz": "daz",
    "fast": "fast",
    "finite-only": "finite_only",
    "wave64": "no_wave64",
    "unsafe-math": "unsafe_math",
    "correct-sqrt": "unsafe_sqrt",
}
# For each format, what is emitted and how the object is marked.
_FORMATS = {
    **dict.fromkeys(("fatbin", "fatbinary"), ("hsaco", "")),
    **dict.fromkeys(("bin", "binary"), ("hsaco", "bin = ")),
    **dict.fromkeys(("isa", "assembly"), ("asm", "assembly = ")),
    **dict.fromkeys(("llvm", "offloading"), ("llvm", "offload = ")),
}


def outline(run: Run) -> None:
    outline_launches(run.op)


def attach_target(run: Run) -> None:
    defaults = PASSES["rocdl-attach-target"].options
    changed = {key: value for key, value in run.options.items() if value != defaults[key]}
    entries = [f"O = {changed['O']}"] if "O" in changed else []
    entries += [
        f"{k} = {quoted(changed[k])}" for k in ("triple", "chip", "features", "abi") if k in changed
    ]
    if flags := [flag for option, flag in _FLAGS.items() if option in changed]:
        entries.append(f"flags = {{{', '.join(flags)}}}")
    target = DialectAttr("rocdl.target", ", ".join(entries) or None)
    target_of(target)  # these two refuse here what could not be compiled later
    _request(target, "hsaco", "")
    try:
        pattern = re.compile(run.options["module"])
    except re.error as error:
        raise DrylaneError(f"option 'module' is no regular expression: {error}") from None
    for op in run.op.body.ops if run.op.regions[0].blocks else ():
        if op.name == "gpu.module" and pattern.search(op["sym_name"]):
            op["targets"] = tuple(dict.fromkeys([*(op["targets"] or ()), target]))


def to_binary(run: Run) -> None:
    ops = run.op.body.ops
    for i, op in enumerate(ops):
        if op.name == "gpu.module":
            ops[i] = _binary(op, run)


def _binary(module: Operation, run: Run) -> Operation:
    targets = rocdl_targets(module)
    if not targets or len(targets) < len(module["targets"]):
        raise module.error(
            "needs #rocdl.target attributes, and no others", ["run rocdl-attach-target"]
        )
    emit, mark = _FORMATS[run.options["format"]]
    unit, objects = Unit(module), []
    for attribute in targets:
        try:
            target = target_of(attribute)
            request = _request(attribute, emit, run.options["toolkit"])
            code = build(unit, [target], request)
            output = _bitcode(code.text, target, request) if emit == "llvm" else code.output
        except DrylaneError as error:
            raise error.located(module.loc) from None
        run.warnings += code.warnings
        data = quoted(output.decode("utf-8", "surrogateescape"))
        objects.append(DialectAttr("gpu.object", f"{attribute}, {mark}{data}"))
    handler = (
        {"offloadingHandler": module["offloadingHandler"]} if module["offloadingHandler"] else {}
    )
    name = module["sym_name"]
    return build_op("gpu.binary", loc=module.loc, sym_name=name, objects=tuple(objects), **handler)


def _bitcode(text: str, target: Target, request: Request) -> bytes:
    names = "opt_level", "code_object_version", "device_libs", "llvm"
    options = {name: getattr(request, name) for name in names}
    return generate(text, target, emit="bitcode", **options).data


def _request(target: DialectAttr, emit: str, toolkit: str) -> Request:
    """Upstream's host code passes each memref as a descriptor."""
    given = {key: value.strip('"') for key, value in target.parameters.items()}
    numbers = [given.get("O", "2"), given.get("abi", "600")]
    if not all(re.fullmatch(r"[0-9]{1,4}", number) for number in numbers):
        raise DrylaneError(f"O and abi must be numbers in {target}")
    libraries = os.path.join(toolkit, "amdgcn", "bitcode")
    return Request(
        emit=emit,
        opt_level=int(numbers[0]),
        code_object_version=int(numbers[1]) // 100,
        memref_abi="descriptor",
        device_libs=libraries if toolkit and os.path.isdir(libraries) else None,
    )

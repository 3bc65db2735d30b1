"""Show the target, kernels, arguments and resources of any compiler's code object."""

from __future__ import annotations

import argparse
import json
from collections.abc import Iterator
from typing import Any

from drylane.cli import flags
from drylane.cli.usage import UsageError
from drylane.frontend.triton_cache import beside
from drylane.lookups.inspection import describe
from drylane.objects.occupancy import RESOURCES
from drylane.support.diagnostics import DrylaneError, listed, printable
from drylane.support.files import display_name, read_bytes, start_of


def configure(parser: argparse.ArgumentParser) -> None:
    flags.add_file(parser, "a code object, an object file or a bundle")
    flags.add_dynamic_lds(parser)
    flags.add_json(parser)


def run(args: argparse.Namespace) -> int:
    if (args.dynamic_lds or 0) < 0:
        raise UsageError("--dynamic-lds cannot be negative")
    try:
        code_objects = describe(read_bytes(args.file), args.dynamic_lds, beside(args.file))
    except DrylaneError as error:
        raise error.located(start_of(display_name(args.file))) from None
    if args.json:
        print(json.dumps({"code_objects": code_objects}, indent=2))
    else:
        print("\n\n".join("\n".join(map(printable, _lines(entry))) for entry in code_objects))
    return 0


def _lines(code_object: dict[str, Any]) -> Iterator[str]:
    count = len(code_object["kernels"])
    yield "{target}, code object version {version}, ".format_map(code_object) + (
        "1 kernel" if count == 1 else f"{count} kernels"
    )
    for kernel in code_object["kernels"]:
        yield from ("", f"kernel {kernel['name']}")
        yield from (f"  {label:<11}{text}" for label, text in _summary(kernel).items())
        if kernel["arguments"]:
            yield "    offset  size  kind"
        for argument in kernel["arguments"]:
            yield "    {offset:>6}  {size:>4}  {kind:<26} {name}".format_map(argument).rstrip()


def _summary(kernel: dict[str, Any]) -> dict[str, str]:
    required = kernel["required_workgroup_size"]
    size = "x".join(map(str, required)) if required else "up to {max_workgroup_size}"
    agprs = " ({agprs} AGPRs)" if kernel["agprs"] else ""
    stack = ", and a stack of unknown size" if kernel["dynamic_stack"] else ""
    dynamic, bound = ", and {dynamic_lds} of dynamic LDS" * bool(kernel["dynamic_lds"]), ""
    if kernel["dynamic_lds"] is None:
        dynamic, bound = ", and dynamic LDS of unknown size (give --dynamic-lds)", "at most "
    rows = {
        "workgroup": size + ", wave size {wave}",
        "registers": "{vgprs} VGPRs" + agprs + ", {sgprs} SGPRs",
        "spills": "{vgpr_spills} VGPRs, {sgpr_spills} SGPRs",
        "LDS": "{lds} bytes a workgroup" + dynamic,
        "scratch": "{scratch} bytes a lane" + stack,
        "occupancy": _occupancy(kernel["occupancy"], bound),
        "arguments": "{kernarg_size} bytes, aligned to {kernarg_align}",
    }
    return {label: text.format_map(kernel) for label, text in rows.items()}


def _occupancy(occupancy: dict[str, Any] | None, bound: str) -> str:
    if occupancy is None:
        return "unknown for this target"
    text = bound + "{waves} of {max_waves} waves a SIMD in workgroups of {workgroup_size}"
    if limits := occupancy["limited_by"]:
        text += ", limited by " + listed(RESOURCES[limit] for limit in limits)
    return text.format_map(occupancy)

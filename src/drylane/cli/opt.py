"""Read MLIR, run passes on it and print it, as mlir-opt does.

Flags take one dash or two.
"""

from __future__ import annotations

import re
import sys
from argparse import ArgumentParser, Namespace

from drylane.cli import flags, mlir_flags
from drylane.cli.usage import UsageError
from drylane.ir.core import Operation
from drylane.ir.printer import print_ir
from drylane.ir.reading import read_module
from drylane.passes.pipelines import OTHER_PASSES, Nest, Step, parse_pipeline, parse_step
from drylane.passes.table import PASSES
from drylane.support.diagnostics import Diagnostic, DrylaneError, Source, nearest

_CARRIED_DIALECTS = """
    acc amx arm_neon arm_sme arm_sve async bufferization complex dlti emitc irdl linalg
    ml_program mpi nvgpu nvvm omp pdl pdl_interp ptr quant shape shard smt sparse_tensor spirv
    tensor test test_dyn test_irdl_to_cpp tosa transform wasmssa x86vector xegpu xevm
    flow hal stream util
"""
"""The others that mlir-opt knows, and those of a Wave dump's host code. Their ops pass through."""
_SWITCHES = {
    "mlir-print-op-generic": "print every op in the generic form",
    "mlir-print-debuginfo": "print each op's location",
    "mlir-print-local-scope": "print maps in place, with no aliases",
    "mlir-print-ir-after-all": "print the IR to standard error after each pass",
    "mlir-disable-threading": "accepted; there is only one thread",
}


def configure(parser: ArgumentParser) -> None:
    mlir_flags.add_common_flags(parser)
    mlir_flags.add_flag(
        parser, "pass-pipeline", "the passes, as in 'builtin.module(cse)'", metavar="PIPELINE"
    )
    for name, help in _SWITCHES.items():
        mlir_flags.add_flag(parser, name, help)
    flags.add_output(parser, "--o")
    lines = ["passes, as --NAME or --NAME='option=value ...':"]
    for name, found in PASSES.items():
        lines.append(f"  {name:<33}{found.summary}")
        lines += [f"{'':<37}options: {', '.join(found.options)}"] if found.options else []
    parser.epilog = "\n".join(lines)


def parse(parser: ArgumentParser, arguments: list[str]) -> Namespace:
    """Take out the passes, in their order, and leave the rest to argparse."""
    flags = {"help", *re.findall(r"\[--?([\w-]+)", parser.format_usage())}
    steps: list[Step | Nest] = []
    rest = []
    for argument in arguments:
        name, _, options = argument.lstrip("-").partition("=")
        if not argument.startswith("-") or not name or name in flags:
            rest.append(argument)
        elif name in PASSES:
            steps.append(parse_step(name, options))
        else:
            notes = [*nearest(name, [*PASSES, *flags]), OTHER_PASSES]
            raise DrylaneError(f"unknown pass or flag '{argument.partition('=')[0]}'", notes=notes)
    return parser.parse_args(rest, Namespace(steps=steps))


def run(args: Namespace) -> int:
    if args.pass_pipeline is not None and args.steps:
        raise UsageError("--pass-pipeline cannot be used with passes given as flags")
    given = args.pass_pipeline
    pipeline = Nest("any", args.steps) if given is None else parse_pipeline(given)

    def text_of(op: Operation) -> str:
        return print_ir(
            op,
            generic=args.mlir_print_op_generic,
            locations=args.mlir_print_debuginfo,
            aliases=not args.mlir_print_local_scope,
        )

    def dump(name: str, op: Operation) -> None:
        print(f"// -----// IR Dump After {name} //----- //\n{text_of(op)}", file=sys.stderr)

    def convert(source: Source, warnings: list[Diagnostic]) -> str:
        module, found = read_module(
            source,
            "generic" if args.allow_unregistered_dialect else "refuse",
            _CARRIED_DIALECTS.split(),
        )
        warnings += found
        if pipeline.steps:
            from drylane.passes.manager import Manager

            manager = Manager(dump if args.mlir_print_ir_after_all else None)
            manager.run(module, pipeline)
            warnings += manager.warnings
        return text_of(module) + "\n"

    return mlir_flags.process(args, convert)

"""Asks LLVM's code generator which of many calls it compiles for a target.

LLVM aborts on most of the rest, so the calls are compiled in a forked child, and a new child goes
on after each that dies. That costs a fraction of starting `llc` for each. The code generator is
llvmlite's, the one that drylane runs.
"""

import functools
import os
import re
import resource
import signal

import llvmlite.binding as llvm

from drylane.target import CHIPS, Target

from generating.calls import module_of
from generating.programs import TRIPLE, attempt

# Features that never decide whether an instruction exists.
IRRELEVANT = re.compile(
    r"bug|hazard|xnack|sramecc|rate-64|bankcount|^fast-|^allocate|cov6|clause|flat-for-global"
    r"|export-priority|point-sample|src1-sgpr|safe-|back-off|unpacked-d16"
)
SECONDS_PER_CALL = 20


@functools.cache
def target_groups():
    """Every target with a back end, grouped where the same instructions exist."""
    groups = {}
    for chip in CHIPS.values():
        relevant = frozenset(f for f in chip.features if not IRRELEVANT.search(f))
        for wave in chip.wave_sizes if chip.has_backend else ():
            groups.setdefault((relevant, wave), []).append(Target(chip, wave))
    return list(groups.values())


def compiling(target, calls):
    """Those of `calls` that become instructions which the assembler takes for the target."""
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    machine = llvm.Target.from_triple(TRIPLE).create_target_machine(
        target.chip.name, target.llvm_features, opt=1, reloc="pic", codemodel="small"
    )
    # What LLVM sets up on first use is set up here, once, and not in each child.
    machine.emit_assembly(llvm.parse_assembly(module_of([]) + "define void @f(){ret void}"))
    listings = {}
    while len(listings) < len(calls):
        rest = calls[len(listings) :]
        listings.update(zip(rest, [*_until_failure(machine, rest), None], strict=False))
    code = {call: instructions_in(text) for call, text in listings.items() if text}
    bad = unassemblable(target, {line for lines in code.values() for line in lines})
    return {call for call, lines in code.items() if bad.isdisjoint(lines)}


def instructions_in(listing):
    return re.findall(r"^\t([a-z].*)", listing, re.MULTILINE)


def unassemblable(target, instructions):
    """Those that the chip lacks, though the code generator wrote them without complaint."""
    lines = sorted(instructions)
    options = (f"-triple={TRIPLE}", f"-mcpu={target.chip.name}", f"-mattr={target.llvm_features}")
    errors = attempt("llvm-mc-22", *options, input="\n".join(lines) + "\n").stderr
    # The assembler does not know of the padding that works around gfx810's faulty d16 stores.
    numbers = re.findall(r"<stdin>:(\d+):\d+: error: (?!image data size)", errors)
    bad = {lines[int(number) - 1] for number in numbers}
    # An operand that the chip lacks prints as a comment, and an unknown intrinsic as a call.
    return bad | {line for line in lines if "/*" in line or "llvm.amdgcn" in line}


def _until_failure(machine, calls):
    reading, writing = os.pipe()
    child = os.fork()
    if not child:
        try:
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
            for call in calls:
                signal.alarm(SECONDS_PER_CALL)
                module = llvm.parse_assembly(module_of([call]))
                module.verify()
                code = machine.emit_assembly(module).partition("\t.section\t.rodata")[0]
                os.write(writing, code.encode() + b"\n\0")
        finally:
            os._exit(0)
    os.close(writing)
    with open(reading, "rb") as pipe:
        *listings, _ = pipe.read().decode().split("\0")
    os.waitpid(child, 0)
    return listings

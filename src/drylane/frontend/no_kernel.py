"""The error for a file without a kernel, with a guess at what the file is instead."""

from drylane.dialects.functions import FUNCTIONS
from drylane.ir.annotations import PARSE_ERROR
from drylane.ir.core import Operation
from drylane.lowering.representation import BUFFERIZE_FIRST, TENSOR_DIALECTS
from drylane.support.diagnostics import DrylaneError, Location

_OTHER_STAGES = ("flow.executable", "hal.executable", "hal.executable.source")
_SUFFIXES = ".mlir", ".ll", ".llir", ".s", ".amdgcn", ".hsaco", ".co", ".o"


def why_no_kernel(root: Operation) -> DrylaneError:
    ops, text = root.walk(), root.loc.source.text
    for op in ops:
        if error := op.annotation(PARSE_ERROR):  # the kernel may be what could not be read
            return error
        if op.name.partition(".")[0] in TENSOR_DIALECTS:
            message = f"the file has no kernel: '{op.name}' is above the level of kernels"
            return DrylaneError(
                message, op.loc, [BUFFERIZE_FIRST, "then map the loops to a gpu.launch"]
            )
    notes = ["a kernel is a gpu.func marked `kernel`, a gpu.launch, or the export of a Wave dump"]
    for op in ops:
        if op.name == "gpu.binary":
            return DrylaneError("the file has no kernel: it is compiled already", op.loc, notes)
        if op.name in _OTHER_STAGES:
            message = f"the file has no kernel: '{op.name}' is from another stage of IREE"
            return DrylaneError(message, op.loc, ["drylane reads a dump with a stream.executable"])
    for op in ops:
        if op.name in FUNCTIONS:
            mark = "`kernel`" if op.name == "gpu.func" else "`attributes {gpu.kernel}`"
            notes.append(f"if @{op['sym_name']} is one, put {mark} after its arguments")
            return DrylaneError("the file has no kernel", op.loc, notes)
    if text.endswith(_SUFFIXES) and "\n" not in text:
        notes = ["a str is taken as the text itself; for a file, pass a pathlib.Path"]
    return DrylaneError("the file has no kernel", Location(root.loc.source), notes)

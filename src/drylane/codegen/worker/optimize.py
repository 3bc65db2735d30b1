"""Which of LLVM's passes run before code generation."""

from __future__ import annotations

from drylane.codegen.worker.llvm import Llvm

# How far a pass searches: below -O3, and by LLVM's default. A tile's hundreds of stores, each with
# its own sum for an address, make these searches a tenth of the job, and they find nothing there.
SEARCH_LIMITS = {
    "slp-vectorize-hor": (0, 1),
    "dse-memoryssa-walklimit": (12, 90),
    "dse-memoryssa-scanlimit": (24, 150),
}


def optimize(llvm: Llvm, machine: int, module: int, opt_level: int, vectorize: bool) -> None:
    """Do what `opt -O<opt_level>` does, within SEARCH_LIMITS."""
    for name, (short, usual) in SEARCH_LIMITS.items():
        llvm.set_option(name, usual if opt_level == 3 else short)
    tuning = llvm.CreatePipelineTuningOptions()
    llvm.PTOSetLoopVectorization(tuning, vectorize and opt_level >= 2)
    llvm.PTOSetSLPVectorization(tuning, vectorize and opt_level >= 2)
    builder = llvm.CreatePassBuilder(machine, tuning)  # good for one run only
    passes = llvm.buildPerModuleDefaultPipeline(builder, opt_level)
    if opt_level == 0:  # what a device library brought and nothing calls may not suit the chip
        llvm.module_AddGlobalDCEPass(passes)
    llvm.RunNewModulePassManager(passes, module, builder)
    llvm.DisposeNewModulePassManger(passes)
    llvm.DisposePassBuilder(builder)
    llvm.DisposePipelineTuningOptions(tuning)

"""Everything to the llvm and rocdl dialects, in one forward walk.

`rules/` has the rules, in a module or package named after their dialect, and says how to write one.
The modules here are what they work with.

The builder, each class on top of the one before:

    emitter          appends llvm ops and constants, and reuses equal ones
    folding          the common ops, folded
    representation   what a value of each source type becomes
    builder          the walk, lowered operands, and questions about the chip
    partial          the builder of a named pass, which lowers only some ops

It holds the `options`, the `symbols` that it adds to the module, and the `verdicts`: what the chip
answered, and what was refused or emulated. `intrinsics` checks each one that it emits.

Functions that the rules of several dialects share:

    bits             any value as an integer or as dwords
    calls            calls, helper functions and globals
    combining        the kinds of reduction, and their neutral values
    control          branches and loops
    memory           addresses, loads and stores; `narrow_memory` has elements under a byte
    terms            values with Python's operators, for numerical code

After the walk, `odd_vectors` replaces the vector types that LLVM fails on, `resources` holds each
kernel to the chip's limits, and `finishing` tidies the IR for printing. `amdgpu_reference` lowers
the examples of the op reference.
"""

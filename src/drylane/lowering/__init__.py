"""Everything to the llvm and rocdl dialects, in one forward walk.

`rules/` has the rules, in a module or package named after their dialect, and says how to write one.
The modules here are what they work with.

A rule gets a `builder`: the walk, lowered operands, and questions about the chip. It is an
`emitter`, which appends llvm ops, folds them by the algebra in `folding`, and reuses equal ones.
`b.types` knows the `representation` of each source type. `whole` lowers a module for `compile`, and
`partial` only some of its ops, for a named pass.

The builder holds the `options`, the `symbols` that it adds to the module, and the `verdicts`: what
the chip answered, and what was refused or emulated. `intrinsics` says what each one needs.

Functions that the rules of several dialects share:

    bits             any value as an integer or as dwords
    calls            calls, helper functions and globals
    combining        the kinds of reduction, and their neutral values
    control          branches and loops
    expressions      values with Python's operators, for numerical code
    memory           addresses, loads and stores

After the walk, `allocations` refuses buffers that would overlap, `odd_vectors` replaces the vector
types that LLVM fails on, `resources` holds each kernel to the chip's limits, and `finishing` tidies
the IR for printing. `amdgpu_reference` lowers the examples of the op reference.
"""

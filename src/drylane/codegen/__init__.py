"""From LLVM IR text to a code object.

generate -> pool -> process ~~messages~~> worker/ -> workarounds/
         -> assembler (only for inline assembly)

`worker/` runs in another process, since LLVM aborts on input that it dislikes. `cache` keeps the
results.
"""

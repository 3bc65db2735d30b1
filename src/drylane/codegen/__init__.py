"""From LLVM IR text to a code object, and reading code objects back.

generate -> pool -> process ~~messages~~> worker/
         -> assembler (only for inline assembly) -> linker/

`worker/` runs in another process, since LLVM aborts on input that it dislikes. `objects/` reads the
results, and `cache` keeps them.
"""

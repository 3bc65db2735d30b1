"""From LLVM IR text to a code object, and reading code objects back.

generate -> pool ~~pipe~~> worker -> backend -> optimize -> llvm
         -> assembler (only for inline assembly) -> linker

The second half of the first line runs in another process, since LLVM aborts on input it dislikes.
"""

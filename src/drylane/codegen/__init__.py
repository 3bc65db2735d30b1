"""From LLVM IR text to a code object, and reading code objects back.

generate -> pool ~~pipe~~> worker -> backend -> optimize -> llvm
         -> assembler (only for inline assembly) -> linker

The worker and all that follows it run in another process, since LLVM aborts on input it dislikes.
"""

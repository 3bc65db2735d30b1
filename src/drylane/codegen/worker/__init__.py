"""What runs in the process that holds LLVM: serving -> backend -> optimize -> llvm."""

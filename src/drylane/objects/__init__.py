"""The formats of machine code: ELF, its metadata note, and bundles. None of it needs LLVM."""

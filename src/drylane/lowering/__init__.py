"""Everything to the llvm and rocdl dialects, in one forward walk.

`rules` says how a rule is written, and `builder` what it has to work with. The rules themselves
are in a module or package named after their dialect.
"""

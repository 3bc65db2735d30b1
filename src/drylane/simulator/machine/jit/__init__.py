"""Native code for the host, written as typed Python. It knows nothing of GPUs.

A function is traced: it runs once, on values that stand for those of the run, and each operation
on them appends LLVM IR. So Python's own `if` and `for` decide and unroll at compile time, and
`when` and `span` branch and loop at run time.
"""

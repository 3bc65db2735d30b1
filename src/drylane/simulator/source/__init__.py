"""Runs llvm and rocdl ops on NumPy arrays, for the lanes of many workgroups at once.

Before the run
    code       cuts each function into `segments`, ordered by `loops`, over `registers`
    sites      an op's *model*, in `ops`, makes the *step* that computes it
    dataflow   what is known of the accesses beforehand
The run
    launch     cuts the grid into *batches* of workgroups, which share one `state`
    scheduler  runs a batch. Lanes that are at one place in the code are a *strand*.
    values     what a register holds (also `encoding` and `floats`)
    memory     loads, stores and atomics: `addresses` lead to `regions`, with bytes in `storage`
    observers  the checks that see each access
After the run
    judging    runs it again where machine code left other results, with `tracing` and `noise`
"""

"""Runs llvm and rocdl ops on NumPy arrays, for the lanes of many workgroups at once.

Before the run
    arguments  the caller's arrays and numbers (also `elements`, `dlpack` and `labels`)
    sizes      the grid and the block, which make a `geometry`
    code       cuts each function into `segments`, ordered by `loops`, over `registers`
    sites      a *site* is one op. Its *model*, in `ops`, makes the *step* that computes it.
    dataflow   what is known of the accesses beforehand
The run
    launch     cuts the grid into *batches* of workgroups, with the state in `machine`
    scheduler  runs a batch. Lanes that are at one place in the code are a *strand*.
    values     what a register holds (also `encoding` and `floats`)
    memory     loads, stores and atomics: `addresses` lead to `regions`, whose bytes are `planes`
The checks
    races      compares each access with `shadows` of earlier ones, by `ordering` and `barriers`
    journal    collects the `findings`
"""

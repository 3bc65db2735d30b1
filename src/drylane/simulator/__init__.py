"""Runs llvm and rocdl ops on NumPy arrays, for the lanes of many workgroups at once.

`launch` cuts the grid into batches. `code` turns each function into steps, whose meaning is in
`ops`, and `scheduler` runs them. `memory`, `races`, `barriers` and `values` find what is wrong.
"""

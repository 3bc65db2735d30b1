"""Runs kernels on the CPU, and finds their faults.

host     The caller's arrays and numbers, and the launch: what any simulator needs
checks   Sites, findings and the report; and the checks that observe accesses to memory
source   Runs llvm and rocdl ops on NumPy arrays
"""

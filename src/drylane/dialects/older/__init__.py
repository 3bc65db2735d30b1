"""The spellings of MLIR 15 to 21, and how each becomes today's. Nothing else knows of them."""

from drylane.dialects.older import amdgpu as amdgpu
from drylane.dialects.older import arith as arith
from drylane.dialects.older import gpu as gpu
from drylane.dialects.older import llvm as llvm
from drylane.dialects.older import memref as memref
from drylane.dialects.older import rocdl as rocdl
from drylane.dialects.older import scf as scf
from drylane.dialects.older import vector as vector

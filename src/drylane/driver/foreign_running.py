"""Runs the kernels of LLVM IR and of assembly, which take their arguments as a code object's do."""

from __future__ import annotations

import re

from drylane.driver.binaries import BinarySimulation, choose_code, locator
from drylane.driver.code import Code, Recipe
from drylane.driver.compiler import serve
from drylane.driver.foreign import assembled
from drylane.driver.request import Request
from drylane.driver.triton_binaries import TritonSimulation
from drylane.frontend import triton_cache
from drylane.frontend.kinds import Input, Kind, as_input
from drylane.objects.lines import LineTable
from drylane.simulator.machine.arguments import FLOAT_BITS
from drylane.support.diagnostics import DrylaneError

_GENERIC = re.compile(r'(?:\.amdgcn_target\s++"[\w.-]{0,60}-|"target-cpu"=")gfx[\d-]++generic')


def compiled(file: Input, request: Request) -> Code:
    """For a generic target the chipset says what to run it as, and not what to build."""
    if _GENERIC.search(file.text):
        request.chipsets = []
    return serve(file, request, use_cache=True)


def foreign_simulation(
    code: Code, recipe: Recipe, chipset: str | None, kernel: str | None, wave: int | None
) -> BinarySimulation:
    loaded, target = choose_code(code.output, chipset, wave)

    def assembly_lines() -> LineTable:
        """Only a finding needs them. An included file may have changed since the compile."""
        try:
            again = assembled(recipe.source, loaded.target.id, recipe.request)
            linked = again.code_object(recipe.request.debug)
        except DrylaneError:
            return LineTable()
        return linked.lines if linked.file.data == loaded.file.data else LineTable()

    tables = [assembly_lines] if as_input(recipe.source).kind is Kind.ASSEMBLY else []
    locate = locator([*tables, lambda: loaded.lines], [recipe.source])
    file = recipe.source.name
    if cached := triton_cache.beside(file):
        return TritonSimulation(cached, loaded, target, file, kernel, wave, locate)
    simulation = BinarySimulation(loaded, target, file, kernel, wave, locate)
    signature = simulation.signature
    for stated in code._signatures:
        if stated.name == signature.name:  # LLVM IR says which arguments are floats
            pairs = zip(signature.parameters, stated.parameters, strict=True)
            signature.parameters = tuple(b if b.element in FLOAT_BITS else a for a, b in pairs)
    return simulation

"""Runs kernels at both levels, and says what is wrong with each."""

import os
import random
import re
import traceback
from bisect import bisect
from functools import cache, partial
from typing import NamedTuple
from unittest import mock

import numpy as np

from drylane import DrylaneError
from drylane.codegen.generate import generate
from drylane.codegen.workarounds.table import WORKAROUNDS
from drylane.driver.binaries import BinarySimulation, choose_code
from drylane.driver.launching import MAX_STEPS, LaunchOptions
from drylane.frontend import pipeline
from drylane.ir.runtime import building_ir
from drylane.llvmir import translate
from drylane.lowering.options import Options
from drylane.simulator.host.arguments import Binding
from drylane.simulator.host.geometry import Geometry
from drylane.simulator.source.launch import Launch
from drylane.support.files import as_source

from .program import SCALARS, kernel_text, module_text
from .values import BLOCK, FIELD, FLOATS, GRID, LANES, LOADED, ROW, input_rows

SWITCH = "DRYLANE_WITHOUT_WORKAROUNDS"


class Setting(NamedTuple):
    chip: str
    opt_level: int
    wave: int | None = None
    inputs: int = 0
    """A seed."""
    sanitize: bool = False


class Fault(NamedTuple):
    """Two faults of one `kind` count as the same while a kernel is reduced."""

    kind: str
    details: str = ""


@cache
def _inputs(seed):
    rows = input_rows(random.Random(seed))

    def column(element):
        dtype = np.dtype(FLOATS.get(element) or f"i{int(element[1:]) // 8}")
        return rows.view(dtype)[:, LOADED.index(element) * FIELD // dtype.itemsize].copy()

    return rows, column("i32"), *(column(element)[0] for element in SCALARS)


class Build:
    """Kernels that are read and lowered once for both levels, which `drylane.run` would not do."""

    def __init__(self, kernels, setting):
        self.setting = setting
        self.text = module_text(kernel_text(each, f"k{i}") for i, each in enumerate(kernels))
        with building_ir():
            unit = pipeline.load(as_source(self.text))
            self._target = unit.target_for(setting.chip, setting.wave)
            self._program = pipeline.lower(unit, self._target, Options()).accepted()
            self.llvm_ir = translate(self._program.module, target=self._target)

    def generated(self, emit):
        level = self.setting.opt_level
        return generate(self.llvm_ir, self._target, emit=emit, opt_level=level).data

    def run_source(self, name, arguments):
        signature = self._program.kernels[name]
        binding = Binding(signature, arguments, [f"argument {i}" for i in range(len(arguments))])
        geometry = Geometry((GRID, 1, 1), (BLOCK, 1, 1), self._target.wave, None)
        options = {"sanitize": self.setting.sanitize, "dynamic_lds": 0, "max_steps": MAX_STEPS}
        module = self._program.module
        return Launch(module, name, binding.slots, self._target, geometry, **options).run()

    def run_code(self, code, name, arguments):
        simulation = BinarySimulation(*choose_code(code, None, None), "<code>", name)
        return simulation.run(arguments, LaunchOptions(GRID, BLOCK, self.setting.sanitize))


def _output(run, results, setting):
    rows, *others = _inputs(setting.inputs)
    out = np.zeros((LANES, ROW), np.uint8)
    findings = run([rows, out, *others]).findings
    for slot, node in enumerate(results):
        if node.type.is_float:
            field = out[:, FIELD * slot : FIELD * (slot + 1)].view(FLOATS[node.type.element])
            with np.errstate(invalid="ignore"):
                field[np.isnan(field)] = np.nan
    return out, findings


def _compare(build, code, name, results):
    want, findings = _output(partial(build.run_source, name), results, build.setting)
    if findings:
        return Fault(f"{findings[0].kind} in the source", str(findings[0]))
    got, findings = _output(partial(build.run_code, code, name), results, build.setting)
    if not np.array_equal(want, got):
        lane, byte = np.argwhere(want != got)[0]
        field = slice(byte - byte % FIELD, byte - byte % FIELD + FIELD)
        values = (each[lane, field][::-1].tobytes().hex().lstrip("0") or 0 for each in (want, got))
        where = f"{(want != got).any(1).sum()} lanes; in result {byte // FIELD} of lane {lane}"
        return Fault("difference", "{} the source has 0x{}, the code 0x{}".format(where, *values))
    return Fault(f"{findings[0].kind} in the code", str(findings[0])) if findings else None


def _fault_of(error):
    if isinstance(error, DrylaneError):
        words = re.sub(r"(?<![a-z_])\w*\d\w*", "", error.diagnostics[0].message)
        return Fault(f"error: {words[:90]}", str(error))
    return Fault(
        f"traceback: {type(error).__name__}", "".join(traceback.format_exception(error, limit=-4))
    )


def faults(kernels, setting):
    """A `Fault` or None for each. They are compiled together, which is faster."""
    try:
        build = Build(kernels, setting)
        code = build.generated("hsaco")
    except Exception as error:
        if len(kernels) == 1:
            return [_fault_of(error)]
        half = len(kernels) // 2
        return faults(kernels[:half], setting) + faults(kernels[half:], setting)
    found = []
    for i, results in enumerate(kernels):
        try:
            found.append(_compare(build, code, f"k{i}", results))
        except Exception as error:
            found.append(_fault_of(error))
    return found


def needed_row(results, setting):
    """The last workaround that a kernel needs, which is wrong without any. None if all fail."""
    rows = [row.name for row in WORKAROUNDS]

    def is_right_up_to(last):
        with mock.patch.dict(os.environ, {SWITCH: ",".join(rows[last + 1 :])}):
            return faults([results], setting) == [None]

    return [*rows, None][bisect(range(len(rows)), False, key=is_right_up_to)]

"""The corpus's kernels as machine code: ours, and upstream's."""

import subprocess

import pytest

import drylane
from drylane.frontend import pipeline

from support import corpus_path, oracle
from support.corpus_entries import entries
from workloads import upstream
from workloads.corpus import agree, arrays, launch

CORRECT = entries("kernels", "wave", "wrong-code", keep=lambda _, entry: "finding" not in entry)


def run_machine_code(entry, opt_level):
    arguments, wants = arrays(entry)
    path, options = corpus_path(f"{entry['stem']}.mlir"), launch(entry)
    try:
        code = drylane.compile(
            path, options.pop("chipset"), wave=options.pop("wave"), opt_level=opt_level
        )
        report = drylane.run(code, *arguments, **options)
    except drylane.DrylaneError as error:
        assert entry.get("may_refuse") and error.diagnostics[0].line > 1, error
        return
    assert not report.findings, report
    assert agree(entry, arguments, wants)


@pytest.mark.parametrize("entry", CORRECT)
def test_our_code_gives_the_values_and_no_finding(entry):
    run_machine_code(entry, entry.get("opt_level", 2))


@pytest.mark.exhaustive
@pytest.mark.parametrize("entry", CORRECT)
def test_so_does_our_code_without_optimisation(entry):
    run_machine_code(entry, 0)


@pytest.fixture(scope="module")
def toolkit(tmp_path_factory):
    oracle("mlir-opt-22")
    return upstream.lay_out_toolkit(tmp_path_factory.mktemp("rocm"))


@pytest.mark.exhaustive
@pytest.mark.parametrize("entry", entries("wave"))
def test_so_does_upstreams_code(entry, toolkit):
    path, (arguments, wants) = corpus_path(f"{entry['stem']}.mlir"), arrays(entry)
    command = upstream.to_code_object(path, entry["chipset"], toolkit, entry.get("wave"))
    code = upstream.code_object_in(subprocess.run(command, capture_output=True, check=True).stdout)
    is_expanded = "use-bare-ptr-memref-call-conv=false" in command[2]
    flat = []
    inputs = pipeline.load(path).kernels[entry["kernel"]]["function_type"].inputs
    for type, array in zip(inputs, arguments, strict=True):
        if type.text.startswith("memref") and is_expanded:
            layout = [*array.shape, *(step // array.itemsize for step in array.strides)]
            flat += [array, array, 0, *(layout if type.shape else [])]
        else:
            flat.append(array)
    report = drylane.run(code, *flat, **launch(entry))
    assert not report.findings, report
    assert agree(entry, arguments, wants)

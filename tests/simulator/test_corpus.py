"""The corpus's kernels, by our lowering and by upstream's."""

import pytest

import drylane
from drylane.frontend import pipeline

from support import corpus_path, run_oracle
from support.corpus_entries import entries
from support.simulator import marked_lines
from workloads.corpus import agree, arrays, launch

UPSTREAM_MISCOMPILES = (
    "shuffle_up_valid", "shuffle_wave64_gfx1100_wave64",
)  # fmt: skip
PASSES = (
    "amdgpu-emulate-atomics{{chipset={0}}}, convert-arith-to-amdgpu{{chipset={0}}},"
    "convert-vector-to-scf, expand-strided-metadata, amdgpu-resolve-strided-metadata, lower-affine,"
    "arith-expand{{include-f8e8m0=true}}, convert-scf-to-cf, convert-vector-to-llvm,"
    "convert-gpu-to-rocdl{{chipset={0} runtime=HIP}}, convert-vector-to-llvm, convert-arith-to-llvm,"
    "convert-ub-to-llvm, canonicalize, cse, reconcile-unrealized-casts"
)


@pytest.mark.parametrize("entry", entries("kernels", "wave", keep=lambda _, e: "finding" not in e))
def test_a_correct_kernel_gives_its_values_and_no_finding(entry):
    arguments, wants = arrays(entry)
    report = drylane.run(corpus_path(f"{entry['stem']}.mlir"), *arguments, **launch(entry))
    assert not report.findings, report
    assert agree(entry, arguments, wants)


@pytest.mark.exhaustive
@pytest.mark.parametrize("entry", entries("wave"))
def test_a_wave_dump_needs_no_launch_and_no_checks(entry):
    arguments, wants = arrays(entry)
    path = corpus_path(f"{entry['stem']}.wave.mlir")
    drylane.run(path, *arguments, chipset=entry["chipset"], sanitize=False)
    assert agree(entry, arguments, wants)


@pytest.mark.parametrize("entry", entries("kernels", keep=lambda _, e: "finding" in e))
def test_a_mistake_is_found_at_its_lines(entry):
    path = corpus_path(f"{entry['stem']}.mlir")
    (finding,) = drylane.run(path, *arrays(entry)[0], **launch(entry)).findings
    assert (finding.kind, finding.lines) == (entry["finding"], marked_lines(path.read_text()))


@pytest.mark.parametrize("entry", entries("missed-bugs"))
def test_a_broken_promise_is_found_at_a_marked_line(entry):
    path = corpus_path(f"{entry['stem']}.mlir")
    findings = drylane.run(path, *arrays(entry)[0], **launch(entry)).findings
    assert findings
    for finding in findings:
        assert finding.kind in entry["finding"]
        assert set(finding.lines) <= set(marked_lines(path.read_text()))


def upstream_can_lower(name, entry):
    # It has no rule for gpu.subgroup_reduce here, and keeps no index from which to see a wrap.
    return not name.startswith(("subgroup_reduce", "bug_oob_offset_wraps"))


@pytest.mark.exhaustive
@pytest.mark.parametrize("entry", entries("kernels", "wave", keep=upstream_can_lower))
def test_upstreams_lowering_gives_the_same(entry):
    path = corpus_path(f"{entry['stem']}.mlir")
    passes = f"--pass-pipeline=builtin.module(gpu.module({PASSES.format(entry['chipset'])}))"
    lowered = run_oracle("mlir-opt-22", path, passes).stdout
    arguments, wants = arrays(entry)
    expanded = []
    inputs = pipeline.load(path).kernels[entry["kernel"]]["function_type"].inputs
    for type, array in zip(inputs, arguments, strict=True):
        if type.text.startswith("memref"):
            layout = [*array.shape, *(step // array.itemsize for step in array.strides)]
            expanded += [array, array, 0, *(layout if type.shape else [])]
        else:
            expanded.append(array)
    report = drylane.run(lowered, *expanded, **launch(entry), level="source")
    if "finding" in entry:
        assert [finding.kind for finding in report.findings] == [entry["finding"]]
    elif entry["name"].startswith("all_reduce_160"):  # its lanes disagree, and all store the sum
        assert {finding.kind for finding in report.findings} == {"race"}
    else:
        assert not report.findings, report
        assert agree(entry, arguments, wants) == (entry["name"] not in UPSTREAM_MISCOMPILES)

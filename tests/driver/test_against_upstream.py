"""Machine code, beside what upstream MLIR 22 builds from the same file."""

from statistics import geometric_mean

import pytest

import drylane
from drylane.codegen import device_libs
from drylane.objects.metadata import read_code_object

from support import ROOT, corpus_path, lacking, oracle, run_oracle
from workloads import upstream


def compare(jobs, folder):
    """Check each kernel, and give the mean ratios of instructions and of VGPRs to upstream's."""
    for program in upstream.PROGRAMS:
        oracle(program)
    device_libs.find("ocml") or lacking("rocm-device-libs")
    toolkit, ratios = upstream.lay_out_toolkit(folder / "rocm"), []
    for path, chip in jobs.items():
        printed = run_oracle(*upstream.to_code_object(path, chip, toolkit), text=False).stdout
        builds = drylane.compile(path, chip).hsaco, upstream.code_object_in(printed)
        ours, theirs = map(upstream.instructions, builds)
        assert upstream.matrix_instructions(ours) == upstream.matrix_instructions(theirs), path
        assert not [name for name in ours if name.startswith("flat_") and name not in theirs], path
        own, peer = (read_code_object(build).kernels[0] for build in builds)
        assert own.scratch <= peer.scratch, path
        ratios.append((ours.total() / theirs.total(), own.vgprs / peer.vgprs))
    return map(geometric_mean, zip(*ratios, strict=True))


def test_the_examples_are_built_as_well(tmp_path):
    jobs = dict.fromkeys([ROOT / "examples/gemm.mlir", ROOT / "examples/vadd.mlir"], "gfx942")
    instructions, vgprs = compare(jobs, tmp_path)
    assert instructions <= 1 and vgprs <= 1.02


@pytest.mark.exhaustive
def test_the_real_kernels_are_built_as_well(tmp_path):
    corpus_path("wave/index.json")
    jobs = upstream.corpus_kernels()
    assert len(jobs) == 36
    instructions, vgprs = compare(jobs, tmp_path)
    assert instructions <= 1 and vgprs <= 1.02

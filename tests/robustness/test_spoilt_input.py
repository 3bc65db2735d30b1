"""Seeded runs of the fuzzer's checks, and an input for each kind of fault that it has found."""

import random

import pytest

import drylane

from support.fuzzing import check_everything, check_reading, may_be_refused, mutate
from support.samples import KERNEL, WHOLE_FILES, samples
from workloads.extremes import in_kernel


def fuzz(count, llvm_share):
    rng = random.Random(count)
    groups = list(samples().values())
    for _ in range(count):
        texts = rng.choice(groups)
        text = mutate(rng.choice(texts), rng, donor=rng.choice(texts))
        try:
            check_everything(text, rng, through_llvm=rng.random() < llvm_share)
        except Exception as error:
            error.add_note(text)
            raise


def test_any_mutation_gives_a_result_or_a_located_error():
    fuzz(300, 0.03)


@pytest.mark.exhaustive
def test_many_more_mutations():
    fuzz(3000, 0.1)


@pytest.mark.parametrize("text", WHOLE_FILES, ids=["wave", "host", "kernel"])
def test_any_truncation_gives_a_result_or_a_located_error(text):
    for end in range(0, len(text), 7):
        with may_be_refused():
            drylane.compile(text[:end], "gfx942", emit="llvm")


LEARNT = "%a = gpu.thread_id x\n%b = arith.addi %a, %a : index\n"


@pytest.mark.parametrize(
    "then",
    [
        "%c = gpu.thread_id x\nupper_bound 4",
        "%c = gpu.thread_id x\n// it goes on\nupper_bound 4",
        "%c = gpu.thread_id x\nloc(unknown)",
        "%b = arith.addi %a, %a : index",
        "%c = arith.addi %a, %none : index",
        "%c = arith.addi %a, %f : index",
        "%c = arith.addi %a, %a#0 : index",
        "%c = arith.addi %a, %c : index",
        "%c#x = arith.addi %a, %a : index",
        "% = arith.addi %a, %a : index",
        "%c = arith.constant 256 : i8",
        "%c = arith.constant 1 : f32",
    ],
)
def test_a_line_like_an_earlier_one_reads_as_it_would_alone(then):
    check_reading(in_kernel(LEARNT + then, "%f: f32"))


@pytest.mark.parametrize(
    "text",
    [
        in_kernel("%r = rocdl.readfirstlane %v : vector<2x2xi32>", "%v: vector<2x2xi32>"),
        in_kernel(
            "%r = rocdl.update.dpp %v, %v with 0, 0, 0, true : vector<33xi32>", "%v: vector<33xi32>"
        ),
        in_kernel("gpu.barrier {operandSegmentSizes = []}"),
        in_kernel(
            '"llvm.call"(%p) {operandSegmentSizes = unit} : (!llvm.ptr) -> ()', "%p: !llvm.ptr"
        ),
        in_kernel("").replace("{gpu.kernel}", "{gpu.kernel, passthrough = 1}"),
        in_kernel("", beside="memref.global @g : memref<i8> = uninitialized {gpu.kernel}"),
        in_kernel(
            "%r = llvm.intr.lround(%x) : (f32) -> i2\nmemref.store %r, %m[] : memref<i2>",
            "%x: f32, %m: memref<i2>",
        ),
        in_kernel(
            'scf.parallel (%i) = (%n) to (%n) step (%n) {\n"scf.reduce"() {a} : () -> ()\n}',
            "%n: index",
        ),
        "func.func private @k() attributes {gpu.kernel}",
        KERNEL.replace("@step", '@"\\FF"'),
    ],
)
def test_faults_that_were_found(text):
    for through_llvm in (False, True):
        check_everything(text, random.Random(1), through_llvm)

"""The bounds on the passes whose time would grow faster than the kernel."""

import re

import pytest

from drylane.codegen import pool
from drylane.codegen.worker.optimize import REGION_ACCESSES
from drylane.codegen.worker.searches import search_steps

from support.llvm_ir import build, kernel, module, own_llvm


def stores(index, count):
    lines = (
        f"{index.format(i=i)}\n%p{i} = getelementptr i32, ptr addrspace(1) %out, i32 %i{i}\n"
        f"store i32 %n, ptr addrspace(1) %p{i}"
        for i in range(count)
    )
    return "\n".join(lines)


def steps(index, count):
    return search_steps(module(kernel(stores(index, count)).replace("\n", "\n  ")))


ROWS = "%r{i} = add nsw i32 %n, {i}\n%i{i} = shl i32 %r{i}, 6"
SCATTERED = "%i{i} = xor i32 %n, {i}"
# Strength reduction makes the second and third sum from the first.
PRODUCTS = kernel(
    "%x = load i32, ptr addrspace(1) %out\n"
    + "\n".join(
        f"%a{i} = mul i32 %n, {i}\n%m{i} = add i32 %a{i}, %x\n"
        f"store volatile i32 %m{i}, ptr addrspace(1) %out"
        for i in (11, 13, 15)
    )
)


def test_addresses_a_constant_apart_take_a_step_each_and_others_a_step_a_pair():
    assert steps(ROWS, 100) == 2 * 99
    assert steps(SCATTERED, 100) == 100 * 99 // 2


def test_the_addresses_of_masked_accesses_take_many_steps_a_pair():
    masked = r"call void @llvm.masked.store(<1 x i32> undef, \1, <1 x i1> undef)"
    body = re.sub(r"store i32 %n, (.*)", masked, stores(ROWS, 100))
    assert search_steps(module(kernel(body).replace("\n", "\n  "))) == 99 + 16 * 100 * 99 // 2


@pytest.mark.parametrize("is_own", [False, True])
def test_a_skipped_pass_is_skipped_for_no_other_job(is_own):
    options = {"emit": "asm", "llvm": own_llvm() if is_own else ""}
    long_search = PRODUCTS + kernel(stores(SCATTERED, 160), "scatter")
    pool._pool.end_all()
    products, workers = [], []
    for text, level in ((PRODUCTS, 2), (long_search, 2), (long_search, 3), *[(PRODUCTS, 2)] * 20):
        products.append(build(text, opt_level=level, **options).count(b"\ts_mul_i32"))
        workers += [worker.pid for worker in pool._pool.workers]
    assert products == [1, 3] + [1] * 21
    assert workers[0] == workers[4] != workers[-1]


def test_a_long_block_is_scheduled_in_parts():
    def parts(*counts):
        store = "store volatile i32 %n, ptr addrspace(1) %out\n"
        branch = "%c = icmp eq i32 %n, 0\nbr i1 %c, label %a, label %b\na:\nret void\nb:\n"
        text = kernel(branch.join(store * count for count in counts))
        return build(text, emit="asm").count(b"; sched_barrier") + 1

    assert parts(REGION_ACCESSES, 2) == 1
    assert parts(REGION_ACCESSES + 1) == 2


@pytest.mark.parametrize(
    ("body", "made"),
    [
        ("%r = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %n)", "readfirstlane"),
        ("%r = atomicrmw add ptr addrspace(1) %out, i32 %n monotonic", "v_mbcnt_lo"),
        (
            "%h = getelementptr i16, ptr addrspace(1) %out, i32 1\n"
            "%a = load i16, ptr addrspace(1) %out, align 4\n%b = load i16, ptr addrspace(1) %h\n"
            "%c = mul i16 %a, %a\n%d = mul i16 %b, %b\n%r = add i32 %n, 0\n"
            "store i16 %c, ptr addrspace(1) %out, align 4\nstore i16 %d, ptr addrspace(1) %h",
            "v_pk_mul",
        ),
    ],
    ids=["lanes", "atomics", "packing"],
)
def test_a_special_pass_runs_where_it_has_work_as_at_level_3(body, made):
    build()  # which switches them all off
    end = (
        "\n%e = getelementptr i32, ptr addrspace(1) %out, i32 9\nstore i32 %r, ptr addrspace(1) %e"
    )
    usual, full = (build(kernel(body + end), emit="asm", opt_level=level) for level in (2, 3))
    assert usual == full
    assert (made.encode() in usual) == (made != "readfirstlane")

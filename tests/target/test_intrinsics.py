import functools
import re

import pytest
from generate_intrinsics import MISCOMPILED

from drylane.target import CHIPS, Target, chips_with
from drylane.target.intrinsics import PREFIX, names, requirement, variants
from drylane.target.matrix import MIXED, matrix_instructions

from generating.calls import module_of
from generating.probes import all_probes
from generating.sweep import instructions_in, target_groups, unassemblable
from support import assert_generator_agrees, lacking, oracle, run_oracle

TARGETS = [target for group in target_groups() for target in group]
BUFFER = ("ptr addrspace(8)", "i32", "i32", "i32")


def having(name, *details, **more):
    needed = requirement(PREFIX + name, *details, **more)
    return {chip.name for chip in chips_with(needed) if not chip.is_generic}


def test_a_row_names_the_missing_feature():
    assert requirement(PREFIX + "mfma.f32.16x16x8.xf32") == "xf32-insts"
    assert requirement(PREFIX + "mfma.f32.4x4x1f32") == "mai-insts"
    assert requirement(PREFIX + "workitem.id.x") == ""
    assert having("mfma.f32.16x16x8bf16") == {"gfx908", "gfx90a"}


@pytest.mark.parametrize("name", ["buffer.load", "mfma.f32.8x8x8f32", ""])
def test_a_name_that_llvm_lacks_has_no_requirement(name):
    assert requirement(PREFIX + name) is None
    assert variants(PREFIX + name) == {}


@pytest.mark.parametrize("flavour", ["raw.ptr", "raw", "struct.ptr", "struct"])
def test_gfx908_adds_floats_atomically_only_without_a_result(flavour):
    name, operands = f"{flavour}.buffer.atomic.fadd", ("float", *BUFFER)
    assert requirement(PREFIX + name, "float", operands) == "atomic-fadd-rtn-insts"
    without_result = having(name, "float", operands, used=False)
    assert without_result - having(name, "float", operands) == {"gfx908"}
    assert requirement(PREFIX + name, "half", ("half", *BUFFER)) is None


def test_constants_choose_the_form():
    dpp = ("i32", ["i32"] * 5 + ["i1"])
    assert "gfx1030" in having("update.dpp", *dpp, {2: 0x101})
    assert {"gfx900", "gfx1030"} & having("update.dpp", *dpp, {2: 0x142}) == {"gfx900"}
    assert requirement(PREFIX + "update.dpp", *dpp, {2: 0x100}) is None
    assert requirement(PREFIX + "update.dpp", *dpp) is None
    assert having("global.load.lds", constants={2: 16}) == {"gfx950"}
    assert requirement(PREFIX + "global.load.lds", constants={2: 8}) is None


def test_what_llvm_turns_into_poison_is_refused():
    assert having("cluster.id.x") == {"gfx1250", "gfx1251"}


@pytest.mark.parametrize("name", ["gfx908", "gfx942", "gfx950", "gfx1100", "gfx1201", "gfx1250"])
def test_the_matrix_rows_agree_with_the_compiled_table(name):
    for target in (Target(CHIPS[name], wave) for wave in CHIPS[name].wave_sizes):
        for row in matrix_instructions():
            row = row.with_types("fp8", "fp4") if row.a == MIXED else row
            # RDNA3 and RDNA4 share names, so their rows are tried only where they belong.
            if len(row.wave_sizes) == 1 or target.has(row.requires):
                wave = target.wave if target.wave in row.wave_sizes else row.wave_sizes[0]
                types = [row.llvm_type(r, wave) if r in "abc" else "i32" for r in row.operands]
                constants = dict.fromkeys(range(len(types)), 0)
                needed = requirement(row.intrinsic, row.llvm_type("d", wave), types, constants)
                assert target.has(needed) == target.has(row.requires), (row, target)


@pytest.fixture(scope="module")
def calls():
    for program in ("llvm-config-22", "llvm-tblgen-22", "clang-22", "llvm-mc-22"):
        oracle(program)
    return [call for probes in all_probes().values() for call in probes.calls]


def llc(target, chosen):
    options = (
        f"-mcpu={target.chip.name}",
        f"-mattr={target.llvm_features}",
        "-O1",
        "-disable-symbolication",
    )
    return run_oracle("llc-22", *options, input=module_of(chosen), check=False)


def we_say_has(target, call):
    needed = requirement(*call.query())
    return needed is not None and target.has(needed)


def assert_compiles_all_it_has(target, calls):
    done = llc(target, [call for call in calls if we_say_has(target, call)])
    assert done.returncode == 0, done.stderr
    assert not unassemblable(target, set(instructions_in(done.stdout)))


def assert_fails(target, call):
    done = llc(target, [call])
    assert done.returncode or unassemblable(target, instructions_in(done.stdout)), (target, call)


def nearest_lacking(call):
    """Of the targets said to lack the call, the one most like a target that has it."""
    have = [target for target, *_ in target_groups() if we_say_has(target, call)]
    if not have or any(re.fullmatch(pattern, call.name) for pattern in MISCOMPILED):
        return None
    return nearest_outside(tuple(have))


@functools.cache
def nearest_outside(have):
    def distance(target):
        features = target.chip.features_in(target.wave)
        return min(len(features ^ other.chip.features_in(other.wave)) for other in have)

    lacking_it = (group[0] for group in target_groups() if group[0] not in have)
    return min(lacking_it, key=distance, default=None)


def test_a_sample_compiles_just_where_we_say(calls):
    assert_compiles_all_it_has(Target.parse("gfx950"), calls[::4])
    for call in calls[::60]:
        if target := nearest_lacking(call):
            assert_fails(target, call)


def test_every_rocdl_op_has_a_row(calls):
    folder = run_oracle("llvm-config-22", "--includedir").stdout.strip()
    try:
        with open(f"{folder}/mlir/Dialect/LLVMIR/ROCDLConversions.inc") as file:
            reached = set(re.findall(r"Intrinsic::amdgcn_(\w+)", file.read()))
    except FileNotFoundError:
        lacking("libmlir-22-dev")
    assert len(reached) > 250
    assert {PREFIX + name.replace("_", ".") for name in reached} <= set(names())


@pytest.mark.exhaustive
def test_the_generator_reproduces_the_tables():
    assert_generator_agrees("intrinsics")


@pytest.mark.exhaustive
@pytest.mark.parametrize("target", TARGETS, ids=lambda target: f"{target}-wave{target.wave}")
def test_llc_compiles_every_intrinsic_for_every_chip_that_has_it(calls, target):
    assert_compiles_all_it_has(target, calls)


@pytest.mark.exhaustive
def test_llc_fails_on_each_intrinsic_for_the_nearest_chip_that_lacks_it(calls):
    """The generator's check shows the failure on all the other chips."""
    for call in calls:
        if target := nearest_lacking(call):
            assert_fails(target, call)

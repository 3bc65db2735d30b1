import re

import pytest
from generate_macros import clang_macros

from drylane.target import CHIPS, Target
from drylane.target.builtins import BUILTINS, back_end_selects, clang_accepts, compiles
from drylane.target.macros import chip_macros, language_macros

from generating.builtin_uses import CLANG, builtins, one_function_using
from support import assert_generator_agrees, oracle, run_oracle

SAMPLE = {"gfx908", "gfx1100"}


def each_target():
    return [
        pytest.param(
            Target(chip, wave),
            id=f"{chip}-wave{wave}",
            marks=[] if chip.name in SAMPLE else pytest.mark.exhaustive,
        )
        for chip in CHIPS.values()
        if chip.has_backend
        for wave in chip.wave_sizes
    ]


def cc1_flags(target):
    return "-target-cpu", target.chip.name, "-target-feature", f"+wavefrontsize{target.wave}"


@pytest.mark.exhaustive
@pytest.mark.parametrize("table", ["chips", "builtins", "macros"])
def test_the_generators_reproduce_the_tables(table):
    assert_generator_agrees(table)


def test_the_table_is_clangs():
    oracle("llvm-config-22")
    ours = {name: row.clang_requires for name, row in BUILTINS.items()}
    assert ours == {builtin.name: builtin.features for builtin in builtins()}


def refusals_of_clang(target):
    """Errors of an early stage hide those of a later one, so go on until there are none."""
    refused, left = {}, builtins()
    while True:
        command = (*CLANG, *cc1_flags(target), "-emit-llvm-only")
        done = run_oracle(*command, input=one_function_using(left), check=False)
        if not done.returncode:
            return refused
        found = re.findall(r":(\d+):\d+: error: '\w+' needs target feature (\S+)", done.stderr)
        assert found, done.stderr
        refused |= {left[int(line) - 3].name: features for line, features in found}
        left = [builtin for builtin in left if builtin.name not in refused]


@pytest.mark.parametrize("target", each_target())
def test_each_builtin_is_gated_as_clang_gates_it(target):
    oracle("llvm-config-22")
    refused = [name for name in BUILTINS if not clang_accepts(name, target)]
    assert {name: BUILTINS[name].clang_requires for name in refused} == refusals_of_clang(target)


@pytest.mark.parametrize("target", each_target())
def test_has_builtin_follows_the_gating(target):
    source = "".join(f"#if __has_builtin({name})\n{name}\n#endif\n" for name in BUILTINS)
    present = run_oracle(*CLANG, *cc1_flags(target), "-E", "-P", input=source).stdout.split()
    assert present == [name for name in BUILTINS if clang_accepts(name, target)]


@pytest.mark.parametrize("target", each_target())
def test_features_are_clangs(target):
    flags = ["-target", "amdgcn-amd-amdhsa", f"-mcpu={target.id}", "-nogpulib", "-cl-no-stdinc"]
    flags += ["-mwavefrontsize64"] if target.wave == 64 else []
    module = run_oracle(
        "clang-22", *flags, "-S", "-emit-llvm", "-o-", "-xcl", "-", input="void f(){}"
    )
    assert f'"target-features"="{target.clang_features}"' in module.stdout


@pytest.mark.parametrize(
    "target_id",
    [
        "gfx90a:sramecc-:xnack+",
        "gfx10-3-generic",
        *(pytest.param(n, marks=pytest.mark.exhaustive) for n, c in CHIPS.items() if c.has_backend),
    ],
)
def test_predefined_macros_are_clangs(target_id):
    oracle("clang-22")
    for language in ("hip", "opencl", "c"):
        ours = language_macros(language) | chip_macros(Target.parse(target_id), language)
        assert ours == clang_macros(language, target_id)


def test_clang_accepts_some_builtins_that_the_back_end_cannot_select():
    name, target = "__builtin_amdgcn_mfma_f32_16x16x8_xf32", Target.parse("gfx90a")
    assert clang_accepts(name, target)
    assert not back_end_selects(name, target)
    assert compiles(name, Target.parse("gfx942"))

import pickle
import re
import subprocess
import sys

import pytest

from drylane import DrylaneError
from drylane.target import CHIPS, NO_CHIP, Target, chips_with, find_chip
from drylane.target.products import PRODUCTS, normalized, products_of

from support import run_oracle


def test_every_processor_of_llvm_is_known():
    listing = run_oracle("llc-22", "-mtriple=amdgcn", "-mcpu=help", input="").stderr
    theirs = set(re.findall(r"Select the (\S+) processor", listing)) - {"generic", "generic-hsa"}
    ours = {name for c in CHIPS.values() if c.has_backend for name in (c.name, *c.old_names)}
    assert ours == theirs


def test_a_chip_says_what_it_is():
    chip = CHIPS["gfx90a"]
    assert (chip.major, chip.minor, chip.stepping, chip.family) == (9, 0, 10, "CDNA2")
    assert (chip.wave_sizes, chip.default_wave, chip.elf_mach) == ((64,), 64, 0x3F)
    assert (CHIPS["gfx1100"].wave_sizes, CHIPS["gfx1100"].default_wave) == ((32, 64), 32)
    sizes = [CHIPS[name].lds_bytes >> 10 for name in ("gfx600", "gfx942", "gfx950", "gfx1250")]
    assert sizes == [32, 64, 160, 320]
    assert [CHIPS[name].fp8_family for name in ("gfx90a", "gfx942", "gfx950", "gfx1200")] == [
        None, "FNUZ", "OCP", "OCP",
    ]  # fmt: skip


def test_features_do_not_follow_chip_numbers():
    assert CHIPS["gfx908"].has("mai-insts")
    assert not CHIPS["gfx90c"].has("mai-insts")


@pytest.mark.parametrize("name", ["gfx940", "gfx941"])
def test_retired_chips_have_the_features_of_gfx942_and_no_back_end(name):
    assert CHIPS[name].features == CHIPS["gfx942"].features
    assert not CHIPS[name].has_backend
    assert "gfx942" in CHIPS[name].no_backend_reason


def test_a_generic_target_asks_no_more_than_the_chips_it_covers():
    for generic in (chip for chip in CHIPS.values() if chip.is_generic):
        for name in generic.covers:
            assert generic.clang_features <= CHIPS[name].clang_features


def test_gfx000_has_nothing_and_is_not_listed():
    assert find_chip("gfx000") is NO_CHIP
    assert not NO_CHIP.features
    assert not NO_CHIP.has_backend
    assert NO_CHIP not in chips_with("")


@pytest.mark.parametrize(
    ("name", "chip"),
    [
        ("GFX90A", "gfx90a"),
        ("Tahiti", "gfx600"),
        ("mi300x", "gfx942"),
        ("AMD Instinct MI300X", "gfx942"),
        ("RX 7900 XTX", "gfx1100"),
        ("radeon-rx-7900-xtx", "gfx1100"),
        ("9070XT", "gfx1201"),
        ("W7900", "gfx1100"),
        ("R9700", "gfx1201"),
        ("Radeon AI PRO R9700", "gfx1201"),
        ("Radeon Pro VII", "gfx906"),
        ("GFX11-Generic", "gfx11-generic"),
    ],
)
def test_names(name, chip):
    assert find_chip(name) is CHIPS[chip]


def test_no_two_products_share_a_spelling():
    spellings = [normalized(product) for name in PRODUCTS for product in products_of(name)]
    assert len(set(spellings)) == len(spellings)
    assert PRODUCTS.keys() <= CHIPS.keys()


@pytest.mark.parametrize("name", ["gfx943", "navi23", "", "gfx", "gfx9-42", "radeon", "gfx09042"])
def test_an_unknown_name_is_an_error(name):
    with pytest.raises(DrylaneError, match=f"Invalid chipset name: {name}\n"):
        find_chip(name)


def test_an_unknown_name_gets_the_nearest():
    with pytest.raises(DrylaneError, match=r"did you mean .*MI300X"):
        find_chip("MI300Z")


def test_a_target_id_is_made_canonical():
    target = Target.parse("MI250X:xnack-:SRAMECC+")
    assert target.id == "gfx90a:sramecc+:xnack-"
    assert target.llvm_features == "+wavefrontsize64,+sramecc,-xnack"
    assert pickle.loads(pickle.dumps(target)) == target
    assert len({target, Target.parse(target.id), Target.parse("gfx90a")}) == 2


@pytest.mark.parametrize(
    ("target_id", "wave", "message"),
    [
        ("gfx942", 32, "gfx942 has no wave size 32"),
        ("gfx1250", 64, "gfx1250 has no wave size 64"),
        ("gfx1100", 0, "gfx1100 has no wave size 0"),
        ("gfx1100:xnack+", None, "gfx1100 has no xnack setting"),
        ("gfx90a:xnack", None, "'xnack' is not sramecc"),
        ("gfx90a:", None, "'' is not sramecc"),
        ("gfx90a:xnack+:xnack-", None, "xnack is set twice"),
        (942, None, "must be a str"),
    ],
)
def test_bad_targets(target_id, wave, message):
    with pytest.raises(DrylaneError, match=message):
        Target.parse(target_id, wave)


def test_a_target_knows_its_wave_size_and_a_chip_any_of_its_own():
    assert Target.parse("gfx1100").has("gfx11-insts,wavefrontsize32")
    assert not Target.parse("gfx1100").has("wavefrontsize64")
    assert CHIPS["gfx1100"].has("wavefrontsize64")
    assert not CHIPS["gfx1100"].has("wavefrontsize64,wavefrontsize32")


def test_importing_the_targets_stays_light():
    code = (
        "import sys; before = set(sys.modules); from drylane.target import Target, intrinsics;"
        "Target.parse('gfx942').has('dpp'); print(*set(sys.modules) - before)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    heavy = {"difflib", "dataclasses", "drylane.target.generated.variant_table"}
    assert heavy.isdisjoint(done.stdout.split())


def test_every_name_and_product_resolves_to_its_own_chip():
    for chip in CHIPS.values():
        for spelling in (chip.name, *chip.old_names, *chip.products):
            assert find_chip(spelling.upper()) is chip, spelling

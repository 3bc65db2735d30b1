import struct
import zlib

import pytest

from drylane import DrylaneError
from drylane.objects.bundle import code_objects, write_bundle

from support import run_oracle
from support.llvm_ir import build

IDS = ["gfx90a:xnack+", "gfx90a:xnack-", "gfx1100", "gfx9-4-generic"]
HOST = "host-x86_64-unknown-linux-gnu-"
ENTRIES = [f"hipv4-amdgcn-amd-amdhsa--{name}" for name in IDS]


def bundler(*arguments):
    return run_oracle("clang-offload-bundler-22", "--type=o", *arguments).stdout


def compressed(bundle, version=3, size=None):
    packed, size = zlib.compress(bundle), len(bundle) if size is None else size
    sizes = {
        1: struct.pack("<I", size),
        2: struct.pack("<II", 24 + len(packed), size),
        3: struct.pack("<QQ", 32 + len(packed), size),
    }
    return b"CCOB" + struct.pack("<HH", version, 0) + sizes[version] + bytes(8) + packed


@pytest.fixture(scope="module")
def objects():
    return {name: build(chip=name) for name in IDS}


@pytest.fixture
def bundled_by_clang(objects, tmp_path):
    def bundle(*options):
        for number, data in enumerate([b"", *objects.values()]):
            (tmp_path / str(number)).write_bytes(data)
        inputs = [f"--input={tmp_path}/{number}" for number in range(len(objects) + 1)]
        targets = ",".join([HOST, *ENTRIES])
        bundler(*inputs, f"--targets={targets}", f"--output={tmp_path}/out", *options)
        return (tmp_path / "out").read_bytes()

    return bundle


def test_the_bytes_are_those_of_clangs_bundler(objects, bundled_by_clang):
    assert write_bundle(objects) == bundled_by_clang("--bundle-align=4096")


def test_clangs_bundler_takes_each_out_again(objects, tmp_path):
    (tmp_path / "all").write_bytes(write_bundle(objects))
    assert sorted(bundler("--list", f"--input={tmp_path}/all").split()) == sorted([HOST, *ENTRIES])
    for entry, data in zip(ENTRIES, objects.values(), strict=True):
        paths = f"--input={tmp_path}/all", f"--output={tmp_path}/one"
        bundler("--unbundle", f"--targets={entry}", *paths)
        assert (tmp_path / "one").read_bytes() == data


def test_reading_clangs_bundle(objects, bundled_by_clang):
    assert code_objects(bundled_by_clang()) == list(objects.values())


def test_reading_clangs_compressed_bundle(objects, bundled_by_clang):
    try:
        assert code_objects(bundled_by_clang("--compress")) == list(objects.values())
    except DrylaneError as error:  # clang prefers zstd
        assert "compressed with zstd, which Python reads from release 3.14" in str(error)


@pytest.mark.parametrize("version", [1, 2, 3])
def test_reading_a_bundle_compressed_with_zlib(objects, version, tmp_path):
    data = compressed(write_bundle(objects), version)
    (tmp_path / "packed").write_bytes(data)
    assert ENTRIES[0] in bundler("--list", f"--input={tmp_path}/packed")
    assert code_objects(data) == list(objects.values())


@pytest.mark.parametrize(("size", "message"), [(10, "stated size"), (1 << 31, "exceeds the limit")])
def test_a_compressed_bundle_that_misstates_its_size(objects, size, message):
    with pytest.raises(DrylaneError, match=message):
        code_objects(compressed(write_bundle(objects), size=size))


def test_ids_that_match_the_same_device():
    with pytest.raises(DrylaneError, match=r"gfx90a and gfx90a:xnack\+ cannot share a bundle"):
        write_bundle({"gfx90a": b"", "gfx942": b"", "gfx90a:xnack+": b""})

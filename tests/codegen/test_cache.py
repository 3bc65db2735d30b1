import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import drylane
from drylane.cli import main
from drylane.codegen import cache


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache" / "drylane"


def key(number=0):
    return cache.key(b"source", (number,))


@pytest.mark.parametrize("value", [b"", b"value", bytes(range(256)) * 5000], ids=len)
def test_what_is_put_comes_back(value):
    assert cache.get(key()) is None
    cache.put(key(), value)
    assert cache.get(key()) == value


def test_the_key_follows_source_options_and_device_libraries(tmp_path):
    keys = [cache.key(b"a", ("x", 3)), cache.key(b"b", ("x", 3)), cache.key(b"a", ("x", "3"))]
    keys.append(cache.key(b"a", ("x\udcff", 3)))
    for name, data in [("ocml.bc", b"1"), ("ocml.bc", b"22"), ("ockl.bc", b"3")]:
        (tmp_path / name).write_bytes(data)
        keys.append(cache.key(b"a", ("x", 3), tmp_path))
    assert len(set(keys)) == len(keys)
    assert cache.key(b"a", ("x", 3)) == keys[0]


def test_the_key_follows_our_code_and_llvm(tmp_path):
    site = tmp_path / "site"
    shutil.copytree(Path(drylane.__file__).parent, site / "drylane")
    (site / "llvmlite" / "binding").mkdir(parents=True)
    (site / "llvmlite" / "__init__.py").touch()

    def printed(expression):
        script = f"from drylane.codegen.cache import *; print({expression}, end='')"
        return subprocess.check_output([sys.executable, "-S", "-c", script], cwd=site, text=True)

    keys = [printed("key(b'', ())")]
    assert printed("key(b'', ())") == keys[0]
    for path in (
        site / "drylane" / "codegen" / "worker" / "optimize.py",
        printed("llvm_library()"),
    ):
        assert Path(path).resolve().is_relative_to(site.resolve())
        with open(path, "a") as file:
            file.write("# changed\n")
        keys.append(printed("key(b'', ())"))
    assert len(set(keys)) == 3


@pytest.mark.parametrize("damage", [lambda d: b"", lambda d: d[:-1], lambda d: d[:-1] + b"!"])
def test_a_damaged_entry_is_a_miss_and_is_replaced(folder, damage):
    cache.put(key(), b"value")
    (entry,) = folder.glob("*.entry")
    entry.write_bytes(damage(entry.read_bytes()))
    assert cache.get(key()) is None
    cache.put(key(), b"value")
    assert cache.get(key()) == b"value"


def test_an_entry_under_another_key_is_a_miss(folder):
    cache.put(key(1), b"value")
    (folder / f"{key(1)}.entry").rename(folder / f"{key(2)}.entry")
    assert cache.get(key(2)) is None


def test_a_folder_that_cannot_be_made(folder):
    folder.parent.write_text("a file is in the way")
    cache.put(key(), b"value")
    assert (cache.get(key()), cache.usage()) == (None, (0, 0))


def test_a_failed_write_leaves_nothing(folder):
    resource = pytest.importorskip("resource")
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, usual[1]))
    try:
        cache.put(key(), bytes(100_000))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert os.listdir(folder) == []


def test_the_size_is_bounded_and_the_least_recently_used_go(folder, monkeypatch):
    monkeypatch.setattr(cache, "LIMIT_BYTES", 64 * 4096)
    for number in range(200):
        cache.put(key(number), bytes(5000))
        os.utime(folder / f"{key(number)}.entry", (number, number))
        assert cache.get(key(0)) is not None
        assert sum(path.stat().st_size for path in folder.iterdir()) <= cache.LIMIT_BYTES
        assert cache.usage()[1] <= cache.LIMIT_BYTES
    assert cache.get(key(1)) is None
    assert cache.get(key(190)) is not None


def test_processes_that_write_trim_and_clear_at_once():
    script = """
from drylane.codegen import cache
cache.LIMIT_BYTES = 64 * 4096
hits = 0
for i in range(400):
    key, value = str(i % 40), bytes([i % 40]) * 9000
    cache.put(key, value)
    found = cache.get(key)
    assert found in (None, value)
    hits += found == value
    if i % 100 == 0:
        cache.clear()
assert hits
"""
    with ThreadPoolExecutor() as threads:
        assert not any(threads.map(subprocess.call, [[sys.executable, "-c", script]] * 3))


def test_the_command_shows_and_clears(folder, capsys):
    assert main(["cache", "clear"]) == 0
    cache.put(key(), bytes(3 << 19))
    (folder / "notes.txt").write_text("not ours")
    capsys.readouterr()
    assert [main(["cache"]), main(["cache", "clear"]), main(["cache", "show"])] == [0, 0, 0]
    assert capsys.readouterr().out.splitlines() == [
        f"{folder}: 1 entry, 1.5 MiB of at most 512 MiB",
        f"{folder}: removed 1 entry, 1.5 MiB",
        f"{folder}: 0 entries, 0.0 MiB of at most 512 MiB",
    ]
    assert os.listdir(folder) == ["notes.txt"]

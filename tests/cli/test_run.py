import json
import zipfile
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

from drylane.cli import main, progress

from support.simulator import kernel

SCALE = kernel(
    "%a: memref<?xf32>, %b: memref<128xf32>, %by: f32",
    "%x = memref.load %a[%gid]\n%y = arith.mulf %x, %by : f32\nmemref.store %y, %b[%gid]",
)
A = np.arange(128, dtype=np.float32)


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    np.save("a.npy", A)

    def run(*arguments, text=SCALE):
        Path("k.mlir").write_text(text)
        try:
            status = main(
                ["run", "k.mlir", "--chipset", "gfx942", "--grid", "2", "--block", "64", *arguments]
            )
        except SystemExit as exit:
            status = exit.code
        return status, *capsys.readouterr()

    return run


def results(path="out.npz"):
    with np.load(path) as file:
        return dict(file)


def test_results_go_to_a_file_that_can_be_the_next_input(run):
    before = Path("a.npy").read_bytes()
    assert run("a.npy", "zeros", "-2e0", "-o", "out.npz") == (0, "", "no findings\n")
    np.testing.assert_array_equal(results()["arg1"], -2 * A)
    assert run("out.npz:arg1", "a.npy", "3", "-o", "next.npz")[0] == 0
    np.testing.assert_array_equal(results("next.npz")["arg1"], -6 * A)
    assert run("out.npz")[0] == 0
    assert Path("a.npy").read_bytes() == before


@pytest.mark.parametrize("name", ["a.npy", "./k.mlir"])
def test_an_input_is_never_overwritten(run, name):
    status, _, error = run("a.npy", "zeros", "1", "-o", name)
    assert (status, "would overwrite the input" in error) == (2, True)


def test_random_arguments_follow_the_seed(run):
    def made(*seed):
        assert run("random:128", "random", "1", "--workgroups", "1", "-o", "out.npz", *seed)[0] == 0
        return results()

    first = made()
    assert (first["arg0"] == first["arg1"]).tolist() == [False] * 64 + [True] * 64
    assert (made()["arg0"] == first["arg0"]).all()
    assert (made("--seed", "1")["arg0"] != first["arg0"]).all()


def test_types_that_numpy_cannot_name(run):
    text = kernel("%a: memref<2xbf16>, %p: !llvm.ptr, %small: memref<8xi4>", "")
    np.save("bf.npy", np.array([1, 2], ml_dtypes.bfloat16))
    assert run("bf.npy", "random:3x2:f8E5M2", "random", "-o", "out.npz", text=text)[0] == 0
    found = results()
    assert found["arg0"].tolist() == [0x3F80, 0x4000]
    assert [(x.shape, x.dtype) for x in (found["arg1"], found["arg2"])] == [
        ((3, 2), np.uint8),
        ((4,), np.uint8),
    ]


def test_a_finding_is_shown_with_its_line_and_fails_the_command(run):
    status, _, error = run("zeros:100", "zeros", "1", "-o", "out.npz")
    assert status == 1
    assert error.startswith(
        "k.mlir:12:6: out-of-bounds: load of 4 bytes at byte 400 of argument 0 (%a)"
    )
    assert "%x = memref.load %a[%gid]" in error
    assert error.endswith("1 finding\n")
    assert Path("out.npz").exists()
    assert run("zeros:100", "zeros", "1", "--no-sanitize")[0] == 0
    assert run("zeros:100", "zeros", "1", "--workgroups", "0-0,0:0:0")[0] == 0


def test_json_holds_the_findings_and_what_was_printed(run):
    text = kernel("%a: memref<127xi32>", 'memref.store %ti, %a[%gid]\ngpu.printf "."')
    status, output, error = run("zeros", "--json", text=text)
    report = json.loads(output)
    assert (status, error) == (1, "")
    assert report["findings"][0].pop("message").startswith("store of 4 bytes")
    assert report == {
        "kernel": "k",
        "chipset": "gfx942",
        "findings": [{"kind": "out-of-bounds", "lines": [12], "workgroup": [1, 0, 0], "lanes": [63], "buffer": "argument 0 (%a)", "offset": 508}],
        "notes": [],
        "output": "." * 128,
    }  # fmt: skip


def test_a_long_run_shows_progress(run, monkeypatch):
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    assert "16 of 1000 workgroups done" in run("--grid", "1000", text=kernel("", ""))[2]


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["a.npy"], 1, "takes 3 arguments, but got 1"),
        (["missing.npy", "zeros", "1"], 1, "missing.npy:1:1: error: cannot read the array: No such file"),
        (["k.mlir", "zeros", "1"], 1, "neither an .npy nor an .npz"),
        (["cut.npy", "zeros", "1"], 1, "cannot read the array"),
        (["objects.npy", "zeros", "1"], 1, "cannot read the array"),
        (["named.npz:y", "zeros", "1"], 1, "it has no array y, but x"),
        (["zeros", "zeros", "1"], 1, "give its shape, as in zeros:64"),
        (["zeros:4:f99", "zeros", "1"], 1, "give the type of its elements"),
        (["zeros:999999999999x999999999999", "zeros", "1"], 1, "cannot make"),
        (["5", "zeros", "1"], 1, "must be a NumPy array"),
        (["--grid", "2,x"], 2, "expected X, X,Y or X,Y,Z"),
        (["--workgroups", "3-1"], 2, "expected N, FIRST-LAST or X:Y:Z"),
    ],
)  # fmt: skip
def test_mistakes(run, arguments, status, words):
    Path("cut.npy").write_bytes(Path("a.npy").read_bytes()[:40])
    np.save("objects.npy", np.array([None]))
    np.savez("named.npz", x=A)
    found, _, error = run(*arguments)
    assert (found, words in error) == (status, True), error


def test_an_archives_suffix_may_be_in_capitals(run):
    with open("N.NPZ", "wb") as file:
        np.savez(file, x=A)
    assert run("N.NPZ:x", "zeros", "2", "-o", "out.npz")[0] == 0
    np.testing.assert_array_equal(results()["arg1"], 2 * A)


@pytest.mark.parametrize("name", ["long.npy", "long.npz:x"])
def test_an_array_with_bytes_left_over_is_refused(run, name):
    data = Path("a.npy").read_bytes().replace(b"\n", b"\r\n")
    Path("long.npy").write_bytes(data)
    with zipfile.ZipFile("long.npz", "w") as archive:
        archive.writestr("x.npy", data)
    status, _, errors = run(name, "zeros", "2")
    assert status == 1 and "bytes are left over" in errors

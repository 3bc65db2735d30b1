import pytest

import drylane
from drylane.cli import main

from support import corpus_files, run_oracle, share
from support.mlir import upstream_reprint

FUNCTION = "func.func @f(%x: i32) -> i32 {\n  %y = arith.addi %x, %x : i32\n  %z = arith.addi %x, %x : i32\n  %s = arith.muli %y, %z : i32\n  return %s : i32\n}\n"
BROKEN = "func.func @f() {\n  // COMMENT\n  %x = arith.addi %a, %a : i32\n  return\n}\n"


@pytest.fixture
def opt(tmp_path, capsys):
    def run(text, *flags):
        (tmp_path / "in.mlir").write_text(text)
        status = main(["opt", str(tmp_path / "in.mlir"), *flags])
        return status, *capsys.readouterr()

    return run


@pytest.mark.parametrize(
    "flags",
    [["--cse"], ["-cse"], ["--pass-pipeline=builtin.module(func.func(cse))"], ["-pass-pipeline", "any(any(cse))"]],
)  # fmt: skip
def test_a_pass_in_each_spelling(opt, flags):
    status, out, _ = opt(FUNCTION, *flags)
    assert status == 0
    assert out == upstream_reprint(FUNCTION, "--cse")


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--convert-scf-to-cg", "did you mean convert-scf-to-cf"),
        ("--pass-pipeline=builtin.module(canonicalise)", "did you mean canonicalize"),
        ("--convert-amdgpu-to-rocdl=chipst=gfx942", "did you mean chipset"),
        ("--convert-amdgpu-to-rocdl=descriptor=word", "takes pointer or words"),
        ("--convert-amdgpu-to-rocdl=arch=gfx9422", "Invalid chipset name: gfx9422"),
        ("--pass-pipeline=cse", "wrapped in its anchor"),
        ("--pass-pipeline=func.func(cse)", "the pipeline is for 'func.func'"),
        ("--pass-pipeline=builtin.module(cse", "cannot read"),
    ],
)
def test_a_wrong_pass_or_option(opt, flag, message):
    status, out, err = opt(FUNCTION, flag)
    assert (status, out) == (1, "")
    assert message in err


def test_pieces_fail_alone_and_keep_their_lines(opt):
    status, out, err = opt(
        f"{FUNCTION}// -----\n{BROKEN}// -----\n{FUNCTION}", "--split-input-file"
    )
    assert (status, out.count("func.func"), out.count("// -----")) == (1, 2, 2)
    assert "in.mlir:10:19: error: the value" in err


@pytest.mark.parametrize(
    ("comment", "problem"),
    [
        ("expected-error @+1 {{is not defined here}}", ""),
        ("expected-error@below {{'%a'}}", ""),
        ("expected-error-re @+1 {{is {{[a-z]+}} defined}}", ""),
        ("expected-error @+1 {{something else}}", "was not produced"),
        ("expected-warning @+1 {{not defined}}", "unexpected error"),
        ("expected-error @above {{not defined}}", "unexpected error"),
    ],
)
def test_verify_diagnostics(opt, comment, problem):
    status, _, err = opt(BROKEN.replace("COMMENT", comment), "-verify-diagnostics")
    assert (status, problem in err, bool(err)) == (bool(problem), True, bool(problem))


def test_printing_flags(opt):
    text = '"t.op"() : () -> () loc(#far)\n#far = loc("k.py":3:4)\n'
    assert opt(text)[0] == 1
    _, out, err = opt(
        text,
        "--allow-unregistered-dialect",
        "--mlir-print-debuginfo",
        "--mlir-print-op-generic",
        "--cse",
        "--mlir-print-ir-after-all",
    )
    assert '"builtin.module"()' in out
    assert '"t.op"() : () -> () loc("k.py":3:4)' in out
    assert err.startswith("// -----// IR Dump After cse //----- //\n")


def _pieces(path):
    return path.read_text().split("// -----\n")


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    "path",
    [
        *corpus_files("llvm/**/*.mlir"),
        *share(corpus_files("[!l]*/**/*.mlir", without="*.wave.mlir"), 4),
    ],
)
def test_the_corpus_round_trips_through_upstream(path, tmp_path, capsys):
    """What upstream reads we print as the same IR. What its verifier refuses, we refuse."""
    for piece in _pieces(path):
        theirs = run_oracle("mlir-opt-22", "--allow-unregistered-dialect", input=piece, check=False)
        if "spirv." in piece or "rocdl.buffer." in piece:  # release 22 has no form of the latter
            continue
        if theirs.returncode and "expected-error" in piece:
            with pytest.raises(drylane.DrylaneError):
                drylane.parse(piece, allow_unregistered_dialects=True)
            continue
        (tmp_path / "piece.mlir").write_text(piece)
        needs_flag = run_oracle("mlir-opt-22", input=piece, check=False).returncode != 0
        flags = ["--allow-unregistered-dialect"] * needs_flag
        assert main(["opt", str(tmp_path / "piece.mlir"), *flags]) == 0
        ours = upstream_reprint(capsys.readouterr().out)
        assert theirs.returncode or ours == theirs.stdout

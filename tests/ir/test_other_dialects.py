"""`drylane opt` carries the ops of upstream's other dialects through."""

from drylane.cli import main

from support import run_oracle

TEXT = """!t = tensor<4xf32>
func.func @f(%t: !t, %x: f32) -> f32 {
  %zero = arith.constant 0 : index
  %again = arith.constant 0 : index
  %u = tensor.insert %x into %t[%again] : !t loc("k.py":1:1)
  %y = "tensor.extract"(%u, %zero) : (!t, index) -> f32
  return %y : f32
}"""


def test_their_operands_follow_what_a_pass_does(tmp_path, capsys):
    (tmp_path / "f.mlir").write_text(TEXT)
    assert main(["opt", str(tmp_path / "f.mlir"), "--cse"]) == 0
    ours = run_oracle("mlir-opt-22", input=capsys.readouterr().out).stdout
    assert ours == run_oracle("mlir-opt-22", "--cse", input=TEXT).stdout


def test_one_that_defines_values_inside_it_is_refused(tmp_path, capsys):
    (tmp_path / "f.mlir").write_text("%t = tensor.generate {\n^bb0(%i: index):\n}")
    assert main(["opt", str(tmp_path / "f.mlir")]) == 1
    assert "in the generic form it passes through" in capsys.readouterr().err

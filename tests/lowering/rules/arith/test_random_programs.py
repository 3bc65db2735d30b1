"""Random programs of arith ops against NumPy. Mixing in constants tries the builder's folding."""

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from support.arith import FLOATS, as_type, assert_same_floats, run_op

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

COUNT = 48
INTEGER_OPS = {
    "addi": np.add,
    "subi": np.subtract,
    "muli": np.multiply,
    "andi": np.bitwise_and,
    "ori": np.bitwise_or,
    "xori": np.bitwise_xor,
    "minsi": np.minimum,
    "maxsi": np.maximum,
    "maxui": lambda a, b: np.where(unsigned(a) > unsigned(b), a, b),
}
BY_A_SMALL_CONSTANT = {
    "floordivsi": np.floor_divide,
    "ceildivsi": lambda a, b: a // b + (a % b != 0),
    "remsi": np.fmod,
    "divui": lambda a, b: (unsigned(a) // unsigned(b)).view(a.dtype),
    "shli": np.left_shift,
    "shrsi": np.right_shift,
    "shrui": lambda a, b: (unsigned(a) >> unsigned(b)).view(a.dtype),
}
FLOAT_OPS = {"addf": np.add, "subf": np.subtract, "mulf": np.multiply, "divf": np.divide}
PREDICATES = {"slt": np.less, "eq": np.equal, "uge": lambda a, b: unsigned(a) >= unsigned(b)}


def unsigned(array):
    return array.view(f"u{array.itemsize}")


class Program:
    """Keeps each value's name with its NumPy value. `{0}` is the integer type, `{1}` the float."""

    def __init__(self, draw, integer_type, float_type, shape):
        rng = np.random.default_rng(draw(st.integers(0, 99)))
        self.draw, self.float_type, self.shape, self.lines = draw, float_type, shape, []
        self.dtype = np.dtype(f"int{integer_type[1:]}")
        whole = rng.integers(-(2**63), 2**63, COUNT) >> rng.integers(0, 64, COUNT)
        self.integers = [("%a", whole.astype(self.dtype))]
        self.floats = [("%b", as_type(rng.normal(0, 4, COUNT), float_type))]

    def add(self, pool, text, value):
        pool.append((f"%t{len(self.lines)}", value))
        self.lines.append(f"{pool[-1][0]} = {text}")
        return pool[-1]

    def pick(self, pool):
        return self.draw(st.sampled_from(pool[::-1]))

    def constant(self, numbers):
        number = self.draw(numbers)
        literal = number if self.shape is None else f"dense<{number}>"
        value = np.full(COUNT, number, self.dtype)
        return self.add(self.integers, f"arith.constant {literal} : {{0}}", value)

    def binary(self, pool, table, type, right=None):
        name = self.draw(st.sampled_from(list(table)))
        (x, a), (y, b) = self.pick(pool), right or self.pick(pool)
        self.add(pool, f"arith.{name} {x}, {y} : {type}", table[name](a, b).astype(a.dtype))

    def select(self, pool, type):
        predicate = self.draw(st.sampled_from(list(PREDICATES)))
        (x, a), (y, b) = self.pick(self.integers), self.pick(self.integers)
        text = f"arith.cmpi {predicate}, {x}, {y} : {{0}}"
        condition, holds = self.add([], text, PREDICATES[predicate](a, b))
        (x, a), (y, b) = self.pick(pool), self.pick(pool)
        self.add(pool, f"arith.select {condition}, {x}, {y} : {{4}}, {type}", np.where(holds, a, b))
        return condition

    def to_float(self):
        x, a = self.pick(self.integers)
        (y, mask) = self.constant(st.just(127))
        low, value = self.add(self.integers, f"arith.andi {x}, {y} : {{0}}", a & mask)
        self.add(
            self.floats, f"arith.sitofp {low} : {{0}} to {{1}}", as_type(value, self.float_type)
        )

    def step(self):
        steps = [
            lambda: self.binary(self.integers, INTEGER_OPS, "{0}"),
            lambda: self.binary(
                self.integers, INTEGER_OPS, "{0}", self.constant(st.integers(-2, 2))
            ),
            lambda: self.binary(
                self.integers, BY_A_SMALL_CONSTANT, "{0}", self.constant(st.integers(1, 7))
            ),
            lambda: self.binary(self.floats, FLOAT_OPS, "{1}"),
            lambda: self.select(self.integers, "{0}"),
            lambda: self.select(self.floats, "{1}"),
            self.to_float,
        ]
        self.draw(st.sampled_from(steps))()


@settings(max_examples=60, phases=[Phase.generate])  # shrinking these takes minutes
@given(
    st.data(),
    st.sampled_from(["i8", "i16", "i32", "i64"]),
    st.sampled_from(["f8E4M3FN", "f8E5M2FNUZ", "bf16", "f16", "f32", "f64"]),
    st.sampled_from([None, (), (4,), (2, 3)]),
    st.sampled_from(["gfx90a", "gfx942", "gfx950", "gfx1201"]),
)
def test_random_programs(data, integer_type, float_type, shape, chip):
    program = Program(data.draw, integer_type, float_type, shape)
    for _ in range(16):
        program.step()
    condition = program.select(program.integers, "{0}")
    (x, whole), (y, real) = program.integers[-1], program.floats[-1]
    results = f"{x}, {y}, {condition}"
    signature = f"{integer_type} {float_type} -> {integer_type} {float_type} i1"
    inputs = program.integers[0][1], program.floats[0][1]
    found = run_op("\n".join([*program.lines, results]), signature, *inputs, chip=chip, shape=shape)
    assert np.array_equal(found[0], unsigned(whole))
    assert found[1].dtype == FLOATS[float_type]
    assert_same_floats(found[1], real, *inputs)

"""Random control flow, memory traffic and races, against plain Python and NumPy."""

import itertools
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from drylane.simulator.source import launch

from support.graphs import walk
from support.simulator import ints, kernel, run, run_clean

seeds = st.integers(0, 1 << 32)
CHIPS = [("gfx942", 64), ("gfx1100", 32), ("gfx1201", 32)]


def check_any_graph(seed):
    """Blocks jump anywhere, into the middle of loops too, until a lane's fuel is spent."""
    rng = random.Random(seed)
    count = rng.randint(1, 9)
    blocks = [
        (rng.randrange(3, 99, 2), rng.randrange(50), rng.choices(range(count), k=rng.randint(1, 4)))
        for _ in range(count)
    ]
    lines = ["%fuel = arith.remui %gidi, %i13 : i32", "cf.br ^b0(%gidi, %fuel : i32, i32)"]
    for n, (factor, term, targets) in enumerate(blocks):
        go = [f"^b{target}(%y{n}, %left{n} : i32, i32)" for target in targets]
        lines += [
            f"^b{n}(%x{n}: i32, %fuel{n}: i32):",
            f"%m{n} = arith.muli %x{n}, %i{factor} : i32",
            f"%y{n} = arith.addi %m{n}, %i{term} : i32",
            f"%spent{n} = arith.cmpi eq, %fuel{n}, %i0 : i32",
            f"cf.cond_br %spent{n}, ^end(%y{n} : i32), ^on{n}",
            f"^on{n}:",
            f"%left{n} = arith.subi %fuel{n}, %i1 : i32",
            f"%high{n} = arith.shrui %y{n}, %i3 : i32",
            f"%way{n} = arith.remui %high{n}, %i{len(go)} : i32",
            f"cf.switch %way{n} : i32, [default: {go[0]}"
            + "".join(f", {case}: {to}" for case, to in enumerate(go) if case)
            + "]",
        ]
    lines += ["^end(%z: i32):", "gpu.barrier", "memref.store %z, %out[%gid]"]
    block, grid = rng.choice([7, 64, 100]), rng.randint(1, 3)
    out = ints(block * grid)
    run_clean(kernel("%out: memref<?xi32>", "\n".join(lines)), out, grid=grid, block=block)

    assert out.view(np.uint32).tolist() == [walk(blocks, i) for i in range(len(out))]


class Structured:
    """Nested ifs, loops and calls around ballots, which show who runs together."""

    def __init__(self, rng, wave):
        self.rng, self.wave, self.names, self.functions = rng, wave, itertools.count(), []

    def sequence(self, x, depth):
        """The text, the name of its result, and what it does to (values, active lanes)."""
        text, effects = "", []
        for _ in range(self.rng.randint(1, 3)):
            kinds = [self.mix, self.vote] + [self.branch, self.loop, self.call] * (depth > 0)
            n = next(self.names)
            more, effect = self.rng.choice(kinds)(x, n, depth - 1)
            text, x = text + more, f"%v{n}"
            effects.append(effect)

        def apply(values, on):
            for effect in effects:
                values = np.where(on, effect(values, on), values)
            return values

        return text, x, apply

    def with_constant(self, op, result, x, number):
        return f"{result}k = arith.constant {number} : i32\n{result} = arith.{op} {x}, {result}k : i32\n"

    def mix(self, x, n, depth):
        factor = self.rng.randrange(3, 999, 2)
        text = self.with_constant("muli", f"%m{n}", x, factor)
        text += self.with_constant("shrui", f"%v{n}", f"%m{n}", 1)
        return text, lambda values, on: values * factor >> 1

    def vote(self, x, n, depth):
        type = f"i{self.wave}"
        text = f"%p{n} = arith.trunci {x} : i32 to i1\n%b{n} = rocdl.ballot %p{n} : {type}\n"
        text += (
            f"%n{n} = math.ctpop %b{n} : {type}\n%s{n} = arith.index_cast %n{n} : {type} to index\n"
        )
        text += (
            f"%w{n} = arith.index_cast %s{n} : index to i32\n%v{n} = arith.addi {x}, %w{n} : i32\n"
        )

        def effect(values, on):
            votes = (values & on).reshape(-1, self.wave).sum(1, dtype=np.uint32)
            return values + votes.repeat(self.wave)

        return text, effect

    def branch(self, x, n, depth):
        modulus = self.rng.randint(2, 5)
        (a, from_a, do_a), (b, from_b, do_b) = self.sequence(x, depth), self.sequence(x, depth)
        text = self.with_constant("remui", f"%r{n}", x, modulus)
        text += self.with_constant("cmpi eq,", f"%p{n}", f"%r{n}", 0)
        text += f"%v{n} = scf.if %p{n} -> i32 {{\n{a}scf.yield {from_a} : i32\n}} else {{\n{b}scf.yield {from_b} : i32\n}}\n"

        def effect(values, on):
            taken = values % modulus == 0
            return np.where(taken, do_a(values, on & taken), do_b(values, on & ~taken))

        return text, effect

    def loop(self, x, n, depth):
        body, result, do = self.sequence(f"%x{n}", depth)
        text = self.with_constant("remui", f"%r{n}", x, 4)
        text += f"%lo{n} = arith.constant 0 : i32\n%by{n} = arith.constant 1 : i32\n"
        text += f"%v{n} = scf.for %k{n} = %lo{n} to %r{n} step %by{n} iter_args(%x{n} = {x}) -> i32 : i32 {{\n{body}scf.yield {result} : i32\n}}\n"

        def effect(values, on):
            turns = values % 4
            for turn in range(3):
                values = do(values, on & (turn < turns))
            return values

        return text, effect

    def call(self, x, n, depth):
        body, result, do = self.sequence("%x", depth)
        self.functions.append(
            f"func.func @f{n}(%x: i32) -> i32 {{\n{body}return {result} : i32\n}}"
        )
        return f"%v{n} = func.call @f{n}({x}) : (i32) -> i32\n", do


def check_reconvergence(seed):
    rng = random.Random(seed)
    chip, wave = rng.choice(CHIPS)
    program = Structured(rng, wave)
    body, result, apply = program.sequence("%in", 3)
    body = f"%in = memref.load %data[%gid]\n{body}memref.store {result}, %data[%gid]"
    text = kernel("%data: memref<?xi32>", body, before="\n".join(program.functions))
    block, grid = rng.choice([40, 128]), 2
    data = np.random.default_rng(seed).integers(0, 1000, (grid, block), np.uint32)
    padded = np.pad(data, ((0, 0), (0, -block % wave)))
    exists = np.broadcast_to(np.arange(padded.shape[1]) < block, padded.shape)
    want = apply(padded.ravel(), exists.ravel()).reshape(padded.shape)[:, :block]
    run_clean(text, data.ravel(), chipset=chip, grid=grid, block=block)
    np.testing.assert_array_equal(data, want)


def check_memory(seed):
    """Lanes pass vectors of any size and alignment through global, LDS and private memory."""
    rng, block, grid, slot = random.Random(seed), 96, 3, 48
    lines = [
        "%lds = llvm.mlir.addressof @lds : !llvm.ptr<3>",
        f"%own = llvm.alloca %i{slot} x i8 : (i32) -> !llvm.ptr<5>",
        f"%all = llvm.getelementptr %data[%gi] : (!llvm.ptr, i32) -> !llvm.ptr, !llvm.array<{block * slot} x i8>",
    ]
    data = np.random.default_rng(seed).integers(0, 256, (grid, block, slot), np.uint8)
    memory = {"all": data.copy(), "lds": data * 0, "own": data * 0}
    pointers = {"all": "!llvm.ptr", "lds": "!llvm.ptr<3>", "own": "!llvm.ptr<5>"}
    threads, groups = np.arange(block), np.arange(grid)[:, None]

    def place(name, space, size):
        """A lane's slot is its own or, outside private memory, a rotated one."""
        turn = 0 if space == "own" else rng.randrange(block)
        start, per_group = rng.randint(0, slot - size), rng.choice([0, 5]) * (space != "own")
        pointer = pointers[space]
        lines.extend([
            f"{name}a = arith.muli %gi, %i{per_group} : i32",
            f"{name}b = arith.addi {name}a, %ti : i32",
            f"{name}c = arith.addi {name}b, %i{turn} : i32",
            f"{name}d = arith.remui {name}c, %i{1 if space == 'own' else block} : i32",
            f"{name}e = llvm.getelementptr %{space}[{name}d, {start}] : ({pointer}, i32) -> {pointer}, !llvm.array<{slot} x i8>",
        ])  # fmt: skip
        value = f"{name}e"
        if pointer != "!llvm.ptr" and rng.random() < 0.3:
            lines.append(f"{name}f = llvm.addrspacecast {name}e : {pointer} to !llvm.ptr")
            value, pointer = f"{name}f", "!llvm.ptr"
        return (
            value,
            pointer,
            (groups, (threads + turn + per_group * groups) % block, slice(start, start + size)),
        )

    moves = [("all", "lds", slot), ("all", "own", slot)]
    moves += [
        (*rng.choices(list(memory), k=2), rng.choice([1, 2, 3, 4, 8, 12, 16, 32])) for _ in range(8)
    ]
    moves += [(rng.choice(["lds", "own"]), "all", 24)]
    for n, (source, target, size) in enumerate(moves):
        origin, origin_type, read = place(f"%s{n}", source, size)
        to, to_type, written = place(f"%d{n}", target, size)
        type = rng.choice(
            [f"vector<{size}xi8>", f"i{8 * size}", f"!llvm.array<{size} x i8>"][: 2 + (size < 9)]
        )
        modulus = 1 if n < 2 else rng.randint(1, 3)
        lines += [
            f"%x{n} = llvm.load {origin} {{alignment = 1}} : {origin_type} -> {type}",
            "gpu.barrier",
            f"%r{n} = arith.remui %gidi, %i{modulus} : i32",
            f"%p{n} = arith.cmpi eq, %r{n}, %i0 : i32",
            f"scf.if %p{n} {{\nllvm.store %x{n}, {to} {{alignment = 1}} : {type}, {to_type}\n}}",
            "gpu.barrier",
        ]
        stores = ((groups * block + threads) % modulus == 0)[..., None]
        memory[target][written] = np.where(stores, memory[source][read], memory[target][written])
    lds = f"llvm.mlir.global internal @lds() {{addr_space = 3 : i32}} : !llvm.array<{block * slot} x i8>"
    text = kernel("%data: !llvm.ptr", "\n".join(lines), before=lds)
    run_clean(
        text, data, chipset=rng.choice(CHIPS)[0], grid=grid, block=block, sanitize=seed % 3 > 0
    )
    np.testing.assert_array_equal(data, memory["all"])


def check_races(seed):
    """Every pair of accesses is compared. No two waves ever write the same value."""
    rng = random.Random(seed)
    (chip, wave), block, grid = rng.choice(CHIPS), rng.choice([96, 128]), rng.randint(1, 3)
    lines = ["%lds = llvm.mlir.addressof @lds : !llvm.ptr<3>"]
    accesses, phases = [], [0] * grid
    for n in range(rng.randint(2, 6)):
        if rng.random() < 0.35:
            first = rng.choice([0, 0, 1])
            lines += [
                f"%m{n} = arith.cmpi uge, %gi, %i{first} : i32",
                f"scf.if %m{n} {{ gpu.barrier }}",
            ]
            phases = [phase + (group >= first) for group, phase in enumerate(phases)]
        kind, space = rng.choice(["load", "load", "store", "add"]), rng.choice(["lds", "data"])
        size = 4 if kind == "add" else rng.choice([1, 4, 8])
        step, shift = rng.choice([0, 8, 8, 8, 8, size]), rng.choice([0, 0, 0, 0, 4, 8, 256, 512])
        per_group = rng.choice([0, 0, 0, 8] if space == "lds" else [0, 2048, 2048, 2048, 2048])
        end = rng.choice([1, 32, block, block])
        pointer, type = "!llvm.ptr<3>" if space == "lds" else "!llvm.ptr", f"i{8 * size}"
        access = {
            "load": f"llvm.load %p{n} : {pointer} -> {type}",
            "store": f"llvm.store %v{n}, %p{n} : {type}, {pointer}",
            "add": f"llvm.atomicrmw add %p{n}, %i0 monotonic : {pointer}, i32",
        }[kind]
        lines += [
            f"%at{n} = affine.apply affine_map<(t, g) -> (t * {step} + g * {per_group} + {shift})>(%t, %g)",
            f"%o{n} = arith.index_cast %at{n} : index to i32",
            f"%p{n} = llvm.getelementptr %{space}[%o{n}] : ({pointer}, i32) -> {pointer}, i8",
            f"%w{n} = affine.apply affine_map<(t, g) -> (t floordiv {wave} + g * 4 + {1 + 12 * n})>(%t, %g)",
            f"%u{n} = arith.index_cast %w{n} : index to i8",
            f"%s{n} = vector.broadcast %u{n} : i8 to vector<{size}xi8>",
            f"%v{n} = llvm.bitcast %s{n} : vector<{size}xi8> to {type}",
            f"%on{n} = arith.cmpi ult, %ti, %i{end} : i32",
            f"scf.if %on{n} {{ {'%x = ' * (kind != 'store')}{access} }} // access {n}",
        ]
        for group, first in itertools.product(range(grid), range(0, end, wave)):
            starts = [
                t * step + group * per_group + shift for t in range(first, min(first + wave, end))
            ]
            touched = {
                (group * (space == "lds"), space, at + i) for at in starts for i in range(size)
            }
            accesses.append((n, kind, group, first, phases[group], touched))
    lds = "llvm.mlir.global internal @lds() {addr_space = 3 : i32} : !llvm.array<2048 x i8>"
    text = kernel("%data: !llvm.ptr", "\n".join(lines), before=lds)
    line_of = {int(s[-1]): i for i, s in enumerate(text.splitlines(), 1) if "// access" in s}
    races = {
        tuple(sorted({line_of[a[0]], line_of[b[0]]}))
        for a, b in itertools.combinations(accesses, 2)
        if (a[1] != b[1] or a[1] == "store")
        and (a[2] != b[2] or (a[3] != b[3] and a[4] == b[4]))
        and a[5] & b[5]
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(launch, "_LANES", rng.choice([1, 256, 1 << 16]))
        report = run(text, ints(2048), chipset=chip, grid=grid, block=block)
    found = [set(finding.lines) for finding in report.findings if finding.kind == "race"]
    assert bool(found) == bool(races), text
    for lines in found:
        assert lines == {line for race in races if lines.issuperset(race) for line in race}, report


CHECKS = [check_any_graph, check_reconvergence, check_memory, check_races]


@pytest.mark.parametrize("check", CHECKS)
@settings(max_examples=10)
@given(seeds)
def test_random_programs(check, seed):
    check(seed)


@pytest.mark.exhaustive
@pytest.mark.parametrize("check", CHECKS)
@settings(max_examples=40)
@given(seeds)
def test_many_random_programs(check, seed):
    check(seed)

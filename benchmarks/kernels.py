"""Kernels of the kind that an autotuner tries: one text for each configuration."""

import itertools
import random
from typing import NamedTuple

import numpy as np

CHIP = "gfx942"
LDS = "#gpu.address_space<workgroup>"
EPILOGUES = {
    "plain": (["%v = arith.addf %x, %zero : T"], lambda x: x),
    "relu": (["%v = arith.maximumf %x, %zero : T"], lambda x: np.maximum(x, 0)),
    "silu": (
        [
            "%v_n = arith.negf %x : T",
            "%v_e = math.exp %v_n : T",
            "%v_d = arith.addf %v_e, %one : T",
            "%v = arith.divf %x, %v_d : T",
        ],
        lambda x: x / (1 + np.exp(-x)),
    ),
}


class Gemm(NamedTuple):
    """C = epilogue(A B^T) in f16. A workgroup is 2x2 waves, each with rows x columns MFMA tiles."""

    rows: int
    columns: int
    depth: int  # of one step through K
    padding: int  # of a row in LDS
    steps: int
    epilogue: str

    @property
    def name(self):
        return "gemm_" + "_".join(map(str, self))

    @property
    def sizes(self):
        return 64 * self.rows, 64 * self.columns, self.depth * self.steps

    def example(self):
        """Arguments, what the last one must become, and the grid."""
        (m, n, k), rng = self.sizes, np.random.default_rng(0)
        a, b = (rng.uniform(-0.5, 0.5, (size, k)).astype(np.float16) for size in (m, n))
        want = EPILOGUES[self.epilogue][1](a.astype(np.float64) @ b.T)
        return [a, b, np.zeros((m, n), np.float32)], want, (2, 2, 1)

    def lines(self):
        m, n, k = self.sizes
        c = f"memref<{m}x{n}xf32>"
        sides = [
            _Side(self, "a", self.rows, "%bx", "%ty"),
            _Side(self, "b", self.columns, "%by", "%w"),
        ]
        tiles = list(itertools.product(range(self.rows), range(self.columns)))
        types = ", ".join(["vector<4xf32>"] * len(tiles))
        yield (
            f"gpu.func @{self.name}(%a: {sides[0].whole}, %b: {sides[1].whole}, %c: {c}) "
            f"workgroup(%a_tile: {sides[0].tile}, %b_tile: {sides[1].tile}) kernel "
            "attributes {known_block_size = array<i32: 128, 2, 1>} {"
        )
        yield from (f"%{name} = arith.constant {value} : index" for name, value in
                    (("first", 0), ("step", self.depth), ("end", k)))  # fmt: skip
        yield "%zero = arith.constant dense<0.0> : vector<4xf32>"
        yield "%one = arith.constant dense<1.0> : vector<4xf32>"
        yield from (f"%t{axis} = gpu.thread_id {axis}" for axis in "xy")
        yield from (f"%b{axis} = gpu.block_id {axis} upper_bound 2" for axis in "xy")
        yield _apply("%t", "s0 + s1 * 128", "%tx", "%ty")
        yield _apply("%w", "s0 floordiv 64", "%tx")
        carried = ", ".join(f"%sum{i}_{j}_0 = %zero" for i, j in tiles)
        yield (
            f"%sums:{len(tiles)} = scf.for %k = %first to %end step %step "
            f"iter_args({carried}) -> ({types}) {{"
        )
        for stage in (_Side.fetch, _Side.keep):
            for side in sides:
                yield from stage(side)
            yield "amdgpu.lds_barrier"
        last = self.depth // 16
        for s in range(last):
            for side in sides:
                yield from side.operands(s)
            for i, j in tiles:
                yield (
                    f"%sum{i}_{j}_{s + 1} = amdgpu.mfma 16x16x16 %a{i}_{s} * %b{j}_{s} + "
                    f"%sum{i}_{j}_{s} blgp = none : vector<4xf16>, vector<4xf16>, vector<4xf32>"
                )
        yield f"scf.yield {', '.join(f'%sum{i}_{j}_{last}' for i, j in tiles)} : {types}"
        yield "}"
        for i, e in itertools.product(range(self.rows), range(4)):
            row = f"(s0 * 2 + s1) * {16 * self.rows} + ((s2 mod 64) floordiv 16) * 4 + {16 * i + e}"
            yield _apply(f"%row{i}_{e}", row, "%bx", "%ty", "%tx")
        for j in range(self.columns):
            column = f"(s0 * 2 + s1) * {16 * self.columns} + s2 mod 16 + {16 * j}"
            yield _apply(f"%column{j}", column, "%by", "%w", "%tx")
        for t, (i, j) in enumerate(tiles):
            for line in EPILOGUES[self.epilogue][0]:
                line = line.replace("%v", f"%v{t}").replace("%x", f"%sums#{t}")
                yield line.replace("T", "vector<4xf32>")
            for e in range(4):
                yield f"%out{t}_{e} = vector.extract %v{t}[{e}] : f32 from vector<4xf32>"
                yield f"memref.store %out{t}_{e}, %c[%row{i}_{e}, %column{j}] : {c}"
        yield "gpu.return"
        yield "}"


class _Side:
    """How A or B travels: from global memory to registers, to LDS, to the MFMA's operands."""

    def __init__(self, gemm, name, tiles, block, wave):
        self.name, self.tiles, self.block, self.wave = name, tiles, block, wave
        self.whole = f"memref<{64 * tiles}x{gemm.sizes[2]}xf16>"
        self.tile = f"memref<{32 * tiles}x{gemm.depth + gemm.padding}xf16, {LDS}>"
        self.lanes = gemm.depth // 4  # threads to a row
        self.pieces = range(32 * tiles * self.lanes // 256)

    def fetch(self):
        x = f"%{self.name}"
        yield _apply(f"{x}_at", f"(s0 mod {self.lanes}) * 4", "%t")
        yield f"{x}_k = arith.addi %k, {x}_at : index"
        for p in self.pieces:
            yield _apply(f"{x}_in{p}", f"(s0 + {256 * p}) floordiv {self.lanes}", "%t")
            yield _apply(f"{x}_row{p}", f"s0 * {32 * self.tiles} + s1", self.block, f"{x}_in{p}")
            yield f"{x}_got{p} = vector.load {x}[{x}_row{p}, {x}_k] : {self.whole}, vector<4xf16>"

    def keep(self):
        x = f"%{self.name}"
        for p in self.pieces:
            place = f"{x}_tile[{x}_in{p}, {x}_at]"
            yield f"vector.store {x}_got{p}, {place} : {self.tile}, vector<4xf16>"

    def operands(self, s):
        x = f"%{self.name}"
        yield _apply(f"{x}_k{s}", f"((s0 mod 64) floordiv 16) * 4 + {16 * s}", "%tx")
        for i in range(self.tiles):
            row = f"s0 * {16 * self.tiles} + s1 mod 16 + {16 * i}"
            yield _apply(f"{x}_r{i}_{s}", row, self.wave, "%tx")
            place = f"{x}_tile[{x}_r{i}_{s}, {x}_k{s}]"
            yield f"{x}{i}_{s} = vector.load {place} : {self.tile}, vector<4xf16>"


def _apply(result, expression, *symbols):
    names = ", ".join(f"s{i}" for i in range(len(symbols)))
    return (
        f"{result} = affine.apply affine_map<()[{names}] -> ({expression})>()[{', '.join(symbols)}]"
    )


def configurations():
    """All different, and always in the same shuffled order."""
    tiles = (1, 2, 3, 4)
    space = itertools.product(tiles, tiles, (32, 64), (0, 4, 8), (32, 64), EPILOGUES)
    found = list(itertools.starmap(Gemm, space))
    random.Random(0).shuffle(found)
    return found


def module_of(kernels):
    lines = [line for kernel in kernels for line in kernel.lines()]
    return "gpu.module @kernels {\n" + "\n".join(lines) + "\n}\n"


def op_count(kernel):
    return sum(line != "}" for line in kernel.lines())


def scalar_module(ops):
    """One kernel of straight-line loads and arithmetic, each step with a constant of its own."""
    steps = ops // 5
    lines = ["%t = gpu.thread_id x", f"%v0 = memref.load %m[%t] : memref<{steps + 256}xf32>"]
    for i in range(steps):
        lines += [
            f"%c{i} = arith.constant {i} : index",
            f"%i{i} = arith.addi %t, %c{i} : index",
            f"%x{i} = memref.load %m[%i{i}] : memref<{steps + 256}xf32>",
            f"%p{i} = arith.mulf %x{i}, %v{i} : f32",
            f"%v{i + 1} = arith.addf %p{i}, %v{i} : f32",
        ]
    lines += [f"memref.store %v{steps}, %out[%t] : memref<256xf32>", "gpu.return"]
    header = f"gpu.func @chain(%m: memref<{steps + 256}xf32>, %out: memref<256xf32>) kernel {{"
    return "\n".join(["gpu.module @kernels {", header, *lines, "}", "}", ""])

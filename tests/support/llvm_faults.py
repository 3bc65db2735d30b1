"""An input for each fault of LLVM 22, and the right values by NumPy."""

import random
from collections.abc import Callable
from fractions import Fraction
from functools import cache
from typing import NamedTuple

import numpy as np
from fuzz.kernels.values import FLOATS, Type, edge_value

from support.graphs import walk

LANES = 1024
N = 0x7E80817F
"""The kernel's scalar argument."""
BF16 = FLOATS["bf16"]
_ELEMENTS = {"half": "f16", "bfloat": "bf16", "float": "f32", "double": "f64"}


class Case(NamedTuple):
    """`body` makes `%r` of each lane's `%x`, `%y` and `%z`. LLVM has the fault at `levels`."""

    row: str
    chip: str
    levels: str
    type: str
    body: str
    want: Callable
    to: str = ""
    inputs: Callable | None = None
    """Changes the arrays of edge values."""
    aborts: bool = False
    is_a_finding: bool = False
    """The fault shows as a finding, and in no value."""

    @property
    def text(self):
        type, to = self.type, self.to or self.type
        loads = "".join(
            f"%p{v} = getelementptr {type}, ptr addrspace(1) %{v}s, i32 %t\n%{v} = load {type}, ptr addrspace(1) %p{v}\n"
            for v in "xyz"
        )
        body = self.body.replace("; ", "\n").replace(
            "FLAGS", "159744" if "gfx9" in self.chip else "822243328"
        )
        return f"""define amdgpu_kernel void @k(ptr addrspace(1) %xs, ptr addrspace(1) %ys, ptr addrspace(1) %zs, ptr addrspace(1) %out, i32 %n) !reqd_work_group_size !{{i32 {LANES}, i32 1, i32 1}} {{
entry:
%t = call i32 @llvm.amdgcn.workitem.id.x()
{loads}{body}
%pr = getelementptr {to}, ptr addrspace(1) %out, i32 %t
store {to} %r, ptr addrspace(1) %pr
ret void
}}
@tile = internal addrspace(3) global [{LANES} x i32] poison"""

    def arrays(self):
        arrays = [edge_values(self.type, seed).copy() for seed in range(3)]
        if self.inputs:
            self.inputs(*arrays)
        return arrays


def _parsed(type):
    count, _, element = type.strip("<>").rpartition(" x ")
    return Type(_ELEMENTS.get(element, element), int(count or 0))


def zeros(type):
    """Integers are unsigned. A vector of three has a fourth element as padding."""
    element, count = _parsed(type)
    dtype = FLOATS.get(element) or f"u{max(int(element[1:]) // 8, 1)}"
    return np.zeros((LANES, count + (count == 3)) if count else LANES, dtype)


@cache
def edge_values(type, seed):
    array, rng = zeros(type), random.Random(seed)
    bits = [edge_value(rng, _parsed(type)) for _ in range(array.size)]
    return np.array(bits, f"u{array.itemsize}").view(array.dtype).reshape(array.shape)


def signed(x, to=np.int64):
    return x.view(f"i{x.itemsize}").astype(to)


def fill(*values):
    def inputs(*arrays):
        for array, value in zip(arrays, values, strict=False):
            array[...] = value

    return inputs


def late(type, value):
    """`%k`, which only the optimiser finds to be a constant."""
    return f"%q = alloca {type}, addrspace(5); store {type} {value}, ptr addrspace(5) %q; %k = load {type}, ptr addrspace(5) %q; "


def byte_products(chip, levels, last, want, extend="zext"):
    lines = [
        f"%{v}b{i} = extractelement <4 x i8> %{v}, i32 {i}; %{v}{i} = {extend} i8 %{v}b{i} to i32"
        for v in "xy"
        for i in range(2)
    ]
    lines += [f"%m{i} = mul i32 %x{i}, %y{i}" for i in range(2)]
    wide = signed if extend == "sext" else lambda x: x.astype(np.int64)
    products = lambda x, y, z: want(*(wide(x) * wide(y)).T[:2])  # noqa: E731
    return Case("dot4", chip, levels, "<4 x i8>", "; ".join([*lines, last]), products, "i32")


def masked(a, b):
    return (a & 4095) + b


MASKED = "%s = and i32 %m0, 4095; %r = add i32 %s, %m1"
UDOT = "; %u = call i32 @llvm.amdgcn.udot4(i32 %t, i32 %t, i32 7, i1 0); store volatile i32 %u, ptr addrspace(1) %pz"
SDOT = UDOT.replace("udot", "sdot").replace("%u", "%v")
LOGIC = "%a = and i32 %x, %y; %o = or i32 %x, %z; %b = and i32 %a, %o; %c = or i32 %a, %o; %s = xor i32 %b, %c; %u = call i32 @llvm.umax.i32(i32 %s, i32 7); %w = xor i32 %x, %y; %v = xor i32 %u, %w; %r = and i32 %v, %w"
BITOP3 = "; %e = call i32 @llvm.amdgcn.bitop3.i32(i32 %x, i32 %y, i32 %z, i32 150); store volatile i32 %e, ptr addrspace(1) %pz"


def logic(x, y, z):
    return (np.maximum(x & y ^ (x | z), 7) ^ x ^ y) & (x ^ y)


def sign_bytes(source, want):
    body = f"{source}; %h = lshr i32 %s, 16; %b0 = and i32 %h, 255; %b2 = and i32 %s, 16711680; %rest = and i32 %w, -16711936; %o = or i32 %b0, %rest; %r = or i32 %o, %b2"

    def packed(x, y, z):
        sign, word = want(x, y)
        return (sign >> 16 & 255) * 0x10001 | word & 0xFF00FF00

    return Case("sign-bytes", "gfx1100", "2", "i32", body, packed)


def carried(name, type="i32", flag="i1"):
    call, pair = f"@llvm.u{name}.with.overflow", f"{{{type}, {flag}}}"
    return f"%a = call {pair} {call}({type} %x, {type} %z); %c = extractvalue {pair} %a, 1; %w = zext {flag} %c to {type}; %s = {name} {type} %x, %y; %b = call {pair} {call}({type} %s, {type} %w); %d = extractvalue {pair} %b, 1; %r = zext {flag} %d to {type}"


def carry(x, y, z):
    return (x + z < x) & (x + y == 0xFFFFFFFF)


def choice(row, chip, levels, type, constant, test, arms, want, flag="i1"):
    predicate, operands = test.split(" ", 1)
    body = f"%c = fcmp {predicate} {type} {operands}; %r = select {flag} %c, {type} {arms.replace(', ', f', {type} ')}"
    return Case(row, chip, levels, type, body.replace("K", constant), want)


def unless(constant):
    return lambda x, y, z: np.where((x < constant) | (x > constant), y, constant)


def funnel(side):
    body = (
        "%a = zext i64 %x to i96; %b = zext i64 %y to i96; %c = zext i64 %z to i96; "
        f"%f = call i96 @llvm.fsh{side}(i96 %a, i96 %b, i96 %c); %r = trunc i96 %f to i64"
    )

    def want(*arrays):
        x, y, z = (each.astype(object) for each in arrays)
        return ((x << 96 | y) >> (96 - z % 96 if side == "l" else z % 96)) % 2**64

    return Case("wide-funnel", "gfx950", "02", "i64", body, want, aborts=True)


def division(row, chip, levels, operator, type, spare):
    """Of operands that are shifted right. Each dividend is just below a multiple, or the least."""
    is_signed, bits = operator[0] == "s", _parsed(type).bits
    shift, count = (
        "ashr" if is_signed else "lshr",
        f"splat (i{bits} {spare})" if "<" in type else spare,
    )
    body = f"%a = {shift} {type} %x, {count}; %d = {shift} {type} %y, {count}; %r = {operator} {type} %a, %d"

    def inputs(x, y, z):
        rng, top = np.random.default_rng(0), 1 << bits - spare - is_signed
        divisor = rng.integers(1, min(top, 2000), x.shape)
        dividend = rng.integers(top * 3 // 4, top, x.shape) // divisor * divisor - 1
        dividend[0], divisor[0] = (-top, -1) if is_signed else (top - 1, 1)
        x[...], y[...] = dividend << spare, divisor << spare

    def want(*arrays):
        a, b = (((signed(each) if is_signed else each) >> spare).astype(int) for each in arrays[:2])
        return (a - np.fmod(a, b)) // b if "div" in operator else np.fmod(a, b)

    return Case(row, chip, levels, type, body, want, "", inputs)


def narrowed(chip, levels, body, want, type="float", to="half"):
    """The result of `want` is exact in f64, or so near that rounding it to f32 is."""

    def rounded(*arrays):
        return want(*(each.astype(float) for each in arrays)).astype(np.float32)

    def inputs(x, y, z):  # products that are a tie of f16 only once they are rounded to f32
        y[:512] = np.random.default_rng(0).uniform(1, 2, y[:512].shape)
        x[:512], z[:512] = (1 + 2.0 ** (-8 if to == "bfloat" else -11)) / y[:512], 0

    body += f"; %r = fptrunc {type} %f to {to}"
    return Case("narrowed-product", chip, levels, type, body, rounded, to, inputs)


def nearest_bf16(numbers):
    def one(number):
        unit = Fraction(2) ** (int(np.frexp(float(number))[1]) - 8)
        return float(round(number / unit) * unit)

    return np.reshape([one(Fraction(each)) for each in numbers.flat], numbers.shape)


def beside_ties(x, y, z):
    x[:3] = (np.array([-1, 0, 1]) + (0x101 << 8 * x.itemsize - 10)).reshape(-1, *[1] * (x.ndim - 1))
    x[3:6] = -x[:3]


def tied_products(x, y, z):
    rng = np.random.default_rng(0)
    x[...], y[...] = rng.integers(-255, 256, x.shape), rng.integers(1, 8, x.shape)
    z[...] = rng.choice([0, 1e-30, -1e-30, 1e-7, -1e-7, 0.3], x.shape)


def fused(*arrays):
    x, y, z = (np.vectorize(Fraction, [object])(each.astype(float)) for each in arrays)
    return nearest_bf16(x * y + z)


def with_bf16(type, operator, want, wide="float"):
    """`%y` is a bf16."""
    short, wide = type.replace("half", "bfloat"), type.replace("half", wide)
    body = f"%b = bitcast {type} %y to {short}; %u = fpext {type} %x to {wide}; %v = fpext {short} %b to {wide}; %f = {operator} {wide} %u, %v; %r = fptrunc {wide} %f to {type}"
    exact = np.float32 if "float" in wide else float
    return Case(
        "bf16-as-f16",
        "gfx942",
        "123",
        type,
        body,
        lambda x, y, z: want(x.astype(exact), y.view(BF16).astype(exact)),
    )


def three_ways(branch):
    return f"{branch}; zero:; %a = getelementptr i32, ptr addrspace(1) %px, i32 1; br label %join; two:; %u = xor i32 %t, 1; %b = getelementptr i32, ptr addrspace(1) %ys, i32 %u; br label %join; other:; %c = getelementptr i32, ptr addrspace(1) %px, i32 2; br label %join; join:; %p = phi ptr addrspace(1) [%a, %zero], [%b, %two], [%c, %other]; %r = load i32, ptr addrspace(1) %p"


def chosen_way(x, y, z):
    lanes = np.arange(LANES)
    return np.select([z % 4 == 0, z % 4 == 2], [np.roll(x, -1), y[lanes ^ 1]], np.roll(x, -2))


def jumping(row, chip, levels, blocks):
    """Each block multiplies, adds, and goes to one of its targets, until a lane's fuel is spent."""
    lines, ways = (
        ["%fuel = urem i32 %t, 13; br label %b0"],
        [[("%t", "%fuel", "%entry")], *([] for _ in blocks[1:])],
    )
    for n, (_, _, targets) in enumerate(blocks):
        for target in targets:
            ways[target].append((f"%y{n}", f"%left{n}", f"%on{n}"))
    for n, (factor, term, targets) in enumerate(blocks):
        x, fuel = (", ".join(f"[{way[i]}, {way[2]}]" for way in ways[n]) for i in (0, 1))
        cases = " ".join(f"i32 {case}, label %b{to}" for case, to in enumerate(targets) if case)
        lines += [
            f"b{n}:; %x{n} = phi i32 {x}; %fuel{n} = phi i32 {fuel}; %m{n} = mul i32 %x{n}, {factor}",
            f"%y{n} = add i32 %m{n}, {term}; %spent{n} = icmp eq i32 %fuel{n}, 0; br i1 %spent{n}, label %end, label %on{n}",
            f"on{n}:; %left{n} = sub i32 %fuel{n}, 1; %high{n} = lshr i32 %y{n}, 3; %way{n} = urem i32 %high{n}, {len(targets)}",
            f"switch i32 %way{n}, label %b{targets[0]} [{cases}]",
        ]
    lines.append("end:; %r = phi i32 " + ", ".join(f"[%y{n}, %b{n}]" for n in range(len(blocks))))

    return Case(row, chip, levels, "i32", "; ".join(lines), lambda *_: np.array([walk(blocks, x) for x in range(LANES)]))  # fmt: skip


def stay_inside(x, y, z):
    z[-2:] = 2


RESOURCE = "%rsrc = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc(ptr addrspace(1) %{}, i16 0, i64 4096, i32 FLAGS); "
FAT = "%f = addrspacecast ptr addrspace(8) %rsrc to ptr addrspace(7); %a = getelementptr i32, ptr addrspace(7) %f, i32 %x; %b = getelementptr i32, ptr addrspace(7) %a, i32 1; "
OWN = (
    RESOURCE.format("ys")
    + "%f = addrspacecast ptr addrspace(8) %rsrc to ptr addrspace(7); %a = getelementptr i32, ptr addrspace(7) %f, i32 {}; "
)
# The optimiser does not see that %zero is 0.
LEAVING = "%last = and i32 %z, 3; br label %loop; loop:; %i = phi i32 [0, %entry], [%next, %loop]; %old = phi i32 [%x, %entry], [%new, %loop]; %a = insertelement <2 x i32> zeroinitializer, i32 %old, i32 0; %b = insertelement <2 x i32> zeroinitializer, i32 %old, i32 1; %f = call <2 x i32> @llvm.fshr(<2 x i32> %a, <2 x i32> %b, <2 x i32> <i32 2, i32 3>); %bytes = bitcast <2 x i32> %f to <8 x i8>; %byte = extractelement <8 x i8> %bytes, i32 0; %zero = zext i8 %byte to i32; %five = add i32 %zero, 5; %new = xor i32 %five, %i; %next = add i32 %i, 1; %c = icmp eq i32 %i, %last; br i1 %c, label %end, label %loop; end:; %m = mul i32 %new, 3; %r = add i32 %m, %y"
# Each wave sends its 32 words of the tile to %zs, and then writes over them.
COPYING = "%own = getelementptr i32, ptr addrspace(3) @tile, i32 %t; store i32 %x, ptr addrspace(3) %own; %first = and i32 %t, -32; %from = getelementptr i32, ptr addrspace(3) @tile, i32 %first; %to = getelementptr i32, ptr addrspace(1) %zs, i32 %first; %lds = ptrtoint ptr addrspace(3) %from to i32; %global = ptrtoint ptr addrspace(1) %to to i64; %marked = or i64 %global, -9223372036854775808; %pair = insertelement <2 x i64> splat (i64 1), i64 %marked, i32 1; %words = bitcast <2 x i64> %pair to <4 x i32>; %places = insertelement <4 x i32> %words, i32 %lds, i32 1; call void @llvm.amdgcn.tensor.store.from.lds(<4 x i32> %places, <8 x i32> <i32 131072, i32 2097152, i32 0, i32 2097152, i32 0, i32 0, i32 0, i32 0>, <4 x i32> zeroinitializer, <4 x i32> zeroinitializer, i32 0); call void @llvm.amdgcn.s.wait.tensorcnt(i16 0); store i32 %y, ptr addrspace(3) %own; %r = load i32, ptr addrspace(1) %pz"
FENCED = 'store i32 %x, ptr addrspace(1) %pz; fence syncscope("workgroup") release; fence syncscope("workgroup") release, !mmra !{!"amdgpu-synchronize-as", !"local"}; call void @llvm.amdgcn.s.barrier(); fence syncscope("workgroup") acquire; %u = sub i32 1023, %t; %q = getelementptr i32, ptr addrspace(1) %zs, i32 %u; %r = load i32, ptr addrspace(1) %q'
ARM = "{0}:; %v{0} = load <3 x i8>, ptr addrspace(1) %pz, align 1; %m{0} = and <3 x i8> %v{0}, splat (i8 7); %s{0} = shl <3 x i8> %v{0}, %m{0}; br label %join; "
STORE = "call void @llvm.amdgcn.raw.ptr.buffer.store(i32 {}, ptr addrspace(8) %rsrc, i32 {}, i32 0, i32 0)"
READ_BACK = "fence seq_cst; call void @llvm.amdgcn.s.barrier(); %r = load volatile i32, ptr addrspace(1) %zs"


def halo(chip, levels, body, before=-4, type="i32", buffer="ys"):
    """Each lane's `%x` is just before the buffer, whose first element it must get."""
    start = fill(before % (1 << _parsed(type).bits), 77)
    body = RESOURCE.format(buffer) + body
    return Case("merged-buffer-access", chip, levels, type, body, lambda x, y, z: y, "", start)


def loads(type, offsets, call="raw.ptr.buffer.load", index=""):
    lines = [
        f"%o{i} = {offset}; %v{i} = call {type} @llvm.amdgcn.{call}(ptr addrspace(8) %rsrc, {index}i32 %o{i}, i32 0, i32 0)"
        for i, offset in enumerate(offsets)
    ]
    return "; ".join([*lines, f"%r = xor {type} %v0, %v1"])


NEXT = ["add i32 %x, 0", "add i32 %x, 4"]
ONES = fill(0x38383838, 0x38383838, 0x7F7F7F7F)
"""Matrices of fp8 and their scales, all 1."""


def mfma(a, b, want, levels="2", shape="16x16x128", count=4):
    result = f"<{count} x float>"
    call = f"%r = call {result} @llvm.amdgcn.mfma.scale.f32.{shape}.f8f6f4(<8 x i32> %x, <8 x i32> %y, {result} zeroinitializer, i32 0, i32 0, i32 0, i32 {a}, i32 0, i32 {b})"
    return Case(
        "zero-scales",
        "gfx950",
        levels,
        "<8 x i32>",
        late("i32", 0) + call,
        lambda *_: want,
        result,
        ONES,
    )


def wmma(a, want, levels="2", type="i32", before=""):
    name, whole = ("scale16", "<8 x i64>") if type == "i64" else ("scale", "<16 x i32>")
    before += (
        f"%all = bitcast <16 x i32> %z to {whole}; %ones = extractelement {whole} %all, i32 0; "
    )
    call = f"%r = call <8 x float> @llvm.amdgcn.wmma.{name}.f32.16x16x128.f8f6f4(i32 0, <16 x i32> %x, i32 0, <16 x i32> %y, i16 0, <8 x float> zeroinitializer, i32 0, i32 0, {type} {a}, i32 0, i32 0, {type} %ones, i1 false, i1 false)"
    return Case(
        "uniform-scales",
        "gfx1250",
        levels,
        "<16 x i32>",
        late(type, 0) + before + call,
        lambda *_: want,
        "<8 x float>",
        ONES,
    )


def least(x, y):
    """minnum, with -0 below 0."""
    return np.where(x == y, np.where(np.signbit(x), x, y), np.fmin(x, y))


def fraction(type, bound):
    body = f"%f = call {type} @llvm.floor({type} %x); %d = fsub {type} %x, %f; %m = call {type} @llvm.minnum({type} %d, {type} {bound}); %c = fcmp uno {type} %x, %x; %r = select i1 %c, {type} %x, {type} %m"

    def want(x, y, z):
        return np.where(
            x != x, x, np.fmin(x - np.floor(x), np.nextafter(*np.array([1, 0], x.dtype)))
        )

    return Case("fract", "gfx1030", "2", type, body, want)


def copied_sign(chip, levels, type, to):
    body = f"%u = fptrunc {type} %x to {to}; %v = fptrunc {type} %y to {to}; %r = call {to} @llvm.copysign({to} %u, {to} %v)"

    def inputs(x, y, z):
        x[...], y[y != y] = 3, 1

    return Case(
        "converted-sign", chip, levels, type, body, lambda x, y, z: np.copysign(x, y), to, inputs
    )


CASES = {
    "a masked product": byte_products("gfx942", "12", MASKED, masked),
    "a signed, xor-ed product": byte_products("gfx1100", "2", "%s = xor i32 %m0, 77; %r = add i32 %m1, %s", lambda a, b: (a ^ 77) + b, "sext"),
    "beside an unsigned dot": byte_products("gfx1201", "2", MASKED + UDOT, masked),
    "beside both dots": byte_products("gfx90a", "2", MASKED + UDOT + SDOT, masked),
    "bytes of a shift": sign_bytes("%s = ashr i32 %x, 24; %w = add i32 %y, 0", lambda x, y: (signed(x) >> 24, y)),
    "bytes of an extension": sign_bytes("%m = mul i32 %x, %x; %e = trunc i32 %m to i8; %s = sext i8 %e to i32; %w = add i32 %y, 0", lambda x, y: (signed((x * x).astype("u1")), y)),
    "a shifted half-word": Case("sign-bytes", "gfx942", "2", "i32", "%h = trunc i32 %x to i16; %s = ashr i16 %h, 8; %w = zext i16 %s to i32; %r = xor i32 %w, %y", lambda x, y, z: signed(x.astype("u2")) >> 8 & 0xFFFF ^ y),
    "a half-word over 256": Case("sign-bytes", "gfx90a", "2", "i32", "%h = trunc i32 %x to i16; %s = sdiv i16 %h, 256; %r = uitofp i16 %s to float", lambda x, y, z: np.trunc(x.astype(np.int16) / 256).astype(np.int16).view(np.uint16), "float"),
    "a byte twice": Case("zero-bytes", "gfx1030", "2", "i32", "%s = lshr i32 %x, 8; %a = and i32 %s, 255; %h = lshr i32 %x, 24; %b = shl i32 %h, 16; %o = or i32 %a, %b; %c = shl i32 %h, 8; %r = or i32 %o, %c", lambda x, y, z: x >> 8 & 255 | (x >> 24) * 0x10100),
    "shared operands": Case("bitop3", "gfx950", "0", "i32", LOGIC, logic),
    "a shared bit": Case("bitop3", "gfx950", "2", "i32", "%w = xor i32 %x, %y; %l = shl i32 %w, 9; %u = call i32 @llvm.umax.i32(i32 %l, i32 %w); %v = xor i32 %u, %w; %a = and i32 %v, %u; %r = ashr i32 %a, 31", lambda x, y, z: signed(np.maximum((x ^ y) << 9, x ^ y) & ~(x ^ y)) >> 31),
    "beside a bitop3": Case("bitop3", "gfx950", "0", "i32", LOGIC + BITOP3, logic),
    "two carries": Case("carry", "gfx1030", "2", "i32", carried("add"), carry),
    "pairs of carries": Case("carry", "gfx942", "2", "<2 x i32>", carried("add", "<2 x i32>", "<2 x i1>"), carry),
    "carries by comparing": Case("carry", "gfx1201", "2", "i32", "%a = add i32 %x, %z; store i32 %a, ptr addrspace(1) %pz; %c = icmp ult i32 %a, %x; %w = zext i1 %c to i32; %s = add i32 %x, %y; %b = add i32 %s, %w; store i32 %b, ptr addrspace(1) %py; %d = icmp ult i32 %b, %s; %r = zext i1 %d to i32", carry),
    "a product plus a word": Case("wide-carry", "gfx90a", "2", "i64", "%m = mul i64 %x, %y; %r = call i64 @llvm.uadd.sat(i64 %m, i64 65535)", lambda x, y, z: np.maximum(x * y + 65535, (x * y > 2**64 - 65536) * np.uint64(2**64 - 1))),
    "its overflow by comparing": Case("wide-carry", "gfx1100", "2", "i64", "%m = mul i64 %x, %y; %w = and i64 %z, 4294967295; %s = add i64 %m, %w; %c = icmp ult i64 %s, %m; %r = select i1 %c, i64 7, i64 %s", lambda x, y, z: np.where(x * y + z % 2**32 < x * y, 7, x * y + z % 2**32)),
    "a product plus 1": Case("wide-carry", "gfx942", "2", "i64", "%m = mul i64 %x, %y; %s = add i64 %m, 1; %c = icmp eq i64 %s, 0; %r = select i1 %c, i64 %z, i64 %s", lambda x, y, z: np.where(x * y + 1 == 0, z, x * y + 1)),
    "24 bits in 64": Case("mul24", "gfx942", "2", "i64", "%a = lshr i64 %x, 40; %b = and i64 %y, 16777215; %m = mul i64 %a, %b; %r = add i64 %m, %z", lambda x, y, z: (x >> 40) * (y & 0xFFFFFF) + z),
    "zeros of 16 bits": Case("leading-zeros", "gfx90a", "2", "i16", "%c = icmp eq i16 %x, 0; %l = call i16 @llvm.ctlz(i16 %x, i1 0); %r = select i1 %c, i16 -1, i16 %l", lambda x, y, z: np.where(x, 16 - np.frexp(x)[1], -1)),
    "a bit as an index": Case("tested-bit", "gfx90a", "2", "i32", "%l = load i64, ptr addrspace(1) %xs; %e = icmp ugt i32 %n, 5; %k = select i1 %e, i64 %l, i64 0; store i64 %k, ptr addrspace(1) %zs; %u = call i32 @llvm.amdgcn.readfirstlane(i32 %y); %i = and i32 %u, 1; %v = insertelement <2 x i64> <i64 282574496661759, i64 777>, i64 %k, i32 %i; %a = call <2 x i64> @llvm.smax(<2 x i64> %v, <2 x i64> zeroinitializer); %b = call <2 x i64> @llvm.umin(<2 x i64> %a, <2 x i64> splat (i64 4294967295)); %c = trunc <2 x i64> %b to <2 x i32>; %d = call <2 x i32> @llvm.smin(<2 x i32> %c, <2 x i32> splat (i32 65535)); %r = trunc <2 x i32> %d to <2 x i16>", lambda *_: 0xFFFF, "<2 x i16>", fill(0x7FFFFFFF, 1)),
    "cleared signs": Case("masked-signs", "gfx90a", "0", "<2 x i32>", "%a = and <2 x i32> %x, splat (i32 2147483647); %c = icmp eq <2 x i32> %a, zeroinitializer; %d = select <2 x i1> %c, <2 x i32> splat (i32 1), <2 x i32> %a; %r = udiv <2 x i32> %y, %d", lambda x, y, z: y // np.maximum(x & 0x7FFFFFFF, 1), aborts=True),
    "2^64 + 1": Case("wide-constant", "gfx1100", "2", "<2 x i64>", "%w = bitcast <2 x i64> %x to i128; %c = icmp eq i128 %w, 18446744073709551617; %s = select i1 %c, i128 7, i128 %w; %r = bitcast i128 %s to <2 x i64>", lambda x, y, z: np.where((x == 1).all(1, keepdims=True), np.array([7, 0], x.dtype), x), aborts=True),
    "an element twice": Case("shared-index", "gfx1100", "3", "<3 x i8>", "%p = getelementptr i32, ptr addrspace(1) %ys, i32 %t; %w = load i32, ptr addrspace(1) %p; %i = and i32 %w, 1; %c = icmp ult i32 %w, 99; br i1 %c, label %a, label %b; " + ARM.format("a") + ARM.format("b") + "join:; %s = phi <3 x i8> [%sa, %a], [%sb, %b]; %r = extractelement <3 x i8> %s, i32 %i", lambda x, y, z: np.choose(y[:, 0] & 1, (z << (z & 7)).T), "i8", aborts=True),
    "a count of 0 in one lane": Case("uneven-funnel", "gfx1030", "2", "<2 x i32>", "%f = call <2 x i32> @llvm.fshl(<2 x i32> zeroinitializer, <2 x i32> %x, <2 x i32> <i32 17, i32 64>); %r = xor <2 x i32> %f, %y", lambda x, y, z: (x >> 15) * np.uint32([1, 0]) ^ y),
    "eight bytes": Case("wide-bswap", "gfx1100", "0", "<2 x i64>", "%r = call <2 x i64> @llvm.bswap(<2 x i64> %x)", lambda x, y, z: x.byteswap()),
    "six bytes": Case("wide-bswap", "gfx1100", "0", "i64", "%s = trunc i64 %x to i48; %b = call i48 @llvm.bswap(i48 %s); %r = zext i48 %b to i64", lambda x, y, z: x.byteswap() >> 16),
    "a pair of choices": Case("cast-choice", "gfx1100", "2", "<2 x i16>", "%c = icmp ult <2 x i16> %x, %y; %s = select <2 x i1> %c, <2 x half> <half 1.0, half 2.0>, <2 x half> splat (half -1.0); %b = bitcast <2 x half> %s to i32; %r = and i32 %b, 32767", lambda x, y, z: 0x3C00, "i32", aborts=True),
    "at most zero": Case("zero-bound", "gfx942", "02", "<2 x i16>", "%f = uitofp <2 x i16> %x to <2 x float>; %g = fmul <2 x float> %f, splat (float 0.5); %i = fptoui <2 x float> %g to <2 x i32>; %r = call <2 x i32> @llvm.umin(<2 x i32> %i, <2 x i32> <i32 999, i32 0>)", lambda x, y, z: np.minimum(x // 2, [999, 0]), "<2 x i32>", aborts=True),
    "constants in a pair": Case("or-with-ones", "gfx1030", "2", "i32", "%a = insertelement <2 x i32> <i32 0, i32 -1>, i32 %x, i32 0; %b = insertelement <2 x i32> <i32 255, i32 0>, i32 %x, i32 1; %o = or <2 x i32> %a, %b; %u = extractelement <2 x i32> %o, i32 0; %v = extractelement <2 x i32> %o, i32 1; %r = sub i32 %u, %v", lambda x, y, z: (x | 255) + 1),
    "a word of ones": Case("or-with-ones", "gfx1100", "2", "i64", "%s = shl i64 %x, 32; %m = xor i64 %s, -72056494526300161; %r = or i64 %m, %y", lambda x, y, z: x << 32 ^ 0xFF0000FFFFFFFFFF | y),
    "-2^31 / -1": division("most-negative-dividend", "gfx942", "2", "sdiv", "i64", 32),
    "a constant over -1": Case("most-negative-dividend", "gfx950", "2", "i16", "%l = shl i16 %x, 9; %s = ashr i16 %l, 9; %c = icmp eq i16 %s, 0; %d = select i1 %c, i16 1, i16 %s; %r = sdiv i16 -128, %d", lambda x, y, z: np.trunc(-128 / np.where(x << 9, (x << 9).view(np.int16) >> 9, 1)).astype(np.int16)),
    "-32 / -1": division("most-negative-dividend", "gfx942", "02", "sdiv", "i8", 2),
    "-2048 / -1": division("most-negative-dividend", "gfx942", "2", "sdiv", "i16", 4),
    "udiv of 24 bits": division("narrow-division", "gfx942", "123", "udiv", "i32", 8),
    "urem of 24 bits": division("narrow-division", "gfx1201", "2", "urem", "i32", 8),
    "sdiv of 24 bits": division("narrow-division", "gfx1030", "02", "sdiv", "i32", 8),
    "urem in i64": division("narrow-division", "gfx90a", "2", "urem", "i64", 40),
    "a vector": division("narrow-division", "gfx950", "2", "urem", "<2 x i32>", 8),
    "i24": division("narrow-division", "gfx942", "2", "udiv", "i32", 8)._replace(body="%a = lshr i32 %x, 8; %b = lshr i32 %y, 8; %u = trunc i32 %a to i24; %v = trunc i32 %b to i24; %q = udiv i24 %u, %v; %r = zext i24 %q to i32"),
    "leading ones": Case("narrow-division", "gfx1030", "0", "i32", "%s = lshr i32 %y, 20; %d = add i32 %s, 1; %r = urem i32 -3, %d", lambda x, y, z: 0xFFFFFFFD % ((y >> 20) + 1)),
    "udiv and urem": Case("short-remainder", "gfx90a", "0", "i16", "%d = or i16 %y, 1; %q = udiv i16 %x, %d; %m = urem i16 %x, %d; %r = xor i16 %q, %m", lambda x, y, z: x // (y | 1) ^ x % (y | 1), aborts=True),
    "sdiv and srem": Case("short-remainder", "gfx1201", "0", "<2 x i8>", "%h = lshr <2 x i8> %y, splat (i8 1); %d = or <2 x i8> %h, splat (i8 1); %q = sdiv <2 x i8> %x, %d; %m = srem <2 x i8> %x, %d; %p = mul <2 x i8> %q, %d; %r = sub <2 x i8> %p, %m", lambda x, y, z: signed(x) - 2 * np.fmod(signed(x), signed(y >> 1 | 1)), aborts=True),
    "96 bits left": funnel("l"),
    "96 bits right": funnel("r"),
    "words to bits": Case("stored-mask", "gfx950", "0", "<8 x i32>", "%m = trunc <8 x i32> %x to <8 x i1>; store <8 x i1> %m, ptr addrspace(1) %py; %r = load volatile i8, ptr addrspace(1) %py", lambda x, y, z: np.packbits(x & 1, bitorder="little"), "i8", aborts=True),
    "bytes to i4": Case("byte-truncation", "gfx942", "02", "<8 x i8>", "%s = trunc <8 x i8> %x to <8 x i4>; %r = bitcast <8 x i4> %s to <4 x i8>", lambda x, y, z: x[:, ::2] & 15 | x[:, 1::2] << 4, "<4 x i8>", aborts=True),
    "the lesser or 0": choice("selected-zero", "gfx942", "02", "half", "0.0", "olt %x, K", "%x, K", lambda x, y, z: np.where(x < 0, x, 0)),
    "the greater or -0": choice("selected-zero", "gfx1100", "0", "float", "-0.0", "ogt %x, K", "%x, K", lambda x, y, z: np.where(x > 0, x, -0.0)),
    "one": choice("select-one", "gfx942", "123", "float", "1000.0", "one %x, K", "%y, K", unless(1000)),
    "ueq": choice("select-one", "gfx1100", "2", "float", "-3.0", "ueq K, %x", "K, %y", unless(-3)),
    "one in f16": choice("select-one", "gfx1201", "2", "half", "100.0", "one %x, K", "%y, K", unless(100)),
    "one in f64": choice("select-one", "gfx90a", "2", "double", "100.0", "one %x, K", "%y, K", unless(100)),
    "one in a vector": choice("select-one", "gfx942", "2", "<2 x float>", "<float 9.0,float 7.0>", "one %x, K", "%y, K", unless(np.array([9, 7])), "<2 x i1>"),
    "less or greater": Case("select-one", "gfx942", "2", "float", "%l = fcmp olt float %x, 9.0; %g = fcmp ogt float %x, 9.0; %c = or i1 %l, %g; %r = select i1 %c, float %y, float 9.0", unless(9)),
    "a fraction": fraction("float", "0x3FEFFFFFE0000000"),
    "a fraction in f16": fraction("half", "0xH3BFF"),
    "0 - x": Case("added-zero", "gfx942", "02", "float", "%d = fsub float 0.0, %x; %r = fmul float %d, %y", lambda x, y, z: (0 - x) * y),
    "-x + 0": Case("added-zero", "gfx1100", "02", "half", "%m = fneg half %x; %d = fadd half %m, 0.0; %r = call half @llvm.minnum(half %d, half %y)", lambda x, y, z: least(0 - x, y)),
    "x * -1 + 0": Case("added-zero", "gfx90a", "2", "float", "%d = call float @llvm.fma(float %x, float -1.0, float 0.0); %r = fmul float %d, %y", lambda x, y, z: (0 - x) * y),
    "0 - x in bf16": Case("added-zero", "gfx950", "2", "<4 x bfloat>", "%r = fsub <4 x bfloat> zeroinitializer, %x", lambda x, y, z: 0 - x.astype(float)),
    "-0 in a pair": Case("packed-minus-zero", "gfx1030", "2", "half", "%v = load <4 x half>, ptr addrspace(1) %xs; %r = shufflevector <4 x half> splat (half -0.0), <4 x half> %v, <2 x i32> <i32 4, i32 3>", lambda x, y, z: [x[0], -0.0], "<2 x half>"),
    "-0 before a bf16": Case("packed-minus-zero", "gfx1201", "02", "float", "%b = fptrunc float %x to bfloat; %r = insertelement <2 x bfloat> splat (bfloat -0.0), bfloat %b, i32 1", lambda x, y, z: np.stack([np.full_like(x, -0.0), x], -1), "<2 x bfloat>"),
    "negated zero lanes": Case("folded-lane", "gfx1201", "2", "<4 x half>", "%s = shufflevector <4 x half> %x, <4 x half> zeroinitializer, <8 x i32> <i32 3, i32 5, i32 5, i32 5, i32 1, i32 3, i32 1, i32 5>; %r = fneg <8 x half> %s", lambda x, y, z: -np.hstack([x, np.zeros_like(x)])[:, [3, 5, 5, 5, 1, 3, 1, 5]], "<8 x half>"),
    "a double's sign": copied_sign("gfx1100", "0", "double", "half"),
    "an f16's sign for a bf16": Case("converted-sign", "gfx1201", "3", "float", "%b = bitcast float %y to <2 x half>; %h = extractelement <2 x half> %b, i32 1; %s = fpext half %h to float; %c = call float @llvm.copysign(float %x, float %s); %r = fptrunc float %c to bfloat", lambda x, y, z: np.copysign(x, y), "bfloat", lambda x, y, z: np.putmask(y, y.view("u4") >> 26 & 31 == 31, -1), aborts=True),
    "four signs": copied_sign("gfx1030", "2", "<4 x double>", "<4 x bfloat>"),
    "a negated median": Case("negated-median", "gfx942", "2", "float", "%m = call float @llvm.amdgcn.fmed3(float %x, float %y, float %z); %r = fneg float %m", lambda *_: -1, "", fill(np.nan, 1, 2)),
    "a negated clamp": Case("negated-median", "gfx1100", "2", "float", "%l = call float @llvm.maxnum(float %x, float -1.0); %m = call float @llvm.minnum(float %l, float 0.0); %r = fneg float %m", lambda x, y, z: -least(np.fmax(x, -1), np.zeros_like(x))),
    "a median of zeros": Case("folded-zero", "gfx942", "2", "float", "%r = call float @llvm.amdgcn.fmed3(float -0.0, float -0.0, float 0.0)", lambda *_: -0.0),
    "a legacy product": Case("folded-zero", "gfx1030", "2", "float", "%r = call float @llvm.amdgcn.fmul.legacy(float %x, float 2.0)", lambda x, y, z: np.where(x == 0, 0, x * 2)),
    "scaled twice": Case("two-ldexps", "gfx90a", "2", "float", "%a = call float @llvm.ldexp(float %x, i32 2147483647); %r = call float @llvm.ldexp(float %a, i32 %t)", lambda x, y, z: np.where(x == 0, x, x * np.inf)),
    "a product": narrowed("gfx1100", "0123", "%f = fmul float %x, %y", lambda x, y, z: x * y),
    "a pair": narrowed("gfx1030", "2", "%f = fmul <2 x float> %x, %y", lambda x, y, z: x * y, "<2 x float>", "<2 x half>"),
    "an fma": narrowed("gfx906", "2", "%f = call float @llvm.fma.f32(float %x, float %y, float %z)", lambda x, y, z: x * y + z),
    "a quotient by 4": narrowed("gfx942", "2", "%f = fdiv float %x, 4.0", lambda x, y, z: x / 4),
    "a cube": narrowed("gfx942", "2", "%f = call float @llvm.powi.f32.i32(float %x, i32 3)", lambda x, y, z: (x * x).astype(np.float32) * x),
    "to bf16": narrowed("gfx1250", "2", "%f = fmul float %x, %y", lambda x, y, z: x * y, to="bfloat"),
    "six f16 loaded": Case("odd-halves", "gfx942", "02", "<8 x half>", "%h = load <6 x half>, ptr addrspace(1) %px; %w = fpext <6 x half> %h to <6 x float>; %r = shufflevector <6 x float> %w, <6 x float> poison, <8 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 0, i32 0>", lambda x, y, z: x[:, [0, 1, 2, 3, 4, 5, 0, 0]], "<8 x float>", aborts=True),
    "the sign of one f64": Case("lone-sign", "gfx90a", "2", "<1 x double>", "%r = call <1 x double> @llvm.copysign(<1 x double> %x, <1 x double> %y)", lambda x, y, z: np.copysign(x, y), aborts=True),
    "the greater bf16": Case("bf16-extreme", "gfx90a", "2", "<2 x bfloat>", "%r = call nnan <2 x bfloat> @llvm.maximum(<2 x bfloat> %x, <2 x bfloat> %y)", lambda x, y, z: np.maximum(x, y), "", lambda *arrays: [np.copyto(each, np.random.default_rng(n).normal(size=each.shape).astype(BF16)) for n, each in enumerate(arrays)], aborts=True),
    "f16 + bf16": with_bf16("half", "fadd", np.add),
    "f16 * bf16": with_bf16("<2 x half>", "fmul", np.multiply, "double"),
    "u32 to bf16": Case("integer-to-bf16", "gfx942", "02", "i32", "%r = uitofp i32 %x to bfloat", lambda x, y, z: nearest_bf16(x.astype(object)), "bfloat", beside_ties),
    "i64 to bf16": Case("integer-to-bf16", "gfx950", "2", "<2 x i64>", "%r = sitofp <2 x i64> %x to <2 x bfloat>", lambda x, y, z: nearest_bf16(signed(x, object)), "<2 x bfloat>", beside_ties),
    "an fma of bf16": Case("bf16-fma", "gfx942", "02", "<2 x bfloat>", "%r = call <2 x bfloat> @llvm.fma(<2 x bfloat> %x, <2 x bfloat> %y, <2 x bfloat> %z)", fused, "", tied_products),
    "a uniform f16": Case("merged-half", "gfx1100", "2", "half", "%w = and i32 %n, 3; switch i32 %w, label %join [i32 0, label %a i32 3, label %b]; a:; %u = load half, ptr addrspace(1) %xs; br label %join; b:; %v = load half, ptr addrspace(1) %ys; br label %join; join:; %h = phi half [%u, %a], [%v, %b], [0xH8A43, %entry]; %l = insertelement <2 x half> poison, half %z, i32 0; %r = insertelement <2 x half> %l, half %h, i32 1", lambda *_: [3, 2], "<2 x half>", fill(1, 2, 3)),
    "a switch": Case("hoisted-else", "gfx942", "02", "i32", three_ways("%w = and i32 %z, 3; switch i32 %w, label %other [i32 0, label %zero i32 2, label %two]"), chosen_way, "", stay_inside),
    "two ways into a loop": jumping("irreducible-loop", "gfx942", "0", [(83, 38, [1, 0, 0, 2]), (49, 18, [2, 2]), (65, 6, [2, 1])]),
    "many ways into a loop": jumping("irreducible-loop", "gfx942", "2", [(87, 44, [1, 4, 1, 4]), (83, 43, [2, 2, 3, 4]), (93, 20, [2]), (55, 8, [1, 4, 4, 4]), (43, 0, [3])]),
    "many ways out of loops": jumping("spilled-mask", "gfx942", "0", [(81, 23, [0, 4, 0]), (67, 29, [1]), (81, 44, [3]), (23, 45, [4, 2, 0, 0]), (19, 32, [3])]),
    "a switch that leaves a loop": jumping("hoisted-else", "gfx1100", "1", [(35, 1, [1, 2, 4, 2]), (67, 16, [0, 3]), (97, 24, [2]), (13, 27, [2, 0, 5]), (23, 34, [4]), (69, 34, [5, 4])]),
    "a masked id": Case("masked-thread-id", "gfx942", "2", "i32", "%m = shl i32 %x, 6; %a = and i32 %t, %m; %c = icmp eq i32 %a, 0; br i1 %c, label %yes, label %no; yes:; %v = load volatile i32, ptr addrspace(1) %py; br label %no; no:; %r = phi i32 [%v, %yes], [7, %entry]", lambda x, y, z: np.where(np.arange(LANES) & x << 6, 7, y)),
    "a lane's last round": Case("loop-result", "gfx950", "2", "i32", LEAVING, lambda x, y, z: (z & 3 ^ 5) * 3 + y),
    "a saturating atomic": Case("saturating-atomic", "gfx1100", "0", "i32", "%a = getelementptr i32, ptr addrspace(3) @tile, i32 %t; store i32 %x, ptr addrspace(3) %a; %o = atomicrmw usub_sat ptr addrspace(3) %a, i32 %y seq_cst; %n2 = load i32, ptr addrspace(3) %a; %r = xor i32 %o, %n2", lambda x, y, z: x ^ (x - np.minimum(x, y)), aborts=True),
    "an atomic that only reads": Case("idle-atomic", "gfx942", "02", "i16", "%r = atomicrmw or ptr addrspace(1) %px, i16 0 seq_cst", lambda x, y, z: x, aborts=True),
    "a weak exchange": Case("weak-exchange", "gfx942", "02", "i32", OWN.format("%t") + "%c = cmpxchg weak ptr addrspace(7) %a, i32 %x, i32 %z monotonic monotonic; %s = extractvalue {i32, i1} %c, 1; %r = zext i1 %s to i32", lambda x, y, z: x == y),
    "loading rows of three": Case("padded-array", "gfx942", "0", "i32", OWN.format(0) + "%c = load [2 x [2 x <3 x i32>]], ptr addrspace(7) %a; %s = extractvalue [2 x [2 x <3 x i32>]] %c, 0, 1; %r = extractelement <3 x i32> %s, i32 0", lambda x, y, z: y[4]),
    "storing rows of three": Case("padded-array", "gfx1100", "0", "i32", OWN.format(0) + "store [2 x <3 x i32>] [<3 x i32> splat (i32 1), <3 x i32> <i32 2, i32 3, i32 4>], ptr addrspace(7) %a; %b = getelementptr i32, ptr addrspace(7) %a, i32 4; %r = load volatile i32, ptr addrspace(7) %b", lambda *_: 2),
    "dwords": halo("gfx942", "123", loads("i32", NEXT)),
    "pairs, backwards": halo("gfx1201", "2", "%w = trunc i64 %x to i32; " + loads("i64", ["add i32 %w, 24", "add i32 %w, 16"]), -24, "i64"),
    "stores": halo("gfx90a", "2", f"%w = add i32 %x, 4; {STORE.format('%t', '%x')}; {STORE.format('%y', '%w')}; {READ_BACK}", buffer="zs"),
    "loads by fat pointers": halo("gfx942", "2", FAT + "%u = load i32, ptr addrspace(7) %a; %v = load i32, ptr addrspace(7) %b; %r = xor i32 %u, %v", -1),
    "stores by fat pointers": halo("gfx1100", "2", FAT + "store i32 %t, ptr addrspace(7) %a; store i32 %y, ptr addrspace(7) %b; " + READ_BACK, -1, buffer="zs"),
    "two late zeros": mfma("%k", "%k", 0, "123"),
    "one late zero": mfma("0", "%k", 0, "2", "32x32x64", 16),
    "an argument": wmma("%n", 32 * (1 + 4 + 2 + 0.5), "023"),
    "eight scales": wmma("%w", 16 * (1 + 4 + 2 + 0.5), type="i64", before="%w = zext i32 %n to i64; "),
    "a late zero": wmma("%k", 2.0**-120),
    "a store that a copy reads": Case("tensor-copy", "gfx1250", "2", "i32", COPYING, lambda x, y, z: x),
    "a pair after a power": Case("dual-issue", "gfx1250", "2", "<4 x float>", "%q = fdiv <4 x float> %z, %x; %e = call afn <4 x float> @llvm.exp2(<4 x float> %y); %m = fmul <4 x float> %e, %q; %r = fadd <4 x float> %m, %e", lambda x, y, z: 4 * (z / x) + 4, "", lambda x, y, z: y.fill(2), is_a_finding=True),
    "a fence before one for LDS": Case("tagged-fence", "gfx1100", "2", "i32", FENCED, lambda x, y, z: x[::-1], is_a_finding=True),
    "a uniform trap": Case("trap", "gfx1101", "2", "double", "%c = icmp eq i32 %n, 3; br i1 %c, label %bad, label %good; bad:; call void @llvm.trap(); unreachable; good:; %m = ashr i32 %n, 23; %w = sext i32 %m to i64; %q = getelementptr double, ptr addrspace(1) %zs, i64 %w; store double %x, ptr addrspace(1) %q; %r = fadd double %x, %y", lambda x, y, z: x + y, aborts=True),
}  # fmt: skip

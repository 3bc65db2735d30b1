"""Inputs that are as large, deep or long as they can be made, for the tests and the benchmark."""
# ruff: noqa: E501 (lines of MLIR cannot be wrapped)

MANY = 100_000


def in_kernel(body, arguments="", beside=""):
    """The body's first line is line 3, if nothing stands beside the kernel."""
    function = f"func.func @k({arguments}) attributes {{gpu.kernel}} {{\n{body}\nreturn\n}}"
    return f"gpu.module @m {{{beside}\n{function}\n}}\n"


def lines(pattern, count, separator="\n"):
    """`{i}` counts from 0, and `{j}` from 1."""
    return separator.join(pattern.format(i=i, j=i + 1) for i in range(count))


def wide_kernel(shape, body="%w = arith.mulf %v, %v : TYPE"):
    type, memref = f"vector<{shape}xf32>", f"memref<{shape}xf32>"
    at = f"%m[{', '.join(['%i'] * len(shape.split('x')))}] : {memref}, {type}"
    body = f"%v = vector.load {at}\n{body.replace('TYPE', type)}\nvector.store %w, {at}"
    return in_kernel(body, f"%m: {memref}, %i: index")


def _attribute(value, aliases=""):
    return aliases + "\n" + in_kernel(f"gpu.barrier {{a = {value}}}")


def _argument(type, aliases=""):
    return aliases + "\n" + in_kernel("", f"%a: {type}")


def _nested(opener, inside, closer):
    return opener * MANY + inside + closer * MANY


def _map(expression):
    return in_kernel(f"%r = affine.apply affine_map<(d) -> ({expression})>(%i)", "%i: index")


def _global(size, count=1):
    declared = f"\nmemref.global @g{{i}} : memref<{size}xf32> = dense<1.5>"
    return in_kernel("", beside=lines(declared, count, ""))


_DOUBLING = "#a0 = [1]\n" + lines("#a{j} = [#a{i}, #a{i}]", 16) + "\n"
_DEEP, _TOO_LONG = "nesting is deeper than the limit", "aliases here expand past the limit"

# What makes the text, and the words of its error.
REFUSED = {
    "nested modules": (lambda: _nested("module {", "", "}"), _DEEP),
    "nested loops": (lambda: in_kernel(_nested("scf.if %c {", "", "}"), "%c: i1"), _DEEP),
    "nested generic ops": (lambda: _nested('"t.op"() ({', "", "}) : () -> ()"), _DEEP),
    "nested skipped ops": (lambda: _nested("t.op {", "gpu.module @m {}", "}"), _DEEP),
    "nested arrays": (lambda: _attribute(_nested("[", "", "]")), _DEEP),
    "nested dictionaries": (lambda: _attribute(_nested("{a = ", "1", "}")), _DEEP),
    "nested constant": (lambda: _attribute(f"dense<{_nested('[', '1', ']')}>"), _DEEP),
    "nested dialect attribute": (lambda: _attribute(_nested("#t.a<", "", ">")), _DEEP),
    "nested locations": (lambda: "module {} loc" + _nested('("a"', "", ")"), _DEEP),
    "nested memrefs": (lambda: _argument(_nested("memref<", "i8", ">")), _DEEP),
    "nested function types": (lambda: _argument(_nested("() -> (", "i8", ")")), _DEEP),
    "nested structs": (lambda: _argument(_nested("!llvm.struct<(", "i8", ")>")), _DEEP),
    "nested parentheses": (lambda: _map(_nested("(", "d", ")")), _DEEP),
    "nested negations": (lambda: _map("-" * MANY + "d"), _DEEP),
    "nested by aliases": (lambda: "#a0 = 1\n" + lines("#a{j} = [#a{i}]", MANY), _DEEP),
    "types nested by aliases": (
        lambda: "!t0 = i8\n" + lines("!t{j} = !llvm.array<1 x !t{i}>", MANY),
        _DEEP,
    ),
    "doubling attributes": (lambda: "#a0 = 1\n" + lines("#a{j} = [#a{i}, #a{i}]", 99), _TOO_LONG),
    "doubling types": (lambda: "!t0 = i8\n" + lines("!t{j} = tuple<!t{i}, !t{i}>", 99), _TOO_LONG),
    "doubling dialect attributes": (
        lambda: "#a0 = 1\n" + lines("#a{j} = #t.a<#a{i}, #a{i}>", 99),
        _TOO_LONG,
    ),
    "one alias many times in one array": (
        lambda: _attribute(f"[{lines('#a16', 2000, ', ')}]", _DOUBLING),
        "aliases expand past the limit",
    ),
    "one alias many times in one signature": (
        lambda: (
            "!t0 = i8\n"
            + lines("!t{j} = !llvm.struct<(!t{i}, !t{i})>", 15)
            + f"\nfunc.func private @f({lines('!t15', 2000, ', ')})"
        ),
        "aliases",
    ),
    "one alias in many ops": (
        lambda: _DOUBLING + in_kernel(lines("gpu.barrier {{a = [#a16, {i}]}}", 2000)),
        "aliases expand past the limit",
    ),
    "long sum": (lambda: _map("d" + " + d" * MANY), "operators, the limit"),
    "long number": (lambda: _attribute("9" * 10 * MANY), "wider than the limit"),
    "wide integer": (lambda: _argument("i16777215"), "an integer type has 1 to"),
    "high rank": (lambda: _argument(f"memref<{'1x' * MANY}f32>"), "rank is above the limit"),
    "huge vector": (lambda: _argument("vector<99999x99999xf32>"), "more than the limit"),
    "long rows": (lambda: wide_kernel("65536"), "rows longer than the limit"),
    "one op of many rows": (
        lambda: wide_kernel("256x256", "%w = math.tanh %v : TYPE"),
        "would unroll to",
    ),
    "many ops of many rows": (
        lambda: in_kernel(
            "%x0 = vector.broadcast %f : f32 to vector<1xf32>\n"
            "%v0 = vector.broadcast %x0 : vector<1xf32> to vector<65536x1xf32>\n"
            + lines("%v{j} = math.fma %v{i}, %v{i}, %w : vector<65536x1xf32>", 200),
            "%f: f32, %w: vector<65536x1xf32>",
        ),
        "takes the file past the limit",
    ),
    "huge splat": (lambda: _global(1 << 30), "the limit is"),
    "many large splats": (lambda: _global(1 << 19, 20), "the limit is"),
    "huge LDS": (
        lambda: in_kernel(
            "%a = memref.alloc() : memref<999999999999xf32, 3>\nmemref.store %f, %a[%i] : memref<999999999999xf32, 3>",
            "%f: f32, %i: index",
        ),
        "bytes of LDS",
    ),
    "many results": (lambda: "%r:9999999999 = arith.constant 1", "but 9999999999 are named"),
    "many results of a skipped op": (
        lambda: lines("%r{i}:99999 = t.op", 50) + " " * MANY,
        "cannot have",
    ),
    "unclosed strings": (lambda: _attribute('#t.a<"' + '\\"' * MANY + "\n"), "unbalanced"),
    "unclosed strings in a skipped op": (lambda: 't.op "' + '\\"' * MANY, "never closed"),
    "unclosed types": (lambda: _argument("vector<" + "1" * MANY + "<" * MANY), "expected"),
    "long unknown name": (lambda: in_kernel("arith." + "a" * MANY), "unknown or unsupported op"),
    "long undefined name": (
        lambda: in_kernel(f"%r = arith.negf %{'a' * MANY} : f32", f"%{'a' * MANY}b: f32"),
        "is not defined",
    ),
    "banners only": (lambda: "// -----// IR Dump After A //----- //\n" * MANY, "no kernel"),
    "zero bytes": (lambda: "\0" * 100 * MANY, "expected an operation"),
}

_STORE = "\nmemref.store %v{}, %m[] : memref<i32>"
_SCALARS = "%v0: i32, %x: i32, %c: i1, %m: memref<i32>"
_LAUNCH = (
    "gpu.launch blocks(%a, %b, %c) in (%d = %n, %e = %n, %f = %n) "
    "threads(%g, %h, %i) in (%j = %n, %k = %n, %l = %n) {{\ngpu.terminator\n}}"
)


def _chain(pattern, count, separator="\n"):
    return in_kernel(lines(pattern, count, separator) + _STORE.format(count), _SCALARS)


def _dependent(type, *steps):
    """Each lane's own value goes through the steps, again and again. `{h}` is the one before last."""
    memref = f"memref<?x{type}>"

    def make(count):
        rounds = count // len(steps) // (steps[0].count("\n") + 1) * len(steps)
        body = [f"%t = gpu.thread_id x\n%v0 = memref.load %p[%t] : {memref}"]
        for i in range(rounds):
            body.append(steps[i % len(steps)].format(h=max(i - 1, 0), i=i, j=i + 1, m=memref))
        body.append(f"memref.store %v{rounds}, %p[%t] : {memref}")
        return in_kernel("\n".join(body), f"%p: {memref}, %q: {memref}, %x: {type}")

    return make


# For LLVM, which can fold none of them.
CHAINS = {
    "integers": _dependent(
        "i32",
        "%v{j} = arith.muli %v{i}, %x : i32",
        "%v{j} = arith.xori %v{i}, %v{h} : i32",
        "%v{j} = arith.addi %v{i}, %x : i32",
    ),
    "floats": _dependent(
        "f32", "%v{j} = arith.mulf %v{i}, %x : f32", "%v{j} = arith.addf %v{i}, %v{h} : f32"
    ),
    "loads and stores": _dependent(
        "f32",
        "%i{j} = affine.apply affine_map<(t) -> (t + {j} * 256)>(%t)\n"
        "%x{j} = memref.load %q[%i{j}] : {m}\n%v{j} = arith.addf %v{i}, %x{j} : f32\n"
        "memref.store %v{j}, %p[%i{j}] : {m}",
    ),
    "comparisons": _dependent(
        "i32",
        "%c{j} = arith.cmpi slt, %v{i}, %v{h} : i32\n%s{j} = arith.muli %v{i}, %x : i32\n"
        "%a{j} = arith.addi %v{h}, %x : i32\n%v{j} = arith.select %c{j}, %s{j}, %a{j} : i32",
    ),
}


def _calls(count):
    function = (
        "\nfunc.func @f{i}(%a: i32) -> i32 {{\n%r = func.call @f{j}(%a) : (i32) -> i32\n"
        "return %r : i32\n}}"
    )
    last = f"\nfunc.func @f{count}(%a: i32) -> i32 {{\nreturn %a : i32\n}}"
    body = "%v1 = func.call @f0(%v0) : (i32) -> i32" + _STORE.format(1)
    return in_kernel(body, _SCALARS, lines(function, count, "") + last)


# Each makes a text of about that many ops.
ACCEPTED = {
    "a def-use chain": lambda n: _chain("%v{j} = arith.muli %v{i}, %x : i32", n),
    "no line like another": lambda n: _chain("%v{j} = arith.muli %v{i}, %x {{n = {i}}} : i32", n),
    "the generic form": lambda n: _chain('%v{j} = "arith.muli"(%v{i}, %x) : (i32, i32) -> i32', n),
    "all on one line": lambda n: _chain("%v{j} = arith.muli %v{i}, %x : i32", n, " "),
    "debug locations": lambda n: (
        _chain("%v{j} = arith.muli %v{i}, %x : i32 loc(#l{i})", n)
        + lines('#l{i} = loc("k.py":{j}:1)', n)
    ),
    "a chain of inserts": lambda n: in_kernel(
        lines(
            "%v{j} = vector.insert %x, %v{i}[0] : i32 into vector<4xi32>\n%e{j} = vector.extract %v{j}[1] : i32 from vector<4xi32>",
            n // 2,
        ),
        "%v0: vector<4xi32>, %x: i32",
    ),
    "a chain of views": lambda n: in_kernel(
        lines(
            "%v{j} = memref.cast %v{i} : memref<4xi32> to memref<4xi32>\nmemref.store %x, %v{j}[%i] : memref<4xi32>",
            n // 2,
        ),
        "%v0: memref<4xi32>, %x: i32, %i: index",
    ),
    "a chain of casts": lambda n: _chain(
        "%v{j} = builtin.unrealized_conversion_cast %v{i} : i32 to i32", n
    ),
    "ifs in a row": lambda n: _chain(
        "%v{j} = scf.if %c -> i32 {{\nscf.yield %v{i} : i32\n}} else {{\nscf.yield %x : i32\n}}",
        n // 3,
    ),
    "blocks with early exits": lambda n: in_kernel(
        lines("cf.cond_br %c, ^b{j}, ^end(%x : i32)\n^b{j}:", n)
        + "\ncf.br ^end(%v0 : i32)\n^end(%r: i32):",
        _SCALARS,
    ),
    "blocks that branch back": lambda n: in_kernel(
        "cf.br ^b0\n" + lines("^b{i}:\ncf.cond_br %c, ^b{j}, ^b0", n) + f"\n^b{n}:", _SCALARS
    ),
    "a switch into a chain": lambda n: in_kernel(
        f"cf.switch %x : i32, [default: ^b0, {lines('{j}: ^b{j}', n, ', ')}]\n"
        + lines("^b{i}:\ncf.br ^b{j}", n)
        + f"\n^b{n}:",
        _SCALARS,
    ),
    "a chain of calls": lambda n: _calls(n // 3),
    "many kernels": lambda n: in_kernel(
        "",
        beside=lines(
            "\ngpu.func @k{i}() workgroup(%a: memref<999xf32, 3>) kernel {{\ngpu.return\n}}",
            n // 2,
            "",
        ),
    ),
    "many modules with one kernel name": lambda n: lines(
        "module {{\ngpu.module @m {{\ngpu.func @k() kernel {{\ngpu.return\n}}\n}}\n}}", n // 4
    ),
    "many launches": lambda n: (
        f"func.func @main(%n: index) {{\n{lines(_LAUNCH, n // 8)}\nreturn\n}}"
    ),
    "many results": lambda n: in_kernel(
        f"%r:{n} = scf.execute_region -> ({lines('i32', n, ', ')}) {{\n"
        f"scf.yield {lines('%x', n, ', ')} : {lines('i32', n, ', ')}\n}}",
        _SCALARS,
    ),
    "a table of constants": lambda n: in_kernel(
        "", beside=f"\nmemref.global @g : memref<{n}xf32> = dense<[{lines('{i}.5', n, ', ')}]>"
    ),
    "skipped host code": lambda n: (
        in_kernel("")
        + f"func.func @main(%v0: !t.a) {{\n{lines('%v{j} = t.op(%v{i}) => [{i}] : !t.a', n)}\nreturn\n}}"
    ),
}
